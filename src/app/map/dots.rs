//! Draws a crowd of points by compute: `dots_count`, then `dots_shade`.
//! A GPU's rasteriser takes primitives one after another, however small or far out of view they are.

use super::plumbing::{bind, module};
use super::renderer::View;
use crate::gpu::{Shader, grid_for, shader};

/// Fewer are left to the rasteriser, which blends their colours where they overlap.
const CROWD: u32 = 250_000;
/// `Tally` in `shaders/draw/tally.wgsl`.
const TALLY_BYTES: u64 = 12;

pub struct Dots {
    count: wgpu::ComputePipeline,
    shade: wgpu::ComputePipeline,
    tallies: Option<wgpu::Buffer>,
}

impl Dots {
    /// `None` on a device that cannot compute, as on OpenGL.
    pub fn new(device: &wgpu::Device) -> Option<Self> {
        let pipeline = |shader: &Shader| {
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(shader.name),
                layout: None,
                module: &module(device, shader),
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            })
        };
        (device.limits().max_storage_buffers_per_shader_stage >= 4).then(|| Self {
            count: pipeline(&shader!("draw/dots_count", "common/thread_index", "draw/view", "draw/tally")),
            shade: pipeline(&shader!("draw/dots_shade", "common/thread_index", "draw/view", "draw/tally")),
            tallies: None,
        })
    }

    pub fn suit(view: &View, device: &wgpu::Device) -> bool {
        let largest =
            (pixel_count(view) * TALLY_BYTES).max(u64::from(view.points) * size_of::<[f32; 2]>() as u64);
        view.points >= CROWD && largest <= device.limits().max_storage_buffer_binding_size
    }

    pub fn draw(
        &mut self,
        view: &View,
        [uniform, earlier, later, styles]: [&wgpu::Buffer; 4],
        layer: &wgpu::TextureView,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
    ) {
        let (size, usage) =
            (pixel_count(view) * TALLY_BYTES, wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST);
        self.tallies.take_if(|old| old.size() < size);
        let tallies = self.tallies.get_or_insert_with(|| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage,
                mapped_at_creation: false,
            })
        });
        encoder.clear_buffer(tallies, 0, None);
        let shared = [uniform, tallies, styles].map(wgpu::Buffer::as_entire_binding);
        let steps = [
            (&self.count, vec![earlier.as_entire_binding(), later.as_entire_binding()], view.points as usize),
            (&self.shade, vec![wgpu::BindingResource::TextureView(layer)], pixel_count(view) as usize),
        ];
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for (pipeline, own, threads) in steps {
            let (resources, [width, height]) = (shared.iter().cloned().chain(own), grid_for(threads));
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &bind(device, &pipeline.get_bind_group_layout(0), resources), &[]);
            pass.dispatch_workgroups(width as u32, height as u32, 1);
        }
    }
}

fn pixel_count(view: &View) -> u64 {
    view.pixels[0] as u64 * view.pixels[1] as u64
}
