//! NumPy's .npy, and .npz archives of them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, ErrorKind, Read};
use std::path::Path;

use npyz::{DType, Endianness, NpyFile, NpyHeader, Order, TypeChar};
use polars::prelude::{DataType, NamedFrom, Series};

use super::lists::FIRST_INEXACT_INTEGER;
use super::{Contents, ReadOptions, TEXT_CELL_BYTES, bad};
use crate::table::Column;
use crate::table::block::{Block, BlockValues};
use crate::util::capacity;
use crate::util::error::{Result, catch_panic};
use crate::util::progress::{Monitor, Stage};
use crate::util::text::listed;

const PIECE_VALUES: usize = 1 << 18;

/// NumPy's own bound is 10,000.
const MAX_HEADER_BYTES: usize = 1 << 16;
/// As in a record type's field with a shape.
const MAX_HEADER_DEPTH: usize = 5;

/// npyz allocates whatever length a header claims, and its time grows exponentially with the header's depth.
pub fn read_header(mut from: impl Read) -> std::io::Result<NpyHeader> {
    let mut bytes = vec![0; 10];
    from.read_exact(&mut bytes)?;
    let has_long_length = bytes[6] > 1;
    from.by_ref().take(2 * u64::from(has_long_length)).read_to_end(&mut bytes)?;
    let (start, length) =
        (bytes.len(), bytes[8..].iter().rfold(0, |length, &byte| (length << 8) | usize::from(byte)));
    if length > MAX_HEADER_BYTES {
        return Err(std::io::Error::other(format!("it is damaged: its header claims {length} bytes")));
    }
    from.take(length as u64).read_to_end(&mut bytes)?;
    let deeper = |depth: &mut usize, byte: &u8| {
        *depth = (*depth + usize::from(b"([{".contains(byte))).saturating_sub(b")]}".contains(byte).into());
        Some(*depth)
    };
    if bytes[start..].iter().scan(0, deeper).any(|depth| depth > MAX_HEADER_DEPTH) {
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

pub fn read_npy(file: File, monitor: &dyn Monitor) -> Result<Contents> {
    let size = file.metadata().map_err(bad)?.len();
    let mut reader = BufReader::new(file);
    let header = read_header(&mut reader).map_err(bad)?;
    let array = read_numbers(&header, reader, size, monitor)?;
    Ok(Contents {
        rows: array.block.rows(),
        columns: array.columns(),
        notes: flattened_note(&header),
        ..Contents::default()
    })
}

pub fn is_npz(file: File) -> bool {
    zip::ZipArchive::new(file).is_ok_and(|archive| array_names(&archive).len() == archive.len())
}

fn array_names(archive: &zip::ZipArchive<File>) -> Vec<String> {
    archive.file_names().filter_map(|name| Some(name.ok()?.strip_suffix(".npy")?.to_owned())).collect()
}

/// The largest matrix is the data, and arrays with one value for each of its rows are columns beside it.
pub fn read_npz(file: File, options: &ReadOptions, monitor: &dyn Monitor) -> Result<Contents> {
    let mut archive = zip::ZipArchive::new(file).map_err(bad)?;
    let names = array_names(&archive);
    if ["indptr", "format"].iter().all(|part| names.iter().any(|name| name == part)) {
        return Err(bad("it holds a SciPy sparse matrix; save it dense, or as X of an AnnData .h5ad file"));
    }
    let (mut headers, mut unused) = (Vec::new(), Vec::new());
    for name in &names {
        match read_header(archive.by_name(&format!("{name}.npy")).map_err(bad)?) {
            Err(error) if error.kind() == ErrorKind::Unsupported && options.sheet.as_ref() != Some(name) => {
                unused.push(name)
            }
            header => headers.push((name, header.map_err(bad)?)),
        }
    }
    let matrices =
        || headers.iter().filter(|(_, header)| header.shape().len() >= 2 && number_type(header).is_ok());
    let (main_name, main) =
        match &options.sheet {
            Some(wanted) => headers.iter().find(|(name, _)| *name == wanted).ok_or_else(|| {
                bad(format!("it has no array named \"{wanted}\"; it has {}", listed(&names)))
            })?,
            None => matrices().rev().max_by_key(|(_, header)| header.len()).ok_or_else(|| {
                bad(format!("none of its arrays is a matrix of numbers: {}", listed(&names)))
            })?,
        };
    let rows = main.shape().first().copied().unwrap_or(0);
    let mut contents = Contents { rows: rows as usize, notes: flattened_note(main), ..Contents::default() };
    let mut beside = Vec::new();
    for (name, header) in &headers {
        let entry = archive.by_name(&format!("{name}.npy")).map_err(bad)?;
        let size = entry.size();
        let array = NpyFile::new(BufReader::new(entry)).map_err(bad)?;
        let is_text = matches!(header.dtype(), DType::Plain(plain) if matches!(plain.type_char(), TypeChar::UnicodeStr | TypeChar::ByteStr));
        if name == main_name {
            contents.columns = read_numbers(header, array.into_inner(), size, monitor)?.columns();
        } else if header.shape() == [rows] && is_text {
            capacity::check_table(
                rows as usize,
                1,
                header.dtype().num_bytes().unwrap_or(0).saturating_add(TEXT_CELL_BYTES),
            )?;
            beside.push(Column::new(Series::new(
                name.as_str().into(),
                array.into_vec::<String>().map_err(bad)?,
            ))?);
        } else if let (true, Ok((letter, value_bytes, _))) =
            (header.shape() == [rows] || header.shape() == [rows, 1], number_type(header))
        {
            let array = read_numbers(header, array.into_inner(), size, monitor)?;
            let floats = || Series::new("".into(), array.block.component(0));
            let series = match letter {
                TypeChar::Float if value_bytes == 8 => floats(),
                TypeChar::Float => floats().cast(&DataType::Float32)?,
                TypeChar::Bool => floats().cast(&DataType::Boolean)?,
                _ => array.integers(0),
            };
            beside.push(Column::new(series.with_name(name.as_str().into()))?);
        } else {
            unused.push(*name);
        }
    }
    contents.columns.append(&mut beside);
    if !unused.is_empty() {
        contents.notes.push(format!(
            "The data is the array \"{main_name}\" (--sheet picks another). Not used: {}.",
            listed(unused)
        ));
    }
    contents.reading.sheet = Some((*main_name).clone());
    Ok(Contents { sheets: matrices().map(|(name, _)| (*name).clone()).collect(), ..contents })
}

/// Some arrays of an .npz file, by name.
pub fn read_arrays<const N: usize>(
    path: &Path,
    names: [&str; N],
    monitor: &dyn Monitor,
) -> Result<[Block; N]> {
    let read = || {
        let mut archive = zip::ZipArchive::new(File::open(path).map_err(bad)?)
            .map_err(|error| bad(format!("it is not an .npz file ({error})")))?;
        let (known, mut blocks) = (listed(array_names(&archive)), Vec::new());
        for name in names {
            let entry = archive
                .by_name(&format!("{name}.npy"))
                .map_err(|_| bad(format!("it has no array named \"{name}\"; it has {known}")))?;
            let (size, mut reader) = (entry.size(), BufReader::new(entry));
            let header = read_header(&mut reader).map_err(bad)?;
            blocks.push(read_numbers(&header, reader, size, monitor)?.block);
        }
        Ok(std::array::from_fn(|index| blocks[index].clone()))
    };
    super::reading(path, read)
}

fn flattened_note(header: &NpyHeader) -> Vec<String> {
    let note = (header.shape().len() > 2).then(|| {
        format!(
            "The array of shape {:?} was flattened to one row for each entry of its first axis.",
            header.shape()
        )
    });
    note.into_iter().collect()
}

/// The kind of number, its size in bytes, and whether it is big-endian.
fn number_type(header: &NpyHeader) -> Result<(TypeChar, usize, bool)> {
    match header.dtype() {
        DType::Plain(plain)
            if matches!(
                (plain.type_char(), plain.size_field()),
                (TypeChar::Bool | TypeChar::Int | TypeChar::Uint, 1 | 2 | 4 | 8)
                    | (TypeChar::Float, 2 | 4 | 8)
            ) =>
        {
            Ok((plain.type_char(), plain.size_field() as usize, plain.endianness() == Endianness::Big))
        }
        other if other.uses_pickled_array() => {
            Err(bad("it holds pickled Python objects; save an array of numbers"))
        }
        other => Err(bad(format!(
            "it holds values of type {}, which are not real numbers of up to 64 bits",
            other.descr()
        ))),
    }
}

/// An array as floats, and the integers that those have rounded.
struct NumberArray {
    block: Block,
    /// The exact values of the rounded integers, by column, each with its row.
    long_integers: BTreeMap<usize, Vec<(usize, i128)>>,
}

impl NumberArray {
    fn columns(&self) -> Vec<Column> {
        let exact = |(index, column): (usize, Column)| match self.long_integers.contains_key(&index) {
            true => column.with_original(self.integers(index)),
            false => column,
        };
        Column::components_of(&self.block).into_iter().enumerate().map(exact).collect()
    }

    /// One column of an array of integers, digit for digit.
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

fn read_numbers(
    header: &NpyHeader,
    mut reader: impl Read,
    file_bytes: u64,
    monitor: &dyn Monitor,
) -> Result<NumberArray> {
    let (letter, size, big_endian) = number_type(header)?;
    let shape = header.shape();
    let count = shape
        .iter()
        .try_fold(1u64, |count, &length| count.checked_mul(length))
        .filter(|count| count.saturating_mul(size as u64) <= file_bytes);
    let count = count.ok_or_else(|| {
        bad(format!("it is cut short: an array of shape {shape:?} does not fit in its {file_bytes} bytes"))
    })? as usize;
    if shape.is_empty() || count == 0 {
        return Err(bad(format!("its array has the shape {shape:?}, and a map needs rows and columns")));
    }
    let (rows, width) = (shape[0] as usize, count / shape[0] as usize);
    if header.order() == Order::Fortran {
        capacity::check_table(rows, width, 2 * size.max(4))?;
    }
    let mut values =
        BlockValues::with_room(rows, width, size > if letter == TypeChar::Float { 4 } else { 2 })?;
    let (mut bytes, mut long_integers) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for first in (0..count).step_by(PIECE_VALUES) {
        monitor.progress(Stage::Load, 0.8 * first as f32 / count as f32)?;
        bytes.resize(PIECE_VALUES.min(count - first) * size, 0);
        reader.read_exact(&mut bytes).map_err(|error| bad(format!("it is cut short or damaged: {error}")))?;
        if big_endian {
            bytes.chunks_mut(size).for_each(<[u8]>::reverse);
        }
        if size == 8 && letter != TypeChar::Float {
            for (index, &bytes) in (first..).zip(bytes.as_chunks().0) {
                let is_signed = letter == TypeChar::Int;
                let value: i128 = if is_signed {
                    i64::from_le_bytes(bytes).into()
                } else {
                    u64::from_le_bytes(bytes).into()
                };
                if value.abs() >= FIRST_INEXACT_INTEGER as i128 {
                    let (row, column) = match header.order() {
                        Order::C => (index / width, index % width),
                        Order::Fortran => (index % rows, index / rows),
                    };
                    long_integers.entry(column).or_default().push((row, value));
                }
            }
        }
        // npyz would do this a value at a time, at a tenth of the speed.
        macro_rules! extend_from {
            ($type:ty, $widen:expr) => {
                values.extend(
                    bytes.as_chunks().0.iter().map(|&bytes| <$type>::from_le_bytes(bytes)).map($widen),
                )
            };
        }
        match (letter, size) {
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
        Order::Fortran => values.into_transposed_block(width),
    };
    Ok(NumberArray { block, long_integers })
}
