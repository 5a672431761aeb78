//! The stored form of a `Field`. Only this file knows how a project numbers its columns.

use serde::{Deserialize, Serialize};

use super::dangling_reference;
use crate::analysis::reliability::PointScore;
use crate::table::Field;
use crate::util::choice::Choice;
use crate::util::error::Result;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct StoredField {
    /// Counts the source table's columns, then the label columns, then the scores `neighbors_kept`,
    /// `trustworthiness` and `instability`.
    column: usize,
    component: Option<usize>,
}

/// How many columns of each kind a document has, which gives `StoredField::column` its meaning.
#[derive(Clone, Copy)]
pub struct ColumnCounts {
    pub source: usize,
    pub labels: usize,
}

impl ColumnCounts {
    pub fn store_field(self, field: Field) -> StoredField {
        StoredField { column: field.column, component: field.component }
    }

    /// Fails if the document has no such column.
    pub fn restore_field(self, stored: StoredField) -> Result<Field> {
        if stored.column >= self.source + self.labels + PointScore::ALL.len() {
            return Err(dangling_reference());
        }
        Ok(Field { column: stored.column, component: stored.component })
    }
}
