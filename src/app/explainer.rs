//! Keeps the explanation of the selection up to date, in the background.

use std::sync::Arc;

use crate::analysis::Selection;
use crate::analysis::explain::{Explanation, Sides};
use crate::engine::{Task, Wake};
use crate::error::Result;
use crate::table::Table;
use crate::table::recipe::Choices;

#[derive(Default)]
pub struct Explainer {
    /// What the selection is compared with, if not all the rest.
    pub other: Option<Arc<Selection>>,
    /// Never that of an earlier selection.
    pub result: Option<Result<Arc<Explanation>>>,
    task: Option<Task<Explanation>>,
}

impl Explainer {
    pub fn restart(&mut self, table: &Arc<Table>, choices: &Choices, selection: &Selection, wake: &Wake) {
        self.result = None;
        self.task = (selection.count() > 0).then(|| {
            let (table, choices, selection, other) =
                (table.clone(), choices.clone(), selection.clone(), self.other.clone());
            Task::spawn(wake, move |monitor| {
                Explanation::new(
                    &table,
                    &choices,
                    &Sides::new(&selection, other.as_deref(), table.rows),
                    monitor,
                )
            })
        });
    }

    pub fn collect(&mut self) {
        if let Some(result) = self.task.as_ref().and_then(Task::poll) {
            (self.task, self.result) = (None, Some(result.map(Arc::new)));
        }
    }

    /// How much is done, while it is at work.
    pub fn progress(&self) -> Option<f32> {
        self.task.as_ref().map(Task::fraction)
    }
}
