//! Reads NumPy's .npy files, and .npz archives of them.
//!
//! The npyz crate parses headers and strings. Numbers are decoded here, a chunk at a time.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, ErrorKind, Read};
use std::path::Path;

use npyz::{DType, Endianness, NpyFile, NpyHeader, Order, TypeChar, TypeStr};
use polars::prelude::{DataType, NamedFrom, Series};

use super::{FileContents, ReadOptions, TEXT_CELL_BYTES, file_error};
use crate::table::Column;
use crate::table::block::{NumericBlock, NumericBlockBuilder};
use crate::table::column::FIRST_INEXACT_INTEGER;
use crate::util::capacity;
use crate::util::error::{Result, catch_panic};
use crate::util::progress::{Monitor, Stage};
use crate::util::text::listed;

/// Values are decoded this many at a time.
const CHUNK_VALUES: usize = 1 << 18;
/// The longest header that is accepted. NumPy's own limit is 10,000 bytes.
const MAX_HEADER_BYTES: usize = 1 << 16;
/// How deeply a header's brackets may nest. That is enough for a record type whose fields have shapes.
const MAX_HEADER_DEPTH: usize = 5;

/// Reads a .npy header, and leaves `reader` at the first value.
///
/// The header's length and depth are checked first, because npyz allocates whatever length a header declares,
/// and takes time exponential in its depth. A header that is too deep gives `ErrorKind::Unsupported`.
pub fn read_npy_header(mut reader: impl Read) -> std::io::Result<NpyHeader> {
    // Six bytes of signature and two of version come first. The header's length follows, little-endian, in two
    // bytes for version 1 and in four for later versions.
    let mut bytes = vec![0; 10];
    reader.read_exact(&mut bytes)?;
    let major_version = bytes[6];
    if major_version > 1 {
        reader.by_ref().take(2).read_to_end(&mut bytes)?;
    }
    let text_start = bytes.len();
    let length = bytes[8..].iter().rfold(0, |length, &byte| (length << 8) | usize::from(byte));
    if length > MAX_HEADER_BYTES {
        return Err(std::io::Error::other(format!("it is damaged: its header claims {length} bytes")));
    }
    reader.take(length as u64).read_to_end(&mut bytes)?;
    if bracket_depth(&bytes[text_start..]) > MAX_HEADER_DEPTH {
        return Err(std::io::Error::new(
            ErrorKind::Unsupported,
            "its header is nested too deeply for an array of numbers",
        ));
    }
    let header = catch_panic(|| Ok(NpyHeader::from_reader(&bytes[..])?));
    header.map_err(|error| {
        std::io::Error::other(format!("its header is damaged, or claims an impossible shape ({error})"))
    })
}

/// How deeply the brackets in `text` nest.
fn bracket_depth(text: &[u8]) -> usize {
    let mut depth = 0usize;
    let mut deepest = 0;
    for byte in text {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

pub fn read_npy(file: File, monitor: &dyn Monitor) -> Result<FileContents> {
    let size = file.metadata().map_err(file_error)?.len();
    let mut reader = BufReader::new(file);
    let header = read_npy_header(&mut reader).map_err(file_error)?;
    let array = read_numbers(&header, reader, size, monitor)?;
    Ok(FileContents {
        rows: array.block.rows(),
        columns: array.columns(),
        notes: flattened_note(&header),
        ..FileContents::default()
    })
}

/// Whether `file` is a zip archive that holds nothing but .npy files.
pub fn is_npz(file: File) -> bool {
    zip::ZipArchive::new(file).is_ok_and(|archive| array_names(&archive).len() == archive.len())
}

fn array_names(archive: &zip::ZipArchive<File>) -> Vec<String> {
    archive.file_names().filter_map(|name| Some(name.ok()?.strip_suffix(".npy")?.to_owned())).collect()
}

/// Reads an .npz file. The data is the array that `options.sheet` names, or else the largest matrix. Each other
/// array with one value for each row of the data becomes an extra column.
pub fn read_npz(file: File, options: &ReadOptions, monitor: &dyn Monitor) -> Result<FileContents> {
    let mut archive = zip::ZipArchive::new(file).map_err(file_error)?;
    let names = array_names(&archive);
    if ["indptr", "format"].iter().all(|part| names.iter().any(|name| name == part)) {
        return Err(file_error(
            "it holds a SciPy sparse matrix; save it dense, or as X of an AnnData .h5ad file",
        ));
    }
    let mut headers = Vec::new();
    let mut unused = Vec::new();
    for name in &names {
        match read_npy_header(archive.by_name(&format!("{name}.npy")).map_err(file_error)?) {
            Err(error) if error.kind() == ErrorKind::Unsupported && options.sheet.as_ref() != Some(name) => {
                unused.push(name)
            }
            header => headers.push((name, header.map_err(file_error)?)),
        }
    }
    let matrices =
        || headers.iter().filter(|(_, header)| header.shape().len() >= 2 && number_type(header).is_ok());
    let (data_name, data_header) = match &options.sheet {
        Some(wanted) => headers.iter().find(|(name, _)| *name == wanted).ok_or_else(|| {
            file_error(format!("it has no array named \"{wanted}\"; it has {}", listed(&names)))
        })?,
        // `max_by_key` returns the last of equals, so reversing lets the first matrix win a tie.
        None => matrices().rev().max_by_key(|(_, header)| header.len()).ok_or_else(|| {
            file_error(format!("none of its arrays is a matrix of numbers: {}", listed(&names)))
        })?,
    };
    let rows = data_header.shape().first().copied().unwrap_or(0);
    let mut contents =
        FileContents { rows: rows as usize, notes: flattened_note(data_header), ..FileContents::default() };
    let mut extra_columns = Vec::new();
    for (name, header) in &headers {
        let is_text = matches!(header.dtype(), DType::Plain(plain) if matches!(plain.type_char(), TypeChar::UnicodeStr | TypeChar::ByteStr));
        if name == data_name {
            contents.columns = read_entry(&mut archive, name, monitor)?.columns();
        } else if header.shape() == [rows] && is_text {
            let cell_bytes = header.dtype().num_bytes().unwrap_or(0).saturating_add(TEXT_CELL_BYTES);
            capacity::check_table(rows as usize, 1, cell_bytes)?;
            let entry = archive.by_name(&format!("{name}.npy")).map_err(file_error)?;
            let strings = NpyFile::new(BufReader::new(entry))?.into_vec::<String>()?;
            extra_columns.push(Column::new(Series::new(name.as_str().into(), strings))?);
        } else if (header.shape() == [rows] || header.shape() == [rows, 1])
            && let Ok(number_type) = number_type(header)
        {
            let array = read_entry(&mut archive, name, monitor)?;
            let floats = || Series::new("".into(), array.block.component(0));
            let series = match number_type.type_char() {
                TypeChar::Float if number_type.size_field() == 8 => floats(),
                TypeChar::Float => floats().cast(&DataType::Float32)?,
                TypeChar::Bool => floats().cast(&DataType::Boolean)?,
                _ => array.integers(0),
            };
            extra_columns.push(Column::new(series.with_name(name.as_str().into()))?);
        } else {
            unused.push(*name);
        }
    }
    contents.columns.append(&mut extra_columns);
    if !unused.is_empty() {
        contents.notes.push(format!(
            "The data is the array \"{data_name}\" (--sheet picks another). Not used: {}.",
            listed(unused)
        ));
    }
    contents.options_used.sheet = Some((*data_name).clone());
    Ok(FileContents { sheets: matrices().map(|(name, _)| (*name).clone()).collect(), ..contents })
}

/// Reads the arrays of numbers that have these `names` from an .npz file.
pub fn read_npz_arrays<const N: usize>(
    path: &Path,
    names: [&str; N],
    monitor: &dyn Monitor,
) -> Result<[NumericBlock; N]> {
    let read = || {
        let mut archive = zip::ZipArchive::new(File::open(path).map_err(file_error)?)
            .map_err(|error| file_error(format!("it is not an .npz file ({error})")))?;
        let blocks = names.iter().map(|name| Ok(read_entry(&mut archive, name, monitor)?.block));
        let blocks = blocks.collect::<Result<Vec<_>>>()?;
        Ok(std::array::from_fn(|index| blocks[index].clone()))
    };
    super::guard_read(path, read)
}

fn read_entry(archive: &mut zip::ZipArchive<File>, name: &str, monitor: &dyn Monitor) -> Result<NumberArray> {
    let missing = format!("it has no array named \"{name}\"; it has {}", listed(array_names(archive)));
    let mut entry = archive.by_name(&format!("{name}.npy")).map_err(|_| file_error(missing))?;
    let size = entry.size();
    read_numbers(&read_npy_header(&mut entry)?, entry, size, monitor)
}

/// One note if the array has more than two axes and so is flattened, and otherwise none.
fn flattened_note(header: &NpyHeader) -> Vec<String> {
    let shape = header.shape();
    if shape.len() <= 2 {
        return Vec::new();
    }
    vec![format!("The array of shape {shape:?} was flattened to one row for each entry of its first axis.")]
}

/// The array's dtype, or an error unless it is one of booleans, integers or floats that `read_numbers` can decode.
fn number_type(header: &NpyHeader) -> Result<TypeStr> {
    use TypeChar::{Bool, Float, Int, Uint};
    let is_number = |plain: &TypeStr| {
        matches!(
            (plain.type_char(), plain.size_field()),
            (Bool | Int | Uint, 1 | 2 | 4 | 8) | (Float, 2 | 4 | 8)
        )
    };
    match header.dtype() {
        DType::Plain(plain) if is_number(&plain) => Ok(plain),
        other if other.uses_pickled_array() => {
            Err(file_error("it holds pickled Python objects; save an array of numbers"))
        }
        other => Err(file_error(format!(
            "it holds values of type {}, which are not real numbers of up to 64 bits",
            other.descr()
        ))),
    }
}

/// An array converted to floats, with the exact values of any integers that the conversion may have rounded.
struct NumberArray {
    block: NumericBlock,
    /// For each column that has such integers, their rows and exact values.
    long_integers: BTreeMap<usize, Vec<(usize, i128)>>,
}

impl NumberArray {
    fn columns(&self) -> Vec<Column> {
        let keep_exact_integers = |(index, column): (usize, Column)| {
            if self.long_integers.contains_key(&index) {
                column.with_original(self.integers(index))
            } else {
                column
            }
        };
        Column::from_bare_matrix(&self.block).into_iter().enumerate().map(keep_exact_integers).collect()
    }

    /// The exact values of one column of an array of integers.
    fn integers(&self, column: usize) -> Series {
        let mut values: Vec<i128> =
            self.block.component(column).into_iter().map(|value| value as i128).collect();
        for &(row, value) in self.long_integers.get(&column).into_iter().flatten() {
            values[row] = value;
        }
        if values.iter().any(|&value| value > i128::from(i64::MAX)) {
            values.into_iter().map(|value| value as u64).collect()
        } else {
            values.into_iter().map(|value| value as i64).collect()
        }
    }
}

/// Reads the values that follow `header`, and flattens all axes after the first. `file_bytes` is the size of the
/// .npy file, which the declared shape must not exceed.
fn read_numbers(
    header: &NpyHeader,
    mut reader: impl Read,
    file_bytes: u64,
    monitor: &dyn Monitor,
) -> Result<NumberArray> {
    let dtype = number_type(header)?;
    let (kind, size) = (dtype.type_char(), dtype.size_field() as usize);
    let shape = header.shape();
    let count = shape
        .iter()
        .try_fold(1u64, |count, &length| count.checked_mul(length))
        .filter(|count| count.saturating_mul(size as u64) <= file_bytes);
    let count = count.ok_or_else(|| {
        file_error(format!(
            "it is cut short: an array of shape {shape:?} does not fit in its {file_bytes} bytes"
        ))
    })? as usize;
    if shape.is_empty() || count == 0 {
        return Err(file_error(format!(
            "its array has the shape {shape:?}, and a map needs rows and columns"
        )));
    }
    let rows = shape[0] as usize;
    let width = count / rows;
    if header.order() == Order::Fortran {
        // Transposing needs a second copy.
        capacity::check_table(rows, width, 2 * size.max(4))?;
    }
    let needs_f64 = if kind == TypeChar::Float { size > 4 } else { size > 2 };
    let mut values = NumericBlockBuilder::with_capacity(rows, width, needs_f64)?;
    let mut bytes = Vec::new();
    let mut long_integers = BTreeMap::<_, Vec<_>>::new();
    for first in (0..count).step_by(CHUNK_VALUES) {
        monitor.progress(Stage::Load, 0.8 * first as f32 / count as f32)?;
        bytes.resize(CHUNK_VALUES.min(count - first) * size, 0);
        reader
            .read_exact(&mut bytes)
            .map_err(|error| file_error(format!("it is cut short or damaged: {error}")))?;
        if dtype.endianness() == Endianness::Big {
            bytes.chunks_mut(size).for_each(<[u8]>::reverse);
        }
        if size == 8 && kind != TypeChar::Float {
            for (index, &bytes) in (first..).zip(bytes.as_chunks().0) {
                let is_signed = kind == TypeChar::Int;
                let value: i128 = if is_signed {
                    i64::from_le_bytes(bytes).into()
                } else {
                    u64::from_le_bytes(bytes).into()
                };
                if value.abs() >= FIRST_INEXACT_INTEGER as i128 {
                    let (row, column) = match header.order() {
                        Order::C => (index / width, index % width),
                        Order::Fortran => (index % rows, c_order_column(index / rows, &shape[1..])),
                    };
                    long_integers.entry(column).or_default().push((row, value));
                }
            }
        }
        // npyz would decode one value at a time, at a tenth of the speed.
        macro_rules! extend_from {
            ($type:ty, $widen:expr) => {
                values.extend(
                    bytes.as_chunks().0.iter().map(|&bytes| <$type>::from_le_bytes(bytes)).map($widen),
                )
            };
        }
        match (kind, size) {
            (TypeChar::Float, 2) => extend_from!(half::f16, f64::from),
            (TypeChar::Float, 4) => extend_from!(f32, f64::from),
            (TypeChar::Float, _) => extend_from!(f64, f64::from),
            (TypeChar::Int, 1) => extend_from!(i8, f64::from),
            (TypeChar::Int, 2) => extend_from!(i16, f64::from),
            (TypeChar::Int, 4) => extend_from!(i32, f64::from),
            (TypeChar::Int, _) => extend_from!(i64, |value| value as f64),
            (_, 1) => extend_from!(u8, f64::from),
            (_, 2) => extend_from!(u16, f64::from),
            (_, 4) => extend_from!(u32, f64::from),
            _ => extend_from!(u64, |value| value as f64),
        }
    }
    let block = match header.order() {
        Order::C => values.into_block(width),
        Order::Fortran if shape.len() <= 2 => values.into_transposed_block(width),
        Order::Fortran => {
            let block = values.into_transposed_block(width);
            let mut stored_at: Vec<usize> = (0..width).collect();
            stored_at.sort_by_cached_key(|&stored| c_order_column(stored, &shape[1..]));
            block.rearranged(rows, width, |row, column| block.get(row, stored_at[column]))?
        }
    };
    Ok(NumberArray { block, long_integers })
}

/// Converts an index into the flattened `axes` from Fortran order, in which the first axis runs fastest, to C order.
fn c_order_column(mut fortran_index: usize, axes: &[u64]) -> usize {
    let mut c_index = 0;
    for &length in axes {
        c_index = c_index * length as usize + fortran_index % length as usize;
        fortran_index /= length as usize;
    }
    c_index
}
