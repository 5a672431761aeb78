//! Reading and writing, in the background.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::command::Command;
use super::dialog::{Dialog, Purpose};
use super::panels::Panels;
use super::prompt::Prompt;
use super::session::{Edition, Session};
use super::{App, Opening};
use crate::analysis::rows::as_tsv;
use crate::engine::Task;
use crate::error::{Error, Result};
use crate::progress::Monitor;
use crate::project::{Added, Preferences, Project, Settings};
use crate::same::Same;
use crate::table::given::NamedGiven;
use crate::table::read::{self, Source};
use crate::table::write::Export;
use crate::table::{RowMap, Table};
use crate::text::counted;

pub enum Finished {
    /// What, and where.
    Wrote(String, PathBuf),
    Saved {
        path: PathBuf,
        table: Same<Table>,
        edition: Edition,
        next: Option<Box<Command>>,
    },
    Copied {
        text: String,
        rows: usize,
    },
}

impl App {
    pub(super) fn collect_files(&mut self) {
        if let Some(result) = self.loading.as_ref().and_then(|(_, task)| task.poll())
            && let Some((opening, task)) = self.loading.take()
        {
            task.take_warnings().into_iter().for_each(|warning| self.notices.tell(warning));
            self.finish_loading(opening, result);
        }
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
        if let Some(result) = self.file_picker.as_ref().and_then(|(_, task)| task.poll())
            && let Some((purpose, _)) = self.file_picker.take()
        {
            self.commands.push(Command::Picked(purpose, result.ok().flatten()));
        }
    }

    pub(super) fn load(&mut self, opening: Opening) {
        let Opening { source, settings, orphan } = opening.clone();
        let task = Task::spawn(&self.wake, move |monitor| match orphan {
            Some(orphan) => orphan.recover(monitor),
            None => Project::open(&source, &settings.reading, monitor),
        });
        (self.loading, self.dialog, self.failed, self.prompt) = (Some((opening, task)), None, None, None);
    }

    /// The table on show stays, so its work counts as unsaved again.
    pub(super) fn abandon_load(&mut self) {
        self.loading = None;
        self.session.iter_mut().for_each(|session| session.keeper.given_up = None);
    }

    fn finish_loading(&mut self, opening: Opening, result: Result<Project>) {
        let project = match result {
            Ok(project) => project,
            Err(error) => {
                self.failed = Some((opening, error));
                return self.abandon_load();
            }
        };
        if let Source::File(path) = &opening.source {
            self.prefer(|preferences| preferences.note_file(path));
        }
        let is_offered =
            |orphan: &crate::project::Orphan| opening.orphan.is_none() && orphan.is_of(&opening.source);
        self.prompt = Prompt::for_orphan(self.state_folder.as_deref(), is_offered);
        let mut session = Session::open(
            opening.clone(),
            project,
            &self.engine,
            &self.wake,
            self.state_folder.clone(),
            &mut self.notices,
        );
        if let Some(mut old) = self.session.take() {
            if old.is_reread_by(&opening)
                && session.take_over_from(&old, &opening)
                && old.hands_on_all_to(&opening)
            {
                old.keeper.given_up = Some(old.keeper.edition);
            }
            if old.close() {
                self.notices
                    .tell("The last table's unsaved work is kept. Open it again to recover that.".into());
            }
        }
        (self.panels, self.session) = (Panels::for_session(&session), Some(session));
    }

    fn finish_writing(&mut self, finished: Finished) {
        match finished {
            Finished::Wrote(what, path) => self.notices.tell(format!("Wrote {what} to {}.", path.display())),
            Finished::Saved { path, table, edition, next } => {
                if let Some(session) =
                    self.session.as_mut().filter(|session| Arc::ptr_eq(&session.own_table, &table.0))
                {
                    session.keeper.note_saved(&path, edition);
                }
                self.prefer(|preferences| preferences.note_file(&path));
                self.notices.tell(format!("Saved {}.", path.display()));
                self.commands.extend(next.map(|next| *next));
            }
            Finished::Copied { text, rows } => {
                self.egui.copy_text(text);
                self.notices.tell(format!("Copied {}.", counted(rows, "row")));
            }
        }
    }

    /// Starts from those on disk, which another window may have changed.
    pub(super) fn prefer(&mut self, change: impl FnOnce(&mut Preferences)) {
        let Some(folder) = &self.state_folder else { return change(&mut self.preferences) };
        self.preferences = Preferences::load(folder);
        change(&mut self.preferences);
        if let Err(error) = self.preferences.save(folder) {
            self.notices.tell(format!("The theme and recent files will not be remembered: {error}."));
        }
    }

    pub(super) fn reread(&mut self, reading: read::Options) {
        let Some(session) = &self.session else { return };
        let mut settings = Settings { reading, ..session.settings() };
        // Read another way, the file may have other columns, or columns of other kinds.
        settings.recipe.columns.clear();
        self.commands.push(Command::Load(Box::new(Opening {
            source: session.source.clone(),
            settings,
            orphan: None,
        })));
    }

    pub(super) fn load_settings(&mut self, path: &Path) {
        self.dialog = None;
        let settings = Settings::load(path).and_then(|settings| settings.validate().map(|()| settings));
        match (settings, &mut self.session) {
            (Err(error), _) => self.notices.fail(&error),
            (Ok(settings), Some(session))
                if session.keeper.was_opened_as_project || settings.reading == session.reading =>
            {
                session.take_settings(&settings).unwrap_or_else(|error| self.notices.fail(&error))
            }
            (Ok(settings), Some(session)) => self.commands.push(Command::Load(Box::new(Opening {
                source: session.source.clone(),
                settings,
                orphan: None,
            }))),
            (Ok(settings), None) => {
                self.launch_settings = settings;
                self.notices.tell("These settings will be used for the next table that is opened.".into());
            }
        }
    }

    pub(super) fn browse(&mut self, purpose: Purpose) {
        if self.file_picker.is_none() {
            let choosing = purpose.choose_file(self.dialog.as_ref().map(Dialog::path).unwrap_or_default());
            self.file_picker =
                Some((purpose, Task::spawn(&self.wake, move |_| Ok(pollster::block_on(choosing)))));
        }
    }

    pub(super) fn confirm(&mut self) {
        let Some(dialog) = self.dialog.take() else { return };
        let path = dialog.path();
        if let (Purpose::AddRows, Some(session)) = (dialog.purpose, &mut self.session) {
            return session.add_rows(path).unwrap_or_else(|error| self.notices.fail(&error));
        }
        match (dialog.purpose, &self.session) {
            (Purpose::Open, _) => self.commands.push(Command::OpenPath(path)),
            (Purpose::LoadSettings, _) => self.load_settings(&path),
            (Purpose::SaveProject, _) => self.save_project(Some(path)),
            (Purpose::Metadata, Some(session)) => {
                self.reread(read::Options { metadata: Some(path), ..session.reading.clone() })
            }
            (Purpose::Neighbors | Purpose::Start, Some(session)) => {
                let [neighbors, start] = [Purpose::Neighbors, Purpose::Start]
                    .map(|purpose| (purpose == dialog.purpose).then(|| path.clone()));
                self.commands.push(Command::Give(
                    NamedGiven { neighbors, start, ..NamedGiven::default() },
                    session.work.setup().given.clone(),
                ));
            }
            (Purpose::ExportAdded(place), Some(session)) => {
                let Some(Added { table, placed: Some((_, placed)) }) = session.work.added.get(place).cloned()
                else {
                    return;
                };
                self.write(path, move |path, monitor| {
                    placed.export(&table, path, false, monitor).map(|()| counted(table.rows, "row"))
                });
            }
            (Purpose::SaveNetwork, Some(session)) => {
                let (Some(map), table) = (session.run.map(), session.table.clone()) else { return };
                self.write(path, move |path, _| {
                    map.save_network(path, &table.sources).map(|()| "the network".into())
                });
            }
            (Purpose::SaveSettings, Some(session)) => {
                let (settings, table) = (session.settings(), session.table.clone());
                self.write(path, move |path, _| {
                    settings.save(path, &table.sources).map(|()| "the settings".into())
                });
            }
            (Purpose::Export, Some(session)) => {
                let Some(picture) = session.picture.clone() else { return };
                let (table, keep_vectors) = (session.table.clone(), dialog.export.keep_vectors);
                let shown = session.shown_map();
                let mut measures =
                    if dialog.export.with_measures { session.shown_measures() } else { Vec::new() };
                let rows = if dialog.export.only_selection {
                    RowMap::Only(session.selection.rows().into())
                } else {
                    session.rows().clone()
                };
                self.write(path, move |path, monitor| {
                    let selection = if let RowMap::Only(rows) = &rows { Some(&**rows) } else { None };
                    let map = &picture.whole[picture.nearest()];
                    measures
                        .extend(shown.map(|map| map.disconnected_column(table.rows)).transpose()?.flatten());
                    Export {
                        table: &table,
                        map,
                        mapped: &picture.rows,
                        selection,
                        keep_vectors,
                        measures: &measures,
                    }
                    .write(path, monitor)?;
                    Ok(counted(rows.count(table.rows), "row"))
                });
            }
            (Purpose::ExportFindings, Some(session)) => {
                let Some(explanation) = session.explainer.explanation.current().cloned() else { return };
                let table = session.table.clone();
                self.write(path, move |path, _| Ok(counted(explanation.write(&table, path)?, "finding")));
            }
            (Purpose::Figure, Some(session)) => {
                let (Some(figure), table) = (session.figure(dialog.figure.page), session.table.clone())
                else {
                    return;
                };
                self.write(path, move |path, monitor| {
                    figure.write(path, &table.sources, monitor).map(|()| "the figure".into())
                });
            }
            (Purpose::AddRows, _) | (_, None) => {}
        }
    }

    /// With no `path`, to where it was saved before; the first time, the user is asked.
    pub(super) fn save_project(&mut self, path: Option<PathBuf>) {
        let Some(session) = &self.session else { return };
        let Some(path) = path.or_else(|| session.keeper.project.clone()) else {
            return self.commands.push(Command::Ask(Purpose::SaveProject));
        };
        let (table, work, edition) =
            (Same::of(&session.own_table), session.snapshot(), session.keeper.edition);
        let next = self.after_saving.take().map(Box::new);
        // An earlier save that ended later would replace this one.
        if !self.saving.is_empty() {
            return self.notices.fail(&Error::Data(
                "the project was not saved, since another file is still being written".into(),
            ));
        }
        self.saving.push(Task::spawn(&self.wake, move |monitor| {
            Project::save(&path, &table, &work, monitor)?;
            Ok(Finished::Saved { path, table, edition, next })
        }));
    }

    pub(super) fn copy_rows(&mut self) {
        let Some(session) = &self.session else { return };
        let Some(listing) = self.panels.listing(session) else { return };
        self.saving.push(Task::spawn(&self.wake, move |monitor| {
            let rows = listing.rows()?;
            Ok(Finished::Copied {
                text: as_tsv(&listing.table, &listing.columns(), &rows, monitor)?,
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
