//! A map of more than two dimensions: which components are seen, and orbiting.

use egui::{Align2, DragValue, FontId, Stroke, Ui, Vec2};
use egui_plot::{PlotPoint, PlotTransform};

use crate::app::command::{AppCommand, Command, ViewCommand};
use crate::figure::{Camera, Projection};
use crate::session::DisplayFrame;

const RADIANS_PER_POINT: f32 = 0.008;

pub fn orbited(sight: Camera, drag: Vec2) -> Camera {
    use std::f32::consts::{FRAC_PI_2, TAU};
    Camera {
        yaw: (sight.yaw - drag.x * RADIANS_PER_POINT) % TAU,
        pitch: (sight.pitch + drag.y * RADIANS_PER_POINT).clamp(-FRAC_PI_2, FRAC_PI_2),
        ..sight
    }
}

/// The box around a solid map, which shows how it is turned.
pub fn box_ui(ui: &Ui, transform: &PlotTransform, picture: &DisplayFrame) {
    let Projection::Rotated(solid) = &picture.projection else { return };
    let (painter, ink) = (ui.painter_at(*transform.frame()), ui.visuals().weak_text_color());
    for (index, (component, ends)) in solid.box_edges().enumerate() {
        let [from, to] = ends.map(|[x, y]| transform.position_from_point(&PlotPoint::new(x, y)));
        painter.line_segment(
            [from, to],
            Stroke::new(1.0, ink.gamma_multiply(if index < 3 { 0.7 } else { 0.25 })),
        );
        if index < 3 {
            painter.text(
                from.lerp(to, 0.5),
                Align2::CENTER_TOP,
                format!("umap_{}", component + 1),
                FontId::proportional(11.5),
                ink,
            );
        }
    }
}

pub fn chooser_ui(ui: &mut Ui, old: Camera, dimensions: usize, commands: &mut Vec<Command>) {
    let (mut has_depth, mut axes) = (old.shows_3d(dimensions), old.axes_for(dimensions));
    ui.toggle_value(&mut has_depth, "3-D").on_hover_text("Show three components, and drag to orbit");
    for (place, name) in ["across", "up", "deep"].into_iter().enumerate().take(2 + usize::from(has_depth)) {
        let mut number = axes[place] + 1;
        ui.weak(name);
        ui.add(DragValue::new(&mut number).range(1..=dimensions).speed(0.03).update_while_editing(false))
            .accessible_name(format!("Component {name}"));
        // A component that is shown already trades places.
        match axes.iter().position(|&axis| axis == number - 1) {
            Some(other) => axes.swap(place, other),
            None => axes[place] = number - 1,
        }
    }
    if (has_depth, axes) != (old.shows_3d(dimensions), old.axes_for(dimensions)) {
        let in_depth = if has_depth == old.shows_3d(dimensions) { old.is_3d } else { Some(has_depth) };
        commands.extend([
            ViewCommand::SetCamera(Camera { axes, is_3d: in_depth, ..old }).into(),
            AppCommand::FitView.into(),
        ]);
    }
}
