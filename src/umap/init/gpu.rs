//! The spectral embedding's sparse products on the GPU.

use bytemuck::{Pod, Zeroable};

use super::spectral::{Recurrence, RecurrenceStep};
use crate::gpu::{Gpu, Kernel, Pacer, shader};
use crate::linalg::Matrix;
use crate::umap::graph::{Graph, GraphChunk};
use crate::util::error::Result;

/// Must match `Params` in `shaders/init/chebyshev_step.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct StepParams {
    first_vertex: u32,
    vertices: u32,
    vec4s_per_row: u32,
    scale: f32,
    shift: f32,
    previous_scale: f32,
}

/// Compiles the recurrence's kernel, or finds it in the device's cache.
pub fn compile(gpu: &Gpu) -> Result<Kernel> {
    gpu.kernel(&shader!("init/chebyshev_step", "common/thread_index", "graph/edge"), &[])
}

/// Whether two blocks of `width` columns fit on the GPU, and no vertex has more edges than a thread may loop
/// over.
pub fn fits(gpu: &Gpu, graph: &Graph, width: usize) -> bool {
    gpu.fits_two_arrays_of(graph.vertices() * width * size_of::<f32>())
        && graph.starts.windows(2).all(|span| span[1] - span[0] < gpu.limits.loop_budget)
}

/// Runs the recurrence on the GPU. The graph stays there between runs, as far as it fits.
pub struct GpuRecurrence<'a> {
    gpu: &'a Gpu,
    kernel: Kernel,
    graph: &'a Graph,
    chunks: Vec<GraphChunk>,
}

impl<'a> GpuRecurrence<'a> {
    pub fn new(gpu: &'a Gpu, graph: &'a Graph) -> Result<Self> {
        Ok(Self { gpu, kernel: compile(gpu)?, graph, chunks: GraphChunk::split(graph, gpu) })
    }
}

impl Recurrence for GpuRecurrence<'_> {
    fn run(
        &self,
        block: &Matrix,
        steps: &[RecurrenceStep],
        progress: &dyn Fn(usize) -> Result<()>,
    ) -> Result<Matrix> {
        let gpu = self.gpu;
        let values = block.values().len();
        let vec4s_per_row = block.columns() / 4;
        // The two buffers swap the roles of current and previous block at each step.
        let blocks = [gpu.upload(block.values()), gpu.zeroed::<f32>(values)];
        Pacer::new(usize::MAX).run_all(steps.len(), |slice| {
            let mut batch = gpu.batch();
            for index in slice.clone() {
                let RecurrenceStep { scale, shift, previous_scale } = steps[index];
                GraphChunk::for_each(
                    &self.chunks,
                    self.graph,
                    &mut batch,
                    |batch, vertices, [starts, edges]| {
                        let params = StepParams {
                            first_vertex: vertices.start as u32,
                            vertices: vertices.len() as u32,
                            vec4s_per_row: vec4s_per_row as u32,
                            scale,
                            shift,
                            previous_scale,
                        };
                        let buffers = [starts, edges, &blocks[index % 2], &blocks[1 - index % 2]];
                        batch.dispatch_threads(
                            &self.kernel,
                            &params,
                            &buffers,
                            vertices.len() * vec4s_per_row,
                        );
                    },
                )?;
            }
            batch.finish()?;
            progress(slice.end)
        })?;
        Ok(Matrix::from_values(block.columns(), gpu.read(&blocks[steps.len() % 2], values)?))
    }
}
