//! The ways to select rows.

use std::sync::Arc;

use super::ChangeKind;
use crate::analysis::{Lasso, Query, Selection, SetOperation};
use crate::linalg::RowMap;
use crate::session::{Pane, Session};
use crate::table::{ColumnId, Field, Table};
use crate::util::by_address::ByAddress;

/// The selected rows of each added table that has any.
type AddedPicks = Vec<(ByAddress<Table>, Arc<Selection>)>;

impl Session {
    pub(super) fn lasso(&mut self, pane: Pane, outline: &[[f32; 2]], operation: SetOperation) {
        let Some(frame) = self.frame_in(pane) else { return };
        let lasso = Lasso::new(outline);
        let is_inside = |(index, point)| (frame.rows.table_row(index), lasso.contains(point));
        let selection = self.selection().combined(operation, frame.points().enumerate().map(is_inside));
        let shows_markers = pane == Pane::Main && self.split_panels(frame).is_none();
        let markers = if shows_markers { self.markers() } else { Vec::new() };
        let added = self.added_picks(operation, |index| {
            let own = markers.iter().filter(|added| added.table_index == index);
            own.filter(|added| lasso.contains(added.marker.position)).map(|added| added.row).collect()
        });
        self.select(selection, Vec::new(), added);
    }

    pub(super) fn select_legend_entry(&mut self, entry: usize, operation: SetOperation) {
        let Some(colouring) = self.derived.colours.colouring() else { return };
        let has_entry = |row: usize| (row, colouring.entry_of_row[row] as usize == entry);
        let selection =
            self.selection().combined(operation, self.rows().iter(self.table().rows).map(has_entry));
        self.select_own_rows(selection, vec![colouring.field.column], operation);
    }

    /// `picked_by` are the columns by whose values the rows were found.
    pub(super) fn select_rows(&mut self, rows: &[u32], picked_by: Vec<ColumnId>, operation: SetOperation) {
        let selection = self.selection().combined(operation, rows.iter().map(|&row| (row as usize, true)));
        self.select_own_rows(selection, picked_by, operation);
    }

    pub(super) fn select_added_rows(&mut self, table_index: usize, rows: &[u32], operation: SetOperation) {
        let added = self.added_picks(operation, |index| {
            rows.iter().filter(|_| index == table_index).map(|&row| row as usize).collect()
        });
        self.select(self.selection().combined(operation, []), Vec::new(), added);
    }

    pub(super) fn select_only_added_rows(&mut self) {
        self.select(
            Selection::empty(self.table().rows),
            Vec::new(),
            self.document.query.picked_added.clone(),
        );
    }

    pub(super) fn invert_selection(&mut self) {
        let selection = self.selection();
        let inverted = self.rows().iter(self.table().rows).map(|row| (row, !selection.contains(row)));
        let inverted = selection.combined(SetOperation::Replace, inverted);
        self.select(inverted, self.document.query.deciding_columns(), Vec::new());
    }

    pub(in crate::session) fn clear_selection(&mut self) {
        self.select(Selection::empty(self.table().rows), Vec::new(), Vec::new());
    }

    pub(super) fn set_query(&mut self, mut query: Query) {
        // A column may have been removed by an earlier command of the same frame.
        query.filters.retain(|filter| filter.fields().all(|field| self.tables.scored().has_field(field)));
        self.record_gesture("filtering", ChangeKind::Selection);
        self.document.query = Arc::new(query);
    }

    /// Selects the rows that a search by meaning has found, when it ends.
    pub(in crate::session) fn update_meaning_search(&mut self) {
        if let Some(rows) = self.meaning_search.update(self.document.config(), &self.context) {
            self.select_rows(&rows, Vec::new(), SetOperation::Replace);
        }
    }

    /// The selected rows of the subset on show.
    pub(super) fn selected_rows(&self) -> RowMap {
        self.rows().filtered(self.selection().mask())
    }

    /// Takes `selection`, which is the result of an `operation` that picked no added rows.
    fn select_own_rows(
        &mut self,
        selection: Selection,
        mut picked_by: Vec<ColumnId>,
        operation: SetOperation,
    ) {
        if operation != SetOperation::Replace {
            picked_by.extend(self.document.query.deciding_columns());
        }
        self.select(selection, picked_by, self.added_picks(operation, |_| Vec::new()));
    }

    /// Combines the selected rows of each added table with those that `rows_of` gives for the table's index.
    fn added_picks(&self, operation: SetOperation, rows_of: impl Fn(usize) -> Vec<usize>) -> AddedPicks {
        let mut picks = Vec::new();
        for (index, added) in self.document.added_tables.iter().enumerate() {
            let table = &added.table;
            let none = Selection::empty(table.rows);
            let old = self.document.query.picked_in(table).map_or(&none, |old| old);
            let rows = rows_of(index).into_iter().filter(|&row| row < table.rows);
            let new = old.combined(operation, rows.map(|row| (row, true)));
            if new.count() > 0 {
                picks.push((table.clone(), Arc::new(new)));
            }
        }
        picks
    }

    fn select(&mut self, selection: Selection, mut picked_by: Vec<ColumnId>, picked_added: AddedPicks) {
        let old = &self.document.query;
        if selection == **self.selection()
            && picked_added == old.picked_added
            && !old.has_search_or_condition()
        {
            return;
        }
        // A column may have been removed by an earlier command of the same frame.
        picked_by
            .retain(|&column| selection.count() > 0 && self.tables.scored().has_field(Field::whole(column)));
        picked_by.sort_unstable();
        picked_by.dedup();
        self.record("selecting", ChangeKind::Selection);
        self.set_plain_selection(Arc::new(selection));
        let query = Arc::make_mut(&mut self.document.query);
        query.picked_by = picked_by;
        query.picked_added = picked_added;
    }

    /// Turns the rows that the search and the filters found into a plain selection, and clears those.
    pub(super) fn keep_selection_without_filters(&mut self) {
        let picked_by = self.document.query.deciding_columns();
        self.set_plain_selection(self.selection().clone());
        if self.selection().count() > 0 {
            Arc::make_mut(&mut self.document.query).picked_by = picked_by;
        }
    }

    /// Selects just these rows, and clears the search and the filters. This is no step of the undo history.
    pub(super) fn set_plain_selection(&mut self, selection: Arc<Selection>) {
        self.document.query = Arc::new(self.document.query.reset_to(Some(selection.clone())));
        self.derived.query.set_selection(selection);
    }
}
