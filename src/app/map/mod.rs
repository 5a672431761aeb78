//! The map: panning, zooming, the lasso and hovering.

mod dots;
mod hover;
mod overlay;
pub mod plumbing;
mod points;
pub mod renderer;
mod uploads;

use egui::{Event, PointerButton, Pos2, Shape, Stroke, Ui, Vec2};
use egui_plot::{Plot, PlotTransform};

use self::points::Points;
use super::command::Command;
use super::session::Session;
use crate::analysis::Combine;

/// The lasso takes a new corner after the pointer has moved this many screen points.
const LASSO_STEP: f32 = 2.0;
const ZOOM_PER_SCROLLED_POINT: f32 = 0.004;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tool {
    #[default]
    Pan,
    Lasso,
}

#[derive(Default)]
pub struct MapView {
    pub tool: Tool,
    /// Until the user pans or zooms, the view follows the whole map.
    is_user_placed: bool,
    /// The outline being drawn, on the screen: it stays under the hand while the view follows a running map.
    lasso: Option<(Vec<Pos2>, Combine)>,
    pub hover: hover::Hover,
    pub screen_from_map: Option<PlotTransform>,
}

impl MapView {
    pub fn fit(&mut self) {
        self.is_user_placed = false;
    }

    pub fn ui(&mut self, ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
        let area = ui.available_rect_before_wrap();
        if let Some(picture) = &session.picture {
            let modifiers = ui.input(|input| input.modifiers);
            let draws_lasso =
                self.tool == Tool::Lasso || modifiers.shift || modifiers.alt || self.lasso.is_some();
            let plot = Plot::new("map")
                .data_aspect(1.0)
                .set_margin_fraction(Vec2::splat(0.09))
                .show_axes(false)
                .show_background(false)
                .show_x(false)
                .show_y(false)
                .show_crosshair(false)
                .grid_color(ui.visuals().widgets.noninteractive.bg_stroke.color.gamma_multiply(0.7))
                .grid_spacing(40.0..=400.0)
                .allow_scroll(false)
                .allow_boxed_zoom(false)
                .allow_drag(!draws_lasso);
            let shown = plot.show(ui, |plot| {
                if !self.is_user_placed {
                    plot.set_auto_bounds(true);
                }
                let response = plot.response().clone();
                let scrolled = if response.hovered() {
                    response.ctx.input(|input| input.smooth_scroll_delta.y)
                } else {
                    0.0
                };
                if scrolled != 0.0 {
                    plot.zoom_bounds_around_hovered(Vec2::splat((scrolled * ZOOM_PER_SCROLLED_POINT).exp()));
                }
                if response.dragged_by(PointerButton::Secondary) || response.dragged_by(PointerButton::Middle)
                {
                    plot.translate_bounds(-plot.pointer_coordinate_drag_delta());
                }
                plot.add(Points::new(picture, &session.point_styles, session.selection.count() > 0));
            });
            let (response, transform) = (shown.response.accessible_name("Map"), shown.transform);
            let zoomed = response.hovered()
                && ui.input(|input| input.smooth_scroll_delta.y != 0.0 || input.zoom_delta() != 1.0);
            let panned = response.dragged() && !(draws_lasso && response.dragged_by(PointerButton::Primary));
            self.is_user_placed = (self.is_user_placed || zoomed || panned) && !response.double_clicked();
            self.screen_from_map = Some(transform);

            if draws_lasso {
                self.lasso_ui(
                    ui,
                    &response.clone().on_hover_and_drag_cursor(egui::CursorIcon::Crosshair),
                    &transform,
                    commands,
                );
            }
            if !response.dragged() {
                self.hover.ui(ui, &response, &transform, session, picture);
            }
        }
        overlay::tools_ui(ui, area, self.tool, !self.is_user_placed, session, commands);
        overlay::status_ui(ui, area, session, commands);
    }

    fn lasso_ui(
        &mut self,
        ui: &Ui,
        response: &egui::Response,
        transform: &PlotTransform,
        commands: &mut Vec<Command>,
    ) {
        let (modifiers, origin) = ui.input(|input| (input.modifiers, input.pointer.press_origin()));
        let how = match (modifiers.alt, modifiers.shift) {
            (true, _) => Combine::Subtract,
            (false, true) => Combine::Add,
            (false, false) => Combine::Replace,
        };
        if response.drag_started_by(PointerButton::Primary) {
            // A drag is recognised only after the pointer has left its origin.
            let since = ui.input(|input| {
                input
                    .pointer
                    .latest_pos()
                    .map(|place| place - input.pointer.delta())
                    .filter(|_| !input.pointer.any_pressed())
            });
            self.lasso = Some((origin.into_iter().chain(since).collect(), how));
        } else if response.clicked() && how == Combine::Replace {
            commands.push(Command::ClearSelection);
        }
        let Some((outline, _)) = &mut self.lasso else { return };
        for place in ui.input(dragged_through) {
            if outline.last().is_none_or(|last| last.distance(place) >= LASSO_STEP) {
                outline.push(place);
            }
        }

        let (painter, colour) = (ui.painter_at(*transform.frame()), ui.visuals().strong_text_color());
        if let [first, .., last] = outline[..] {
            painter.extend(Shape::dashed_line(
                &[last, first],
                Stroke::new(1.0, colour.gamma_multiply(0.6)),
                4.0,
                4.0,
            ));
        }
        painter.line(outline.clone(), Stroke::new(1.5, colour));
        if !response.dragged_by(PointerButton::Primary)
            && let Some((outline, how)) = self.lasso.take()
        {
            let on_map =
                outline.into_iter().map(|corner| transform.value_from_position(corner).to_pos2().into());
            commands.push(Command::Lasso(on_map.collect(), how));
        }
    }
}

/// Every place that the held pointer has passed since the last frame, so that a slow frame does not cut corners.
fn dragged_through(input: &egui::InputState) -> Vec<Pos2> {
    let mut places = Vec::new();
    let last_press =
        input.events.iter().rposition(|event| matches!(event, Event::PointerButton { pressed: true, .. }));
    for event in &input.events[last_press.unwrap_or(0)..] {
        match event {
            Event::PointerMoved(place) => places.push(*place),
            Event::PointerButton { pressed: false, .. } => break,
            _ => {}
        }
    }
    places
}
