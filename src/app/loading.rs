//! Opening tables, projects and settings.

use std::path::Path;

use super::command::Command;
use super::panels::Panels;
use super::prompt::Prompt;
use super::session::Session;
use super::{App, Opening};
use crate::engine::Task;
use crate::error::{Error, Result};
use crate::project::{Project, Settings};
use crate::table::read::{self, Source};

impl App {
    pub(super) fn collect_loaded(&mut self) {
        if let Some(result) = self.loading.as_ref().and_then(|(_, task)| task.poll())
            && let Some((opening, task)) = self.loading.take()
        {
            task.take_warnings().into_iter().for_each(|warning| self.notices.tell(warning));
            self.finish_loading(opening, result);
        }
    }

    pub(super) fn load(&mut self, opening: Opening) {
        let Opening { source, settings, orphan } = opening.clone();
        let task = Task::spawn(&self.wake, move |monitor| match orphan {
            Some(orphan) => orphan.recover(monitor),
            None => Project::open(&source, &settings.reading, monitor),
        });
        self.close_dialogs();
        self.loading = Some((opening, task));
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
        // One that was opened meanwhile is about the old table.
        self.close_dialogs();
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
            match old.close() {
                Ok(false) => {}
                Ok(true) => self
                    .notices
                    .tell("The last table's unsaved work is kept. Open it again to recover that.".into()),
                Err(error) => self
                    .notices
                    .fail(&Error::Data(format!("the last table's unsaved work was not kept: {error}"))),
            }
        }
        (self.panels, self.session) = (Panels::for_session(&session), Some(session));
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
        self.close_dialogs();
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
}
