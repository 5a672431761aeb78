//! The spectral start's sparse products on the GPU.

use bytemuck::{Pod, Zeroable};

use super::spectral::{Recurrence, Step};
use crate::gpu::{Gpu, Kernel, Pacer, shader};
use crate::linalg::Matrix;
use crate::umap::graph::{Graph, Part};
use crate::util::error::Result;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct StepParams {
    first_vertex: u32,
    vertices: u32,
    quads: u32,
    scale: f32,
    shift: f32,
    keep: f32,
}

pub fn compile(gpu: &Gpu) -> Result<Kernel> {
    gpu.kernel(&shader!("init/chebyshev_step", "common/thread_index", "graph/edge"), &[])
}

pub fn fits(gpu: &Gpu, graph: &Graph, width: usize) -> bool {
    gpu.fits_twice(graph.vertices() * width * size_of::<f32>())
        && graph.starts.windows(2).all(|span| span[1] - span[0] < gpu.limits.loop_budget)
}

pub struct OnGpu<'a> {
    gpu: &'a Gpu,
    kernel: Kernel,
    graph: &'a Graph,
    parts: Vec<Part>,
}

impl<'a> OnGpu<'a> {
    pub fn new(gpu: &'a Gpu, graph: &'a Graph) -> Result<Self> {
        Ok(Self { gpu, kernel: compile(gpu)?, graph, parts: Part::all_of(graph, gpu) })
    }
}

impl Recurrence for OnGpu<'_> {
    fn run(
        &self,
        block: &Matrix,
        steps: &[Step],
        after_steps: &dyn Fn(usize) -> Result<()>,
    ) -> Result<Matrix> {
        let (gpu, values, quads) = (self.gpu, block.values().len(), block.columns() / 4);
        let blocks = [gpu.upload(block.values()), gpu.zeroed::<f32>(values)];
        Pacer::new(usize::MAX).all(steps.len(), |slice| {
            let mut batch = gpu.batch();
            for index in slice.clone() {
                let Step { scale, shift, keep } = steps[index];
                Part::for_each(&self.parts, self.graph, &mut batch, |batch, vertices, [starts, edges]| {
                    let (first_vertex, count) = (vertices.start as u32, vertices.len() as u32);
                    let params =
                        StepParams { first_vertex, vertices: count, quads: quads as u32, scale, shift, keep };
                    let buffers = [starts, edges, &blocks[index % 2], &blocks[1 - index % 2]];
                    batch.for_each(&self.kernel, &params, &buffers, vertices.len() * quads);
                })?;
            }
            batch.finish()?;
            after_steps(slice.end)
        })?;
        Ok(Matrix::from_values(block.columns(), gpu.read(&blocks[steps.len() % 2], values)?))
    }
}
