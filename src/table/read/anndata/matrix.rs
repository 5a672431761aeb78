//! A dense, CSR or CSC matrix in an .h5ad file, read a band at a time. One gene is read without
//! ever holding the rest.

use std::ops::Range;

use hdf5_pure::{DType, Dataset, File};

use super::{fitting, text_attribute};
use crate::error::Result;
use crate::table::on_disk::{OnDisk, Progress, Visit};
use crate::table::read::bad;

const BAND_VALUES: usize = if cfg!(test) { 64 } else { 1 << 22 };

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
                    starts: fitting(&group.dataset("indptr")?)?.read_u64()?,
                    indices: group.dataset("indices")?,
                };
                (shape, group.dataset("data")?, Some(sparse))
            }
        };
        let width = match shape[..] {
            [height, width] if height as usize == rows && width > 0 => width as usize,
            _ => return Err(bad(format!("its shape is {shape:?}, and there are {rows} rows"))),
        };
        crate::capacity::check_shape(rows, width)?;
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
}

impl OnDisk for StoredMatrix {
    fn shape(&self) -> [usize; 2] {
        [self.rows, self.width]
    }

    fn stored_values(&self) -> Result<usize> {
        Ok(self.values.shape()?.iter().product::<u64>() as usize)
    }

    /// Sparse values sit near zero, so they have no offset for f64 to preserve.
    fn is_double(&self) -> Result<bool> {
        Ok(self.sparse.is_none() && matches!(self.values.dtype()?, DType::F64))
    }

    fn visit(&self, columns: Range<usize>, progress: Progress<'_>, visit: Visit<'_>) -> Result<()> {
        let mut cells = Vec::new();
        let Some(sparse) = &self.sparse else {
            let band = BAND_VALUES.div_ceil(self.width);
            for first in (0..self.rows).step_by(band) {
                progress(first as f32 / self.rows as f32)?;
                let values = self.values.read_f64_rows(first as u64, band.min(self.rows - first) as u64)?;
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
