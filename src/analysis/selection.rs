//! A set of table rows. It does not depend on any map, so it outlasts every rerun.

use crate::linalg::RowMap;

/// How newly picked rows are combined with the current selection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SetOperation {
    #[default]
    Replace,
    #[cfg_attr(not(feature = "gui"), expect(dead_code, reason = "only the window uses it"))]
    Add,
    Subtract,
    Intersect,
}

/// A set of table rows, held as one `bool` per row.
#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    is_selected: Vec<bool>,
    count: usize,
    /// The selected rows, or empty if there are more than `MAX_LISTED_ROWS`.
    listed_rows: Vec<u32>,
}

impl Selection {
    /// A selection of up to this many rows also keeps them as a list.
    pub const MAX_LISTED_ROWS: usize = 500;

    /// `is_selected` has one value per table row.
    pub fn new(is_selected: Vec<bool>) -> Self {
        let count = is_selected.iter().filter(|&&selected| selected).count();
        let mut selection = Self { is_selected, count, listed_rows: Vec::new() };
        if count <= Self::MAX_LISTED_ROWS {
            selection.listed_rows = selection.rows();
        }
        selection
    }

    /// Selects none of a table's rows.
    pub fn empty(table_rows: usize) -> Self {
        Self { is_selected: vec![false; table_rows], count: 0, listed_rows: Vec::new() }
    }

    /// Selects the table rows that `rows` holds.
    pub fn from_row_map(rows: &RowMap, table_rows: usize) -> Self {
        Self::empty(table_rows).combined(SetOperation::Replace, rows.iter(table_rows).map(|row| (row, true)))
    }

    /// Combines this selection with newly picked rows. A row that `rows` leaves out counts as not picked.
    ///
    /// `rows` pairs each row with whether it was picked, since filtering out the unpicked ones would cost a
    /// mispredicted branch for each.
    pub fn combined(&self, operation: SetOperation, rows: impl IntoIterator<Item = (usize, bool)>) -> Self {
        let old = &self.is_selected;
        let mut new = match operation {
            SetOperation::Replace | SetOperation::Intersect => vec![false; old.len()],
            SetOperation::Add | SetOperation::Subtract => old.clone(),
        };
        let adds = operation != SetOperation::Subtract;
        let needs_old = operation == SetOperation::Intersect;
        rows.into_iter().for_each(|(row, picked)| {
            new[row] = (picked & adds & (old[row] | !needs_old)) | (!picked & new[row]);
        });
        Self::new(new)
    }

    #[cfg(feature = "gui")]
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn contains(&self, row: usize) -> bool {
        self.is_selected[row]
    }

    /// The selected rows, or an empty list if there are too many to mark one by one on the map.
    #[cfg(feature = "gui")]
    pub fn rows_if_few(&self) -> &[u32] {
        &self.listed_rows
    }

    /// For each table row, whether it is selected.
    #[cfg(feature = "gui")]
    pub fn mask(&self) -> &[bool] {
        &self.is_selected
    }

    /// The selected rows, in ascending order.
    pub fn rows(&self) -> Vec<u32> {
        (0..).zip(&self.is_selected).filter(|&(_, &is_selected)| is_selected).map(|(row, _)| row).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_set_operation_treats_an_unlisted_row_as_not_picked() {
        let old = Selection::new(vec![true, true, false, false, true]);
        let rows = |operation| old.combined(operation, [(0, true), (1, false), (2, true), (3, false)]).rows();
        assert_eq!(rows(SetOperation::Replace), [0, 2]);
        assert_eq!(rows(SetOperation::Add), [0, 1, 2, 4]);
        assert_eq!(rows(SetOperation::Subtract), [1, 4]);
        assert_eq!(rows(SetOperation::Intersect), [0]);
    }
}
