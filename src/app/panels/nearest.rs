//! The "Nearest in the data" section: the clicked row, followed by its nearest neighbours under the map's metric.

use egui::{Align, RichText, Ui, vec2};

use crate::analysis::SetOperation;
use crate::app::command::{Command, CommandUi, DocumentCommand, ViewCommand};
use crate::app::map::{HoveredRow, hover};
use crate::app::style;
use crate::figure::palette;
use crate::session::Session;
use crate::table::Role;
use crate::util::text::{format_count, format_rounded};

/// A text that is longer than this would be cut in a table or a list.
const LONG_TEXT_BYTES: usize = 40;
const MAX_TEXTS: usize = 6;

/// Shows the section if a row has been clicked.
pub fn ui(ui: &mut Ui, session: &Session, pointed: &mut HoveredRow, commands: &mut Vec<Command>) {
    let Some(focused_row) = session.view.focused_row else { return };
    texts_ui(ui, session, focused_row);
    style::section_ui(ui, "Nearest in the data");
    let neighbors = match session.derived.nearest.current() {
        Some(Ok(neighbors)) => neighbors,
        Some(Err(error)) => {
            style::hint_ui(ui, style::error_sentence(error));
            return;
        }
        None => {
            ui.spinner();
            return;
        }
    };
    ui.horizontal_wrapped(|ui| {
        if ui.button("Select them").clicked() {
            let rows = neighbors.iter().map(|&(row, _)| row).chain([focused_row as u32]);
            commands.push(DocumentCommand::SelectRows(rows.collect(), SetOperation::Replace).into());
        }
        ViewCommand::FocusRow(None).attach(ui.button("Hide"), commands);
        ui.small(format!("{} distance", session.params().metric));
    });
    let columns = &session.table().columns;
    let id_column = (0..columns.len()).find(|&index| session.recipe().column_at(index).role == Role::Id);
    let name_of = |row: usize| match id_column {
        Some(index) => columns[index].cell(row),
        None => format!("Row {}", format_count(row + 1)),
    };
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        line_ui(ui, session, focused_row, name_of(focused_row), None, pointed, commands);
        for &(row, distance) in neighbors.iter() {
            let row = row as usize;
            line_ui(ui, session, row, name_of(row), Some(distance), pointed, commands);
        }
    });
}

/// Shows the clicked row's long texts in full, where they can be read and copied.
fn texts_ui(ui: &mut Ui, session: &Session, row: usize) {
    let columns = session.table().columns.iter().filter(|column| column.holds_text());
    let texts =
        columns.map(|column| (column, column.cell(row))).filter(|(_, text)| text.len() > LONG_TEXT_BYTES);
    for (column, text) in texts.take(MAX_TEXTS) {
        style::section_ui(ui, &column.name);
        egui::ScrollArea::vertical().id_salt(&column.name).max_height(200.0).show(ui, |ui| {
            ui.add(egui::Label::new(text).wrap().selectable(true));
        });
    }
}

/// Shows one row's colour, name, legend entry and distance. `distance` is `None` for the clicked row itself.
fn line_ui(
    ui: &mut Ui,
    session: &Session,
    row: usize,
    name: String,
    distance: Option<f32>,
    pointed: &mut HoveredRow,
    commands: &mut Vec<Command>,
) {
    let (area, response) =
        style::list_row_ui(ui, 19.0, &format!("Neighbour {name}"), pointed.row == Some(row));
    if response.hovered() {
        pointed.next_row = Some(row);
    }
    let colouring = session.derived.colours.colouring();
    let colour = colouring.map_or(palette::DEFAULT, |colouring| colouring.colours[row]);
    ui.painter().circle_filled(area.left_center() + vec2(8.0, 0.0), 4.0, style::colour(colour));

    let distance_text = distance.map_or("clicked".into(), |distance| format_rounded(distance.into()));
    let distance_text = RichText::new(distance_text).small().weak();
    let distance_area = style::paint_text(ui, area.shrink2(vec2(4.0, 0.0)), Align::Max, distance_text);
    let text_area = area.with_min_x(area.left() + 18.0).with_max_x(distance_area.left() - 6.0);
    let name_area = style::paint_text(ui, text_area, Align::Min, RichText::new(name).small());
    if let Some(colouring) = colouring
        && let Some(entry) = colouring.legend.entries.get(colouring.entry_of_row[row] as usize)
    {
        let entry_area = text_area.with_min_x(name_area.right() + 8.0);
        style::paint_text(ui, entry_area, Align::Min, RichText::new(&entry.name).small().weak());
    }
    if response.on_hover_ui(|ui| hover::row_ui(ui, session, row)).clicked() {
        commands.push(ViewCommand::FocusRow(Some(row)).into());
    }
}
