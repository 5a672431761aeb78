//! Undo and redo. The view and moving between levels are not steps.

use std::sync::Arc;

use super::Session;
use crate::project::Work;

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Selection,
    /// Labels, pins or added rows.
    Names,
    /// Settings, maps or levels. Only undoing one of these changes the map on show.
    Maps,
}

pub struct Step {
    change: Change,
    work: Work,
}

impl Session {
    /// To be called before the change. `name` follows "Undo".
    pub(super) fn record(&mut self, name: &'static str, change: Change) {
        let step = self.step_before(change);
        self.history.record(name, step);
    }

    /// As `record`, for a drag or for typing.
    pub(super) fn record_gesture(&mut self, name: &'static str, change: Change) {
        let step = self.step_before(change);
        self.history.record_gesture(name, step);
    }

    fn step_before(&mut self, change: Change) -> Step {
        if change != Change::Selection {
            self.keeper.note_edit();
        }
        Step { change, work: self.snapshot() }
    }

    pub fn undo_or_redo(&mut self, forward: bool) {
        let Some(change) = self.history.next(forward).map(|(_, step)| step.change) else { return };
        let today = self.step_before(change);
        let Some(Step { work, .. }) = self.history.step(forward, today) else { return };
        let Work { levels, level, pins, labels, added, query, view } = work;
        self.clusterer.cancel();
        self.work.query = query;
        if pins.len() != self.work.pins.len() {
            self.work.view.beside = view.beside;
        }
        self.work.pins = pins;
        // A step that has the same tables may be from before they were placed on this map.
        if change == Change::Maps
            || !added.iter().map(|added| &added.table).eq(self.work.added.iter().map(|added| &added.table))
        {
            self.work.added = added;
        }
        if labels.len() != self.work.labels.len() {
            (self.work.view.coloured_by, self.work.view.named_by) = (view.coloured_by, view.named_by);
        }
        if !labels.iter().map(Arc::as_ptr).eq(self.work.labels.iter().map(Arc::as_ptr)) {
            self.work.labels = labels;
            self.relabel_table();
        }
        if change == Change::Maps {
            (self.work.levels, self.work.level) = (levels, level);
            self.show_level();
        }
    }
}
