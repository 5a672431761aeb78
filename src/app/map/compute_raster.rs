//! Draws very many points with two compute shaders instead of as instanced quads.
//!
//! A GPU's rasteriser takes primitives one after another, however small or far out of view they are. Here
//! `tally_points.wgsl` adds all points in parallel to an atomic tally for each pixel, and `shade_pixels.wgsl` turns
//! the tallies into colours. A pixel takes the colour of one of its points, so colours are not blended.

use super::renderer::{DrawBuffers, ViewUniform};
use super::wgpu_helpers::{bind_group, buffer, shader_module};
use crate::gpu::{Shader, grid_for, shader};

/// Fewer points than this are left to the hardware rasteriser, which blends their colours where they overlap.
const MIN_POINTS: u32 = 250_000;
/// The size of `PixelTally` in `shaders/draw/pixel_tally.wgsl`.
const TALLY_BYTES: u64 = 12;

/// The two compute pipelines, and the buffer between them.
pub struct ComputeRasteriser {
    tally_points: wgpu::ComputePipeline,
    shade_pixels: wgpu::ComputePipeline,
    /// One tally for each pixel of the largest view so far.
    tallies: Option<wgpu::Buffer>,
}

impl ComputeRasteriser {
    /// Returns `None` if the device has too few storage buffers, as on OpenGL.
    pub fn new(device: &wgpu::Device) -> Option<Self> {
        if device.limits().max_storage_buffers_per_shader_stage < 4 {
            return None;
        }
        let pipeline = |shader: Shader| {
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(shader.name),
                layout: None,
                module: &shader_module(device, &shader),
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            })
        };
        let tally_points =
            shader!("draw/tally_points", "common/thread_index", "draw/view", "draw/pixel_tally");
        let shade_pixels =
            shader!("draw/shade_pixels", "common/thread_index", "draw/view", "draw/pixel_tally");
        Some(Self {
            tally_points: pipeline(tally_points),
            shade_pixels: pipeline(shade_pixels),
            tallies: None,
        })
    }

    /// Whether the view has enough points to be drawn this way, and its buffers are within the device's limit.
    pub fn is_suited_to(view: &ViewUniform, device: &wgpu::Device) -> bool {
        let tally_bytes = view.pixel_count() * TALLY_BYTES;
        let position_bytes = u64::from(view.point_count) * size_of::<[f32; 2]>() as u64;
        view.point_count >= MIN_POINTS
            && tally_bytes.max(position_bytes) <= device.limits().max_storage_buffer_binding_size
    }

    /// Records both passes, which overwrite every pixel of `layer`.
    pub fn draw(
        &mut self,
        view: &ViewUniform,
        buffers: &DrawBuffers<'_>,
        layer: &wgpu::TextureView,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
    ) {
        let size = view.pixel_count() * TALLY_BYTES;
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST;
        self.tallies.take_if(|tallies| tallies.size() < size);
        let tallies = self.tallies.get_or_insert_with(|| buffer(device, size, usage));
        encoder.clear_buffer(tallies, 0, None);

        // Both shaders take these as bindings 0 to 2.
        let shared = [buffers.view, tallies, buffers.colours].map(wgpu::Buffer::as_entire_binding);
        let mut pass = encoder.begin_compute_pass(&Default::default());
        let mut dispatch = |pipeline: &wgpu::ComputePipeline,
                            others: &[wgpu::BindingResource<'_>],
                            threads| {
            let resources = shared.iter().chain(others).cloned();
            let [width, height] = grid_for(threads);
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &bind_group(device, &pipeline.get_bind_group_layout(0), resources), &[]);
            pass.dispatch_workgroups(width as u32, height as u32, 1);
        };
        let positions = [buffers.earlier, buffers.later].map(wgpu::Buffer::as_entire_binding);
        dispatch(&self.tally_points, &positions, view.point_count as usize);
        dispatch(
            &self.shade_pixels,
            &[wgpu::BindingResource::TextureView(layer)],
            view.pixel_count() as usize,
        );
    }
}
