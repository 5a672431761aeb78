//! Dispatches that are submitted together, and the proof that they ran.
//!
//! wgpu reports a Metal command buffer that failed as completed (its issue 9545). So each batch has a number,
//! which travels the same way as its work: up with its uploads, through the last dispatch of its one compute pass,
//! and back with its copies. If the number does not come back, the device counts as failed.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, Receiver};

use bytemuck::Pod;
use wgpu::BufferUsages;

use super::{Buffer, Fault, Gpu, Kernel, Shader, shader};
use crate::util::error::Result;

/// `THREADS` and `GROUPS_PER_ROW` in `shaders/common/thread_index.wgsl`.
const THREADS: usize = 64;
const GROUPS_PER_ROW: usize = 1024;

pub(super) const RECEIPT: Shader = shader!("common/receipt");

/// The workgroups that give a kernel built on `thread_index` at least `threads` indices.
pub fn grid_for(threads: usize) -> [usize; 2] {
    let groups = threads.div_ceil(THREADS).max(1);
    [groups.min(GROUPS_PER_ROW), groups.div_ceil(GROUPS_PER_ROW)]
}

pub struct Batch<'a> {
    pub gpu: &'a Gpu,
    /// Declared before the encoder, so that it ends first if the batch is given up.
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

/// A batch that the device has been given.
pub(super) struct Submitted<'a> {
    gpu: &'a Gpu,
    index: wgpu::SubmissionIndex,
    number: u32,
    receipt: wgpu::Buffer,
    /// Disconnects once the batch's downloads are mapped, or have failed to be.
    mapped: Receiver<()>,
}

impl Gpu {
    pub fn batch(&self) -> Batch<'_> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let pass = encoder.begin_compute_pass(&Default::default()).forget_lifetime();
        Batch { gpu: self, pass, encoder }
    }
}

impl<'a> Batch<'a> {
    /// Runs a kernel built on `thread_index` for at least `threads` indices.
    pub fn for_each(&mut self, kernel: &Kernel, uniform: &impl Pod, buffers: &[&Buffer], threads: usize) {
        self.dispatch(kernel, uniform, buffers, grid_for(threads));
    }

    /// Runs a grid of workgroups, with `uniform` at binding 0 and `buffers` from binding 1 on.
    pub fn dispatch(&mut self, kernel: &Kernel, uniform: &impl Pod, buffers: &[&Buffer], groups: [usize; 2]) {
        let bytes = bytemuck::bytes_of(uniform);
        let uniform = self.gpu.buffer(bytes.len(), BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        self.gpu.queue.write_buffer(&uniform, 0, bytes);
        let entries: Vec<_> = (0..)
            .zip(std::iter::once(&uniform).chain(buffers.iter().map(|buffer| buffer.raw())))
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
    pub(super) fn submit(mut self, download: Option<Download<'_>>) -> Result<Submitted<'a>> {
        static BATCHES: AtomicU32 = AtomicU32::new(0);
        let gpu = self.gpu;
        // Never 0, which is what a new buffer holds.
        let number = BATCHES.fetch_add(1, Ordering::Relaxed) | (1 << 31);
        let signed = gpu.zeroed::<u32>(1);
        self.dispatch(&gpu.kernel(&RECEIPT, &[])?, &number, &[&signed], [1, 1]);
        let Self { pass, mut encoder, .. } = self;
        drop(pass);

        let receipt = gpu.staging_buffer(size_of::<u32>());
        let proof =
            Download { source: signed.raw(), offset: 0, bytes: size_of::<u32>() as u64, staging: &receipt };
        let (mapping, mapped) = mpsc::channel();
        for Download { source, offset, bytes, staging } in download.into_iter().chain([proof]) {
            encoder.copy_buffer_to_buffer(source, offset, staging, 0, bytes);
            let mapping = mapping.clone();
            encoder.map_buffer_on_submit(staging, wgpu::MapMode::Read, .., move |_| drop(mapping));
        }
        let commands = encoder.finish();
        gpu.check()?;
        Ok(Submitted { gpu, index: gpu.queue.submit([commands]), number, receipt, mapped })
    }
}

impl Submitted<'_> {
    /// Waits for the batch, and fails unless it proves that it ran.
    pub fn wait(self) -> Result<()> {
        self.gpu.wait(self.index)?;
        // Another thread's poll may be the one doing the mapping. A failure shows in the next line.
        let _ = self.mapped.recv();
        let failure = match self.receipt.get_mapped_range(..) {
            Ok(receipt) if receipt.starts_with(&self.number.to_ne_bytes()) => None,
            Ok(_) => Some("the device reported work as done without doing it".into()),
            Err(error) => Some(error.to_string()),
        };
        if let Some(message) = failure {
            self.gpu.fault.lock().get_or_insert_with(|| Fault::new(message));
        }
        self.gpu.check()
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
            pieces: &[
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
        batch.for_each(&gpu.kernel(&ADD_INDEX, &[]).unwrap(), &(COUNT as u32), &[&sums], COUNT);
        batch.finish().unwrap();
        assert!(gpu.read::<u32>(&sums, COUNT).unwrap().into_iter().eq(1..=COUNT as u32));
    }
}
