//! Draws the points with wgpu, into a layer of their own that the window then shows.
//!
//! The layer is redrawn only when the picture changes, so a tooltip or a menu over millions of
//! points costs one copy. The GPU blends between two epochs.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use eframe::egui_wgpu::{CallbackResources, CallbackTrait, RenderState, ScreenDescriptor};
use wgpu::PrimitiveTopology;

use super::uploads::Uploads;
use crate::linalg::Matrix;

const LAYER_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
/// Up to this radius in pixels, a point is drawn as one pixel, which takes a GPU far less than a disc.
const DOT_RADIUS: f32 = 0.7;

/// `View` in `shaders/points.wgsl`.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct View {
    pub centre: [f32; 2],
    pub clip_per_unit: [f32; 2],
    pub pixels: [f32; 2],
    pub radius: f32,
    pub progress: f32,
    pub opacity: f32,
    /// 0 if no point is dimmed.
    pub dimmed_opacity: f32,
    pub unused: [u32; 2],
}

#[derive(Clone)]
pub struct Draw {
    pub view: View,
    pub positions: [Arc<Matrix>; 2],
    /// What playback will need next.
    pub upcoming: Option<Arc<Matrix>>,
    pub styles: Arc<Vec<[u8; 4]>>,
}

struct Renderer {
    /// Each draws the dimmed points, then the rest.
    discs: [wgpu::RenderPipeline; 2],
    dots: [wgpu::RenderPipeline; 2],
    show_layer: wgpu::RenderPipeline,
    view: wgpu::Buffer,
    positions: Uploads<Matrix>,
    styles: Uploads<Vec<[u8; 4]>>,
    layer: Option<Layer>,
}

struct Layer {
    holds: Draw,
    target: wgpu::TextureView,
    bindings: wgpu::BindGroup,
}

pub fn install(state: &RenderState) {
    let device = &state.device;
    let points = device.create_shader_module(wgpu::include_wgsl!("../../../shaders/points.wgsl"));
    let attributes = wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4]
        .map(|attribute| [wgpu::VertexAttribute { offset: 0, ..attribute }]);
    let passes = |entry_point, topology, step_mode| {
        let buffers = attributes.each_ref().map(|attributes| {
            Some(wgpu::VertexBufferLayout {
                array_stride: attributes[0].format.size(),
                step_mode,
                attributes,
            })
        });
        [1.0, 0.0].map(|dimmed| {
            pipeline(device, &points, entry_point, ("DIMMED", dimmed), &buffers, topology, LAYER_FORMAT)
        })
    };
    let layer = device.create_shader_module(wgpu::include_wgsl!("../../../shaders/show_layer.wgsl"));
    let linear_output = ("LINEAR_OUTPUT", f64::from(state.target_format.is_srgb()));
    let renderer = Renderer {
        discs: passes("disc", PrimitiveTopology::TriangleStrip, wgpu::VertexStepMode::Instance),
        dots: passes("pixel", PrimitiveTopology::PointList, wgpu::VertexStepMode::Vertex),
        show_layer: pipeline(
            device,
            &layer,
            "corner",
            linear_output,
            &[],
            PrimitiveTopology::TriangleStrip,
            state.target_format,
        ),
        view: device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: size_of::<View>() as u64,
            usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        }),
        positions: Uploads::new(|positions| bytemuck::cast_slice(positions.values())),
        styles: Uploads::new(|styles| styles.as_flattened()),
        layer: None,
    };
    state.renderer.write().callback_resources.insert(renderer);
}

fn pipeline(
    device: &wgpu::Device,
    module: &wgpu::ShaderModule,
    vertex_entry: &str,
    constant: (&str, f64),
    buffers: &[Option<wgpu::VertexBufferLayout<'_>>],
    topology: PrimitiveTopology,
    format: wgpu::TextureFormat,
) -> wgpu::RenderPipeline {
    let compilation_options =
        wgpu::PipelineCompilationOptions { constants: &[constant], ..Default::default() };
    let target = wgpu::ColorTargetState {
        blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
        ..format.into()
    };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(vertex_entry),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(vertex_entry),
            compilation_options: compilation_options.clone(),
            buffers,
        },
        primitive: wgpu::PrimitiveState { topology, ..Default::default() },
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options,
            targets: &[Some(target)],
        }),
        multiview_mask: None,
        cache: None,
    })
}

pub fn render_target(
    device: &wgpu::Device,
    pixels: [u32; 2],
    format: wgpu::TextureFormat,
) -> wgpu::TextureView {
    let [width, height] = pixels.map(|length| length.clamp(1, device.limits().max_texture_dimension_2d));
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    });
    texture.create_view(&Default::default())
}

pub fn clearing_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    target: &wgpu::TextureView,
) -> wgpu::RenderPass<'a> {
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: target,
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations {
                load: wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT),
                store: wgpu::StoreOp::Store,
            },
        })],
        ..Default::default()
    })
}

fn bind(
    device: &wgpu::Device,
    pipeline: &wgpu::RenderPipeline,
    resource: wgpu::BindingResource<'_>,
) -> wgpu::BindGroup {
    let (layout, entries) =
        (&pipeline.get_bind_group_layout(0), &[wgpu::BindGroupEntry { binding: 0, resource }]);
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
}

impl Draw {
    fn looks_like(&self, other: &Self) -> bool {
        self.view == other.view
            && Arc::ptr_eq(&self.styles, &other.styles)
            && self.positions.iter().zip(&other.positions).all(|(own, theirs)| Arc::ptr_eq(own, theirs))
    }
}

impl Renderer {
    /// The old layer if it has the right size.
    fn layer_for(&mut self, draw: &Draw, device: &wgpu::Device) -> Layer {
        if let Some(old) = self.layer.take().filter(|old| old.holds.view.pixels == draw.view.pixels) {
            return Layer { holds: draw.clone(), ..old };
        }
        let target = render_target(device, draw.view.pixels.map(|length| length as u32), LAYER_FORMAT);
        let bindings = bind(device, &self.show_layer, wgpu::BindingResource::TextureView(&target));
        Layer { holds: draw.clone(), target, bindings }
    }
}

impl CallbackTrait for Draw {
    fn prepare(
        &self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        _: &ScreenDescriptor,
        encoder: &mut wgpu::CommandEncoder,
        resources: &mut CallbackResources,
    ) -> Vec<wgpu::CommandBuffer> {
        let Some(renderer) = resources.get_mut::<Renderer>() else { return Vec::new() };
        let [earlier, later] =
            renderer.positions.get(self.positions.each_ref(), self.upcoming.as_ref(), device, queue);
        if renderer.layer.as_ref().is_some_and(|layer| layer.holds.looks_like(self)) {
            return Vec::new();
        }
        let [styles] = renderer.styles.get([&self.styles], None, device, queue);
        queue.write_buffer(&renderer.view, 0, bytemuck::bytes_of(&self.view));
        let layer = renderer.layer_for(self, device);
        let mut pass = clearing_pass(encoder, &layer.target);
        for (slot, buffer) in (0..).zip([earlier, later, styles]) {
            pass.set_vertex_buffer(slot, buffer.slice(..));
        }
        let (as_dots, points) = (self.view.radius <= DOT_RADIUS, 0..self.styles.len() as u32);
        let pipelines = if as_dots { &renderer.dots } else { &renderer.discs };
        for pipeline in &pipelines[usize::from(self.view.dimmed_opacity == 0.0)..] {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &bind(device, pipeline, renderer.view.as_entire_binding()), &[]);
            if as_dots { pass.draw(points.clone(), 0..1) } else { pass.draw(0..4, points.clone()) }
        }
        drop(pass);
        renderer.layer = Some(layer);
        Vec::new()
    }

    fn paint(
        &self,
        _: egui::PaintCallbackInfo,
        pass: &mut wgpu::RenderPass<'static>,
        resources: &CallbackResources,
    ) {
        if let Some(Renderer { show_layer, layer: Some(layer), .. }) = resources.get() {
            pass.set_pipeline(show_layer);
            pass.set_bind_group(0, &layer.bindings, &[]);
            pass.draw(0..4, 0..1);
        }
    }
}
