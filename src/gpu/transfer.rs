//! Copies between the host and the device.
//!
//! A large copy is split into several transfers, so that a small staging area is reused: pinning fresh memory
//! costs more than the copy. All cores share the work of filling or emptying the staging area.

use std::ops::Range;

use bytemuck::Pod;
use rayon::prelude::*;

use super::batch::Download;
use super::{Buffer, Gpu};
use crate::util::error::{Error, Result};
use crate::util::ranges::range_chunks;

/// The most that one transfer copies.
const TRANSFER_BYTES: usize = 16 << 20;
/// The part of a transfer that one rayon task copies.
const TASK_BYTES: usize = 64 << 10;

impl Gpu {
    /// Overwrites a buffer from index `first` on. The write takes effect before the next batch, which reports
    /// any failure.
    pub fn write<T: Pod + Sync>(&self, buffer: &Buffer, first: usize, values: &[T]) {
        self.write_rows(buffer, first..first + values.len(), size_of::<T>(), |rows, out, _| {
            out(bytemuck::cast_slice(&values[rows.start - first..rows.end - first]));
        });
    }

    /// Like `write`, for rows that are computed straight into the staging area. `produce` is called in
    /// parallel with a range of rows, a function that takes all of their bytes at once, and scratch space.
    /// Its results are returned in row order.
    pub fn write_rows<R: Send>(
        &self,
        buffer: &Buffer,
        rows: Range<usize>,
        row_bytes: usize,
        produce: impl Fn(Range<usize>, &mut dyn FnMut(&[u8]), &mut Vec<f32>) -> R + Sync,
    ) -> Vec<R> {
        let mut results = Vec::new();
        let mut in_flight = None;
        let end = rows.end;
        for transfer in range_chunks(rows, TRANSFER_BYTES / row_bytes) {
            let size = wgpu::BufferSize::new((transfer.len() * row_bytes) as u64);
            let offset = (transfer.start * row_bytes) as u64;
            let Some(mut staging) =
                size.and_then(|size| self.queue.write_buffer_with(buffer.raw(), offset, size))
            else {
                break;
            };
            let mut rest = staging.slice(..);
            let mut tasks = Vec::new();
            for rows in range_chunks(transfer.clone(), TASK_BYTES / row_bytes) {
                let out;
                (out, rest) = rest.split_at(rows.len() * row_bytes);
                tasks.push((rows, SendWriteOnly(out)));
            }
            results.par_extend(tasks.into_par_iter().map_init(Vec::new, |scratch, (rows, mut out)| {
                produce(rows, &mut |bytes| out.copy_from(bytes), scratch)
            }));
            drop(staging);
            // Submit a large transfer at once, so that it is copied while the next is filled.
            if transfer.len() * row_bytes > TRANSFER_BYTES / 4 && transfer.end < end {
                let Ok(submitted) = self.batch().submit(None) else { break };
                if in_flight.replace(submitted).is_some_and(|earlier| earlier.wait().is_err()) {
                    break;
                }
            }
        }
        // A failure is recorded as the device's fault, which the next batch reports.
        if let Some(last) = in_flight {
            let _ = last.wait();
        }
        results
    }

    /// Makes the driver set up its staging areas, which the first real transfers would otherwise wait for.
    pub fn warm_up(&self) -> Result<()> {
        self.read::<u32>(&self.upload(&[0u32]), 1).map(drop)
    }

    /// The first `count` values of a buffer, once all submitted work is done.
    pub fn read<T: Pod + Send>(&self, buffer: &Buffer, count: usize) -> Result<Vec<T>> {
        let mut values = crate::util::huge_pages::zeroed(count);
        self.read_into(buffer, &mut values)?;
        Ok(values)
    }

    /// Fills `values` from the start of a buffer, once all submitted work is done.
    pub fn read_into<T: Pod>(&self, buffer: &Buffer, values: &mut [T]) -> Result<()> {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(values);
        let staging = self.staging_buffer(bytes.len().min(TRANSFER_BYTES));
        for (offset, transfer) in (0..).step_by(TRANSFER_BYTES).zip(bytes.chunks_mut(TRANSFER_BYTES)) {
            let download =
                Download { source: buffer.raw(), offset, bytes: transfer.len() as u64, staging: &staging };
            self.batch().submit(Some(download))?.wait()?;
            let view = staging.get_mapped_range(..).map_err(|error| Error::Gpu(error.to_string()))?;
            transfer
                .par_chunks_mut(TASK_BYTES)
                .zip(view.par_chunks(TASK_BYTES))
                .for_each(|(out, part)| out.copy_from_slice(&part[..out.len()]));
            drop(view);
            staging.unmap();
        }
        Ok(())
    }
}

/// Makes a write-only slice `Send`. wgpu marks `WriteOnly<T>` as `Send` only for sized `T`.
struct SendWriteOnly<'a>(wgpu::WriteOnly<'a, [u8]>);

// SAFETY: a `WriteOnly<[u8]>` is a `&mut [u8]` that cannot be read, and `&mut [u8]` is `Send`.
unsafe impl Send for SendWriteOnly<'_> {}

impl SendWriteOnly<'_> {
    fn copy_from(&mut self, bytes: &[u8]) {
        self.0.copy_from_slice(bytes);
    }
}
