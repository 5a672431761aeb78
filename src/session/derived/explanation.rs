//! The explanation of what sets the selection apart.

use std::sync::Arc;

use super::Inputs;
use crate::analysis::Selection;
use crate::analysis::explain::{Explanation, Sides};
use crate::engine::BackgroundValue;
use crate::features::RecipeConfig;
use crate::linalg::RowMap;
use crate::table::Table;
use crate::util::by_address::ByAddress;
use crate::util::error::Error;

#[derive(Clone, PartialEq)]
struct ExplanationKey {
    table: ByAddress<Table>,
    recipe: ByAddress<RecipeConfig>,
    selection: ByAddress<Selection>,
    compared_selection: Option<ByAddress<Selection>>,
}

#[derive(Default)]
pub struct SelectionExplanation {
    explanation: BackgroundValue<ExplanationKey, Explanation>,
    /// The recipe, replaced only when a part that the explanation reads has changed.
    recipe: Option<ByAddress<RecipeConfig>>,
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

    pub(super) fn update(&mut self, inputs: &Inputs<'_>, selection: &Arc<Selection>) {
        if selection.count() == 0 {
            self.explanation = BackgroundValue::default();
            return;
        }
        let recipe = &inputs.config().recipe;
        self.recipe.take_if(|old| !explain_alike(old, recipe));
        let key = ExplanationKey {
            table: ByAddress::from_arc(inputs.tables.labelled()),
            recipe: self.recipe.get_or_insert_with(|| ByAddress::new(recipe.clone())).clone(),
            selection: ByAddress::from_arc(selection),
            compared_selection: inputs.view.compared_selection.as_ref().map(ByAddress::from_arc),
        };
        self.explanation.request(
            key,
            inputs.wake(),
            |ExplanationKey { table, recipe, selection, compared_selection }, monitor| {
                let rows = &recipe.scope.rows;
                let subset = (*rows != RowMap::All).then(|| Selection::from_row_map(rows, table.rows));
                let sides =
                    Sides::new(selection, compared_selection.as_deref().or(subset.as_ref()), table.rows);
                Explanation::new(table, recipe, &sides, monitor)
            },
        );
    }
}

/// An explanation reads the rows, kinds and roles of a recipe, and not its scalings or weights.
fn explain_alike(old: &RecipeConfig, new: &RecipeConfig) -> bool {
    let mut columns = old.columns.iter().zip(&new.columns);
    old.scope.rows == new.scope.rows && columns.all(|(old, new)| old.kind == new.kind && old.role == new.role)
}
