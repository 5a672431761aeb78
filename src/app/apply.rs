//! The one place where commands are carried out, or handed to the session.

use super::command::{AppCommand, Command, DocumentCommand, ViewCommand};
use super::dialog::{Dialog, DialogKind};
use super::prompt::Prompt;
use super::{App, style};
use crate::engine::Task;
use crate::session::Session;
use crate::table::read::TableSource;
use crate::util::error::{Error, Result};

impl App {
    pub(super) fn apply(&mut self, command: impl Into<Command>) {
        match command.into() {
            Command::App(command) => self.apply_to_app(command),
            Command::Document(command) => {
                if let Err(error) = self.apply_to_document(command) {
                    self.notices.show_error(&error);
                }
            }
            Command::View(command) => {
                if let Some(session) = &mut self.session {
                    session.change_view(command);
                }
            }
            Command::Playback(command) => {
                if let Some(session) = &mut self.session {
                    session.control_playback(command);
                }
            }
        }
    }

    fn apply_to_app(&mut self, command: AppCommand) {
        if self.would_lose_work(&command) {
            return self.ask_to_save_before(command);
        }
        match command {
            AppCommand::OpenDialog(kind) => {
                self.prompt.take_if(|prompt| matches!(prompt, Prompt::ProjectChanged(_)));
                self.dialog = Dialog::new(kind, self.session.as_ref(), self.raw_text);
            }
            AppCommand::Browse(kind) => self.browse(kind),
            AppCommand::FilePicked(DialogKind::Open | DialogKind::OpenFolder, Some(path)) => {
                self.queue(AppCommand::OpenPath(path))
            }
            AppCommand::FilePicked(kind, Some(path)) => {
                if let Some(dialog) = self.dialog.as_mut().filter(|dialog| dialog.kind == kind) {
                    dialog.set_path(&path);
                }
            }
            // A system that has no file dialog gives the same answer as Cancel.
            AppCommand::FilePicked(_, None) => self.notices.inform(
                "No file was chosen. A path can also be typed, or a file dropped on the window.".into(),
            ),
            AppCommand::ConfirmDialog => self.confirm_dialog(),
            AppCommand::CloseDialog => self.close_dialogs(),

            AppCommand::OpenPath(path) if crate::util::extension::of(&path) == "toml" => {
                self.load_settings(&path)
            }
            AppCommand::OpenPath(path) => self.queue(AppCommand::Open(TableSource::File(path))),
            AppCommand::Open(source) => self.queue(AppCommand::Load(Box::new(self.request_to_open(source)))),
            AppCommand::Load(request) => self.load(*request),
            AppCommand::Reread(reading) => {
                if let Some(session) = &self.session {
                    self.queue(AppCommand::Load(Box::new(session.request_to_reread(reading))));
                }
            }
            AppCommand::CancelLoad => self.abandon_load(),
            AppCommand::AskToDrop(names) => {
                self.prompt =
                    self.session.as_ref().map(|session| Prompt::for_dropping_columns(names, session))
            }

            AppCommand::Save => self.save_project(None),
            AppCommand::CancelSave => self.writing.iter().for_each(Task::cancel),
            AppCommand::SaveThen(next) => {
                self.prompt = None;
                self.after_saving = Some(*next);
                self.save_project(None);
            }
            AppCommand::DiscardThen(next) => {
                if let Some(session) = &mut self.session {
                    session.autosaver.set_discarded(true);
                }
                self.prompt = None;
                self.queue(*next);
            }
            AppCommand::DiscardRecovery(recovery) => {
                match recovery.into_autosave() {
                    Ok(autosave) => autosave.remove(),
                    Err(error) => self.notices.show_error(&error),
                }
                self.prompt = None;
            }
            AppCommand::CopyRows => self.copy_rows(),
            AppCommand::CopyGroups => self.copy_groups(),
            AppCommand::CopyFigure => self.copy_figure(),
            AppCommand::Quit => self.egui.send_viewport_cmd(egui::ViewportCommand::Close),

            AppCommand::Help => self.prompt = Some(Prompt::Help),
            AppCommand::UseTheme(theme) => {
                style::use_theme(&self.egui, theme);
                self.change_preferences(|preferences| preferences.theme = theme);
            }
            AppCommand::UseTool(tool) => self.panels.tools.tool = tool,
            AppCommand::FitView => self.panels.zoom_to_fit(),
            AppCommand::ToggleTab(tab) => self.panels.bottom.toggle(tab),
            AppCommand::ShowTab(tab) => self.panels.bottom.tab = tab,
            AppCommand::ListRows(list) => self.panels.bottom.show_rows(list),
            AppCommand::Find => self.panels.focus_search_field(),
            AppCommand::StartNaming => self.panels.focus_label_field(),
        }
    }

    fn would_lose_work(&self, command: &AppCommand) -> bool {
        let closes = |session: &Session| match command {
            AppCommand::Load(request) => !session.hands_on_all_to(request),
            other => matches!(other, AppCommand::Quit),
        };
        self.session.as_ref().is_some_and(|session| closes(session) && session.would_lose_work())
    }

    pub(super) fn ask_to_save_before(&mut self, command: AppCommand) {
        self.close_dialogs();
        self.prompt = Some(Prompt::Unsaved(command));
    }

    /// Hands the command to the session, and has the panels follow it.
    fn apply_to_document(&mut self, command: DocumentCommand) -> Result<()> {
        let Some(session) = &mut self.session else { return Ok(()) };
        // Escape closes a sweep first.
        if matches!(command, DocumentCommand::ClearSelection) && session.view.shows_sweep {
            session.change_view(ViewCommand::ShowSweep(None));
            return Ok(());
        }
        if matches!(command, DocumentCommand::ShowCoordinates(_) | DocumentCommand::AdoptSweepCell(_)) {
            self.panels.zoom_to_fit();
        }
        if matches!(command, DocumentCommand::Pin) {
            self.panels.open_runs_tab();
        }
        if matches!(command, DocumentCommand::DropColumns(_)) {
            self.prompt = None;
            if !self.writing.is_empty() || self.loading.is_some() {
                return Err(Error::Data(
                    "no column was dropped, since a file is still being read or written".into(),
                ));
            }
            session.edit(command)?;
            self.panels.reset_after_column_change(session);
            return Ok(());
        }
        session.edit(command)
    }
}
