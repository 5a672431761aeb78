//! Uploads points to the GPU in chunks that each fit one buffer, so that the data may exceed the GPU's memory.

use std::ops::Range;

use super::{STEP_VEC4S, TILE_SIZE};
use crate::gpu::{Buffer, Gpu};
use crate::umap::neighbors::shortlist::SearchProgress;
use crate::umap::neighbors::space::{MetricSpace, PointSet};
use crate::util::error::{Error, Result};
use crate::util::ranges::range_chunks;

/// Consecutive points on the GPU.
#[derive(Clone)]
pub struct PointChunk {
    pub ids: Range<usize>,
    /// The coordinates, with each point padded with zeros to `point_vec4s`.
    pub values: Buffer,
    /// Each point's shrunk norm.
    pub norms: Buffer,
}

/// A point's length on the GPU, in `vec4`s, padded to a whole number of a tile's steps.
pub fn point_vec4s(space: &MetricSpace) -> usize {
    space.columns.div_ceil(4).next_multiple_of(STEP_VEC4S)
}

/// A set of points divided into chunks, of which some may stay on the GPU.
pub struct ChunkedPoints<'a> {
    gpu: &'a Gpu,
    pub points: PointSet<'a>,
    /// Each chunk's ids.
    pub id_ranges: Vec<Range<usize>>,
    /// The leading chunks, which stay on the GPU. The others are uploaded each time they are needed.
    resident: Vec<PointChunk>,
}

impl<'a> ChunkedPoints<'a> {
    /// Keeps no chunk on the GPU. Fails if the points are too long for even one tile of them.
    pub fn streamed(gpu: &'a Gpu, points: PointSet<'a>) -> Result<Self> {
        let stride = 4 * point_vec4s(points.space);
        let tiles_per_chunk = gpu.limits.chunk_bytes() / (TILE_SIZE * stride * size_of::<f32>());
        if tiles_per_chunk == 0 || stride > gpu.limits.loop_budget {
            return Err(Error::Gpu(format!(
                "{} columns are too many for {} with {} MB",
                points.matrix.columns(),
                gpu.name,
                gpu.limits.memory_bytes / 1_000_000
            )));
        }
        let id_ranges = range_chunks(0..points.len(), tiles_per_chunk * TILE_SIZE).collect();
        Ok(Self { gpu, points, id_ranges, resident: Vec::new() })
    }

    /// Keeps as many chunks on the GPU as there is room for.
    pub fn resident(gpu: &'a Gpu, points: PointSet<'a>, progress: SearchProgress<'_>) -> Result<Self> {
        let mut chunks = Self::streamed(gpu, points)?;
        for index in 0..chunks.id_ranges.len() {
            progress(0.0)?;
            let PointChunk { ids, values, norms } = chunks.get(index);
            let Some([values, norms]) = gpu.try_keep([values, norms]) else { break };
            chunks.resident.push(PointChunk { ids, values, norms });
        }
        Ok(chunks)
    }

    /// The chunk at `index`, which is uploaded unless it is resident.
    pub fn get(&self, index: usize) -> PointChunk {
        self.resident.get(index).cloned().unwrap_or_else(|| self.upload(self.id_ranges[index].clone()))
    }

    fn upload(&self, ids: Range<usize>) -> PointChunk {
        let Self { gpu, points, .. } = *self;
        let stride = 4 * point_vec4s(points.space);
        let values = gpu.zeroed::<f32>(ids.len() * stride);
        let norms =
            gpu.write_rows(&values, 0..ids.len(), stride * size_of::<f32>(), |rows, write, scratch| {
                scratch.resize(rows.len() * stride, 0.0);
                let norms = points.write_with_norms(ids.start + rows.start, scratch, stride);
                write(bytemuck::cast_slice(scratch));
                norms
            });
        PointChunk { ids, values, norms: gpu.upload(&norms.concat()) }
    }
}
