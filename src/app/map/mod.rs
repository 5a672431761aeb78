//! One map on screen: panning, zooming, selecting and hovering.

mod added;
mod density;
mod depth;
mod dots;
pub mod hover;
mod marks;
mod outline;
pub mod overlay;
pub mod plumbing;
mod points;
pub mod renderer;
mod uploads;

use egui::{PointerButton, Ui, Vec2};
use egui_plot::{Plot, PlotBounds, PlotTransform};

use self::outline::Outline;
pub use self::outline::{Tool, Tools, combine_by};
use self::points::Points;
pub use self::points::thumbnail_ui;
use super::command::{Command, DocumentCommand, ViewCommand};
use crate::analysis::SetOperation;
use crate::figure::Bounds;
use crate::linalg::RowMap;
use crate::session::{Pane, Session};

const ZOOM_PER_SCROLLED_POINT: f32 = 0.004;

/// The table row under the pointer, wherever that is. All views mark it.
#[derive(Default)]
pub struct Pointed {
    /// In the last frame.
    pub row: Option<usize>,
    /// So far in this one.
    pub next: Option<usize>,
}

#[derive(Default)]
pub struct MapView {
    /// Until the user pans or zooms, the view follows the whole map.
    is_user_placed: bool,
    /// A project's view, until it has been shown.
    restored: Option<Bounds>,
    /// Those of the level that it showed last.
    rows: RowMap,
    outline: Outline,
    density: density::DensityLayer,
    pub hover: hover::Hover,
    pub screen_from_map: Option<PlotTransform>,
}

fn bounds_of(transform: &PlotTransform) -> Bounds {
    [0, 1].map(|axis| (transform.bounds().min()[axis] as f32, transform.bounds().max()[axis] as f32))
}

impl MapView {
    pub fn as_saved(session: &Session) -> Self {
        let restored = session.document.view.bounds;
        Self { is_user_placed: restored.is_some(), restored, rows: session.rows().clone(), ..Self::default() }
    }

    pub fn fit(&mut self) {
        (self.is_user_placed, self.restored) = (false, None);
    }

    pub fn is_fitted(&self) -> bool {
        !self.is_user_placed
    }

    pub fn chosen_bounds(&self) -> Option<Bounds> {
        let bounds =
            self.restored.or(self.screen_from_map.as_ref().filter(|_| self.is_user_placed).map(bounds_of));
        // Zooming can go on beyond what f32 holds, and JSON has no infinity.
        bounds.filter(|bounds| bounds.iter().all(|(low, high)| low < high && (high - low).is_finite()))
    }

    pub fn ui(
        &mut self,
        ui: &mut Ui,
        pane: Pane,
        session: &Session,
        tools: Tools,
        pointed: &mut Pointed,
        commands: &mut Vec<Command>,
    ) {
        if self.rows != *session.rows() {
            self.rows = session.rows().clone();
            self.fit();
        }
        let Some(picture) = session.frame_in(pane) else { return };
        let (keys, shows_density) =
            (ui.input(|input| input.modifiers), session.document.view.point_style.shows_density);
        let draws_outline = tools.tool != Tool::Pan || keys.shift || keys.alt || self.outline.is_begun();
        let plot = Plot::new(pane)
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
            .show_grid(!picture.has_depth())
            .allow_drag(!draws_outline && !picture.has_depth());
        let shown = plot.show(ui, |plot| {
            if let Some([(left, right), (bottom, top)]) = self.restored.take() {
                plot.set_plot_bounds(PlotBounds::from_min_max(
                    [left.into(), bottom.into()],
                    [right.into(), top.into()],
                ));
            } else if !self.is_user_placed {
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
            if response.dragged_by(PointerButton::Secondary) || response.dragged_by(PointerButton::Middle) {
                plot.translate_bounds(-plot.pointer_coordinate_drag_delta());
            }
            let mut points = Points::new(egui::Id::unique(pane), picture, session);
            points.is_hidden = shows_density;
            plot.add(points);
        });
        let (response, transform) = (
            shown.response.accessible_name(if pane == Pane::Main { "Map" } else { "Pinned map" }),
            shown.transform,
        );
        let zoomed = response.hovered()
            && ui.input(|input| input.smooth_scroll_delta.y != 0.0 || input.zoom_delta() != 1.0);
        let panned = response.dragged()
            && !((draws_outline || picture.has_depth()) && response.dragged_by(PointerButton::Primary));
        if picture.has_depth()
            && !draws_outline
            && response.dragged_by(PointerButton::Primary)
            && response.drag_delta() != Vec2::ZERO
        {
            commands.push(
                ViewCommand::SetCamera(depth::orbited(session.document.view.camera, response.drag_delta()))
                    .into(),
            );
        }
        self.is_user_placed = (self.is_user_placed || zoomed || panned) && !response.double_clicked();
        self.screen_from_map = Some(transform);

        if shows_density {
            self.density.ui(ui, &transform, picture, session);
        }
        depth::box_ui(ui, &transform, picture);
        let is_on_added = pane == Pane::Main && added::ui(ui, &response, &transform, session);
        let hovered = (!response.dragged() && !is_on_added)
            .then(|| self.hover.ui(ui, &response, &transform, session, picture))
            .flatten();
        pointed.next = hovered.or(pointed.next);
        marks::ui(ui, &transform, pane, picture, session, hovered.or(pointed.row));
        if draws_outline {
            let response = response.clone().on_hover_and_drag_cursor(egui::CursorIcon::Crosshair);
            let finished = self.outline.ui(ui, &response, &transform, tools);
            commands.extend(finished.map(|(outline, how)| DocumentCommand::Lasso(pane, outline, how).into()));
        }
        if response.clicked() {
            commands.extend(match (hovered, combine_by(keys)) {
                (Some(row), Some(how)) => Some(DocumentCommand::SelectRows(vec![row as u32], how).into()),
                (None, Some(_)) => None,
                (None, None) if draws_outline && tools.how == SetOperation::Replace => {
                    Some(DocumentCommand::ClearSelection.into())
                }
                (row, None) => Some(ViewCommand::FocusRow(row).into()),
            });
        }
    }
}
