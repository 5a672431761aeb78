//! Finds tears: strong edges of the neighbour graph that the layout stretched far beyond their usual length.

use rayon::prelude::*;

use crate::analysis::NeighborGraph;
use crate::linalg::{Matrix, squared_distance};
use crate::util::random;

const MAX_TEARS: usize = 150;
/// An edge is strong if it has at least this fraction of the largest weight.
const STRONG_WEIGHT_FRACTION: f32 = 0.5;
/// A strong edge is torn if it is more than this many times as long as the median strong edge.
const TORN_LENGTH_RATIO: f32 = 8.0;
/// The median length is estimated from the edges of this many vertices.
const SAMPLE_VERTICES: usize = 5000;

struct MapEdge {
    vertices: [usize; 2],
    squared_length: f32,
}

/// The torn edges as pairs of table rows, the longest first. A faithful map has none.
pub fn tears(graph: &NeighborGraph, map: &Matrix) -> Vec<[usize; 2]> {
    let positions = &map.select_rows(&graph.search.neighbors.order.rows);
    let min_weight = STRONG_WEIGHT_FRACTION * graph.fuzzy_set.largest_weight;
    // Each edge is listed once, at its lower vertex.
    let strong_edges = |vertex: usize| {
        let edges = graph.fuzzy_set.graph.edges_of(vertex).iter();
        edges.filter(move |edge| edge.weight >= min_weight && edge.to as usize > vertex).map(move |edge| {
            MapEdge {
                vertices: [vertex, edge.to as usize],
                squared_length: squared_distance(positions.row(vertex), positions.row(edge.to as usize)),
            }
        })
    };
    let mut squared_lengths: Vec<f32> = random::sample(graph.vertices(), SAMPLE_VERTICES)
        .into_iter()
        .flat_map(|vertex| strong_edges(vertex as usize))
        .map(|edge| edge.squared_length)
        // Duplicate rows share a position, and say nothing about how long edges usually are.
        .filter(|&squared_length| squared_length > 0.0)
        .collect();
    squared_lengths.sort_by(f32::total_cmp);
    let median = squared_lengths.get(squared_lengths.len() / 2).copied().unwrap_or(0.0);
    let squared_limit = median * TORN_LENGTH_RATIO * TORN_LENGTH_RATIO;
    let mut torn: Vec<MapEdge> = (0..graph.vertices())
        .into_par_iter()
        .flat_map_iter(strong_edges)
        .filter(|edge| edge.squared_length > squared_limit)
        .collect();
    torn.par_sort_by(|a, b| b.squared_length.total_cmp(&a.squared_length));
    torn.into_iter().take(MAX_TEARS).map(|edge| edge.vertices.map(|vertex| graph.table_row(vertex))).collect()
}
