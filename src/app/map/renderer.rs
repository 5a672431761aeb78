//! Draws the points with wgpu, into a layer of their own that the window then shows.
//!
//! The layer is redrawn only when the picture changes, so a tooltip or a menu over millions of
//! points costs one copy. The GPU blends between two epochs.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use eframe::egui_wgpu::{CallbackResources, CallbackTrait, RenderState, ScreenDescriptor};
use wgpu::{BufferUsages, TextureUsages};

use super::dots::Dots;
use super::plumbing::{bind, clearing_pass, quad_pipeline, render_target};
use super::uploads::Uploads;
use crate::figure::PointColour;
use crate::gpu::shader;
use crate::linalg::Matrix;

const LAYER_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

/// `View` in `shaders/draw/view.wgsl`.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct View {
    pub centre: [f32; 2],
    pub clip_per_unit: [f32; 2],
    /// Whole, and at least 1.
    pub pixels: [f32; 2],
    pub radius: f32,
    pub progress: f32,
    pub opacity: f32,
    /// 0 if no point is dimmed.
    pub dimmed_opacity: f32,
    pub points: u32,
    pub unused: u32,
}

#[derive(Clone)]
pub struct Draw {
    /// Names one of the maps on screen.
    pub canvas: egui::Id,
    /// Counts the window's frames.
    pub frame: u64,
    pub view: View,
    pub positions: [Arc<Matrix>; 2],
    /// What playback will need next.
    pub upcoming: Option<Arc<Matrix>>,
    pub styles: Arc<Vec<PointColour>>,
}

struct Renderer {
    discs: wgpu::RenderPipeline,
    dots: Option<Dots>,
    show_layer: wgpu::RenderPipeline,
    canvases: HashMap<egui::Id, Canvas>,
}

struct Canvas {
    last_frame: u64,
    /// How many points its buffers hold, and whether for `Dots`.
    holds: (u32, bool),
    view: wgpu::Buffer,
    positions: Uploads<Matrix>,
    styles: Uploads<Vec<PointColour>>,
    layer: Option<Layer>,
}

struct Layer {
    holds: Draw,
    target: wgpu::TextureView,
    bindings: wgpu::BindGroup,
}

pub fn install(state: &RenderState) {
    let (device, dots) = (&state.device, Dots::new(&state.device));
    let attributes = wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4]
        .map(|attribute| [wgpu::VertexAttribute { offset: 0, ..attribute }]);
    let buffers = attributes.each_ref().map(|attributes| {
        let (array_stride, step_mode) = (attributes[0].format.size(), wgpu::VertexStepMode::Instance);
        Some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes })
    });
    let linear_output = [("LINEAR_OUTPUT", f64::from(state.target_format.is_srgb()))];
    let renderer = Renderer {
        discs: quad_pipeline(device, &shader!("draw/discs", "draw/view"), &[], &buffers, LAYER_FORMAT),
        dots,
        show_layer: quad_pipeline(
            device,
            &shader!("draw/show_layer"),
            &linear_output,
            &[],
            state.target_format,
        ),
        canvases: HashMap::new(),
    };
    state.renderer.write().callback_resources.insert(renderer);
}

impl Draw {
    fn looks_like(&self, other: &Self) -> bool {
        self.view == other.view
            && Arc::ptr_eq(&self.styles, &other.styles)
            && self.positions.iter().zip(&other.positions).all(|(own, theirs)| Arc::ptr_eq(own, theirs))
    }
}

impl Canvas {
    fn new(holds @ (points, are_dots): (u32, bool), device: &wgpu::Device) -> Self {
        // Discs cover each other in the order of their buffers, which must not be the file's.
        let order: Option<Arc<[u32]>> =
            (!are_dots).then(|| crate::util::random::shuffled(points as usize).into());
        let usage = if are_dots { BufferUsages::STORAGE } else { BufferUsages::VERTEX };
        Self {
            last_frame: 0,
            holds,
            view: device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size: size_of::<View>() as u64,
                usage: BufferUsages::UNIFORM | BufferUsages::COPY_DST,
                mapped_at_creation: false,
            }),
            positions: Uploads::new(usage, order.clone(), |positions| {
                bytemuck::cast_slice(positions.values())
            }),
            styles: Uploads::new(usage, order, |styles| styles.as_flattened()),
            layer: None,
        }
    }

    /// The old layer if it has the right size.
    fn layer_for(&mut self, draw: &Draw, show_layer: &wgpu::RenderPipeline, device: &wgpu::Device) -> Layer {
        if let Some(old) = self.layer.take().filter(|old| old.holds.view.pixels == draw.view.pixels) {
            return Layer { holds: draw.clone(), ..old };
        }
        let mut usage = TextureUsages::TEXTURE_BINDING;
        usage.set(TextureUsages::STORAGE_BINDING, self.holds.1);
        let target = render_target(device, draw.view.pixels.map(|length| length as u32), LAYER_FORMAT, usage);
        let resource = wgpu::BindingResource::TextureView(&target);
        Layer {
            holds: draw.clone(),
            bindings: bind(device, &show_layer.get_bind_group_layout(0), [resource]),
            target,
        }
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
        let Some(Renderer { discs, dots, show_layer, canvases }) = resources.get_mut() else {
            return Vec::new();
        };
        let dots = dots.as_mut().filter(|_| Dots::suit(&self.view, device));
        let holds = (self.view.points, dots.is_some());
        canvases.retain(|&id, canvas| {
            if id == self.canvas { canvas.holds == holds } else { canvas.last_frame + 1 >= self.frame }
        });
        let canvas = canvases.entry(self.canvas).or_insert_with(|| Canvas::new(holds, device));
        canvas.last_frame = self.frame;
        let [earlier, later] =
            canvas.positions.get(self.positions.each_ref(), self.upcoming.as_ref(), device, queue);
        if canvas.layer.as_ref().is_some_and(|layer| layer.holds.looks_like(self)) {
            return Vec::new();
        }
        let [styles] = canvas.styles.get([&self.styles], None, device, queue);
        queue.write_buffer(&canvas.view, 0, bytemuck::bytes_of(&self.view));
        let layer = canvas.layer_for(self, show_layer, device);
        if let Some(dots) = dots {
            dots.draw(&self.view, [&canvas.view, &earlier, &later, &styles], &layer.target, device, encoder);
        } else {
            let (mut pass, layout) = (clearing_pass(encoder, &layer.target), discs.get_bind_group_layout(0));
            pass.set_pipeline(discs);
            pass.set_bind_group(0, &bind(device, &layout, [canvas.view.as_entire_binding()]), &[]);
            for (slot, buffer) in (0..).zip([earlier, later, styles]) {
                pass.set_vertex_buffer(slot, buffer.slice(..));
            }
            if self.view.dimmed_opacity > 0.0 {
                pass.draw(4..8, 0..self.view.points);
            }
            pass.draw(0..4, 0..self.view.points);
        }
        canvas.layer = Some(layer);
        Vec::new()
    }

    fn paint(
        &self,
        _: egui::PaintCallbackInfo,
        pass: &mut wgpu::RenderPass<'static>,
        resources: &CallbackResources,
    ) {
        if let Some(Renderer { show_layer, canvases, .. }) = resources.get()
            && let Some(Canvas { layer: Some(layer), .. }) = canvases.get(&self.canvas)
        {
            pass.set_pipeline(show_layer);
            pass.set_bind_group(0, &layer.bindings, &[]);
            pass.draw(0..4, 0..1);
        }
    }
}
