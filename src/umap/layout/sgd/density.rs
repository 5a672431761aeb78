//! densMAP (Narayan, Berger and Cho, 2021): in the last epochs, each pull also raises the correlation
//! between the points' local radii on the map and in the data.
//!
//! A vertex's local radius is the weighted mean of its edges' squared lengths, and the correlation is that of the
//! logarithms. Departing from umap-learn, the floor under a radius in the data is a share of the mean radius, so that
//! the data's unit plays no part.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::MAX_WALK_EDGES;
use crate::linalg::squared_distance;
use crate::umap::graph::Graph;
use crate::umap::layout::forces::{DISTANCE_EPSILON, Forces};
use crate::umap::layout::{LayoutInput, LayoutProblem};
use crate::umap::neighbors::Neighbors;

/// Added to a radius, so that its logarithm is finite. Also in `shaders/layout/radii.wgsl`.
const RADIUS_FLOOR: f32 = 1e-8;
/// Added to the variance of the map's log radii, which keeps the force finite while they are all alike.
/// umap-learn's `dens_var_shift`.
const VARIANCE_SHIFT: f64 = 0.1;

/// The density term of densMAP's loss.
pub struct Density {
    /// The first epoch in which the term acts.
    pub first_epoch: usize,
    /// Weaker edges are never sampled, and so do not count towards a radius.
    pub min_weight: f32,
    /// `dens_lambda`, times the mean over all vertices of their edges' total weight.
    strength: f64,
    /// Each vertex's log radius in the data, standardised.
    pub data_radii: Vec<f32>,
}

/// A vertex's local radius on the map. `LocalRadius` in `shaders/layout/radius.wgsl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct LocalRadius {
    /// The mean squared length of the vertex's edges, weighted by their similarity on the map.
    radius: f32,
    log_radius: f32,
    /// The sum of those similarities, counted from both ends. 0 if the vertex has no edge.
    similarity_sum: f32,
    /// The vertex's value in `Density::data_radii`.
    data_radius: f32,
}

/// What the density force needs to know of all vertices' log radii on the map.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct RadiusStatistics {
    mean: f32,
    /// The covariance of the log radii on the map and in the data, over the variance of those on the map.
    slope: f32,
    /// `Density::strength`, over the standard deviation of the log radii on the map.
    gain: f32,
}

/// A vertex's local radius in the data.
struct DataRadius {
    radius: f64,
    /// The total weight of the edges that count towards the radius.
    weight_sum: f64,
}

impl Density {
    /// Measures the local radii in the data. `None` if the parameters leave densMAP off, or without effect.
    pub fn if_enabled(input: &LayoutInput<'_>) -> Option<Self> {
        let LayoutInput { problem, params, min_weight, .. } = *input;
        let is_enabled = params.densmap && params.dens_lambda > 0.0 && params.dens_frac > 0.0;
        if !is_enabled {
            return None;
        }
        // A continued map has formed already, and would lose its density in epochs without the force.
        let plain_share = if input.is_continuation { 0.0 } else { 1.0 - params.dens_frac };

        let radii = radii_in_data(problem.graph, input.neighbors, params.n_neighbors, min_weight);
        let connected = || radii.iter().flatten();
        let count = connected().count().max(1) as f64;
        let mean_of =
            |term: &dyn Fn(f64) -> f64| connected().map(|vertex| term(vertex.radius)).sum::<f64>() / count;
        let floor = (f64::from(RADIUS_FLOOR) * mean_of(&|radius| radius)).max(f64::MIN_POSITIVE);
        let mean = mean_of(&|radius| (floor + radius).ln());
        let deviation = mean_of(&|radius| ((floor + radius).ln() - mean).powi(2)).sqrt().max(1e-6);
        let standardize = |vertex: &Option<DataRadius>| {
            vertex.as_ref().map_or(0.0, |vertex| ((floor + vertex.radius).ln() - mean) / deviation) as f32
        };
        let total_weight: f64 = connected().map(|vertex| vertex.weight_sum).sum();
        Some(Self {
            first_epoch: (plain_share * problem.epochs as f64) as usize,
            min_weight,
            strength: params.dens_lambda * total_weight / problem.graph.vertices() as f64,
            data_radii: radii.iter().map(standardize).collect(),
        })
    }

    /// Each vertex's local radius on the map. Twin of `shaders/layout/radii.wgsl`.
    pub fn map_radii(
        &self,
        problem: &LayoutProblem<'_>,
        positions: &[f32],
        dimensions: usize,
    ) -> Vec<LocalRadius> {
        let point = |vertex: usize| &positions[vertex * dimensions..][..dimensions];
        let radius_of = |vertex: usize| {
            let mut weighted_squares = 0.0;
            let mut similarities = 0.0;
            let edges = problem.graph.edges_of(vertex).iter().take(MAX_WALK_EDGES);
            for edge in edges.filter(|edge| edge.weight >= self.min_weight) {
                let squared = DISTANCE_EPSILON + squared_distance(point(vertex), point(edge.to as usize));
                let similarity = (1.0 + problem.forces.curve_term(squared)).recip();
                weighted_squares += similarity * squared;
                similarities += similarity;
            }
            let radius: f32 = RADIUS_FLOOR + weighted_squares / similarities.max(DISTANCE_EPSILON);
            LocalRadius {
                radius,
                log_radius: radius.ln(),
                similarity_sum: 2.0 * similarities,
                data_radius: self.data_radii[vertex],
            }
        };
        (0..problem.graph.vertices()).into_par_iter().map(radius_of).collect()
    }

    /// Summarises the map's radii. The sums run over fixed chunks, so the number of cores plays no part.
    pub fn statistics(&self, radii: &[LocalRadius]) -> RadiusStatistics {
        let add = |a: [f64; 4], b: [f64; 4]| [0, 1, 2, 3].map(|index| a[index] + b[index]);
        let terms = |vertex: &LocalRadius| {
            let log = f64::from(vertex.log_radius);
            [1.0, log, log * log, log * f64::from(vertex.data_radius)]
        };
        let sums_of = |radii: &[LocalRadius]| {
            radii.iter().filter(|vertex| vertex.similarity_sum > 0.0).map(terms).fold([0.0; 4], add)
        };
        let chunk_sums: Vec<_> = radii.par_chunks(1 << 14).map(sums_of).collect();
        let [count, logs, squares, products] = chunk_sums.into_iter().fold([0.0; 4], add);
        let mean = logs / count.max(1.0);
        let count = count.max(2.0);
        let variance = (squares / count - mean * mean).max(0.0) + VARIANCE_SHIFT;
        RadiusStatistics {
            mean: mean as f32,
            slope: (products / (count - 1.0) / variance) as f32,
            gain: (self.strength / variance.sqrt()) as f32,
        }
    }
}

/// Each vertex's local radius in the data, or `None` if none of its edges counts.
fn radii_in_data(graph: &Graph, neighbors: &Neighbors, k: usize, min_weight: f32) -> Vec<Option<DataRadius>> {
    // One more than the bits of each edge's length. It stays 0 for an edge that only a target made.
    let lengths: Vec<AtomicU32> = graph.edges.iter().map(|_| AtomicU32::new(0)).collect();
    (0..graph.vertices()).into_par_iter().for_each(|vertex| {
        for (other, length) in neighbors.others(vertex, k) {
            for (from, to) in [(vertex, other), (other as usize, vertex as u32)] {
                if let Ok(index) = graph.edges_of(from).binary_search_by_key(&to, |edge| edge.to) {
                    lengths[graph.starts[from] + index].fetch_max(length.to_bits() + 1, Relaxed);
                }
            }
        }
    });
    let radius_of = |vertex: usize| {
        let mut weighted_squares = 0.0;
        let mut weight_sum = 0.0;
        for (edge, length) in graph.edges_of(vertex).iter().zip(&lengths[graph.starts[vertex]..]) {
            if let Some(bits) = length.load(Relaxed).checked_sub(1)
                && edge.weight >= min_weight
            {
                weighted_squares += f64::from(edge.weight) * f64::from(f32::from_bits(bits)).powi(2);
                weight_sum += f64::from(edge.weight);
            }
        }
        (weight_sum > 0.0).then(|| DataRadius { radius: weighted_squares / weight_sum, weight_sum })
    };
    (0..graph.vertices()).into_par_iter().map(radius_of).collect()
}

impl RadiusStatistics {
    /// The density force along an edge of this `weight` and `squared` length, as a coefficient on the offset between
    /// its `ends`. Twin of `density_force` in `shaders/layout/epoch.wgsl`.
    #[inline(always)]
    pub fn force(&self, ends: [LocalRadius; 2], weight: f32, squared: f32, forces: Forces) -> f32 {
        let curve_term = forces.curve_term(squared);
        let similarity = (1.0 + curve_term).recip();
        let decay = forces.b * curve_term / (1.0 + curve_term);
        let contribution = |end: LocalRadius| {
            let residual = end.data_radius - self.slope * (end.log_radius - self.mean);
            residual / end.similarity_sum.max(DISTANCE_EPSILON)
                * ((1.0 - decay) / end.radius + decay / squared)
        };
        2.0 * self.gain / weight * similarity * (contribution(ends[0]) + contribution(ends[1]))
    }
}
