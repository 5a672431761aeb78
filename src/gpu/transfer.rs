//! Copies between host and device. Large ones go in pieces, so that one small staging area is
//! reused (pinning fresh memory costs more than the copy), and each piece is copied by all cores.

use bytemuck::Pod;
use rayon::prelude::*;

use super::Gpu;
use crate::error::{Error, Result};

const PIECE_BYTES: usize = 16 << 20;
const TASK_BYTES: usize = 64 << 10;

impl Gpu {
    /// Overwrites values from index `first` on, ahead of the next batch, which reports any failure.
    pub fn write<T: Pod>(&self, buffer: &wgpu::Buffer, first: usize, values: &[T]) {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        for (offset, piece) in
            ((first * size_of::<T>()) as u64..).step_by(PIECE_BYTES).zip(bytes.chunks(PIECE_BYTES))
        {
            let size = wgpu::BufferSize::new(piece.len() as u64);
            let Some(mut staging) = size.and_then(|size| self.queue.write_buffer_with(buffer, offset, size))
            else {
                return;
            };
            let ((outs, mut out_rest), (parts, rest)) =
                (staging.slice(..).into_chunks::<TASK_BYTES>(), piece.as_chunks());
            outs.into_iter()
                .collect::<Vec<_>>()
                .into_par_iter()
                .zip(parts)
                .for_each(|(out, part)| out.write(*part));
            out_rest.copy_from_slice(rest);
            drop(staging);
            if piece.len() > PIECE_BYTES / 4 && self.batch().finish().is_err() {
                return;
            }
        }
    }

    /// The first `count` values of a buffer, once all submitted work is done.
    pub fn read<T: Pod>(&self, buffer: &wgpu::Buffer, count: usize) -> Result<Vec<T>> {
        let mut values = bytemuck::zeroed_vec(count);
        self.read_into(buffer, &mut values)?;
        Ok(values)
    }

    pub fn read_into<T: Pod>(&self, buffer: &wgpu::Buffer, values: &mut [T]) -> Result<()> {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(values);
        let staging = self.buffer(
            bytes.len().min(PIECE_BYTES) as u64,
            wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
        );
        for (offset, piece) in (0..).step_by(PIECE_BYTES).zip(bytes.chunks_mut(PIECE_BYTES)) {
            let mut batch = self.batch();
            batch.encoder.copy_buffer_to_buffer(buffer, offset, &staging, 0, piece.len() as u64);
            let (mapped, is_mapped) = std::sync::mpsc::channel::<()>();
            batch.encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, .., move |_| drop(mapped));
            batch.finish()?;
            // Another thread's poll may be the one doing the mapping. A failure shows in the next line.
            let _ = is_mapped.recv();
            let view = staging.get_mapped_range(..).map_err(|error| Error::Gpu(error.to_string()))?;
            piece
                .par_chunks_mut(TASK_BYTES)
                .zip(view.par_chunks(TASK_BYTES))
                .for_each(|(out, part)| out.copy_from_slice(&part[..out.len()]));
            drop(view);
            staging.unmap();
        }
        Ok(())
    }
}
