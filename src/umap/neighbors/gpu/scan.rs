//! Fills the lists of a batch of queries, by dividing the comparisons into work items for
//! `shaders/neighbors/distance_tiles.wgsl`. A workgroup takes one work item.
//!
//! A list holds a query's `width` nearest candidates. A tile is `TILE_SIZE` queries by `TILE_SIZE` references, and a
//! chunk is the points in one buffer. To probe is to scan one k-means cell: see `probes.rs`.
//!
//! No two work items of a dispatch share a list. In an exact search of few queries, the references are cut into
//! stripes with separate lists, to keep the GPU busy, and the lists are merged afterwards. With probes, there is
//! a round of work items for each query's nearest cell, another for its second nearest, and so on.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::chunks::PointChunk;
use super::{GpuSearcher, QueryBatch, TILE_SIZE, f16, kernels, symmetric};
use crate::gpu::{Buffer, Kernel, Pacer};
use crate::umap::neighbors::probes::{CellMembers, Probes};
use crate::umap::neighbors::shortlist::{Candidate, PassOptions, SearchProgress};
use crate::util::error::Result;
use crate::util::ranges::range_chunks;

const MAX_STRIPES: usize = 32;

/// Up to a tile of queries, and the references to compare them with. Matches `WorkItem` in
/// `shaders/neighbors/tile.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct WorkItem {
    /// An index into the dispatch's buffer of query ids.
    first_query: u32,
    query_count: u32,
    /// An index into the chunk of references.
    first_reference: u32,
    reference_count: u32,
    /// The index of the first list of this item's stripe.
    first_list: u32,
}

impl WorkItem {
    fn tile_count(&self) -> usize {
        (self.reference_count as usize).div_ceil(TILE_SIZE)
    }
}

/// Matches `Params` in `shaders/neighbors/distance_tiles.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct TileParams {
    point_vec4s: u32,
    width: u32,
    /// The id of the query that the first list belongs to.
    first_batch_id: u32,
    first_query_id: u32,
    first_reference_id: u32,
    first_tile: u32,
    end_tile: u32,
}

/// Matches `Params` in `shaders/neighbors/merge_stripes.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MergeStripesParams {
    width: u32,
    stripes: u32,
    stripe_entries: u32,
}

/// The result of scanning the references for one batch of queries.
pub(super) struct ScannedLists {
    /// A list for each query, sorted by the value of the pass's distance kernel.
    pub lists: Buffer,
    /// The indices of the chunks of references that were scanned.
    pub reference_chunks: Vec<usize>,
}

/// The work of comparing every query of a batch with its n-th nearest cell.
struct ProbeRound {
    /// The query ids, grouped by cell.
    query_ids: Buffer,
    /// The work items for each chunk of references.
    items_by_chunk: Vec<Vec<WorkItem>>,
}

/// The state of a scan for one batch of queries.
pub(super) struct GpuScan<'a> {
    searcher: &'a GpuSearcher<'a>,
    queries: &'a QueryBatch<'a>,
    /// The queries' chunk in f16, if the scan uses f16.
    f16_queries: Option<PointChunk>,
    width: usize,
    kernel: Kernel,
    lists: Buffer,
    pacer: Pacer,
}

impl<'a> GpuScan<'a> {
    /// Compares `queries` with the references: by the symmetric scan where it applies, or else by work items.
    pub fn run(
        searcher: &'a GpuSearcher<'a>,
        queries: &'a QueryBatch<'a>,
        use_f16: bool,
        options: PassOptions<'_>,
        progress: SearchProgress<'_>,
    ) -> Result<ScannedLists> {
        let gpu = searcher.gpu;
        let width = options.width();
        let query_count = queries.ids.len();
        let reference_count = searcher.references.points.len();
        let is_symmetric = queries.reference_chunk_index.is_some()
            && query_count == reference_count
            && options.shortlist_width.is_some()
            && options.probes.is_none()
            && symmetric::fits(gpu, query_count, width);
        let stripe_entries = query_count * width;
        let stripes = if options.probes.is_some() || is_symmetric {
            1
        } else {
            let to_keep_busy = gpu.limits.saturating_workgroups / query_count.div_ceil(TILE_SIZE);
            // Each stripe fills a list of its own, which pays only if it scans several times as many references.
            let with_enough_references = reference_count / (8 * width).max(TILE_SIZE);
            let fitting_one_buffer = gpu.limits.chunk_bytes() / (stripe_entries * size_of::<Candidate>());
            to_keep_busy.min(with_enough_references).min(fitting_one_buffer).clamp(1, MAX_STRIPES)
        };
        let entries = stripes * stripe_entries;
        let lists = gpu.zeroed::<Candidate>(entries);
        let mut batch = gpu.batch();
        batch.dispatch_threads(&kernels::clear_lists(gpu)?, &(entries as u32), &[&lists], entries);
        batch.finish()?;

        let f16_queries = use_f16.then(|| f16::pack(searcher, queries.chunk)).transpose()?;
        if is_symmetric {
            let chunk = f16_queries.as_ref().unwrap_or(queries.chunk);
            symmetric::scan(searcher, chunk, use_f16, width, &lists, progress)?;
            return Ok(ScannedLists { lists, reference_chunks: vec![0] });
        }

        let [kernel, merge_kernel] = kernels::scanning(gpu, options.kernel, use_f16)?;
        // The most loop iterations that one tile can take: the loop over the columns, the
        // merging of candidates into the lists, and a fixed allowance.
        let tile_iterations = 4 * searcher.point_vec4s + 80 * width + 1000;
        let pacer = Pacer::new(gpu.limits.loop_budget / tile_iterations);
        let mut scan = Self { searcher, queries, f16_queries, width, kernel, lists, pacer };
        let reference_chunks = match options.probes {
            Some(probes) => scan.scan_probed_cells(probes, progress)?,
            None => scan.scan_all(stripes, progress)?,
        };
        if stripes == 1 {
            return Ok(ScannedLists { lists: scan.lists, reference_chunks });
        }

        let merged = gpu.zeroed::<Candidate>(stripe_entries);
        let params = MergeStripesParams {
            width: width as u32,
            stripes: stripes as u32,
            stripe_entries: stripe_entries as u32,
        };
        let mut batch = gpu.batch();
        batch.dispatch_threads(&merge_kernel, &params, &[&scan.lists, &merged], entries);
        batch.finish()?;
        Ok(ScannedLists { lists: merged, reference_chunks })
    }

    /// Compares every query with every reference. Returns the indices of all chunks of references.
    fn scan_all(&mut self, stripes: usize, progress: SearchProgress<'_>) -> Result<Vec<usize>> {
        let searcher = self.searcher;
        let chunk_count = searcher.references.id_ranges.len();
        let reference_count = searcher.references.points.len();
        let query_count = self.queries.ids.len();
        let query_ids =
            searcher.gpu.upload(&self.queries.ids.clone().map(|id| id as u32).collect::<Vec<_>>());
        for index in 0..chunk_count {
            let chunk = match &self.f16_queries {
                Some(packed) if self.queries.reference_chunk_index == Some(index) => packed.clone(),
                Some(_) => f16::pack(searcher, &searcher.reference_chunk(self.queries, index))?,
                None => searcher.reference_chunk(self.queries, index),
            };
            let stripe_length = chunk.ids.len().div_ceil(stripes).next_multiple_of(TILE_SIZE);
            let items = range_chunks(chunk.ids.clone(), stripe_length)
                .enumerate()
                .flat_map(|(stripe, ids)| work_items(0..query_count, ids, &chunk.ids, stripe * query_count));
            self.dispatch(items.collect(), &query_ids, &chunk, &|done| {
                progress((chunk.ids.start as f32 + done * chunk.ids.len() as f32) / reference_count as f32)
            })?;
        }
        Ok((0..chunk_count).collect())
    }

    /// Compares each query with the references in its cells. Returns the indices of the chunks that hold any.
    fn scan_probed_cells(&mut self, probes: &Probes<'_>, progress: SearchProgress<'_>) -> Result<Vec<usize>> {
        let Self { searcher, queries, .. } = *self;
        let cells_by_round = probes.cells_by_round(queries.ids.clone());
        let plan_round = |round: usize| {
            let cells = cells_by_round.iter().flat_map(|block| &block[round]).copied();
            let by_cell = CellMembers::new(probes.cell_count(), queries.ids.clone().zip(cells));
            let items_for_chunk = |chunk_ids: &Range<usize>| -> Vec<WorkItem> {
                let first_cell = probes.cell_starts.partition_point(|&start| start <= chunk_ids.start) - 1;
                let cells = (first_cell..probes.cell_count())
                    .take_while(|&cell| probes.cell_starts[cell] < chunk_ids.end);
                let items_for_cell = |cell: usize| {
                    let query_indices = by_cell.starts[cell]..by_cell.starts[cell + 1];
                    work_items(query_indices, probes.references_in(cell), chunk_ids, 0)
                };
                cells.flat_map(items_for_cell).collect()
            };
            let items_by_chunk: Vec<_> = searcher.references.id_ranges.iter().map(items_for_chunk).collect();
            (by_cell.ids, items_by_chunk)
        };
        let plans: Vec<_> = (0..probes.per_query).into_par_iter().map(plan_round).collect();
        let mut rounds: Vec<_> = plans
            .into_iter()
            .map(|(ids, items_by_chunk)| ProbeRound { query_ids: searcher.gpu.upload(&ids), items_by_chunk })
            .collect();

        let mut chunk_indices: Vec<usize> = (0..searcher.references.id_ranges.len()).collect();
        chunk_indices.retain(|&index| rounds.iter().any(|round| !round.items_by_chunk[index].is_empty()));
        // The chunk with the queries' nearest cells goes first, so that the other chunks find the lists full of
        // near candidates, and insert few.
        chunk_indices.sort_by_key(|&index| queries.reference_chunk_index != Some(index));
        let item_count: usize = rounds.iter().flat_map(|round| &round.items_by_chunk).map(Vec::len).sum();
        let mut items_done = 0;
        for &index in &chunk_indices {
            let chunk = searcher.reference_chunk(queries, index);
            for round in &mut rounds {
                let items = std::mem::take(&mut round.items_by_chunk[index]);
                let fraction_done = items_done as f32 / item_count as f32;
                items_done += items.len();
                self.dispatch(items, &round.query_ids, &chunk, &|_| progress(fraction_done))?;
            }
        }
        Ok(chunk_indices)
    }

    /// Runs work items against one chunk of references, a few tiles of each item at a time.
    fn dispatch(
        &mut self,
        mut items: Vec<WorkItem>,
        query_ids: &Buffer,
        references: &PointChunk,
        progress: SearchProgress<'_>,
    ) -> Result<()> {
        let Self { searcher, queries, .. } = *self;
        let gpu = searcher.gpu;
        let query_chunk = self.f16_queries.as_ref().unwrap_or(queries.chunk);
        // The longest items go first, so that none is left running alone at the end.
        items.sort_by_key(|item| std::cmp::Reverse(item.tile_count()));
        // A dispatch does at least one tile in each workgroup, so wide data gets fewer workgroups.
        let max_workgroups = (gpu.limits.saturating_workgroups * 256 / searcher.point_vec4s.max(16))
            .clamp(1, gpu.limits.chunk_bytes() / size_of::<WorkItem>());
        let group_count = items.len().div_ceil(max_workgroups);
        let items_per_group = items.len().div_ceil(group_count.max(1)).max(1);
        for (group, items) in items.chunks(items_per_group).enumerate() {
            let item_buffer = gpu.upload(items);
            let tile_count = items[0].tile_count();
            self.pacer.run_all(tile_count, |tiles| {
                let params = TileParams {
                    point_vec4s: searcher.point_vec4s as u32,
                    width: self.width as u32,
                    first_batch_id: queries.ids.start as u32,
                    first_query_id: queries.chunk.ids.start as u32,
                    first_reference_id: references.ids.start as u32,
                    first_tile: tiles.start as u32,
                    end_tile: tiles.end as u32,
                };
                let buffers = [
                    &item_buffer,
                    query_ids,
                    &query_chunk.norms,
                    &references.norms,
                    &self.lists,
                    &query_chunk.values,
                    &references.values,
                    &searcher.centre,
                ];
                // The f16 kernel does not bind the centre, since its points are centred already.
                let buffers = &buffers[..buffers.len() - usize::from(self.f16_queries.is_some())];
                let unfinished_items = items.partition_point(|item| item.tile_count() > tiles.start);
                let mut batch = gpu.batch();
                batch.dispatch(&self.kernel, &params, buffers, [unfinished_items, 1]);
                batch.finish()?;
                progress((group as f32 + tiles.end as f32 / tile_count as f32) / group_count as f32)
            })?;
        }
        Ok(())
    }
}

/// The work items that compare some queries with those of `reference_ids` that are in the chunk `chunk_ids`.
/// `query_indices` are indices into the buffer of query ids.
fn work_items(
    query_indices: Range<usize>,
    reference_ids: Range<usize>,
    chunk_ids: &Range<usize>,
    first_list: usize,
) -> impl Iterator<Item = WorkItem> + use<> {
    let chunk_start = chunk_ids.start;
    let reference_ids = reference_ids.start.max(chunk_start)..reference_ids.end.min(chunk_ids.end);
    let end = if reference_ids.is_empty() { query_indices.start } else { query_indices.end };
    (query_indices.start..end).step_by(TILE_SIZE).map(move |first| WorkItem {
        first_query: first as u32,
        query_count: TILE_SIZE.min(end - first) as u32,
        first_reference: (reference_ids.start - chunk_start) as u32,
        reference_count: reference_ids.len() as u32,
        first_list: first_list as u32,
    })
}
