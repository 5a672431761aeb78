//! The ways to select rows.

use std::sync::Arc;

use super::ChangeKind;
use crate::analysis::{Lasso, Query, Selection, SetOperation};
use crate::linalg::RowMap;
use crate::session::{Pane, Session};

impl Session {
    pub(super) fn lasso(&mut self, pane: Pane, outline: &[[f32; 2]], operation: SetOperation) {
        let Some(frame) = self.frame_in(pane) else { return };
        let lasso = Lasso::new(outline);
        let is_inside = |(index, point)| (frame.rows.table_row(index), lasso.contains(point));
        self.select(self.selection().combined(operation, frame.points().enumerate().map(is_inside)));
    }

    pub(super) fn select_legend_entry(&mut self, entry: usize, operation: SetOperation) {
        let Some(colouring) = self.derived.colours.colouring() else { return };
        let has_entry = |row: usize| (row, colouring.entry_of_row[row] as usize == entry);
        self.select(self.selection().combined(operation, self.rows().iter(self.table().rows).map(has_entry)));
    }

    pub(super) fn select_rows(&mut self, rows: &[u32], operation: SetOperation) {
        self.select(self.selection().combined(operation, rows.iter().map(|&row| (row as usize, true))));
    }

    pub(super) fn invert_selection(&mut self) {
        let selection = self.selection();
        let inverted = self.rows().iter(self.table().rows).map(|row| (row, !selection.contains(row)));
        self.select(selection.combined(SetOperation::Replace, inverted));
    }

    pub(in crate::session) fn clear_selection(&mut self) {
        self.select(Selection::empty(self.table().rows));
    }

    pub(super) fn set_query(&mut self, mut query: Query) {
        // A column may have been removed by an earlier command of the same frame.
        query.filters.retain(|filter| self.tables.scored().has_field(filter.field));
        self.record_gesture("filtering", ChangeKind::Selection);
        self.document.query = Arc::new(query);
    }

    /// The selected rows of the subset on show.
    pub(super) fn selected_rows(&self) -> RowMap {
        self.rows().filtered(self.selection().mask())
    }

    fn select(&mut self, selection: Selection) {
        if selection != **self.selection() || self.document.query.has_search_or_condition() {
            self.record("selecting", ChangeKind::Selection);
            self.set_plain_selection(Arc::new(selection));
        }
    }

    /// Turns the rows that the search and the filters found into a plain selection, and clears those.
    pub(super) fn keep_selection_without_filters(&mut self) {
        self.set_plain_selection(self.selection().clone());
    }

    /// Selects just these rows, and clears the search and the filters. This is no step of the undo history.
    pub(super) fn set_plain_selection(&mut self, selection: Arc<Selection>) {
        self.document.query = Arc::new(self.document.query.reset_to(Some(selection.clone())));
        self.derived.query.set_selection(selection);
    }
}
