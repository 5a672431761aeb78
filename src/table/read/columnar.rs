//! Reads Parquet and Arrow through polars.
//!
//! Columns keep the types that the file gives them, except that lists of numbers become vector columns, and that
//! strings may turn out to hold dates or vectors.

use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use polars::prelude::{ArrowDataType, ArrowTimeUnit, DataFrame, IpcReader, ParquetReader, SerReader, Series};
use polars_parquet::read::{FileMetadata, PhysicalType, infer_schema};
use polars_parquet::write::schema_to_metadata_key;
use rayon::prelude::*;

use super::vectors::{VectorBuilder, ragged_list_note};
use super::{FileContents, file_error, infer};
use crate::table::Column;
use crate::util::capacity;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::text::counted;

/// Parquet is read in chunks of about this size, for progress, cancelling and bounded memory.
const CHUNK_BYTES: usize = if cfg!(test) { 1 << 10 } else { 64 << 20 };

/// How many chunks of a Parquet file are decoded at once.
const PARALLEL_CHUNKS: usize = 4;

/// The size of a Parquet row group, or of a whole Arrow table.
struct RowGroupSize {
    rows: usize,
    bytes: usize,
}

/// Whether `dtype` is an Arrow extension type: one that a library defines, such as pandas' periods.
fn is_extension(dtype: &ArrowDataType) -> bool {
    matches!(dtype, ArrowDataType::Extension(_))
}

pub fn read_parquet(path: &Path, monitor: &dyn Monitor) -> Result<FileContents> {
    let open = || File::open(path).map(ParquetReader::new).map_err(file_error);
    let mut metadata = open()?.get_metadata()?.clone();
    check_declared_size(&metadata)?;
    if open()?.schema()?.iter_values().any(|field| is_extension(&field.dtype)) {
        // Without the Arrow schema, each column is read as the plain type that stores it.
        Arc::make_mut(&mut metadata).key_value_metadata = None;
    } else {
        correct_time_units(&mut metadata)?;
    }
    let group_sizes = metadata
        .row_groups
        .iter()
        .map(|group| RowGroupSize { rows: group.num_rows(), bytes: group.total_byte_size() });
    let chunks = split_into_chunks(group_sizes);
    let read_rows = |rows: &Range<usize>| {
        let mut reader = open()?.with_slice(Some((rows.start, rows.len())));
        reader.set_metadata(metadata.clone());
        Ok(reader.finish()?)
    };
    // polars decodes a list column on one core, so several chunks are read in parallel. The chunks of a large
    // row group are read one at a time, because reading any of them maps the whole group into memory.
    let has_large_groups = metadata.row_groups.iter().any(|group| group.total_byte_size() >= 2 * CHUNK_BYTES);
    let parallel_chunks = if has_large_groups { 1 } else { PARALLEL_CHUNKS };
    read_chunks(&chunks, parallel_chunks, &read_rows, monitor)
}

/// Makes the file's embedded Arrow schema give the time units that are really stored.
///
/// Parquet has no time of day in seconds and no date in milliseconds. pyarrow converts such values to Parquet's
/// units but leaves the original units in the Arrow schema, which would make polars misread them.
fn correct_time_units(metadata: &mut Arc<FileMetadata>) -> Result<()> {
    use ArrowDataType::{Date32, Date64, Time32};
    let mut schema = infer_schema(metadata)?;
    if !schema
        .iter_values()
        .any(|field| contains_type(&field.dtype, &[Time32(ArrowTimeUnit::Second), Date64]))
    {
        return Ok(());
    }
    let metadata = Arc::make_mut(metadata);
    metadata.key_value_metadata = None;
    for (field, stored) in schema.iter_values_mut().zip(infer_schema(metadata)?.iter_values()) {
        if contains_type(&stored.dtype, &[Time32(ArrowTimeUnit::Millisecond), Date32]) {
            field.dtype = stored.dtype.clone();
        }
    }
    metadata.key_value_metadata = Some(vec![schema_to_metadata_key(&schema)]);
    Ok(())
}

/// Whether `dtype` is one of `types`, or has one nested in it.
fn contains_type(dtype: &ArrowDataType, types: &[ArrowDataType]) -> bool {
    use ArrowDataType::{FixedSizeList, LargeList, List, Map, Struct};
    match dtype {
        List(inner) | LargeList(inner) | FixedSizeList(inner, _) | Map(inner, _) => {
            contains_type(&inner.dtype, types)
        }
        Struct(fields) => fields.iter().any(|field| contains_type(&field.dtype, types)),
        plain => types.contains(plain),
    }
}

/// Refuses a file whose footer declares more data than fits in memory. The file's own size is no guide, because
/// a few bytes can encode billions of equal values.
fn check_declared_size(metadata: &FileMetadata) -> Result<()> {
    let mut rows = 0usize;
    let mut bytes = 0.0;
    for group in &metadata.row_groups {
        rows = rows.saturating_add(group.num_rows());
        for chunk in group.parquet_columns() {
            // A lower bound on a value's size in polars: an Int32 may become one byte, and text a category code.
            let value_bytes = match chunk.physical_type() {
                PhysicalType::Boolean | PhysicalType::Int32 => 1.0,
                PhysicalType::Int64 | PhysicalType::Double => 8.0,
                _ => 4.0,
            };
            let values = (chunk.num_values() as f64).max(group.num_rows() as f64);
            bytes += (values * value_bytes).max(chunk.uncompressed_size() as f64);
        }
    }
    capacity::check_shape(rows, metadata.row_groups.first().map_or(0, |group| group.n_columns()))?;
    capacity::check_memory(bytes, || format!("unpacking its {}", counted(rows, "row")))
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

/// Reads the Arrow IPC file format (Feather 2). A column of an extension type is skipped, with a note.
pub fn read_arrow(file: File, monitor: &dyn Monitor) -> Result<FileContents> {
    let mut reader = IpcReader::new(file);
    let schema = reader.schema()?;
    let (skipped, readable): (Vec<_>, Vec<_>) =
        schema.iter_values().enumerate().partition(|(_, field)| is_extension(&field.dtype));
    let readable_indices = readable.iter().map(|&(index, _)| index).collect();
    let frame = reader.with_projection(Some(readable_indices)).finish()?;
    let mut contents = from_frame(&frame, monitor)?;
    contents.notes.extend(skipped.iter().map(|(_, field)| {
        format!("{} was skipped: it has an Arrow extension type. It can be read from Parquet.", field.name)
    }));
    Ok(contents)
}

/// Reads the Arrow IPC streaming format.
pub fn read_arrow_stream(file: File, monitor: &dyn Monitor) -> Result<FileContents> {
    let frame = polars::prelude::IpcStreamReader::new(std::io::BufReader::new(file)).finish()?;
    from_frame(&frame, monitor)
}

fn from_frame(frame: &DataFrame, monitor: &dyn Monitor) -> Result<FileContents> {
    let chunks = split_into_chunks([RowGroupSize { rows: frame.height(), bytes: frame.estimated_size() }]);
    read_chunks(&chunks, 1, &|rows| Ok(frame.slice(rows.start as i64, rows.len())), monitor)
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
        match VectorBuilder::new(first_chunk.name(), first_chunk.dtype(), rows) {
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

    fn finish(self) -> Result<BuiltColumn> {
        let mut notes = Vec::new();
        let is_lossy = matches!(&self, Self::Vectors(vectors) if vectors.is_lossy);
        let column = match self {
            Self::Series(series) if series.dtype().is_string() => {
                Some(infer::from_string_column(series.clone(), series.str()?, &mut notes)?)
            }
            Self::Series(series) => Some(Column::new(series)?),
            Self::Vectors(vectors) => vectors.finish(),
            Self::Ragged => None,
        };
        Ok(BuiltColumn { column, is_lossy, notes })
    }
}

/// Builds the columns by calling `read_rows` on each of `chunks`, `parallel_chunks` at a time.
fn read_chunks(
    chunks: &[Range<usize>],
    parallel_chunks: usize,
    read_rows: &(dyn Fn(&Range<usize>) -> Result<DataFrame> + Sync),
    monitor: &dyn Monitor,
) -> Result<FileContents> {
    let rows = chunks.last().map_or(0, |last| last.end);
    let mut builders = Vec::new();
    let frames =
        chunks.chunks(parallel_chunks).flat_map(|batch| batch.par_iter().map(read_rows).collect::<Vec<_>>());
    for (chunk, frame) in chunks.iter().zip(frames) {
        let frame = frame?;
        if frame.height() != chunk.len() || frame.columns().iter().any(|column| column.len() != chunk.len()) {
            return Err(file_error("it has fewer rows than its footer says"));
        }
        for (index, series) in frame.materialized_column_iter().enumerate() {
            if chunk.start == 0 {
                builders.push(TypedColumnBuilder::new(series, rows));
            }
            builders[index].append(series)?;
        }
        monitor.progress(Stage::Load, 0.9 * chunk.end as f32 / rows as f32)?;
    }
    let built = builders.into_par_iter().map(TypedColumnBuilder::finish).collect::<Result<Vec<_>>>()?;

    // A list column that is ragged or lossy needs its original cells. The file is read again, once, for all of them.
    let mut whole_frame = None;
    let mut read_again = |index: usize| -> Result<Series> {
        let frame: &DataFrame = match &whole_frame {
            Some(frame) => frame,
            None => whole_frame.insert(read_rows(&(0..rows))?),
        };
        Ok(frame.columns()[index].as_materialized_series().clone())
    };
    let mut contents = FileContents { rows, ..FileContents::default() };
    for (index, BuiltColumn { column, is_lossy, notes }) in built.into_iter().enumerate() {
        contents.notes.extend(notes);
        contents.columns.push(match column {
            Some(column) if is_lossy => column.with_original(read_again(index)?),
            Some(column) => column,
            None => {
                let series = read_again(index)?;
                contents.notes.push(ragged_list_note(series.name()));
                Column::new(series)?
            }
        });
    }
    Ok(contents)
}
