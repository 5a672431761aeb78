//! Converts column-major values to row-major, in parallel bands of rows.

use rayon::prelude::*;

/// Takes `width` columns stored one after another, and returns the same values row after row.
pub fn transposed<T: Copy + Default + Send + Sync>(values: &[T], width: usize) -> Vec<T> {
    const BAND_ROWS: usize = 64;
    let rows = values.len() / width;
    let mut out = vec![T::default(); values.len()];
    out.par_chunks_mut(BAND_ROWS * width).enumerate().for_each(|(band, out)| {
        for column in 0..width {
            out.chunks_mut(width)
                .zip(&values[column * rows + band * BAND_ROWS..])
                .for_each(|(row, &value)| row[column] = value);
        }
    });
    out
}
