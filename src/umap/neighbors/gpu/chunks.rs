//! Points on the GPU, in chunks of at most one piece.

use std::ops::Range;

use super::{STEP_QUADS, TILE};
use crate::gpu::{Buffer, Gpu};
use crate::umap::neighbors::shortlist::Progress;
use crate::umap::neighbors::space::{Points, Space};
use crate::util::error::{Error, Result};
use crate::util::ranges::spans;

/// Consecutive points, each padded with zeros to whole steps.
#[derive(Clone)]
pub struct Chunk {
    pub ids: Range<usize>,
    pub values: Buffer,
    pub norms: Buffer,
}

/// A point's length on the GPU, in groups of four values.
pub fn quads(space: &Space) -> usize {
    space.columns.div_ceil(4).next_multiple_of(STEP_QUADS)
}

pub struct Chunks<'a> {
    gpu: &'a Gpu,
    pub points: Points<'a>,
    /// Each chunk's ids.
    pub spans: Vec<Range<usize>>,
    /// The leading chunks. The others are uploaded whenever they are wanted.
    kept: Vec<Chunk>,
}

impl<'a> Chunks<'a> {
    pub fn streamed(gpu: &'a Gpu, points: Points<'a>) -> Result<Self> {
        let stride = 4 * quads(points.space);
        let tiles = gpu.limits.piece_bytes() / (TILE * stride * size_of::<f32>());
        if tiles == 0 || stride > gpu.limits.loop_budget {
            return Err(Error::Gpu(format!(
                "{} columns are too many for {} with {} MB",
                points.matrix.columns(),
                gpu.name,
                gpu.limits.memory_bytes / 1_000_000
            )));
        }
        Ok(Self { gpu, points, spans: spans(0..points.len(), tiles * TILE).collect(), kept: Vec::new() })
    }

    /// Keeps as many chunks as there is room for.
    pub fn kept(gpu: &'a Gpu, points: Points<'a>, progress: Progress<'_>) -> Result<Self> {
        let mut chunks = Self::streamed(gpu, points)?;
        for index in 0..chunks.spans.len() {
            progress(0.0)?;
            let Chunk { ids, values, norms } = chunks.get(index);
            let Some([values, norms]) = gpu.keep([values, norms]) else { break };
            chunks.kept.push(Chunk { ids, values, norms });
        }
        Ok(chunks)
    }

    pub fn get(&self, index: usize) -> Chunk {
        self.kept.get(index).cloned().unwrap_or_else(|| self.upload(self.spans[index].clone()))
    }

    fn upload(&self, ids: Range<usize>) -> Chunk {
        let (gpu, points, stride) = (self.gpu, self.points, 4 * quads(self.points.space));
        let values = gpu.zeroed::<f32>(ids.len() * stride);
        let norms = gpu.write_rows(&values, 0..ids.len(), stride * size_of::<f32>(), |rows, out, scratch| {
            scratch.resize(rows.len() * stride, 0.0);
            let norms = points.write_all(ids.start + rows.start, scratch, stride);
            out(bytemuck::cast_slice(scratch));
            norms
        });
        Chunk { ids, values, norms: gpu.upload(&norms.concat()) }
    }
}
