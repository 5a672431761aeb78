//! The gradient, with respect to the data, of any function of the distances to the k nearest neighbours.
//!
//! Selecting the k nearest passes a gradient on the n x k distances back to the selected pairs, and to no others.
//! A Euclidean distance passes it back to both of its rows, times (x_i - x_j) / d_ij, or zero where d_ij = 0.
//! Adding to both rows in parallel would be a race, so each pair is listed under both of its rows, and each row
//! gathers its sum in a fixed order.

mod cpu;
mod gpu;
#[cfg(test)]
mod tests;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::neighbors::{NO_NEIGHBOR, RowLists};
use crate::gpu::Gpu;
use crate::linalg::Matrix;
use crate::util::error::{Error, Result};

/// The metrics that have a backward pass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DifferentiableMetric {
    /// The derivative is (x_i - x_j) / d_ij.
    Euclidean,
    /// The derivative is the sign of x_i - x_j.
    Manhattan,
}

/// A selected pair, seen from one of its rows. Matches `PairEnd` in `shaders/neighbors/distance_backward.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PairEnd {
    other_row: u32,
    /// The pair's index among the n x k.
    pair: u32,
}

/// Matches `PairValues` in `shaders/neighbors/distance_backward.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PairValues {
    /// The gradient with respect to the pair's distance.
    gradient: f32,
    distance: f32,
}

/// The selected pairs that each row is in, whether as the query or as the neighbour.
struct PairsByRow {
    /// Where each row's entries in `ends` begin, then where the last row's entries end.
    starts: Vec<u32>,
    ends: Vec<PairEnd>,
}

impl PairsByRow {
    fn new(row_count: usize, lists: &RowLists) -> Self {
        let selected = (0..).zip(&lists.indices).filter(|&(_, &neighbor)| neighbor != NO_NEIGHBOR);
        let mut ends: Vec<(u32, PairEnd)> = selected
            .flat_map(|(pair, &neighbor)| {
                let query = pair / lists.k as u32;
                [
                    (query, PairEnd { other_row: neighbor, pair }),
                    (neighbor, PairEnd { other_row: query, pair }),
                ]
            })
            .collect();
        ends.par_sort_by_key(|&(row, _)| row);
        let start_of = |row: u32| ends.partition_point(|&(end_row, _)| end_row < row) as u32;
        let starts = (0..=row_count as u32).map(start_of).collect();
        Self { starts, ends: ends.into_iter().map(|(_, end)| end).collect() }
    }
}

/// Computes the distances of pairs that are selected already. `indices` has `k` neighbours for each of the first
/// rows of `data`.
pub fn forward(data: &Matrix, k: usize, indices: Vec<u32>, metric: DifferentiableMetric) -> RowLists {
    let distance_of = |(pair, &neighbor): (usize, &u32)| {
        if neighbor == NO_NEIGHBOR {
            return f32::INFINITY;
        }
        let differences =
            data.row(pair / k).iter().zip(data.row(neighbor as usize)).map(|(a, b)| f64::from(a - b));
        match metric {
            DifferentiableMetric::Euclidean => {
                differences.map(|difference| difference * difference).sum::<f64>().sqrt() as f32
            }
            DifferentiableMetric::Manhattan => differences.map(f64::abs).sum::<f64>() as f32,
        }
    };
    RowLists { k, distances: indices.par_iter().enumerate().map(distance_of).collect(), indices }
}

/// Turns a `gradient` with respect to each distance in `lists` into the gradient with respect to `data`. It runs on
/// the CPU if the arrays exceed the GPU's limits.
pub fn backward(
    data: &Matrix,
    lists: &RowLists,
    gradient: &[f32],
    metric: DifferentiableMetric,
    gpu: Option<&Gpu>,
) -> Result<Matrix> {
    if gradient.len() != lists.indices.len() || gradient.len() > i32::MAX as usize {
        return Err(Error::Internal("a gradient needs a value for each of up to 2 billion pairs".into()));
    }
    let pairs = PairsByRow::new(data.rows(), lists);
    let pair_values: Vec<PairValues> = gradient
        .iter()
        .zip(&lists.distances)
        .map(|(&gradient, &distance)| PairValues { gradient, distance })
        .collect();
    match gpu.filter(|gpu| gpu::fits(gpu, data, &pairs)) {
        Some(gpu) => gpu::backward(gpu, data, &pairs, &pair_values, metric),
        None => Ok(cpu::backward(data, &pairs, &pair_values, metric)),
    }
}
