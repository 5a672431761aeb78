//! Reads Parquet files, after mending the parts of the footer that polars would refuse.

use std::collections::HashSet;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use polars::prelude::{
    ArrowDataType, ArrowField, ArrowSchema, ArrowTimeUnit, DataType, ParquetReader, SerReader,
};
use polars_parquet::parquet::read::deserialize_metadata;
use polars_parquet::read::schema::{parquet_to_arrow_schema, read_custom_key_value_metadata};
use polars_parquet::read::{
    FileMetadata, PhysicalType, PrimitiveLogicalType, RowGroupMetadata, infer_schema,
};
use polars_parquet::write::schema_to_metadata_key;

use super::{
    CHUNK_BYTES, RowGroupSize, apply_pandas_metadata, build_columns, is_supported, parquet_vectors,
    read_chunks, skipped_note, split_into_chunks,
};
use crate::table::Column;
use crate::table::read::{FileContents, file_error};
use crate::util::capacity;
use crate::util::error::{Result, catch_panic};
use crate::util::progress::Monitor;
use crate::util::text::counted;

/// How many chunks are decoded at once.
const PARALLEL_CHUNKS: usize = 4;

pub fn read(path: &Path, monitor: &dyn Monitor) -> Result<FileContents> {
    let (mut metadata, names) = read_footer(File::open(path).map_err(file_error)?)?;
    check_declared_size(&metadata)?;
    let pandas_metadata = read_custom_key_value_metadata(&metadata.key_value_metadata).remove("pandas");
    let schema = readable_schema(&metadata);
    metadata.key_value_metadata = Some(vec![schema_to_metadata_key(&schema)]);
    let metadata = Arc::new(metadata);
    let fields: Vec<&ArrowField> = schema.iter_values().collect();
    let (kept, skipped): (Vec<usize>, Vec<usize>) =
        (0..fields.len()).partition(|&index| is_supported(fields[index]));

    // Embeddings are read first, each with its place among the kept columns. polars reads the other columns.
    let mut embeddings = Vec::new();
    let mut others = Vec::new();
    for (position, &index) in kept.iter().enumerate() {
        match parquet_vectors::read(path, &metadata, fields[index], monitor)? {
            Some(block) => embeddings.push((position, index, block)),
            None => others.push(index),
        }
    }
    let other_fields: Vec<_> = others.iter().map(|&index| fields[index]).collect();
    let group_sizes: Vec<_> =
        metadata.row_groups.iter().map(|group| group_size(group, &other_fields)).collect();
    let read_rows = |rows: &Range<usize>| {
        if others.is_empty() {
            return Ok(Vec::new());
        }
        let reader = ParquetReader::new(File::open(path).map_err(file_error)?);
        let mut reader =
            reader.with_slice(Some((rows.start, rows.len()))).with_projection(Some(others.clone()));
        reader.set_metadata(metadata.clone());
        let frame = reader.finish()?;
        let columns = frame.materialized_column_iter().zip(&others);
        Ok(columns.map(|(series, &index)| series.clone().with_name(names[index].as_str().into())).collect())
    };
    // polars decodes a list column on one core, so several chunks are read in parallel. The chunks of a large
    // row group are read one at a time, because reading any of them maps the whole group into memory.
    let has_large_groups = group_sizes.iter().any(|group| group.bytes >= 2 * CHUNK_BYTES);
    let parallel_chunks = if has_large_groups { 1 } else { PARALLEL_CHUNKS };
    // A table with an embedding has no row of totals, so `read_chunks` must not look for one in its other columns.
    let read_others = if embeddings.is_empty() { read_chunks } else { build_columns };
    let mut contents = read_others(&split_into_chunks(group_sizes), parallel_chunks, &read_rows, monitor)?;
    for (position, index, block) in embeddings {
        let dtype = DataType::from_arrow_field(fields[index]);
        contents.columns.insert(position, Column::vectors(&names[index], block, Some(dtype)));
    }
    contents.notes.extend(skipped.iter().map(|&index| skipped_note(&names[index])));
    apply_pandas_metadata(&mut contents, pandas_metadata.as_deref().unwrap_or_default())?;
    Ok(contents)
}

/// The size of the columns `fields` in a row group.
fn group_size(group: &RowGroupMetadata, fields: &[&ArrowField]) -> RowGroupSize {
    let chunks = fields.iter().filter_map(|field| group.columns_under_root_iter(&field.name)).flatten();
    let bytes = chunks.map(|chunk| chunk.uncompressed_size().max(0) as usize).fold(0, usize::saturating_add);
    RowGroupSize { rows: group.num_rows(), bytes }
}

/// Parses the footer, and returns it with the names of the columns.
///
/// The footer is in Thrift's compact encoding, which has no lengths or offsets that an edit could break. It is
/// edited where polars would refuse it: logical types that polars does not know are hidden, which leaves the
/// plain type that stores them, and repeated names are made unique.
fn read_footer(mut file: File) -> Result<(FileMetadata, Vec<String>)> {
    let cut_short = |_| file_error("it is cut short or damaged: it has no Parquet footer");
    let mut tail = [0; 8];
    file.seek(SeekFrom::End(-8)).and_then(|_| file.read_exact(&mut tail)).map_err(cut_short)?;
    let length = match tail {
        [a, b, c, d, b'P', b'A', b'R', b'1'] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => i64::from(u32::MAX),
    };
    let mut footer = Vec::new();
    file.seek(SeekFrom::End(-8 - length)).and_then(|_| file.read_to_end(&mut footer)).map_err(cut_short)?;

    let metadata = loop {
        let error = match deserialize_metadata(footer.clone().into()) {
            Ok(metadata) => break metadata,
            Err(error) => error.to_string(),
        };
        // The field `logicalType` begins with a byte that ends in 0xc. A logical type numbered 16 or more, such as
        // VARIANT or GEOMETRY, follows as 0x0c and twice its number. Raising the field's id makes polars skip it.
        let is_new_type = |bytes: &[u8]| matches!(bytes, [0x1c | 0x5c | 0x6c, 0x0c, 32..64]);
        let position = footer.windows(3).position(is_new_type).filter(|_| error.contains("LogicalType"));
        footer[position.ok_or_else(|| file_error(error))?] += 0x40;
    };

    let names: Vec<String> = metadata.schema().fields().iter().map(|field| field.name().into()).collect();
    let mut seen = HashSet::new();
    if names.iter().all(|name| seen.insert(name)) {
        return Ok((metadata, names));
    }
    let mut position = 0;
    for (index, name) in names.iter().enumerate().filter(|(_, name)| name.len() < 0x80) {
        // A name is stored as 0x18, its length and its bytes.
        let encoded = |name: &str| [&[0x18, name.len() as u8], name.as_bytes()].concat();
        position += memchr::memmem::find(&footer[position..], &encoded(name))
            .ok_or_else(|| file_error(format!("it has two columns named \"{name}\"")))?;
        let unique = encoded(&format!("column {index}"));
        footer.splice(position..position + 2 + name.len(), unique.iter().copied());
        position += unique.len();
    }
    Ok((deserialize_metadata(footer.into()).map_err(file_error)?, names))
}

/// The type that each column is read as: the one in the file's embedded Arrow schema if polars reads that rightly,
/// and otherwise the Parquet type that stores the column.
fn readable_schema(metadata: &FileMetadata) -> ArrowSchema {
    let mut schema = parquet_to_arrow_schema(metadata.schema().fields());
    let embedded = catch_panic(|| Ok(infer_schema(metadata)?)).unwrap_or_default();
    let leaves = metadata.schema().columns().iter();
    let is_half = |leaf: &&polars_parquet::read::ColumnDescriptor| {
        leaf.descriptor.primitive_type.logical_type == Some(PrimitiveLogicalType::Float16)
    };
    let half_floats: HashSet<_> = leaves.filter(is_half).map(|leaf| &leaf.path_in_schema[0]).collect();
    for field in schema.iter_values_mut() {
        // pyarrow converts seconds of the day and dates in milliseconds to Parquet's units, but leaves the old units
        // in the Arrow schema. Extension types, such as pandas' periods, are read as the types that store them.
        let mut is_misread = false;
        if let Some(mut declared) = embedded.get(&field.name).cloned() {
            visit_leaf_types(&mut declared.dtype, &mut |dtype| {
                use ArrowDataType::{Date64, Extension, Time32};
                is_misread |= matches!(dtype, Time32(ArrowTimeUnit::Second) | Date64 | Extension(_));
            });
            if !is_misread && is_supported(&declared) {
                *field = declared;
            }
        }
        if half_floats.contains(&field.name) {
            visit_leaf_types(&mut field.dtype, &mut |dtype| {
                if *dtype == ArrowDataType::FixedSizeBinary(2) {
                    *dtype = ArrowDataType::Float16;
                }
            });
        }
    }
    schema
}

/// Calls `visit` on each type in `dtype` that is neither a list nor a struct.
fn visit_leaf_types(dtype: &mut ArrowDataType, visit: &mut dyn FnMut(&mut ArrowDataType)) {
    use ArrowDataType::{FixedSizeList, LargeList, List, Map, Struct};
    match dtype {
        List(inner) | LargeList(inner) | FixedSizeList(inner, _) | Map(inner, _) => {
            visit_leaf_types(&mut inner.dtype, visit)
        }
        Struct(fields) => {
            for field in fields {
                visit_leaf_types(&mut field.dtype, visit);
            }
        }
        leaf => visit(leaf),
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
