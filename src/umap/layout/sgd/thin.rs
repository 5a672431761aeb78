//! Finds the parts of a graph that can tear: curves, sheets and other data of few dimensions.
//!
//! There, a doubled pull at the full learning rate can jump past its neighbour. The vertex then ends beside whichever
//! pulled last, and a chain of rows snaps. So a sampled edge in a thin part takes a lower rate, for its pushes too: at
//! the full rate those would outweigh the pull, and open gaps of their own. Data of many dimensions does not tear, and
//! needs the full rate to sort its groups out, so bounding every pull would cost it trustworthiness.
//!
//! In few dimensions nearly all neighbours are mutual, so a vertex has hardly more edges than its own list gives it.
//! In many, some vertices are in many lists, and most vertices have such a hub among their neighbours.

use rayon::prelude::*;

use crate::umap::graph::Graph;
use crate::umap::layout::forces::DISTANCE_EPSILON;

/// A vertex is thin if its neighbours' mean degree is under this many times `n_neighbors - 1`. At 15 neighbours,
/// nine in ten vertices of a curve or a sheet are under 1.23, and nine in ten of the digits sample are over 1.27.
const MAX_DEGREE_RATIO: f32 = 1.25;
/// The largest share of the way to a neighbour that a thin vertex's pull covers. Also in `shaders/layout/epoch.wgsl`.
const MAX_PULL_SHARE: f32 = 0.25;

/// Whether each vertex lies in a thin part of the graph.
pub fn thin_vertices(graph: &Graph, n_neighbors: usize) -> Vec<bool> {
    let vertices = || (0..graph.vertices()).into_par_iter().with_min_len(4096);
    // The degrees are `u16`, so that the scattered reads below stay in the cache.
    let degrees: Vec<u16> =
        vertices().map(|vertex| graph.edges_of(vertex).len().try_into().unwrap_or(u16::MAX)).collect();
    let max_mean_degree = MAX_DEGREE_RATIO * (n_neighbors - 1) as f32;
    let is_thin = |vertex: usize| {
        let edges = graph.edges_of(vertex);
        let degree_sum: u64 = edges.iter().map(|edge| u64::from(degrees[edge.to as usize])).sum();
        (degree_sum as f32) < max_mean_degree * edges.len() as f32
    };
    vertices().map(is_thin).collect()
}

/// The learning rate for a pull with this `attraction` and for the pushes after it, in an epoch of this `rate`.
#[inline(always)]
pub fn bounded_learning_rate(rate: f32, attraction: f32, is_thin: bool) -> f32 {
    let bounded = rate.min(MAX_PULL_SHARE / (-2.0 * attraction).max(DISTANCE_EPSILON));
    if is_thin { bounded } else { rate }
}
