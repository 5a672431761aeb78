//! The selection that the document's query gives, and the distribution of each filtered field.

use std::sync::Arc;

use super::Inputs;
use crate::analysis::distribution::Distribution;
use crate::analysis::{Query, Selection};
use crate::engine::BackgroundValue;
use crate::features::ColumnConfig;
use crate::linalg::RowMap;
use crate::project::RunConfig;
use crate::table::{Field, Table};
use crate::util::by_address::ByAddress;

/// One distribution for each of a query's filters.
pub type Distributions = Vec<Arc<Distribution>>;

/// All that the values of a field, in the subset on show, depend on.
#[derive(Clone, PartialEq)]
pub(super) struct FieldKey {
    pub table: ByAddress<Table>,
    pub field: Field,
    column_config: ColumnConfig,
    rows: RowMap,
}

impl FieldKey {
    pub fn new(inputs: &Inputs<'_>, field: Field) -> Self {
        Self {
            table: ByAddress::from_arc(inputs.tables.holding(field)),
            field,
            column_config: inputs.config().recipe.column(field.column),
            rows: inputs.document.rows().clone(),
        }
    }
}

#[derive(Clone, PartialEq)]
struct SelectionKey {
    query: ByAddress<Query>,
    distributions: ByAddress<Distributions>,
    table: ByAddress<Table>,
    config: ByAddress<RunConfig>,
}

pub struct QueryResults {
    selection: Arc<Selection>,
    distributions: BackgroundValue<Vec<FieldKey>, Distributions>,
    /// The selection of a query that has a search or a filter.
    filtered: BackgroundValue<SelectionKey, Selection>,
}

impl QueryResults {
    pub(super) fn new(table_rows: usize) -> Self {
        Self {
            selection: Arc::new(Selection::empty(table_rows)),
            distributions: BackgroundValue::default(),
            filtered: BackgroundValue::default(),
        }
    }

    pub(in crate::session) fn selection(&self) -> &Arc<Selection> {
        &self.selection
    }

    /// Takes a plain selection at once, so that the next command in the same frame sees it.
    pub(in crate::session) fn set_selection(&mut self, selection: Arc<Selection>) {
        self.selection = selection;
    }

    /// The distributions, which may still be those of the filters before.
    pub fn distributions(&self) -> Option<&Arc<Distributions>> {
        self.distributions.last().map(|(_, distributions)| distributions)
    }

    pub fn is_working(&self) -> bool {
        self.distributions.is_running() || self.filtered.is_running()
    }

    pub(super) fn update(&mut self, inputs: &Inputs<'_>) {
        self.update_distributions(inputs);
        let query = &inputs.document.query;
        let compares_columns = query.filters.iter().any(|filter| filter.fields().count() > 1);
        let table = if compares_columns { inputs.tables.scored() } else { inputs.tables.labelled() };
        if !query.has_search_or_condition() {
            self.filtered = BackgroundValue::default();
            if let Some(picked) = &query.picked {
                self.selection = picked.clone();
            } else if self.selection.count() > 0 {
                self.selection = Arc::new(Selection::empty(table.rows));
            }
            return;
        }
        let Some(distributions) = self.distributions.current() else { return };
        let key = SelectionKey {
            query: ByAddress::from_arc(query),
            distributions: ByAddress::from_arc(distributions),
            table: ByAddress::from_arc(table),
            config: ByAddress::from_arc(inputs.config()),
        };
        let has_ended = self.filtered.request(key, inputs.wake(), |key, _| {
            key.query.evaluate(&key.table, &key.config.recipe, &key.distributions)
        });
        if has_ended && let Some(error) = self.filtered.error() {
            inputs.context.report_error(error.clone());
        }
        if let Some((_, selection)) = self.filtered.last() {
            self.selection = selection.clone();
        }
    }

    fn update_distributions(&mut self, inputs: &Inputs<'_>) {
        let keys =
            inputs.document.query.filters.iter().map(|filter| FieldKey::new(inputs, filter.field)).collect();
        let known: Vec<(FieldKey, Arc<Distribution>)> = match self.distributions.last() {
            Some((keys, distributions)) => keys.iter().cloned().zip(distributions.iter().cloned()).collect(),
            None => Vec::new(),
        };
        let config = inputs.config().clone();
        let has_ended = self.distributions.request(keys, inputs.wake(), move |keys, _| {
            let distribution = |key: &FieldKey| match known.iter().find(|(known_key, _)| known_key == key) {
                Some((_, distribution)) => Ok(distribution.clone()),
                None => Distribution::new(&key.table, &config.recipe, key.field).map(Arc::new),
            };
            keys.iter().map(distribution).collect()
        });
        if has_ended && let Some(error) = self.distributions.error() {
            inputs.context.report_error(error.clone());
        }
    }
}
