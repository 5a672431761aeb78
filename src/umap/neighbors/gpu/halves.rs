//! f16 copies of the points, for adapters with cooperative matrices. They only make shortlists,
//! so the result is the same with and without them.

use bytemuck::{Pod, Zeroable};

use super::chunks::Chunk;
use super::{OnGpu, TILE, kernels};
use crate::util::error::Result;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PackParams {
    points: u32,
    quads: u32,
    shrink: f32,
}

/// A chunk whose values are fragments of f16, padded to whole tiles.
pub fn pack(search: &OnGpu<'_>, chunk: &Chunk) -> Result<Chunk> {
    let (gpu, quads, points) = (search.gpu, search.quads, chunk.ids.len());
    // As in `Space::shrunk_norm`, but the norm is summed in f32, and matrix units truncate their sums.
    let shrink = (1.0 - (6 * 4 * quads + 32) as f32 * f32::EPSILON / 2.0).max(0.0);
    let values = gpu.zeroed::<[u32; 2]>(points.next_multiple_of(TILE) * quads);
    let packed = Chunk { ids: chunk.ids.clone(), values, norms: gpu.zeroed::<f32>(points) };
    let params = PackParams { points: points as u32, quads: quads as u32, shrink };
    let mut batch = gpu.batch();
    batch.for_each(
        &kernels::pack_halves(gpu)?,
        &params,
        &[&chunk.values, &search.centre, &packed.values, &packed.norms],
        points,
    );
    batch.finish().map(|()| packed)
}
