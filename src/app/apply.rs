//! The one place where commands are carried out.

use std::path::{Path, PathBuf};

use super::command::Command;
use super::dialog::{Dialog, Purpose};
use super::{App, Opening};
use crate::engine::Task;
use crate::error::Result;
use crate::project::Settings;
use crate::table::read::{self, Source};
use crate::table::write::Export;
use crate::text::counted;

impl App {
    pub(super) fn apply(&mut self, command: Command) {
        match command {
            Command::Ask(purpose) => self.dialog = Dialog::new(purpose, self.session.as_ref()),
            Command::Browse(purpose) => self.browse(purpose),
            Command::Picked(Purpose::Open, Some(path)) => self.commands.push(Command::OpenPath(path)),
            Command::Picked(_, Some(path)) => {
                self.dialog.iter_mut().for_each(|dialog| dialog.set_path(&path))
            }
            // Having no file dialog looks just like Cancel.
            Command::Picked(_, None) => self.notices.tell(
                "No file was chosen. A path can also be typed, or a file dropped on the window.".into(),
            ),
            Command::Confirm => self.confirm(),
            Command::CloseDialog => (self.dialog, self.failed) = (None, None),
            Command::OpenPath(path) if path.extension().is_some_and(|extension| extension == "toml") => {
                self.load_settings(&path)
            }
            Command::OpenPath(path) => self.commands.push(Command::Open(Source::File(path))),
            Command::Open(source) => {
                let settings = match &self.session {
                    Some(session) => Settings { umap: session.params.clone(), ..Settings::default() },
                    None => self.launch_settings.clone(),
                };
                self.load(Opening { source, settings });
            }
            Command::Load(opening) => self.load(*opening),
            Command::Reread(reading) => self.reread(reading),
            Command::CancelLoad => self.loading = None,
            Command::CancelSave => self.saving.iter().for_each(Task::cancel),
            Command::UseTool(tool) => self.panels.map.tool = tool,
            Command::FitView => self.panels.map.fit(),
            other => self.apply_to_session(other),
        }
    }

    fn apply_to_session(&mut self, command: Command) {
        let Some(session) = &mut self.session else { return };
        match command {
            Command::Tune(params) => session.tune(params),
            Command::Choose(choices) => session.choose(choices, &mut self.engine),
            Command::ShowCoordinates(axes) => {
                session.show_coordinates(axes);
                self.panels.map.fit();
            }
            Command::Restart => session.restart(&mut self.engine),
            Command::Stop => {
                self.engine.stop();
                session.run.stop();
            }
            Command::PlayOrPause => session.run.play_or_pause(),
            Command::StepBack => session.run.step(false),
            Command::StepForward => session.run.step(true),
            Command::SkipToEnd => session.run.skip_to_end(),
            Command::Seek(epoch) => session.run.seek(epoch),
            Command::ColourBy(field) => session.colour_by(field),
            Command::Lasso(outline, how) => session.lasso(&outline, how),
            Command::ClearSelection => session.lasso(&[], crate::analysis::Combine::Replace),
            Command::KeepToCompare => session.keep_to_compare(),
            Command::CompareWithRest => session.compare_with_rest(),
            _ => {}
        }
    }

    fn load(&mut self, opening: Opening) {
        let (source, options) = (opening.source.clone(), opening.settings.reading.clone());
        self.loading =
            Some((opening, Task::spawn(&self.wake, move |monitor| source.open(&options, monitor))));
        (self.dialog, self.failed) = (None, None);
    }

    fn reread(&mut self, reading: read::Options) {
        let Some(session) = &self.session else { return };
        let mut settings = Settings { reading, ..session.settings() };
        // Read another way, the file may have other columns, or columns of other kinds.
        settings.recipe.columns.clear();
        self.load(Opening { source: session.source.clone(), settings });
    }

    fn load_settings(&mut self, path: &Path) {
        match (
            Settings::load(path).and_then(|settings| settings.validate().map(|()| settings)),
            &self.session,
        ) {
            (Err(error), _) => self.notices.fail(&error),
            (Ok(settings), Some(session)) => self.load(Opening { source: session.source.clone(), settings }),
            (Ok(settings), None) => {
                self.launch_settings = settings;
                self.notices.tell("These settings will be used for the next table that is opened.".into());
            }
        }
    }

    fn browse(&mut self, purpose: Purpose) {
        if self.file_picker.is_none() {
            let choosing = purpose.choose_file(self.dialog.as_ref().map(Dialog::path).unwrap_or_default());
            self.file_picker =
                Some((purpose, Task::spawn(&self.wake, move |_| Ok(pollster::block_on(choosing)))));
        }
    }

    fn confirm(&mut self) {
        let Some(dialog) = self.dialog.take() else { return };
        let path = dialog.path();
        match (dialog.purpose, &self.session) {
            (Purpose::Open, _) => self.commands.push(Command::OpenPath(path)),
            (Purpose::LoadSettings, _) => self.load_settings(&path),
            (Purpose::Metadata, Some(session)) => {
                self.reread(read::Options { metadata: Some(path), ..session.reading.clone() })
            }
            (Purpose::SaveSettings, Some(session)) => {
                let (settings, table) = (session.settings(), session.table.clone());
                self.save(path, move |path, _| {
                    settings.save(path, &table.sources).map(|()| "the settings".into())
                });
            }
            (Purpose::Export, Some(session)) => {
                let Some(picture) = session.picture.clone() else { return };
                let (table, keep_vectors) = (session.table.clone(), dialog.keep_vectors);
                let selection = dialog.only_selection.then(|| session.selection.rows());
                self.save(path, move |path, monitor| {
                    let (map, selection) = (picture.nearest_frame(), selection.as_deref());
                    Export {
                        table: &table,
                        map: &map.positions,
                        mapped: &picture.rows,
                        selection,
                        keep_vectors,
                    }
                    .write(path, monitor)?;
                    Ok(counted(selection.map_or(table.rows, <[u32]>::len), "row"))
                });
            }
            (Purpose::ExportFindings, Some(session)) => {
                let Some(Ok(explanation)) = session.explainer.result.clone() else { return };
                let table = session.table.clone();
                self.save(path, move |path, _| Ok(counted(explanation.write(&table, path)?, "finding")));
            }
            (_, None) => {}
        }
    }

    /// `write` tells what it wrote.
    fn save(
        &mut self,
        path: PathBuf,
        write: impl FnOnce(&Path, &dyn crate::progress::Monitor) -> Result<String> + Send + 'static,
    ) {
        self.saving.push(Task::spawn(&self.wake, move |monitor| {
            Ok(format!("Wrote {} to {}.", write(&path, monitor)?, path.display()))
        }));
    }
}
