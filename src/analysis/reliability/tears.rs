//! The strong edges that the layout stretched furthest.

use rayon::prelude::*;

use crate::analysis::NeighborGraph;
use crate::linalg::{Matrix, squared_distance};
use crate::util::random;

const MOST_TEARS: usize = 150;
/// As a share of the largest weight.
const STRONG: f32 = 0.5;
/// An edge is torn if it is this many times as long as the median strong one.
const STRETCH: f32 = 8.0;
const SAMPLE_VERTICES: usize = 5000;

/// Pairs of table rows, the longest first. A faithful map has none.
pub fn tears(ground: &NeighborGraph, map: &Matrix) -> Vec<[usize; 2]> {
    let (map, least) =
        (&map.select_rows(&ground.neighbors.order.rows), STRONG * ground.fuzzy_set.largest_weight);
    let strong_edges = |vertex: usize| {
        let edges = ground
            .fuzzy_set
            .graph
            .edges_of(vertex)
            .iter()
            .filter(move |edge| edge.weight >= least && edge.to as usize > vertex);
        edges.map(move |edge| {
            (squared_distance(map.row(vertex), map.row(edge.to as usize)), [vertex, edge.to as usize])
        })
    };
    let sample = random::sample(ground.vertices(), SAMPLE_VERTICES)
        .into_iter()
        .flat_map(|vertex| strong_edges(vertex as usize));
    // Copies of a row share a place, and say nothing of how long edges are.
    let mut squares: Vec<f32> = sample.map(|edge| edge.0).filter(|&square| square > 0.0).collect();
    squares.sort_by(f32::total_cmp);
    let limit = squares.get(squares.len() / 2).map_or(0.0, |median| median * STRETCH * STRETCH);
    let mut torn: Vec<_> = (0..ground.vertices())
        .into_par_iter()
        .flat_map_iter(strong_edges)
        .filter(|edge| edge.0 > limit)
        .collect();
    torn.par_sort_by(|a, b| b.0.total_cmp(&a.0));
    torn.into_iter().take(MOST_TEARS).map(|(_, ends)| ends.map(|vertex| ground.table_row(vertex))).collect()
}
