//! Batches of dispatches that are submitted together, with a check that they really ran.
//!
//! wgpu reports a Metal command buffer that failed as completed (wgpu issue 9545). So each batch has a
//! number, which takes the same route as its work: it is uploaded, copied by the last dispatch of the batch's
//! one compute pass, and downloaded. The downloaded number is called the receipt. If it is wrong, the device
//! counts as failed.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, Receiver};

use bytemuck::Pod;
use wgpu::BufferUsages;

use super::{Buffer, Fault, Gpu, Kernel, Shader, shader};
use crate::util::error::Result;

/// Must equal `THREADS` in `shaders/common/thread_index.wgsl`.
const THREADS: usize = 64;
/// Must equal `GROUPS_PER_ROW` in `shaders/common/thread_index.wgsl`.
const GROUPS_PER_ROW: usize = 1024;

pub(super) const RECEIPT: Shader = shader!("common/receipt");

/// The grid of workgroups that gives at least `threads` threads to a kernel that uses `thread_index.wgsl`.
pub fn grid_for(threads: usize) -> [usize; 2] {
    let groups = threads.div_ceil(THREADS).max(1);
    [groups.min(GROUPS_PER_ROW), groups.div_ceil(GROUPS_PER_ROW)]
}

/// A compute pass that is being recorded. Nothing runs until `finish` is called.
pub struct Batch<'a> {
    pub gpu: &'a Gpu,
    /// Declared before the encoder, so that the pass ends first if the batch is dropped.
    pass: wgpu::ComputePass<'static>,
    encoder: wgpu::CommandEncoder,
}

/// A copy from a storage buffer to the start of a buffer that the host can map.
pub(super) struct Download<'a> {
    pub source: &'a wgpu::Buffer,
    pub offset: u64,
    pub bytes: u64,
    pub staging: &'a wgpu::Buffer,
}

/// A batch that has been submitted, and may still be running.
pub(super) struct SubmittedBatch<'a> {
    gpu: &'a Gpu,
    index: wgpu::SubmissionIndex,
    number: u32,
    receipt: wgpu::Buffer,
    /// Disconnects once the batch's downloads are mapped, or have failed to be.
    mapped: Receiver<()>,
}

impl Gpu {
    /// Starts an empty batch.
    pub fn batch(&self) -> Batch<'_> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let pass = encoder.begin_compute_pass(&Default::default()).forget_lifetime();
        Batch { gpu: self, pass, encoder }
    }
}

impl<'a> Batch<'a> {
    /// Runs a kernel that uses `thread_index.wgsl`, on at least `threads` threads.
    pub fn dispatch_threads(
        &mut self,
        kernel: &Kernel,
        uniform: &impl Pod,
        buffers: &[&Buffer],
        threads: usize,
    ) {
        self.dispatch(kernel, uniform, buffers, grid_for(threads));
    }

    /// Runs a grid of workgroups, with `uniform` at binding 0 and `buffers` from binding 1 on.
    pub fn dispatch(&mut self, kernel: &Kernel, uniform: &impl Pod, buffers: &[&Buffer], groups: [usize; 2]) {
        let bytes = bytemuck::bytes_of(uniform);
        let uniform = self.gpu.create_buffer(bytes.len(), BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        self.gpu.queue.write_buffer(&uniform, 0, bytes);
        let bound_buffers = std::iter::once(&uniform).chain(buffers.iter().map(|buffer| buffer.raw()));
        let entries: Vec<_> = (0..)
            .zip(bound_buffers)
            .map(|(binding, buffer)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() })
            .collect();
        let bindings = self.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &kernel.layout,
            entries: &entries,
        });
        self.pass.set_pipeline(&kernel.pipeline);
        self.pass.set_bind_group(0, &bindings, &[]);
        self.pass.dispatch_workgroups(groups[0] as u32, groups[1] as u32, 1);
    }

    /// Submits the batch, with any earlier writes, and waits for it.
    pub fn finish(self) -> Result<()> {
        self.submit(None)?.wait()
    }

    /// Submits the batch, with any earlier writes. `download` is copied after the dispatches, and then mapped.
    pub(super) fn submit(mut self, download: Option<Download<'_>>) -> Result<SubmittedBatch<'a>> {
        static NEXT_NUMBER: AtomicU32 = AtomicU32::new(0);
        let gpu = self.gpu;
        // The top bit keeps the number from being 0, which is what a new buffer holds.
        let number = NEXT_NUMBER.fetch_add(1, Ordering::Relaxed) | (1 << 31);
        let receipt_on_device = gpu.zeroed::<u32>(1);
        self.dispatch(&gpu.kernel(&RECEIPT, &[])?, &number, &[&receipt_on_device], [1, 1]);
        let Self { pass, mut encoder, .. } = self;
        drop(pass);

        let receipt = gpu.staging_buffer(size_of::<u32>());
        let receipt_download = Download {
            source: receipt_on_device.raw(),
            offset: 0,
            bytes: size_of::<u32>() as u64,
            staging: &receipt,
        };
        let (sender, mapped) = mpsc::channel();
        for Download { source, offset, bytes, staging } in download.into_iter().chain([receipt_download]) {
            encoder.copy_buffer_to_buffer(source, offset, staging, 0, bytes);
            let sender = sender.clone();
            encoder.map_buffer_on_submit(staging, wgpu::MapMode::Read, .., move |_| drop(sender));
        }
        let commands = encoder.finish();
        gpu.check_fault()?;
        Ok(SubmittedBatch { gpu, index: gpu.queue.submit([commands]), number, receipt, mapped })
    }
}

impl SubmittedBatch<'_> {
    /// Waits for the batch. Fails if the device has a fault, or the receipt is not the batch's number.
    pub fn wait(self) -> Result<()> {
        self.gpu.wait(self.index)?;
        // Another thread's poll may still be mapping the buffers. If mapping fails, `get_mapped_range` says so.
        let _ = self.mapped.recv();
        let failure = match self.receipt.get_mapped_range(..) {
            Ok(receipt) if receipt.starts_with(&self.number.to_ne_bytes()) => None,
            Ok(_) => Some("the device reported work as done without doing it".into()),
            Err(error) => Some(error.to_string()),
        };
        if let Some(message) = failure {
            self.gpu.fault.lock().get_or_insert_with(|| Fault::from_message(message));
        }
        self.gpu.check_fault()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grid_of_more_than_65_535_workgroups_reaches_every_index_once() {
        const COUNT: usize = 65_536 * THREADS + 77;
        const ADD_INDEX: Shader = Shader {
            name: "add_index",
            files: &[
                include_str!("../../shaders/common/thread_index.wgsl"),
                "@group(0) @binding(0) var<uniform> count: u32;
                @group(0) @binding(1) var<storage, read_write> sums: array<atomic<u32>>;
                @compute @workgroup_size(THREADS)
                fn main(thread: Thread) {
                    let index = thread_index(thread);
                    if index < count { atomicAdd(&sums[index], index + 1u); }
                }",
            ],
        };
        let gpu = crate::testing::gpu();
        let sums = gpu.zeroed::<u32>(COUNT);
        let mut batch = gpu.batch();
        batch.dispatch_threads(&gpu.kernel(&ADD_INDEX, &[]).unwrap(), &(COUNT as u32), &[&sums], COUNT);
        batch.finish().unwrap();
        assert!(gpu.read::<u32>(&sums, COUNT).unwrap().into_iter().eq(1..=COUNT as u32));
    }
}
