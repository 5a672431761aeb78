//! A search by meaning, from the user's phrase to the rows that it finds.

use std::sync::Arc;

use super::Context;
use crate::analysis::meaning::{self, MeaningMatches};
use crate::engine::Task;
use crate::project::RunConfig;
use crate::table::Table;

#[derive(Default)]
pub struct MeaningSearch {
    /// The settings that the last search was started with.
    config: Option<Arc<RunConfig>>,
    task: Option<Task<MeaningMatches>>,
    matches: Option<MeaningMatches>,
}

impl MeaningSearch {
    pub fn matches(&self) -> Option<&MeaningMatches> {
        self.matches.as_ref()
    }

    /// The fraction that is done, while a search is under way.
    pub fn progress(&self) -> Option<f32> {
        self.task.as_ref().map(Task::fraction)
    }

    /// An empty phrase ends the search.
    pub(super) fn request(
        &mut self,
        phrase: String,
        count: usize,
        table: &Arc<Table>,
        config: &Arc<RunConfig>,
        context: &Context,
    ) {
        *self = Self::default();
        if phrase.trim().is_empty() {
            return;
        }
        self.config = Some(config.clone());
        let table = table.clone();
        let config = config.clone();
        self.task = Some(Task::spawn(&context.wake, move |monitor| {
            meaning::search(&table, &config.recipe, &phrase, count, monitor)
        }));
    }

    /// Returns the found rows once, when the search ends. Other features or another subset end it with no result.
    pub(super) fn update(&mut self, config: &RunConfig, context: &Context) -> Option<Vec<u32>> {
        if !self.config.as_ref()?.recipe.same_features(&config.recipe) {
            *self = Self::default();
        }
        let matches = self.matches.insert(context.finish_task(&mut self.task)?);
        Some(matches.rows.iter().map(|&(row, _)| row).collect())
    }
}
