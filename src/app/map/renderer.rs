//! Draws a map's points with wgpu into a layer: an offscreen texture that is then blended into egui's render pass.
//!
//! The layer is redrawn only when the view, the positions or the colours change, so a tooltip or a menu over millions
//! of points costs one copy. The shaders interpolate between two epochs, so playback uploads each epoch only once.
//! Points are drawn as instanced discs, or by `compute_raster` if there are very many.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use eframe::egui_wgpu::{CallbackResources, CallbackTrait, RenderState, ScreenDescriptor};
use wgpu::{BufferUsages, TextureUsages};

use super::compute_raster::ComputeRasteriser;
use super::uploads::UploadCache;
use super::wgpu_helpers::{bind_group, buffer, clearing_pass, quad_pipeline, render_target};
use crate::figure::PointColour;
use crate::gpu::shader;
use crate::linalg::Matrix;
use crate::util::random;

const LAYER_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

/// The shaders' uniform. Must match `ViewUniform` in `shaders/draw/view.wgsl`.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct ViewUniform {
    /// The middle of the view, in map coordinates.
    pub centre: [f32; 2],
    /// The scale from map coordinates to clip space.
    pub clip_per_unit: [f32; 2],
    /// The layer's width and height. Both are whole numbers, and at least 1.
    pub size_in_pixels: [f32; 2],
    /// The radius of a disc, in pixels.
    pub radius: f32,
    /// How far playback has come between two epochs, from 0 to 1.
    pub progress: f32,
    pub opacity: f32,
    /// The opacity of points outside the selection, or 0 if no point is dimmed.
    pub dimmed_opacity: f32,
    pub point_count: u32,
    pub padding: u32,
}

impl ViewUniform {
    pub fn pixel_count(&self) -> u64 {
        self.size_in_pixels[0] as u64 * self.size_in_pixels[1] as u64
    }
}

/// The egui paint callback that draws one map's points.
#[derive(Clone)]
pub struct DrawPoints {
    /// Identifies one of the maps on screen from one UI frame to the next.
    pub canvas_id: egui::Id,
    /// The number of the UI frame that is being drawn.
    pub ui_frame: u64,
    pub view: ViewUniform,
    /// The positions in the two epochs that playback is between.
    pub positions: [Arc<Matrix>; 2],
    /// The positions that playback will need next, to be uploaded ahead.
    pub upcoming: Option<Arc<Matrix>>,
    pub colours: Arc<Vec<PointColour>>,
}

/// The GPU's copies of the data in a `DrawPoints`.
pub struct DrawBuffers<'a> {
    pub view: &'a wgpu::Buffer,
    pub earlier: &'a wgpu::Buffer,
    pub later: &'a wgpu::Buffer,
    pub colours: &'a wgpu::Buffer,
}

/// The pipelines and canvases, which live in egui's `CallbackResources`.
struct Renderer {
    discs: wgpu::RenderPipeline,
    compute_rasteriser: Option<ComputeRasteriser>,
    show_layer: wgpu::RenderPipeline,
    canvases: HashMap<egui::Id, Canvas>,
}

/// The GPU resources of one map on screen.
struct Canvas {
    last_ui_frame: u64,
    spec: CanvasSpec,
    view: wgpu::Buffer,
    positions: UploadCache<Matrix>,
    colours: UploadCache<Vec<PointColour>>,
    layer: Option<PointLayer>,
}

/// What a canvas's buffers were made for. If this changes, the canvas is replaced.
#[derive(Clone, Copy, PartialEq)]
struct CanvasSpec {
    point_count: u32,
    uses_compute: bool,
}

/// The offscreen texture that holds a map's points.
struct PointLayer {
    /// What was last drawn into the texture.
    contents: DrawPoints,
    texture: wgpu::TextureView,
    /// Binds the texture for `show_layer.wgsl`.
    bind_group: wgpu::BindGroup,
}

/// Compiles the pipelines, and stores them where paint callbacks find them. Call it once, before a map is drawn.
pub fn install(state: &RenderState) {
    let device = &state.device;
    // The earlier position, the later position and the colour each have a buffer of their own.
    let attributes = wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4]
        .map(|attribute| [wgpu::VertexAttribute { offset: 0, ..attribute }]);
    let buffers = attributes.each_ref().map(|attributes| {
        Some(wgpu::VertexBufferLayout {
            array_stride: attributes[0].format.size(),
            step_mode: wgpu::VertexStepMode::Instance,
            attributes,
        })
    });
    let overrides = [("LINEAR_OUTPUT", f64::from(state.target_format.is_srgb()))];
    let renderer = Renderer {
        discs: quad_pipeline(device, &shader!("draw/discs", "draw/view"), &[], &buffers, LAYER_FORMAT),
        compute_rasteriser: ComputeRasteriser::new(device),
        show_layer: quad_pipeline(device, &shader!("draw/show_layer"), &overrides, &[], state.target_format),
        canvases: HashMap::new(),
    };
    state.renderer.write().callback_resources.insert(renderer);
}

impl Canvas {
    fn new(spec: CanvasSpec, device: &wgpu::Device) -> Self {
        // Later discs cover earlier ones. They are shuffled, so that the last rows of the file are not all on top.
        let order: Option<Arc<[u32]>> =
            (!spec.uses_compute).then(|| random::shuffled(spec.point_count as usize).into());
        let usage = if spec.uses_compute { BufferUsages::STORAGE } else { BufferUsages::VERTEX };
        Self {
            last_ui_frame: 0,
            spec,
            view: buffer(
                device,
                size_of::<ViewUniform>() as u64,
                BufferUsages::UNIFORM | BufferUsages::COPY_DST,
            ),
            positions: UploadCache::new(usage, order.clone(), |positions| {
                bytemuck::cast_slice(positions.values())
            }),
            colours: UploadCache::new(usage, order, |colours| colours.as_flattened()),
            layer: None,
        }
    }

    /// Takes the canvas's layer for `draw` to draw into, or makes a new one if the size has changed.
    fn take_layer(
        &mut self,
        draw: &DrawPoints,
        show_layer: &wgpu::RenderPipeline,
        device: &wgpu::Device,
    ) -> PointLayer {
        let size = draw.view.size_in_pixels;
        if let Some(layer) = self.layer.take().filter(|layer| layer.contents.view.size_in_pixels == size) {
            return PointLayer { contents: draw.clone(), ..layer };
        }
        let mut usage = TextureUsages::TEXTURE_BINDING;
        usage.set(TextureUsages::STORAGE_BINDING, self.spec.uses_compute);
        let texture = render_target(device, size.map(|side| side as u32), LAYER_FORMAT, usage);
        let resource = wgpu::BindingResource::TextureView(&texture);
        PointLayer {
            contents: draw.clone(),
            bind_group: bind_group(device, &show_layer.get_bind_group_layout(0), [resource]),
            texture,
        }
    }
}

impl DrawPoints {
    fn gives_same_image_as(&self, other: &Self) -> bool {
        self.view == other.view
            && Arc::ptr_eq(&self.colours, &other.colours)
            && self.positions.iter().zip(&other.positions).all(|(a, b)| Arc::ptr_eq(a, b))
    }

    fn draw_discs(
        &self,
        pipeline: &wgpu::RenderPipeline,
        buffers: &DrawBuffers<'_>,
        layer: &wgpu::TextureView,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
    ) {
        let mut pass = clearing_pass(encoder, layer);
        let layout = pipeline.get_bind_group_layout(0);
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &bind_group(device, &layout, [buffers.view.as_entire_binding()]), &[]);
        for (slot, buffer) in (0..).zip([buffers.earlier, buffers.later, buffers.colours]) {
            pass.set_vertex_buffer(slot, buffer.slice(..));
        }
        // In `discs.wgsl`, vertices 4 to 7 draw the dimmed points, and vertices 0 to 3 the rest.
        if self.view.dimmed_opacity > 0.0 {
            pass.draw(4..8, 0..self.view.point_count);
        }
        pass.draw(0..4, 0..self.view.point_count);
    }
}

impl CallbackTrait for DrawPoints {
    /// Uploads the data that has changed, and redraws the layer if it is out of date.
    fn prepare(
        &self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        _: &ScreenDescriptor,
        encoder: &mut wgpu::CommandEncoder,
        resources: &mut CallbackResources,
    ) -> Vec<wgpu::CommandBuffer> {
        let Some(Renderer { discs, compute_rasteriser, show_layer, canvases }) = resources.get_mut() else {
            return Vec::new();
        };
        let compute_rasteriser =
            compute_rasteriser.as_mut().filter(|_| ComputeRasteriser::is_suited_to(&self.view, device));
        let spec =
            CanvasSpec { point_count: self.view.point_count, uses_compute: compute_rasteriser.is_some() };
        // Drop this map's canvas if it no longer fits, and the canvases of maps that have left the screen.
        canvases.retain(|&id, canvas| {
            if id == self.canvas_id { canvas.spec == spec } else { canvas.last_ui_frame + 1 >= self.ui_frame }
        });
        let canvas = canvases.entry(self.canvas_id).or_insert_with(|| Canvas::new(spec, device));
        canvas.last_ui_frame = self.ui_frame;

        // This comes before the check below, so that `upcoming` is uploaded even while the image stands still.
        let [earlier, later] =
            canvas.positions.upload(self.positions.each_ref(), self.upcoming.as_ref(), device, queue);
        if canvas.layer.as_ref().is_some_and(|layer| layer.contents.gives_same_image_as(self)) {
            return Vec::new();
        }
        let [colours] = canvas.colours.upload([&self.colours], None, device, queue);
        queue.write_buffer(&canvas.view, 0, bytemuck::bytes_of(&self.view));

        let layer = canvas.take_layer(self, show_layer, device);
        let buffers = DrawBuffers { view: &canvas.view, earlier: &earlier, later: &later, colours: &colours };
        match compute_rasteriser {
            Some(rasteriser) => rasteriser.draw(&self.view, &buffers, &layer.texture, device, encoder),
            None => self.draw_discs(discs, &buffers, &layer.texture, device, encoder),
        }
        canvas.layer = Some(layer);
        Vec::new()
    }

    /// Blends the layer into the window.
    fn paint(
        &self,
        _: egui::PaintCallbackInfo,
        pass: &mut wgpu::RenderPass<'static>,
        resources: &CallbackResources,
    ) {
        if let Some(Renderer { show_layer, canvases, .. }) = resources.get()
            && let Some(Canvas { layer: Some(layer), .. }) = canvases.get(&self.canvas_id)
        {
            pass.set_pipeline(show_layer);
            pass.set_bind_group(0, &layer.bind_group, &[]);
            pass.draw(0..4, 0..1);
        }
    }
}
