//! f16 copies of the points, for adapters with cooperative matrices. They only make shortlists,
//! so the result is the same with and without them.

use bytemuck::{Pod, Zeroable};

use super::chunks::Chunk;
use super::{OnGpu, TILE};
use crate::error::Result;
use crate::gpu::{Gpu, Kernel, shader};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PackParams {
    points: u32,
    quads: u32,
    shrink: f32,
}

pub fn compile(gpu: &Gpu) -> Result<Kernel> {
    gpu.kernel(&shader!("pack_halves", "thread_index", "halves"), &[])
}

/// Chunks whose values are fragments of f16, padded to whole tiles.
pub fn pack(search: &OnGpu<'_>, chunks: &[Chunk]) -> Result<Vec<Chunk>> {
    let (gpu, quads) = (search.gpu, search.quads);
    // As in `Space::shrunk_norm`, but the norm is summed in f32, and matrix units truncate their sums.
    let shrink = (1.0 - (6 * 4 * quads + 32) as f32 * f32::EPSILON / 2.0).max(0.0);
    let pack = |chunk: &Chunk| {
        let points = chunk.ids.len();
        let values = gpu.zeroed::<[u32; 2]>(points.next_multiple_of(TILE) * quads);
        let packed = Chunk { ids: chunk.ids.clone(), values, norms: gpu.zeroed::<f32>(points) };
        let params = PackParams { points: points as u32, quads: quads as u32, shrink };
        let mut batch = gpu.batch();
        batch.for_each(
            &compile(gpu)?,
            &params,
            &[&chunk.values, &search.centre, &packed.values, &packed.norms],
            points,
        );
        batch.finish().map(|()| packed)
    };
    chunks.iter().map(pack).collect()
}

#[cfg(test)]
mod tests {
    use wgpu::naga;

    /// Few adapters can run this kernel, but any machine can check it.
    #[test]
    fn the_cooperative_kernel_is_valid() {
        let pieces = super::super::scan::COOPERATIVE_TILES.pieces.concat();
        let source = pieces + "const TILE = 128u; const QUEUE = 8u; const FORM = 0u;";
        let module = naga::front::wgsl::parse_str(&source)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
        let mut validator = naga::valid::Validator::new(
            naga::valid::ValidationFlags::all(),
            naga::valid::Capabilities::all(),
        );
        validator.validate(&module).unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
    }
}
