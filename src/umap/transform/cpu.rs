//! Twin of `shaders/layout/place_rows.wgsl`.

use rayon::prelude::*;

use super::Descent;
use crate::linalg::Matrix;
use crate::umap::layout::{Forces, fires};
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::random;
use crate::util::ranges::spans;

/// Between these, the work can be cancelled.
const ROUND_ROWS: usize = 2048;

pub fn run(descent: &Descent<'_>, positions: &mut Matrix, monitor: &dyn Monitor) -> Result<()> {
    let (rows, dimensions) = (positions.rows(), positions.columns());
    for round in spans(0..rows, ROUND_ROWS) {
        monitor.progress(Stage::Layout, round.start as f32 / rows as f32)?;
        let points = positions.values_mut()[round.start * dimensions..].par_chunks_mut(dimensions);
        points.zip(round).for_each(|(point, row)| descend(descent, row, point));
    }
    Ok(())
}

fn descend(descent: &Descent<'_>, row: usize, point: &mut [f32]) {
    let Descent { map, k, forces, epochs, .. } = *descent;
    for epoch in 0..epochs {
        let key = random::draw(descent.keys[row], epoch as u32);
        let (rate, first) =
            (descent.first_rate * (1.0 - epoch as f32 / epochs as f32), random::below(key, k as u32));
        for step in 0..k as u32 {
            let edge = descent.edges[row * k + (first + step) as usize % k];
            if fires(edge.weight, epoch as f32) {
                forces.nudge(Forces::attraction, point, map.row(edge.to as usize), rate);
                for drawn in step * forces.negatives..(step + 1) * forces.negatives {
                    let other = random::below(random::draw(key, drawn), map.rows() as u32);
                    forces.nudge(Forces::repulsion, point, map.row(other as usize), rate);
                }
            }
        }
    }
}
