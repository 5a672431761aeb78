//! A map's points as an item of an `egui_plot::Plot`.
//!
//! `egui_plot::Points` tessellates every point in every frame, which takes seconds for a million. This item
//! only describes the view, in a paint callback that `renderer` carries out on the GPU.

use eframe::egui_wgpu;
use egui::{Color32, Rect, Shape, Ui, Vec2};
use egui_plot::{PlotBounds, PlotGeometry, PlotItem, PlotItemBase, PlotTransform};

use super::renderer::{DrawPoints, ViewUniform};
use super::to_plot_bounds;
use crate::figure::{Panel, PointStyle};
use crate::session::{DisplayFrame, Session};

/// A disc's radius is never less than this many pixels.
const MIN_RADIUS_PIXELS: f32 = 0.6;

pub struct PointsItem<'a> {
    base: PlotItemBase,
    /// Tells the renderer which of the maps on screen this is.
    canvas_id: egui::Id,
    frame: &'a DisplayFrame,
    session: &'a Session,
    /// Set while the density image is shown instead. The item then only gives the plot its bounds.
    pub is_hidden: bool,
    /// The panel of a split map, which has colours of its own.
    pub panel: Option<&'a Panel>,
}

impl<'a> PointsItem<'a> {
    pub fn new(canvas_id: egui::Id, frame: &'a DisplayFrame, session: &'a Session) -> Self {
        Self {
            base: PlotItemBase::new("points".into()),
            canvas_id,
            frame,
            session,
            is_hidden: false,
            panel: None,
        }
    }

    fn paint_callback(&self, ui: &Ui, transform: &PlotTransform) -> Shape {
        let bounds = transform.bounds();
        let area = *transform.frame();
        let scale = ui.pixels_per_point();
        let point_style = &self.session.document.view.point_style;
        let [opacity, dimmed_opacity] = point_style.opacities(self.frame.len());
        // egui rounds the viewport in the same way, so each pixel of the layer is one pixel of the window.
        let size_in_pixels = (area.max * scale).round() - (area.min * scale).round();
        let view = ViewUniform {
            centre: [bounds.center().x as f32, bounds.center().y as f32],
            clip_per_unit: [(2.0 / bounds.width()) as f32, (2.0 / bounds.height()) as f32],
            size_in_pixels: size_in_pixels.max(Vec2::ONE).into(),
            radius: (radius(self.frame, point_style, transform) * scale).max(MIN_RADIUS_PIXELS),
            progress: self.frame.progress,
            opacity,
            dimmed_opacity: if self.session.highlighted().is_some() || self.panel.is_some() {
                dimmed_opacity
            } else {
                0.0
            },
            point_count: self.frame.len() as u32,
            padding: 0,
        };
        let draw = DrawPoints {
            canvas_id: self.canvas_id,
            ui_frame: ui.ctx().cumulative_frame_nr(),
            view,
            positions: self.frame.frames.each_ref().map(|epoch| epoch.positions.clone()),
            upcoming: self.frame.upcoming.clone(),
            colours: self
                .panel
                .map_or_else(|| self.session.point_colours(self.frame), |panel| panel.point_colours.clone()),
        };
        egui_wgpu::Callback::new_paint_callback(area, draw).into()
    }
}

/// The radius of a point's disc at the current zoom, in screen points.
pub fn radius(frame: &DisplayFrame, point_style: &PointStyle, transform: &PlotTransform) -> f32 {
    let [(left, right), (bottom, top)] = frame.extent();
    let points_per_unit = transform.dpos_dvalue_x() as f32;
    let longer_side = ((right - left) * points_per_unit).max((top - bottom) * points_per_unit);
    point_style.radius(frame.len(), longer_side)
}

/// Draws the whole map in `area`, without pan or zoom. Each map on screen needs a `canvas_id` of its own.
pub fn thumbnail_ui(ui: &Ui, canvas_id: egui::Id, area: Rect, frame: &DisplayFrame, session: &Session) {
    let [(left, right), (bottom, top)] = frame.extent();
    let units_per_point = 1.1 * ((right - left) / area.width()).max((top - bottom) / area.height()).max(1e-6);
    let centre = [left.midpoint(right), bottom.midpoint(top)];
    let visible = Rect::from_center_size(centre.into(), units_per_point * area.size());
    let bounds = to_plot_bounds([(visible.min.x, visible.max.x), (visible.min.y, visible.max.y)]);
    let transform = PlotTransform::new(area, bounds, false);
    ui.painter().add(PointsItem::new(canvas_id, frame, session).paint_callback(ui, &transform));
}

impl PlotItem for PointsItem<'_> {
    /// The callback is made here because only this method gets the current transform. That of `PlotUi` is a frame old.
    fn shapes(&self, ui: &Ui, transform: &PlotTransform, shapes: &mut Vec<Shape>) {
        if !self.is_hidden {
            shapes.push(self.paint_callback(ui, transform));
        }
    }

    fn initialize(&mut self, _: std::ops::RangeInclusive<f64>) {}

    fn color(&self) -> Color32 {
        Color32::TRANSPARENT
    }

    fn geometry(&self) -> PlotGeometry<'_> {
        PlotGeometry::None
    }

    fn bounds(&self) -> PlotBounds {
        to_plot_bounds(self.frame.extent())
    }

    fn base(&self) -> &PlotItemBase {
        &self.base
    }

    fn base_mut(&mut self) -> &mut PlotItemBase {
        &mut self.base
    }
}
