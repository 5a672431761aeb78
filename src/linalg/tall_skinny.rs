//! Products of tall, skinny matrices: those with many rows and few columns. Sums are taken in f64 and in a
//! fixed order, so they do not depend on the number of cores.

use nalgebra::DMatrix;
use rayon::prelude::*;

use super::Matrix;

const BLOCK_ROWS: usize = 2048;

/// `leftᵀ * right`: the inner product of each column of `left` with each column of `right`.
pub fn inner_products(left: &Matrix, right: &Matrix) -> DMatrix<f64> {
    let height = left.columns();
    let width = right.columns();
    let blocks =
        left.values().par_chunks(BLOCK_ROWS * height).zip(right.values().par_chunks(BLOCK_ROWS * width));
    let partial_sums: Vec<_> = blocks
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
    partial_sums.into_iter().fold(DMatrix::zeros(height, width), |total, part| total + part)
}

/// Solves the orthogonal Procrustes problem: the rotation, perhaps with a reflection, that brings `block`
/// nearest to `target`. `None` if the SVD does not converge.
pub fn procrustes_rotation(block: &Matrix, target: &Matrix) -> Option<DMatrix<f64>> {
    let svd = inner_products(block, target).try_svd(true, true, f64::EPSILON, 1000)?;
    Some(svd.u? * svd.v_t?)
}

/// `block * coefficients`: each new column is a linear combination of the columns of `block`.
pub fn combine_columns(block: &Matrix, coefficients: &DMatrix<f64>) -> Matrix {
    let mut combined = Matrix::zeros(block.rows(), coefficients.ncols());
    let rows = combined
        .values_mut()
        .par_chunks_mut(coefficients.ncols())
        .zip(block.values().par_chunks(block.columns()));
    rows.with_min_len(BLOCK_ROWS).for_each(|(out, row)| {
        for (out, weights) in out.iter_mut().zip(coefficients.as_slice().chunks_exact(row.len())) {
            *out =
                row.iter().zip(weights).map(|(&value, weight)| f64::from(value) * weight).sum::<f64>() as f32;
        }
    });
    combined
}
