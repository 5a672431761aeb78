//! Columns whose cells are vectors: lists, fixed-size arrays, or text such as "[0.1, 0.2]".

use polars::prelude::{DataType, Series, StringChunked};
use rayon::prelude::*;

use super::bad;
use crate::table::Column;
use crate::table::block::{Block, BlockValues};
use crate::table::column::series_numbers;
use crate::util::error::Result;

/// From this size on, f64 may have rounded an integer.
pub const FIRST_INEXACT_INTEGER: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// Whether f32 would round values of this type.
pub fn needs_double(dtype: &DataType) -> bool {
    use DataType::{Boolean, Float16, Float32, Int8, Int16, UInt8, UInt16};
    !matches!(dtype, Boolean | Float16 | Float32 | Int8 | Int16 | UInt8 | UInt16)
}

/// Gathers a list column into a block, a piece at a time, so that the whole is never held twice.
pub struct VectorBuilder {
    name: String,
    dtype: DataType,
    table_rows: usize,
    rows: usize,
    /// The width and the values, from the first cell that is not empty on.
    filling: Option<(usize, BlockValues)>,
    /// Whether the block would give some cell back changed: it rounds long integers, and takes NaN, an empty list
    /// and a list of nulls all for missing.
    pub is_lossy: bool,
}

impl VectorBuilder {
    /// `None` unless `dtype` is a list or array of numbers.
    pub fn new(name: &str, dtype: &DataType, table_rows: usize) -> Option<Self> {
        let inner = dtype.inner_dtype()?;
        (inner.is_primitive_numeric() || inner.is_bool()).then(|| Self {
            name: name.into(),
            dtype: dtype.clone(),
            table_rows,
            rows: 0,
            filling: None,
            is_lossy: false,
        })
    }

    /// False if the cells differ in length. Null and empty cells become missing rows.
    pub fn append(&mut self, piece: &Series) -> Result<bool> {
        let inner = self.dtype.leaf_dtype();
        let lists = piece.cast(&DataType::List(Box::new(inner.clone())))?.rechunk();
        let lists = lists.list()?;
        let (offsets, flat) = (lists.downcast_as_array().offsets(), lists.get_inner());
        let (offsets, absent) = (offsets.as_slice(), lists.is_null());
        // In bands, since the numbers pass through f64.
        for (band, offsets) in (0..)
            .step_by(1024)
            .map_while(|band| Some((band, offsets.get(band..offsets.len().min(band + 1025))?)))
            .filter(|band| band.1.len() > 1)
        {
            let first = offsets[0] as usize;
            let numbers = series_numbers(&flat, first..offsets[offsets.len() - 1] as usize)?;
            let nulls = flat.slice(first as i64, numbers.len()).null_count();
            self.is_lossy |= numbers.iter().filter(|number| number.is_nan()).count() > nulls
                || (inner.is_integer() && numbers.iter().any(|number| number.abs() >= FIRST_INEXACT_INTEGER));
            for (row, span) in offsets.windows(2).enumerate() {
                let is_absent = absent.get(band + row) == Some(true);
                let cell = if is_absent {
                    &[][..]
                } else {
                    &numbers[span[0] as usize - first..span[1] as usize - first]
                };
                self.is_lossy |= !is_absent && cell.iter().all(|number| number.is_nan());
                if self.filling.is_none() && !cell.is_empty() {
                    let mut values =
                        BlockValues::with_room(self.table_rows, cell.len(), needs_double(inner))?;
                    values.extend(std::iter::repeat_n(f64::NAN, self.rows * cell.len()));
                    self.filling = Some((cell.len(), values));
                }
                match &mut self.filling {
                    Some((width, values)) if cell.is_empty() => {
                        values.extend(std::iter::repeat_n(f64::NAN, *width))
                    }
                    Some((width, values)) if cell.len() == *width => values.extend(cell.iter().copied()),
                    Some(_) => return Ok(false),
                    None => {}
                }
                self.rows += 1;
            }
        }
        Ok(true)
    }

    /// `None` if every cell was empty.
    pub fn finish(self) -> Option<Column> {
        self.filling
            .map(|(width, values)| Column::vectors(&self.name, values.into_block(width), Some(self.dtype)))
    }
}

pub fn ragged_note(name: &str) -> String {
    format!("{name} cannot be a feature: its lists are empty or differ in length.")
}

/// The cells as vectors, if each is a bracketed list of equally many numbers.
pub fn from_text(name: &str, cells: &StringChunked, notes: &mut Vec<String>) -> Result<Option<Block>> {
    let Some(first) = cells.iter().flatten().find(|cell| *cell != "[]") else { return Ok(None) };
    if first.starts_with('[') && first.contains("...") {
        notes.push(format!(
            "{name} cannot be a feature: its vectors were cut short with \"...\" when the file was saved."
        ));
    }
    let Some(width) = parse_vector(first).map(|vector| vector.len()).filter(|&width| width > 1) else {
        return Ok(None);
    };
    let mut values = BlockValues::with_room(cells.len(), width, true)?;
    for band in cells.iter().collect::<Vec<_>>().chunks(4096) {
        let vectors: Vec<_> =
            band.par_iter().map(|cell| cell.map_or(Some(Vec::new()), parse_vector)).collect();
        for (vector, cell) in vectors.into_iter().zip(band) {
            match vector {
                Some(vector) if vector.is_empty() => values.extend(std::iter::repeat_n(f64::NAN, width)),
                Some(vector) if vector.len() == width => values.extend(vector),
                _ => {
                    let cell: String = cell.unwrap_or_default().chars().take(40).collect();
                    notes.push(format!("{name} cannot be a feature: its first vector has {width} numbers, and \"{cell}\" does not."));
                    return Ok(None);
                }
            }
        }
    }
    Ok(Some(values.into_block(width)))
}

/// As JSON, Python, NumPy and PostgreSQL print them.
fn parse_vector(cell: &str) -> Option<Vec<f64>> {
    let inner = [('[', ']'), ('(', ')'), ('{', '}')]
        .iter()
        .find_map(|&(open, close)| cell.trim().strip_prefix(open)?.strip_suffix(close))?;
    let number = |item: &str| {
        let item = item
            .strip_prefix("np.")
            .and_then(|item| item.split_once('(')?.1.strip_suffix(')'))
            .unwrap_or(item);
        if item == "None" || super::numbers::is_missing(item) { Some(f64::NAN) } else { item.parse().ok() }
    };
    inner.split([',', ';', ' ', '\n', '\r', '\t']).filter(|item| !item.is_empty()).map(number).collect()
}

/// Columns of numbers as one bare matrix.
pub fn as_bare_matrix(columns: &[Column], rows: usize) -> Result<Vec<Column>> {
    if columns.is_empty() {
        return Err(bad("it has no columns"));
    }
    let mut values = BlockValues::with_room(rows, columns.len(), true)?;
    for column in columns {
        values.extend(column.numbers(None)?);
    }
    let components = Column::components_of(&values.into_transposed_block(columns.len()));
    Ok(components
        .into_iter()
        .zip(columns)
        .map(|(new, old)| Column { original: old.original.clone(), ..new })
        .collect())
}
