//! Tracks whether a session has unsaved work, and keeps an autosave of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Context, TableOrigin};
use crate::engine::Task;
use crate::project::{Autosave, Document, RecoveryFile};
use crate::table::read::{ReadOptions, TableSource};
use crate::table::{FileStamp, Table};
use crate::util::error::{Error, Result};

const AUTOSAVE_INTERVAL: Duration = Duration::from_millis(if cfg!(test) { 10 } else { 2000 });

/// Counts the changes to a document, other than to its selection and its view.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Revision(u64);

pub struct Autosaver {
    project_path: Option<PathBuf>,
    file_stamp: FileStamp,
    revision: Revision,
    saved_revision: Revision,
    /// The revision that the user chose not to save.
    discarded_revision: Option<Revision>,
    /// The folder for autosaves. `None` if there is none, or after autosaving has failed.
    folder: Option<PathBuf>,
    autosave: Option<Arc<Autosave>>,
    autosaved_revision: Revision,
    autosaved_at: Instant,
    task: Option<Task<()>>,
}

impl Autosaver {
    pub(super) fn new(origin: &TableOrigin, file_stamp: FileStamp, folder: Option<PathBuf>) -> Self {
        let project_path = match &origin.source {
            TableSource::File(path) if origin.is_project => Some(path.clone()),
            _ => None,
        };
        Self {
            project_path,
            file_stamp,
            revision: Revision(0),
            saved_revision: Revision(0),
            discarded_revision: None,
            folder,
            autosave: None,
            autosaved_revision: Revision(0),
            autosaved_at: Instant::now(),
            task: None,
        }
    }

    /// The file that Save writes.
    pub fn project_path(&self) -> Option<&Path> {
        self.project_path.as_deref()
    }

    /// The stamp of the session's file when that was last read or saved. Save refuses a project whose stamp differs.
    pub fn file_stamp(&self) -> FileStamp {
        self.file_stamp
    }

    /// Makes Save treat the project's file as changed by someone else.
    pub(super) fn forget_file_stamp(&mut self) {
        self.file_stamp = FileStamp::NONE;
    }

    pub fn revision(&self) -> Revision {
        self.revision
    }

    pub(super) fn note_edit(&mut self) {
        self.revision.0 += 1;
    }

    /// A run that ends after the user has discarded the work must not bring the question back.
    pub(super) fn note_finished_run(&mut self) {
        if self.discarded_revision.is_none() {
            self.note_edit();
        }
    }

    pub fn note_saved(&mut self, path: &Path, stamp: FileStamp, revision: Revision) {
        self.project_path = Some(path.into());
        self.file_stamp = stamp;
        self.saved_revision = revision;
        // The next autosave refers to the project, and so does not need the table's file.
        self.remove_autosave();
    }

    /// Records whether the user has agreed to lose the work as it is now.
    pub fn set_discarded(&mut self, is_discarded: bool) {
        self.discarded_revision = is_discarded.then_some(self.revision);
    }

    /// Makes the file that the work was recovered from this session's autosave.
    pub(super) fn adopt(&mut self, recovery: RecoveryFile) -> Result<()> {
        self.autosave = Some(Arc::new(recovery.into_autosave()?));
        Ok(())
    }

    /// Moving the sliders over a plain table is not yet work to keep.
    pub fn is_unsaved(&self, document: &Document) -> bool {
        let is_worth_keeping =
            self.project_path.is_some() || !document.labels.is_empty() || document.has_more_maps_or_rows();
        is_worth_keeping && self.revision != self.saved_revision
    }

    pub(super) fn would_lose_work(&self, document: &Document) -> bool {
        self.is_unsaved(document) && self.discarded_revision != Some(self.revision)
    }

    /// How long until the next autosave, if one is needed.
    pub fn time_until_autosave(&self, document: &Document) -> Option<Duration> {
        let is_needed =
            self.folder.is_some() && self.is_unsaved(document) && self.autosaved_revision != self.revision;
        is_needed.then(|| AUTOSAVE_INTERVAL.saturating_sub(self.autosaved_at.elapsed()))
    }

    #[cfg(test)]
    pub fn is_autosaved(&self, document: &Document) -> bool {
        self.time_until_autosave(document).is_none() && self.task.is_none()
    }

    pub(super) fn update(
        &mut self,
        origin: &TableOrigin,
        table: &Arc<Table>,
        document: &Document,
        context: &Context,
    ) {
        let result = if let Some(task) = &self.task {
            let Some(result) = task.poll() else { return };
            self.task = None;
            result
        } else if self.time_until_autosave(document) == Some(Duration::ZERO) {
            self.start_writing(origin, table, document, context)
        } else {
            if !self.is_unsaved(document) {
                self.remove_autosave();
            }
            return;
        };
        if let Err(error) = result {
            context.report_error(Error::Data(format!("autosaving is off for this table: {error}")));
            self.folder = None;
        }
    }

    /// Writes the autosave and waits for it, whether or not the work is worth keeping.
    pub(super) fn write_now(
        &mut self,
        origin: &TableOrigin,
        table: &Arc<Table>,
        document: &Document,
        context: &Context,
    ) -> Result<Option<PathBuf>> {
        self.wait_for_task();
        self.start_writing(origin, table, document, context)?;
        let Some(task) = self.task.take() else { return Ok(None) };
        task.wait()?;
        Ok(self.autosave.as_ref().map(|autosave| autosave.path.clone()))
    }

    fn start_writing(
        &mut self,
        origin: &TableOrigin,
        table: &Arc<Table>,
        document: &Document,
        context: &Context,
    ) -> Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        let autosave = match &self.autosave {
            Some(autosave) => autosave.clone(),
            None => Arc::new(Autosave::new(folder)?),
        };
        let (source, reading) = match &self.project_path {
            Some(path) => (
                TableSource::File(path.clone()),
                ReadOptions { drop: origin.reading.drop.clone(), ..ReadOptions::default() },
            ),
            None => (origin.source.clone(), origin.reading.clone()),
        };
        self.autosave = Some(autosave.clone());
        self.autosaved_revision = self.revision;
        self.autosaved_at = Instant::now();
        let stamp = self.file_stamp;
        let table = table.clone();
        let document = document.clone();
        self.task = Some(Task::spawn(&context.wake, move |_| {
            autosave.write(&source, &reading, stamp, &table, &document)
        }));
        Ok(())
    }

    /// The task's result does not matter, since its file is about to be replaced or removed.
    fn wait_for_task(&mut self) {
        self.task.take().map(Task::wait);
    }

    pub(super) fn remove_autosave(&mut self) {
        self.wait_for_task();
        if let Some(autosave) = self.autosave.take() {
            autosave.remove();
        }
        self.autosaved_revision = self.saved_revision;
    }
}
