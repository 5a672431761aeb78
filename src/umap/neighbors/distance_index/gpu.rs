//! Computes one row's distances to all rows on the GPU, from points that stay there between calls.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::DistanceIndex;
use crate::gpu::{Buffer, Gpu, Kernel, shader};
use crate::umap::Metric;
use crate::umap::neighbors::distance_kernel::DistanceKernel;
use crate::util::error::Result;
use crate::util::ranges::range_chunks;

/// Matches `Params` in `shaders/neighbors/distances_from.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct DistancesFromParams {
    point_count: u32,
    point_vec4s: u32,
    is_manhattan: u32,
}

/// As many consecutive points as fit one buffer, with room for their distances from a query.
struct IndexChunk {
    params: DistancesFromParams,
    points: Buffer,
    distances: Buffer,
}

/// All the points of a `DistanceIndex`, on the GPU.
pub struct GpuDistanceIndex {
    gpu: Gpu,
    kernel: Kernel,
    chunks: Vec<IndexChunk>,
}

impl GpuDistanceIndex {
    /// Uploads the points. Returns `None` unless the metric is computed from squared differences or is Manhattan.
    /// Also returns `None` if the points do not fit the GPU: uploading them again at every move of the mouse
    /// would be slower than using the CPU.
    pub fn new(gpu: &Gpu, index: &DistanceIndex) -> Option<Self> {
        let space = &index.space;
        let point_vec4s = space.columns.div_ceil(4);
        let point_bytes = point_vec4s * size_of::<[f32; 4]>();
        let is_manhattan = space.metric == Metric::Manhattan;
        let has_kernel = is_manhattan || space.kernel == DistanceKernel::SquaredDifference;
        let total_bytes = index.rows() * (point_bytes + size_of::<f32>());
        if !has_kernel || !gpu.can_keep(total_bytes) || point_vec4s >= gpu.limits.loop_budget {
            return None;
        }
        let upload_chunk = |rows: Range<usize>| {
            let points = gpu.zeroed::<[f32; 4]>(rows.len() * point_vec4s);
            gpu.write_rows(&points, 0..rows.len(), point_bytes, |offsets, write, scratch| {
                scratch.resize(offsets.len() * 4 * point_vec4s, 0.0);
                for (offset, point) in offsets.zip(scratch.chunks_mut(4 * point_vec4s)) {
                    space.transform(index.data.row(rows.start + offset), &mut point[..space.columns]);
                }
                write(bytemuck::cast_slice(scratch));
            });
            let params = DistancesFromParams {
                point_count: rows.len() as u32,
                point_vec4s: point_vec4s as u32,
                is_manhattan: is_manhattan.into(),
            };
            let [points, distances] = gpu.try_keep([points, gpu.zeroed::<f32>(rows.len())])?;
            Some(IndexChunk { params, points, distances })
        };
        let kernel = gpu.kernel(&shader!("neighbors/distances_from", "common/thread_index"), &[]).ok()?;
        let rows_per_chunk = gpu.limits.chunk_bytes() / point_bytes;
        let chunks =
            range_chunks(0..index.rows(), rows_per_chunk).map(upload_chunk).collect::<Option<_>>()?;
        Some(Self { gpu: gpu.clone(), kernel, chunks })
    }

    /// The reduced distance from `point`, which is a transformed row, to every point.
    pub fn reduced_distances_from(&mut self, point: &[f32]) -> Result<Vec<f32>> {
        let mut padded = point.to_vec();
        padded.resize(point.len().next_multiple_of(4), 0.0);
        let query = self.gpu.upload(&padded);
        let mut batch = self.gpu.batch();
        for IndexChunk { params, points, distances } in &self.chunks {
            batch.dispatch_threads(
                &self.kernel,
                params,
                &[&query, points, distances],
                params.point_count as usize,
            );
        }
        batch.finish()?;
        let read = |chunk: &IndexChunk| self.gpu.read(&chunk.distances, chunk.params.point_count as usize);
        let parts: Vec<Vec<f32>> = self.chunks.iter().map(read).collect::<Result<_>>()?;
        Ok(parts.concat())
    }
}
