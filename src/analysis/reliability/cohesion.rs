//! Measures whether the selected rows form a group of their own in the neighbour graph.

use crate::analysis::{NeighborGraph, Selection};

/// How much of the edge weight of a selection stays within it, and where the rest goes.
pub struct Cohesion {
    /// The fraction of the selected rows' edge weight that ends at selected rows.
    pub internal_fraction: f64,
    /// The fraction that would stay within a random selection of the same size.
    pub fraction_by_chance: f64,
    /// The unselected table rows that have edges from the selection, in ascending order, each with its fraction of
    /// the weight that leaves the selection.
    pub outside_neighbors: Vec<(u32, f64)>,
}

impl Cohesion {
    /// `None` if no selected row has an edge.
    pub fn new(graph: &NeighborGraph, selection: &Selection) -> Option<Self> {
        let is_selected: Vec<bool> =
            (0..graph.vertices()).map(|vertex| selection.contains(graph.table_row(vertex))).collect();
        let members = || (0..graph.vertices()).filter(|&vertex| is_selected[vertex]);
        let mut total_weight = 0.0;
        let mut weight_received = vec![0.0; graph.vertices()];
        for edge in members().flat_map(|vertex| graph.fuzzy_set.graph.edges_of(vertex)) {
            total_weight += f64::from(edge.weight);
            if !is_selected[edge.to as usize] {
                weight_received[edge.to as usize] += f64::from(edge.weight);
            }
        }
        let leaving_weight: f64 = weight_received.iter().sum();
        let reached = weight_received.into_iter().enumerate().filter(|(_, weight)| *weight > 0.0);
        let mut leads: Vec<_> = reached
            .map(|(vertex, weight)| (graph.table_row(vertex) as u32, weight / leaving_weight))
            .collect();
        leads.sort_unstable_by_key(|&(row, _)| row);
        (total_weight > 0.0).then(|| Self {
            internal_fraction: 1.0 - leaving_weight / total_weight,
            fraction_by_chance: (members().count() - 1) as f64 / (graph.vertices() - 1) as f64,
            outside_neighbors: leads,
        })
    }
}
