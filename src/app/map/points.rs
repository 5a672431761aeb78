//! Draws the points with wgpu, from inside an egui_plot `Plot`.
//!
//! `egui_plot::Points` tessellates every point each frame, which takes seconds at a million. Here
//! buffers are uploaded only when they change, and the GPU blends between two epochs.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use eframe::egui_wgpu::{self, CallbackResources, CallbackTrait, RenderState, ScreenDescriptor};
use egui::{Color32, Shape, Ui};
use egui_plot::{PlotBounds, PlotGeometry, PlotItem, PlotItemBase, PlotTransform};

use crate::app::playback::Picture;
use crate::linalg::Matrix;

/// `View` in `shaders/points.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct View {
    centre: [f32; 2],
    clip_per_unit: [f32; 2],
    clip_per_pixel: [f32; 2],
    radius: f32,
    progress: f32,
    opacity: f32,
    dimmed_opacity: f32,
    linear_output: u32,
    unused: u32,
}

pub struct Points<'a> {
    base: PlotItemBase,
    picture: &'a Picture,
    styles: &'a Arc<Vec<[u8; 4]>>,
    any_dimmed: bool,
}

impl<'a> Points<'a> {
    pub fn new(picture: &'a Picture, styles: &'a Arc<Vec<[u8; 4]>>, any_dimmed: bool) -> Self {
        Self { base: PlotItemBase::new("points".into()), picture, styles, any_dimmed }
    }
}

/// In screen points. Fewer rows, or a closer view, get larger discs.
pub fn radius(picture: &Picture, transform: &PlotTransform) -> f32 {
    let [(left, right), (bottom, top)] = picture.extent();
    let span = ((right - left) * transform.dpos_dvalue_x() as f32)
        .max((bottom - top) * transform.dpos_dvalue_y() as f32);
    (0.75 * span.sqrt() / (picture.len() as f32).powf(0.3)).clamp(0.6, 5.0)
}

impl PlotItem for Points<'_> {
    /// Only this call has the frame's own transform; the one in `PlotUi` is a frame old.
    fn shapes(&self, ui: &Ui, transform: &PlotTransform, shapes: &mut Vec<Shape>) {
        let (bounds, size, scale) = (transform.bounds(), transform.frame().size(), ui.pixels_per_point());
        let view = View {
            centre: [bounds.center().x as f32, bounds.center().y as f32],
            clip_per_unit: [(2.0 / bounds.width()) as f32, (2.0 / bounds.height()) as f32],
            clip_per_pixel: [2.0 / (size.x * scale), 2.0 / (size.y * scale)],
            radius: radius(self.picture, transform) * scale,
            progress: self.picture.progress,
            opacity: if self.picture.len() > 20_000 { 0.65 } else { 0.88 },
            dimmed_opacity: if self.picture.len() > 20_000 { 0.08 } else { 0.2 },
            ..View::zeroed()
        };
        let positions = self.picture.frames.each_ref().map(|frame| frame.positions.clone());
        let draw = Draw { view, positions, styles: self.styles.clone(), any_dimmed: self.any_dimmed };
        shapes.push(egui_wgpu::Callback::new_paint_callback(*transform.frame(), draw).into());
    }

    fn initialize(&mut self, _: std::ops::RangeInclusive<f64>) {}

    fn color(&self) -> Color32 {
        Color32::TRANSPARENT
    }

    fn geometry(&self) -> PlotGeometry<'_> {
        PlotGeometry::None
    }

    fn bounds(&self) -> PlotBounds {
        let [(left, right), (bottom, top)] = self.picture.extent();
        PlotBounds::from_min_max([left.into(), bottom.into()], [right.into(), top.into()])
    }

    fn base(&self) -> &PlotItemBase {
        &self.base
    }

    fn base_mut(&mut self) -> &mut PlotItemBase {
        &mut self.base
    }
}

/// A vertex buffer, and the data that it holds now.
struct Uploaded<T> {
    source: Arc<T>,
    buffer: wgpu::Buffer,
}

impl<T> Uploaded<T> {
    fn holds(slot: &Option<Self>, source: &Arc<T>) -> bool {
        slot.as_ref().is_some_and(|old| Arc::ptr_eq(&old.source, source))
    }

    fn refresh(
        slot: &mut Option<Self>,
        source: &Arc<T>,
        bytes: &[u8],
        device: &wgpu::Device,
        queue: &wgpu::Queue,
    ) {
        if !Self::holds(slot, source) {
            let (size, usage) =
                (bytes.len() as u64, wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::COPY_DST);
            let reused = slot.take().map(|old| old.buffer).filter(|buffer| buffer.size() == size);
            let buffer = reused.unwrap_or_else(|| {
                device.create_buffer(&wgpu::BufferDescriptor {
                    label: None,
                    size,
                    usage,
                    mapped_at_creation: false,
                })
            });
            queue.write_buffer(&buffer, 0, bytes);
            *slot = Some(Self { source: source.clone(), buffer });
        }
    }
}

struct Renderer {
    pipeline: wgpu::RenderPipeline,
    view: wgpu::Buffer,
    bindings: wgpu::BindGroup,
    linear_output: bool,
    positions: [Option<Uploaded<Matrix>>; 2],
    styles: Option<Uploaded<Vec<[u8; 4]>>>,
}

pub fn install(state: &RenderState) {
    let device = &state.device;
    let module = device.create_shader_module(wgpu::include_wgsl!("../../../shaders/points.wgsl"));
    let attributes = wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4]
        .map(|attribute| [wgpu::VertexAttribute { offset: 0, ..attribute }]);
    let buffers = attributes.each_ref().map(|attributes| {
        Some(wgpu::VertexBufferLayout {
            array_stride: attributes[0].format.size(),
            step_mode: wgpu::VertexStepMode::Instance,
            attributes,
        })
    });
    let target = wgpu::ColorTargetState {
        blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
        ..state.target_format.into()
    };
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("points"),
        layout: None,
        vertex: wgpu::VertexState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &buffers,
        },
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::TriangleStrip,
            ..Default::default()
        },
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(target)],
        }),
        multiview_mask: None,
        cache: None,
    });
    let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
    let view = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: size_of::<View>() as u64,
        usage,
        mapped_at_creation: false,
    });
    let entries = &[wgpu::BindGroupEntry { binding: 0, resource: view.as_entire_binding() }];
    let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries,
    });
    let renderer = Renderer {
        pipeline,
        view,
        bindings,
        linear_output: state.target_format.is_srgb(),
        positions: [None, None],
        styles: None,
    };
    state.renderer.write().callback_resources.insert(renderer);
}

struct Draw {
    view: View,
    positions: [Arc<Matrix>; 2],
    styles: Arc<Vec<[u8; 4]>>,
    any_dimmed: bool,
}

impl CallbackTrait for Draw {
    fn prepare(
        &self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        _: &ScreenDescriptor,
        _: &mut wgpu::CommandEncoder,
        resources: &mut CallbackResources,
    ) -> Vec<wgpu::CommandBuffer> {
        if let Some(renderer) = resources.get_mut::<Renderer>() {
            queue.write_buffer(
                &renderer.view,
                0,
                bytemuck::bytes_of(&View { linear_output: renderer.linear_output.into(), ..self.view }),
            );
            // In playback the later frame becomes the earlier one, and is there already.
            if !Uploaded::holds(&renderer.positions[0], &self.positions[0]) {
                renderer.positions.swap(0, 1);
            }
            for (slot, positions) in renderer.positions.iter_mut().zip(&self.positions) {
                Uploaded::refresh(slot, positions, bytemuck::cast_slice(positions.values()), device, queue);
            }
            Uploaded::refresh(&mut renderer.styles, &self.styles, self.styles.as_flattened(), device, queue);
        }
        Vec::new()
    }

    fn paint(
        &self,
        _: egui::PaintCallbackInfo,
        pass: &mut wgpu::RenderPass<'static>,
        resources: &CallbackResources,
    ) {
        let Some(Renderer {
            pipeline,
            bindings,
            positions: [Some(earlier), Some(later)],
            styles: Some(styles),
            ..
        }) = resources.get()
        else {
            return;
        };
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, bindings, &[]);
        for (slot, buffer) in (0..).zip([&earlier.buffer, &later.buffer, &styles.buffer]) {
            pass.set_vertex_buffer(slot, buffer.slice(..));
        }
        let points = 0..self.styles.len() as u32;
        if self.any_dimmed {
            pass.draw(4..8, points.clone());
        }
        pass.draw(0..4, points);
    }
}
