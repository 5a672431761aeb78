//! Uploads points to the GPU in chunks that each fit one buffer, so that the data may exceed the GPU's memory.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::{STEP_VEC4S, TILE_SIZE, kernels};
use crate::gpu::{Buffer, Gpu};
use crate::umap::neighbors::shortlist::SearchProgress;
use crate::umap::neighbors::space::{MetricSpace, PointSet};
use crate::util::error::{Error, Result};
use crate::util::ranges::range_chunks;

/// Matches `Params` in `shaders/neighbors/gather_points.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct GatherParams {
    point_vec4s: u32,
    point_count: u32,
    first_source_id: u32,
    source_count: u32,
}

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
    pub gpu: &'a Gpu,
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

    /// Copies these points on the GPU into the order of `points`. `source_ids` has each one's id here. `None` unless
    /// all chunks are resident, and the copy can be too.
    pub fn reordered<'b>(
        &self,
        gpu: &'b Gpu,
        points: PointSet<'b>,
        source_ids: &[u32],
    ) -> Result<Option<ChunkedPoints<'b>>> {
        let point_vec4s = point_vec4s(points.space);
        let bytes = points.len() * (4 * point_vec4s + 1) * size_of::<f32>();
        if self.resident.len() < self.id_ranges.len() || !gpu.can_keep(bytes) {
            return Ok(None);
        }
        let kernel = kernels::gather_points(gpu)?;
        let mut chunks = ChunkedPoints::streamed(gpu, points)?;
        for ids in chunks.id_ranges.clone() {
            let buffers = [gpu.zeroed::<[f32; 4]>(ids.len() * point_vec4s), gpu.zeroed::<f32>(ids.len())];
            let Some([values, norms]) = gpu.try_keep(buffers) else { break };
            let source_ids = gpu.upload(&source_ids[ids.clone()]);
            for source in &self.resident {
                let params = GatherParams {
                    point_vec4s: point_vec4s as u32,
                    point_count: ids.len() as u32,
                    first_source_id: source.ids.start as u32,
                    source_count: source.ids.len() as u32,
                };
                let buffers = [&source_ids, &source.values, &source.norms, &values, &norms];
                let mut batch = gpu.batch();
                batch.dispatch_threads(&kernel, &params, &buffers, ids.len() * point_vec4s);
                batch.finish()?;
            }
            chunks.resident.push(PointChunk { ids, values, norms });
        }
        Ok(Some(chunks))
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
