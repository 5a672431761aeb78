//! The stored form of a `Field`. Only this file knows how a project numbers its columns.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::dangling_reference;
use crate::analysis::row_scores::all_score_columns;
use crate::project::LabelColumn;
use crate::table::{ColumnId, Field, Table};
use crate::util::error::Result;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct StoredField {
    /// Counts the source table's columns, then the label columns, then the scores as `all_score_columns` lists them.
    column: usize,
    component: Option<usize>,
}

/// A document's columns in the order that `StoredField::column` counts them.
pub struct ColumnOrder(Vec<ColumnId>);

impl ColumnOrder {
    pub fn new(source: &Table, labels: &[Arc<LabelColumn>]) -> Self {
        let source = (0..source.columns.len()).map(ColumnId::Source);
        let labels = labels.iter().map(|labels| ColumnId::Label(labels.number));
        let scores = all_score_columns().map(|(id, _)| id);
        Self(source.chain(labels).chain(scores).collect())
    }

    /// `None` if the document has no such column.
    pub fn store_field(&self, field: Field) -> Option<StoredField> {
        Some(StoredField {
            column: self.0.iter().position(|&id| id == field.column)?,
            component: field.component,
        })
    }

    /// Fails if the document has no such column.
    pub fn restore_field(&self, stored: StoredField) -> Result<Field> {
        let column = *self.0.get(stored.column).ok_or_else(dangling_reference)?;
        Ok(Field { column, component: stored.component })
    }
}
