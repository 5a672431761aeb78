//! Reads Parquet and Arrow through polars.
//!
//! Columns keep the types that the file gives them, except that lists of numbers become vector columns, and that
//! strings may turn out to hold numbers, dates or vectors. polars refuses a whole file for one column that it does
//! not know, so `parquet` and `arrow` mend the schema first, and leave out what still cannot be read.

pub mod arrow;
mod arrow_sizes;
pub mod parquet;
mod parquet_vectors;

use std::ops::Range;

use polars::prelude::{ArrowField, Categories, DataType, Series};
use rayon::prelude::*;

use super::infer::{self, DecimalMark};
use super::vectors::{self, VectorBuilder};
use super::{Declared, FileContents, file_error};
use crate::table::column::ColumnData;
use crate::table::{Column, ColumnKind, totals};
use crate::util::error::{Result, catch_panic};
use crate::util::progress::{Monitor, Stage};

/// Parquet is read in chunks of about this size, for progress, cancelling and bounded memory.
const CHUNK_BYTES: usize = if cfg!(test) { 1 << 10 } else { 64 << 20 };

/// The size of a Parquet row group, or of a whole Arrow table.
struct RowGroupSize {
    rows: usize,
    bytes: usize,
}

/// Whether polars can hold a column of this type.
fn is_supported(field: &ArrowField) -> bool {
    catch_panic(|| Ok(Series::try_from((field, polars_arrow::array::new_empty_array(field.dtype.clone())))?))
        .is_ok()
}

fn skipped_note(name: &str) -> String {
    format!("{name} was skipped, and is in no export: its type is not supported.")
}

/// Applies what pandas has recorded of its data frame: which columns are its index, and which are categoricals.
fn apply_pandas_metadata(contents: &mut FileContents, json: &str) -> Result<()> {
    let metadata: serde_json::Value = serde_json::from_str(json).unwrap_or_default();
    let list = |key: &str| metadata[key].as_array().into_iter().flatten();
    let index_names = list("index_columns").filter_map(|name| name.as_str());
    contents.declared.extend(index_names.map(|name| (name.to_owned(), Declared::Index)));
    for entry in list("columns").filter(|entry| entry["pandas_type"] == "categorical") {
        if let Some(column) = contents.columns.iter_mut().find(|column| entry["field_name"] == *column.name)
            && let (ColumnKind::Number, ColumnData::Series { stored, .. }) = (column.kind, &column.data)
        {
            let categories =
                stored.cast(&DataType::String)?.cast(&DataType::from_categories(Categories::global()))?;
            *column = Column::with_parsed_values(stored.clone(), categories)?;
        }
    }
    Ok(())
}

/// Divides the rows into ranges of about `CHUNK_BYTES`. Small row groups are joined, and a large one is split
/// into at most 32 chunks.
fn split_into_chunks(groups: impl IntoIterator<Item = RowGroupSize>) -> Vec<Range<usize>> {
    let mut chunks = Vec::new();
    // The rows `start..end` are not in a chunk yet.
    let (mut start, mut end) = (0, 0);
    let mut pending_bytes = 0;
    for group in groups {
        end += group.rows;
        pending_bytes += group.bytes;
        if pending_bytes >= CHUNK_BYTES && end > start {
            let chunk_rows = (end - start).div_ceil((pending_bytes / CHUNK_BYTES).min(32));
            chunks.extend((start..end).step_by(chunk_rows).map(|first| first..end.min(first + chunk_rows)));
            start = end;
            pending_bytes = 0;
        }
    }
    if end > start {
        chunks.push(start..end);
    }
    chunks
}

/// One column, as its chunks are appended.
enum TypedColumnBuilder {
    Series(Series),
    Vectors(VectorBuilder),
    /// A list column whose lists turned out to differ in length. It must be read again, as lists.
    Ragged,
}

/// The result of a `TypedColumnBuilder`.
struct BuiltColumn {
    /// `None` for a list column that does not hold vectors.
    column: Option<Column>,
    /// Whether `column` cannot reproduce the file's cells, which must then be kept beside it.
    is_lossy: bool,
    notes: Vec<String>,
}

impl TypedColumnBuilder {
    /// An empty builder for a column of `rows` rows that begins with `first_chunk`.
    fn new(first_chunk: &Series, rows: usize) -> Self {
        match VectorBuilder::new(first_chunk, rows) {
            Some(vectors) => Self::Vectors(vectors),
            None => Self::Series(first_chunk.clear()),
        }
    }

    fn append(&mut self, chunk: &Series) -> Result<()> {
        match self {
            Self::Series(series) => {
                series.append(chunk)?;
            }
            Self::Vectors(vectors) => {
                if !vectors.append(chunk)? {
                    *self = Self::Ragged;
                }
            }
            Self::Ragged => {}
        }
        Ok(())
    }

    fn finish(self, mark: DecimalMark) -> Result<BuiltColumn> {
        let mut notes = Vec::new();
        let is_lossy = matches!(&self, Self::Vectors(vectors) if vectors.is_lossy);
        let column = match self {
            Self::Series(series) => {
                let mut column = infer::column(series.clone(), mark, &mut notes)?;
                // Numbers that the file stores as text are exported as text again.
                if let ColumnData::Series { stored, .. } = &mut column.data {
                    *stored = series;
                    column.original = None;
                }
                Some(column)
            }
            Self::Vectors(vectors) => vectors.finish(),
            Self::Ragged => None,
        };
        Ok(BuiltColumn { column, is_lossy, notes })
    }
}

/// Builds the columns by calling `read_rows` on each of `chunks`, `parallel_chunks` at a time. Leaves out any rows of
/// totals at the end.
fn read_chunks(
    chunks: &[Range<usize>],
    parallel_chunks: usize,
    read_rows: &(dyn Fn(&Range<usize>) -> Result<Vec<Series>> + Sync),
    monitor: &dyn Monitor,
) -> Result<FileContents> {
    let contents = build_columns(chunks, parallel_chunks, read_rows, monitor)?;
    let Some((count, note)) = totals::find(&contents.columns, contents.rows)? else { return Ok(contents) };
    let rows = contents.rows - count;
    let kept: Vec<_> = chunks
        .iter()
        .map(|chunk| chunk.start..chunk.end.min(rows))
        .filter(|chunk| !chunk.is_empty())
        .collect();
    let mut contents = build_columns(&kept, parallel_chunks, read_rows, monitor)?;
    contents.notes.push(note);
    Ok(contents)
}

fn build_columns(
    chunks: &[Range<usize>],
    parallel_chunks: usize,
    read_rows: &(dyn Fn(&Range<usize>) -> Result<Vec<Series>> + Sync),
    monitor: &dyn Monitor,
) -> Result<FileContents> {
    let rows = chunks.last().map_or(0, |last| last.end);
    let mut builders = Vec::new();
    let mut mark = DecimalMark::of_typed_format([].iter());
    let frames =
        chunks.chunks(parallel_chunks).flat_map(|batch| batch.par_iter().map(read_rows).collect::<Vec<_>>());
    for (chunk, frame) in chunks.iter().zip(frames) {
        let frame = frame?;
        if frame.iter().any(|series| series.len() != chunk.len()) {
            return Err(file_error("it has fewer rows than its footer says"));
        }
        if chunk.start == 0 {
            builders = frame.iter().map(|series| TypedColumnBuilder::new(series, rows)).collect();
            mark = DecimalMark::of_typed_format(frame.iter());
        }
        for (builder, series) in builders.iter_mut().zip(&frame) {
            builder.append(series)?;
        }
        monitor.progress(Stage::Load, 0.9 * chunk.end as f32 / rows as f32)?;
    }
    let built = builders.into_par_iter().map(|builder| builder.finish(mark)).collect::<Result<Vec<_>>>()?;

    // A list column that is ragged or lossy needs its original cells. The file is read again, once, for all of them.
    let needs_cells = built.iter().any(|built| built.is_lossy || built.column.is_none());
    let cells = if needs_cells { read_rows(&(0..rows))? } else { Vec::new() };
    let mut contents = FileContents { rows, ..FileContents::default() };
    for (index, BuiltColumn { column, is_lossy, notes }) in built.into_iter().enumerate() {
        contents.notes.extend(notes);
        contents.columns.push(match column {
            Some(column) if is_lossy => column.with_original(cells[index].clone()),
            Some(column) => column,
            None => vectors::from_ragged_lists(cells[index].clone(), &mut contents.notes)?,
        });
    }
    Ok(contents)
}
