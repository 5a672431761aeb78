//! Writes the names of categories on the map, each with a line to its points. A click on a name selects its rows.

use egui::accesskit::Role;
use egui::text::LayoutJob;
use egui::{Align, CursorIcon, FontId, Id, Pos2, Rect, Sense, Stroke, StrokeKind, Ui, WidgetInfo, vec2};
use egui_plot::PlotTransform;

use super::{Canvas, click_operation, to_screen};
use crate::app::command::{Command, DocumentCommand};
use crate::app::style;
use crate::figure::{Area, MapName, PlacedName};

const PADDING: egui::Vec2 = vec2(12.0, 5.0);

/// `taken` is the part of the screen that the toolbar covers.
pub fn ui(ui: &Ui, transform: &PlotTransform, canvas: Canvas<'_>, taken: Rect, commands: &mut Vec<Command>) {
    let Canvas { pane, frame, session, .. } = canvas;
    let Some(names) = session.derived.colours.names(pane, &frame.rows) else { return };
    let painter = ui.painter_at(*transform.frame());
    let ink = ui.visuals().strong_text_color();
    let lay_out = |name: &MapName| {
        let job = LayoutJob::simple(name.lines.join("\n"), FontId::proportional(13.5), ink, f32::INFINITY);
        painter.layout_job(LayoutJob { halign: Align::Center, ..job })
    };
    let to_area = |rect: Rect| Area { min: rect.min.into(), max: rect.max.into() };
    let placed = names.place_names(
        to_area(transform.frame().shrink(4.0)),
        vec![to_area(taken)],
        |point| to_screen(transform, frame.point(point)).into(),
        |name| (lay_out(name).size() + PADDING).into(),
    );
    for PlacedName { name, leader, .. } in &placed {
        painter.line_segment(leader.map(Pos2::from), Stroke::new(1.2, style::colour(name.colour)));
    }
    for PlacedName { name, area, covers_points, .. } in placed {
        let area = Rect::from_min_max(area.min.into(), area.max.into());
        let response = ui.interact(area, Id::unique((pane, "name", &name.entries)), Sense::CLICK);
        response.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("{} on the map", name.text)));
        // Where there was no empty space, the points show through.
        let fill = ui.visuals().extreme_bg_color.gamma_multiply(if covers_points { 0.45 } else { 0.9 });
        let border = Stroke::new(if response.hovered() { 2.0 } else { 1.0 }, style::colour(name.colour));
        painter.rect(area, 5.0, fill, border, StrokeKind::Inside);
        painter.galley(area.center_top() + vec2(0.0, PADDING.y / 2.0), lay_out(name), ink);
        let response = response.on_hover_cursor(CursorIcon::PointingHand);
        if response.on_hover_text(format!("{}\nClick to select.", name.text)).clicked() {
            let colouring = &names.colouring;
            let is_named = |&row: &usize| name.entries.contains(&(colouring.entry_of_row[row] as usize));
            let rows = frame.rows.iter(colouring.entry_of_row.len()).filter(is_named).map(|row| row as u32);
            let operation = click_operation(ui);
            commands.push(
                DocumentCommand::SelectByValues(rows.collect(), vec![colouring.field.column], operation)
                    .into(),
            );
        }
    }
}
