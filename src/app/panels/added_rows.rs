//! The tables whose rows were added to the map.

use egui::{Label, RichText, Ui};

use crate::app::command::{AppCommand, Command, CommandUi, DocumentCommand};
use crate::app::dialog::DialogKind;
use crate::app::style;
use crate::session::Session;
use crate::util::text::counted;

pub fn ui(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    if session.document.added_tables.is_empty() {
        return;
    }
    style::section_ui(ui, "Added rows");
    style::hint_ui(ui, "Drawn as diamonds. They do not move the map, and are not selected.");
    let map = session.run().map().filter(|_| session.is_settled());
    for (place, added) in session.document.added_tables.iter().enumerate() {
        let placed = map.as_ref().and_then(|map| added.placed_on(&map.positions));
        ui.push_id(place, |ui| {
            ui.add(
                Label::new(
                    RichText::new(format!("{}, {}", added.table.name, counted(added.table.rows, "row")))
                        .strong(),
                )
                .truncate(),
            );
            ui.horizontal(|ui| {
                AppCommand::OpenDialog(DialogKind::ExportAdded(place)).enabled_button_ui(
                    ui,
                    placed.is_some(),
                    commands,
                );
                DocumentCommand::RemoveAddedTable(place).button_ui(ui, commands);
                if placed.is_none() && session.added_rows.error_of(added).is_none() {
                    ui.spinner();
                    ui.small(if map.is_some() { "Placing" } else { "Waiting" });
                }
            });
        });
        if let Some(error) = session.added_rows.error_of(added) {
            style::error_ui(ui, error);
        }
        if let Some(warning) = placed.and_then(|placed| placed.far_warning()) {
            ui.label(
                RichText::new(warning + " These have a red rim, and may lie beyond the map's edge.")
                    .small()
                    .color(ui.visuals().warn_fg_color),
            );
        }
        added
            .table
            .notes
            .iter()
            .chain(placed.into_iter().flat_map(|placed| &placed.notes))
            .for_each(|note| style::hint_ui(ui, note));
    }
}
