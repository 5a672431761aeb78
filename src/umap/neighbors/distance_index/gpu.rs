//! One row's distances to all, from points that stay on the GPU.

use bytemuck::{Pod, Zeroable};

use super::DistanceIndex;
use crate::gpu::{Buffer, Gpu, Kernel, shader};
use crate::umap::Metric;
use crate::umap::neighbors::distance_kernel::DistanceKernel;
use crate::util::error::Result;
use crate::util::ranges::spans;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SumParams {
    rows: u32,
    quads: u32,
    is_manhattan: u32,
}

pub struct OnGpu {
    gpu: Gpu,
    kernel: Kernel,
    /// Each with its points and its sums.
    pieces: Vec<(SumParams, [Buffer; 2])>,
}

impl OnGpu {
    /// `None` under the rarer forms, and if the points do not fit: streaming them for every move of the pointer would be slower than the CPU.
    pub fn new(gpu: &Gpu, ruler: &DistanceIndex) -> Option<Self> {
        let quads = ruler.space.columns.div_ceil(4);
        let is_manhattan = ruler.space.metric == Metric::Manhattan;
        let has_kernel = is_manhattan || ruler.space.form == DistanceKernel::SquaredDifference;
        if !has_kernel || !gpu.has_room(ruler.rows() * (16 * quads + 4)) || quads >= gpu.limits.loop_budget {
            return None;
        }
        let piece = |rows: std::ops::Range<usize>| {
            let points = gpu.zeroed::<[f32; 4]>(rows.len() * quads);
            gpu.write_rows(&points, 0..rows.len(), 16 * quads, |own, out, scratch| {
                scratch.resize(own.len() * 4 * quads, 0.0);
                for (row, point) in own.zip(scratch.chunks_mut(4 * quads)) {
                    ruler.space.place(ruler.data.row(rows.start + row), &mut point[..ruler.space.columns]);
                }
                out(bytemuck::cast_slice(scratch));
            });
            let params =
                SumParams { rows: rows.len() as u32, quads: quads as u32, is_manhattan: is_manhattan.into() };
            Some((params, gpu.keep([points, gpu.zeroed::<f32>(rows.len())])?))
        };
        Some(Self {
            gpu: gpu.clone(),
            kernel: gpu.kernel(&shader!("neighbors/distances_from", "common/thread_index"), &[]).ok()?,
            pieces: spans(0..ruler.rows(), gpu.limits.piece_bytes() / (16 * quads))
                .map(piece)
                .collect::<Option<_>>()?,
        })
    }

    pub fn sums_from(&mut self, point: &[f32]) -> Result<Vec<f32>> {
        let mut padded = point.to_vec();
        padded.resize(point.len().next_multiple_of(4), 0.0);
        let (query, mut batch) = (self.gpu.upload(&padded), self.gpu.batch());
        for (params, [points, sums]) in &self.pieces {
            batch.for_each(&self.kernel, params, &[&query, points, sums], params.rows as usize);
        }
        batch.finish()?;
        let parts = self.pieces.iter().map(|(params, [_, sums])| self.gpu.read(sums, params.rows as usize));
        Ok(parts.collect::<Result<Vec<Vec<f32>>>>()?.concat())
    }
}
