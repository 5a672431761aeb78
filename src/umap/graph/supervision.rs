//! Shapes the graph by a target, as umap-learn does: edges between unlike targets are weakened, and then
//! each vertex's strongest edge is brought back to 1.
//!
//! This is one pass over the edges, which the host holds anyway. Departing from umap-learn, rows with equal
//! numbers list those next to them in a shuffled order; listing the same few would make hubs of those.

use rayon::prelude::*;

use super::{Edge, Fuzziness, FuzzySet, Graph, Part, cpu, mean_distance};
use crate::gpu::Gpu;
use crate::umap::Permutation;
use crate::umap::neighbors::Neighbors;
use crate::util::error::Result;
use crate::util::progress::Monitor;

/// How far an unlabelled row is from any label, and two labels from each other at a weight of 0.
const UNKNOWN_DISTANCE: f64 = 1.0;
const FAR_DISTANCE: f64 = 2.5;

/// By vertex, and NaN where there is none.
pub struct Labels {
    pub values: Vec<f64>,
    pub are_categories: bool,
    pub weight: f64,
}

pub fn supervised(
    plain: &FuzzySet,
    labels: &Labels,
    k: usize,
    gpu: Option<&Gpu>,
    monitor: &dyn Monitor,
) -> Result<FuzzySet> {
    let weakened = if labels.are_categories {
        by_categories(&plain.graph, labels)
    } else {
        let fuzziness = Fuzziness { k, local_connectivity: 1.0, mix_ratio: 1.0 };
        let nearest = nearest_numbers(&labels.values, k);
        // As in umap-learn, the target's own graph stays directed.
        let arcs = cpu::memberships(&nearest, fuzziness, mean_distance(&nearest, k), monitor)?.0;
        let of_target = Graph::collect(nearest.vertices(), |vertex| {
            arcs[vertex * (k - 1)..][..k - 1].iter().filter_map(|arc| weighed(arc.to, arc.weight.into()))
        });
        intersection(&plain.graph, &of_target, labels.weight)
    };
    let graph = with_local_connectivity(weakened);
    let parts = gpu.map(|gpu| Part::all_of(&graph, gpu)).unwrap_or_default();
    Ok(FuzzySet::new(graph, Vec::new(), parts))
}

fn weighed(to: u32, weight: f64) -> Option<Edge> {
    Some(Edge { to, weight: weight as f32 }).filter(|edge| edge.weight >= f32::MIN_POSITIVE)
}

fn by_categories(graph: &Graph, labels: &Labels) -> Graph {
    let [unknown, far] =
        [UNKNOWN_DISTANCE, FAR_DISTANCE / (1.0 - labels.weight)].map(|distance| (-distance).exp());
    Graph::collect(graph.vertices(), |vertex| {
        graph.edges_of(vertex).iter().filter_map(move |edge| {
            let factor = match labels.values[vertex].partial_cmp(&labels.values[edge.to as usize]) {
                None => unknown,
                Some(std::cmp::Ordering::Equal) => 1.0,
                Some(_) => far,
            };
            weighed(edge.to, f64::from(edge.weight) * factor)
        })
    })
}

/// On a line, a sort finds them.
fn nearest_numbers(values: &[f64], k: usize) -> Neighbors {
    let mut sorted: Vec<u32> =
        (0..values.len() as u32).filter(|&vertex| !values[vertex as usize].is_nan()).collect();
    sorted.par_sort_by(|&a, &b| values[a as usize].total_cmp(&values[b as usize]));
    let mut places = vec![None; values.len()];
    sorted.iter().enumerate().for_each(|(place, &vertex)| places[vertex as usize] = Some(place));
    let value_at = |place: usize| values[sorted[place] as usize];
    let range =
        sorted.len().checked_sub(1).map_or(0.0, |last| value_at(last) - value_at(0)).max(f64::MIN_POSITIVE);
    Neighbors::listed(Permutation::new((0..values.len() as u32).collect()), k, |vertex| {
        let Some(own) = places[vertex] else { return Vec::new().into_iter() };
        let gap = |place: usize| ((value_at(place) - value_at(own)).abs() / range) as f32;
        let mut near = Vec::from_iter(own.saturating_sub(k)..sorted.len().min(own + k));
        near.sort_by_key(|&place| (gap(place).to_bits(), place.abs_diff(own)));
        near.into_iter().take(k).map(|place| (sorted[place], gap(place))).collect::<Vec<_>>().into_iter()
    })
}

/// An edge that one graph lacks counts there as very weak.
fn intersection(of_data: &Graph, of_target: &Graph, weight: f64) -> Graph {
    let floor = |graph: &Graph| {
        (f64::from(graph.edges.par_iter().map(|edge| edge.weight).reduce(|| 1.0, f32::min)) / 2.0).max(1e-8)
    };
    let floors = [floor(of_data), floor(of_target).min(1e-4)];
    let powers = if weight < 0.5 { [1.0, weight / (1.0 - weight)] } else { [(1.0 - weight) / weight, 1.0] };
    Graph::collect(of_data.vertices(), |vertex| {
        Edge::merged(of_data.edges_of(vertex), of_target.edges_of(vertex)).filter_map(|(to, weights)| {
            let weights = weights.map(f64::from);
            let factor = |side: usize| {
                if weights[side] > 0.0 { weights[side] } else { floors[side] }.powf(powers[side])
            };
            let is_faint = weights[0] <= floors[0] && weights[1] <= floors[1];
            weighed(to, if is_faint { weights[0] + weights[1] } else { factor(0) * factor(1) })
        })
    })
}

fn with_local_connectivity(mut arcs: Graph) -> Graph {
    arcs.update(|_, arcs| {
        let strongest = arcs.iter().map(|arc| arc.weight).fold(0.0, f32::max);
        arcs.iter_mut().for_each(|arc| arc.weight /= strongest);
    });
    cpu::united(arcs.vertices(), |vertex| arcs.edges_of(vertex), 1.0)
}
