//! The spectral embedding's sparse products on the CPU. The GPU's version is
//! `shaders/init/chebyshev_step.wgsl`.

use rayon::prelude::*;

use super::spectral::{LANES, Recurrence, RecurrenceStep};
use crate::linalg::Matrix;
use crate::umap::graph::Graph;
use crate::util::error::Result;

const BAND_ROWS: usize = 1024;

/// Runs the recurrence on all cores.
pub struct CpuRecurrence<'a>(pub &'a Graph);

impl Recurrence for CpuRecurrence<'_> {
    fn run(
        &self,
        block: &Matrix,
        steps: &[RecurrenceStep],
        progress: &dyn Fn(usize) -> Result<()>,
    ) -> Result<Matrix> {
        let groups = block.columns() / LANES;
        let simd = pulp::Arch::new();
        let mut current = block.clone();
        let mut previous = Matrix::zeros(block.rows(), block.columns());
        for (done, &step) in steps.iter().enumerate() {
            progress(done)?;
            let input = current.values().as_chunks().0;
            let bands =
                previous.values_mut().as_chunks_mut().0.par_chunks_mut(BAND_ROWS * groups).enumerate();
            bands.for_each(|(band, out)| {
                simd.dispatch(BandStep {
                    graph: self.0,
                    step,
                    groups,
                    first_vertex: band * BAND_ROWS,
                    input,
                    out,
                })
            });
            std::mem::swap(&mut current, &mut previous);
        }
        Ok(current)
    }
}

/// One step of the recurrence, for a band of consecutive vertices.
struct BandStep<'a> {
    graph: &'a Graph,
    step: RecurrenceStep,
    /// How many groups of `LANES` columns a row has.
    groups: usize,
    first_vertex: usize,
    /// The current block, for all vertices.
    input: &'a [[f32; LANES]],
    /// The band's rows of the previous block, which the next block overwrites.
    out: &'a mut [[f32; LANES]],
}

impl pulp::WithSimd for BandStep<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) {
        let Self { graph, step, groups, first_vertex, input, out } = self;
        for (vertex, row) in (first_vertex..).zip(out.chunks_exact_mut(groups)) {
            for (group, out) in row.iter_mut().enumerate() {
                let mut sum = [0.0; LANES];
                for edge in graph.edges_of(vertex) {
                    let other = input[edge.to as usize * groups + group];
                    for lane in 0..LANES {
                        sum[lane] += edge.weight * other[lane];
                    }
                }
                let (this, mut next) = (input[vertex * groups + group], *out);
                for lane in 0..LANES {
                    next[lane] =
                        step.scale * (sum[lane] - step.shift * this[lane]) - step.previous_scale * next[lane];
                }
                *out = next;
            }
        }
    }
}
