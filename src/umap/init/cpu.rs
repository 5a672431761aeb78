//! Twin of `shaders/chebyshev_step.wgsl`.

use rayon::prelude::*;

use super::spectral::{Recurrence, Step};
use crate::error::Result;
use crate::linalg::Matrix;
use crate::umap::graph::Graph;

pub struct OnCpu<'a>(pub &'a Graph);

impl Recurrence for OnCpu<'_> {
    fn run(
        &self,
        block: &Matrix,
        steps: &[Step],
        after_steps: &dyn Fn(usize) -> Result<()>,
    ) -> Result<Matrix> {
        let quads = block.columns() / 4;
        let (mut current, mut previous) = (block.clone(), Matrix::zeros(block.rows(), block.columns()));
        for (done, step) in steps.iter().enumerate() {
            after_steps(done)?;
            let known = current.values().as_chunks::<4>().0;
            let rows = previous.values_mut().as_chunks_mut::<4>().0.par_chunks_mut(quads).enumerate();
            rows.with_min_len(512).for_each(|(vertex, row)| {
                for (quad, out) in row.iter_mut().enumerate() {
                    let mut sum = known[vertex * quads + quad].map(|value| -step.shift * value);
                    for edge in self.0.edges_of(vertex) {
                        let other = known[edge.to as usize * quads + quad];
                        sum = std::array::from_fn(|lane| sum[lane] + edge.weight * other[lane]);
                    }
                    *out = std::array::from_fn(|lane| step.scale * sum[lane] - step.keep * out[lane]);
                }
            });
            std::mem::swap(&mut current, &mut previous);
        }
        Ok(current)
    }
}
