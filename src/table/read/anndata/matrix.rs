//! A dense, CSR or CSC matrix in an .h5ad file, read a band at a time. One gene is read without
//! ever holding the rest.

use std::ops::Range;
use std::sync::Arc;

use hdf5_pure::{DType, Dataset, File};
use polars::prelude::{IntoSeries, ListChunked, Series};

use super::dataset::{length, read_all, read_integers, read_numbers};
use super::text_attribute;
use crate::table::on_disk::{MatrixReader, Progress, Visit};
use crate::table::read::bad;
use crate::table::watched_file::WatchedFile;
use crate::util::error::Result;

const BAND_VALUES: usize = if cfg!(test) { 64 } else { 1 << 22 };

pub struct StoredMatrix {
    rows: usize,
    width: usize,
    file: Arc<WatchedFile>,
    values: Dataset,
    stored_values: usize,
    is_double: bool,
    sparse: Option<Sparse>,
}

struct Sparse {
    by_row: bool,
    starts: Vec<u64>,
    indices: Dataset,
}

impl StoredMatrix {
    /// `watched` is the file that `file` reads.
    pub fn open(file: &File, watched: &Arc<WatchedFile>, path: &str, rows: usize) -> Result<Self> {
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
                    starts: read_all(&group.dataset("indptr")?, Dataset::read_u64)?,
                    indices: group.dataset("indices")?,
                };
                (shape, group.dataset("data")?, Some(sparse))
            }
        };
        let width = match shape[..] {
            [height, width] if height as usize == rows && width > 0 => width as usize,
            _ => return Err(bad(format!("its shape is {shape:?}, and there are {rows} rows"))),
        };
        crate::util::capacity::check_shape(rows, width)?;
        if let Some(sparse) = &sparse {
            let lines = if sparse.by_row { rows } else { width };
            if sparse.starts.len() != lines + 1
                || !sparse.starts.is_sorted()
                || sparse.starts.last() > values.shape()?.first()
            {
                return Err(bad("its indptr does not fit its shape"));
            }
        }
        // Sparse values sit near zero, so they have no offset for f64 to preserve.
        let is_double = sparse.is_none() && matches!(values.dtype()?, DType::F64);
        let stored_values = length(&values)?;
        // A type that cannot be read must show now, and not when a gene is first asked for.
        if stored_values > 0 {
            read_numbers(&values, 0..1, if sparse.is_some() { 1 } else { width })?;
        }
        Ok(Self { rows, width, file: watched.clone(), values, stored_values, is_double, sparse })
    }
}

/// The rows of a dense matrix of 64-bit integers as lists, which floats could round. `None` for any other matrix.
pub fn long_integer_rows(file: &File, path: &str, width: usize) -> Result<Option<Series>> {
    let Ok(dataset) = file.dataset(path) else { return Ok(None) };
    let values = match dataset.dtype()? {
        DType::I64 => Series::from_iter(read_all(&dataset, Dataset::read_i64)?),
        DType::U64 => Series::from_iter(read_all(&dataset, Dataset::read_u64)?),
        _ => return Ok(None),
    };
    let rows = (0..values.len()).step_by(width).map(|first| values.slice(first as i64, width));
    Ok(Some(rows.collect::<ListChunked>().into_series()))
}

impl MatrixReader for StoredMatrix {
    fn file(&self) -> &WatchedFile {
        &self.file
    }

    fn shape(&self) -> [usize; 2] {
        [self.rows, self.width]
    }

    fn stored_values(&self) -> usize {
        self.stored_values
    }

    fn is_double(&self) -> bool {
        self.is_double
    }

    fn visit(&self, columns: Range<usize>, progress: Progress<'_>, visit: Visit<'_>) -> Result<()> {
        let mut cells = Vec::new();
        let Some(sparse) = &self.sparse else {
            let band = BAND_VALUES.div_ceil(self.width);
            for first in (0..self.rows).step_by(band) {
                progress(first as f32 / self.rows as f32)?;
                let values =
                    read_numbers(&self.values, first as u64..self.rows.min(first + band) as u64, self.width)?;
                for (row, values) in (first as u32..).zip(values.chunks(self.width)) {
                    let wanted = columns.clone().map(|column| (row, column as u32, values[column]));
                    cells.extend(wanted.filter(|cell| cell.2 != 0.0));
                }
                visit(&cells)?;
                cells.clear();
            }
            return Ok(());
        };
        let lines = if sparse.by_row { 0..self.rows } else { columns.clone() };
        let (mut line, end) = (lines.start, sparse.starts[lines.end]);
        for first in (sparse.starts[lines.start]..end).step_by(BAND_VALUES) {
            progress(first as f32 / end as f32)?;
            let slots = first..end.min(first + BAND_VALUES as u64);
            let indices = read_integers(&sparse.indices, slots.clone())?;
            let entries = indices.into_iter().zip(read_numbers(&self.values, slots, 1)?);
            for (slot, (index, value)) in (first..).zip(entries) {
                while slot >= sparse.starts[line + 1] {
                    line += 1;
                }
                let (row, column) =
                    if sparse.by_row { (line, index as usize) } else { (index as usize, line) };
                if row >= self.rows || column >= self.width {
                    return Err(bad("a sparse matrix has an index outside its shape"));
                }
                if columns.contains(&column) && value != 0.0 {
                    cells.push((row as u32, column as u32, value));
                }
            }
            visit(&cells)?;
            cells.clear();
        }
        Ok(())
    }
}
