//! The two sets of rows that are compared.

use crate::analysis::Selection;
use crate::util::random;

pub const INSIDE: u8 = 0;
pub const OTHER: u8 = 1;
pub const NEITHER: u8 = 2;

pub struct Sides {
    /// One of the three for each table row. The first two are also indices.
    pub(super) of_row: Vec<u8>,
    pub counts: [usize; 2],
}

impl Sides {
    /// With no `other`, the other side is all the rest. A row in both is inside.
    pub fn new(inside: &Selection, other: Option<&Selection>, rows: usize) -> Self {
        let side = |row| match (inside.contains(row), other.is_none_or(|other| other.contains(row))) {
            (true, _) => INSIDE,
            (false, true) => OTHER,
            (false, false) => NEITHER,
        };
        let of_row: Vec<u8> = (0..rows).map(side).collect();
        Self { counts: [INSIDE, OTHER].map(|side| of_row.iter().filter(|&&own| own == side).count()), of_row }
    }

    /// A fixed choice of up to `most` of each side's rows.
    pub(super) fn sample(&self, most: usize) -> [Vec<usize>; 2] {
        [INSIDE, OTHER].map(|side| {
            let rows: Vec<usize> = (0..self.of_row.len()).filter(|&row| self.of_row[row] == side).collect();
            random::sample(rows.len(), most).into_iter().map(|place| rows[place as usize]).collect()
        })
    }
}
