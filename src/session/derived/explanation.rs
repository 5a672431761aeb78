//! The explanation of what sets the selection apart.

use std::sync::Arc;

use super::Inputs;
use crate::analysis::Selection;
use crate::analysis::explain::{Explanation, Sides};
use crate::engine::BackgroundValue;
use crate::features::RecipeConfig;
use crate::linalg::RowMap;
use crate::table::{ColumnId, Table};
use crate::util::by_address::ByAddress;
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;
use crate::util::random;

/// Added rows are compared with a sample of at most this many of the map's own rows.
const MAX_COMPARED_ROWS: usize = 100_000;

#[derive(Clone, PartialEq)]
struct ExplanationKey {
    table: ByAddress<Table>,
    recipe: ByAddress<RecipeConfig>,
    selection: ByAddress<Selection>,
    compared_selection: Option<ByAddress<Selection>>,
    made_by: Vec<ColumnId>,
    /// The selected rows of added tables. They are explained if none of the map's own rows is selected.
    added: Vec<(ByAddress<Table>, ByAddress<Selection>)>,
}

#[derive(Default)]
pub struct SelectionExplanation {
    explanation: BackgroundValue<ExplanationKey, Explanation>,
}

impl SelectionExplanation {
    /// The explanation of the current selection, once it is ready.
    pub fn current(&self) -> Option<&Arc<Explanation>> {
        self.explanation.current()
    }

    /// How much of the explanation is done, while it is being computed.
    pub fn progress(&self) -> Option<f32> {
        self.explanation.progress()
    }

    pub fn error(&self) -> Option<&Error> {
        self.explanation.error()
    }

    pub fn is_working(&self) -> bool {
        self.explanation.is_running()
    }

    pub(super) fn update(
        &mut self,
        inputs: &Inputs<'_>,
        recipe: &ByAddress<RecipeConfig>,
        selection: &Arc<Selection>,
    ) {
        let query = &inputs.document.query;
        if selection.count() == 0 && query.picked_added.is_empty() {
            self.explanation = BackgroundValue::default();
            return;
        }
        let added =
            query.picked_added.iter().map(|(table, picked)| (table.clone(), ByAddress::from_arc(picked)));
        let table = if selection.count() > 0 { inputs.tables.labelled() } else { inputs.tables.source() };
        let key = ExplanationKey {
            table: ByAddress::from_arc(table),
            recipe: recipe.clone(),
            selection: ByAddress::from_arc(selection),
            compared_selection: inputs.view.compared_selection.as_ref().map(ByAddress::from_arc),
            made_by: query.deciding_columns(),
            added: added.collect(),
        };
        self.explanation.request(key, inputs.wake(), |key, monitor| {
            if key.selection.count() > 0 {
                key.explain_own_rows(monitor)
            } else {
                key.explain_added_rows(monitor)
            }
        });
    }
}

impl ExplanationKey {
    fn explain_own_rows(&self, monitor: &dyn Monitor) -> Result<Explanation> {
        let rows = &self.recipe.scope.rows;
        let subset = (*rows != RowMap::All).then(|| Selection::from_row_map(rows, self.table.rows));
        let others = self.compared_selection.as_deref().or(subset.as_ref());
        let sides = Sides::new(&self.selection, others, self.table.rows);
        Explanation::new(&self.table, &self.recipe, &sides, self.made_by.clone(), monitor)
    }

    /// Compares the selected added rows with the map's own rows, in one table that holds both.
    fn explain_added_rows(&self, monitor: &dyn Monitor) -> Result<Explanation> {
        let others: Vec<u32> = match &self.compared_selection {
            Some(compared) => compared.rows(),
            None => self.recipe.scope.rows.to_vec(self.table.rows),
        };
        let sampled = random::sample(others.len(), MAX_COMPARED_ROWS);
        let other_count = sampled.len();
        let mut rows: Vec<u32> = sampled.into_iter().map(|index| others[index as usize]).collect();
        let mut table = Table::clone(&self.table);
        for (added, picked) in &self.added {
            table = table.stacked(&rows, added, &picked.rows())?;
            rows = (0..table.rows as u32).collect();
        }
        let selection = Selection::new((0..table.rows).map(|row| row >= other_count).collect());
        let recipe = RecipeConfig { scope: Default::default(), ..RecipeConfig::clone(&self.recipe) };
        Explanation::new(&table, &recipe, &Sides::new(&selection, None, table.rows), Vec::new(), monitor)
    }
}
