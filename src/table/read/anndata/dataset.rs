//! Reads of an HDF5 dataset that give every value asked for, or fail.
//!
//! hdf5-pure gives an empty vector, and no error, for a type that it cannot convert, such as float16.

use std::ops::Range;

use hdf5_pure::{Dataset, Datatype, DatatypeByteOrder};

use crate::table::read::{TEXT_CELL_BYTES, bad};
use crate::util::error::Result;

/// How many values the dataset has.
pub fn length(dataset: &Dataset) -> Result<usize> {
    Ok(dataset.shape()?.iter().fold(1usize, |values, &length| values.saturating_mul(length as usize)))
}

/// All of a dataset's values, as `read` gives them.
pub fn read_all<T>(
    dataset: &Dataset,
    read: impl FnOnce(&Dataset) -> Result<Vec<T>, hdf5_pure::Error>,
) -> Result<Vec<T>> {
    let count = length(dataset)?;
    // A dataset that was never written takes no room in its file, whatever its shape.
    crate::util::capacity::check_table(count, 1, TEXT_CELL_BYTES)?;
    complete(read(dataset)?, count, dataset)
}

/// Some entries of a one-dimensional dataset of integers.
pub fn read_integers(dataset: &Dataset, places: Range<u64>) -> Result<Vec<i64>> {
    let count = places.end - places.start;
    complete(dataset.read_i64_rows(places.start, count)?, count as usize, dataset)
}

/// Some rows, each of `width` numbers.
pub fn read_numbers(dataset: &Dataset, rows: Range<u64>, width: usize) -> Result<Vec<f64>> {
    let count = rows.end - rows.start;
    complete(numbers_in_rows(dataset, rows.start, count)?, count as usize * width, dataset)
}

/// As `Dataset::read_f64_rows`, and for float16 too.
pub fn numbers_in_rows(dataset: &Dataset, first: u64, count: u64) -> Result<Vec<f64>, hdf5_pure::Error> {
    let Some(decode) = half_decoder(dataset)? else { return dataset.read_f64_rows(first, count) };
    Ok(dataset.read_raw_rows(first, count)?.as_chunks().0.iter().map(|&bytes| decode(bytes).into()).collect())
}

type HalfDecoder = fn([u8; 2]) -> half::f16;

/// `None` unless the dataset is of IEEE float16.
pub fn half_decoder(dataset: &Dataset) -> Result<Option<HalfDecoder>, hdf5_pure::Error> {
    Ok(match dataset.datatype()? {
        Datatype::FloatingPoint { size: 2, byte_order, layout } if layout.exponent_size == 5 => {
            let is_big_endian = byte_order == DatatypeByteOrder::BigEndian;
            Some(if is_big_endian { half::f16::from_be_bytes } else { half::f16::from_le_bytes })
        }
        _ => None,
    })
}

fn complete<T>(values: Vec<T>, count: usize, dataset: &Dataset) -> Result<Vec<T>> {
    if values.len() == count {
        return Ok(values);
    }
    Err(bad(format!("only {} of {count} values of type {} could be read", values.len(), dataset.dtype()?)))
}
