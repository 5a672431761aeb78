//! Opening tables, projects and settings.

use std::path::Path;

use super::command::Command;
use super::panels::Panels;
use super::prompt::Prompt;
use super::{App, OpenRequest};
use crate::engine::Task;
use crate::project::{Project, Recovered, RecoveryFile, Settings};
use crate::session::Session;
use crate::table::read::{self, TableSource};
use crate::table::{FileStamp, RowIdentity, RowMoves, Table};
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;
use crate::util::text::counted;

pub enum Loaded {
    Plain(Project),
    /// The file of the table on show, with where that table's rows are now, if they can be found.
    Reread(Project, Result<RowMoves>),
    Recovered(Recovered),
}

/// `shown` is the table on show, if `opening` reads its file another way.
fn load(opening: &OpenRequest, shown: Option<&Table>, monitor: &dyn Monitor) -> Result<Loaded> {
    let OpenRequest { source, settings, orphan, .. } = opening;
    if let Some(orphan) = orphan {
        return orphan.recover(source, &settings.reading, monitor).map(Loaded::Recovered);
    }
    let project = Project::open(source, &settings.reading, monitor)?;
    let Some(old) = shown else { return Ok(Loaded::Plain(project)) };
    let moves = match (old.stamp, old.rows) == (project.table.stamp, project.table.rows) {
        true => Ok(RowMoves::none(old.rows)),
        false => RowIdentity::of(old).and_then(|identity| identity.find_in(&project.table)),
    };
    Ok(Loaded::Reread(project, moves))
}

impl App {
    pub(super) fn collect_loaded(&mut self) {
        if let Some(result) = self.loading.as_ref().and_then(|(_, task)| task.poll())
            && let Some((opening, task)) = self.loading.take()
        {
            task.take_warnings().into_iter().for_each(|warning| self.notices.tell(warning));
            self.finish_loading(opening, result);
        }
    }

    pub(super) fn load(&mut self, opening: OpenRequest) {
        let reread = self.session.as_ref().filter(|session| session.is_reread_by(&opening));
        let (own, shown) = (opening.clone(), reread.map(|session| session.source_table.clone()));
        let task = Task::spawn(&self.wake, move |monitor| load(&own, shown.as_deref(), monitor));
        self.close_dialogs();
        self.loading = Some((opening, task));
    }

    /// The table on show stays, so its work counts as unsaved again.
    pub(super) fn abandon_load(&mut self) {
        self.loading = None;
        self.session.iter_mut().for_each(|session| session.keeper.given_up = None);
    }

    fn finish_loading(&mut self, opening: OpenRequest, result: Result<Loaded>) {
        match result {
            Err(error) => {
                self.failed = Some((opening, error));
                self.abandon_load();
            }
            Ok(Loaded::Plain(project)) => {
                let session = self.open_session(&opening, project);
                self.show(session);
            }
            Ok(Loaded::Reread(project, moves)) => self.finish_rereading(opening, project, moves),
            Ok(Loaded::Recovered(recovered)) => self.finish_recovering(opening, recovered),
        }
    }

    fn finish_rereading(&mut self, opening: OpenRequest, project: Project, moves: Result<RowMoves>) {
        let Some(old) = &self.session else { return };
        let loss = match &moves {
            _ if old.document.labels.is_empty() => None,
            Ok(moves) => rows_lost_note(old.document.labelled_rows_lost(moves), &project.table),
            Err(error) => Some(format!("{error}, so its rows cannot take the labels.")),
        };
        if let Some(loss) = &loss {
            self.notices.alert(loss.clone());
            if old.would_lose_work() {
                self.close_dialogs();
                self.prompt = Some(Prompt::Unsaved(Command::Load(Box::new(opening))));
                return;
            }
        }
        let mut session = self.open_session(&opening, project);
        if let (Some(old), Ok(moves)) = (&mut self.session, moves) {
            session.take_over_from(old, &moves, &opening);
            if old.hands_on_all_to(&opening) {
                old.keeper.given_up = Some(old.keeper.edition);
            }
        }
        self.show(session);
    }

    fn finish_recovering(&mut self, opening: OpenRequest, recovered: Recovered) {
        let Recovered { project, has_source_changed, labelled_rows_lost } = recovered;
        let mut session = self.open_session(&opening, project);
        session.keeper.note_edit();
        if has_source_changed {
            // If it is a project, Save must not erase what another window has put there.
            session.keeper.stamp = FileStamp::NONE;
            self.notices.tell(format!("{} has changed. The work has followed its rows.", session.name()));
        }
        match (rows_lost_note(labelled_rows_lost, &session.source_table), opening.orphan) {
            (Some(loss), _) => {
                self.notices.alert(loss + " The earlier work is kept, and will be offered again.")
            }
            (None, Some(orphan)) => {
                session.keeper.adopt(orphan).unwrap_or_else(|error| self.notices.fail(&error))
            }
            (None, None) => {}
        }
        self.show(session);
    }

    fn open_session(&mut self, opening: &OpenRequest, project: Project) -> Session {
        if let TableSource::File(path) = &opening.source {
            self.prefer(|preferences| preferences.note_file(path));
        }
        // One that was opened meanwhile is about the old table.
        self.close_dialogs();
        let is_offered = |orphan: &RecoveryFile| opening.orphan.is_none() && orphan.is_of(&opening.source);
        self.prompt = Prompt::for_orphan(self.state_folder.as_deref(), is_offered);
        let state_folder = self.state_folder.clone();
        Session::open(opening.clone(), project, &self.engine, &self.wake, state_folder, &mut self.notices)
    }

    /// Closes the session on show, and puts this one in its place.
    fn show(&mut self, session: Session) {
        match self.session.take().map(Session::close) {
            None | Some(Ok(false)) => {}
            Some(Ok(true)) => self
                .notices
                .tell("The last table's unsaved work is kept. Open it again to recover that.".into()),
            Some(Err(error)) => self
                .notices
                .fail(&Error::Data(format!("the last table's unsaved work was not kept: {error}"))),
        }
        (self.panels, self.session) = (Panels::for_session(&session), Some(session));
    }

    pub(super) fn drop_columns(&mut self, names: Vec<String>) -> Result<()> {
        self.prompt = None;
        let Some(session) = &mut self.session else { return Ok(()) };
        if !self.saving.is_empty() || self.loading.is_some() {
            return Err(Error::Data(
                "no column was dropped, since a file is still being read or written".into(),
            ));
        }
        session.drop_columns(names, &mut self.notices)?;
        self.panels.forget_columns(session);
        Ok(())
    }

    pub(super) fn reread(&mut self, reading: read::ReadOptions) {
        let Some(session) = &self.session else { return };
        let mut settings = Settings { reading, ..session.settings() };
        // Read another way, the file may have other columns, or columns of other kinds.
        settings.recipe.columns.clear();
        self.commands.push(Command::Load(Box::new(OpenRequest::new(session.source.clone(), settings))));
    }

    pub(super) fn load_settings(&mut self, path: &Path) {
        self.close_dialogs();
        let mut settings =
            match Settings::load(path).and_then(|settings| settings.validate().map(|()| settings)) {
                Ok(settings) => settings,
                Err(error) => return self.notices.fail(&error),
            };
        let Some(session) = &mut self.session else {
            self.launch_settings = settings;
            return self
                .notices
                .tell("These settings will be used for the next table that is opened.".into());
        };
        // Settings can drop more columns, but never bring a dropped one back.
        let mut to_drop = settings.reading.drop;
        to_drop.retain(|name| !session.reading.drop.contains(name));
        settings.reading.drop = [&session.reading.drop[..], &to_drop].concat();
        if session.keeper.was_opened_as_project || settings.reading == session.reading {
            session.take_settings(&settings).unwrap_or_else(|error| self.notices.fail(&error));
            to_drop.retain(|name| session.table.find(name).is_ok());
            self.commands.extend((!to_drop.is_empty()).then_some(Command::AskToDrop(to_drop)));
        } else {
            self.commands.push(Command::Load(Box::new(OpenRequest::new(session.source.clone(), settings))));
        }
    }
}

fn rows_lost_note(labelled_rows_lost: usize, table: &Table) -> Option<String> {
    (labelled_rows_lost > 0).then(|| {
        format!(
            "{} has changed, and {} could not be found in it.",
            table.name,
            counted(labelled_rows_lost, "labelled row")
        )
    })
}
