//! Everything that a user can ask for.

use std::path::PathBuf;

use egui::{Key, KeyboardShortcut, Modifiers};

use super::Opening;
use super::dialog::Purpose;
use super::map::Tool;
use crate::analysis::Combine;
use crate::table::Field;
use crate::table::read::{self, Source};
use crate::table::recipe::Choices;
use crate::umap::Params;

#[derive(Clone, Debug)]
pub enum Command {
    Ask(Purpose),
    /// The system's file dialog.
    Browse(Purpose),
    Picked(Purpose, Option<PathBuf>),
    Confirm,
    CloseDialog,
    /// A table, or a settings file.
    OpenPath(PathBuf),
    Open(Source),
    Load(Box<Opening>),
    Reread(read::Options),
    CancelLoad,
    CancelSave,
    Tune(Params),
    Choose(Choices),
    ShowCoordinates([Field; 2]),
    Restart,
    Stop,
    PlayOrPause,
    StepBack,
    StepForward,
    SkipToEnd,
    Seek(f32),
    ColourBy(Option<Field>),
    UseTool(Tool),
    FitView,
    /// An outline in map coordinates.
    Lasso(Vec<[f32; 2]>, Combine),
    ClearSelection,
    KeepToCompare,
    CompareWithRest,
}

/// How a command appears on a button.
pub struct Face {
    pub label: &'static str,
    tooltip: &'static str,
    shortcut: Option<KeyboardShortcut>,
}

impl Command {
    const WITH_SHORTCUTS: [Self; 11] = [
        Self::Ask(Purpose::Open),
        Self::Ask(Purpose::Export),
        Self::Restart,
        Self::PlayOrPause,
        Self::StepBack,
        Self::StepForward,
        Self::SkipToEnd,
        Self::UseTool(Tool::Pan),
        Self::UseTool(Tool::Lasso),
        Self::FitView,
        Self::ClearSelection,
    ];

    pub fn face(&self) -> Face {
        let key = |key| Some(KeyboardShortcut::new(Modifiers::NONE, key));
        let command_key = |key| Some(KeyboardShortcut::new(Modifiers::COMMAND, key));
        let (label, tooltip, shortcut) = match self {
            Self::Ask(Purpose::Open) => ("Open…", "Open a table or a sample", command_key(Key::O)),
            Self::Ask(Purpose::Export) => {
                ("Export…", "Write the map, with all rows or the selection", command_key(Key::E))
            }
            Self::Ask(Purpose::Metadata) => {
                ("Add metadata…", "Add the columns of a table with one row for each of these", None)
            }
            Self::Ask(Purpose::SaveSettings) => {
                ("Save settings…", "Save the parameters and recipe, for `embed --config`", None)
            }
            Self::Ask(Purpose::LoadSettings) => ("Load settings…", "Apply saved parameters and recipe", None),
            Self::Ask(Purpose::ExportFindings) => {
                ("Export list…", "Write every column's effect as CSV", None)
            }
            Self::KeepToCompare => {
                ("Compare with…", "Keep these rows, and select others to compare with them", None)
            }
            Self::CompareWithRest => ("Compare with all", "Forget the kept rows", None),
            Self::Browse(_) => ("Browse…", "Use the system's file dialog", None),
            Self::CloseDialog | Self::CancelLoad | Self::CancelSave => ("Cancel", "", None),
            Self::Restart => {
                ("Restart", "Start afresh: gives exactly the map that `embed` gives", key(Key::R))
            }
            Self::Stop => ("Stop", "Stop computing, and keep the epochs so far", None),
            Self::PlayOrPause => ("Play or pause", "", key(Key::Space)),
            Self::StepBack => ("Step back", "", key(Key::ArrowLeft)),
            Self::StepForward => ("Step forward", "", key(Key::ArrowRight)),
            Self::SkipToEnd => ("Skip to the end", "", key(Key::End)),
            Self::UseTool(Tool::Pan) => ("Pan", "Drag to move the map, and scroll to zoom", key(Key::P)),
            Self::UseTool(Tool::Lasso) => {
                ("Lasso", "Draw around points. Shift adds, Alt subtracts", key(Key::L))
            }
            Self::FitView => ("Fit", "Keep the whole map in view", key(Key::F)),
            Self::ClearSelection => ("Clear selection", "", key(Key::Escape)),
            _ => ("", "", None),
        };
        Face { label, tooltip, shortcut }
    }

    pub fn from_keyboard(egui: &egui::Context) -> Option<Self> {
        // Plain keys belong to whichever widget has the focus, and to an open menu.
        let is_busy = egui.memory(|memory| memory.focused().is_some()) || egui.any_popup_open();
        let is_pressed = |shortcut: KeyboardShortcut| {
            (!is_busy || shortcut.modifiers.any())
                && egui.input_mut(|input| input.consume_shortcut(&shortcut))
        };
        Self::WITH_SHORTCUTS.into_iter().find(|command| command.face().shortcut.is_some_and(is_pressed))
    }

    pub fn button_ui(self, ui: &mut egui::Ui, commands: &mut Vec<Self>) {
        let response = ui.button(self.face().label);
        self.attach(response, commands);
    }

    /// Gives a widget this command's tooltip, and queues the command when it is clicked.
    pub fn attach(self, response: egui::Response, commands: &mut Vec<Self>) {
        let Face { label, tooltip, shortcut } = self.face();
        let response = match shortcut.map(|shortcut| response.ctx.format_shortcut(&shortcut)) {
            Some(keys) => response
                .on_hover_text(format!("{} ({keys})", if tooltip.is_empty() { label } else { tooltip })),
            None if tooltip.is_empty() => response,
            None => response.on_hover_text(tooltip),
        };
        if response.clicked() {
            commands.push(self);
        }
    }
}
