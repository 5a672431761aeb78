//! The one place where commands are carried out.

use super::command::Command;
use super::dialog::{Dialog, DialogKind};
use super::prompt::Prompt;
use super::{App, OpenRequest, style};
use crate::engine::Task;
use crate::project::Settings;
use crate::table::read::TableSource;
use crate::util::error::Result;

impl App {
    pub(super) fn apply(&mut self, command: Command) {
        match command {
            Command::Load(opening)
                if self.session.as_ref().is_some_and(|session| session.hands_on_all_to(&opening)) =>
            {
                self.load(*opening)
            }
            Command::Load(_) | Command::Quit
                if self.session.as_ref().is_some_and(|session| session.would_lose_work()) =>
            {
                self.close_dialogs();
                self.prompt = Some(Prompt::Unsaved(command));
            }
            Command::Ask(purpose) => {
                self.prompt.take_if(|prompt| matches!(prompt, Prompt::ProjectChanged(_)));
                self.dialog = Dialog::new(purpose, self.session.as_ref(), self.raw_text);
            }
            Command::AskToDrop(names) => {
                self.prompt = self.session.as_ref().map(|own| Prompt::for_drop(names, own))
            }
            Command::DropColumns(names) => {
                self.drop_columns(names).unwrap_or_else(|error| self.notices.fail(&error))
            }
            Command::Browse(purpose) => self.browse(purpose),
            Command::Picked(DialogKind::Open, Some(path)) => self.commands.push(Command::OpenPath(path)),
            Command::Picked(purpose, Some(path)) => self
                .dialog
                .iter_mut()
                .filter(|dialog| dialog.purpose == purpose)
                .for_each(|dialog| dialog.set_path(&path)),
            // Having no file dialog looks just like Cancel.
            Command::Picked(_, None) => self.notices.tell(
                "No file was chosen. A path can also be typed, or a file dropped on the window.".into(),
            ),
            Command::Confirm => self.confirm(),
            Command::CloseDialog => self.close_dialogs(),
            Command::OpenPath(path) if crate::util::extension::of(&path) == "toml" => {
                self.load_settings(&path)
            }
            Command::OpenPath(path) => self.commands.push(Command::Open(TableSource::File(path))),
            Command::Open(source) => {
                let settings = match &self.session {
                    Some(session) => Settings { umap: session.params().clone(), ..Settings::default() },
                    None => self.launch_settings.clone(),
                };
                self.commands.push(Command::Load(Box::new(OpenRequest::new(source, settings))));
            }
            Command::Load(opening) => self.load(*opening),
            Command::Reread(reading) => self.reread(reading),
            Command::CancelLoad => self.abandon_load(),
            Command::CancelSave => self.saving.iter().for_each(Task::cancel),
            Command::Save => self.save_project(None),
            Command::SaveThen(next) => {
                (self.prompt, self.after_saving) = (None, Some(*next));
                self.save_project(None);
            }
            Command::DiscardThen(next) => {
                self.session
                    .iter_mut()
                    .for_each(|session| session.keeper.given_up = Some(session.keeper.edition));
                self.prompt = None;
                self.commands.push(*next);
            }
            Command::DiscardOrphan(orphan) => {
                orphan.adopt().map_or_else(|error| self.notices.fail(&error), |autosave| autosave.remove());
                self.prompt = None;
            }
            Command::Quit => self.egui.send_viewport_cmd(egui::ViewportCommand::Close),
            Command::Help => self.prompt = Some(Prompt::Help),
            Command::UseTheme(theme) => {
                style::use_theme(&self.egui, theme);
                self.prefer(|preferences| preferences.theme = theme);
            }
            Command::UseTool(tool) => self.panels.tools.tool = tool,
            Command::FitView => self.panels.fit(),
            Command::ToggleRows => self.panels.shows_rows ^= true,
            Command::Find => self.panels.start_finding(),
            Command::StartNaming => self.panels.start_naming(),
            Command::CopyRows => self.copy_rows(),
            other => self.apply_to_session(other).unwrap_or_else(|error| self.notices.fail(&error)),
        }
    }

    fn apply_to_session(&mut self, command: Command) -> Result<()> {
        let Some(session) = &mut self.session else { return Ok(()) };
        match command {
            Command::Undo => session.undo_or_redo(false),
            Command::Redo => session.undo_or_redo(true),
            Command::Tune(params) => session.tune(params),
            Command::Choose(choices) => session.choose(choices),
            Command::Give(named, kept) => session.give(named, kept, false),
            Command::CancelGiving => session.giving_task = None,
            Command::CancelAdding => session.adder.cancel(),
            Command::RemoveAdded(place) => session.remove_added(place),
            Command::See(sight) => session.document.view.sight = sight,
            Command::ShowCoordinates(axes) => {
                session.show_coordinates(axes);
                self.panels.fit();
            }
            Command::Restart => session.restart(),
            Command::Stop => session.stop(),
            Command::PlayOrPause => session.run.play_or_pause(),
            Command::StepBack => session.run.step(false),
            Command::StepForward => session.run.step(true),
            Command::SkipToEnd => session.run.skip_to_end(),
            Command::Seek(epoch) => session.run.seek(epoch),
            Command::ColourBy(field) => session.colour_by(field),
            Command::NameBy(field) => session.document.view.named_by = field,
            Command::Restyle(look) => session.document.view.look = look,
            Command::Lasso(pane, outline, how) => session.lasso(pane, &outline, how),
            Command::SelectEntry(entry, how) => session.select_entry(entry, how),
            Command::SelectRows(rows, how) => session.select_rows(&rows, how),
            Command::Filter(query) => session.ask(query),
            Command::InvertSelection => session.invert_selection(),
            Command::ClearSelection if session.sweep.is_shown => session.sweep.is_shown = false,
            Command::ClearSelection => {
                session.clear_selection();
                session.focus.row = None;
            }
            Command::Focus(row) => session.focus.row = row,
            Command::KeepToCompare => session.keep_to_compare(),
            Command::CompareWithRest => session.explainer.other = None,
            Command::Check(is_open) => session.checker.is_open = is_open,
            Command::ShowTears(is_shown) => session.document.view.tears = is_shown,
            Command::Lens(row) => session.lens.row = row,
            Command::DrillIn => session.drill_in()?,
            Command::GoUp => {
                session.go_to(session.document.subsets[session.document.subset].parent.unwrap_or(0))
            }
            Command::GoTo(level) => session.go_to(level),
            Command::ForgetLevel => session.forget_level(),
            Command::Rescale(on_own_rows) => session.rescale(on_own_rows),
            Command::Label(place, edit) => session.edit_labels(place, edit)?,
            Command::CopyToLabels => session.copy_to_labels()?,
            Command::Cluster(resolution, replaces) => session.cluster(resolution, replaces),
            Command::CancelClusters => session.clusterer.cancel(),
            Command::Pin => {
                session.pin();
                self.panels.show_runs();
            }
            Command::EditPin(place, edit) => session.edit_pin(place, edit),
            Command::ShowBeside(place) => session.document.view.beside = place,
            Command::Sweep(grid) => {
                (session.sweep.is_shown, session.sweep.grid) =
                    (grid.is_some(), grid.unwrap_or(session.sweep.grid))
            }
            Command::AdoptCell(place) => {
                session.adopt_cell(place);
                self.panels.fit();
            }
            _ => {}
        }
        Ok(())
    }
}
