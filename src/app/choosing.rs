//! What is done with the path that a dialog asked for.

use super::App;
use super::command::Command;
use super::dialog::{Dialog, DialogKind};
use crate::engine::Task;
use crate::table::external_inputs::ExternalInputSettings;
use crate::table::read;

impl App {
    pub(super) fn browse(&mut self, purpose: DialogKind) {
        if self.file_picker.is_none() {
            let choosing = purpose.choose_file(self.dialog.as_ref().map(Dialog::path).unwrap_or_default());
            self.file_picker =
                Some((purpose, Task::spawn(&self.wake, move |_| Ok(pollster::block_on(choosing)))));
        }
    }

    pub(super) fn collect_picked(&mut self) {
        if let Some(result) = self.file_picker.as_ref().and_then(|(_, task)| task.poll())
            && let Some((purpose, _)) = self.file_picker.take()
        {
            self.commands.push(Command::Picked(purpose, result.ok().flatten()));
        }
    }

    pub(super) fn confirm(&mut self) {
        let Some(dialog) = self.dialog.take() else { return };
        let path = dialog.path();
        match (dialog.purpose, &mut self.session) {
            (DialogKind::Open, _) => self.commands.push(Command::OpenPath(path)),
            (DialogKind::LoadSettings, _) => self.load_settings(&path),
            (DialogKind::Locate, _) => {
                let located = self.failed.take().map(|(opening, _)| opening.located_at(path));
                self.commands.extend(located.map(|opening| Command::Load(Box::new(opening))));
            }
            (_, None) => {}
            (DialogKind::AddRows, Some(session)) => {
                session.add_rows(path).unwrap_or_else(|error| self.notices.fail(&error))
            }
            (DialogKind::Metadata, Some(session)) => self
                .commands
                .push(Command::Reread(read::ReadOptions { metadata: Some(path), ..session.reading.clone() })),
            (DialogKind::Neighbors | DialogKind::Start, Some(session)) => {
                let [neighbors, start] = [DialogKind::Neighbors, DialogKind::Start]
                    .map(|purpose| (purpose == dialog.purpose).then(|| path.clone()));
                self.commands.push(Command::Give(
                    ExternalInputSettings { neighbors, start, ..ExternalInputSettings::default() },
                    session.document.setup().external.clone(),
                ));
            }
            (DialogKind::SaveProject, _) => self.save_project(Some((path, dialog.stamp))),
            (DialogKind::Export, _) => self.export_map(path, &dialog.export),
            (DialogKind::ExportAdded(place), _) => self.export_added(path, place),
            (DialogKind::ExportFindings, _) => self.export_findings(path),
            (DialogKind::Figure, _) => self.write_figure(path, dialog.figure.page),
            (DialogKind::SaveNetwork, _) => self.save_network(path),
            (DialogKind::SaveSettings, _) => self.save_settings(path),
        }
    }
}
