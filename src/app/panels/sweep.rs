//! The sweep's grid of thumbnails, in the map's place.

use egui::{Align, DragValue, Layout, Rect, RichText, Sense, Stroke, Ui, UiBuilder, vec2};

use crate::app::command::{Command, CommandUi, DocumentCommand, ViewCommand};
use crate::app::map::thumbnail_ui;
use crate::app::style;
use crate::session::Session;
use crate::session::derived::Sweep;
use crate::umap::params::MAX_NEIGHBORS;
use crate::util::text::format_count;

/// Left of the grid and above it, for the values.
const EDGE: egui::Vec2 = vec2(62.0, 30.0);

pub fn ui(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    let mut grid = session.view.sweep_grid;
    ui.horizontal_wrapped(|ui| {
        ViewCommand::ShowSweep(None).attach(ui.button("Back to the map"), commands);
        ui.label("Click a map to adopt it.");
        if session.row_count() > Sweep::MAX_UNSAMPLED_ROWS {
            let help =
                "Much quicker, but each neighbourhood then spans more of the data than it would on all rows.";
            ui.checkbox(
                &mut grid.uses_sample,
                format!("On a sample of {} rows", format_count(Sweep::SAMPLE_ROWS)),
            )
            .on_hover_text(help);
        }
    });
    let whole = ui.available_rect_before_wrap();
    let size = ((whole.size() - EDGE) / 3.0).max(vec2(8.0, 8.0));
    let cell = |across: usize, down: usize| {
        Rect::from_min_size(whole.min + EDGE + vec2(across as f32, down as f32) * size, size).shrink(3.0)
    };
    for index in 0..3 {
        let above = cell(index, 0).with_min_y(whole.top()).with_max_y(whole.top() + EDGE.y);
        let mut own = ui.new_child(
            UiBuilder::new()
                .id_salt(("across", index))
                .max_rect(above)
                .layout(Layout::top_down(Align::Center)),
        );
        let field =
            DragValue::new(&mut grid.n_neighbors[index]).range(2..=MAX_NEIGHBORS).prefix("n_neighbors ");
        own.add(field.update_while_editing(false))
            .accessible_name(format!("n_neighbors of column {}", index + 1));

        let beside = Rect::from_min_size(
            egui::pos2(whole.left(), cell(0, index).center().y - 24.0),
            vec2(EDGE.x, 48.0),
        );
        let mut own = ui.new_child(UiBuilder::new().id_salt(("down", index)).max_rect(beside));
        own.small("min_dist");
        let field = DragValue::new(&mut grid.min_dist[index])
            .range(0.0..=session.params().spread)
            .speed(0.005)
            .clamp_existing_to_range(false);
        own.add(field.update_while_editing(false)).accessible_name(format!("min_dist of row {}", index + 1));
    }
    if grid != session.view.sweep_grid {
        commands.push(ViewCommand::ShowSweep(Some(grid)).into());
    }
    (0..session.derived.sweep.cells().len())
        .for_each(|place| cell_ui(ui, cell(place / 3, place % 3), place, session, commands));
}

fn cell_ui(ui: &mut Ui, area: Rect, place: usize, session: &Session, commands: &mut Vec<Command>) {
    let (cell, id) = (&session.derived.sweep.cells()[place], egui::Id::unique(("thumbnail", place)));
    let mut response = ui.interact(area, id, Sense::click()).on_hover_cursor(egui::CursorIcon::PointingHand);
    response.widget_info(|| {
        egui::WidgetInfo::labeled(
            egui::accesskit::Role::Button,
            true,
            format!("Adopt {}", cell.config.summary()),
        )
    });
    ui.painter().rect_filled(area, 6.0, ui.visuals().extreme_bg_color);
    let status = session.derived.jobs.status_of(&cell.config);
    let mut say = |text: String| {
        drop(ui.put(area.shrink(8.0), egui::Label::new(RichText::new(text).small().weak()).wrap()))
    };
    match (&cell.result, status) {
        (Some(Ok(made)), _) => {
            let (above, foot) = area.split_top_bottom_at_y(area.bottom() - 18.0);
            thumbnail_ui(ui, id, above, &made.thumbnail, session);
            if let Some(Ok(scores)) = session.derived.map_scores.of(&made.map) {
                style::paint_line(ui, foot, Align::Center, RichText::new(scores.summary()).small().weak());
                response = response.on_hover_text(super::trust::scores_help(scores));
            }
        }
        (Some(Err(error)), _) => say(style::sentence(error)),
        (None, Some(status)) => say(status),
        (None, None) => say("Waiting".into()),
    }
    if response.hovered() || response.has_focus() || cell.config.params == *session.params() {
        ui.painter().rect_stroke(
            area,
            6.0,
            Stroke::new(if response.hovered() { 2.5 } else { 1.5 }, style::ACCENT),
            egui::StrokeKind::Outside,
        );
    }
    DocumentCommand::AdoptSweepCell(place).attach(response, commands);
}
