//! The "Added rows" section of the Parameters tab: each table whose rows were placed on an existing map, with its
//! progress, warnings and notes.

use egui::{Label, RichText, Ui};

use crate::analysis::SetOperation;
use crate::app::command::{AppCommand, Command, CommandUi, DocumentCommand, ViewCommand};
use crate::app::dialog::DialogKind;
use crate::app::style;
use crate::session::{RowList, Session};
use crate::util::text::counted;

pub fn ui(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    if session.document.added_tables.is_empty() {
        return;
    }
    style::section_ui(ui, "Added rows");
    let mut is_shown = !session.view.hides_added_rows;
    if ui
        .checkbox(&mut is_shown, "Draw them, as diamonds")
        .on_hover_text("They do not move the map")
        .changed()
    {
        commands.push(ViewCommand::ShowAddedRows(is_shown).into());
    }
    let map = session.run().map().filter(|_| session.is_settled());
    for (index, added) in session.document.added_tables.iter().enumerate() {
        let placement = map.as_ref().and_then(|map| added.placed_on(&map.positions));
        let error = session.added_rows.error_of(added);
        ui.push_id(index, |ui| {
            let title = format!("{}, {}", added.table.name, counted(added.table.rows, "row"));
            ui.add(Label::new(RichText::new(title).strong()).truncate());
            ui.horizontal_wrapped(|ui| {
                AppCommand::ListRows(RowList::Added(index)).button_ui(ui, commands);
                if ui
                    .button("Select these")
                    .on_hover_text("See what sets them apart from the map's rows")
                    .clicked()
                {
                    let rows = (0..added.table.rows as u32).collect();
                    commands
                        .push(DocumentCommand::SelectAddedRows(index, rows, SetOperation::Replace).into());
                }
                let export = AppCommand::OpenDialog(DialogKind::ExportAdded(index));
                let is_ready = placement.is_some() && !session.derived.predictions.is_working();
                export.enabled_button_ui(ui, is_ready, commands);
                DocumentCommand::RemoveAddedTable(index).button_ui(ui, commands);
                if placement.is_none() && error.is_none() {
                    ui.spinner();
                    ui.small(if map.is_some() { "Placing" } else { "Waiting" });
                }
            });
        });
        if let Some(error) = error {
            style::error_ui(ui, error);
        }
        if let Some(warning) = placement.and_then(|placement| placement.far_warning()) {
            let text = warning + " These have a red rim, and may lie beyond the map's edge.";
            ui.label(RichText::new(text).small().color(ui.visuals().warn_fg_color));
        }
        let placement_notes = placement.into_iter().flat_map(|placement| &placement.notes);
        for note in added.table.notes.iter().chain(placement_notes) {
            style::hint_ui(ui, note);
        }
    }
}
