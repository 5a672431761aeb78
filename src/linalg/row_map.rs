//! Some of a table's rows.

use std::sync::Arc;

/// Which table row each row of a matrix or map stands for, in rising order.
#[derive(Clone, Debug, Default)]
pub enum RowMap {
    #[default]
    All,
    Only(Arc<[u32]>),
}

impl PartialEq for RowMap {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Only(own), Self::Only(theirs)) => Arc::ptr_eq(own, theirs) || own == theirs,
            _ => matches!((self, other), (Self::All, Self::All)),
        }
    }
}

impl RowMap {
    /// The rows for which `keep` is true.
    pub fn keeping(keep: &[bool]) -> Self {
        if keep.iter().all(|&keep| keep) {
            Self::All
        } else {
            Self::Only((0..).zip(keep).filter(|row| *row.1).map(|row| row.0).collect())
        }
    }

    /// Those of these rows for which `keep`, with one value a table row, is true.
    pub fn narrowed(&self, keep: &[bool]) -> Self {
        match self {
            Self::All => Self::keeping(keep),
            Self::Only(rows) if rows.iter().all(|&row| keep[row as usize]) => self.clone(),
            Self::Only(rows) => Self::Only(rows.iter().copied().filter(|&row| keep[row as usize]).collect()),
        }
    }

    pub fn count(&self, table_rows: usize) -> usize {
        match self {
            Self::All => table_rows,
            Self::Only(rows) => rows.len(),
        }
    }

    pub fn iter(&self, table_rows: usize) -> impl Iterator<Item = usize> + Clone + '_ {
        (0..self.count(table_rows)).map(|row| self.table_row(row))
    }

    #[inline]
    pub fn table_row(&self, matrix_row: usize) -> usize {
        match self {
            Self::All => matrix_row,
            Self::Only(rows) => rows[matrix_row] as usize,
        }
    }

    pub fn matrix_row(&self, table_row: usize) -> Option<usize> {
        match self {
            Self::All => Some(table_row),
            Self::Only(rows) => rows.binary_search(&(table_row as u32)).ok(),
        }
    }

    /// From one value a table row, those of the matrix's rows.
    pub fn pick<T: Copy>(&self, values: Vec<T>) -> Vec<T> {
        match self {
            Self::All => values,
            Self::Only(rows) => rows.iter().map(|&row| values[row as usize]).collect(),
        }
    }
}
