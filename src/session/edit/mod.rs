//! Carries out `DocumentCommand`s. Each file has the edits of one part of the document.

mod added_tables;
mod config;
mod labels;
mod models;
mod pins;
mod selection;
mod subsets;
mod undo;

use std::sync::Arc;

pub use self::config::SettingsFollowUp;
use self::undo::ChangeKind;
pub use self::undo::UndoStep;
use super::{DocumentCommand, Session};
use crate::util::error::Result;

impl Session {
    /// A command that fails changes nothing.
    pub fn edit(&mut self, command: DocumentCommand) -> Result<()> {
        self.runner.store_map(&mut self.document);
        match command {
            DocumentCommand::Undo => self.undo_or_redo(false),
            DocumentCommand::Redo => self.undo_or_redo(true),

            DocumentCommand::SetParams(params) => self.set_params(params),
            DocumentCommand::SetRecipe(recipe) => self.set_recipe(recipe),
            DocumentCommand::ChooseModel(choice) => self.choose_model(choice),
            DocumentCommand::ConfirmDownload => self.model_downloads.confirm(&self.context),
            DocumentCommand::CancelDownload => self.model_downloads.cancel(),
            DocumentCommand::SetExternalInputs(settings, kept) => self.set_external_inputs(settings, kept),
            DocumentCommand::CancelReadingInputs => self.runner.cancel_config_change(),
            DocumentCommand::Restart => {
                self.record("restarting", ChangeKind::Maps);
                self.start_fresh_run();
            }
            DocumentCommand::ShowCoordinates(axes) => {
                self.runner.read_coordinates(axes, &self.document, &self.tables, &self.context)
            }
            DocumentCommand::DropColumns(names) => self.drop_columns(names)?,

            DocumentCommand::Lasso(pane, outline, operation) => self.lasso(pane, &outline, operation),
            DocumentCommand::SelectLegendEntry(entry, operation) => {
                self.select_legend_entry(entry, operation)
            }
            DocumentCommand::SelectRows(rows, operation) => self.select_rows(&rows, Vec::new(), operation),
            DocumentCommand::SelectByValues(rows, columns, operation) => {
                self.select_rows(&rows, columns, operation)
            }
            DocumentCommand::SelectAddedRows(index, rows, operation) => {
                self.select_added_rows(index, &rows, operation)
            }
            DocumentCommand::SelectOnlyAddedRows => self.select_only_added_rows(),
            DocumentCommand::SetQuery(query) => self.set_query(query),
            DocumentCommand::SearchByMeaning { phrase, count } => self.meaning_search.request(
                phrase,
                count,
                self.tables.source(),
                self.document.config(),
                &self.context,
            ),
            DocumentCommand::InvertSelection => self.invert_selection(),
            DocumentCommand::ClearSelection => {
                self.clear_selection();
                self.view.focused_row = None;
            }

            DocumentCommand::DrillIn => self.drill_in()?,
            DocumentCommand::RemoveSubset => self.remove_subset(),
            DocumentCommand::ScaleOnOwnRows(on_own_rows) => self.scale_on_own_rows(on_own_rows),

            DocumentCommand::EditLabels(index, edit) => self.edit_labels(index, edit)?,
            DocumentCommand::CopyToLabels => self.copy_to_labels()?,
            DocumentCommand::Cluster { granularity, replaces } => self.find_clusters(granularity, replaces),
            DocumentCommand::FoldLabels { finer, into } => self.fold_labels(finer, into),
            DocumentCommand::AcceptSuggestedLabels(rows) => self.accept_suggested_labels(&rows)?,
            DocumentCommand::CancelClusters => self.cluster_search.cancel(),

            DocumentCommand::Pin => self.pin(),
            DocumentCommand::EditPin(index, edit) => self.edit_pin(index, edit),
            DocumentCommand::AdoptSweepCell(index) => self.adopt_sweep_cell(index),

            DocumentCommand::AddRows(path) => self.add_rows(path)?,
            DocumentCommand::CancelAddingRows => self.added_rows.cancel_loading(),
            DocumentCommand::RemoveAddedTable(index) => self.remove_added_table(index),
        }
        self.runner.store_map(&mut self.document);
        self.refresh_tables();
        Ok(())
    }

    /// Starts the session again on the table without these columns. The undo history goes, since it holds them.
    fn drop_columns(&mut self, names: Vec<String>) -> Result<()> {
        let (table, document) = self.document.without_columns(self.tables.source(), &names)?;
        let mut origin = self.origin.clone();
        origin.reading.drop.extend(names);
        let old = std::mem::replace(self, Self::new(origin, Arc::new(table), document, self.context.clone()));
        self.autosaver = old.autosaver;
        self.autosaver.remove_autosave();
        self.autosaver.note_edit();
        self.show_stored_map();
        Ok(())
    }

    fn start_fresh_run(&mut self) {
        self.runner.restart(&mut self.document, &self.tables, &self.context);
    }

    /// To be called whenever the subset on show, or its map, has been replaced in the document.
    pub(super) fn show_stored_map(&mut self) {
        self.runner.show_stored_map(&mut self.document, &self.tables, &self.context);
    }
}
