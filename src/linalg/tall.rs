//! Products of tall, thin blocks of vectors, summed in f64 and in a fixed order.

use nalgebra::DMatrix;
use rayon::prelude::*;

use super::Matrix;

const BLOCK_ROWS: usize = 2048;

/// The inner product of each column of `left` with each of `right`.
pub fn inner_products(left: &Matrix, right: &Matrix) -> DMatrix<f64> {
    let (height, width) = (left.columns(), right.columns());
    let blocks =
        left.values().par_chunks(BLOCK_ROWS * height).zip(right.values().par_chunks(BLOCK_ROWS * width));
    let parts: Vec<_> = blocks
        .map(|(left, right)| {
            let mut sums = vec![0.0; height * width];
            for (left, right) in left.chunks_exact(height).zip(right.chunks_exact(width)) {
                for (sums, &a) in sums.chunks_exact_mut(width).zip(left) {
                    sums.iter_mut().zip(right).for_each(|(sum, &b)| *sum += f64::from(a) * f64::from(b));
                }
            }
            DMatrix::from_row_slice(height, width, &sums)
        })
        .collect();
    parts.into_iter().fold(DMatrix::zeros(height, width), |total, part| total + part)
}

/// The rotation, perhaps with a mirror, that brings `block` nearest to `goal`: orthogonal Procrustes.
pub fn best_turn(block: &Matrix, goal: &Matrix) -> Option<DMatrix<f64>> {
    let parts = inner_products(block, goal).try_svd(true, true, f64::EPSILON, 1000)?;
    Some(parts.u? * parts.v_t?)
}

/// `block * mix`: new columns as combinations of the old.
pub fn combine(block: &Matrix, mix: &DMatrix<f64>) -> Matrix {
    let mut mixed = Matrix::zeros(block.rows(), mix.ncols());
    let rows = mixed.values_mut().par_chunks_mut(mix.ncols()).zip(block.values().par_chunks(block.columns()));
    rows.with_min_len(BLOCK_ROWS).for_each(|(out, row)| {
        for (out, weights) in out.iter_mut().zip(mix.as_slice().chunks_exact(row.len())) {
            *out =
                row.iter().zip(weights).map(|(&value, weight)| f64::from(value) * weight).sum::<f64>() as f32;
        }
    });
    mixed
}
