//! The fuzzy simplicial set: from each row's neighbours to a symmetric, weighted graph.
//!
//! A row's nearest `local_connectivity` neighbours have membership 1; their distance is rho. Beyond
//! it membership decays as exp(-(d - rho) / sigma), with sigma bisected until the row's memberships
//! sum to log2(k). Departing from umap-learn, the bisection runs on distances divided by their
//! row's mean: in extreme units it would never converge.

mod cpu;
mod csr;
mod gpu;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

pub use self::csr::{Edge, Graph};
pub use self::gpu::compile;
use super::neighbors::Neighbors;
use crate::error::Result;
use crate::gpu::Gpu;
use crate::progress::{Monitor, Stage};

const BISECTION_STEPS: usize = 64;
const TOLERANCE: f32 = 1e-5;
/// sigma's floor, as a share of the mean distance.
const MIN_SIGMA: f32 = 1e-3;

/// The parameters that shape the graph once the neighbours are known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fuzziness {
    pub local_connectivity: f32,
    pub mix_ratio: f32,
}

/// A row's local metric. `Scale` in `shaders/memberships.wgsl`.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Scale {
    pub rho: f32,
    pub sigma: f32,
}

/// Each row's scale and the graph, from a search among the rows of one matrix.
pub fn fuzzy_simplicial_set(
    neighbors: &Neighbors,
    fuzziness: Fuzziness,
    gpu: Option<&Gpu>,
    monitor: &dyn Monitor,
) -> Result<(Vec<Scale>, Graph)> {
    monitor.progress(Stage::Graph, 0.0)?;
    let mean_distance = mean_distance(&neighbors.distances);
    match gpu {
        Some(gpu) if gpu::fits(gpu, neighbors) => {
            return gpu::build(gpu, neighbors, fuzziness, mean_distance, monitor);
        }
        Some(gpu) => monitor.warn(format!(
            "The graph is larger than one buffer of {}, so it was built on the CPU.",
            gpu.name
        )),
        None => {}
    }
    cpu::build(neighbors, fuzziness, mean_distance, monitor)
}

fn mean_distance(distances: &[f32]) -> f32 {
    let add = |(sum, count): (f64, usize), (more, of): (f64, usize)| (sum + more, count + of);
    let total_of = |chunk: &[f32]| {
        chunk
            .iter()
            .filter(|distance| distance.is_finite())
            .map(|&distance| (f64::from(distance), 1))
            .fold((0.0, 0), add)
    };
    let parts: Vec<_> = distances.par_chunks(1 << 16).map(total_of).collect();
    let (sum, count) = parts.into_iter().fold((0.0, 0), add);
    (sum / count.max(1) as f64) as f32
}
