//! Parquet and Arrow, whose columns come typed.

use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use polars::prelude::{ArrowDataType, ArrowTimeUnit, DataFrame, IpcReader, ParquetReader, SerReader, Series};
use polars_parquet::read::{FileMetadata, PhysicalType, infer_schema};
use polars_parquet::write::schema_to_metadata_key;
use rayon::prelude::*;

use super::lists::{VectorBuilder, ragged_note};
use super::{Contents, bad, interpret};
use crate::table::Column;
use crate::util::capacity;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::text::counted;

/// Parquet is read in pieces of about this size, for progress, cancelling and bounded memory.
const PIECE_BYTES: usize = if cfg!(test) { 1 << 10 } else { 64 << 20 };

const PIECES_AT_ONCE: usize = 4;

/// Types that a library has laid over Arrow's own, such as pandas' periods.
fn is_extension(dtype: &ArrowDataType) -> bool {
    matches!(dtype, ArrowDataType::Extension(_))
}

pub fn read_parquet(path: &Path, monitor: &dyn Monitor) -> Result<Contents> {
    let open = || File::open(path).map(ParquetReader::new).map_err(bad);
    let mut metadata = open()?.get_metadata()?.clone();
    check_claims(&metadata)?;
    if open()?.schema()?.iter_values().any(|field| is_extension(&field.dtype)) {
        // Without the Arrow schema, each column is read as the plain type that stores it.
        Arc::make_mut(&mut metadata).key_value_metadata = None;
    } else {
        correct_time_units(&mut metadata)?;
    }
    let pieces = pieces(metadata.row_groups.iter().map(|group| (group.num_rows(), group.total_byte_size())));
    let read_piece = |rows: &Range<usize>| {
        let mut reader = open()?.with_slice(Some((rows.start, rows.len())));
        reader.set_metadata(metadata.clone());
        Ok(reader.finish()?)
    };
    // polars decodes a list column on one core. Parts of one row group are read in turn all the same,
    // since each maps the whole group.
    let has_large_groups = metadata.row_groups.iter().any(|group| group.total_byte_size() >= 2 * PIECE_BYTES);
    gather(&pieces, if has_large_groups { 1 } else { PIECES_AT_ONCE }, &read_piece, monitor)
}

/// Parquet has no time of day in seconds and no date in milliseconds. pyarrow stores them in Parquet's own units, and
/// notes the first ones in the Arrow schema, by which polars would misread them.
fn correct_time_units(metadata: &mut Arc<FileMetadata>) -> Result<()> {
    use ArrowDataType::{Date32, Date64, Time32};
    let mut schema = infer_schema(metadata)?;
    if !schema.iter_values().any(|field| holds_any(&field.dtype, &[Time32(ArrowTimeUnit::Second), Date64])) {
        return Ok(());
    }
    let metadata = Arc::make_mut(metadata);
    metadata.key_value_metadata = None;
    for (field, stored) in schema.iter_values_mut().zip(infer_schema(metadata)?.iter_values()) {
        if holds_any(&stored.dtype, &[Time32(ArrowTimeUnit::Millisecond), Date32]) {
            field.dtype = stored.dtype.clone();
        }
    }
    metadata.key_value_metadata = Some(vec![schema_to_metadata_key(&schema)]);
    Ok(())
}

/// Whether `dtype` is one of `types`, or has one nested in it.
fn holds_any(dtype: &ArrowDataType, types: &[ArrowDataType]) -> bool {
    use ArrowDataType::{FixedSizeList, LargeList, List, Map, Struct};
    match dtype {
        List(inner) | LargeList(inner) | FixedSizeList(inner, _) | Map(inner, _) => {
            holds_any(&inner.dtype, types)
        }
        Struct(fields) => fields.iter().any(|field| holds_any(&field.dtype, types)),
        plain => types.contains(plain),
    }
}

/// A few bytes can stand for billions of equal values.
fn check_claims(metadata: &FileMetadata) -> Result<()> {
    let (mut rows, mut bytes) = (0usize, 0.0);
    for group in &metadata.row_groups {
        rows = rows.saturating_add(group.num_rows());
        for chunk in group.parquet_columns() {
            // The least that polars may hold it in: a 32-bit integer may be a byte, and text a category.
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
    capacity::check(bytes, || format!("unpacking its {}", counted(rows, "row")))
}

/// Whole row groups where they are small, and parts of one where it is large.
fn pieces(groups: impl Iterator<Item = (usize, usize)>) -> Vec<Range<usize>> {
    let (mut pieces, mut start, mut end, mut bytes_waiting) = (Vec::new(), 0, 0, 0);
    for (rows, bytes) in groups {
        end += rows;
        bytes_waiting += bytes;
        if bytes_waiting >= PIECE_BYTES && end > start {
            let step = (end - start).div_ceil((bytes_waiting / PIECE_BYTES).min(32));
            pieces.extend((start..end).step_by(step).map(|first| first..end.min(first + step)));
            (start, bytes_waiting) = (end, 0);
        }
    }
    pieces.extend((end > start).then_some(start..end));
    pieces
}

pub fn read_arrow(file: File, monitor: &dyn Monitor) -> Result<Contents> {
    let mut reader = IpcReader::new(file);
    let schema = reader.schema()?;
    let (skipped, plain): (Vec<_>, Vec<_>) =
        schema.iter_values().enumerate().partition(|(_, field)| is_extension(&field.dtype));
    let mut contents = from_frame(
        &reader.with_projection(Some(plain.iter().map(|plain| plain.0).collect())).finish()?,
        monitor,
    )?;
    contents.notes.extend(skipped.iter().map(|(_, field)| {
        format!("{} was skipped: it has an Arrow extension type. It can be read from Parquet.", field.name)
    }));
    Ok(contents)
}

pub fn read_arrow_stream(file: File, monitor: &dyn Monitor) -> Result<Contents> {
    from_frame(&polars::prelude::IpcStreamReader::new(std::io::BufReader::new(file)).finish()?, monitor)
}

fn from_frame(frame: &DataFrame, monitor: &dyn Monitor) -> Result<Contents> {
    let pieces = pieces(std::iter::once((frame.height(), frame.estimated_size())));
    gather(&pieces, 1, &|rows| Ok(frame.slice(rows.start as i64, rows.len())), monitor)
}

enum Gathering {
    Plain(Series),
    Vectors(VectorBuilder),
    /// A list column that turned out not to hold vectors, and must be read again as it is.
    Ragged,
}

fn gather(
    pieces: &[Range<usize>],
    at_once: usize,
    read_piece: &(dyn Fn(&Range<usize>) -> Result<DataFrame> + Sync),
    monitor: &dyn Monitor,
) -> Result<Contents> {
    let rows = pieces.last().map_or(0, |last| last.end);
    let mut gatherings = Vec::new();
    let frames =
        pieces.chunks(at_once).flat_map(|pieces| pieces.par_iter().map(read_piece).collect::<Vec<_>>());
    for (piece, frame) in pieces.iter().zip(frames) {
        let frame = frame?;
        if frame.height() != piece.len() || frame.columns().iter().any(|column| column.len() != piece.len()) {
            return Err(bad("it has fewer rows than its footer says"));
        }
        for (index, part) in frame.materialized_column_iter().enumerate() {
            if piece.start == 0 {
                gatherings.push(
                    VectorBuilder::new(part.name(), part.dtype(), rows)
                        .map_or_else(|| Gathering::Plain(part.clear()), Gathering::Vectors),
                );
            }
            match &mut gatherings[index] {
                Gathering::Plain(series) => drop(series.append(part)?),
                Gathering::Vectors(builder) => {
                    if !builder.append(part)? {
                        gatherings[index] = Gathering::Ragged;
                    }
                }
                Gathering::Ragged => {}
            }
        }
        monitor.progress(Stage::Load, 0.9 * piece.end as f32 / rows as f32)?;
    }

    let finish = |gathering| -> Result<_> {
        let mut notes = Vec::new();
        let is_lossy = matches!(&gathering, Gathering::Vectors(builder) if builder.is_lossy);
        let column = match gathering {
            Gathering::Plain(series) if series.dtype().is_string() => {
                Some(interpret::typed_text(series.clone(), series.str()?, &mut notes)?)
            }
            Gathering::Plain(series) => Some(Column::new(series)?),
            Gathering::Vectors(builder) => builder.finish(),
            Gathering::Ragged => None,
        };
        Ok((column, is_lossy, notes))
    };
    let finished = gatherings.into_par_iter().map(finish).collect::<Result<Vec<_>>>()?;
    let mut contents = Contents { rows, ..Contents::default() };
    let mut whole = None;
    let mut read_again = |index: usize| -> Result<Series> {
        let whole: &DataFrame = match &whole {
            Some(whole) => whole,
            None => whole.insert(read_piece(&(0..rows))?),
        };
        Ok(whole.columns()[index].as_materialized_series().clone())
    };
    for (index, (column, is_lossy, notes)) in finished.into_iter().enumerate() {
        contents.notes.extend(notes);
        contents.columns.push(match column {
            Some(column) if is_lossy => column.with_original(read_again(index)?),
            Some(column) => column,
            None => {
                let series = read_again(index)?;
                contents.notes.push(ragged_note(series.name()));
                Column::new(series)?
            }
        });
    }
    Ok(contents)
}
