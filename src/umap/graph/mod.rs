//! The fuzzy simplicial set: from each row's neighbours to a symmetric, weighted graph.
//!
//! A row's nearest `local_connectivity` neighbours have membership 1; their distance is rho. Beyond
//! it membership decays as exp(-(d - rho) / sigma), with sigma bisected until the row's memberships
//! sum to log2(k). Departing from umap-learn, the bisection runs on distances divided by their
//! row's mean: in extreme units it would never converge.

mod cpu;
mod csr;
mod gpu;
mod parts;
mod supervision;
#[cfg(test)]
mod tests;

use std::ops::Range;

use rayon::prelude::*;

pub use self::cpu::weigh_alone;
pub use self::csr::{Edge, Graph};
pub use self::gpu::compile;
pub use self::parts::Part;
pub use self::supervision::{Labels, supervised};
use super::neighbors::Neighbors;
use crate::gpu::Gpu;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::ranges::spans;

const BISECTION_STEPS: usize = 64;
const TOLERANCE: f32 = 1e-5;
/// sigma's floor, as a share of the mean distance.
const MIN_SIGMA: f32 = 1e-3;

/// The parameters that shape the graph once the neighbours are known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fuzziness {
    /// How many neighbours count, the row itself included.
    pub k: usize,
    pub local_connectivity: f32,
    pub mix_ratio: f32,
}

/// A vertex's local metric, in the neighbours' unit. `Scale` in `shaders/graph/memberships.wgsl`.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct LocalScale {
    pub rho: f32,
    pub sigma: f32,
}

/// By vertex, as the neighbours are.
pub struct FuzzySet {
    pub graph: Graph,
    pub largest_weight: f32,
    /// Only the tests read these, to compare them with umap-learn's.
    pub scales: Vec<LocalScale>,
    /// The graph where a GPU made it. Empty on the CPU.
    pub parts: Vec<Part>,
}

impl FuzzySet {
    fn new(graph: Graph, scales: Vec<LocalScale>, parts: Vec<Part>) -> Self {
        let largest_in = |edges: &[Edge]| edges.iter().map(|edge| edge.weight.to_bits()).max();
        // Positive floats order as their bits do.
        let largest_weight =
            graph.edges.par_chunks(1 << 16).filter_map(largest_in).max().map_or(1.0, f32::from_bits);
        Self { graph, largest_weight, scales, parts }
    }
}

pub fn fuzzy_simplicial_set(
    neighbors: &Neighbors,
    fuzziness: Fuzziness,
    gpu: Option<&Gpu>,
    monitor: &dyn Monitor,
) -> Result<FuzzySet> {
    monitor.progress(Stage::Graph, 0.0)?;
    let mean_distance = mean_distance(neighbors, fuzziness.k);
    match gpu {
        Some(gpu) => gpu::build(gpu, neighbors, fuzziness, mean_distance, monitor),
        None => cpu::build(neighbors, fuzziness, mean_distance, monitor),
    }
}

/// Each vertex counts as its own neighbour, at distance 0.
fn mean_distance(neighbors: &Neighbors, k: usize) -> f32 {
    let add = |(sum, count): (f64, usize), (more, of): (f64, usize)| (sum + more, count + of);
    let total_of = |vertices: Range<usize>| {
        let others = vertices.clone().flat_map(|vertex| neighbors.others(vertex, k));
        others.map(|(_, distance)| (f64::from(distance), 1)).fold((0.0, vertices.len()), add)
    };
    let blocks: Vec<_> = spans(0..neighbors.vertices(), 4096).collect();
    let (sum, count) =
        blocks.into_par_iter().map(total_of).collect::<Vec<_>>().into_iter().fold((0.0, 0), add);
    (sum / count.max(1) as f64) as f32
}
