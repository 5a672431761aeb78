//! densMAP (Narayan, Berger and Cho, 2021): in the last epochs, each pull also raises the correlation
//! between the points' local radii on the map and in the data.
//!
//! Departing from umap-learn, the floor under a radius in the data is a share of the mean, so that the
//! data's unit plays no part.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::forces::{Forces, TOUCHING};
use super::{Layout, MAX_WALK};
use crate::linalg::squared_distance;
use crate::umap::graph::Graph;
use crate::umap::neighbors::Neighbors;

const LEAST_SQUARE: f32 = 1e-8;
/// Added to the variance of the map's radii, which keeps the force finite while they are all alike.
const VARIANCE_SHIFT: f64 = 0.1;

pub struct Density {
    pub first_epoch: usize,
    /// Weaker edges never fire, and so do not count.
    pub least_weight: f32,
    /// dens_lambda, times the mean weight of a vertex's edges together.
    strength: f64,
    /// Each vertex's log radius in the data, standardised.
    pub wanted: Vec<f32>,
}

/// A vertex's surroundings on the map. `Radius` in `shaders/layout/radius.wgsl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Radius {
    /// The mean squared length of its edges, weighted by their similarity on the map, and the logarithm of that.
    square: f32,
    log: f32,
    /// The sum of those similarities, from both ends. 0 if it has no edge.
    closeness: f32,
    wanted: f32,
}

/// What the force needs to know of all radii.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Moments {
    mean: f32,
    /// Their covariance with the wanted ones, over their variance.
    slope: f32,
    /// The strength, over their standard deviation.
    gain: f32,
}

impl Density {
    pub fn new(
        graph: &Graph,
        (neighbors, k): (&Neighbors, usize),
        least_weight: f32,
        lambda: f64,
        first_epoch: usize,
    ) -> Self {
        // One more than the bits of each edge's length. It stays 0 for an edge that only a target made.
        let lengths: Vec<AtomicU32> = graph.edges.iter().map(|_| AtomicU32::new(0)).collect();
        (0..graph.vertices()).into_par_iter().for_each(|vertex| {
            for (other, length) in neighbors.others(vertex, k) {
                for (from, to) in [(vertex, other), (other as usize, vertex as u32)] {
                    if let Ok(place) = graph.edges_of(from).binary_search_by_key(&to, |edge| edge.to) {
                        lengths[graph.starts[from] + place].fetch_max(length.to_bits() + 1, Relaxed);
                    }
                }
            }
        });
        let sums_of = |vertex: usize| {
            let (mut squares, mut weights) = (0.0, 0.0);
            for (edge, length) in graph.edges_of(vertex).iter().zip(&lengths[graph.starts[vertex]..]) {
                if let Some(bits) =
                    length.load(Relaxed).checked_sub(1).filter(|_| edge.weight >= least_weight)
                {
                    squares += f64::from(edge.weight) * f64::from(f32::from_bits(bits)).powi(2);
                    weights += f64::from(edge.weight);
                }
            }
            (weights > 0.0).then(|| (squares / weights, weights))
        };
        let sums: Vec<_> = (0..graph.vertices()).into_par_iter().map(sums_of).collect();
        let count = sums.iter().flatten().count().max(1) as f64;
        let mean_of =
            |term: &dyn Fn(f64) -> f64| sums.iter().flatten().map(|sums| term(sums.0)).sum::<f64>() / count;
        let floor = (f64::from(LEAST_SQUARE) * mean_of(&|square| square)).max(f64::MIN_POSITIVE);
        let mean = mean_of(&|square| (floor + square).ln());
        let deviation = mean_of(&|square| ((floor + square).ln() - mean).powi(2)).sqrt().max(1e-6);
        let wanted = |sums: &Option<(f64, f64)>| {
            sums.map_or(0.0, |sums| ((floor + sums.0).ln() - mean) / deviation) as f32
        };
        Self {
            first_epoch,
            least_weight,
            strength: lambda * sums.iter().flatten().map(|sums| sums.1).sum::<f64>()
                / graph.vertices() as f64,
            wanted: sums.iter().map(wanted).collect(),
        }
    }

    /// Twin of `shaders/layout/radii.wgsl`.
    pub fn radii(&self, layout: &Layout<'_>, positions: &[f32], dimensions: usize) -> Vec<Radius> {
        let point = |vertex: usize| &positions[vertex * dimensions..][..dimensions];
        let radius = |vertex: usize| {
            let (mut squares, mut similarities) = (0.0, 0.0);
            let edges = layout.graph.edges_of(vertex).iter().take(MAX_WALK);
            for edge in edges.filter(|edge| edge.weight >= self.least_weight) {
                let square = TOUCHING + squared_distance(point(vertex), point(edge.to as usize));
                let similarity = (1.0 + layout.forces.scaled(square)).recip();
                (squares, similarities) = (squares + similarity * square, similarities + similarity);
            }
            let square: f32 = LEAST_SQUARE + squares / similarities.max(TOUCHING);
            Radius { square, log: square.ln(), closeness: 2.0 * similarities, wanted: self.wanted[vertex] }
        };
        (0..layout.graph.vertices()).into_par_iter().map(radius).collect()
    }

    pub fn moments(&self, radii: &[Radius]) -> Moments {
        let add = |a: [f64; 4], b: [f64; 4]| [0, 1, 2, 3].map(|index| a[index] + b[index]);
        let terms = |radius: &Radius| {
            let log = f64::from(radius.log);
            [1.0, log, log * log, log * f64::from(radius.wanted)]
        };
        let sums_of = |radii: &[Radius]| {
            radii.iter().filter(|radius| radius.closeness > 0.0).map(terms).fold([0.0; 4], add)
        };
        let parts: Vec<_> = radii.par_chunks(1 << 14).map(sums_of).collect();
        let [count, logs, squares, products] = parts.into_iter().fold([0.0; 4], add);
        let (count, mean) = (count.max(2.0), logs / count.max(1.0));
        let variance = (squares / count - mean * mean).max(0.0) + VARIANCE_SHIFT;
        Moments {
            mean: mean as f32,
            slope: (products / (count - 1.0) / variance) as f32,
            gain: (self.strength / variance.sqrt()) as f32,
        }
    }
}

impl Moments {
    /// The coefficient on the offset between an edge's ends. Twin of `density_force` in `shaders/layout/epoch.wgsl`.
    #[inline(always)]
    pub fn force(&self, ends: [Radius; 2], weight: f32, square: f32, forces: Forces) -> f32 {
        let scaled = forces.scaled(square);
        let (similarity, decay) = ((1.0 + scaled).recip(), forces.b * scaled / (1.0 + scaled));
        let share = |end: Radius| {
            (end.wanted - self.slope * (end.log - self.mean)) / end.closeness.max(TOUCHING)
                * ((1.0 - decay) / end.square + decay / square)
        };
        2.0 * self.gain / weight * similarity * (share(ends[0]) + share(ends[1]))
    }
}
