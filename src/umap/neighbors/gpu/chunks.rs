//! Points on the GPU, in chunks of at most one binding.

use rayon::prelude::*;

use super::{STEP_QUADS, TILE};
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::umap::neighbors::shortlist::Progress;
use crate::umap::neighbors::space::{Points, Space};

const PIECE_BYTES: usize = 16 << 20;

/// Consecutive points, each padded with zeros to whole steps.
pub struct Chunk {
    pub ids: std::ops::Range<usize>,
    pub values: wgpu::Buffer,
    pub norms: wgpu::Buffer,
}

/// A point's length on the GPU, in groups of four values.
pub fn quads(space: &Space) -> usize {
    space.columns.div_ceil(4).next_multiple_of(STEP_QUADS)
}

pub fn upload(gpu: &Gpu, points: Points<'_>, progress: Progress<'_>) -> Result<Vec<Chunk>> {
    let stride = 4 * quads(points.space);
    let chunk_rows = gpu.limits.binding_bytes / (stride * size_of::<f32>());
    if chunk_rows < TILE || stride > gpu.limits.loop_budget {
        return Err(Error::Gpu(format!("{} columns are too many for {}", points.matrix.columns(), gpu.name)));
    }
    let piece_rows = (PIECE_BYTES / (stride * size_of::<f32>())).clamp(1, points.len());
    let mut piece = vec![0.0; piece_rows * stride];
    let mut chunks = Vec::new();
    for first_id in (0..points.len()).step_by(chunk_rows) {
        let count = chunk_rows.min(points.len() - first_id);
        let chunk = Chunk {
            ids: first_id..first_id + count,
            values: gpu.zeroed::<f32>(count * stride),
            norms: gpu.zeroed::<f32>(count),
        };
        for first in (0..count).step_by(piece_rows) {
            progress(0.0)?;
            let piece = &mut piece[..piece_rows.min(count - first) * stride];
            let write_point = |(index, out): (usize, &mut [f32])| {
                points.write(first_id + first + index, out);
                points.space.shrunk_norm(out)
            };
            let norms: Vec<f32> =
                piece.par_chunks_mut(stride).enumerate().with_min_len(64).map(write_point).collect();
            gpu.write(&chunk.values, first * stride, piece);
            gpu.write(&chunk.norms, first, &norms);
        }
        chunks.push(chunk);
    }
    Ok(chunks)
}
