//! For the rows of each added table, the predicted value of the column that the map's rows are grouped by.

use std::sync::Arc;

use super::Inputs;
use super::query_results::FieldKey;
use crate::engine::BackgroundValue;
use crate::project::AddedTable;
use crate::table::{Column, ColumnId, Table};
use crate::workflow::{ChosenColumn, Predictor};

#[derive(Default)]
pub struct Predictions {
    /// Each added table, with the predicted columns after its own.
    tables: BackgroundValue<(FieldKey, Vec<AddedTable>), Vec<Arc<Table>>>,
}

impl Predictions {
    /// The added table, with the predicted columns if those are up to date.
    pub fn table_of<'a>(&'a self, added: &'a AddedTable) -> &'a Arc<Table> {
        let current = self.tables.last().filter(|_| !self.tables.is_running());
        let predicted =
            current.and_then(|((_, all), tables)| tables.get(all.iter().position(|other| other == added)?));
        predicted.unwrap_or(&added.table.0)
    }

    /// The predicted columns of the added table. There are none while they are not up to date.
    pub fn columns_of<'a>(&'a self, added: &'a AddedTable) -> &'a [Column] {
        &self.table_of(added).columns[added.table.columns.len()..]
    }

    pub fn is_working(&self) -> bool {
        self.tables.is_running()
    }

    pub(super) fn update(&mut self, inputs: &Inputs<'_>) {
        let document = inputs.document;
        let labelled = inputs.tables.labelled();
        let Some(field) = document.grouped_by(labelled).filter(|_| !document.added_tables.is_empty()) else {
            self.tables = BackgroundValue::default();
            return;
        };
        let column = ChosenColumn::of_field(document, labelled, field);
        let config = inputs.config().clone();
        let key = (FieldKey::new(inputs, field), document.added_tables.clone());
        self.tables.request(key, inputs.wake(), move |(labels, all), monitor| {
            let predictor = Predictor::new(&labels.table, &config.recipe, column)?;
            let predicted = |added: &AddedTable| {
                let columns = match &added.placed {
                    Some((_, placed)) if placed.neighbors.is_some() => {
                        predictor.columns(added.table.rows, placed, monitor)?
                    }
                    _ => Vec::new(),
                };
                Ok(Arc::new(added.table.with_extra_columns((0..).map(ColumnId::Score).zip(columns))))
            };
            all.iter().map(predicted).collect()
        });
    }
}
