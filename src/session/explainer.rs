//! Keeps the explanation of the selection up to date, in the background.

use std::sync::Arc;

use super::Session;
use crate::analysis::Selection;
use crate::analysis::explain::{Explanation, Sides};
use crate::engine::BackgroundValue;
use crate::features::RecipeConfig;
use crate::linalg::RowMap;
use crate::table::Table;
use crate::util::same::Same;

type Key = (Same<Table>, Same<RecipeConfig>, Same<Selection>, Option<Same<Selection>>);

pub struct Explainer {
    /// What the selection is compared with, if not the rest of the level.
    pub other: Option<Arc<Selection>>,
    pub explanation: BackgroundValue<Key, Explanation>,
    /// Replaced only by a change that the explanation can feel.
    choices: Arc<RecipeConfig>,
}

impl Explainer {
    pub fn new(choices: &RecipeConfig) -> Self {
        Self { other: None, explanation: BackgroundValue::default(), choices: Arc::new(choices.clone()) }
    }
}

impl Session {
    /// Sets the selection aside, for the next one to be compared with.
    pub fn keep_to_compare(&mut self) {
        self.explainer.other = Some(self.selection.clone());
        self.clear_selection();
    }

    pub(super) fn follow_explanation(&mut self) {
        let (Explainer { other, explanation, choices }, now) =
            (&mut self.explainer, &self.document.setup().recipe);
        if self.selection.count() == 0 {
            return *explanation = BackgroundValue::default();
        }
        let is_alike = choices
            .columns
            .iter()
            .zip(&now.columns)
            .all(|(old, new)| (old.kind, old.role) == (new.kind, new.role));
        if !is_alike || choices.scope.rows != now.scope.rows {
            *choices = Arc::new(now.clone());
        }
        let key = (
            Same::of(&self.table),
            Same::of(choices),
            Same::of(&self.selection),
            other.as_ref().map(Same::of),
        );
        explanation.want(key, &self.wake, |(table, choices, selection, other), monitor| {
            let rows = &choices.scope.rows;
            let level = (*rows != RowMap::All).then(|| Selection::of(rows, table.rows));
            Explanation::new(
                table,
                choices,
                &Sides::new(selection, other.as_deref().or(level.as_ref()), table.rows),
                monitor,
            )
        });
    }
}
