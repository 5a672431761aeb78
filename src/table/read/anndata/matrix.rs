//! A dense, CSR or CSC matrix in an .h5ad file, read a band at a time. One gene is read without
//! ever holding the rest.

use std::ops::Range;

use hdf5_pure::{DType, Dataset, File};

use super::text_attribute;
use crate::error::Result;
use crate::progress::{Monitor, Stage};
use crate::table::block::{Block, BlockValues, OnDisk, room};
use crate::table::read::bad;

const BAND_VALUES: usize = if cfg!(test) { 64 } else { 1 << 22 };
/// About half a gigabyte, with their rows.
const BATCH_VALUES: usize = if cfg!(test) { 64 } else { 1 << 25 };

pub struct StoredMatrix {
    rows: usize,
    width: usize,
    values: Dataset,
    sparse: Option<Sparse>,
}

struct Sparse {
    by_row: bool,
    starts: Vec<u64>,
    indices: Dataset,
}

impl StoredMatrix {
    pub fn open(file: &File, path: &str, rows: usize) -> Result<Self> {
        let (shape, values, sparse) = match file.dataset(path) {
            Ok(values) => (values.shape()?, values, None),
            Err(_) => {
                let group = file.group(path)?;
                let attributes = group.attrs()?;
                let format = text_attribute(&attributes, "encoding-type")
                    .or_else(|| text_attribute(&attributes, "h5sparse_format"))
                    .unwrap_or_default();
                let shape = attributes
                    .get("shape")
                    .or(attributes.get("h5sparse_shape"))
                    .and_then(|shape| shape.to_u64s());
                let shape = shape
                    .filter(|_| format.starts_with("cs"))
                    .ok_or_else(|| bad("it is not a dense, CSR or CSC matrix"))?;
                let sparse = Sparse {
                    by_row: format.starts_with("csr"),
                    starts: group.dataset("indptr")?.read_u64()?,
                    indices: group.dataset("indices")?,
                };
                (shape, group.dataset("data")?, Some(sparse))
            }
        };
        let width = match shape[..] {
            [height, width] if height as usize == rows && width > 0 => width as usize,
            _ => return Err(bad(format!("its shape is {shape:?}, and there are {rows} rows"))),
        };
        if let Some(sparse) = &sparse {
            let lines = if sparse.by_row { rows } else { width };
            if sparse.starts.len() != lines + 1
                || !sparse.starts.is_sorted()
                || sparse.starts.last() > values.shape()?.first()
            {
                return Err(bad("its indptr does not fit its shape"));
            }
        }
        Ok(Self { rows, width, values, sparse })
    }

    /// Calls `visit(row, column, value)` for each stored value of `lines`: columns if the matrix is
    /// CSC, and rows otherwise.
    fn visit(
        &self,
        lines: Range<usize>,
        progress: &dyn Fn(f32) -> Result<()>,
        mut visit: impl FnMut(usize, usize, f64),
    ) -> Result<()> {
        let Some(sparse) = &self.sparse else {
            let band = BAND_VALUES.div_ceil(self.width);
            for first in lines.clone().step_by(band) {
                progress(first as f32 / lines.end as f32)?;
                let values = self.values.read_f64_rows(first as u64, band.min(lines.end - first) as u64)?;
                (first..).zip(values.chunks(self.width)).for_each(|(row, values)| {
                    values.iter().enumerate().for_each(|(column, &value)| visit(row, column, value))
                });
            }
            return Ok(());
        };
        let (mut line, end) = (lines.start, sparse.starts[lines.end]);
        for first in (sparse.starts[lines.start]..end).step_by(BAND_VALUES) {
            progress(first as f32 / end as f32)?;
            let count = (BAND_VALUES as u64).min(end - first);
            let entries = sparse
                .indices
                .read_i64_rows(first, count)?
                .into_iter()
                .zip(self.values.read_f64_rows(first, count)?);
            for (slot, (index, value)) in (first..).zip(entries) {
                while slot >= sparse.starts[line + 1] {
                    line += 1;
                }
                let (row, column) =
                    if sparse.by_row { (line, index as usize) } else { (index as usize, line) };
                if row >= self.rows || column >= self.width {
                    return Err(bad("a sparse matrix has an index outside its shape"));
                }
                visit(row, column, value);
            }
        }
        Ok(())
    }

    fn is_by_column(&self) -> bool {
        self.sparse.as_ref().is_some_and(|sparse| !sparse.by_row)
    }

    fn dense<T: Copy + Default + std::ops::AddAssign>(
        &self,
        narrow: fn(f64) -> T,
        monitor: &dyn Monitor,
    ) -> Result<Vec<T>> {
        let mut values = room(self.rows, self.width)?;
        values.resize(self.rows * self.width, T::default());
        let lines = if self.is_by_column() { self.width } else { self.rows };
        self.visit(0..lines, &|done| monitor.progress(Stage::Load, done), |row, column, value| {
            values[row * self.width + column] += narrow(value)
        })?;
        Ok(values)
    }
}

impl OnDisk for StoredMatrix {
    fn width(&self) -> usize {
        self.width
    }

    fn component(&self, component: usize) -> Result<Vec<f64>> {
        let mut values = vec![0.0; self.rows];
        let lines = if self.is_by_column() { component..component + 1 } else { 0..self.rows };
        self.visit(lines, &|_| Ok(()), |row, column, value| {
            if column == component {
                values[row] += value;
            }
        })?;
        Ok(values)
    }

    fn nonzeros_from(&self, first: usize, carry_on: &dyn Fn() -> Result<()>) -> Result<Vec<Vec<(u32, f64)>>> {
        let stored = self.values.shape()?.iter().product::<u64>() as usize;
        let count = (BATCH_VALUES / stored.div_ceil(self.width).max(1)).clamp(1, self.width - first);
        let mut batch = vec![Vec::new(); count];
        let lines = if self.is_by_column() { first..first + count } else { 0..self.rows };
        self.visit(lines, &|_| carry_on(), |row, column, value| {
            if let Some(values) = batch.get_mut(column.wrapping_sub(first)).filter(|_| value != 0.0) {
                values.push((row as u32, value));
            }
        })?;
        // A sparse matrix may give one place several values, which add up.
        for values in &mut batch {
            values.sort_by_key(|entry| entry.0);
            values.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 += next.1).is_some());
        }
        Ok(batch)
    }

    fn load(&self, monitor: &dyn Monitor) -> Result<Block> {
        // Sparse values sit near zero, so they have no offset for f64 to preserve.
        let values = match (&self.sparse, self.values.dtype()?) {
            (None, DType::F64) => BlockValues::Double(self.dense(|value| value, monitor)?),
            _ => BlockValues::Single(self.dense(|value| value as f32, monitor)?),
        };
        Ok(values.into_block(self.width))
    }
}
