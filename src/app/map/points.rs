//! The points as an item of an egui_plot `Plot`, which gives them axes, pan and zoom.
//!
//! `egui_plot::Points` tessellates every point each frame, which takes seconds at a million. This item
//! only hands the view to the renderer.

use std::sync::Arc;

use eframe::egui_wgpu;
use egui::{Color32, Shape, Ui};
use egui_plot::{PlotBounds, PlotGeometry, PlotItem, PlotItemBase, PlotTransform};

use super::renderer::{Draw, View};
use crate::app::playback::Picture;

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
    (0.75 * span.sqrt() / (picture.len() as f32).powf(0.3)).min(5.0)
}

impl PlotItem for Points<'_> {
    /// Only this call has the frame's own transform; the one in `PlotUi` is a frame old.
    fn shapes(&self, ui: &Ui, transform: &PlotTransform, shapes: &mut Vec<Shape>) {
        let (bounds, frame, scale) = (transform.bounds(), transform.frame(), ui.pixels_per_point());
        let (opacity, dimmed_opacity) = if self.picture.len() > 20_000 { (0.65, 0.08) } else { (0.88, 0.2) };
        let view = View {
            centre: [bounds.center().x as f32, bounds.center().y as f32],
            clip_per_unit: [(2.0 / bounds.width()) as f32, (2.0 / bounds.height()) as f32],
            // Rounded as the viewport is, so that the layer's pixels are the window's.
            pixels: ((frame.max * scale).round() - (frame.min * scale).round()).max(egui::Vec2::ONE).into(),
            radius: (radius(self.picture, transform) * scale).max(0.6),
            progress: self.picture.progress,
            opacity,
            dimmed_opacity: if self.any_dimmed { dimmed_opacity } else { 0.0 },
            points: self.picture.len() as u32,
            unused: 0,
        };
        let positions = self.picture.frames.each_ref().map(|frame| frame.positions.clone());
        let draw =
            Draw { view, positions, upcoming: self.picture.upcoming.clone(), styles: self.styles.clone() };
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
