//! Pinning maps, and making a pinned map or a sweep's map the one on show.

use std::sync::Arc;

use super::ChangeKind;
use crate::project::{Map, Pin, RunConfig};
use crate::session::{PinEdit, Session};
use crate::util::text::counted;

impl Session {
    pub(super) fn pin(&mut self) {
        let Some(map) = self.run().chosen_map().or_else(|| self.document.shown().map.clone()) else { return };
        self.record("pinning", ChangeKind::Annotations);
        let is_free = |name: &String| self.document.pins.iter().all(|pin| pin.name != *name);
        let name = (1..).map(|number| format!("Run {number}")).find(is_free).unwrap_or_default();
        self.document.pins.push(Pin { name, map });
    }

    pub(super) fn edit_pin(&mut self, index: usize, edit: PinEdit) {
        let Some(pin) = self.document.pins.get(index) else { return };
        match edit {
            PinEdit::Rename(name) => {
                self.record_gesture("renaming a run", ChangeKind::Annotations);
                self.document.pins[index].name = name;
            }
            PinEdit::Adopt => self.adopt(pin.map.config.clone(), pin.map.clone()),
            PinEdit::Remove => {
                self.record("removing a run", ChangeKind::Annotations);
                self.document.remove_pin(index);
            }
        }
    }

    /// A map of a sample cannot stand for the whole subset, so only its parameters are taken.
    pub(super) fn adopt_sweep_cell(&mut self, index: usize) {
        let Some(cell) = self.derived.sweep.cells().get(index) else { return };
        match &cell.result {
            Some(Ok(result)) if cell.config.recipe.scope == self.recipe().scope => {
                self.adopt(cell.config.clone(), result.map.clone())
            }
            _ => {
                self.set_params(cell.config.params.clone());
                self.history.end_gesture();
            }
        }
        self.view.shows_sweep = false;
    }

    /// Shows `map` in the subset that has its rows. That subset is added again if it was removed.
    fn adopt(&mut self, config: Arc<RunConfig>, map: Map) {
        self.record("adopting a run", ChangeKind::Maps);
        let rows = &config.recipe.scope.rows;
        if self.rows() != rows {
            match self.document.subsets.iter().position(|subset| subset.config.recipe.scope.rows == *rows) {
                Some(subset) => self.switch_subset(subset),
                None => self.add_subset(counted(rows.count(self.table().rows), "row"), 0, config.clone()),
            }
        }
        let subset = self.document.shown_mut();
        subset.config = config;
        subset.map = Some(map);
        subset.needs_run = false;
        self.show_stored_map();
    }
}
