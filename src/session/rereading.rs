//! What a table takes over from the same file, read another way.

use super::Session;
use crate::app::OpenRequest;
use crate::project::LabelColumn;
use crate::table::RowMoves;
use crate::table::external_inputs::ExternalInputSettings;

impl Session {
    /// Whether `next` is this file read another way, and so takes over the labels.
    pub fn is_reread_by(&self, next: &OpenRequest) -> bool {
        let (old, new) = (&self.reading, &next.settings.reading);
        // Another sheet holds other rows, however many.
        *next.moved_from.as_ref().unwrap_or(&next.source) == self.source
            && next.orphan.is_none()
            && old != new
            && old.sheet == new.sheet
            && !self.keeper.was_opened_as_project
    }

    pub fn hands_on_all_to(&self, next: &OpenRequest) -> bool {
        self.is_reread_by(next)
            && self.document.pins.is_empty()
            && self.document.added.is_empty()
            && self.document.subsets.len() == 1
    }

    /// Takes the labels, and what the map was given. `moves` tells where the rows of `old` are now.
    pub fn take_over_from(&mut self, old: &Self, moves: &RowMoves, opening: &OpenRequest) {
        let work = old.document.with_rows_moved(moves);
        for column in &work.labels {
            self.put_labels(
                None,
                LabelColumn { name: self.table.free_name(&column.name), ..LabelColumn::clone(column) },
            );
            self.keeper.note_edit();
        }
        // A target may be a label column, which the new table did not have when it was opened. And given neighbours
        // and starts go by the rows' old places.
        let given = &work.setup().external;
        if self.giving_task.is_some() && given.named() == opening.settings.given {
            self.give(ExternalInputSettings::default(), given.clone(), opening.settings.keeps_target());
        }
    }
}
