//! Whether there is unsaved work, and its autosave.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Session;
use crate::app::notices::Notices;
use crate::engine::Task;
use crate::project::{Autosave, RecoveryFile, is_project};
use crate::table::FileStamp;
use crate::table::read::{ReadOptions, TableSource};
use crate::util::error::Result;

const AUTOSAVE_INTERVAL: Duration = Duration::from_millis(if cfg!(test) { 10 } else { 2000 });

/// Counts changes, other than to the selection and the view.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Revision(u64);

pub struct Autosaver {
    /// Where Save writes.
    pub project: Option<PathBuf>,
    pub was_opened_as_project: bool,
    pub edition: Revision,
    saved: Revision,
    /// The edition that the user chose not to save.
    pub given_up: Option<Revision>,
    /// `None` if there is none, or after autosaving has failed.
    state_folder: Option<PathBuf>,
    /// The stamp of the work's file when it was read or saved. Save refuses a project whose stamp differs.
    pub stamp: FileStamp,
    autosave: Option<Arc<Autosave>>,
    autosaved: (Revision, Instant),
    task: Option<Task<()>>,
}

impl Autosaver {
    pub fn new(source: &TableSource, stamp: FileStamp, state_folder: Option<PathBuf>) -> Self {
        let project = match source {
            TableSource::File(path) if is_project(path) => Some(path.clone()),
            _ => None,
        };
        Self {
            was_opened_as_project: project.is_some(),
            project,
            edition: Revision(0),
            saved: Revision(0),
            given_up: None,
            stamp,
            state_folder,
            autosave: None,
            autosaved: (Revision(0), Instant::now()),
            task: None,
        }
    }

    pub fn note_edit(&mut self) {
        self.edition.0 += 1;
    }

    /// Makes the autosave that the work was recovered from this window's own.
    pub fn adopt(&mut self, orphan: RecoveryFile) -> Result<()> {
        self.autosave = Some(Arc::new(orphan.adopt()?));
        Ok(())
    }

    pub fn note_saved(&mut self, path: &Path, stamp: FileStamp, edition: Revision) {
        (self.project, self.stamp, self.saved) = (Some(path.into()), stamp, edition);
        // The next one starts from the project, and so does not need the source.
        self.remove_autosave();
    }

    /// How it went does not matter, since it is about to be replaced or removed.
    fn await_autosave(&mut self) {
        self.task.take().map(Task::wait);
    }

    pub(super) fn remove_autosave(&mut self) {
        self.await_autosave();
        self.autosave.take().inspect(|autosave| autosave.remove());
        self.autosaved.0 = self.saved;
    }
}

impl Session {
    /// Moving the sliders over a plain table is not yet work to keep.
    pub fn is_unsaved(&self) -> bool {
        let is_worth_keeping = self.keeper.project.is_some()
            || !self.document.labels.is_empty()
            || !self.document.pins.is_empty()
            || !self.document.added.is_empty()
            || self.document.subsets.len() > 1;
        is_worth_keeping && self.keeper.edition != self.keeper.saved
    }

    /// Whether the user must be asked before it is closed.
    pub fn would_lose_work(&self) -> bool {
        self.is_unsaved() && self.keeper.given_up != Some(self.keeper.edition)
    }

    /// How long until an autosave is due, if one is wanted.
    pub fn autosave_wait(&self) -> Option<Duration> {
        let Autosaver { state_folder, edition, autosaved, .. } = &self.keeper;
        (state_folder.is_some() && self.is_unsaved() && autosaved.0 != *edition)
            .then(|| AUTOSAVE_INTERVAL.saturating_sub(autosaved.1.elapsed()))
    }

    #[cfg(test)]
    pub fn is_autosaved(&self) -> bool {
        self.autosave_wait().is_none() && self.keeper.task.is_none()
    }

    fn start_autosave(&mut self) -> Result<()> {
        let (table, work, keeper) = (self.source_table.clone(), self.snapshot(), &mut self.keeper);
        let Some(folder) = &keeper.state_folder else { return Ok(()) };
        let autosave = match &keeper.autosave {
            Some(autosave) => autosave.clone(),
            None => Arc::new(Autosave::new(folder)?),
        };
        let (source, reading) = match &keeper.project {
            Some(path) => (
                TableSource::File(path.clone()),
                ReadOptions { drop: self.reading.drop.clone(), ..ReadOptions::default() },
            ),
            None => (self.source.clone(), self.reading.clone()),
        };
        let stamp = keeper.stamp;
        (keeper.autosave, keeper.autosaved) = (Some(autosave.clone()), (keeper.edition, Instant::now()));
        keeper.task =
            Some(Task::spawn(&self.wake, move |_| autosave.write(&source, &reading, stamp, &table, &work)));
        Ok(())
    }

    pub(super) fn follow_autosave(&mut self, notices: &mut Notices) {
        let result = match self.keeper.task.as_ref().map(Task::poll) {
            Some(None) => return,
            Some(Some(result)) => {
                self.keeper.task = None;
                result
            }
            None if self.autosave_wait() == Some(Duration::ZERO) => self.start_autosave(),
            None if !self.is_unsaved() => return self.keeper.remove_autosave(),
            None => return,
        };
        if let Err(error) = result {
            notices
                .fail(&crate::util::error::Error::Data(format!("autosaving is off for this table: {error}")));
            self.keeper.state_folder = None;
        }
    }

    /// Writes the autosave, whether or not the work is worth keeping. `None` if autosaving is off.
    pub fn autosave_now(&mut self) -> Result<Option<PathBuf>> {
        self.keeper.await_autosave();
        self.start_autosave()?;
        let written = self.keeper.task.take().map(Task::wait).transpose()?;
        Ok(written.and(self.keeper.autosave.as_ref()).map(|autosave| autosave.path.clone()))
    }

    /// Work that the user was not asked about stays in the autosave. Tells whether any does.
    pub fn close(mut self) -> Result<bool> {
        if self.would_lose_work() {
            return Ok(self.autosave_now()?.is_some());
        }
        self.keeper.remove_autosave();
        Ok(false)
    }
}
