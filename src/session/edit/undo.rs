//! Undo and redo. A step holds the whole document as it was. Changing the view, or moving between subsets, is no step.

use crate::project::Document;
use crate::session::Session;

/// What an edit changes, which decides how much of the document undoing it restores.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ChangeKind {
    /// The selection alone, which does not count as unsaved work.
    Selection,
    /// Labels, pins or added rows.
    Annotations,
    /// Settings, maps or subsets. Only undoing one of these changes the map on show.
    Maps,
}

pub struct UndoStep {
    change: ChangeKind,
    document: Document,
}

impl Session {
    /// Starts a step of the history, before a change is made. `name` completes the tooltip "Undo ...".
    pub(super) fn record(&mut self, name: &'static str, change: ChangeKind) {
        let step = self.step_before(change);
        self.history.record(name, step);
    }

    /// Like `record`, but the many small changes of one drag, or of typing, make one step.
    pub(super) fn record_gesture(&mut self, name: &'static str, change: ChangeKind) {
        let step = self.step_before(change);
        self.history.record_gesture(name, step);
    }

    fn step_before(&mut self, change: ChangeKind) -> UndoStep {
        if change != ChangeKind::Selection {
            self.autosaver.note_edit();
        }
        UndoStep { change, document: self.document.clone() }
    }

    pub(super) fn undo_or_redo(&mut self, is_redo: bool) {
        let Some(change) = self.history.peek(is_redo).map(|(_, step)| step.change) else { return };
        let current = self.step_before(change);
        let Some(UndoStep { document: restored, .. }) = self.history.step(is_redo, current) else { return };
        self.cluster_search.cancel();

        // The view stays as it is, unless it may point to a pin or a label column that comes or goes.
        let document = &mut self.document;
        if restored.pins.len() != document.pins.len() {
            document.view.compared_pin = restored.view.compared_pin;
        }
        if restored.labels.len() != document.labels.len() {
            document.view.take_fields_of(restored.view);
        }
        document.query = restored.query;
        document.pins = restored.pins;
        document.labels = restored.labels;
        // A step with the same added tables may date from before they were placed on this map.
        let has_same_tables = restored
            .added_tables
            .iter()
            .map(|added| &added.table)
            .eq(document.added_tables.iter().map(|added| &added.table));
        if change == ChangeKind::Maps || !has_same_tables {
            document.added_tables = restored.added_tables;
        }
        if change == ChangeKind::Maps {
            document.subsets = restored.subsets;
            document.shown_subset = restored.shown_subset;
            self.show_stored_map();
        }
    }
}
