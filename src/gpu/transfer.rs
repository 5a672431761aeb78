//! Copies between host and device. Large ones go in loads, so that a small staging area is reused
//! (pinning fresh memory costs more than the copy), and each load is filled by all cores.

use std::ops::Range;

use bytemuck::Pod;
use rayon::prelude::*;

use super::batch::{Download, Submitted};
use super::{Buffer, Gpu};
use crate::util::error::{Error, Result};
use crate::util::ranges::spans;

const LOAD_BYTES: usize = 16 << 20;
const TASK_BYTES: usize = 64 << 10;

impl Gpu {
    /// Overwrites values from index `first` on, ahead of the next batch, which reports any failure.
    pub fn write<T: Pod + Sync>(&self, buffer: &Buffer, first: usize, values: &[T]) {
        self.write_rows(buffer, first..first + values.len(), size_of::<T>(), |rows, out, _| {
            out(bytemuck::cast_slice(&values[rows.start - first..rows.end - first]));
        });
    }

    /// As `write`, for rows that are made on the way. `make` gets a few rows' numbers, a sink for
    /// their bytes and scratch space. What it returns comes back in order.
    pub fn write_rows<R: Send>(
        &self,
        buffer: &Buffer,
        rows: Range<usize>,
        row_bytes: usize,
        make: impl Fn(Range<usize>, &mut dyn FnMut(&[u8]), &mut Vec<f32>) -> R + Sync,
    ) -> Vec<R> {
        let (mut results, mut in_flight, end) = (Vec::new(), None, rows.end);
        for load in spans(rows, LOAD_BYTES / row_bytes) {
            let size = wgpu::BufferSize::new((load.len() * row_bytes) as u64);
            let offset = (load.start * row_bytes) as u64;
            let Some(mut staging) =
                size.and_then(|size| self.queue.write_buffer_with(buffer.raw(), offset, size))
            else {
                break;
            };
            let (mut rest, mut tasks) = (staging.slice(..), Vec::new());
            for rows in spans(load.clone(), TASK_BYTES / row_bytes) {
                let out;
                (out, rest) = rest.split_at(rows.len() * row_bytes);
                tasks.push((rows, Sendable(out)));
            }
            results.par_extend(tasks.into_par_iter().map_init(Vec::new, |scratch, (rows, mut out)| {
                make(rows, &mut |bytes| out.copy_from(bytes), scratch)
            }));
            drop(staging);
            // One load travels while the next is filled.
            if load.len() * row_bytes > LOAD_BYTES / 4 && load.end < end {
                let Ok(submitted) = self.batch().submit(None) else { break };
                if in_flight.replace(submitted).is_some_and(|earlier| earlier.wait().is_err()) {
                    break;
                }
            }
        }
        // A failure is recorded as the device's fault, which the next batch reports.
        let _ = in_flight.map(Submitted::wait);
        results
    }

    /// Has the driver set up its staging areas now, which the first transfers would otherwise wait for.
    pub fn warm_up(&self) -> Result<()> {
        self.read::<u32>(&self.upload(&[0u32]), 1).map(drop)
    }

    /// The first `count` values of a buffer, once all submitted work is done.
    pub fn read<T: Pod>(&self, buffer: &Buffer, count: usize) -> Result<Vec<T>> {
        let mut values = crate::util::huge_pages::zeroed(count);
        self.read_into(buffer, &mut values)?;
        Ok(values)
    }

    pub fn read_into<T: Pod>(&self, buffer: &Buffer, values: &mut [T]) -> Result<()> {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(values);
        let staging = self.staging_buffer(bytes.len().min(LOAD_BYTES));
        for (offset, load) in (0..).step_by(LOAD_BYTES).zip(bytes.chunks_mut(LOAD_BYTES)) {
            let download =
                Download { source: buffer.raw(), offset, bytes: load.len() as u64, staging: &staging };
            self.batch().submit(Some(download))?.wait()?;
            let view = staging.get_mapped_range(..).map_err(|error| Error::Gpu(error.to_string()))?;
            load.par_chunks_mut(TASK_BYTES)
                .zip(view.par_chunks(TASK_BYTES))
                .for_each(|(out, part)| out.copy_from_slice(&part[..out.len()]));
            drop(view);
            staging.unmap();
        }
        Ok(())
    }
}

/// wgpu marks `WriteOnly<T>` as `Send` for sized `T` alone.
struct Sendable<'a>(wgpu::WriteOnly<'a, [u8]>);

// SAFETY: it stands for a `&mut [u8]` that cannot be read, and that is `Send`.
unsafe impl Send for Sendable<'_> {}

impl Sendable<'_> {
    fn copy_from(&mut self, bytes: &[u8]) {
        self.0.copy_from_slice(bytes);
    }
}
