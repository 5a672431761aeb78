//! The points as an item of an egui_plot `Plot`, which gives them axes, pan and zoom.
//!
//! `egui_plot::Points` tessellates every point each frame, which takes seconds at a million. This item
//! only hands the view to the renderer.

use eframe::egui_wgpu;
use egui::{Color32, Rect, Shape, Ui};
use egui_plot::{PlotBounds, PlotGeometry, PlotItem, PlotItemBase, PlotTransform};

use super::renderer::{Draw, View};
use crate::figure::PointStyle;
use crate::session::{DisplayFrame, Session};

pub struct Points<'a> {
    base: PlotItemBase,
    canvas: egui::Id,
    picture: &'a DisplayFrame,
    session: &'a Session,
    /// The density view draws itself.
    pub is_hidden: bool,
}

impl<'a> Points<'a> {
    pub fn new(canvas: egui::Id, picture: &'a DisplayFrame, session: &'a Session) -> Self {
        Self { base: PlotItemBase::new("points".into()), canvas, picture, session, is_hidden: false }
    }

    pub fn shape(&self, ui: &Ui, transform: &PlotTransform) -> Shape {
        let (bounds, frame, scale) = (transform.bounds(), transform.frame(), ui.pixels_per_point());
        let (picture, look) = (self.picture, &self.session.document.view.point_style);
        let [opacity, dimmed_opacity] = look.opacities(picture.len());
        let view = View {
            centre: [bounds.center().x as f32, bounds.center().y as f32],
            clip_per_unit: [(2.0 / bounds.width()) as f32, (2.0 / bounds.height()) as f32],
            // Rounded as the viewport is, so that the layer's pixels are the window's.
            pixels: ((frame.max * scale).round() - (frame.min * scale).round()).max(egui::Vec2::ONE).into(),
            radius: (radius(picture, look, transform) * scale).max(0.6),
            progress: picture.progress,
            opacity,
            dimmed_opacity: if self.session.highlighted().is_some() { dimmed_opacity } else { 0.0 },
            points: picture.len() as u32,
            unused: 0,
        };
        let draw = Draw {
            canvas: self.canvas,
            frame: ui.ctx().cumulative_frame_nr(),
            view,
            positions: picture.frames.each_ref().map(|frame| frame.positions.clone()),
            upcoming: picture.upcoming.clone(),
            styles: self.session.point_colours(picture),
        };
        egui_wgpu::Callback::new_paint_callback(*frame, draw).into()
    }
}

/// In screen points.
pub fn radius(picture: &DisplayFrame, look: &PointStyle, transform: &PlotTransform) -> f32 {
    let [(left, right), (bottom, top)] = picture.extent();
    let span = ((right - left) * transform.dpos_dvalue_x() as f32)
        .max((top - bottom) * transform.dpos_dvalue_x() as f32);
    look.radius(picture.len(), span)
}

/// The whole map in `area`, with no way to move it.
pub fn thumbnail_ui(ui: &Ui, canvas: egui::Id, area: Rect, picture: &DisplayFrame, session: &Session) {
    let [(left, right), (bottom, top)] = picture.extent();
    let per_point = 1.1 * ((right - left) / area.width()).max((top - bottom) / area.height()).max(1e-6);
    let shown =
        Rect::from_center_size([left.midpoint(right), bottom.midpoint(top)].into(), per_point * area.size());
    let bounds = PlotBounds::from_min_max(
        [shown.min.x.into(), shown.min.y.into()],
        [shown.max.x.into(), shown.max.y.into()],
    );
    ui.painter()
        .add(Points::new(canvas, picture, session).shape(ui, &PlotTransform::new(area, bounds, false)));
}

impl PlotItem for Points<'_> {
    /// Only this call has the frame's own transform; the one in `PlotUi` is a frame old.
    fn shapes(&self, ui: &Ui, transform: &PlotTransform, shapes: &mut Vec<Shape>) {
        shapes.extend((!self.is_hidden).then(|| self.shape(ui, transform)));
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
