//! Builds a `NumericBlock` from a column whose cells are vectors: lists, fixed-size arrays, or text such as "[0.1, 0.2]".

use polars::prelude::{DataType, Series, StringChunked};
use rayon::prelude::*;

use super::file_error;
use crate::table::Column;
use crate::table::block::{NumericBlock, NumericBlockBuilder};
use crate::table::column::series_numbers;
use crate::util::error::Result;

/// 2^53. An `f64` of this magnitude or more may be a rounded integer.
pub const FIRST_INEXACT_INTEGER: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// Lists are converted this many rows at a time, which bounds the temporary `f64` copy of their numbers.
const LIST_CHUNK_ROWS: usize = 1024;
/// Vectors in text are parsed in parallel, this many rows at a time.
const TEXT_CHUNK_ROWS: usize = 4096;

/// Whether `f32` would round values of this type.
fn needs_f64(dtype: &DataType) -> bool {
    use DataType::{Boolean, Float16, Float32, Int8, Int16, UInt8, UInt16};
    !matches!(dtype, Boolean | Float16 | Float32 | Int8 | Int16 | UInt8 | UInt16)
}

/// Collects a list column into a `NumericBlock` one chunk at a time, so that the whole column is never in memory twice.
pub struct VectorBuilder {
    name: String,
    dtype: DataType,
    table_rows: usize,
    appended_rows: usize,
    /// The vectors' width and the values so far. `None` until a cell that is not empty shows the width.
    block: Option<(usize, NumericBlockBuilder)>,
    /// Whether exporting the block would change some cell. A block rounds long integers, and treats NaN, an empty
    /// list and a list of nulls all as missing.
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
            appended_rows: 0,
            block: None,
            is_lossy: false,
        })
    }

    /// Appends the next rows of the column. Null and empty cells become missing rows.
    /// Returns false if the other cells differ in length.
    pub fn append(&mut self, series: &Series) -> Result<bool> {
        let item_type = self.dtype.leaf_dtype().clone();
        let lists = series.cast(&DataType::List(Box::new(item_type.clone())))?.rechunk();
        let lists = lists.list()?;
        // The list in row `r` is `items[all_offsets[r]..all_offsets[r + 1]]`.
        let items = lists.get_inner();
        let all_offsets = lists.downcast_as_array().offsets().as_slice();
        let null_rows = lists.is_null();
        let rows = all_offsets.len() - 1;
        for first_row in (0..rows).step_by(LIST_CHUNK_ROWS) {
            let end_row = rows.min(first_row + LIST_CHUNK_ROWS);
            let first_item = all_offsets[first_row] as usize;
            let numbers = series_numbers(&items, first_item..all_offsets[end_row] as usize)?;
            let null_items = items.slice(first_item as i64, numbers.len()).null_count();
            let has_nan = numbers.iter().filter(|number| number.is_nan()).count() > null_items;
            let has_long_integer =
                item_type.is_integer() && numbers.iter().any(|number| number.abs() >= FIRST_INEXACT_INTEGER);
            self.is_lossy |= has_nan || has_long_integer;

            for row in first_row..end_row {
                let is_null = null_rows.get(row) == Some(true);
                let start = all_offsets[row] as usize - first_item;
                let end = all_offsets[row + 1] as usize - first_item;
                let cell = if is_null { &[][..] } else { &numbers[start..end] };
                self.is_lossy |= !is_null && cell.iter().all(|number| number.is_nan());
                if self.block.is_none() && !cell.is_empty() {
                    let mut values = NumericBlockBuilder::with_capacity(
                        self.table_rows,
                        cell.len(),
                        needs_f64(&item_type),
                    )?;
                    // Every earlier row was missing.
                    values.extend(std::iter::repeat_n(f64::NAN, self.appended_rows * cell.len()));
                    self.block = Some((cell.len(), values));
                }
                match &mut self.block {
                    Some((width, values)) if cell.is_empty() => {
                        values.extend(std::iter::repeat_n(f64::NAN, *width))
                    }
                    Some((width, values)) if cell.len() == *width => values.extend(cell.iter().copied()),
                    Some(_) => return Ok(false),
                    None => {}
                }
                self.appended_rows += 1;
            }
        }
        Ok(true)
    }

    /// The vector column, or `None` if every cell was empty.
    pub fn finish(self) -> Option<Column> {
        let (width, values) = self.block?;
        Some(Column::vectors(&self.name, values.into_block(width), Some(self.dtype)))
    }
}

/// The note for a list column that `VectorBuilder` could not turn into vectors.
pub fn ragged_list_note(name: &str) -> String {
    format!("{name} cannot be a feature: its lists are empty or differ in length.")
}

/// Parses text cells as vectors, if each is a bracketed list and all have the same length, of two or more.
pub fn from_text(name: &str, cells: &StringChunked, notes: &mut Vec<String>) -> Result<Option<NumericBlock>> {
    let Some(first) = cells.iter().flatten().find(|cell| *cell != "[]") else { return Ok(None) };
    if first.starts_with('[') && first.contains("...") {
        notes.push(format!(
            "{name} cannot be a feature: its vectors were cut short with \"...\" when the file was saved."
        ));
    }
    let Some(width) = parse_vector(first).map(|vector| vector.len()).filter(|&width| width > 1) else {
        return Ok(None);
    };
    let mut values = NumericBlockBuilder::with_capacity(cells.len(), width, true)?;
    for chunk in cells.iter().collect::<Vec<_>>().chunks(TEXT_CHUNK_ROWS) {
        let vectors: Vec<_> =
            chunk.par_iter().map(|cell| cell.map_or(Some(Vec::new()), parse_vector)).collect();
        for (vector, cell) in vectors.into_iter().zip(chunk) {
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

/// Parses a vector as JSON, Python, NumPy or PostgreSQL prints it.
fn parse_vector(cell: &str) -> Option<Vec<f64>> {
    let inner = [('[', ']'), ('(', ')'), ('{', '}')]
        .iter()
        .find_map(|&(open, close)| cell.trim().strip_prefix(open)?.strip_suffix(close))?;
    let parse_item = |item: &str| {
        // NumPy 2 prints a scalar as `np.float32(1.5)`.
        let item = item
            .strip_prefix("np.")
            .and_then(|item| item.split_once('(')?.1.strip_suffix(')'))
            .unwrap_or(item);
        if item == "None" || super::numbers::is_missing(item) { Some(f64::NAN) } else { item.parse().ok() }
    };
    inner.split([',', ';', ' ', '\n', '\r', '\t']).filter(|item| !item.is_empty()).map(parse_item).collect()
}

/// Copies columns of numbers into one `NumericBlock`, and returns columns that refer to it, as those of a .npy file do.
pub fn as_bare_matrix(columns: &[Column], rows: usize) -> Result<Vec<Column>> {
    if columns.is_empty() {
        return Err(file_error("it has no columns"));
    }
    let mut values = NumericBlockBuilder::with_capacity(rows, columns.len(), true)?;
    for column in columns {
        values.extend(column.numbers(None)?);
    }
    let components = Column::from_bare_matrix(&values.into_transposed_block(columns.len()));
    Ok(components
        .into_iter()
        .zip(columns)
        .map(|(new, old)| Column { original: old.original.clone(), ..new })
        .collect())
}
