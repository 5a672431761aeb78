//! A target, neighbours or a start for the level on show. Each is read in the background.

use std::cell::RefCell;

use super::Session;
use super::undoing::ChangeKind;
use crate::app::notices::Notices;
use crate::engine::Task;
use crate::project::RunConfig;
use crate::table::Table;
use crate::table::external_inputs::ExternalInputSettings;
use crate::umap::external::{ExternalInputs, Target};
use crate::util::progress::Monitor;
use crate::util::same::Same;

/// Whether a target is outdated by a table's labels. It is remembered, since finding out reads every row.
pub type Outdated = RefCell<Option<((Same<Target>, Same<Table>), bool)>>;

impl Session {
    /// What `named` leaves out is taken from `kept`. `keeps_target` is as in `Settings`.
    pub fn give(&mut self, named: ExternalInputSettings, kept: ExternalInputs, keeps_target: bool) {
        let table = self.table.clone();
        let read = move |monitor: &dyn Monitor| Ok((named.read(&table, kept, monitor)?, keeps_target));
        self.giving_task = Some(Task::spawn(&self.wake, read));
    }

    /// Whether the label column that the target was copied from has been edited since.
    pub fn target_is_outdated(&self) -> bool {
        let Some(target) = &self.document.setup().external.target else { return false };
        let column = self.document.labels.iter().find(|column| column.name == target.name);
        let is_current = |target: &Target| column.is_none_or(|column| target.is_of(&column.categories));
        let key = (target.clone(), Same::of(&self.table));
        let mut known = self.outdated_target.borrow_mut();
        known.take_if(|known| known.0 != key);
        known.get_or_insert_with(|| (key, !is_current(target))).1
    }

    pub(super) fn follow_giving(&mut self, notices: &mut Notices) {
        let Some(result) = self.giving_task.as_ref().and_then(Task::poll) else { return };
        self.giving_task = None;
        let Ok((given, keeps_target)) = result.inspect_err(|error| notices.fail(error)) else {
            if self.picture.is_none() && !self.run.is_working() {
                self.show_level();
            }
            return;
        };
        let mut setup = RunConfig::clone(self.document.setup());
        setup.give(given, &self.source_table, keeps_target).into_iter().for_each(|note| notices.tell(note));
        if self.picture.is_some() {
            self.record("what the map is given", ChangeKind::Maps);
        }
        self.level().config = setup.into();
        self.request(false);
    }
}
