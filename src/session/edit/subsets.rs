//! Drilling in: maps of subsets of the table, and moving between them.

use std::sync::Arc;

use super::ChangeKind;
use crate::analysis::Selection;
use crate::linalg::RowMap;
use crate::project::{RunConfig, Subset};
use crate::session::Session;
use crate::umap::MIN_ROWS;
use crate::util::error::{Error, Result};
use crate::util::text::counted;

impl Session {
    pub(super) fn drill_in(&mut self) -> Result<()> {
        let rows = self.selected_rows();
        let count = rows.count(self.table().rows);
        if count < MIN_ROWS || count == self.row_count() {
            return Err(Error::Data(format!(
                "to drill in, select at least {MIN_ROWS} of this map's rows, and not all"
            )));
        }
        self.record("drilling in", ChangeKind::Maps);
        let name = self.legend_entry_of(&rows).unwrap_or_else(|| counted(count, "row"));
        let mut config = RunConfig::clone(self.document.config());
        config.recipe.scope.rows = rows;
        self.add_subset(name, self.document.shown_subset, Arc::new(config));
        // Otherwise every point of the new map would be selected.
        self.set_plain_selection(Arc::new(Selection::empty(self.table().rows)));
        self.show_stored_map();
        Ok(())
    }

    /// The name of the legend's entry that has exactly these rows, if there is one.
    fn legend_entry_of(&self, rows: &RowMap) -> Option<String> {
        let colouring = self.derived.colours.colouring()?;
        let table_rows = self.table().rows;
        let mut entries = rows.iter(table_rows).map(|row| colouring.entry_of_row[row]);
        let first = entries.next()?;
        let entry = colouring.legend.entries.get(first as usize)?;
        let has_same_rows = entry.count == rows.count(table_rows) && entries.all(|other| other == first);
        has_same_rows.then(|| format!("{}: {}", colouring.legend.title, entry.name))
    }

    /// Adds a subset and switches to it. The caller then calls `show_stored_map`.
    pub(super) fn add_subset(&mut self, name: String, parent: usize, config: Arc<RunConfig>) {
        self.document.subsets.push(Subset {
            name,
            parent: Some(parent),
            config,
            map: None,
            needs_run: false,
        });
        self.switch_subset(self.document.subsets.len() - 1);
    }

    /// Lets go of all that belongs to the subset on show. The caller then calls `show_stored_map`.
    pub(super) fn switch_subset(&mut self, subset: usize) {
        // A filter would find other rows in another subset.
        self.keep_selection_without_filters();
        self.cluster_search.cancel();
        self.view.focused_row = None;
        self.view.lens_row = None;
        self.document.shown_subset = subset;
    }

    pub(in crate::session) fn go_to_subset(&mut self, subset: usize) {
        if subset != self.document.shown_subset && subset < self.document.subsets.len() {
            self.switch_subset(subset);
            self.show_stored_map();
        }
    }

    pub(super) fn remove_subset(&mut self) {
        self.record("forgetting a map", ChangeKind::Maps);
        self.switch_subset(self.document.shown_subset);
        self.document.remove_shown_subset();
        self.show_stored_map();
    }

    pub(super) fn scale_on_own_rows(&mut self, on_own_rows: bool) {
        let Some(parent) = self.document.shown().parent else { return };
        let parent_scope = &self.document.subsets[parent].config.recipe.scope;
        let mut recipe = self.recipe().clone();
        recipe.scope.scaled_on = if on_own_rows { self.rows() } else { &parent_scope.scaled_on }.clone();
        self.set_recipe(recipe);
    }
}
