//! Shortlists of points among themselves, at half the arithmetic: `distance_pairs`, then `merge_inboxes`.
//!
//! A distance that serves both of its points would have two workgroups write one list. So candidates
//! are posted to inboxes, and lists change only between rounds. The points are shuffled, and a round
//! shows each of them at most three times as many as it has seen, so about three lists' worth arrive.

use bytemuck::{Pod, Zeroable};

use super::chunks::Chunk;
use super::{OnGpu, TILE, kernels};
use crate::gpu::{Buffer, Gpu, Pacer};
use crate::umap::neighbors::shortlist::{Candidate, Progress};
use crate::util::error::Result;

const GROWTH: usize = 3;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PairParams {
    quads: u32,
    width: u32,
    capacity: u32,
    points: u32,
    first_query_id: u32,
    first_tile: u32,
    first_offset: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MergeParams {
    width: u32,
    capacity: u32,
    points: u32,
}

/// Five standard deviations above what arrives. An overflow costs a second search of that row.
fn capacity(width: usize) -> usize {
    // Tests make do with the mean, to see overflows.
    let spare = if cfg!(test) { 0 } else { 5 * (GROWTH * (GROWTH + 1) * width).isqrt() };
    (GROWTH * width + spare).max(TILE)
}

pub fn fit(gpu: &Gpu, points: usize, width: usize) -> bool {
    points * capacity(width) * size_of::<Candidate>() <= gpu.limits.piece_bytes()
        && capacity(width) * width <= gpu.limits.loop_budget
}

/// Fills the empty `lists`. `chunk` holds all the points.
pub fn scan(
    search: &OnGpu<'_>,
    chunk: &Chunk,
    on_halves: bool,
    width: usize,
    lists: &Buffer,
    progress: Progress<'_>,
) -> Result<()> {
    let (gpu, points, capacity) = (search.gpu, chunk.ids.len(), capacity(width));
    let ([pairs, merge], tiles) = (kernels::pairs(gpu, on_halves)?, points.div_ceil(TILE));
    let (counts, inboxes) = (gpu.zeroed::<u32>(points), gpu.zeroed::<Candidate>(points * capacity));
    let buffers =
        [&counts, &inboxes, &chunk.norms, &chunk.norms, lists, &chunk.values, &chunk.values, &search.centre];
    // Halves are centred already.
    let buffers = &buffers[..buffers.len() - usize::from(on_halves)];
    let merge_params = MergeParams { width: width as u32, capacity: capacity as u32, points: points as u32 };

    let (mut offsets, end, mut pacer) = (0..1, tiles / 2 + 1, Pacer::new(usize::MAX));
    while !offsets.is_empty() {
        // The pacer counts in waves of workgroups, so that what it learns holds in the next round.
        let unit_tiles = gpu.limits.busy_groups.div_ceil(offsets.len());
        pacer.all(tiles.div_ceil(unit_tiles), |units| {
            let own = units.start * unit_tiles..tiles.min(units.end * unit_tiles);
            let params = PairParams {
                quads: search.quads as u32,
                width: width as u32,
                capacity: capacity as u32,
                points: points as u32,
                first_query_id: 0,
                first_tile: own.start as u32,
                first_offset: offsets.start as u32,
            };
            let mut batch = gpu.batch();
            batch.dispatch(&pairs, &params, buffers, [offsets.len(), own.len()]);
            if own.end == tiles {
                batch.dispatch(&merge, &merge_params, &[&counts, &inboxes, lists], [tiles, 1]);
            }
            batch.finish()?;
            progress((offsets.start * tiles + offsets.len() * own.end) as f32 / (end * tiles) as f32)
        })?;
        // The first offset shows a point one tile, and each later one two.
        offsets = offsets.end..end.min(offsets.end + GROWTH * (2 * offsets.end - 1) / 2);
    }
    Ok(())
}
