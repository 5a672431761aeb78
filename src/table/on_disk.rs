//! Vectors that stay in their file until they are needed, such as a million cells' genes.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use super::block::{Block, BlockValues, room};
use super::watched_file::WatchedFile;
use crate::util::error::{Result, catch_panic};
use crate::util::progress::{Monitor, Stage};

/// About half a gigabyte, with their rows.
const BATCH_VALUES: usize = if cfg!(test) { 64 } else { 1 << 25 };

pub type Progress<'a> = &'a dyn Fn(f32) -> Result<()>;
/// Is shown some cells at a time, as (row, column, value).
pub type Visit<'a> = &'a mut dyn FnMut(&[(u32, u32, f64)]) -> Result<()>;

/// A matrix in one format of file.
pub trait MatrixReader: Send + Sync {
    fn file(&self) -> &WatchedFile;
    fn shape(&self) -> [usize; 2];
    fn stored_values(&self) -> usize;
    /// Whether it is loaded as f64.
    fn is_double(&self) -> bool;
    /// Shows every nonzero value of `columns`. One place may have several, which add up.
    fn visit(&self, columns: Range<usize>, progress: Progress<'_>, visit: Visit<'_>) -> Result<()>;
}

/// A matrix that is read only while its file is as it was when it was opened.
pub struct OnDisk {
    original: Arc<dyn MatrixReader>,
    /// The same matrix in the project that was last saved. It takes over if the original's file changes.
    saved_copy: Mutex<Option<Arc<dyn MatrixReader>>>,
}

impl OnDisk {
    pub fn new(reader: impl MatrixReader + 'static) -> Self {
        Self { original: Arc::new(reader), saved_copy: Mutex::new(None) }
    }

    pub fn set_saved_copy(&self, reader: impl MatrixReader + 'static) {
        *self.saved_copy.lock() = Some(Arc::new(reader));
    }

    fn reader(&self) -> Arc<dyn MatrixReader> {
        let copy = self.saved_copy.lock().clone().filter(|_| self.original.file().has_changed());
        copy.unwrap_or_else(|| self.original.clone())
    }

    pub fn is_readable(&self) -> bool {
        !self.reader().file().has_changed()
    }

    pub fn shape(&self) -> [usize; 2] {
        self.original.shape()
    }

    pub fn width(&self) -> usize {
        self.shape()[1]
    }

    pub fn is_double(&self) -> bool {
        self.original.is_double()
    }

    /// The memory that `load` needs.
    pub fn dense_bytes(&self) -> f64 {
        self.shape()[0] as f64 * self.width() as f64 * if self.is_double() { 8.0 } else { 4.0 }
    }

    /// As `MatrixReader::visit`. No value that was read after a change to the file is shown.
    pub fn visit(&self, columns: Range<usize>, progress: Progress<'_>, visit: Visit<'_>) -> Result<()> {
        let reader = self.reader();
        reader.file().check()?;
        let result = catch_panic(|| {
            reader.visit(columns, progress, &mut |cells| reader.file().check().and_then(|()| visit(cells)))
        });
        // A change is the cause of whatever else went wrong.
        reader.file().check().and(result)
    }

    pub fn component(&self, component: usize) -> Result<Vec<f64>> {
        let mut values = vec![0.0; self.shape()[0]];
        self.visit(component..component + 1, &|_| Ok(()), &mut |cells| {
            cells.iter().for_each(|&(row, _, value)| values[row as usize] += value);
            Ok(())
        })?;
        Ok(values)
    }

    /// The nonzero values, with their rows, of as many components as memory allows, and at least one.
    pub fn nonzeros_from(
        &self,
        first: usize,
        carry_on: &dyn Fn() -> Result<()>,
    ) -> Result<Vec<Vec<(u32, f64)>>> {
        let count = (BATCH_VALUES / self.original.stored_values().div_ceil(self.width()).max(1))
            .clamp(1, self.width() - first);
        let mut batch = vec![Vec::new(); count];
        self.visit(first..first + count, &|_| carry_on(), &mut |cells| {
            cells.iter().for_each(|&(row, column, value)| batch[column as usize - first].push((row, value)));
            Ok(())
        })?;
        for values in &mut batch {
            values.sort_by_key(|entry| entry.0);
            values.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 += next.1).is_some());
        }
        Ok(batch)
    }

    pub fn load(&self, monitor: &dyn Monitor) -> Result<Block> {
        let values = match self.is_double() {
            true => BlockValues::Double(dense(self, |value| value, monitor)?),
            false => BlockValues::Single(dense(self, |value| value as f32, monitor)?),
        };
        Ok(values.into_block(self.width()))
    }
}

fn dense<T: Copy + Default + std::ops::AddAssign>(
    vectors: &OnDisk,
    narrow: impl Fn(f64) -> T,
    monitor: &dyn Monitor,
) -> Result<Vec<T>> {
    let [rows, width] = vectors.shape();
    crate::util::capacity::check_table(rows, width, size_of::<T>())?;
    let mut values = room(rows, width)?;
    values.resize(rows * width, T::default());
    vectors.visit(0..width, &|done| monitor.progress(Stage::Load, done), &mut |cells| {
        cells.iter().for_each(|&(row, column, value)| {
            values[row as usize * width + column as usize] += narrow(value)
        });
        Ok(())
    })?;
    Ok(values)
}
