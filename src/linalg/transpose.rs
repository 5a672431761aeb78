//! Transposing a copy of a matrix's values.

use rayon::prelude::*;

/// Takes `width` columns, one after another, and gives their rows.
pub fn transposed<T: Copy + Default + Send + Sync>(values: &[T], width: usize) -> Vec<T> {
    const BAND: usize = 64;
    let (rows, mut out) = (values.len() / width, vec![T::default(); values.len()]);
    out.par_chunks_mut(BAND * width).enumerate().for_each(|(band, out)| {
        for column in 0..width {
            out.chunks_mut(width)
                .zip(&values[column * rows + band * BAND..])
                .for_each(|(row, &value)| row[column] = value);
        }
    });
    out
}
