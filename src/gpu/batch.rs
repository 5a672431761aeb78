//! Dispatches that are submitted together.

use bytemuck::Pod;

use super::{Buffer, Gpu, Kernel};
use crate::error::Result;

/// `THREADS` in `shaders/common/thread_index.wgsl`.
const THREADS: usize = 64;
const MAX_GROUPS_PER_AXIS: usize = 65_535;

/// The workgroups that give a kernel built on `thread_index` at least `threads` indices.
pub fn grid_for(threads: usize) -> [usize; 2] {
    let groups = threads.div_ceil(THREADS).max(1);
    let height = groups.div_ceil(MAX_GROUPS_PER_AXIS);
    [groups.div_ceil(height), height]
}

pub struct Batch<'a> {
    pub gpu: &'a Gpu,
    pub(super) encoder: wgpu::CommandEncoder,
}

impl Gpu {
    pub fn batch(&self) -> Batch<'_> {
        Batch { gpu: self, encoder: self.device.create_command_encoder(&Default::default()) }
    }
}

impl Batch<'_> {
    /// Runs a kernel built on `thread_index` for at least `threads` indices.
    pub fn for_each(&mut self, kernel: &Kernel, uniform: &impl Pod, buffers: &[&Buffer], threads: usize) {
        self.dispatch(kernel, uniform, buffers, grid_for(threads));
    }

    /// Runs a grid of workgroups, with `uniform` at binding 0 and `buffers` from binding 1 on.
    pub fn dispatch(&mut self, kernel: &Kernel, uniform: &impl Pod, buffers: &[&Buffer], groups: [usize; 2]) {
        let bytes = bytemuck::bytes_of(uniform);
        let uniform =
            self.gpu.buffer(bytes.len(), wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST);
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
        let mut pass = self.encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&kernel.pipeline);
        pass.set_bind_group(0, &bindings, &[]);
        pass.dispatch_workgroups(groups[0] as u32, groups[1] as u32, 1);
    }

    /// Submits the batch, with any earlier writes, and waits for it.
    pub fn finish(self) -> Result<()> {
        let commands = self.encoder.finish();
        self.gpu.check()?;
        self.gpu.wait(self.gpu.queue.submit([commands]))
    }
}
