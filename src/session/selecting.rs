//! The ways to select rows.

use std::sync::Arc;

use super::undoing::ChangeKind;
use super::{Pane, Session};
use crate::analysis::{Lasso, Query, Selection, SetOperation};
use crate::linalg::RowMap;

impl Session {
    /// The selection, unless nothing was asked for. A filter that nothing passes is still one.
    pub fn highlighted(&self) -> Option<&Arc<Selection>> {
        (self.selection.count() > 0 || self.document.query.narrows()).then_some(&self.selection)
    }

    pub fn lasso(&mut self, pane: Pane, outline: &[[f32; 2]], how: SetOperation) {
        let (Some(picture), lasso) = (self.picture_in(pane), Lasso::new(outline)) else { return };
        let picked = |(row, point)| (picture.rows.table_row(row), lasso.contains(point));
        self.select(self.selection.combined(how, picture.points().enumerate().map(picked)));
    }

    pub fn select_entry(&mut self, entry: usize, how: SetOperation) {
        let Some(colouring) = self.painter.colouring() else { return };
        let picked = |row: usize| (row, colouring.entry_of_row[row] as usize == entry);
        self.select(self.selection.combined(how, self.rows().iter(self.table.rows).map(picked)));
    }

    pub fn select_rows(&mut self, rows: &[u32], how: SetOperation) {
        self.select(self.selection.combined(how, rows.iter().map(|&row| (row as usize, true))));
    }

    pub fn invert_selection(&mut self) {
        let others = self.rows().iter(self.table.rows).map(|row| (row, !self.selection.contains(row)));
        self.select(self.selection.combined(SetOperation::Replace, others));
    }

    pub fn clear_selection(&mut self) {
        self.select(Selection::none_of(self.table.rows));
    }

    /// Those of the level's rows that are selected.
    pub fn selected_here(&self) -> RowMap {
        self.rows().narrowed(self.selection.flags())
    }

    fn select(&mut self, selection: Selection) {
        if selection != *self.selection || self.document.query.narrows() {
            self.record("selecting", ChangeKind::Selection);
            self.pick(Arc::new(selection));
        }
    }

    /// What the search and the filters found becomes part of what was picked.
    pub(super) fn pick(&mut self, selection: Arc<Selection>) {
        self.document.query = Arc::new(self.document.query.reset_to(Some(selection.clone())));
        self.selection = selection;
    }

    pub fn ask(&mut self, query: Query) {
        self.record_gesture("filtering", ChangeKind::Selection);
        self.document.query = Arc::new(query);
    }
}
