//! Builds a `NumericBlock` from a column whose cells are vectors: lists, fixed-size arrays, or text such as "[0.1, 0.2]".

use polars::prelude::{DataType, IntoSeries, Series, StringChunked};
use rayon::prelude::*;

use crate::table::Column;
use crate::table::block::NumericBlockBuilder;
use crate::table::column::{FIRST_INEXACT_INTEGER, MIN_EMBEDDING_WIDTH, series_numbers};
use crate::util::error::Result;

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
    /// The list or array type of the vectors.
    dtype: DataType,
    table_rows: usize,
    appended_rows: usize,
    /// The vectors' width and the values so far. `None` until a cell that is not empty shows the width.
    block: Option<(usize, NumericBlockBuilder)>,
    /// Whether exporting the block would change some cell. A block rounds long integers, has no nesting, and treats
    /// NaN, an empty list and a list of nulls all as missing.
    is_lossy: bool,
    /// Whether the lists turned out to differ in length.
    pub is_ragged: bool,
}

/// The numbers of a column of lists, however deeply they are nested in lists and records.
struct FlatLists {
    /// The numbers of row `r` are `items[offsets[r]..offsets[r + 1]]`.
    items: Series,
    offsets: Vec<i64>,
    /// How many lists and records enclose each number.
    depth: usize,
}

impl FlatLists {
    /// `None` unless `series` holds lists of numbers. Of a record, the only field that holds lists is taken.
    fn of(series: &Series) -> Option<Self> {
        let mut items = series.dtype().is_nested().then(|| series.clone())?;
        let mut offsets: Vec<i64> = (0..=series.len() as i64).collect();
        let mut depth = 0;
        while items.dtype().is_nested() {
            depth += 1;
            if let Ok(records) = items.struct_() {
                let mut fields = records.fields_as_series();
                fields.retain(|field| field.dtype().is_nested() && field.null_count() < field.len());
                items = fields.pop().filter(|_| fields.is_empty())?;
                continue;
            }
            let lists =
                items.cast(&DataType::List(Box::new(items.dtype().inner_dtype()?.clone()))).ok()?.rechunk();
            let lists = lists.list().ok()?;
            for offset in &mut offsets {
                *offset = lists.downcast_as_array().offsets().as_slice()[*offset as usize];
            }
            items = lists.get_inner();
        }
        (items.dtype().is_primitive_numeric() || items.dtype().is_bool()).then_some(Self {
            items,
            offsets,
            depth,
        })
    }
}

impl VectorBuilder {
    /// `None` unless `first_chunk` holds lists or arrays of numbers.
    pub fn new(first_chunk: &Series, table_rows: usize) -> Option<Self> {
        let FlatLists { items, depth, .. } = FlatLists::of(first_chunk)?;
        Some(Self {
            name: first_chunk.name().to_string(),
            dtype: if depth > 1 {
                DataType::List(Box::new(items.dtype().clone()))
            } else {
                first_chunk.dtype().clone()
            },
            table_rows,
            appended_rows: 0,
            block: None,
            is_lossy: depth > 1,
            is_ragged: false,
        })
    }

    /// Appends the next rows of the column. Null and empty cells become missing rows.
    /// Returns false if the other cells differ in length.
    pub fn append(&mut self, series: &Series) -> Result<bool> {
        let Some(FlatLists { items, offsets: all_offsets, .. }) = FlatLists::of(series) else {
            return Ok(false);
        };
        let item_type = items.dtype().clone();
        let null_rows = series.is_null();
        let rows = series.len();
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

    /// Whether `finish` will ask for the file's own cells.
    pub fn needs_cells(&self) -> bool {
        self.is_lossy || self.is_ragged || self.block.is_none()
    }

    /// The vector column, or a column of the file's `cells` if they are all empty or differ in length.
    pub fn finish(self, cells: impl Fn() -> Series, notes: &mut Vec<String>) -> Result<Column> {
        let Some((width, values)) = self.block.filter(|_| !self.is_ragged) else {
            return from_ragged_lists(cells(), notes);
        };
        let column = Column::vectors(&self.name, values.into_block(width), Some(self.dtype));
        Ok(if self.is_lossy { column.with_original(cells()) } else { column })
    }
}

/// Marks a column of lists that differ in length. If the first list is `width` fractional numbers, and that is
/// enough for an embedding, the column is a damaged embedding, and no map is made of the other columns in its place.
fn ragged(column: Column, width: usize, has_fractions: bool, notes: &mut Vec<String>) -> Column {
    let reason = "its lists are empty or differ in length";
    notes.push(format!("{} cannot be a feature: {reason}.", column.name));
    Column { defect: (has_fractions && width >= MIN_EMBEDDING_WIDTH).then(|| reason.into()), ..column }
}

/// The column for a series of lists that `VectorBuilder` could not turn into vectors.
pub fn from_ragged_lists(series: Series, notes: &mut Vec<String>) -> Result<Column> {
    let first_list = series.list().ok().and_then(|lists| lists.series_iter().flatten().next());
    let has_fractions = series.dtype().leaf_dtype().is_float();
    Ok(ragged(Column::new(series)?, first_list.map_or(0, |list| list.len()), has_fractions, notes))
}

/// Parses a text column as vectors. `present` is `text` with a null for each missing value. Returns `None` unless
/// the first cell is a list of two or more numbers. If the others are not like it, the column stays text.
pub fn from_text(text: &Series, present: &StringChunked, notes: &mut Vec<String>) -> Result<Option<Column>> {
    let Some(first) = present.iter().flatten().find(|cell| *cell != "[]") else { return Ok(None) };
    let first_vector = parse_vector(first).unwrap_or_default();
    let width = first_vector.len();
    if width < 2 && !is_cut_short(first) {
        return Ok(None);
    }
    let as_text = || Column::with_parsed_values(text.clone(), present.clone().into_series());
    if let Some(row) = present.iter().position(|cell| cell.is_some_and(is_cut_short)) {
        let reason = format!("its vectors were cut short when the file was saved, first in row {}", row + 1);
        notes.push(format!("{} cannot be a feature: {reason}.", text.name()));
        return Ok(Some(Column { defect: Some(reason), ..as_text()? }));
    }
    let mut values = NumericBlockBuilder::with_capacity(present.len(), width, true)?;
    for chunk in present.iter().collect::<Vec<_>>().chunks(TEXT_CHUNK_ROWS) {
        let vectors: Vec<_> =
            chunk.par_iter().map(|cell| cell.map_or(Some(Vec::new()), parse_vector)).collect();
        for vector in vectors {
            match vector {
                Some(vector) if vector.is_empty() => values.extend(std::iter::repeat_n(f64::NAN, width)),
                Some(vector) if vector.len() == width => values.extend(vector),
                _ => {
                    let has_fractions = first_vector.iter().any(|value| value.fract() != 0.0);
                    return Ok(Some(ragged(as_text()?, width, has_fractions, notes)));
                }
            }
        }
    }
    Ok(Some(Column::vectors(text.name(), values.into_block(width), None).with_original(text.clone())))
}

/// Whether a cell begins as a list of numbers, but has an ellipsis or no closing bracket.
fn is_cut_short(cell: &str) -> bool {
    let (is_open, list) =
        cell.rsplit_once('[').map_or((false, cell), |(_, list)| (!list.contains(']'), list));
    let has_ellipsis = list.contains("...") || list.contains('…');
    (is_open || has_ellipsis)
        && items(list.trim_start_matches(['(', '{'])).take(2).filter_map(parse_item).count() == 2
}

/// Parses a printed vector. It may be nested, as in `[[1, 2]]`, be wrapped, as in `tensor([1, 2])` or
/// `{"values": [1, 2]}`, or have no brackets at all.
fn parse_vector(cell: &str) -> Option<Vec<f64>> {
    // A list of records, as in `[{"values": [1, 2]}]`, is one more wrapper.
    let cell = cell.strip_prefix("[{").and_then(|records| records.strip_suffix(']')).unwrap_or(cell);
    let in_other_brackets =
        || cell.trim_start_matches('c').strip_prefix(['(', '{'])?.strip_suffix([')', '}']);
    let list = match cell.split_once('[') {
        Some((wrapper, rest)) => {
            let is_wrapper = wrapper.is_empty() || wrapper.trim_end().ends_with(['(', ':', '=']);
            rest.rsplit_once(']').filter(|_| is_wrapper)?.0
        }
        // A few whole numbers without brackets are more likely a telephone number, or the answers to a question.
        None => in_other_brackets().or((cell.contains('.') || cell.len() > 60).then_some(cell))?,
    };
    items(list).map(parse_item).collect()
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split([',', ';', '|', ' ', '\n', '\r', '\t', '[', ']', '"', '\'']).filter(|item| !item.is_empty())
}

fn parse_item(item: &str) -> Option<f64> {
    // NumPy 2 prints a scalar as `np.float32(1.5)`.
    let item =
        item.strip_prefix("np.").and_then(|item| item.split_once('(')?.1.strip_suffix(')')).unwrap_or(item);
    if item == "None" || super::numbers::is_missing(item) { Some(f64::NAN) } else { item.parse().ok() }
}
