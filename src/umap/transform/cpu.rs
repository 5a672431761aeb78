//! The gradient descent of new rows on the CPU. The GPU's version is `shaders/layout/place_rows.wgsl`.
//!
//! One row's forces form a chain, each waiting for the last. So a block of rows moves in lockstep, with a SIMD lane for
//! each row. A lane goes through its own sampled edges, and is not affected by the other lanes.

use rayon::prelude::*;

use super::PlacementProblem;
use crate::linalg::{Matrix, vectorised};
use crate::umap::layout::{DISTANCE_EPSILON, Forces, GRADIENT_CLIP, is_sampled};
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::random;
use crate::util::ranges::range_chunks;

/// The work can be cancelled after each chunk of this many rows.
const CHUNK_ROWS: usize = 4096;
/// The number of rows that move in lockstep.
const LANES: usize = 64;

/// One pull along an edge, with what is needed to draw the negative samples that follow it.
#[derive(Clone, Copy, Default)]
struct SampledEdge {
    to: u32,
    /// The key of the row's random numbers in this epoch.
    epoch_key: u32,
    /// The counter of the first negative sample under `epoch_key`.
    first_sample: u32,
    learning_rate: f32,
}

/// The rows of a block, as they move.
struct Block {
    /// The positions of the block's rows, indexed by map axis and then by lane.
    positions: Vec<[f32; LANES]>,
    /// The offset of each row from the point that is pulling or pushing it, indexed as `positions` is.
    offsets: Vec<[f32; LANES]>,
    /// Each lane's learning rate, which is 0 if the lane has finished or has no row.
    learning_rates: [f32; LANES],
}

/// Moves `positions` through all epochs.
pub fn run(problem: &PlacementProblem<'_>, positions: &mut Matrix, monitor: &dyn Monitor) -> Result<()> {
    let rows = positions.rows();
    let dimensions = positions.columns();
    for chunk in range_chunks(0..rows, CHUNK_ROWS) {
        monitor.progress(Stage::Layout, chunk.start as f32 / rows as f32)?;
        let values = &mut positions.values_mut()[chunk.start * dimensions..chunk.end * dimensions];
        values.par_chunks_mut(LANES * dimensions).enumerate().for_each(|(block, points)| {
            vectorised(
                #[inline(always)]
                || optimise(problem, chunk.start + block * LANES, points),
            );
        });
    }
    Ok(())
}

/// Runs all epochs for up to `LANES` rows from `first_row` on, whose positions are `points`.
#[inline(always)]
fn optimise(problem: &PlacementProblem<'_>, first_row: usize, points: &mut [f32]) {
    let PlacementProblem { map, forces, .. } = *problem;
    let dimensions = map.columns();
    let mut block = Block {
        positions: vec![[0.0; LANES]; dimensions],
        offsets: vec![[0.0; LANES]; dimensions],
        learning_rates: [0.0; LANES],
    };
    for (index, &value) in points.iter().enumerate() {
        block.positions[index % dimensions][index / dimensions] = value;
    }
    let rows = first_row..first_row + points.len() / dimensions;
    let mut remaining_edges: Vec<_> = rows.map(|row| sampled_edges(problem, row).fuse()).collect();
    let mut edges = [SampledEdge::default(); LANES];
    loop {
        let mut is_finished = true;
        for (edge, remaining) in edges.iter_mut().zip(&mut remaining_edges) {
            let next = remaining.next();
            is_finished &= next.is_none();
            *edge = next.unwrap_or_default();
        }
        if is_finished {
            break;
        }
        block.learning_rates = edges.map(|edge| edge.learning_rate);
        block.apply_force(forces, Forces::attraction, map, &edges.map(|edge| edge.to));
        let mut others = [0; LANES];
        for sample in 0..forces.negative_sample_rate {
            for (other, edge) in others.iter_mut().zip(&edges) {
                let bits = random::draw(edge.epoch_key, edge.first_sample + sample);
                *other = random::below(bits, map.rows() as u32);
            }
            block.apply_force(forces, Forces::repulsion, map, &others);
        }
    }
    for (index, value) in points.iter_mut().enumerate() {
        *value = block.positions[index % dimensions][index / dimensions];
    }
}

/// The edges that pull `row`, through all epochs. Each epoch goes round the row's edges from a random one.
fn sampled_edges<'a>(
    problem: &'a PlacementProblem<'_>,
    row: usize,
) -> impl Iterator<Item = SampledEdge> + 'a {
    let PlacementProblem { k, forces, epochs, .. } = *problem;
    let edges = &problem.edges[row * k..][..k];
    (0..epochs).flat_map(move |epoch| {
        let epoch_key = random::draw(problem.keys[row], epoch as u32);
        let learning_rate = problem.initial_learning_rate * (1.0 - epoch as f32 / epochs as f32);
        let (later, first) = edges.split_at(random::below(epoch_key, k as u32) as usize);
        let steps = first.iter().chain(later).zip(0..);
        steps.filter(move |(edge, _)| is_sampled(edge.weight, epoch as f32)).map(move |(edge, step)| {
            SampledEdge {
                to: edge.to,
                epoch_key,
                first_sample: step * forces.negative_sample_rate,
                learning_rate,
            }
        })
    })
}

impl Block {
    /// Moves each lane by the `force` that its point in `others` exerts, which is `Forces::attraction` or
    /// `Forces::repulsion`.
    #[inline(always)]
    fn apply_force(
        &mut self,
        forces: Forces,
        force: impl Fn(&Forces, f32, f32) -> f32,
        map: &Matrix,
        others: &[u32; LANES],
    ) {
        let mut squared = [0.0; LANES];
        for (axis, (offsets, positions)) in self.offsets.iter_mut().zip(&self.positions).enumerate() {
            for lane in 0..LANES {
                offsets[lane] = map.values()[others[lane] as usize * map.columns() + axis];
            }
            for lane in 0..LANES {
                offsets[lane] = positions[lane] - offsets[lane];
                squared[lane] += offsets[lane] * offsets[lane];
            }
        }
        let mut coefficients = [0.0; LANES];
        for lane in 0..LANES {
            let squared = DISTANCE_EPSILON + squared[lane];
            coefficients[lane] = force(&forces, squared, forces.curve_term(squared));
        }
        for (positions, offsets) in self.positions.iter_mut().zip(&self.offsets) {
            for lane in 0..LANES {
                let gradient = (coefficients[lane] * offsets[lane]).clamp(-GRADIENT_CLIP, GRADIENT_CLIP);
                let learning_rate = self.learning_rates[lane];
                positions[lane] += if learning_rate > 0.0 { learning_rate * gradient } else { 0.0 };
            }
        }
    }
}
