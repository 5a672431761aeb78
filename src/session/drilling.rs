//! Maps of parts of the table, and the way between them.

use std::sync::Arc;

use super::Session;
use super::undoing::ChangeKind;
use crate::analysis::Selection;
use crate::features::RowScope;
use crate::project::{RunConfig, Subset};
use crate::umap::MIN_ROWS;
use crate::util::error::{Error, Result};
use crate::util::text::counted;

impl Session {
    pub fn drill_in(&mut self) -> Result<()> {
        let rows = self.selected_here();
        let count = rows.count(self.table.rows);
        if count < MIN_ROWS || count == self.row_count() {
            return Err(Error::Data(format!(
                "to drill in, select at least {MIN_ROWS} of this map's rows, and not all"
            )));
        }
        self.record("drilling in", ChangeKind::Maps);
        let mut setup = RunConfig::clone(self.document.setup());
        setup.recipe.scope.rows = rows;
        let name = self.shared_name().unwrap_or_else(|| counted(count, "row"));
        self.add_level(name, self.document.subset, Arc::new(setup));
        // All of the new map would be selected.
        self.pick(Arc::new(Selection::none_of(self.table.rows)));
        self.show_level();
        Ok(())
    }

    /// The legend's entry, if the selection is just that.
    fn shared_name(&self) -> Option<String> {
        let (colouring, rows) = (self.painter.colouring()?, self.selected_here());
        let mut entries = rows.iter(self.table.rows).map(|row| colouring.entry_of_row[row]);
        let first = entries.next()?;
        let entry = colouring.legend.entries.get(first as usize)?;
        (entry.count == rows.count(self.table.rows) && entries.all(|other| other == first))
            .then(|| format!("{}: {}", colouring.legend.title, entry.name))
    }

    pub(super) fn add_level(&mut self, name: String, parent: usize, setup: Arc<RunConfig>) {
        self.document.subsets.push(Subset {
            name,
            parent: Some(parent),
            config: setup,
            map: None,
            is_due: false,
        });
        self.leave_for(self.document.subsets.len() - 1);
    }

    /// To be followed by `show_level`.
    pub(super) fn leave_for(&mut self, level: usize) {
        self.document = self.snapshot();
        // A filter would find other rows there.
        self.pick(self.selection.clone());
        self.clusterer.cancel();
        (self.document.subset, self.focus.row, self.lens.row) = (level, None, None);
    }

    pub fn go_to(&mut self, level: usize) {
        if level != self.document.subset && level < self.document.subsets.len() {
            self.leave_for(level);
            self.show_level();
        }
    }

    pub fn forget_level(&mut self) {
        self.record("forgetting a map", ChangeKind::Maps);
        self.leave_for(self.document.subset);
        self.document.remove_level();
        self.show_level();
    }

    /// Fits the scaling on the level's own rows, or takes its parent's.
    pub fn rescale(&mut self, on_own_rows: bool) {
        let Some(parent) = self.level().parent else { return };
        let (rows, mut choices) = (self.rows().clone(), self.choices().clone());
        let scaled_on =
            if on_own_rows { &rows } else { &self.document.subsets[parent].config.recipe.scope.scaled_on };
        choices.scope = RowScope { scaled_on: scaled_on.clone(), rows };
        self.choose(choices);
    }
}
