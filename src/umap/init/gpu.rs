//! The spectral embedding's sparse products on the GPU.
//!
//! A thread sums the edges of one vertex. A hub, such as a row with many identical copies, can have a hundred
//! thousand edges, and every step would wait for its thread. So a vertex's edges are cut into segments, and
//! another kernel first sums each whole segment on a thread of its own.

use std::collections::HashMap;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::spectral::{Recurrence, RecurrenceStep, SEGMENT_EDGES};
use crate::gpu::{Batch, Buffer, Gpu, Kernel, Pacer, shader};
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

/// Must match `Params` in `shaders/init/segment_sums.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SegmentParams {
    segments: u32,
    vec4s_per_row: u32,
}

/// The kernels of `segment_sums.wgsl` and `chebyshev_step.wgsl`, compiled or from the device's cache.
pub fn compile(gpu: &Gpu) -> Result<[Kernel; 2]> {
    let constants = [("SEGMENT_EDGES", SEGMENT_EDGES)];
    Ok([
        gpu.kernel(&shader!("init/segment_sums", "common/thread_index", "graph/edge"), &constants)?,
        gpu.kernel(&shader!("init/chebyshev_step", "common/thread_index", "graph/edge"), &constants)?,
    ])
}

/// Whether two blocks of `width` columns fit on the GPU, and no vertex has more segments than a thread may loop
/// over.
pub fn fits(gpu: &Gpu, graph: &Graph, width: usize) -> bool {
    gpu.fits_two_arrays_of(graph.vertices() * width * size_of::<f32>())
        && graph.vertices() / SEGMENT_EDGES + SEGMENT_EDGES < gpu.limits.loop_budget
}

/// The whole segments of the edges in one chunk of the graph.
struct ChunkSegments {
    count: usize,
    /// Each segment's first edge, counted from the chunk's first edge.
    starts: Buffer,
    /// A row of the block's width for every `SEGMENT_EDGES` edges, up to the last segment.
    sums: Buffer,
}

impl ChunkSegments {
    fn new(gpu: &Gpu, graph: &Graph, vertices: &Range<usize>, width: usize) -> Self {
        let first_edge = graph.starts[vertices.start];
        let mut starts = Vec::new();
        for span in graph.starts[vertices.start..=vertices.end].windows(2) {
            let segments = 0..(span[1] - span[0]) / SEGMENT_EDGES;
            starts.extend(segments.map(|segment| (span[0] - first_edge + segment * SEGMENT_EDGES) as u32));
        }
        let sum_rows = starts.last().map_or(0, |&start| start as usize / SEGMENT_EDGES + 1);
        Self { count: starts.len(), starts: gpu.upload(&starts), sums: gpu.zeroed::<f32>(sum_rows * width) }
    }
}

/// Runs the recurrence on the GPU. The graph stays there between runs, as far as it fits.
pub struct GpuRecurrence<'a> {
    gpu: &'a Gpu,
    segment_kernel: Kernel,
    step_kernel: Kernel,
    graph: &'a Graph,
    chunks: Vec<GraphChunk>,
    /// The segments of each chunk, by its first vertex.
    segments: HashMap<usize, ChunkSegments>,
    vec4s_per_row: usize,
    /// These two swap the roles of current and previous block at each step.
    blocks: [Buffer; 2],
    /// What the earlier runs have learnt about the time of a step.
    pacer: Pacer,
}

impl<'a> GpuRecurrence<'a> {
    /// Prepares for blocks of `width` columns.
    pub fn new(gpu: &'a Gpu, graph: &'a Graph, width: usize) -> Result<Self> {
        let [segment_kernel, step_kernel] = compile(gpu)?;
        let chunks = GraphChunk::split(graph, gpu);
        let segments_of = |chunk: &GraphChunk| {
            (chunk.vertices.start, ChunkSegments::new(gpu, graph, &chunk.vertices, width))
        };
        let segments = chunks.iter().map(segments_of).collect();
        let blocks = [(); 2].map(|()| gpu.zeroed::<f32>(graph.vertices() * width));
        Ok(Self {
            gpu,
            segment_kernel,
            step_kernel,
            graph,
            chunks,
            segments,
            vec4s_per_row: width / 4,
            blocks,
            pacer: Pacer::new(usize::MAX),
        })
    }

    /// Adds step number `index` to `batch`. The current block is in `blocks[index % 2]`.
    fn dispatch_step(&self, batch: &mut Batch<'_>, index: usize, step: RecurrenceStep) -> Result<()> {
        let RecurrenceStep { scale, shift, previous_scale } = step;
        let current = &self.blocks[index % 2];
        let previous = &self.blocks[1 - index % 2];
        let vec4s_per_row = self.vec4s_per_row as u32;
        GraphChunk::for_each(&self.chunks, self.graph, batch, |batch, vertices, [starts, edges]| {
            let segments = &self.segments[&vertices.start];
            if segments.count > 0 {
                let params = SegmentParams { segments: segments.count as u32, vec4s_per_row };
                let buffers = [&segments.starts, edges, current, &segments.sums];
                batch.dispatch_threads(
                    &self.segment_kernel,
                    &params,
                    &buffers,
                    segments.count * self.vec4s_per_row,
                );
            }
            let params = StepParams {
                first_vertex: vertices.start as u32,
                vertices: vertices.len() as u32,
                vec4s_per_row,
                scale,
                shift,
                previous_scale,
            };
            let buffers = [starts, edges, current, previous, &segments.sums];
            batch.dispatch_threads(&self.step_kernel, &params, &buffers, vertices.len() * self.vec4s_per_row);
        })
    }
}

impl Recurrence for GpuRecurrence<'_> {
    fn run(
        &mut self,
        block: &mut Matrix,
        images: &mut Matrix,
        steps: &[RecurrenceStep],
        progress: &dyn Fn(usize) -> Result<()>,
    ) -> Result<()> {
        self.gpu.write(&self.blocks[0], 0, block.values());
        let mut pacer = self.pacer.clone();
        pacer.run_all(steps.len() + 1, |slice| {
            let mut batch = self.gpu.batch();
            for index in slice.clone() {
                self.dispatch_step(
                    &mut batch,
                    index,
                    steps.get(index).copied().unwrap_or(RecurrenceStep::PRODUCT),
                )?;
            }
            batch.finish()?;
            progress(slice.end.min(steps.len()))
        })?;
        self.pacer = pacer;
        self.gpu.read_into(&self.blocks[steps.len() % 2], block.values_mut())?;
        self.gpu.read_into(&self.blocks[1 - steps.len() % 2], images.values_mut())
    }
}
