//! The backward passes of the distance and k-selection operators.
//!
//! Selecting passes a gradient on the n x k distances to the chosen pairs, and to no other. A distance
//! passes it on to both of its rows: (x_i - x_j) / d_ij, and zero at d = 0. Scattering that would race,
//! so each pair is listed under both of its rows, and a row gathers its own sum in a fixed order.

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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distance {
    Euclidean,
    /// Its derivative is the sign of x_i - x_j.
    Manhattan,
}

/// A chosen pair, as one of its rows sees it. `Link` in `shaders/neighbors/distance_backward.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Link {
    other: u32,
    /// The pair's place among the n x k.
    slot: u32,
}

/// The chosen pairs, by row.
struct Links {
    starts: Vec<u32>,
    links: Vec<Link>,
}

impl Links {
    fn new(rows: usize, lists: &RowLists) -> Self {
        let chosen = (0..).zip(&lists.indices).filter(|(_, other)| **other != NO_NEIGHBOR);
        let mut ends: Vec<(u32, Link)> = chosen
            .flat_map(|(slot, &other)| {
                let own = slot / lists.k as u32;
                [(own, Link { other, slot }), (other, Link { other: own, slot })]
            })
            .collect();
        ends.par_sort_by_key(|end| end.0);
        let starts = (0..=rows as u32).map(|row| ends.partition_point(|end| end.0 < row) as u32).collect();
        Self { starts, links: ends.into_iter().map(|end| end.1).collect() }
    }
}

/// The forward pass for pairs that are already chosen: `k` for each of the first rows of `data`.
pub fn measured(data: &Matrix, k: usize, indices: Vec<u32>, distance: Distance) -> RowLists {
    let measure = |(slot, &other): (usize, &u32)| {
        if other == NO_NEIGHBOR {
            return f32::INFINITY;
        }
        let gaps = data.row(slot / k).iter().zip(data.row(other as usize)).map(|(a, b)| f64::from(a - b));
        match distance {
            Distance::Euclidean => gaps.map(|gap| gap * gap).sum::<f64>().sqrt() as f32,
            Distance::Manhattan => gaps.map(f64::abs).sum::<f64>() as f32,
        }
    };
    RowLists { k, distances: indices.par_iter().enumerate().map(measure).collect(), indices }
}

/// From a gradient on each of the lists' distances, the gradient on `data`. The CPU does it if the
/// arrays do not fit the GPU's pieces.
pub fn backward(
    data: &Matrix,
    lists: &RowLists,
    gradient: &[f32],
    distance: Distance,
    gpu: Option<&Gpu>,
) -> Result<Matrix> {
    if gradient.len() != lists.indices.len() || gradient.len() > i32::MAX as usize {
        return Err(Error::Internal("a gradient needs a value for each of up to 2 billion pairs".into()));
    }
    let links = Links::new(data.rows(), lists);
    let pulls: Vec<[f32; 2]> =
        gradient.iter().zip(&lists.distances).map(|(&gradient, &length)| [gradient, length]).collect();
    match gpu.filter(|gpu| gpu::fits(gpu, data, &links)) {
        Some(gpu) => gpu::backward(gpu, data, &links, &pulls, distance),
        None => Ok(cpu::backward(data, &links, &pulls, distance)),
    }
}
