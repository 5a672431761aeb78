//! Copies a Parquet column of embeddings straight from its pages into a matrix.
//!
//! polars builds a list column value by value, which takes several times as long as decompressing it. If every
//! list has the same length and no value is missing, the pages already hold the matrix in row-major order.
//! Any other column is left to polars.

use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::Pod;
use polars::prelude::{ArrowDataType, ArrowField};
use polars_parquet::parquet::encoding::Encoding;
use polars_parquet::parquet::encoding::hybrid_rle::HybridRleDecoder;
use polars_parquet::parquet::metadata::{ColumnChunkMetadata, Descriptor};
use polars_parquet::parquet::page::{DataPage, split_buffer};
use polars_parquet::parquet::read::levels::get_bit_width;
use polars_parquet::parquet::read::{BasicDecompressor, PageReader};
use polars_parquet::read::{FileMetadata, PhysicalType};
use rayon::prelude::*;

use crate::table::block::{NumericBlock, NumericBlockBuilder};
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::{capacity, huge_pages};

/// The column `field` as a matrix, if it holds lists of floats of one length, with no null and no NaN.
pub fn read(
    path: &Path,
    metadata: &FileMetadata,
    field: &ArrowField,
    monitor: &dyn Monitor,
) -> Result<Option<NumericBlock>> {
    let Some(column) = VectorColumn::find(path, metadata, field) else { return Ok(None) };
    let values = match (column.item_type, column.chunks[0].physical_type()) {
        (ArrowDataType::Float32, PhysicalType::Float) => {
            column.read_values(f32::is_nan, monitor)?.map(NumericBlockBuilder::F32)
        }
        (ArrowDataType::Float64, PhysicalType::Double) => {
            column.read_values(f64::is_nan, monitor)?.map(NumericBlockBuilder::F64)
        }
        _ => None,
    };
    Ok(values.map(|values| values.into_block(column.width)))
}

/// A list column that has `width` values for each row, according to the footer.
struct VectorColumn<'a> {
    path: &'a Path,
    item_type: &'a ArrowDataType,
    /// The column's part of each row group that has rows. There is at least one.
    chunks: Vec<&'a ColumnChunkMetadata>,
    rows: usize,
    width: usize,
}

impl<'a> VectorColumn<'a> {
    fn find(path: &'a Path, metadata: &'a FileMetadata, field: &'a ArrowField) -> Option<Self> {
        let (item, declared_width) = match &field.dtype {
            ArrowDataType::List(item) | ArrowDataType::LargeList(item) => (item, None),
            ArrowDataType::FixedSizeList(item, width) => (item, Some(*width)),
            _ => return None,
        };
        let mut chunks = Vec::new();
        let mut rows = 0;
        let mut width = declared_width;
        for group in metadata.row_groups.iter().filter(|group| group.num_rows() > 0) {
            let chunk = group.columns_under_root_iter(&field.name)?.next()?;
            let values = usize::try_from(chunk.num_values()).ok()?;
            let width = *width.get_or_insert(values / group.num_rows());
            if Some(values) != width.checked_mul(group.num_rows()) {
                return None;
            }
            chunks.push(chunk);
            rows += group.num_rows();
        }
        let width = width.filter(|&width| width > 0 && rows > 0)?;
        Some(Self { path, item_type: &item.dtype, chunks, rows, width })
    }

    /// All values, row by row. The row groups are read in parallel.
    fn read_values<T: Pod + Send>(
        &self,
        is_nan: impl Fn(T) -> bool + Sync,
        monitor: &dyn Monitor,
    ) -> Result<Option<Vec<T>>> {
        capacity::check_table(self.rows, self.width, size_of::<T>())?;
        let total = self.rows * self.width;
        let mut values: Vec<T> = huge_pages::zeroed(total);
        let mut rest = &mut values[..];
        let parts: Vec<_> =
            self.chunks.iter().map(|chunk| rest.split_off_mut(..chunk.num_values() as usize)).collect();
        let values_read = AtomicUsize::new(0);
        let accept_page = |page: &[T]| {
            let done = values_read.fetch_add(page.len(), Ordering::Relaxed);
            let has_nan = page.iter().fold(false, |has_nan, &value| has_nan | is_nan(value));
            !has_nan && monitor.progress(Stage::Load, 0.9 * done as f32 / total as f32).is_ok()
        };
        let read_part = |(part, chunk): (Option<&mut [T]>, &&ColumnChunkMetadata)| {
            self.read_chunk(chunk, part?, &accept_page)
        };
        let is_complete = parts.into_par_iter().zip(&self.chunks).try_for_each(read_part).is_some();
        // If a cancellation stopped the reading, this call returns it.
        monitor.progress(Stage::Load, 0.9 * values_read.into_inner() as f32 / total as f32)?;
        Ok(is_complete.then_some(values))
    }

    /// Fills `out` with one row group's values. Gives up with `None` if `accept_page` refuses a page's values, or
    /// the pages are irregular or damaged. polars then reads the column, and names any damage.
    fn read_chunk<T: Pod>(
        &self,
        chunk: &ColumnChunkMetadata,
        out: &mut [T],
        accept_page: &impl Fn(&[T]) -> bool,
    ) -> Option<()> {
        let mut file = File::open(self.path).ok()?;
        let range = chunk.byte_range();
        let length = range.end.min(file.metadata().ok()?.len()).checked_sub(range.start)?;
        let mut bytes: Vec<u8> = huge_pages::zeroed(length as usize);
        file.seek(SeekFrom::Start(range.start)).and_then(|_| file.read_exact(&mut bytes)).ok()?;
        let reader = PageReader::new(Cursor::new(bytes.into()), chunk, Vec::new(), usize::MAX);
        let mut pages = BasicDecompressor::new(reader, Vec::new());
        let dictionary_page = pages.read_dict_page().ok()?;
        let dictionary: Vec<T> =
            dictionary_page.map_or(Vec::new(), |page| bytemuck::pod_collect_to_vec(&page.buffer));

        let mut filled = 0;
        while let Some(compressed) = pages.next() {
            let page = compressed.and_then(|compressed| compressed.decompress(&mut pages)).ok()?;
            let page_out = out.get_mut(filled..)?.get_mut(..page.num_values())?;
            self.check_levels(&page, &chunk.descriptor().descriptor, filled)?;
            decode_values(&page, &dictionary, page_out)?;
            accept_page(page_out).then_some(())?;
            filled += page.num_values();
            pages.reuse_page_buffer(page);
        }
        (filled == out.len()).then_some(())
    }

    /// `Some` if the page has no null, and a list starts at every `width`-th value of the row group and nowhere
    /// else. `first_value` is the index in the row group of the page's first value.
    fn check_levels(&self, page: &DataPage, descriptor: &Descriptor, first_value: usize) -> Option<()> {
        let is_rle =
            [page.definition_level_encoding(), page.repetition_level_encoding()] == [Encoding::Rle; 2];
        (is_rle && descriptor.max_rep_level == 1).then_some(())?;
        let buffers = split_buffer(page).ok()?;
        let decode = |bytes, max_level| {
            let levels = HybridRleDecoder::new(bytes, get_bit_width(max_level), page.num_values()).collect();
            levels.ok().filter(|levels| levels.len() == page.num_values())
        };
        // A value that is not null has the highest definition level. The first value of a list has repetition level 0.
        let definitions = decode(buffers.def, descriptor.max_def_level)?;
        let differences =
            definitions.iter().fold(0, |bits, level| bits | level ^ descriptor.max_def_level as u32);
        let repetitions = decode(buffers.rep, 1)?;
        let first_start = first_value.next_multiple_of(self.width) - first_value;
        let mut starts = (first_start..repetitions.len()).step_by(self.width);
        let list_count = repetitions.iter().filter(|&&level| level == 0).count();
        (differences == 0 && list_count == starts.len() && starts.all(|index| repetitions[index] == 0))
            .then_some(())
    }
}

/// Fills `out` with a page's values, if they are plain or are indices into `dictionary`.
fn decode_values<T: Pod>(page: &DataPage, dictionary: &[T], out: &mut [T]) -> Option<()> {
    let bytes = split_buffer(page).ok()?.values;
    match page.encoding() {
        Encoding::Plain => {
            let out: &mut [u8] = bytemuck::cast_slice_mut(out);
            out.copy_from_slice(bytes.get(..out.len())?);
        }
        Encoding::PlainDictionary | Encoding::RleDictionary => {
            let (&bit_width, encoded) = bytes.split_first().filter(|(bits, _)| **bits <= 32)?;
            let indices = HybridRleDecoder::new(encoded, bit_width.into(), out.len()).collect().ok()?;
            (indices.len() == out.len()).then_some(())?;
            for (value, index) in out.iter_mut().zip(indices) {
                *value = *dictionary.get(index as usize)?;
            }
        }
        _ => return None,
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use polars::prelude::{DataFrame, DataType, NamedFrom, ParquetWriter, Series};
    use polars_parquet::read::{infer_schema, read_metadata};

    use super::*;
    use crate::testing::CancelAfterFraction;
    use crate::util::error::Error;
    use crate::util::progress::Warnings;

    const ROWS: usize = 700;
    const WIDTH: usize = 5;

    type NullableList = Option<Vec<Option<f64>>>;

    /// The values of the file's last column, if they can be copied from its pages.
    fn read_last_column(path: &Path, monitor: &dyn Monitor) -> Result<Option<Vec<f64>>> {
        let metadata = read_metadata(&mut File::open(path).unwrap()).unwrap();
        let schema = infer_schema(&metadata).unwrap();
        let block = read(path, &metadata, schema.iter_values().last().unwrap(), monitor)?;
        Ok(block.map(|block| (0..block.rows()).flat_map(|row| block.row(row)).collect()))
    }

    /// A file of several row groups and pages, whose lists count up from 0 until `change` alters them.
    fn write(dtype: &DataType, change: impl Fn(&mut [NullableList])) -> tempfile::NamedTempFile {
        let list_of = |row| Some((0..WIDTH).map(|index| Some((row * WIDTH + index) as f64)).collect());
        let mut lists: Vec<_> = (0..ROWS).map(list_of).collect();
        change(&mut lists);
        let cells: Vec<_> =
            lists.into_iter().map(|list| list.map(|list| Series::new("".into(), list))).collect();
        let column = Series::new("vector".into(), cells).cast(dtype).unwrap();
        let mut frame = DataFrame::new(ROWS, vec![column.into()]).unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        let writer = ParquetWriter::new(&file).with_row_group_size(Some(300)).with_data_page_size(Some(1000));
        writer.finish(&mut frame).unwrap();
        file
    }

    #[test]
    fn regular_lists_and_arrays_are_copied_from_every_page_and_row_group() {
        let expected: Vec<f64> = (0..ROWS * WIDTH).map(|index| index as f64).collect();
        for item in [DataType::Float32, DataType::Float64] {
            for dtype in [DataType::List(item.clone().into()), DataType::Array(item.into(), WIDTH)] {
                let file = write(&dtype, |_| {});
                let values = read_last_column(file.path(), &Warnings::default()).unwrap();
                assert_eq!(values.as_ref(), Some(&expected), "{dtype}");
                let cancelled = read_last_column(file.path(), &CancelAfterFraction(0.3));
                assert!(matches!(cancelled, Err(Error::Cancelled)), "{dtype}");
            }
        }
    }

    #[test]
    fn the_dictionary_pages_that_pyarrow_writes_are_copied() {
        let path = Path::new("tests/fixtures/formats/vectors_list.parquet");
        assert!(read_last_column(path, &Warnings::default()).unwrap().is_some());
    }

    #[test]
    fn irregular_lists_are_left_to_polars() {
        let assert_left = |case: &str, change: fn(&mut [NullableList])| {
            let file = write(&DataType::List(DataType::Float32.into()), change);
            assert_eq!(read_last_column(file.path(), &Warnings::default()).unwrap(), None, "{case}");
        };
        assert_left("a null list", |lists| lists[650] = None);
        assert_left("a null value", |lists| lists[650].as_mut().unwrap()[2] = None);
        assert_left("a NaN", |lists| lists[650].as_mut().unwrap()[2] = Some(f64::NAN));
        assert_left("a short and a long list", |lists| {
            lists[650].as_mut().unwrap().pop();
            lists[651].as_mut().unwrap().push(Some(1.0));
        });
    }
}
