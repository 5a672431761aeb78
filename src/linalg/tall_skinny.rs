//! Products of tall, skinny matrices: those with many rows and few columns. Sums are taken in f64 and in a
//! fixed order, so they do not depend on the number of cores.

use std::array::from_fn;

use nalgebra::DMatrix;
use rayon::prelude::*;

use super::{Matrix, vectorised};
use crate::util::ranges::range_chunks;

const BLOCK_ROWS: usize = 2048;
/// How many columns are summed side by side.
const LANES: usize = 8;

/// `leftᵀ * right`: the inner product of each column of `left` with each column of `right`.
pub fn inner_products(left: &Matrix, right: &Matrix) -> DMatrix<f64> {
    let height = left.columns();
    let width = right.columns();
    let blocks =
        left.values().par_chunks(BLOCK_ROWS * height).zip(right.values().par_chunks(BLOCK_ROWS * width));
    let partial_sums: Vec<_> = blocks
        .map(|(left, right)| {
            let mut sums = vec![0.0; height * width];
            vectorised(
                #[inline(always)]
                || match (height, width) {
                    (LANES, LANES) => add_products_in_registers::<LANES>(left, right, &mut sums),
                    (1, LANES) => add_products_in_registers::<1>(left, right, &mut sums),
                    _ => add_products(left, right, width, &mut sums),
                },
            );
            DMatrix::from_row_slice(height, width, &sums)
        })
        .collect();
    partial_sums.into_iter().fold(DMatrix::zeros(height, width), |total, part| total + part)
}

/// Adds the outer product of each pair of rows to `sums`. The rows of `right` have `width` values.
#[inline(always)]
fn add_products(left: &[f32], right: &[f32], width: usize, sums: &mut [f64]) {
    for (left, right) in left.chunks_exact(sums.len() / width).zip(right.chunks_exact(width)) {
        for (sums, &a) in sums.chunks_exact_mut(width).zip(left) {
            sums.iter_mut().zip(right).for_each(|(sum, &b)| *sum += f64::from(a) * f64::from(b));
        }
    }
}

/// `add_products` for the shapes of a 2-D map's spectral initialisation, whose sums fit in registers.
#[inline(always)]
fn add_products_in_registers<const HEIGHT: usize>(left: &[f32], right: &[f32], sums: &mut [f64]) {
    let mut registers = [[0.0; LANES]; HEIGHT];
    for (left, right) in left.as_chunks::<HEIGHT>().0.iter().zip(right.as_chunks::<LANES>().0) {
        for row in 0..HEIGHT {
            for lane in 0..LANES {
                registers[row][lane] += f64::from(left[row]) * f64::from(right[lane]);
            }
        }
    }
    sums.copy_from_slice(registers.as_flattened());
}

/// The sum of `term` over the rows `0..rows`.
pub fn sum_over_rows(rows: usize, term: impl Fn(usize) -> f64 + Sync) -> f64 {
    let blocks = Vec::from_iter(range_chunks(0..rows, 8 * BLOCK_ROWS));
    let partial_sums: Vec<f64> = blocks.into_par_iter().map(|block| block.map(&term).sum()).collect();
    partial_sums.into_iter().sum()
}

/// Solves the orthogonal Procrustes problem: the rotation, perhaps with a reflection, that brings `block`
/// nearest to `target`. `None` if the SVD does not converge.
pub fn procrustes_rotation(block: &Matrix, target: &Matrix) -> Option<DMatrix<f64>> {
    let svd = inner_products(block, target).try_svd(true, true, f64::EPSILON, 1000)?;
    Some(svd.u? * svd.v_t?)
}

/// `block * coefficients`: each new column is a linear combination of the columns of `block`.
pub fn combine_columns(block: &Matrix, coefficients: &DMatrix<f64>) -> Matrix {
    let width = coefficients.ncols();
    let weights = weight_groups(coefficients);
    let mut combined = Matrix::zeros(block.rows(), width);
    let bands = combined.values_mut().par_chunks_mut(BLOCK_ROWS * width);
    bands.zip(block.values().par_chunks(BLOCK_ROWS * block.columns())).for_each(|(outs, rows)| {
        combine_rows(rows, block.columns(), &weights, outs);
    });
    combined
}

/// `combine_columns` with square `coefficients`, in the block's own memory.
pub fn combine_columns_in_place(block: &mut Matrix, coefficients: &DMatrix<f64>) {
    let width = block.columns();
    let weights = weight_groups(coefficients);
    block.values_mut().par_chunks_mut(BLOCK_ROWS * width).for_each_init(Vec::new, |rows, outs| {
        outs.clone_into(rows);
        combine_rows(rows, width, &weights, outs);
    });
}

/// The rows of `coefficients`, `LANES` columns at a time. The last group of columns is padded with zeros.
fn weight_groups(coefficients: &DMatrix<f64>) -> Vec<[f64; LANES]> {
    let (height, width) = coefficients.shape();
    let weight = |row, column| if column < width { coefficients[(row, column)] } else { 0.0 };
    let group = |first| (0..height).map(move |row| from_fn(|lane| weight(row, first + lane)));
    (0..width).step_by(LANES).flat_map(group).collect()
}

/// Writes the rows of `combine_columns` for some `rows` of a block that has `columns` columns.
fn combine_rows(rows: &[f32], columns: usize, weights: &[[f64; LANES]], outs: &mut [f32]) {
    let width = outs.len() / (rows.len() / columns);
    vectorised(
        #[inline(always)]
        || {
            if (columns, width) == (LANES, LANES) {
                // With the lengths known, the weights stay in registers.
                for (out, row) in outs.as_chunks_mut::<LANES>().0.iter_mut().zip(rows.as_chunks::<LANES>().0)
                {
                    combine_row(row, &weights[..LANES], out);
                }
            } else {
                for (out, row) in outs.chunks_exact_mut(width).zip(rows.chunks_exact(columns)) {
                    combine_row(row, weights, out);
                }
            }
        },
    );
}

/// Writes one row of `combine_columns`.
#[inline(always)]
fn combine_row(row: &[f32], weights: &[[f64; LANES]], out: &mut [f32]) {
    for (group, out) in out.chunks_mut(LANES).enumerate() {
        let mut sums = [0.0; LANES];
        for (&value, weights) in row.iter().zip(&weights[group * row.len()..]) {
            for lane in 0..LANES {
                sums[lane] += f64::from(value) * weights[lane];
            }
        }
        let values = sums.map(|sum| sum as f32);
        match out.first_chunk_mut() {
            Some(whole_group) => *whole_group = values,
            None => out.copy_from_slice(&values[..out.len()]),
        }
    }
}
