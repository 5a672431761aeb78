//! Whether some rows hold together in the neighbour graph.

use crate::analysis::{NeighborGraph, Selection};

pub struct Cohesion {
    /// The share of the weight of its rows' edges that ends inside it.
    pub inside: f64,
    /// What as many rows, picked at random, would keep.
    pub by_chance: f64,
    /// The table rows outside it that the rest leads to, rising, each with its share of that rest.
    pub leads: Vec<(u32, f64)>,
}

impl Cohesion {
    /// `None` if no selected row has an edge.
    pub fn new(ground: &NeighborGraph, selection: &Selection) -> Option<Self> {
        let is_inside: Vec<bool> =
            (0..ground.vertices()).map(|vertex| selection.contains(ground.table_row(vertex))).collect();
        let members = || (0..ground.vertices()).filter(|&vertex| is_inside[vertex]);
        let (mut total, mut received) = (0.0, vec![0.0; ground.vertices()]);
        for edge in members().flat_map(|vertex| ground.fuzzy_set.graph.edges_of(vertex)) {
            total += f64::from(edge.weight);
            if !is_inside[edge.to as usize] {
                received[edge.to as usize] += f64::from(edge.weight);
            }
        }
        let outside: f64 = received.iter().sum();
        let reached = received.into_iter().enumerate().filter(|(_, weight)| *weight > 0.0);
        let mut leads: Vec<_> =
            reached.map(|(vertex, weight)| (ground.table_row(vertex) as u32, weight / outside)).collect();
        leads.sort_unstable_by_key(|lead| lead.0);
        (total > 0.0).then(|| Self {
            inside: 1.0 - outside / total,
            by_chance: (members().count() - 1) as f64 / (ground.vertices() - 1) as f64,
            leads,
        })
    }
}
