//! A set of table rows. It does not depend on any map, so it outlasts every rerun.

use crate::linalg::RowMap;

const FEW: usize = 500;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SetOperation {
    #[default]
    Replace,
    Add,
    Subtract,
    Intersect,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    is_selected: Vec<bool>,
    count: usize,
    few_rows: Vec<u32>,
}

impl Selection {
    /// From one value a table row.
    pub fn new(is_selected: Vec<bool>) -> Self {
        let count = is_selected.iter().filter(|&&selected| selected).count();
        let selection = Self { is_selected, count, few_rows: Vec::new() };
        Self { few_rows: if count <= FEW { selection.rows() } else { Vec::new() }, ..selection }
    }

    pub fn none_of(rows: usize) -> Self {
        Self { is_selected: vec![false; rows], count: 0, few_rows: Vec::new() }
    }

    pub fn of(rows: &RowMap, table_rows: usize) -> Self {
        Self::none_of(table_rows)
            .combined(SetOperation::Replace, rows.iter(table_rows).map(|row| (row, true)))
    }

    /// `rows` pairs a row with whether it was picked. Skipping the others instead would cost a
    /// mispredicted branch for each.
    pub fn combined(&self, how: SetOperation, rows: impl IntoIterator<Item = (usize, bool)>) -> Self {
        let old = &self.is_selected;
        let mut new = match how {
            SetOperation::Replace | SetOperation::Intersect => vec![false; old.len()],
            SetOperation::Add | SetOperation::Subtract => old.clone(),
        };
        let (adds, needs_old) = (how != SetOperation::Subtract, how == SetOperation::Intersect);
        rows.into_iter().for_each(|(row, picked)| {
            new[row] = (picked & adds & (old[row] | !needs_old)) | (!picked & new[row]);
        });
        Self::new(new)
    }

    pub fn count(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn contains(&self, row: usize) -> bool {
        self.is_selected[row]
    }

    /// Its rows, or none if there are too many to mark one by one.
    pub fn few_rows(&self) -> &[u32] {
        &self.few_rows
    }

    /// One value a table row.
    pub fn flags(&self) -> &[bool] {
        &self.is_selected
    }

    pub fn rows(&self) -> Vec<u32> {
        (0..).zip(&self.is_selected).filter(|row| *row.1).map(|row| row.0).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_combining_treats_rows_off_the_map_rightly() {
        let old = Selection::new(vec![true, true, false, false, true]);
        let rows = |how| old.combined(how, [(0, true), (1, false), (2, true), (3, false)]).rows();
        assert_eq!(rows(SetOperation::Replace), [0, 2]);
        assert_eq!(rows(SetOperation::Add), [0, 1, 2, 4]);
        assert_eq!(rows(SetOperation::Subtract), [1, 4]);
        assert_eq!(rows(SetOperation::Intersect), [0]);
    }
}
