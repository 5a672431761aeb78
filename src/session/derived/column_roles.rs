//! The recipe as explanations and summaries read it: its rows, and each column's kind and role.

use super::Inputs;
use crate::features::RecipeConfig;
use crate::util::by_address::ByAddress;

/// A copy of the recipe that is replaced only when its rows, kinds or roles change. As part of a cache key, it keeps
/// a summary from being computed again for a slider, a scaling or a weight.
#[derive(Default)]
pub(super) struct ColumnRoles {
    recipe: Option<ByAddress<RecipeConfig>>,
}

impl ColumnRoles {
    pub fn update(&mut self, inputs: &Inputs<'_>) -> ByAddress<RecipeConfig> {
        let new = &inputs.config().recipe;
        self.recipe.take_if(|old| {
            let mut columns = old.columns.iter().zip(&new.columns);
            old.scope.rows != new.scope.rows
                || columns.any(|(old, new)| old.kind != new.kind || old.role != new.role)
        });
        self.recipe.get_or_insert_with(|| ByAddress::new(new.clone())).clone()
    }
}
