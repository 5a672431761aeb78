//! Shortlists points among themselves with half the arithmetic, by using each distance for both of its points.
//!
//! Two workgroups could then write one list at once. So `distance_symmetric.wgsl` only appends candidates to a
//! pending buffer for each point, and `merge_pending.wgsl` merges those into the lists between rounds. The
//! points are shuffled, and a round compares each with at most three times as many points as all earlier rounds
//! did, so about three lists' worth of candidates reach a pending buffer in a round.

use bytemuck::{Pod, Zeroable};

use super::chunks::PointChunk;
use super::{GpuSearcher, TILE_SIZE, kernels};
use crate::gpu::{Buffer, Gpu, Pacer};
use crate::umap::neighbors::shortlist::{Candidate, SearchProgress};
use crate::util::error::Result;

/// A round compares a point with up to this many times as many points as all earlier rounds did.
const ROUND_GROWTH: usize = 3;

/// Matches `Params` in `shaders/neighbors/distance_symmetric.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SymmetricParams {
    point_vec4s: u32,
    width: u32,
    capacity: u32,
    point_count: u32,
    first_query_id: u32,
    first_tile: u32,
    first_offset: u32,
}

/// Matches `Params` in `shaders/neighbors/merge_pending.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MergePendingParams {
    width: u32,
    capacity: u32,
    point_count: u32,
}

/// The length of a point's pending buffer: five standard deviations above the mean number of candidates in a
/// round. If a buffer overflows, its point is searched a second time.
fn pending_capacity(width: usize) -> usize {
    // Tests allow only the mean, so that they see overflows.
    let margin = if cfg!(test) { 0 } else { 5 * (ROUND_GROWTH * (ROUND_GROWTH + 1) * width).isqrt() };
    (ROUND_GROWTH * width + margin).max(TILE_SIZE)
}

/// Whether the pending buffers, and the loop that merges them, are within the GPU's limits.
pub fn fits(gpu: &Gpu, point_count: usize, width: usize) -> bool {
    point_count * pending_capacity(width) * size_of::<Candidate>() <= gpu.limits.chunk_bytes()
        && pending_capacity(width) * width <= gpu.limits.loop_budget
}

/// Fills `lists`, which must be empty. `chunk` holds all the points, in f16 if `use_f16` is set.
pub fn scan(
    searcher: &GpuSearcher<'_>,
    chunk: &PointChunk,
    use_f16: bool,
    width: usize,
    lists: &Buffer,
    progress: SearchProgress<'_>,
) -> Result<()> {
    let gpu = searcher.gpu;
    let point_count = chunk.ids.len();
    let tile_count = point_count.div_ceil(TILE_SIZE);
    let capacity = pending_capacity(width);
    let [distance_kernel, merge_kernel] = kernels::symmetric(gpu, use_f16)?;
    let counts = gpu.zeroed::<u32>(point_count);
    let pending = gpu.zeroed::<Candidate>(point_count * capacity);
    let buffers = [
        &counts,
        &pending,
        &chunk.norms,
        &chunk.norms,
        lists,
        &chunk.values,
        &chunk.values,
        &searcher.centre,
    ];
    // The f16 kernel does not bind the centre, since its points are centred already.
    let buffers = &buffers[..buffers.len() - usize::from(use_f16)];
    let merge_params = MergePendingParams {
        width: width as u32,
        capacity: capacity as u32,
        point_count: point_count as u32,
    };

    // A round compares each tile i with the tiles (i + offset) % tile_count, for a range of offsets.
    let end_offset = tile_count / 2 + 1;
    let mut offsets = 0..1;
    let mut pacer = Pacer::new(usize::MAX);
    while !offsets.is_empty() {
        // A unit of work has about as many workgroups in every round, so the pacer's timings carry over.
        let unit_tiles = gpu.limits.saturating_workgroups.div_ceil(offsets.len());
        pacer.run_all(tile_count.div_ceil(unit_tiles), |units| {
            let tiles = units.start * unit_tiles..tile_count.min(units.end * unit_tiles);
            let params = SymmetricParams {
                point_vec4s: searcher.point_vec4s as u32,
                width: width as u32,
                capacity: capacity as u32,
                point_count: point_count as u32,
                first_query_id: 0,
                first_tile: tiles.start as u32,
                first_offset: offsets.start as u32,
            };
            let mut batch = gpu.batch();
            batch.dispatch(&distance_kernel, &params, buffers, [offsets.len(), tiles.len()]);
            if tiles.end == tile_count {
                batch.dispatch(&merge_kernel, &merge_params, &[&counts, &pending, lists], [tile_count, 1]);
            }
            batch.finish()?;
            let tile_pairs_done = offsets.start * tile_count + offsets.len() * tiles.end;
            progress(tile_pairs_done as f32 / (end_offset * tile_count) as f32)
        })?;
        // Offset 0 compares a point with one tile, and each later offset with two.
        let tiles_compared = 2 * offsets.end - 1;
        offsets = offsets.end..end_offset.min(offsets.end + ROUND_GROWTH * tiles_compared / 2);
    }
    Ok(())
}
