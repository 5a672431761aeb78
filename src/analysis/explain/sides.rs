//! The two sets of rows that an explanation compares: the selected rows and the other rows.
//!
//! Throughout `explain`, a pair such as `[usize; 2]` has the value for the selected side first.

use crate::analysis::Selection;
use crate::util::random;

// The side of a row. These are plain numbers, since they also index pairs of counts.
pub const SELECTED: u8 = 0;
pub const OTHER: u8 = 1;
pub const NEITHER: u8 = 2;

/// Assigns each table row to the selected side, to the other side, or to neither.
pub struct Sides {
    /// `SELECTED`, `OTHER` or `NEITHER` for each table row.
    pub(super) of_row: Vec<u8>,
    /// The number of selected rows, and of other rows.
    pub counts: [usize; 2],
}

impl Sides {
    /// With no `other`, the selection is compared with all remaining rows. A row in both sets counts as selected.
    pub fn new(selected: &Selection, other: Option<&Selection>, table_rows: usize) -> Self {
        let side_of = |row| {
            if selected.contains(row) {
                SELECTED
            } else if other.is_none_or(|other| other.contains(row)) {
                OTHER
            } else {
                NEITHER
            }
        };
        let of_row: Vec<u8> = (0..table_rows).map(side_of).collect();
        let counts =
            [SELECTED, OTHER].map(|side| of_row.iter().filter(|&&row_side| row_side == side).count());
        Self { of_row, counts }
    }

    /// A fixed sample of up to `max_rows` table rows from each side.
    pub(super) fn sample(&self, max_rows: usize) -> [Vec<usize>; 2] {
        [SELECTED, OTHER].map(|side| {
            let rows: Vec<usize> = (0..self.of_row.len()).filter(|&row| self.of_row[row] == side).collect();
            random::sample(rows.len(), max_rows).into_iter().map(|index| rows[index as usize]).collect()
        })
    }
}
