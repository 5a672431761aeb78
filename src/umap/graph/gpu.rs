//! The graph on the GPU: `memberships`, then `union_incoming`, `union_outgoing` and `union_sort`.
//!
//! The arcs are in blocks, and a kernel sees two at most, so the graph may be larger than the GPU.
//! Atomics only count and hand out slots. Sorting each vertex's edges removes all trace of their order.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::csr::starts_from;
use super::parts::{self, Part};
use super::{BISECTION_STEPS, Edge, Fuzziness, FuzzySet, Graph, LocalScale, MIN_SIGMA, TOLERANCE};
use crate::gpu::{Buffer, Gpu, Kernel, Pacer, shader};
use crate::umap::neighbors::{Curve, Neighbors};
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};

/// About the loop iterations that the pacer's smallest slice has, over all of its threads.
const UNIT_STEPS: usize = 1 << 26;
/// Sorting takes the square of the degree, so hubs are left to the host.
const MAX_SORTED_DEGREE: usize = 4096;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SmoothParams {
    first_vertex: u32,
    first_row: u32,
    end_row: u32,
    width: u32,
    k: u32,
    takes_root: u32,
    target_sum: f32,
    local_connectivity: f32,
    mean_distance: f32,
    tolerance: f32,
    min_sigma: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct UnionParams {
    first_arc: u32,
    end_arc: u32,
    arcs_per_vertex: u32,
    first_source: u32,
    first_own: u32,
    first_vertex: u32,
    end_vertex: u32,
    writes: u32,
    mix_ratio: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SortParams {
    first_slot: u32,
    end_slot: u32,
    vertices: u32,
    max_sorted_degree: u32,
}

pub fn compile(gpu: &Gpu) -> Result<[Kernel; 4]> {
    Ok([
        gpu.kernel(
            &shader!("graph/memberships", "common/thread_index", "neighbors/candidate", "graph/edge"),
            &[("BISECTION_STEPS", BISECTION_STEPS)],
        )?,
        gpu.kernel(
            &shader!("graph/union_incoming", "common/thread_index", "graph/edge", "graph/union"),
            &[],
        )?,
        gpu.kernel(
            &shader!("graph/union_outgoing", "common/thread_index", "graph/edge", "graph/union"),
            &[],
        )?,
        gpu.kernel(&shader!("graph/union_sort", "common/thread_index", "graph/edge"), &[])?,
    ])
}

/// The arcs of consecutive vertices.
struct Block {
    vertices: Range<usize>,
    /// Empty if they are kept.
    on_host: Vec<Edge>,
    kept: Option<[Buffer; 1]>,
}

impl Block {
    fn arcs(&self, gpu: &Gpu) -> Buffer {
        self.kept.clone().map_or_else(|| gpu.upload(&self.on_host), |[arcs]| arcs)
    }
}

struct Builder<'a> {
    gpu: &'a Gpu,
    fuzziness: Fuzziness,
    kernels: [Kernel; 4],
    monitor: &'a dyn Monitor,
    done: f32,
}

pub fn build(
    gpu: &Gpu,
    neighbors: &Neighbors,
    fuzziness: Fuzziness,
    mean_distance: f32,
    monitor: &dyn Monitor,
) -> Result<FuzzySet> {
    let mut builder = Builder { gpu, fuzziness, kernels: compile(gpu)?, monitor, done: 0.0 };
    let share = |vertices: &Range<usize>| vertices.len() as f32 / neighbors.vertices() as f32 / 3.0;
    let (mut scales, mut blocks) = (crate::util::huge_pages::zeroed(neighbors.vertices()), Vec::new());
    for (vertices, lists) in neighbors.pieces(gpu) {
        blocks.push(builder.smooth(neighbors, vertices.clone(), &lists, mean_distance, &mut scales)?);
        builder.done += share(&vertices);
    }

    let mut degrees = vec![0u32; neighbors.vertices()];
    for block in &blocks {
        let counts = gpu.zeroed::<u32>(block.vertices.len());
        builder.unite(&blocks, block, &block.vertices, &counts, None)?;
        gpu.read_into(&counts, &mut degrees[block.vertices.clone()])?;
        builder.done += share(&block.vertices);
    }
    let starts = starts_from(degrees.into_iter().map(|degree| degree as usize));

    let (mut edges, mut parts) = (crate::util::huge_pages::zeroed(starts[neighbors.vertices()]), Vec::new());
    for block in &blocks {
        for vertices in parts::cut(&starts, block.vertices.clone(), gpu) {
            let local_starts = parts::local_starts(&starts, &vertices);
            let out = &mut edges[starts[vertices.start]..starts[vertices.end]];
            let unsorted = gpu.zeroed::<Edge>(out.len());
            builder.unite(&blocks, block, &vertices, &gpu.upload(&local_starts), Some(&unsorted))?;
            let kept = gpu.keep(builder.sort(&local_starts, &unsorted, out)?);
            builder.done += share(&vertices);
            parts.push(Part { vertices, kept });
        }
    }
    Ok(FuzzySet::new(Graph { starts, edges }, scales, parts))
}

impl Builder<'_> {
    /// Runs a kernel over `threads`, in slices. A thread takes about `steps` loop iterations.
    fn run<P: Pod>(
        &self,
        kernel: &Kernel,
        threads: Range<usize>,
        steps: usize,
        params: impl Fn(u32, u32) -> P,
        buffers: &[&Buffer],
    ) -> Result<()> {
        let unit = UNIT_STEPS / steps;
        Pacer::new(usize::MAX).all(threads.len().div_ceil(unit), |units| {
            let [first, end] =
                [units.start, units.end].map(|units| threads.end.min(threads.start + units * unit));
            let mut batch = self.gpu.batch();
            batch.for_each(kernel, &params(first as u32, end as u32), buffers, end - first);
            batch.finish()?;
            self.monitor.progress(Stage::Graph, self.done)
        })
    }

    fn smooth(
        &self,
        neighbors: &Neighbors,
        vertices: Range<usize>,
        lists: &Buffer,
        mean_distance: f32,
        all_scales: &mut [LocalScale],
    ) -> Result<Block> {
        let (gpu, k, rows) = (self.gpu, self.fuzziness.k, vertices.len());
        let (scales, arcs) = (gpu.zeroed::<LocalScale>(rows), gpu.zeroed::<Edge>(rows * (k - 1)));
        let params = |first_row, end_row| SmoothParams {
            first_vertex: vertices.start as u32,
            first_row,
            end_row,
            width: neighbors.width() as u32,
            k: k as u32,
            takes_root: (neighbors.measure.curve == Curve::Root).into(),
            target_sum: (k as f32).log2(),
            local_connectivity: self.fuzziness.local_connectivity,
            mean_distance,
            tolerance: TOLERANCE,
            min_sigma: MIN_SIGMA,
        };
        self.run(&self.kernels[0], 0..rows, k * BISECTION_STEPS, params, &[lists, &scales, &arcs])?;
        gpu.read_into(&scales, &mut all_scales[vertices.clone()])?;
        let kept = gpu.keep([arcs.clone()]);
        let on_host = if kept.is_some() { Vec::new() } else { gpu.read(&arcs, rows * (k - 1))? };
        Ok(Block { vertices, on_host, kept })
    }

    /// Counts the edges of some of a block's vertices in `cursors`, and writes them if there is a place to.
    fn unite(
        &self,
        blocks: &[Block],
        own: &Block,
        vertices: &Range<usize>,
        cursors: &Buffer,
        edges: Option<&Buffer>,
    ) -> Result<()> {
        let (gpu, per_vertex, [_, incoming, outgoing, _]) = (self.gpu, self.fuzziness.k - 1, &self.kernels);
        let params = |source: &Block, first_arc, end_arc| UnionParams {
            first_arc,
            end_arc,
            arcs_per_vertex: per_vertex as u32,
            first_source: source.vertices.start as u32,
            first_own: own.vertices.start as u32,
            first_vertex: vertices.start as u32,
            end_vertex: vertices.end as u32,
            writes: edges.is_some().into(),
            mix_ratio: self.fuzziness.mix_ratio,
        };
        let (own_arcs, nowhere) = (own.arcs(gpu), gpu.zeroed::<Edge>(0));
        let mutual = gpu.zeroed::<u32>((own.vertices.len() * per_vertex).div_ceil(32));
        let edges = edges.unwrap_or(&nowhere);
        for source in blocks {
            let arcs = if std::ptr::eq(source, own) { own_arcs.clone() } else { source.arcs(gpu) };
            let (slots, params) =
                (0..source.vertices.len() * per_vertex, |first, end| params(source, first, end));
            self.run(incoming, slots, per_vertex, params, &[&own_arcs, &mutual, cursors, edges, &arcs])?;
        }
        let [first, end] =
            [vertices.start, vertices.end].map(|vertex| (vertex - own.vertices.start) * per_vertex);
        self.run(
            outgoing,
            first..end,
            8,
            |first, end| params(own, first, end),
            &[&own_arcs, &mutual, cursors, edges],
        )
    }

    /// Sorts each vertex's edges, into `out` and into the buffers of a part.
    fn sort(&self, starts: &[u32], unsorted: &Buffer, out: &mut [Edge]) -> Result<[Buffer; 2]> {
        let gpu = self.gpu;
        let (starts_buffer, sorted) = (gpu.upload(starts), gpu.zeroed::<Edge>(out.len()));
        let params = |first_slot, end_slot| SortParams {
            first_slot,
            end_slot,
            vertices: starts.len() as u32 - 1,
            max_sorted_degree: MAX_SORTED_DEGREE as u32,
        };
        self.run(
            &self.kernels[3],
            0..out.len(),
            4 * self.fuzziness.k,
            params,
            &[&starts_buffer, unsorted, &sorted],
        )?;
        gpu.read_into(&sorted, out)?;
        for span in starts.windows(2).filter(|span| (span[1] - span[0]) as usize > MAX_SORTED_DEGREE) {
            let hub = &mut out[span[0] as usize..span[1] as usize];
            hub.sort_unstable_by_key(|edge| edge.to);
            gpu.write(&sorted, span[0] as usize, hub);
        }
        Ok([starts_buffer, sorted])
    }
}
