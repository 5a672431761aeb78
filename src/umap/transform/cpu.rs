//! The gradient descent of new rows on the CPU. The GPU's version is `shaders/layout/place_rows.wgsl`.

use rayon::prelude::*;

use super::PlacementProblem;
use crate::linalg::Matrix;
use crate::umap::layout::{Forces, is_sampled};
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::random;
use crate::util::ranges::range_chunks;

/// The work can be cancelled after each chunk of this many rows.
const CHUNK_ROWS: usize = 2048;

/// Moves `positions` through all epochs.
pub fn run(problem: &PlacementProblem<'_>, positions: &mut Matrix, monitor: &dyn Monitor) -> Result<()> {
    let rows = positions.rows();
    let dimensions = positions.columns();
    for chunk in range_chunks(0..rows, CHUNK_ROWS) {
        monitor.progress(Stage::Layout, chunk.start as f32 / rows as f32)?;
        let points = positions.values_mut()[chunk.start * dimensions..].par_chunks_mut(dimensions);
        points.zip(chunk).for_each(|(point, row)| optimise(problem, row, point));
    }
    Ok(())
}

/// Runs all epochs for one row.
fn optimise(problem: &PlacementProblem<'_>, row: usize, point: &mut [f32]) {
    let PlacementProblem { map, k, forces, epochs, .. } = *problem;
    for epoch in 0..epochs {
        let key = random::draw(problem.keys[row], epoch as u32);
        let learning_rate = problem.initial_learning_rate * (1.0 - epoch as f32 / epochs as f32);
        let first_edge = random::below(key, k as u32);
        for step in 0..k as u32 {
            let edge = problem.edges[row * k + (first_edge + step) as usize % k];
            if is_sampled(edge.weight, epoch as f32) {
                forces.apply_force(Forces::attraction, point, map.row(edge.to as usize), learning_rate);
                for sample in step * forces.negative_sample_rate..(step + 1) * forces.negative_sample_rate {
                    let other = random::below(random::draw(key, sample), map.rows() as u32);
                    forces.apply_force(Forces::repulsion, point, map.row(other as usize), learning_rate);
                }
            }
        }
    }
}
