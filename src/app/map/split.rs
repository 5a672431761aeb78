//! Lays out the panels of a split map, and writes each one's title and key.

use egui::{Align, Rect, RichText, Ui, UiBuilder, vec2};

use crate::app::command::{Command, ViewCommand};
use crate::app::panels::colour_bar_ui;
use crate::app::style;
use crate::figure::{Legend, Panel, Split, grid_for};
use crate::session::Session;

const TITLE_HEIGHT: f32 = 22.0;
const KEY_HEIGHT: f32 = 32.0;

/// Draws the frames, titles and keys of the `panels` within `area`, and returns the area of each one's map.
pub fn frames_ui(
    ui: &mut Ui,
    area: Rect,
    panels: &[Panel],
    session: &Session,
    commands: &mut Vec<Command>,
) -> Vec<Rect> {
    let [columns, rows] = grid_for(panels.len(), area.size().into());
    let size = area.size() / vec2(columns as f32, rows as f32);
    let mut map_areas = Vec::new();
    for (index, panel) in panels.iter().enumerate() {
        let corner = area.min + size * vec2((index % columns) as f32, (index / columns) as f32);
        let cell = Rect::from_min_size(corner, size).shrink(3.0);
        ui.painter().rect_stroke(cell, 4.0, ui.visuals().window_stroke, egui::StrokeKind::Inside);
        let inner = cell.shrink2(vec2(7.0, 2.0));
        let (mut title_area, mut map_area) = inner.split_top_bottom_at_y(inner.top() + TITLE_HEIGHT);
        if let Some(legend) = &panel.legend {
            let key_area;
            (map_area, key_area) = map_area.split_top_bottom_at_y(map_area.bottom() - KEY_HEIGHT);
            key_ui(&mut ui.new_child(UiBuilder::new().id_salt(("key", index)).max_rect(key_area)), legend);
            let button_area;
            (title_area, button_area) = title_area.split_left_right_at_x(title_area.right() - 20.0);
            let close = ui.place(button_area, egui::Button::new("×").small().frame(false));
            if close.accessible_name(format!("Close the panel of {}", panel.title)).clicked() {
                commands.push(ViewCommand::SplitMap(without_panel(session, index)).into());
            }
        }
        let count =
            style::paint_text(ui, title_area, Align::Max, RichText::new(&panel.subtitle).small().weak());
        let name_area = title_area.with_max_x(count.left() - 4.0);
        style::paint_text(ui, name_area, Align::Min, RichText::new(&panel.title).strong());
        let title = ui.interact(title_area, egui::Id::unique(("panel title", index)), egui::Sense::hover());
        title.widget_info(|| {
            egui::WidgetInfo::labeled(egui::accesskit::Role::Label, true, format!("Panel {}", panel.title))
        });
        title.on_hover_text(format!("{}\n{}", panel.title, panel.subtitle).trim_end());
        map_areas.push(Rect::from_min_size(map_area.min, map_area.size().max(vec2(8.0, 8.0))));
    }
    map_areas
}

/// The split by colours without the panel with this index. `None` if a single map is left.
fn without_panel(session: &Session, index: usize) -> Option<Split> {
    let fields = session.document.view.split.as_ref()?.fields().iter().enumerate();
    let kept: Vec<_> = fields.filter(|&(other, _)| other != index).map(|(_, &field)| field).collect();
    (kept.len() > 1).then_some(Split::ByColours(kept))
}

/// A panel's colour bar, or as many of its categories as fit on two lines.
fn key_ui(ui: &mut Ui, legend: &Legend) {
    if let Some(bar) = &legend.bar {
        return colour_bar_ui(ui, bar);
    }
    let (first_line, second_line) = ui.max_rect().split_top_bottom_at_fraction(0.5);
    let mut entries = legend.entries.iter().peekable();
    for mut room in [first_line, second_line] {
        while let Some(entry) = entries.next_if(|_| room.width() > 70.0) {
            ui.painter().circle_filled(room.left_center() + vec2(4.0, 0.0), 4.0, style::colour(entry.colour));
            let text = style::paint_text(
                ui,
                room.with_min_x(room.left() + 12.0),
                Align::Min,
                RichText::new(&entry.name).small(),
            );
            room = room.with_min_x(text.right() + 10.0);
        }
    }
    if entries.peek().is_some() {
        style::paint_text(ui, second_line, Align::Max, RichText::new("…").small());
    }
}
