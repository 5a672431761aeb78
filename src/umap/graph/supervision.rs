//! Supervised UMAP, as in umap-learn: edges between rows with different targets are weakened, and then each
//! vertex's weights are scaled so that its strongest edge is 1 again.
//!
//! This runs on the CPU, since it is one pass over edges that the host holds anyway. Unlike in umap-learn, a
//! row with many ties in a numeric target takes as neighbours the ties next to it in a shuffled order. If all
//! ties listed the same few rows, those rows would become hubs.

use rayon::prelude::*;

use super::{Edge, FuzzySet, FuzzySetParams, Graph, GraphChunk, cpu, mean_distance};
use crate::gpu::Gpu;
use crate::umap::Permutation;
use crate::umap::neighbors::Neighbors;
use crate::util::error::Result;
use crate::util::progress::Monitor;

/// The distance between an unlabelled row and any other: umap-learn's `unknown_dist`.
const UNKNOWN_DISTANCE: f64 = 1.0;
/// The distance between different categories at a target weight of 0: umap-learn's `far_dist`.
const FAR_DISTANCE: f64 = 2.5;

/// The target that supervises a graph.
pub struct VertexTargets {
    /// Each vertex's number or category code. NaN marks an unlabelled vertex.
    pub values: Vec<f64>,
    pub are_categories: bool,
    /// umap-learn's `target_weight`, from 0 to 1.
    pub weight: f64,
}

/// The graph `unsupervised`, reweighted by `targets`. A numeric target gets a graph of its own, of `k`
/// neighbours. `gpu` only receives the result.
pub fn supervised(
    unsupervised: &FuzzySet,
    targets: &VertexTargets,
    k: usize,
    gpu: Option<&Gpu>,
    monitor: &dyn Monitor,
) -> Result<FuzzySet> {
    let weakened = if targets.are_categories {
        categorical_intersection(&unsupervised.graph, targets)
    } else {
        let params = FuzzySetParams { k, local_connectivity: 1.0, mix_ratio: 1.0 };
        let nearest = target_neighbors(&targets.values, k);
        // As in umap-learn, the target's own graph stays directed.
        let (arcs, _) = cpu::memberships(&nearest, params, mean_distance(&nearest, k), monitor)?;
        let target_graph = Graph::collect(nearest.vertices(), |vertex| {
            arcs[vertex * (k - 1)..][..k - 1]
                .iter()
                .filter_map(|arc| edge_unless_zero(arc.to, arc.weight.into()))
        });
        general_intersection(&unsupervised.graph, &target_graph, targets.weight)
    };
    let graph = reset_local_connectivity(weakened);
    let chunks = gpu.map(|gpu| GraphChunk::split(&graph, gpu)).unwrap_or_default();
    Ok(FuzzySet::new(graph, Vec::new(), chunks))
}

/// An edge, unless its weight is too small for a normal f32.
fn edge_unless_zero(to: u32, weight: f64) -> Option<Edge> {
    Some(Edge { to, weight: weight as f32 }).filter(|edge| edge.weight >= f32::MIN_POSITIVE)
}

/// Weakens the edges between different categories, and those of unlabelled vertices.
fn categorical_intersection(graph: &Graph, targets: &VertexTargets) -> Graph {
    let unknown = (-UNKNOWN_DISTANCE).exp();
    let far = (-FAR_DISTANCE / (1.0 - targets.weight)).exp();
    Graph::collect(graph.vertices(), |vertex| {
        graph.edges_of(vertex).iter().filter_map(move |edge| {
            let factor = match targets.values[vertex].partial_cmp(&targets.values[edge.to as usize]) {
                None => unknown,
                Some(std::cmp::Ordering::Equal) => 1.0,
                Some(_) => far,
            };
            edge_unless_zero(edge.to, f64::from(edge.weight) * factor)
        })
    })
}

/// Each vertex's `k` nearest neighbours by a numeric target. In one dimension, sorting finds them.
fn target_neighbors(values: &[f64], k: usize) -> Neighbors {
    let mut sorted: Vec<u32> =
        (0..values.len() as u32).filter(|&vertex| !values[vertex as usize].is_nan()).collect();
    sorted.par_sort_by(|&a, &b| values[a as usize].total_cmp(&values[b as usize]));
    let mut ranks = vec![None; values.len()];
    for (rank, &vertex) in sorted.iter().enumerate() {
        ranks[vertex as usize] = Some(rank);
    }
    let value_at = |rank: usize| values[sorted[rank] as usize];
    let range =
        sorted.len().checked_sub(1).map_or(0.0, |last| value_at(last) - value_at(0)).max(f64::MIN_POSITIVE);
    Neighbors::from_candidates(Permutation::new((0..values.len() as u32).collect()), k, |vertex| {
        let Some(own_rank) = ranks[vertex] else { return Vec::new().into_iter() };
        let distance = |rank: usize| ((value_at(rank) - value_at(own_rank)).abs() / range) as f32;
        let mut candidates = Vec::from_iter(own_rank.saturating_sub(k)..sorted.len().min(own_rank + k));
        candidates.sort_by_key(|&rank| (distance(rank).to_bits(), rank.abs_diff(own_rank)));
        candidates
            .into_iter()
            .take(k)
            .map(|rank| (sorted[rank], distance(rank)))
            .collect::<Vec<_>>()
            .into_iter()
    })
}

/// The weighted fuzzy intersection of two graphs, as in umap-learn's `general_simplicial_set_intersection`.
/// An edge that one graph lacks counts there as very weak.
fn general_intersection(data_graph: &Graph, target_graph: &Graph, weight: f64) -> Graph {
    let floor = |graph: &Graph| {
        let weakest = graph.edges.par_iter().map(|edge| edge.weight).reduce(|| 1.0, f32::min);
        (f64::from(weakest) / 2.0).max(1e-8)
    };
    let floors = [floor(data_graph), floor(target_graph).min(1e-4)];
    let powers = if weight < 0.5 { [1.0, weight / (1.0 - weight)] } else { [(1.0 - weight) / weight, 1.0] };
    Graph::collect(data_graph.vertices(), |vertex| {
        Edge::merged(data_graph.edges_of(vertex), target_graph.edges_of(vertex)).filter_map(
            |(to, weights)| {
                let weights = weights.map(f64::from);
                let factor = |side: usize| {
                    let base = if weights[side] > 0.0 { weights[side] } else { floors[side] };
                    base.powf(powers[side])
                };
                let is_weak_in_both = weights[0] <= floors[0] && weights[1] <= floors[1];
                edge_unless_zero(
                    to,
                    if is_weak_in_both { weights[0] + weights[1] } else { factor(0) * factor(1) },
                )
            },
        )
    })
}

/// Scales each vertex's weights so that the strongest is 1, and makes the graph symmetric again.
fn reset_local_connectivity(mut arcs: Graph) -> Graph {
    arcs.update(|_, arcs| {
        let strongest = arcs.iter().map(|arc| arc.weight).fold(0.0, f32::max);
        for arc in arcs {
            arc.weight /= strongest;
        }
    });
    cpu::symmetrise(arcs.vertices(), |vertex| arcs.edges_of(vertex), 1.0)
}
