//! An estimate of the loss that the layout descends.

use super::Layout;
use super::forces::{Forces, TOUCHING};
use crate::linalg::{Matrix, squared_distance};
use crate::util::random;

const EDGES: u32 = 4096;

/// The same edges and negatives serve every epoch, so the curve shows the map's progress and not
/// the sampler's noise.
pub struct LossSample {
    /// A row, its neighbour, a random other, and the edge's weight.
    triples: Vec<([usize; 3], f32)>,
    forces: Forces,
}

impl LossSample {
    pub fn new(layout: &Layout<'_>) -> Self {
        let graph = layout.graph;
        let triple = |index| {
            let slot = (random::draw(1, index) as usize).checked_rem(graph.edges.len())?;
            let (from, edge) = (graph.source_of(slot), graph.edges[slot]);
            let other = random::draw(2, index) as usize % graph.vertices();
            (other != from).then_some((
                [from, edge.to as usize, other].map(|vertex| layout.order.rows[vertex] as usize),
                edge.weight,
            ))
        };
        Self { triples: (0..EDGES).filter_map(triple).collect(), forces: layout.forces }
    }

    /// The mean cross-entropy of one firing of an edge: its pull and its pushes.
    pub fn loss(&self, positions: &Matrix) -> f32 {
        let square = |a: usize, b: usize| squared_distance(positions.row(a), positions.row(b));
        // Each edge pulls twice, once from each end.
        let pushes = self.forces.repulsion * self.forces.negatives as f32 / 2.0;
        let (mut total, mut weights) = (0.0, f32::MIN_POSITIVE);
        for &([from, to, other], weight) in &self.triples {
            let pull = self.forces.scaled(square(from, to) + TOUCHING).ln_1p();
            let push = self.forces.scaled(square(from, other) + 0.001).recip().ln_1p();
            total += weight * (pull + pushes * push);
            weights += weight;
        }
        total / weights
    }
}
