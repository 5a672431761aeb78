//! Exports, projects and the clipboard, written in the background.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::App;
use super::command::Command;
use super::dialog::{DialogKind, ExportOptions};
use super::prompt::Prompt;
use crate::engine::Task;
use crate::figure::PageOptions;
use crate::linalg::RowMap;
use crate::project::{AddedTable, Project, SaveOutcome};
use crate::session::Revision;
use crate::table::write::{Export, ExportContents, for_clipboard};
use crate::table::{FileStamp, Table};
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;
use crate::util::same::Same;
use crate::util::text::counted;

pub enum Finished {
    /// What, and where.
    Wrote(String, PathBuf),
    Saved {
        path: PathBuf,
        table: Same<Table>,
        edition: Revision,
        saved: SaveOutcome,
        next: Option<Box<Command>>,
    },
    /// The project was not saved, since its file had changed.
    Conflict {
        path: PathBuf,
        next: Option<Box<Command>>,
    },
    Copied {
        text: String,
        rows: usize,
    },
}

impl App {
    pub(super) fn collect_written(&mut self) {
        for task in std::mem::take(&mut self.saving) {
            let Some(result) = task.poll() else {
                self.saving.push(task);
                continue;
            };
            task.take_warnings().into_iter().for_each(|warning| self.notices.tell(warning));
            match result {
                Ok(finished) => self.finish_writing(finished),
                Err(Error::Cancelled) => self.notices.tell("Cancelled. Nothing was written.".into()),
                Err(error) => self.notices.fail(&error),
            }
        }
    }

    fn finish_writing(&mut self, finished: Finished) {
        match finished {
            Finished::Wrote(what, path) => self.notices.tell(format!("Wrote {what} to {}.", path.display())),
            Finished::Saved { path, table, edition, saved, next } => {
                if let Some(session) =
                    self.session.as_mut().filter(|session| Arc::ptr_eq(&session.source_table, &table.0))
                {
                    session.keeper.note_saved(&path, saved.stamp, edition);
                }
                self.prefer(|preferences| preferences.note_file(&path));
                self.notices.tell(format!("Saved {}.", path.display()));
                // Closing the window now would hide what was lost.
                self.commands.extend(next.filter(|_| saved.losses.is_empty()).map(|next| *next));
                saved.losses.into_iter().for_each(|loss| self.notices.alert(loss));
            }
            Finished::Conflict { path, next } => {
                self.close_dialogs();
                (self.prompt, self.after_saving) =
                    (Some(Prompt::ProjectChanged(path)), next.map(|next| *next));
            }
            Finished::Copied { text, rows } => {
                self.egui.copy_text(text);
                self.notices.tell(format!("Copied {}.", counted(rows, "row")));
            }
        }
    }

    pub(super) fn export_map(&mut self, path: PathBuf, options: &ExportOptions) {
        let Some(session) = &self.session else { return };
        let Some(picture) = session.picture.clone() else { return };
        let (table, shown) = (session.table.clone(), session.shown_map());
        let contents = ExportContents { keep_vectors: options.keep_vectors, raw_text: options.raw_text };
        let mut measures = if options.with_measures { session.shown_measures() } else { Vec::new() };
        let rows = if options.only_selection {
            RowMap::Only(session.selection.rows().into())
        } else {
            session.rows().clone()
        };
        let choices = shown.as_ref().map_or(session.choices(), |map| &map.config.recipe);
        let features = Vec::from_iter(choices.features());
        self.write(path, move |path, monitor| {
            let selection = if let RowMap::Only(rows) = &rows { Some(&**rows) } else { None };
            let map = &picture.whole[picture.nearest()];
            measures.extend(shown.map(|map| map.disconnected_column(table.rows)).transpose()?.flatten());
            let (measures, features) = (&measures, &features);
            let export =
                Export { table: &table, map, mapped: &picture.rows, selection, contents, measures, features };
            if let Some(loss) = export.write(path, monitor)?.loss {
                monitor.warn(loss);
            }
            Ok(counted(rows.count(table.rows), "row"))
        });
    }

    pub(super) fn export_added(&mut self, path: PathBuf, place: usize) {
        let added = self.session.as_ref().and_then(|session| session.document.added.get(place));
        let Some(AddedTable { table, placed: Some((_, placed)) }) = added.cloned() else { return };
        let contents = ExportContents { keep_vectors: false, raw_text: self.raw_text };
        self.write(path, move |path, monitor| {
            placed.export(&table, path, contents, monitor).map(|_| counted(table.rows, "row"))
        });
    }

    pub(super) fn export_findings(&mut self, path: PathBuf) {
        let Some(session) = &self.session else { return };
        let Some(explanation) = session.explainer.explanation.current().cloned() else { return };
        let (table, raw_text) = (session.table.clone(), self.raw_text);
        self.write(path, move |path, monitor| {
            Ok(counted(explanation.write(&table, path, raw_text, monitor)?, "finding"))
        });
    }

    pub(super) fn write_figure(&mut self, path: PathBuf, page: PageOptions) {
        let Some(session) = &self.session else { return };
        let (Some(figure), table) = (session.figure(page), session.table.clone()) else { return };
        self.write(path, move |path, monitor| {
            figure.write(path, &table.sources, monitor).map(|()| "the figure".into())
        });
    }

    pub(super) fn save_network(&mut self, path: PathBuf) {
        let Some(session) = &self.session else { return };
        let (Some(map), table) = (session.run.map(), session.table.clone()) else { return };
        self.write(path, move |path, _| {
            map.save_network(path, &table.sources).map(|()| "the network".into())
        });
    }

    pub(super) fn save_settings(&mut self, path: PathBuf) {
        let Some(session) = &self.session else { return };
        let (settings, table) = (session.settings(), session.table.clone());
        self.write(path, move |path, _| settings.save(path, &table.sources).map(|()| "the settings".into()));
    }

    /// `target` is a path, and the stamp of the file there that may be replaced. With none, the project goes to
    /// where it was saved before; the first time, the user is asked.
    pub(super) fn save_project(&mut self, target: Option<(PathBuf, FileStamp)>) {
        let Some(session) = &self.session else { return };
        let Some((path, stamp)) =
            target.or_else(|| Some((session.keeper.project.clone()?, session.keeper.stamp)))
        else {
            return self.commands.push(Command::Ask(DialogKind::SaveProject));
        };
        let (table, work, edition) =
            (Same::of(&session.source_table), session.snapshot(), session.keeper.edition);
        let next = self.after_saving.take().map(Box::new);
        // An earlier save that ended later would replace this one.
        if !self.saving.is_empty() {
            return self.notices.fail(&Error::Data(
                "the project was not saved, since another file is still being written".into(),
            ));
        }
        self.saving.push(Task::spawn(&self.wake, move |monitor| {
            match Project::save(&path, &table, &work, Some(stamp), monitor) {
                Ok(saved) => Ok(Finished::Saved { path, table, edition, saved, next }),
                Err(Error::Write { .. }) if Project::has_changed(&path, stamp) => {
                    Ok(Finished::Conflict { path, next })
                }
                Err(error) => Err(error),
            }
        }));
    }

    pub(super) fn copy_rows(&mut self) {
        let Some(session) = &self.session else { return };
        let (Some(listing), raw_text) = (self.panels.listing(session), self.raw_text) else { return };
        let features = Vec::from_iter(session.choices().features());
        self.saving.push(Task::spawn(&self.wake, move |monitor| {
            let rows = listing.rows()?;
            Ok(Finished::Copied {
                text: for_clipboard(&listing.table, &listing.columns(), &rows, &features, raw_text, monitor)?,
                rows: rows.len(),
            })
        }));
    }

    /// `write` tells what it wrote.
    fn write(
        &mut self,
        path: PathBuf,
        write: impl FnOnce(&Path, &dyn Monitor) -> Result<String> + Send + 'static,
    ) {
        self.saving
            .push(Task::spawn(&self.wake, move |monitor| Ok(Finished::Wrote(write(&path, monitor)?, path))));
    }
}
