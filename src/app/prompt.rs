//! Dialogs that ask for no path: unsaved work, work to recover, a changed project, dropping columns, and the help sheet.

use std::path::{Path, PathBuf};

use egui::{RichText, Ui};

use super::command::{AppCommand, Command, CommandUi, DocumentCommand, WITH_SHORTCUTS};
use super::dialog::DialogKind;
use super::style;
use crate::project::RecoveryFile;
use crate::session::{OpenRequest, Session};
use crate::util::text::listed;

const MOUSE: [(&str, &str); 9] = [
    ("Drag", "Pan or orbit, or draw with Lasso or Box. The right button always pans."),
    ("Scroll, pinch", "Zoom. A double click fits the map."),
    ("Shift-drag", "Add to the selection."),
    ("Alt-drag", "Subtract from it."),
    ("Shift-Alt-drag", "Keep only what is in both."),
    ("Click a point", "List and mark its nearest neighbours."),
    ("Hold X, and point", "Colour all rows by their true distance from that one."),
    ("Click the legend", "Select those rows. Shift and Alt work as above."),
    ("Drag a histogram", "Under Find: filter by a range."),
];

pub enum Prompt {
    /// The command waiting for the save prompt.
    Unsaved(AppCommand),
    Recover(Box<RecoveryFile>),
    /// Save found that this project is no longer as the window opened or last saved it.
    ProjectChanged(PathBuf),
    Drop {
        columns: Vec<String>,
        /// The names of the maps that would go with them.
        maps: Vec<String>,
    },
    Help,
}

impl Prompt {
    pub fn for_recovery(
        state_folder: Option<&Path>,
        is_offered: impl Fn(&RecoveryFile) -> bool,
    ) -> Option<Self> {
        RecoveryFile::find_all(state_folder?)
            .into_iter()
            .find(is_offered)
            .map(|recovery| Self::Recover(Box::new(recovery)))
    }

    pub fn for_drop(columns: Vec<String>, session: &Session) -> Self {
        Self::Drop { maps: session.document.maps_made_from(session.tables.source(), &columns), columns }
    }

    pub fn ui(&self, egui: &egui::Context, commands: &mut Vec<Command>) {
        let mut answers_ui = |ui: &mut Ui, answers: Vec<(&str, Command)>| {
            style::buttons_ui(ui, |ui| {
                for (index, (label, command)) in answers.into_iter().enumerate() {
                    if ui
                        .add(if index == 0 { style::primary_button(label) } else { egui::Button::new(label) })
                        .clicked()
                    {
                        commands.push(command);
                    }
                }
            })
        };
        let modal = match self {
            Self::Unsaved(next) => style::modal(egui, "Save your work?", |ui| {
                ui.label("Labels, maps or settings have changed since they were last saved.");
                let (save, discard) =
                    (AppCommand::SaveThen(next.clone().into()), AppCommand::DiscardThen(next.clone().into()));
                answers_ui(
                    ui,
                    vec![
                        ("Save it", save.into()),
                        ("Cancel", AppCommand::CloseDialog.into()),
                        ("Discard it", discard.into()),
                    ],
                );
            }),
            Self::Recover(recovery) => style::modal(egui, "Recover unsaved work?", |ui| {
                ui.label(format!(
                    "umapscope ended before your work on {} was saved.",
                    recovery.source().name()
                ));
                let recover =
                    AppCommand::Load(Box::new(OpenRequest::to_recover(RecoveryFile::clone(recovery))));
                answers_ui(
                    ui,
                    vec![
                        ("Recover it", recover.into()),
                        ("Later", AppCommand::CloseDialog.into()),
                        ("Discard it", AppCommand::DiscardRecovery(recovery.clone()).into()),
                    ],
                );
            }),
            Self::ProjectChanged(path) => style::modal(egui, "The project has changed", |ui| {
                ui.label(format!(
                    "Another window or program has written {} since you opened or saved it. Your work was not saved, since that would erase theirs.",
                    path.display()
                ));
                answers_ui(
                    ui,
                    vec![
                        ("Save under a new name…", AppCommand::OpenDialog(DialogKind::SaveProject).into()),
                        ("Cancel", AppCommand::CloseDialog.into()),
                    ],
                );
            }),
            Self::Drop { columns, maps } => style::modal(egui, "Drop columns?", |ui| {
                ui.label(format!(
                    "No export or project that you write from now on will hold: {}.",
                    listed(columns)
                ));
                if !maps.is_empty() {
                    ui.label(format!("These maps were made from them, and are removed: {}.", listed(maps)));
                }
                style::hint_ui(
                    ui,
                    "This cannot be undone, and clears the undo history. The file that you opened stays as it is until you save over it.",
                );
                answers_ui(
                    ui,
                    vec![
                        ("Drop them", DocumentCommand::DropColumns(columns.clone()).into()),
                        ("Cancel", AppCommand::CloseDialog.into()),
                    ],
                );
            }),
            Self::Help => style::modal(egui, "Mouse and keys", |ui| {
                help_ui(ui);
                answers_ui(ui, vec![("Close", AppCommand::CloseDialog.into())]);
            }),
        };
        if modal.should_close() {
            commands.push(AppCommand::CloseDialog.into());
        }
    }
}

fn help_ui(ui: &mut Ui) {
    let grid = |name| egui::Grid::new(name).min_row_height(16.0).spacing([16.0, 1.0]);
    grid("mouse").show(ui, |ui| {
        for (gesture, effect) in MOUSE {
            ui.label(RichText::new(gesture).strong());
            ui.label(effect);
            ui.end_row();
        }
    });
    ui.separator();
    let all = WITH_SHORTCUTS;
    let (left, right) = all.split_at(all.len().div_ceil(2));
    grid("keys").show(ui, |ui| {
        for line in 0..left.len() {
            for label in [left, right].iter().filter_map(|half| half.get(line)).map(Command::label) {
                ui.label(
                    RichText::new(
                        label.shortcut.map(|keys| ui.ctx().format_shortcut(&keys)).unwrap_or_default(),
                    )
                    .strong(),
                );
                ui.label(label.text.trim_end_matches('…'));
            }
            ui.end_row();
        }
    });
}
