//! The rows of another table, placed on a finished map.

use std::sync::Arc;

use crate::features::Recipe;
use crate::linalg::{Matrix, RowMap};
use crate::util::text::{counted, format_count, listed};

/// Another table's rows on a map.
pub struct PlacedRows {
    pub positions: Matrix,
    pub rows: RowMap,
    /// The table rows that are far from all training rows, rising. A network alone cannot tell.
    pub far: Option<Vec<u32>>,
    /// The recipe that made their features, if it is known.
    pub recipe: Option<Arc<Recipe>>,
    /// What the recipe did, as sentences.
    pub notes: Vec<String>,
    /// From the features in host memory to the places in host memory.
    pub seconds: f64,
}

impl PlacedRows {
    pub fn is_far(&self, row: usize) -> bool {
        self.far.as_ref().is_some_and(|far| far.binary_search(&(row as u32)).is_ok())
    }

    pub fn far_warning(&self) -> Option<String> {
        self.far.as_ref().filter(|far| !far.is_empty()).map(|far| {
            format!(
                "Far from all training data, so placed with little meaning: {} of {} (row {}).",
                format_count(far.len()),
                counted(self.positions.rows(), "row"),
                listed(far.iter().map(|row| row + 1))
            )
        })
    }
}
