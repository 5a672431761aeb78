//! Twin of `shaders/init/chebyshev_step.wgsl`.

use rayon::prelude::*;

use super::spectral::{LANES, Recurrence, Step};
use crate::linalg::Matrix;
use crate::umap::graph::Graph;
use crate::util::error::Result;

const BAND_ROWS: usize = 1024;

pub struct OnCpu<'a>(pub &'a Graph);

impl Recurrence for OnCpu<'_> {
    fn run(
        &self,
        block: &Matrix,
        steps: &[Step],
        after_steps: &dyn Fn(usize) -> Result<()>,
    ) -> Result<Matrix> {
        let (groups, simd) = (block.columns() / LANES, pulp::Arch::new());
        let (mut current, mut previous) = (block.clone(), Matrix::zeros(block.rows(), block.columns()));
        for (done, &step) in steps.iter().enumerate() {
            after_steps(done)?;
            let known = current.values().as_chunks().0;
            let bands =
                previous.values_mut().as_chunks_mut().0.par_chunks_mut(BAND_ROWS * groups).enumerate();
            bands.for_each(|(band, out)| {
                simd.dispatch(Band { graph: self.0, step, groups, first: band * BAND_ROWS, known, out })
            });
            std::mem::swap(&mut current, &mut previous);
        }
        Ok(current)
    }
}

struct Band<'a> {
    graph: &'a Graph,
    step: Step,
    /// How many groups of `LANES` columns a row has.
    groups: usize,
    first: usize,
    known: &'a [[f32; LANES]],
    out: &'a mut [[f32; LANES]],
}

impl pulp::WithSimd for Band<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) {
        let Self { graph, step, groups, first, known, out } = self;
        for (vertex, row) in (first..).zip(out.chunks_exact_mut(groups)) {
            for (group, out) in row.iter_mut().enumerate() {
                let mut sum = [0.0; LANES];
                for edge in graph.edges_of(vertex) {
                    let other = known[edge.to as usize * groups + group];
                    for lane in 0..LANES {
                        sum[lane] += edge.weight * other[lane];
                    }
                }
                let (own, mut next) = (known[vertex * groups + group], *out);
                for lane in 0..LANES {
                    next[lane] = step.scale * (sum[lane] - step.shift * own[lane]) - step.keep * next[lane];
                }
                *out = next;
            }
        }
    }
}
