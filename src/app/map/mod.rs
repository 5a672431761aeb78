//! The widget that shows one map, with panning, zooming, selecting and hovering.
//!
//! An `egui_plot::Plot` provides the grid, pan and zoom. The points are drawn into it with wgpu (`points`,
//! `renderer`), or as a density image (`density`). Everything else is painted over them with egui's painter.

mod added_rows;
mod camera;
mod compute_raster;
mod density;
pub mod hover;
mod marks;
mod outline;
pub mod overlay;
mod points;
pub mod renderer;
mod uploads;
pub mod wgpu_helpers;

use egui::{Modifiers, PointerButton, Pos2, Ui, Vec2};
use egui_plot::{Plot, PlotBounds, PlotPoint, PlotResponse, PlotTransform};

use self::density::DensityLayer;
use self::hover::Hover;
use self::outline::Outline;
pub use self::outline::{Tool, ToolbarState, set_operation_for};
use self::points::PointsItem;
pub use self::points::thumbnail_ui;
use super::command::{Command, DocumentCommand, ViewCommand};
use crate::analysis::SetOperation;
use crate::figure::Bounds;
use crate::linalg::RowMap;
use crate::session::{DisplayFrame, Pane, Session};

/// The natural logarithm of the zoom factor for scrolling by one screen point.
const ZOOM_PER_SCROLLED_POINT: f32 = 0.004;

/// The table row under the pointer, in a map or in a list. All maps and lists highlight it.
#[derive(Default)]
pub struct HoveredRow {
    /// The row that was hovered in the previous UI frame. Widgets highlight this one.
    pub row: Option<usize>,
    /// The row that a widget has found under the pointer so far in this UI frame.
    pub next_row: Option<usize>,
}

/// The state that the map widget keeps between UI frames. Each `Pane` has one.
#[derive(Default)]
pub struct MapView {
    /// Whether the user has panned or zoomed. Until then, the view keeps fitting the whole map.
    has_user_bounds: bool,
    /// The bounds that a project was saved with, until they have been handed to the plot.
    bounds_to_restore: Option<Bounds>,
    /// The rows of the subset that was shown last. When they change, the view is fitted again.
    rows: RowMap,
    outline: Outline,
    density: DensityLayer,
    pub hover: Hover,
    /// The transform that the map was last drawn with.
    pub screen_from_map: Option<PlotTransform>,
}

impl MapView {
    /// A view that opens with the pan and zoom that the session's document holds.
    pub fn with_saved_bounds(session: &Session) -> Self {
        let bounds = session.document.view.bounds;
        Self {
            has_user_bounds: bounds.is_some(),
            bounds_to_restore: bounds,
            rows: session.rows().clone(),
            ..Self::default()
        }
    }

    /// Undoes panning and zooming, so that the whole map is in view.
    pub fn fit(&mut self) {
        self.has_user_bounds = false;
        self.bounds_to_restore = None;
    }

    pub fn is_fitted(&self) -> bool {
        !self.has_user_bounds
    }

    /// The part of the map that the user has panned or zoomed to. `None` while the view is fitted.
    pub fn user_bounds(&self) -> Option<Bounds> {
        let on_screen = self.screen_from_map.as_ref().filter(|_| self.has_user_bounds).map(visible_bounds);
        let bounds = self.bounds_to_restore.or(on_screen);
        // Zooming can go on beyond what f32 holds, and JSON has no infinity.
        bounds.filter(|bounds| bounds.iter().all(|(low, high)| low < high && (high - low).is_finite()))
    }

    /// Draws the pane's map, and queues the commands that the pointer asks for.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        pane: Pane,
        session: &Session,
        tools: ToolbarState,
        hovered_anywhere: &mut HoveredRow,
        commands: &mut Vec<Command>,
    ) {
        if self.rows != *session.rows() {
            self.rows = session.rows().clone();
            self.fit();
        }
        let Some(frame) = session.frame_in(pane) else { return };
        let modifiers = ui.input(|input| input.modifiers);
        let is_selecting =
            tools.tool != Tool::Pan || modifiers.shift || modifiers.alt || self.outline.is_being_drawn();
        // A drag with the primary button draws an outline, or else orbits a 3-D map, or else pans.
        let drag_orbits = !is_selecting && frame.has_depth();
        let drag_pans = !is_selecting && !frame.has_depth();

        let plot = self.plot_ui(ui, pane, frame, session, drag_pans);
        let response = plot.response.accessible_name(if pane == Pane::Main { "Map" } else { "Pinned map" });
        let transform = plot.transform;
        self.screen_from_map = Some(transform);

        let is_primary_drag = response.dragged_by(PointerButton::Primary);
        if drag_orbits && is_primary_drag && response.drag_delta() != Vec2::ZERO {
            let camera = camera::orbited(session.document.view.camera, response.drag_delta());
            commands.push(ViewCommand::SetCamera(camera).into());
        }
        let zoomed = response.hovered()
            && ui.input(|input| input.smooth_scroll_delta.y != 0.0 || input.zoom_delta() != 1.0);
        let panned = response.dragged() && (drag_pans || !is_primary_drag);
        self.has_user_bounds = (self.has_user_bounds || zoomed || panned) && !response.double_clicked();

        if session.document.view.point_style.shows_density {
            self.density.ui(ui, &transform, frame, session);
        }
        camera::bounding_box_ui(ui, &transform, frame);
        let is_on_added_row = pane == Pane::Main && added_rows::ui(ui, &response, &transform, session);
        let hovered_row = if response.dragged() || is_on_added_row {
            None
        } else {
            self.hover.ui(ui, &response, &transform, session, frame)
        };
        hovered_anywhere.next_row = hovered_row.or(hovered_anywhere.next_row);
        marks::ui(ui, &transform, pane, frame, session, hovered_row.or(hovered_anywhere.row));

        if is_selecting {
            let response = response.clone().on_hover_and_drag_cursor(egui::CursorIcon::Crosshair);
            if let Some((polygon, operation)) = self.outline.ui(ui, &response, &transform, tools) {
                commands.push(DocumentCommand::Lasso(pane, polygon, operation).into());
            }
        }
        if response.clicked() {
            let replaces_selection = is_selecting && tools.operation == SetOperation::Replace;
            commands.extend(click_command(hovered_row, modifiers, replaces_selection));
        }
    }

    /// Shows the plot with its grid and points, and lets it pan and zoom.
    fn plot_ui(
        &mut self,
        ui: &mut Ui,
        pane: Pane,
        frame: &DisplayFrame,
        session: &Session,
        drag_pans: bool,
    ) -> PlotResponse<()> {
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
            .show_grid(!frame.has_depth())
            .allow_drag(drag_pans);
        plot.show(ui, |plot| {
            if let Some(bounds) = self.bounds_to_restore.take() {
                plot.set_plot_bounds(to_plot_bounds(bounds));
            } else if !self.has_user_bounds {
                plot.set_auto_bounds(true);
            }
            let response = plot.response().clone();
            let scrolled = response.ctx.input(|input| input.smooth_scroll_delta.y);
            if response.hovered() && scrolled != 0.0 {
                plot.zoom_bounds_around_hovered(Vec2::splat((scrolled * ZOOM_PER_SCROLLED_POINT).exp()));
            }
            if response.dragged_by(PointerButton::Secondary) || response.dragged_by(PointerButton::Middle) {
                plot.translate_bounds(-plot.pointer_coordinate_drag_delta());
            }
            let mut points = PointsItem::new(egui::Id::unique(pane), frame, session);
            points.is_hidden = session.document.view.point_style.shows_density;
            plot.add(points);
        })
    }
}

/// The command for a click on the map. `replaces_selection` says whether a drag would have started a new selection.
fn click_command(
    hovered_row: Option<usize>,
    modifiers: Modifiers,
    replaces_selection: bool,
) -> Option<Command> {
    match (hovered_row, set_operation_for(modifiers)) {
        (Some(row), Some(operation)) => Some(DocumentCommand::SelectRows(vec![row as u32], operation).into()),
        (None, Some(_)) => None,
        (None, None) if replaces_selection => Some(DocumentCommand::ClearSelection.into()),
        (row, None) => Some(ViewCommand::FocusRow(row).into()),
    }
}

/// The rectangle of the map that is in view.
fn visible_bounds(transform: &PlotTransform) -> Bounds {
    [0, 1].map(|axis| (transform.bounds().min()[axis] as f32, transform.bounds().max()[axis] as f32))
}

fn to_plot_bounds([(left, right), (bottom, top)]: Bounds) -> PlotBounds {
    PlotBounds::from_min_max([left.into(), bottom.into()], [right.into(), top.into()])
}

/// Converts map coordinates to a position on the screen.
fn to_screen(transform: &PlotTransform, [x, y]: [f32; 2]) -> Pos2 {
    transform.position_from_point(&PlotPoint::new(x, y))
}
