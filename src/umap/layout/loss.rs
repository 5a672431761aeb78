//! Estimates UMAP's loss on a fixed sample of edges, for the plot of a run's progress.

use super::LayoutProblem;
use super::forces::{DISTANCE_EPSILON, Forces};
use crate::linalg::{Matrix, squared_distance};
use crate::util::random;

const SAMPLE_EDGES: u32 = 4096;

/// A sample of edges, each with one negative sample. The same sample serves every epoch, so the curve shows the map's
/// progress and not the sampler's noise.
pub struct LossSample {
    triplets: Vec<Triplet>,
    forces: Forces,
}

/// An edge and a negative sample, as rows of the matrix.
struct Triplet {
    row: usize,
    neighbor: usize,
    negative: usize,
    weight: f32,
}

impl LossSample {
    pub fn new(problem: &LayoutProblem<'_>) -> Self {
        let graph = problem.graph;
        let row_of = |vertex: usize| problem.order.rows[vertex] as usize;
        let draw_triplet = |index| {
            let edge_index = (random::draw(1, index) as usize).checked_rem(graph.edges.len())?;
            let source = graph.source_of(edge_index);
            let edge = graph.edges[edge_index];
            let negative = random::draw(2, index) as usize % graph.vertices();
            (negative != source).then(|| Triplet {
                row: row_of(source),
                neighbor: row_of(edge.to as usize),
                negative: row_of(negative),
                weight: edge.weight,
            })
        };
        Self { triplets: (0..SAMPLE_EDGES).filter_map(draw_triplet).collect(), forces: problem.forces }
    }

    /// The mean cross-entropy of one sampled edge with its negative samples. `positions` are by row.
    pub fn loss(&self, positions: &Matrix) -> f32 {
        let squared = |a: usize, b: usize| squared_distance(positions.row(a), positions.row(b));
        // Each edge pulls twice, once from each end.
        let repulsion_weight = self.forces.repulsion_strength * self.forces.negative_sample_rate as f32 / 2.0;
        let mut total = 0.0;
        let mut total_weight = f32::MIN_POSITIVE;
        for &Triplet { row, neighbor, negative, weight } in &self.triplets {
            let attraction = self.forces.curve_term(squared(row, neighbor) + DISTANCE_EPSILON).ln_1p();
            let repulsion = self.forces.curve_term(squared(row, negative) + 0.001).recip().ln_1p();
            total += weight * (attraction + repulsion_weight * repulsion);
            total_weight += weight;
        }
        total / total_weight
    }
}
