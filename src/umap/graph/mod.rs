//! The fuzzy simplicial set: from each row's neighbours to a symmetric, weighted graph.
//!
//! A row's nearest `local_connectivity` neighbours have membership 1, and the distance of the last of them is
//! rho. Beyond rho, membership decays as exp(-(d - rho) / sigma), with sigma bisected until the row's
//! memberships sum to log2(k). Unlike in umap-learn, the bisection runs on distances divided by their row's
//! mean, because on very large or small distances it would never converge.
//!
//! A directed membership, from a row to one of its neighbours, is called an arc. The fuzzy union of the arcs
//! in both directions gives a symmetric edge.

mod chunks;
mod cpu;
mod csr;
mod gpu;
mod supervision;
#[cfg(test)]
mod tests;

use std::ops::Range;

use rayon::prelude::*;

pub use self::chunks::GraphChunk;
pub use self::cpu::weigh_new_row;
pub use self::csr::{Edge, Graph};
pub use self::gpu::compile;
pub use self::supervision::{VertexTargets, supervised};
use super::neighbors::Neighbors;
use crate::gpu::Gpu;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::ranges::range_chunks;

const BISECTION_STEPS: usize = 64;
/// The bisection stops when the memberships' sum is this close to log2(k).
const TOLERANCE: f32 = 1e-5;
/// The lower bound on sigma, as a share of the mean distance.
const MIN_SIGMA: f32 = 1e-3;

/// The parameters that shape the graph once the neighbours are known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FuzzySetParams {
    /// How many neighbours count, the row itself included.
    pub k: usize,
    pub local_connectivity: f32,
    /// umap-learn's `set_op_mix_ratio`: 1 takes the fuzzy union of the two directions, and 0 their
    /// intersection.
    pub mix_ratio: f32,
}

/// A vertex's rho and sigma, in the unit of the neighbour lists. Must match `LocalScale` in
/// `shaders/graph/memberships.wgsl`.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct LocalScale {
    pub rho: f32,
    pub sigma: f32,
}

/// The fuzzy simplicial set. Its vertices are numbered as in the `Neighbors` that it was built from.
pub struct FuzzySet {
    pub graph: Graph,
    pub largest_weight: f32,
    /// Each vertex's rho and sigma, which only the tests read, to compare with umap-learn's. Empty in a
    /// supervised graph.
    pub scales: Vec<LocalScale>,
    /// The graph in chunks, for the GPU that built it. Empty if it was built on the CPU.
    pub chunks: Vec<GraphChunk>,
}

impl FuzzySet {
    fn new(graph: Graph, scales: Vec<LocalScale>, parts: Vec<GraphChunk>) -> Self {
        let largest_in = |edges: &[Edge]| edges.iter().map(|edge| edge.weight.to_bits()).max();
        // Positive floats order as their bits do.
        let largest_weight =
            graph.edges.par_chunks(1 << 16).filter_map(largest_in).max().map_or(1.0, f32::from_bits);
        Self { graph, largest_weight, scales, chunks: parts }
    }
}

/// Builds the graph from the first `params.k` entries of each neighbour list, on `gpu` or else on the CPU.
pub fn fuzzy_simplicial_set(
    neighbors: &Neighbors,
    params: FuzzySetParams,
    gpu: Option<&Gpu>,
    monitor: &dyn Monitor,
) -> Result<FuzzySet> {
    monitor.progress(Stage::Graph, 0.0)?;
    let mean_distance = mean_distance(neighbors, params.k);
    match gpu {
        Some(gpu) => gpu::build(gpu, neighbors, params, mean_distance, monitor),
        None => cpu::build(neighbors, params, mean_distance, monitor),
    }
}

/// The mean distance to a neighbour, over all vertices. Each vertex counts as its own neighbour, at distance
/// 0.
fn mean_distance(neighbors: &Neighbors, k: usize) -> f32 {
    let add = |(sum, count): (f64, usize), (other_sum, other_count): (f64, usize)| {
        (sum + other_sum, count + other_count)
    };
    let total_of = |vertices: Range<usize>| {
        let others = vertices.clone().flat_map(|vertex| neighbors.others(vertex, k));
        others.map(|(_, distance)| (f64::from(distance), 1)).fold((0.0, vertices.len()), add)
    };
    let blocks: Vec<_> = range_chunks(0..neighbors.vertices(), 4096).collect();
    // The blocks' totals are added in order, so that the mean does not depend on the number of cores.
    let totals: Vec<_> = blocks.into_par_iter().map(total_of).collect();
    let (sum, count) = totals.into_iter().fold((0.0, 0), add);
    (sum / count.max(1) as f64) as f32
}
