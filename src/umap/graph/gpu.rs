//! Builds the graph on the GPU. `memberships` computes the arcs. `union_incoming` and `union_outgoing` turn
//! them into edges, once to count and once to write. `union_sort` orders each vertex's edges.
//!
//! The arcs are stored in blocks, and a kernel sees at most two, so the graph may be larger than the GPU's
//! memory. Atomics only count edges and hand out slots. The final sort makes the result independent of their
//! order.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::chunks::{self, GraphChunk};
use super::csr::starts_from_degrees;
use super::{BISECTION_STEPS, Edge, FuzzySet, FuzzySetParams, Graph, LocalScale, MIN_SIGMA, TOLERANCE};
use crate::gpu::{Buffer, Gpu, Kernel, Pacer, shader};
use crate::umap::neighbors::{ConversionFunction, Neighbors};
use crate::util::error::Result;
use crate::util::huge_pages;
use crate::util::progress::{Monitor, Stage};

/// The pacer's unit of work: about this many loop iterations, summed over all threads.
const UNIT_ITERATIONS: usize = 1 << 26;
/// The sort kernel's cost is the square of a vertex's degree, so the host sorts vertices with more edges than
/// this.
const MAX_SORTED_DEGREE: usize = 4096;

/// Must match `Params` in `shaders/graph/memberships.wgsl`. Rows count from the block's first vertex.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MembershipParams {
    first_vertex: u32,
    first_row: u32,
    end_row: u32,
    list_width: u32,
    k: u32,
    takes_sqrt: u32,
    target_sum: f32,
    local_connectivity: f32,
    mean_distance: f32,
    tolerance: f32,
    min_sigma: f32,
}

/// Must match `Params` in `shaders/graph/union.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct UnionParams {
    first_arc: u32,
    end_arc: u32,
    arcs_per_vertex: u32,
    /// The first vertex of the block whose arcs are scanned.
    first_source: u32,
    /// The first vertex of the block that contains `first_vertex..end_vertex`, the vertices that get edges.
    first_in_block: u32,
    first_vertex: u32,
    end_vertex: u32,
    writes_edges: u32,
    mix_ratio: f32,
}

/// Must match `Params` in `shaders/graph/union_sort.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SortParams {
    first_slot: u32,
    end_slot: u32,
    vertices: u32,
    max_sorted_degree: u32,
}

/// The compiled kernels of this stage.
pub struct GraphKernels {
    memberships: Kernel,
    union_incoming: Kernel,
    union_outgoing: Kernel,
    union_sort: Kernel,
}

/// Compiles this stage's kernels, or finds them in the device's cache.
pub fn compile(gpu: &Gpu) -> Result<GraphKernels> {
    Ok(GraphKernels {
        memberships: gpu.kernel(
            &shader!("graph/memberships", "common/thread_index", "neighbors/candidate", "graph/edge"),
            &[("BISECTION_STEPS", BISECTION_STEPS)],
        )?,
        union_incoming: gpu.kernel(
            &shader!("graph/union_incoming", "common/thread_index", "graph/edge", "graph/union"),
            &[],
        )?,
        union_outgoing: gpu.kernel(
            &shader!("graph/union_outgoing", "common/thread_index", "graph/edge", "graph/union"),
            &[],
        )?,
        union_sort: gpu.kernel(&shader!("graph/union_sort", "common/thread_index", "graph/edge"), &[])?,
    })
}

/// The arcs of consecutive vertices.
struct ArcBlock {
    vertices: Range<usize>,
    /// The arcs, unless they are kept on the GPU.
    on_host: Vec<Edge>,
    kept: Option<[Buffer; 1]>,
}

impl ArcBlock {
    fn arcs(&self, gpu: &Gpu) -> Buffer {
        match &self.kept {
            Some([arcs]) => arcs.clone(),
            None => gpu.upload(&self.on_host),
        }
    }
}

struct GraphBuilder<'a> {
    gpu: &'a Gpu,
    params: FuzzySetParams,
    kernels: GraphKernels,
    monitor: &'a dyn Monitor,
    progress: f32,
}

pub fn build(
    gpu: &Gpu,
    neighbors: &Neighbors,
    params: FuzzySetParams,
    mean_distance: f32,
    monitor: &dyn Monitor,
) -> Result<FuzzySet> {
    let mut builder = GraphBuilder { gpu, params, kernels: compile(gpu)?, monitor, progress: 0.0 };
    // Each of the three passes over the vertices is a third of the progress.
    let progress_of = |vertices: &Range<usize>| vertices.len() as f32 / neighbors.vertices() as f32 / 3.0;
    let mut scales = huge_pages::zeroed(neighbors.vertices());
    let mut blocks = Vec::new();
    for (vertices, lists) in neighbors.gpu_chunks(gpu) {
        blocks.push(builder.memberships(neighbors, vertices.clone(), &lists, mean_distance, &mut scales)?);
        builder.progress += progress_of(&vertices);
    }

    let mut degrees = vec![0u32; neighbors.vertices()];
    for block in &blocks {
        let counts = gpu.zeroed::<u32>(block.vertices.len());
        builder.add_edges(&blocks, block, &block.vertices, &counts, None)?;
        gpu.read_into(&counts, &mut degrees[block.vertices.clone()])?;
        builder.progress += progress_of(&block.vertices);
    }
    let starts = starts_from_degrees(degrees.into_iter().map(|degree| degree as usize));

    let mut edges = huge_pages::zeroed(starts[neighbors.vertices()]);
    let mut graph_chunks = Vec::new();
    for block in &blocks {
        for vertices in chunks::split_vertices(&starts, block.vertices.clone(), gpu) {
            let local_starts = chunks::local_starts(&starts, &vertices);
            let out = &mut edges[starts[vertices.start]..starts[vertices.end]];
            let unsorted = gpu.zeroed::<Edge>(out.len());
            builder.add_edges(&blocks, block, &vertices, &gpu.upload(&local_starts), Some(&unsorted))?;
            let kept = gpu.try_keep(builder.sort(&local_starts, &unsorted, out)?);
            builder.progress += progress_of(&vertices);
            graph_chunks.push(GraphChunk { vertices, kept });
        }
    }
    Ok(FuzzySet::new(Graph { starts, edges }, scales, graph_chunks))
}

impl GraphBuilder<'_> {
    /// Runs a kernel over `threads`, in slices. A thread takes about `iterations` loop iterations. `uniform`
    /// gives the kernel's parameters for a slice's first and end thread.
    fn run<P: Pod>(
        &self,
        kernel: &Kernel,
        threads: Range<usize>,
        iterations: usize,
        uniform: impl Fn(u32, u32) -> P,
        buffers: &[&Buffer],
    ) -> Result<()> {
        let unit = UNIT_ITERATIONS / iterations;
        Pacer::new(usize::MAX).run_all(threads.len().div_ceil(unit), |units| {
            let [first, end] =
                [units.start, units.end].map(|units| threads.end.min(threads.start + units * unit));
            let mut batch = self.gpu.batch();
            batch.dispatch_threads(kernel, &uniform(first as u32, end as u32), buffers, end - first);
            batch.finish()?;
            self.monitor.progress(Stage::Graph, self.progress)
        })
    }

    /// Computes the arcs of `vertices` from their neighbour `lists`, and stores their rho and sigma in
    /// `all_scales`.
    fn memberships(
        &self,
        neighbors: &Neighbors,
        vertices: Range<usize>,
        lists: &Buffer,
        mean_distance: f32,
        all_scales: &mut [LocalScale],
    ) -> Result<ArcBlock> {
        let gpu = self.gpu;
        let k = self.params.k;
        let rows = vertices.len();
        let scales = gpu.zeroed::<LocalScale>(rows);
        let arcs = gpu.zeroed::<Edge>(rows * (k - 1));
        let uniform = |first_row, end_row| MembershipParams {
            first_vertex: vertices.start as u32,
            first_row,
            end_row,
            list_width: neighbors.width() as u32,
            k: k as u32,
            takes_sqrt: (neighbors.conversion.function == ConversionFunction::SquareRoot).into(),
            target_sum: (k as f32).log2(),
            local_connectivity: self.params.local_connectivity,
            mean_distance,
            tolerance: TOLERANCE,
            min_sigma: MIN_SIGMA,
        };
        self.run(&self.kernels.memberships, 0..rows, k * BISECTION_STEPS, uniform, &[lists, &scales, &arcs])?;
        gpu.read_into(&scales, &mut all_scales[vertices.clone()])?;
        let kept = gpu.try_keep([arcs.clone()]);
        let on_host = if kept.is_some() { Vec::new() } else { gpu.read(&arcs, rows * (k - 1))? };
        Ok(ArcBlock { vertices, on_host, kept })
    }

    /// Advances the cursor of each of `vertices`, which lie in `block`, by its number of edges. If `edges` is
    /// given, the edges are written there too, at the cursors.
    fn add_edges(
        &self,
        blocks: &[ArcBlock],
        block: &ArcBlock,
        vertices: &Range<usize>,
        cursors: &Buffer,
        edges: Option<&Buffer>,
    ) -> Result<()> {
        let gpu = self.gpu;
        let arcs_per_vertex = self.params.k - 1;
        let uniform = |source: &ArcBlock, first_arc, end_arc| UnionParams {
            first_arc,
            end_arc,
            arcs_per_vertex: arcs_per_vertex as u32,
            first_source: source.vertices.start as u32,
            first_in_block: block.vertices.start as u32,
            first_vertex: vertices.start as u32,
            end_vertex: vertices.end as u32,
            writes_edges: edges.is_some().into(),
            mix_ratio: self.params.mix_ratio,
        };
        let block_arcs = block.arcs(gpu);
        // The kernels need a buffer of edges bound even when they only count.
        let placeholder = gpu.zeroed::<Edge>(0);
        let mutual = gpu.zeroed::<u32>((block.vertices.len() * arcs_per_vertex).div_ceil(32));
        let edges = edges.unwrap_or(&placeholder);
        for source in blocks {
            let arcs = if std::ptr::eq(source, block) { block_arcs.clone() } else { source.arcs(gpu) };
            let slots = 0..source.vertices.len() * arcs_per_vertex;
            self.run(
                &self.kernels.union_incoming,
                slots,
                arcs_per_vertex,
                |first, end| uniform(source, first, end),
                &[&block_arcs, &mutual, cursors, edges, &arcs],
            )?;
        }
        let [first, end] =
            [vertices.start, vertices.end].map(|vertex| (vertex - block.vertices.start) * arcs_per_vertex);
        self.run(
            &self.kernels.union_outgoing,
            first..end,
            8,
            |first, end| uniform(block, first, end),
            &[&block_arcs, &mutual, cursors, edges],
        )
    }

    /// Sorts each vertex's edges into `out`. Returns the `[starts, edges]` buffers of the sorted chunk.
    fn sort(&self, starts: &[u32], unsorted: &Buffer, out: &mut [Edge]) -> Result<[Buffer; 2]> {
        let gpu = self.gpu;
        let starts_buffer = gpu.upload(starts);
        let sorted = gpu.zeroed::<Edge>(out.len());
        let uniform = |first_slot, end_slot| SortParams {
            first_slot,
            end_slot,
            vertices: starts.len() as u32 - 1,
            max_sorted_degree: MAX_SORTED_DEGREE as u32,
        };
        self.run(
            &self.kernels.union_sort,
            0..out.len(),
            4 * self.params.k,
            uniform,
            &[&starts_buffer, unsorted, &sorted],
        )?;
        gpu.read_into(&sorted, out)?;
        for span in starts.windows(2).filter(|span| (span[1] - span[0]) as usize > MAX_SORTED_DEGREE) {
            let hub = &mut out[span[0] as usize..span[1] as usize];
            hub.par_sort_unstable_by_key(|edge| edge.to);
            gpu.write(&sorted, span[0] as usize, hub);
        }
        Ok([starts_buffer, sorted])
    }
}
