//! What an export of the map holds.

use std::path::Path;

use egui::{RichText, Ui};

use crate::app::command::{Command, CommandUi, PlaybackCommand};
use crate::app::style;
use crate::session::{DisplayFrame, Session};
use crate::table::Column;
use crate::table::write::ExportFormat;
use crate::util::text::{counted, format_count, listed};

#[derive(Default)]
pub struct ExportOptions {
    pub only_selection: bool,
    pub keep_vectors: bool,
    pub with_scores: bool,
    pub raw_text: bool,
}

impl ExportOptions {
    pub fn ui(&mut self, ui: &mut Ui, path: &Path, session: &Session, commands: &mut Vec<Command>) {
        let (is_bare, selected) =
            (ExportFormat::of(path).ok() == Some(ExportFormat::Npy), session.selection().count());
        ui.horizontal(|ui| {
            let whose = if session.document.shown_subset == 0 { "" } else { " of this map" };
            ui.radio_value(
                &mut self.only_selection,
                false,
                format!("All {}{whose}", counted(session.row_count(), "row")),
            );
            ui.add_enabled_ui(selected > 0, |ui| {
                ui.radio_value(
                    &mut self.only_selection,
                    true,
                    format!("The selection ({})", format_count(selected)),
                )
            });
        });
        let axes = match session.frame().map_or(2, DisplayFrame::dimensions) {
            1 => "umap_1".into(),
            2 => "umap_1 and umap_2".into(),
            last => format!("umap_1 to umap_{last}"),
        };
        let contents = match session.document.labels.is_empty() {
            _ if is_bare => "The coordinates alone.".into(),
            true => format!("The table's columns, then {axes}."),
            false => format!("The table's columns, your labels, then {axes}."),
        };
        style::hint_ui(ui, contents);
        if !is_bare && session.table().columns.iter().any(Column::is_vector_or_matrix) {
            ui.checkbox(&mut self.keep_vectors, "Include vectors and matrices");
        }
        let measures = session.displayed_scores();
        if !is_bare && !measures.is_empty() {
            ui.checkbox(
                &mut self.with_scores,
                format!("Include {}", listed(measures.iter().map(|column| &column.name))),
            );
        }
        if matches!(ExportFormat::of(path), Ok(ExportFormat::Csv | ExportFormat::Tsv)) {
            ui.checkbox(&mut self.raw_text, "Raw text")
                .on_hover_text("Put no apostrophe before text that a spreadsheet would run as a formula");
        }
        unfinished_ui(ui, session, commands);
    }
}

pub fn unfinished_ui(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    let (shown, epochs) = (session.run().playhead.round() as usize, session.run().epoch_count().total);
    if shown < epochs || !session.is_settled() {
        ui.horizontal(|ui| {
            let warning = format!("The map is unfinished, and is exported as shown: epoch {shown}.");
            ui.label(RichText::new(warning).color(ui.visuals().warn_fg_color));
            PlaybackCommand::SkipToEnd.attach(ui.button("Go to the last epoch"), commands);
        });
    }
}
