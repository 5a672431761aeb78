//! A matrix too large to hold, as a sum of CSC matrices. Each has a stretch of the source's values, so
//! writing takes one pass whichever way the source is laid out, and a gene takes one read a part.

use std::io::{Seek, Write};
use std::ops::Range;

use rayon::prelude::*;

use super::entries::{Array, Entries, damaged};
use crate::table::on_disk::{MatrixReader, OnDisk, Progress, Visit};
use crate::table::watched_file::WatchedFile;
use crate::table::write::numpy::Archive;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};

const PART_VALUES: usize = if cfg!(test) { 100 } else { 1 << 23 };
const READ_VALUES: usize = if cfg!(test) { 16 } else { 1 << 22 };

/// Returns the parts' folders.
pub fn write(
    vectors: &OnDisk,
    name: &str,
    archive: &mut Archive<impl Write + Seek>,
    monitor: &dyn Monitor,
) -> Result<Vec<String>> {
    let (mut parts, mut waiting) = (Vec::new(), Vec::new());
    let mut write_part = |cells: &mut Vec<(u32, u32, f64)>| -> Result<()> {
        let part = format!("{name}/{}", parts.len());
        cells.par_sort_by_key(|cell| cell.1);
        let starts = (0..=vectors.width())
            .map(|column| cells.partition_point(|cell| (cell.1 as usize) < column) as u32);
        archive.add(&format!("{part}/indptr"), &[vectors.width() + 1], starts)?;
        archive.add(&format!("{part}/indices"), &[cells.len()], cells.iter().map(|cell| cell.0))?;
        let (data, values) = (format!("{part}/data"), cells.iter().map(|cell| cell.2));
        if values.clone().all(|value| value.is_nan() || f64::from(value as f32) == value) {
            archive.add(&data, &[cells.len()], values.map(|value| value as f32))?;
        } else {
            archive.add(&data, &[cells.len()], values)?;
        }
        parts.push(part);
        cells.clear();
        Ok(())
    };
    vectors.visit(0..vectors.width(), &|done| monitor.progress(Stage::Export, done), &mut |cells| {
        waiting.extend_from_slice(cells);
        if waiting.len() >= PART_VALUES { write_part(&mut waiting) } else { Ok(()) }
    })?;
    if !waiting.is_empty() {
        write_part(&mut waiting)?;
    }
    Ok(parts)
}

pub struct Parts {
    entries: Entries,
    shape: [usize; 2],
    is_double: bool,
    /// Each part's indptr, indices and data.
    parts: Vec<[Array; 3]>,
}

impl Parts {
    pub fn open(entries: &Entries, parts: &[String], shape: [usize; 2], is_double: bool) -> Result<Self> {
        crate::util::capacity::check_shape(shape[0], shape[1])?;
        let open = |part: &String| {
            let array = |name| entries.locate(&format!("{part}/{name}.npy"));
            let arrays = [array("indptr")?, array("indices")?, array("data")?];
            let fits = shape[1] > 0
                && arrays[0].len().checked_sub(1) == Some(shape[1])
                && arrays[1].len() == arrays[2].len();
            if fits { Ok(arrays) } else { Err(damaged(part, "has the wrong shape")) }
        };
        Ok(Self {
            entries: entries.clone(),
            shape,
            is_double,
            parts: parts.iter().map(open).collect::<Result<_>>()?,
        })
    }
}

impl MatrixReader for Parts {
    fn file(&self) -> &WatchedFile {
        &self.entries.file
    }

    fn shape(&self) -> [usize; 2] {
        self.shape
    }

    fn stored_values(&self) -> usize {
        self.parts.iter().map(|[_, _, data]| data.len()).sum()
    }

    fn is_double(&self) -> bool {
        self.is_double
    }

    fn visit(&self, columns: Range<usize>, progress: Progress<'_>, visit: Visit<'_>) -> Result<()> {
        for (done, [starts, rows, data]) in self.parts.iter().enumerate() {
            let starts: Vec<u32> = self.entries.stretch(starts, columns.start..columns.end + 1)?;
            if !starts.is_sorted() {
                return Err(damaged("a sparse matrix", "has its columns out of order"));
            }
            let (mut column, end) = (0, starts[columns.len()] as usize);
            for first in (starts[0] as usize..end).step_by(READ_VALUES) {
                progress(done as f32 / self.parts.len() as f32)?;
                let places = first..end.min(first + READ_VALUES);
                let rows: Vec<u32> = self.entries.stretch(rows, places.clone())?;
                if rows.iter().any(|&row| row as usize >= self.shape[0]) {
                    return Err(damaged("a sparse matrix", "has an index outside its shape"));
                }
                let values: Vec<f64> = match data.holds::<f64>() {
                    true => self.entries.stretch(data, places.clone())?,
                    false => self
                        .entries
                        .stretch::<f32>(data, places.clone())?
                        .into_iter()
                        .map(f64::from)
                        .collect(),
                };
                let cell = |(place, (row, value)): (usize, (u32, f64))| {
                    while place >= starts[column + 1] as usize {
                        column += 1;
                    }
                    (row, (columns.start + column) as u32, value)
                };
                visit(&places.zip(rows.into_iter().zip(values)).map(cell).collect::<Vec<_>>())?;
            }
        }
        Ok(())
    }
}
