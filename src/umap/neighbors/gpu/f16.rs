//! Makes f16 copies of the points, for adapters with cooperative matrices. The copies are used only for
//! shortlists, so the search's result is the same with and without them.

use bytemuck::{Pod, Zeroable};

use super::chunks::PointChunk;
use super::{GpuSearcher, TILE_SIZE, kernels};
use crate::util::error::Result;

/// Matches `Params` in `shaders/neighbors/pack_f16.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PackParams {
    point_count: u32,
    point_vec4s: u32,
    norm_shrink: f32,
}

/// A copy of `chunk` whose values are centred, rounded to f16, laid out in 16 x 16 fragments and padded to whole
/// tiles. Its norms allow for that rounding.
pub fn pack(searcher: &GpuSearcher<'_>, chunk: &PointChunk) -> Result<PointChunk> {
    let gpu = searcher.gpu;
    let point_vec4s = searcher.point_vec4s;
    let point_count = chunk.ids.len();
    // This margin is twice that of `MetricSpace::shrunk_norm`, because the norm is summed in f32 here, and
    // matrix units truncate their sums.
    let norm_shrink = (1.0 - (6 * 4 * point_vec4s + 32) as f32 * f32::EPSILON / 2.0).max(0.0);
    let values = gpu.zeroed::<[u32; 2]>(point_count.next_multiple_of(TILE_SIZE) * point_vec4s);
    let packed = PointChunk { ids: chunk.ids.clone(), values, norms: gpu.zeroed::<f32>(point_count) };
    let params = PackParams { point_count: point_count as u32, point_vec4s: point_vec4s as u32, norm_shrink };
    let buffers = [&chunk.values, &searcher.centre, &packed.values, &packed.norms];
    let mut batch = gpu.batch();
    batch.dispatch_threads(&kernels::pack_f16(gpu)?, &params, &buffers, point_count);
    batch.finish()?;
    Ok(packed)
}
