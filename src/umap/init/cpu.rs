//! The spectral embedding's sparse products on the CPU. The GPU's version is
//! `shaders/init/chebyshev_step.wgsl`.

use rayon::prelude::*;

use super::spectral::{LANES, Recurrence, RecurrenceStep, SEGMENT_EDGES};
use crate::linalg::Matrix;
use crate::umap::graph::{Edge, Graph};
use crate::util::error::Result;

const BAND_ROWS: usize = 1024;

/// Runs the recurrence on all cores.
pub struct CpuRecurrence<'a>(pub &'a Graph);

impl CpuRecurrence<'_> {
    /// Overwrites `previous` with the next block.
    fn step(&self, step: RecurrenceStep, current: &Matrix, previous: &mut Matrix) {
        let groups = current.columns() / LANES;
        let simd = pulp::Arch::new();
        let input = current.values().as_chunks().0;
        let bands = previous.values_mut().as_chunks_mut().0.par_chunks_mut(BAND_ROWS * groups).enumerate();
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
    }
}

impl Recurrence for CpuRecurrence<'_> {
    fn run(
        &mut self,
        block: &mut Matrix,
        images: &mut Matrix,
        steps: &[RecurrenceStep],
        progress: &dyn Fn(usize) -> Result<()>,
    ) -> Result<()> {
        // Until the end, `images` holds the previous block.
        for (done, &step) in steps.iter().enumerate() {
            progress(done)?;
            self.step(step, block, images);
            std::mem::swap(block, images);
        }
        self.step(RecurrenceStep::PRODUCT, block, images);
        Ok(())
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
                let (segments, rest) = graph.edges_of(vertex).as_chunks::<SEGMENT_EDGES>();
                let mut sum = weighted_sum(rest, input, groups, group);
                if !segments.is_empty() {
                    let mut total = sum.map(f64::from);
                    for segment in segments {
                        let part = weighted_sum(segment, input, groups, group);
                        total = std::array::from_fn(|lane| total[lane] + f64::from(part[lane]));
                    }
                    sum = total.map(|value| value as f32);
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

/// The sum over `edges` of their weight times one `group` of columns of the row that they lead to.
#[inline(always)]
fn weighted_sum(edges: &[Edge], input: &[[f32; LANES]], groups: usize, group: usize) -> [f32; LANES] {
    let mut sum = [0.0; LANES];
    for edge in edges {
        let other = input[edge.to as usize * groups + group];
        for lane in 0..LANES {
            sum[lane] += edge.weight * other[lane];
        }
    }
    sum
}
