//! The modal dialogs that only ask for a button to be clicked: confirmations, and the help sheet.

use std::path::{Path, PathBuf};

use egui::{RichText, Ui};

use super::command::{AppCommand, Command, CommandUi, DocumentCommand, WITH_SHORTCUTS};
use super::dialog::DialogKind;
use super::style;
use crate::project::RecoveryFile;
use crate::session::{OpenRequest, Session};
use crate::util::text::listed;

/// The gestures that the help sheet lists, each with its effect.
const MOUSE_GESTURES: [(&str, &str); 9] = [
    ("Drag", "Pan or orbit, or draw with Lasso or Box. The right button always pans."),
    ("Scroll, pinch", "Zoom. A double click fits the map."),
    ("Shift-drag", "Add to the selection."),
    ("Alt-drag", "Subtract from the selection."),
    ("Shift-Alt-drag", "Keep only what is in both."),
    ("Click a point", "List and mark its nearest neighbours."),
    ("Hold X, and point", "Colour all rows by their true distance from that one."),
    (
        "Click a name",
        "In the legend, on the map or under Groups: select those rows. Shift and Alt work as above.",
    ),
    ("Drag a histogram", "Under Find: filter by a range."),
];

/// The question that is on screen.
pub enum Prompt {
    /// Asks whether to save before this command, which would lose the unsaved work.
    Unsaved(AppCommand),
    /// Offers to open an autosave that an earlier window left behind.
    Recover(Box<RecoveryFile>),
    /// Says that Save refused to replace this project, which has changed since the window opened or last saved it.
    ProjectChanged(PathBuf),
    /// Asks whether these columns are really to be dropped.
    DropColumns {
        columns: Vec<String>,
        /// The names of the maps that were made from the columns, and would be removed too.
        maps: Vec<String>,
    },
    Help,
}

impl Prompt {
    /// Offers to recover the first autosave that `is_offered` accepts. `None` if there is no such autosave.
    pub fn for_recovery(
        state_folder: Option<&Path>,
        is_offered: impl Fn(&RecoveryFile) -> bool,
    ) -> Option<Self> {
        RecoveryFile::find_all(state_folder?)
            .into_iter()
            .find(is_offered)
            .map(|recovery| Self::Recover(Box::new(recovery)))
    }

    pub fn for_dropping_columns(columns: Vec<String>, session: &Session) -> Self {
        let maps = session.document.maps_made_from(session.tables.source(), &columns);
        Self::DropColumns { columns, maps }
    }

    pub fn ui(&self, egui: &egui::Context, commands: &mut Vec<Command>) {
        let close = || Command::from(AppCommand::CloseDialog);
        let modal = match self {
            Self::Unsaved(waiting) => style::modal(egui, "Save your work?", |ui| {
                ui.label("Labels, maps or settings have changed since they were last saved.");
                let save = AppCommand::SaveThen(Box::new(waiting.clone())).into();
                let discard = AppCommand::DiscardThen(Box::new(waiting.clone())).into();
                answers_ui(ui, [("Save it", save), ("Cancel", close()), ("Discard it", discard)], commands);
            }),
            Self::Recover(recovery) => style::modal(egui, "Recover unsaved work?", |ui| {
                let name = recovery.source().name();
                ui.label(format!("umapscope ended before your work on {name} was saved."));
                let request = OpenRequest::to_recover(RecoveryFile::clone(recovery));
                let recover = AppCommand::Load(Box::new(request)).into();
                let discard = AppCommand::DiscardRecovery(recovery.clone()).into();
                answers_ui(
                    ui,
                    [("Recover it", recover), ("Later", close()), ("Discard it", discard)],
                    commands,
                );
            }),
            Self::ProjectChanged(path) => style::modal(egui, "The project has changed", |ui| {
                ui.label(format!(
                    "Another window or program has written {} since you opened or saved it. \
                     Your work was not saved, since that would erase theirs.",
                    path.display()
                ));
                let save_as = AppCommand::OpenDialog(DialogKind::SaveProject).into();
                answers_ui(ui, [("Save under a new name…", save_as), ("Cancel", close())], commands);
            }),
            Self::DropColumns { columns, maps } => style::modal(egui, "Drop columns?", |ui| {
                let names = listed(columns);
                ui.label(format!("No export or project that you write from now on will hold: {names}."));
                if !maps.is_empty() {
                    ui.label(format!("These maps were made from them, and are removed: {}.", listed(maps)));
                }
                style::hint_ui(
                    ui,
                    "This cannot be undone, and clears the undo history. \
                     The file that you opened stays as it is until you save over it.",
                );
                let drop_columns = DocumentCommand::DropColumns(columns.clone()).into();
                answers_ui(ui, [("Drop them", drop_columns), ("Cancel", close())], commands);
            }),
            Self::Help => style::modal(egui, "Mouse and keys", |ui| {
                help_ui(ui);
                answers_ui(ui, [("Close", close())], commands);
            }),
        };
        if modal.should_close() {
            commands.push(close());
        }
    }
}

/// A button for each answer, which queues the answer's command. The first is the primary button.
fn answers_ui<const N: usize>(ui: &mut Ui, answers: [(&str, Command); N], commands: &mut Vec<Command>) {
    style::dialog_buttons_ui(ui, |ui| {
        for (index, (label, command)) in answers.into_iter().enumerate() {
            let button = if index == 0 { style::primary_button(label) } else { egui::Button::new(label) };
            if ui.add(button).clicked() {
                commands.push(command);
            }
        }
    });
}

/// Lists the mouse gestures, and then the keyboard shortcuts in two columns.
fn help_ui(ui: &mut Ui) {
    let grid = |name| egui::Grid::new(name).min_row_height(16.0).spacing([16.0, 1.0]);
    grid("mouse").show(ui, |ui| {
        for (gesture, effect) in MOUSE_GESTURES {
            ui.label(RichText::new(gesture).strong());
            ui.label(effect);
            ui.end_row();
        }
    });
    ui.separator();
    let commands = WITH_SHORTCUTS;
    let (left, right) = commands.split_at(commands.len().div_ceil(2));
    grid("keys").show(ui, |ui| {
        for (row, command) in left.iter().enumerate() {
            shortcut_ui(ui, command);
            if let Some(command) = right.get(row) {
                shortcut_ui(ui, command);
            }
            ui.end_row();
        }
    });
}

/// Fills two cells of a grid with the command's shortcut and its name.
fn shortcut_ui(ui: &mut Ui, command: &Command) {
    let label = command.label();
    let keys = label.shortcut.map(|shortcut| ui.ctx().format_shortcut(&shortcut)).unwrap_or_default();
    ui.label(RichText::new(keys).strong());
    ui.label(label.text.trim_end_matches('…'));
}
