//! What is done with the path that a dialog asked for.

use super::App;
use super::command::Command;
use super::dialog::{Dialog, Purpose};
use crate::engine::Task;
use crate::table::given::NamedGiven;
use crate::table::read;

impl App {
    pub(super) fn browse(&mut self, purpose: Purpose) {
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
            (Purpose::Open, _) => self.commands.push(Command::OpenPath(path)),
            (Purpose::LoadSettings, _) => self.load_settings(&path),
            (Purpose::Locate, _) => {
                let located = self.failed.take().map(|(opening, _)| opening.located_at(path));
                self.commands.extend(located.map(|opening| Command::Load(Box::new(opening))));
            }
            (_, None) => {}
            (Purpose::AddRows, Some(session)) => {
                session.add_rows(path).unwrap_or_else(|error| self.notices.fail(&error))
            }
            (Purpose::Metadata, Some(session)) => self
                .commands
                .push(Command::Reread(read::Options { metadata: Some(path), ..session.reading.clone() })),
            (Purpose::Neighbors | Purpose::Start, Some(session)) => {
                let [neighbors, start] = [Purpose::Neighbors, Purpose::Start]
                    .map(|purpose| (purpose == dialog.purpose).then(|| path.clone()));
                self.commands.push(Command::Give(
                    NamedGiven { neighbors, start, ..NamedGiven::default() },
                    session.work.setup().given.clone(),
                ));
            }
            (Purpose::SaveProject, _) => self.save_project(Some((path, dialog.stamp))),
            (Purpose::Export, _) => self.export_map(path, &dialog.export),
            (Purpose::ExportAdded(place), _) => self.export_added(path, place),
            (Purpose::ExportFindings, _) => self.export_findings(path),
            (Purpose::Figure, _) => self.write_figure(path, dialog.figure.page),
            (Purpose::SaveNetwork, _) => self.save_network(path),
            (Purpose::SaveSettings, _) => self.save_settings(path),
        }
    }
}
