//! The spectral embedding of a connected graph: the leading eigenvectors of its normalised adjacency matrix,
//! which are those of the normalised Laplacian's smallest eigenvalues.
//!
//! They are found by Chebyshev-filtered subspace iteration, on a block of vectors. Lanczos needs fewer
//! products, but also inner products after each of them. A polynomial filter is a long run of sparse products
//! and nothing else, which suits a GPU.

use rayon::prelude::*;

use super::{cpu, gpu};
use crate::gpu::Gpu;
use crate::linalg::eigen::RitzPairs;
use crate::linalg::{Matrix, inner_products};
use crate::umap::graph::Graph;
use crate::util::error::Result;

/// The kernels work on whole groups of this many columns.
pub const LANES: usize = 8;
/// A vertex's edges are summed in segments of this many, and then the segments are. One running f32 sum over a
/// hub's edges would be wrong by more than the gaps between the eigenvalues, and the iteration would not converge.
pub const SEGMENT_EDGES: usize = 256;
/// The iteration gives up after this many filter steps, each of which is one sparse product.
pub const MAX_STEPS: usize = 1000;
/// The highest degree of one filter polynomial.
const MAX_DEGREE: f64 = 100.0;
/// The log of how much one filter may amplify. More would drown the weaker eigenvectors in f32 rounding.
const MAX_GROWTH: f64 = 9.0;
/// The residual that counts as converged, as a share of the range of eigenvalues that the block spans.
const RELATIVE_TOLERANCE: f64 = 0.02;
/// A residual this small always counts as converged.
const MIN_TOLERANCE: f64 = 1e-6;
/// A residual that no longer falls consists of rounding errors, and counts as converged within this many tolerances.
const STALLED_TOLERANCE_FACTOR: f64 = 5.0;

/// The coefficients of `next = scale * (graph * current - shift * current) - previous_scale * previous`.
#[derive(Clone, Copy)]
pub struct RecurrenceStep {
    pub scale: f32,
    pub shift: f32,
    pub previous_scale: f32,
}

impl RecurrenceStep {
    /// The step that is a plain product with the graph.
    pub const PRODUCT: Self = Self { scale: 1.0, shift: 0.0, previous_scale: 0.0 };
}

/// Runs recurrence steps with the normalised graph, on the CPU or on the GPU.
pub trait Recurrence {
    /// Replaces `block` with the block after `steps`, the first of which must ignore `previous`, and `images` with
    /// the product of the graph and that block. Calls `progress` now and then with the number of steps done.
    fn run(
        &mut self,
        block: &mut Matrix,
        images: &mut Matrix,
        steps: &[RecurrenceStep],
        progress: &dyn Fn(usize) -> Result<()>,
    ) -> Result<()>;
}

/// How many vectors are iterated for a map of `dimensions`. The extra ones speed convergence.
pub fn block_width(dimensions: usize) -> usize {
    (dimensions + 4).next_multiple_of(LANES)
}

/// A block of the leading non-trivial eigenvectors of the random walk on `graph`, or `None` if the first
/// `dimensions` of them do not converge. The graph must have more vertices than the block has columns.
pub fn eigenvectors(
    mut graph: Graph,
    dimensions: usize,
    key: u32,
    gpu: Option<&Gpu>,
    progress: &dyn Fn(f32) -> Result<()>,
) -> Result<Option<Matrix>> {
    let sqrt_degrees: Vec<f32> = (0..graph.vertices())
        .into_par_iter()
        .map(|vertex| {
            graph.edges_of(vertex).iter().map(|edge| f64::from(edge.weight)).sum::<f64>().sqrt() as f32
        })
        .collect();
    graph.update(|vertex, edges| {
        for edge in edges {
            edge.weight /= sqrt_degrees[vertex] * sqrt_degrees[edge.to as usize];
        }
    });
    let width = block_width(dimensions);
    let mut recurrence: Box<dyn Recurrence> = match gpu {
        Some(gpu) if gpu::fits(gpu, &graph, width) => Box::new(gpu::GpuRecurrence::new(gpu, &graph, width)?),
        _ => Box::new(cpu::CpuRecurrence(&graph)),
    };

    // The leading eigenvector is known, and says nothing about the layout.
    let trivial = Matrix::from_values(1, sqrt_degrees);
    let mut block = Matrix::noise(graph.vertices(), width, key);
    let mut images = Matrix::zeros(graph.vertices(), width);
    let mut steps = Vec::new();
    let mut steps_taken = 0;
    let mut previous_residual = f64::INFINITY;
    loop {
        recurrence.run(&mut block, &mut images, &steps, &|done| {
            progress(((steps_taken + done) as f32 / MAX_STEPS as f32).sqrt())
        })?;
        steps_taken += steps.len();
        remove_direction(&mut block, &trivial);
        remove_direction(&mut images, &trivial);
        let Some(pairs) = RitzPairs::new(block, images) else { return Ok(None) };
        let cutoff = pairs.values[width - 1];
        let tolerance = (RELATIVE_TOLERANCE * (1.0 - cutoff)).max(MIN_TOLERANCE);
        let residual = (0..dimensions).map(|index| pairs.residual(index)).fold(0.0, f64::max);
        let has_stalled = residual >= std::mem::replace(&mut previous_residual, residual);
        if residual <= tolerance || (has_stalled && residual <= STALLED_TOLERANCE_FACTOR * tolerance) {
            let mut eigenvectors = pairs.vectors;
            let rows =
                eigenvectors.values_mut().par_chunks_mut(width).zip(trivial.values()).with_min_len(2048);
            rows.for_each(|(row, sqrt_degree)| row.iter_mut().for_each(|value| *value /= sqrt_degree));
            return Ok(Some(eigenvectors));
        }
        if steps_taken >= MAX_STEPS {
            return Ok(None);
        }
        steps = chebyshev_filter(cutoff, MAX_STEPS - steps_taken);
        block = pairs.vectors;
        images = pairs.images;
    }
}

/// The polynomial that stays within ±1 on the eigenvalues from -1 to `cutoff`, and grows fastest above.
fn chebyshev_filter(cutoff: f64, max_steps: usize) -> Vec<RecurrenceStep> {
    let cutoff = cutoff.clamp(-0.9, 1.0 - 1e-6);
    let (centre, radius) = ((cutoff - 1.0) / 2.0, (cutoff + 1.0) / 2.0);
    let degree = (MAX_GROWTH / ((1.0 - centre) / radius).acosh()).clamp(2.0, MAX_DEGREE) as usize;
    let step = |index| RecurrenceStep {
        scale: (if index == 0 { 1.0 } else { 2.0 } / radius) as f32,
        shift: centre as f32,
        previous_scale: if index == 0 { 0.0 } else { 1.0 },
    };
    (0..degree.min(max_steps)).map(step).collect()
}

/// Makes every column of `block` orthogonal to `direction`.
fn remove_direction(block: &mut Matrix, direction: &Matrix) {
    let coefficients =
        (inner_products(direction, block) / inner_products(direction, direction)[0]).cast::<f32>();
    let rows =
        block.values_mut().par_chunks_mut(coefficients.len()).zip(direction.values()).with_min_len(2048);
    rows.for_each(|(row, along)| {
        row.iter_mut()
            .zip(coefficients.as_slice())
            .for_each(|(value, coefficient)| *value -= coefficient * along)
    });
}
