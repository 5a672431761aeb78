//! The slowest modes of a connected graph, by Chebyshev-filtered subspace iteration.
//!
//! Lanczos needs fewer products, but also inner products after each of them. A polynomial filter is
//! a long run of sparse products and nothing else, which suits a GPU.

use rayon::prelude::*;

use super::{cpu, gpu};
use crate::gpu::Gpu;
use crate::linalg::eigen::RitzPairs;
use crate::linalg::{Matrix, inner_products};
use crate::umap::graph::Graph;
use crate::util::error::Result;

/// The kernels work on whole groups of this many columns.
pub const LANES: usize = 8;
pub const MAX_STEPS: usize = 1000;
const MAX_DEGREE: f64 = 100.0;
/// The log of how much one filter may amplify. More would drown the weaker modes in f32 rounding.
const MAX_GROWTH: f64 = 9.0;
/// The residual that is good enough, as a share of the band that the block spans, and at the least.
const TOLERANCE: (f64, f64) = (0.02, 1e-6);

/// next = scale * (graph * current - shift * current) - keep * previous
#[derive(Clone, Copy)]
pub struct Step {
    pub scale: f32,
    pub shift: f32,
    pub keep: f32,
}

/// A back end that holds the normalised graph.
pub trait Recurrence {
    /// The block after `steps`, with `previous` starting at zero. Calls `after_steps` now and then.
    fn run(
        &self,
        block: &Matrix,
        steps: &[Step],
        after_steps: &dyn Fn(usize) -> Result<()>,
    ) -> Result<Matrix>;
}

/// Spare vectors speed convergence.
pub fn block_width(dimensions: usize) -> usize {
    (dimensions + 4).next_multiple_of(LANES)
}

/// A block of the random walk's slowest non-trivial modes, or `None` if the first `dimensions` of them
/// do not settle. The graph must have more vertices than the block has columns.
pub fn modes(
    mut graph: Graph,
    dimensions: usize,
    key: u32,
    gpu: Option<&Gpu>,
    progress: &dyn Fn(f32) -> Result<()>,
) -> Result<Option<Matrix>> {
    let roots: Vec<f32> = (0..graph.vertices())
        .into_par_iter()
        .map(|vertex| graph.edges_of(vertex).iter().map(|edge| edge.weight).sum::<f32>().sqrt())
        .collect();
    graph.update(|vertex, edges| {
        edges.iter_mut().for_each(|edge| edge.weight /= roots[vertex] * roots[edge.to as usize])
    });
    let width = block_width(dimensions);
    let recurrence: Box<dyn Recurrence> = match gpu {
        Some(gpu) if gpu::fits(gpu, &graph, width) => Box::new(gpu::OnGpu::new(gpu, &graph)?),
        _ => Box::new(cpu::OnCpu(&graph)),
    };

    let trivial = Matrix::from_values(1, roots);
    let mut block = Matrix::noise(graph.vertices(), width, key);
    let mut steps_taken = 0;
    loop {
        remove_direction(&mut block, &trivial);
        let images = recurrence.run(&block, &[Step { scale: 1.0, shift: 0.0, keep: 0.0 }], &|_| Ok(()))?;
        let Some(pairs) = RitzPairs::new(&block, &images) else { return Ok(None) };
        let cut = pairs.values[width - 1];
        let tolerance = (TOLERANCE.0 * (1.0 - cut)).max(TOLERANCE.1);
        if (0..dimensions).all(|index| pairs.residual(index) <= tolerance) {
            let mut modes = pairs.vectors;
            let rows = modes.values_mut().par_chunks_mut(width).zip(trivial.values()).with_min_len(2048);
            rows.for_each(|(row, root)| row.iter_mut().for_each(|value| *value /= root));
            return Ok(Some(modes));
        }
        if steps_taken >= MAX_STEPS {
            return Ok(None);
        }
        let steps = chebyshev_filter(cut, MAX_STEPS - steps_taken);
        block = recurrence.run(&pairs.vectors, &steps, &|done| {
            progress(((steps_taken + done) as f32 / MAX_STEPS as f32).sqrt())
        })?;
        steps_taken += steps.len();
    }
}

/// The polynomial that stays within ±1 on the eigenvalues from -1 to `cut`, and grows fastest above.
fn chebyshev_filter(cut: f64, most_steps: usize) -> Vec<Step> {
    let cut = cut.clamp(-0.9, 1.0 - 1e-6);
    let (centre, radius) = ((cut - 1.0) / 2.0, (cut + 1.0) / 2.0);
    let degree = (MAX_GROWTH / ((1.0 - centre) / radius).acosh()).clamp(2.0, MAX_DEGREE) as usize;
    let step = |index| Step {
        scale: (if index == 0 { 1.0 } else { 2.0 } / radius) as f32,
        shift: centre as f32,
        keep: 1.0,
    };
    (0..degree.min(most_steps)).map(step).collect()
}

/// Takes the trivial eigenvector out of every column.
fn remove_direction(block: &mut Matrix, direction: &Matrix) {
    let shares = (inner_products(direction, block) / inner_products(direction, direction)[0]).cast::<f32>();
    let rows = block.values_mut().par_chunks_mut(shares.len()).zip(direction.values()).with_min_len(2048);
    rows.for_each(|(row, along)| {
        row.iter_mut().zip(shares.as_slice()).for_each(|(value, share)| *value -= share * along)
    });
}
