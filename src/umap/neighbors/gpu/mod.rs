//! The brute-force search on the GPU.
//!
//! Points are uploaded in chunks that each fit one buffer, and the queries of a chunk are taken in batches
//! whose lists fit one buffer. For each batch, `scan` (or `symmetric`, when the points are searched among
//! themselves) fills the lists. If those are shortlists, two more kernels re-rank them by direct distance.

mod chunks;
mod f16;
mod kernels;
mod pairs;
mod scan;
mod symmetric;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

pub use self::chunks::ChunkedPoints;
use self::chunks::PointChunk;
#[cfg(all(test, feature = "gui"))]
pub use self::kernels::compile_all;
use self::scan::{GpuScan, ScannedLists};
use super::shortlist::{
    Candidate, CandidateLists, GpuListBatch, Pair, PassOptions, PassResult, SearchProgress, Searcher,
};
use super::space::PointSet;
use crate::gpu::{Batch, Buffer, Gpu, Limits, Pacer};
use crate::util::error::Result;
use crate::util::ranges::range_chunks;

/// A workgroup computes the distances between this many queries and this many references at a time.
const TILE_SIZE: usize = 128;
/// A tile's loop over the columns takes this many `vec4`s of each point at a step.
const STEP_VEC4S: usize = 4;
/// The pacer's unit of work for direct distances, in pairs of points.
const PAIRS_PER_UNIT: usize = 1 << 16;
/// Writing this many lists to the GPU costs about as much as starting another write.
const WRITE_MERGE_GAP: usize = 1024;

/// Matches `Params` in `shaders/neighbors/rerank.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RerankParams {
    point_vec4s: u32,
    width: u32,
    first_query: u32,
    first_pair: u32,
    end_pair: u32,
    first_reference_id: u32,
    reference_count: u32,
}

/// Matches `Params` in `shaders/neighbors/settle.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct KeepNearestParams {
    width: u32,
    k: u32,
    first_pair: u32,
    end_pair: u32,
}

/// Consecutive queries of one chunk, whose lists fit one buffer.
struct QueryBatch<'a> {
    chunk: &'a PointChunk,
    ids: Range<usize>,
    /// The index of `chunk` among the references' chunks, if the queries are the references.
    reference_chunk_index: Option<usize>,
}

/// How many queries a batch may have, in whole tiles, if each needs `bytes_per_query` of one buffer.
fn queries_per_batch(limits: &Limits, bytes_per_query: usize) -> usize {
    (limits.chunk_bytes() / (TILE_SIZE * bytes_per_query)).max(1) * TILE_SIZE
}

/// The shortlists of a batch after re-ranking.
struct RerankedLists {
    /// Each query's `k` nearest by direct distance.
    nearest: Buffer,
    /// A `u32` for each query, which is 1 if the query is uncertain.
    uncertain_flags: Buffer,
}

/// Searches a set of references on the GPU.
pub struct GpuSearcher<'a> {
    gpu: &'a Gpu,
    references: ChunkedPoints<'a>,
    /// Another searcher's references, which may come as queries.
    uploaded_queries: Option<&'a ChunkedPoints<'a>>,
    /// The padded length of a point, in `vec4`s.
    point_vec4s: usize,
    /// `MetricSpace::centre`, padded as a point is.
    centre: Buffer,
}

impl<'a> GpuSearcher<'a> {
    pub fn new(references: ChunkedPoints<'a>, uploaded_queries: Option<&'a ChunkedPoints<'a>>) -> Self {
        let gpu = references.gpu;
        let space = references.points.space;
        let point_vec4s = chunks::point_vec4s(space);
        let centre = gpu.zeroed::<[f32; 4]>(point_vec4s);
        gpu.write(&centre, 0, &space.centre);
        Self { gpu, references, uploaded_queries, point_vec4s, centre }
    }

    /// A chunk of the references. It is not uploaded again if it is the chunk that `queries` are in.
    fn reference_chunk(&self, queries: &QueryBatch<'_>, index: usize) -> PointChunk {
        if queries.reference_chunk_index == Some(index) {
            queries.chunk.clone()
        } else {
            self.references.get(index)
        }
    }

    /// Computes the direct distance of each shortlisted pair, and keeps each query's `k` nearest.
    fn rerank(
        &self,
        queries: &QueryBatch<'_>,
        options: PassOptions<'_>,
        scanned: ScannedLists,
    ) -> Result<RerankedLists> {
        let gpu = self.gpu;
        let [rerank, keep_nearest] = kernels::reranking(gpu)?;
        let width = options.width();
        let shortlists = &scanned.lists;
        let pair_count = queries.ids.len() * width;
        // A unit of work is a whole number of shortlists.
        let unit_pairs = PAIRS_PER_UNIT / width * width;
        let mut pacer = Pacer::new(usize::MAX);
        let mut for_all_pairs = |dispatch: &dyn Fn(&mut Batch<'_>, u32, u32)| {
            pacer.run_all(pair_count.div_ceil(unit_pairs), |units| {
                let first_pair = units.start * unit_pairs;
                let end_pair = pair_count.min(units.end * unit_pairs);
                let mut batch = gpu.batch();
                dispatch(&mut batch, first_pair as u32, end_pair as u32);
                batch.finish()
            })
        };

        let distances = gpu.zeroed::<u32>(pair_count);
        for &index in &scanned.reference_chunks {
            let references = self.reference_chunk(queries, index);
            for_all_pairs(&|batch, first_pair, end_pair| {
                let params = RerankParams {
                    point_vec4s: self.point_vec4s as u32,
                    width: width as u32,
                    first_query: (queries.ids.start - queries.chunk.ids.start) as u32,
                    first_pair,
                    end_pair,
                    first_reference_id: references.ids.start as u32,
                    reference_count: references.ids.len() as u32,
                };
                let buffers = [&queries.chunk.values, &references.values, shortlists, &distances];
                batch.dispatch_threads(&rerank, &params, &buffers, (end_pair - first_pair) as usize);
            })?;
        }

        let nearest = gpu.zeroed::<Candidate>(queries.ids.len() * options.k);
        let uncertain_flags = gpu.zeroed::<u32>(queries.ids.len());
        for_all_pairs(&|batch, first_pair, end_pair| {
            let params = KeepNearestParams { width: width as u32, k: options.k as u32, first_pair, end_pair };
            let buffers = [shortlists, &distances, &nearest, &uncertain_flags];
            batch.dispatch_threads(&keep_nearest, &params, &buffers, (end_pair - first_pair) as usize);
        })?;
        Ok(RerankedLists { nearest, uncertain_flags })
    }
}

impl Searcher for GpuSearcher<'_> {
    fn references(&self) -> PointSet<'_> {
        self.references.points
    }

    fn run_pass(
        &self,
        queries: PointSet<'_>,
        options: PassOptions<'_>,
        progress: SearchProgress<'_>,
    ) -> Result<PassResult> {
        let gpu = self.gpu;
        let is_self_search = queries.same_as(&self.references.points);
        let streamed = ChunkedPoints::streamed(gpu, queries)?;
        let uploaded = self.uploaded_queries.filter(|uploaded| queries.same_as(&uploaded.points));
        let query_chunks = if is_self_search { &self.references } else { uploaded.unwrap_or(&streamed) };
        // The f16 layout needs consecutive queries, which probes do not give, and packing the references does
        // not pay for a few queries.
        let use_f16 = gpu.limits.cooperative_matrices
            && options.shortlist_width.is_some()
            && options.probes.is_none()
            && 16 * queries.len() >= self.references.points.len();
        let list_bytes = options.width() * size_of::<Candidate>();
        let probe_bytes = options.probes.map_or(0, |probes| probes.per_query * size_of::<u32>());
        let batch_size = queries_per_batch(&gpu.limits, list_bytes.max(probe_bytes));

        let mut result =
            PassResult { nearest: CandidateLists::zeroed(queries.len(), options.k), uncertain: Vec::new() };
        for index in 0..query_chunks.id_ranges.len() {
            let chunk = &query_chunks.get(index);
            let reference_chunk_index = is_self_search.then_some(index);
            for ids in range_chunks(chunk.ids.clone(), batch_size) {
                let progress =
                    |done| progress((ids.start as f32 + done * ids.len() as f32) / queries.len() as f32);
                let batch = QueryBatch { chunk, ids: ids.clone(), reference_chunk_index };
                let scanned = GpuScan::run(self, &batch, use_f16, options, &progress)?;
                let lists = if options.shortlist_width.is_some() {
                    let RerankedLists { nearest, uncertain_flags } = self.rerank(&batch, options, scanned)?;
                    let flags = ids.clone().zip(gpu.read::<u32>(&uncertain_flags, ids.len())?);
                    result.uncertain.extend(flags.filter(|&(_, flag)| flag != 0).map(|(query, _)| query));
                    nearest
                } else {
                    scanned.lists
                };
                gpu.read_into(&lists, result.nearest.lists_mut(&ids))?;
                // The lists are worth keeping on the GPU only if a graph is built from them next.
                let buffer = if is_self_search { gpu.try_keep([lists]).map(|[lists]| lists) } else { None };
                result.nearest.gpu_batches.push(GpuListBatch { queries: ids, buffer });
            }
        }
        Ok(result)
    }

    fn measure_pairs(&self, pairs: &[Pair], distances: &mut [f32]) -> Result<()> {
        pairs::measure(self, pairs, distances)
    }

    fn gpu_points(&self) -> Option<&ChunkedPoints<'_>> {
        Some(&self.references)
    }

    fn update_gpu_copies(&self, lists: &CandidateLists, changed_queries: &[usize]) {
        for GpuListBatch { queries, buffer } in &lists.gpu_batches {
            let Some(buffer) = buffer else { continue };
            let first = changed_queries.partition_point(|&query| query < queries.start);
            let end = changed_queries.partition_point(|&query| query < queries.end);
            // Changed lists that lie close together are written at once, with the lists between them.
            for group in changed_queries[first..end].chunk_by(|a, b| b - a < WRITE_MERGE_GAP) {
                let entries = group[0] * lists.width..(group[group.len() - 1] + 1) * lists.width;
                self.gpu.write(
                    buffer,
                    entries.start - queries.start * lists.width,
                    &lists.candidates[entries],
                );
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ten_million_lists_of_256_are_cut_into_batches_that_a_kernel_can_index() {
        const ROWS: usize = 10_000_000;
        const WIDTH: usize = 256 + 256 / 8;
        const { assert!(ROWS * WIDTH > 1 << 31, "all the lists together must be too many to index") };
        for gpu in crate::testing::small_and_huge_gpus() {
            let entries = queries_per_batch(&gpu.limits, WIDTH * size_of::<Candidate>()) * WIDTH;
            assert!(entries * size_of::<Candidate>() <= gpu.limits.chunk_bytes());
            assert!(entries < 1 << 31);
            let grid = crate::gpu::grid_for(entries);
            assert!(grid.iter().all(|&side| side <= 65_535));
            assert!(64 * grid[0] * grid[1] >= entries);
            assert!(!symmetric::fits(&gpu, ROWS, WIDTH));
        }
    }
}
