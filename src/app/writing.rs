//! Runs the tasks that write a file or the clipboard, and saves projects, settings and networks.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::App;
use super::command::AppCommand;
use super::dialog::DialogKind;
use super::prompt::Prompt;
use crate::engine::Task;
use crate::project::{Project, SaveOutcome};
use crate::session::Revision;
use crate::table::{FileStamp, Table};
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;
use crate::util::text::counted;

/// The result of a task that writes.
pub enum Written {
    File {
        /// What the file holds, in words.
        contents: String,
        path: PathBuf,
    },
    Project {
        path: PathBuf,
        /// The saved session's table. Another table may have been opened since.
        table: Arc<Table>,
        revision: Revision,
        outcome: SaveOutcome,
        /// The command that was waiting for the save.
        next: Option<AppCommand>,
    },
    /// The project was not saved, since its file had changed.
    Conflict {
        path: PathBuf,
        next: Option<AppCommand>,
    },
    Clipboard {
        text: String,
        rows: usize,
    },
    ClipboardImage(egui::ColorImage),
}

impl App {
    pub(super) fn poll_writing(&mut self) {
        for task in std::mem::take(&mut self.writing) {
            let Some(result) = task.poll() else {
                self.writing.push(task);
                continue;
            };
            for warning in task.take_warnings() {
                self.notices.inform(warning);
            }
            match result {
                Ok(written) => self.finish_writing(written),
                Err(Error::Cancelled) => self.notices.inform("Cancelled. Nothing was written.".into()),
                Err(error) => self.notices.show_error(&error),
            }
        }
    }

    fn finish_writing(&mut self, written: Written) {
        match written {
            Written::File { contents, path } => {
                self.notices.inform(format!("Wrote {contents} to {}.", path.display()))
            }
            Written::Project { path, table, revision, outcome, next } => {
                if let Some(session) =
                    self.session.as_mut().filter(|session| Arc::ptr_eq(session.tables.source(), &table))
                {
                    session.autosaver.note_saved(&path, outcome.stamp, revision);
                }
                self.change_preferences(|preferences| preferences.add_recent_file(&path));
                self.notices.inform(format!("Saved {}.", path.display()));
                // If anything was lost, closing the window now would hide the message about it.
                if let Some(next) = next.filter(|_| outcome.losses.is_empty()) {
                    self.queue(next);
                }
                for loss in outcome.losses {
                    self.notices.alert(loss);
                }
            }
            Written::Conflict { path, next } => {
                self.close_dialogs();
                self.prompt = Some(Prompt::ProjectChanged(path));
                self.after_saving = next;
            }
            Written::Clipboard { text, rows } => {
                self.egui.copy_text(text);
                self.notices.inform(format!("Copied {}.", counted(rows, "row")));
            }
            Written::ClipboardImage(image) => {
                self.egui.copy_image(image);
                self.notices.inform("Copied the figure.".into());
            }
        }
    }

    pub(super) fn save_network(&mut self, path: PathBuf) {
        let Some(session) = &self.session else { return };
        let Some(map) = session.run().map() else { return };
        let sources = session.table().sources.clone();
        self.write_file(path, move |path, _| map.save_network(path, &sources).map(|()| "the network".into()));
    }

    pub(super) fn save_settings(&mut self, path: PathBuf) {
        let Some(session) = &self.session else { return };
        let settings = session.settings();
        let sources = session.table().sources.clone();
        self.write_file(path, move |path, _| settings.save(path, &sources).map(|()| "the settings".into()));
    }

    /// `destination` is a path, with the stamp of the file there that may be replaced. With none, the project goes to
    /// where it was saved before, and the first time the user is asked.
    pub(super) fn save_project(&mut self, destination: Option<(PathBuf, FileStamp)>) {
        let Some(session) = &self.session else { return };
        let autosaver = &session.autosaver;
        let last_destination = autosaver.project_path().map(|path| (path.to_owned(), autosaver.file_stamp()));
        let Some((path, stamp)) = destination.or(last_destination) else {
            return self.queue(AppCommand::OpenDialog(DialogKind::SaveProject));
        };
        let next = self.after_saving.take();
        // An earlier save that ended later would replace this one.
        if !self.writing.is_empty() {
            let reason = "the project was not saved, since another file is still being written";
            return self.notices.show_error(&Error::Data(reason.into()));
        }
        let table = session.tables.source().clone();
        let document = session.document.clone();
        let search = session.runner.kept_search.for_saving();
        let revision = autosaver.revision();
        self.writing.push(Task::spawn(&self.context.wake, move |monitor| {
            match Project::save(&path, &table, &document, search.as_deref(), Some(stamp), monitor) {
                Ok(outcome) => Ok(Written::Project { path, table, revision, outcome, next }),
                Err(Error::Write { .. }) if Project::has_changed(&path, stamp) => {
                    Ok(Written::Conflict { path, next })
                }
                Err(error) => Err(error),
            }
        }));
    }

    /// Runs `write` in the background. It returns the words for what it wrote.
    pub(super) fn write_file(
        &mut self,
        path: PathBuf,
        write: impl FnOnce(&Path, &dyn Monitor) -> Result<String> + Send + 'static,
    ) {
        let task = Task::spawn(&self.context.wake, move |monitor| {
            Ok(Written::File { contents: write(&path, monitor)?, path })
        });
        self.writing.push(task);
    }
}
