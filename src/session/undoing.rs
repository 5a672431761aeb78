//! Undo and redo. The view and moving between levels are not steps.

use std::sync::Arc;

use super::Session;
use crate::project::Document;

#[derive(Clone, Copy, PartialEq)]
pub enum ChangeKind {
    Selection,
    /// Labels, pins or added rows.
    Names,
    /// Settings, maps or levels. Only undoing one of these changes the map on show.
    Maps,
}

pub struct UndoStep {
    change: ChangeKind,
    work: Document,
}

impl Session {
    /// To be called before the change. `name` follows "Undo".
    pub(super) fn record(&mut self, name: &'static str, change: ChangeKind) {
        let step = self.step_before(change);
        self.history.record(name, step);
    }

    /// As `record`, for a drag or for typing.
    pub(super) fn record_gesture(&mut self, name: &'static str, change: ChangeKind) {
        let step = self.step_before(change);
        self.history.record_gesture(name, step);
    }

    fn step_before(&mut self, change: ChangeKind) -> UndoStep {
        if change != ChangeKind::Selection {
            self.keeper.note_edit();
        }
        UndoStep { change, work: self.snapshot() }
    }

    pub fn undo_or_redo(&mut self, forward: bool) {
        let Some(change) = self.history.next(forward).map(|(_, step)| step.change) else { return };
        let today = self.step_before(change);
        let Some(UndoStep { work, .. }) = self.history.step(forward, today) else { return };
        let Document { subsets: levels, subset: level, pins, labels, added, query, view } = work;
        self.clusterer.cancel();
        self.document.query = query;
        if pins.len() != self.document.pins.len() {
            self.document.view.beside = view.beside;
        }
        self.document.pins = pins;
        // A step that has the same tables may be from before they were placed on this map.
        if change == ChangeKind::Maps
            || !added.iter().map(|added| &added.table).eq(self
                .document
                .added
                .iter()
                .map(|added| &added.table))
        {
            self.document.added = added;
        }
        if labels.len() != self.document.labels.len() {
            (self.document.view.coloured_by, self.document.view.named_by) = (view.coloured_by, view.named_by);
        }
        if !labels.iter().map(Arc::as_ptr).eq(self.document.labels.iter().map(Arc::as_ptr)) {
            self.document.labels = labels;
            self.relabel_table();
        }
        if change == ChangeKind::Maps {
            (self.document.subsets, self.document.subset) = (levels, level);
            self.show_level();
        }
    }
}
