//! Everything that a user can ask for.

use std::path::PathBuf;

use egui::{Key, KeyboardShortcut, Modifiers};

use super::OpenRequest;
use super::dialog::DialogKind;
use super::map::Tool;
use crate::analysis::{Query, SetOperation};
use crate::features::RecipeConfig;
use crate::figure::{Camera, PointStyle};
use crate::project::{RecoveryFile, Theme};
use crate::session::{LabelEdit, Pane, PinEdit, SweepGrid};
use crate::table::Field;
use crate::table::external_inputs::ExternalInputSettings;
use crate::table::read::{self, TableSource};
use crate::umap::Params;
use crate::umap::external::ExternalInputs;

#[derive(Clone, Debug)]
pub enum Command {
    Ask(DialogKind),
    /// The system's file dialog.
    Browse(DialogKind),
    Picked(DialogKind, Option<PathBuf>),
    Confirm,
    CloseDialog,
    /// A table, a project or a settings file.
    OpenPath(PathBuf),
    Open(TableSource),
    Load(Box<OpenRequest>),
    Reread(read::ReadOptions),
    /// Asks whether the columns of these names are really to be dropped.
    AskToDrop(Vec<String>),
    DropColumns(Vec<String>),
    CancelLoad,
    CancelSave,
    Save,
    /// The two answers about unsaved work, each with what was to be done.
    SaveThen(Box<Command>),
    DiscardThen(Box<Command>),
    DiscardOrphan(Box<RecoveryFile>),
    Quit,
    Help,
    UseTheme(Theme),
    Undo,
    Redo,

    Tune(Params),
    Choose(RecipeConfig),
    /// What is named is read, and takes its place among what is kept.
    Give(ExternalInputSettings, ExternalInputs),
    CancelGiving,
    CancelAdding,
    RemoveAdded(usize),
    ShowCoordinates([Field; 2]),
    Restart,
    Stop,
    PlayOrPause,
    StepBack,
    StepForward,
    SkipToEnd,
    Seek(f32),

    ColourBy(Option<Field>),
    NameBy(Option<Field>),
    Restyle(PointStyle),
    See(Camera),
    UseTool(Tool),
    FitView,
    ToggleRows,
    Find,

    /// An outline in the pane's map coordinates.
    Lasso(Pane, Vec<[f32; 2]>, SetOperation),
    /// By its place in the legend.
    SelectEntry(usize, SetOperation),
    SelectRows(Vec<u32>, SetOperation),
    Filter(Query),
    InvertSelection,
    ClearSelection,
    CopyRows,
    Focus(Option<usize>),
    KeepToCompare,
    CompareWithRest,

    /// Whether the checks that only the Trust tab shows are wanted.
    Check(bool),
    ShowTears(bool),
    Lens(Option<usize>),

    DrillIn,
    GoUp,
    GoTo(usize),
    ForgetLevel,
    /// Whether on the level's own rows.
    Rescale(bool),

    StartNaming,
    /// Of a label column, or of a new one.
    Label(Option<usize>, LabelEdit),
    CopyToLabels,
    /// A resolution, and the label column to replace.
    Cluster(f64, Option<usize>),
    CancelClusters,

    Pin,
    EditPin(usize, PinEdit),
    ShowBeside(Option<usize>),
    /// `None` closes it.
    Sweep(Option<SweepGrid>),
    AdoptCell(usize),
}

/// How a command appears on a button.
pub struct CommandLabel {
    pub label: &'static str,
    tooltip: &'static str,
    pub shortcut: Option<KeyboardShortcut>,
}

impl Command {
    /// In the order of the help sheet. A shortcut with Shift comes before the one without, which it also matches.
    pub const WITH_SHORTCUTS: [Self; 26] = [
        Self::UseTool(Tool::Pan),
        Self::UseTool(Tool::Lasso),
        Self::UseTool(Tool::Box),
        Self::FitView,
        Self::Find,
        Self::InvertSelection,
        Self::ClearSelection,
        Self::StartNaming,
        Self::ToggleRows,
        Self::CopyRows,
        Self::DrillIn,
        Self::GoUp,
        Self::Pin,
        Self::Restart,
        Self::PlayOrPause,
        Self::StepBack,
        Self::StepForward,
        Self::SkipToEnd,
        Self::Redo,
        Self::Undo,
        Self::Ask(DialogKind::Open),
        Self::Ask(DialogKind::SaveProject),
        Self::Save,
        Self::Ask(DialogKind::Export),
        Self::Ask(DialogKind::Figure),
        Self::Help,
    ];

    pub fn face(&self) -> CommandLabel {
        let key = |key| Some(KeyboardShortcut::new(Modifiers::NONE, key));
        let command_key = |key| Some(KeyboardShortcut::new(Modifiers::COMMAND, key));
        let shifted_key = |key| Some(KeyboardShortcut::new(Modifiers::COMMAND | Modifiers::SHIFT, key));
        let (label, tooltip, shortcut) = match self {
            Self::Save => {
                ("Save", "Keep the data, maps, labels and view in one project file", command_key(Key::S))
            }
            Self::Ask(DialogKind::SaveProject) => ("Save as…", "", shifted_key(Key::S)),
            Self::Ask(DialogKind::Figure) => ("Figure…", "Write the map as PNG or SVG", command_key(Key::P)),
            Self::Help => ("Help", "The mouse and the keys", key(Key::F1)),
            Self::Undo => ("Undo", "", command_key(Key::Z)),
            Self::Redo => ("Redo", "", shifted_key(Key::Z)),
            Self::UseTool(Tool::Box) => ("Box", "Drag a box around points", key(Key::B)),
            Self::ToggleRows => ("Rows", "Show or hide the table of the selected rows", key(Key::T)),
            Self::Find => ("Find", "Search text, and filter by value", command_key(Key::F)),
            Self::InvertSelection => ("Invert", "Select the other rows", key(Key::I)),
            Self::CopyRows => ("Copy rows", "Copy them as tab-separated text", command_key(Key::C)),
            Self::DrillIn => ("Drill in", "Make a map of just these rows", key(Key::D)),
            Self::GoUp => ("Back up", "Go to the map that this one is part of", key(Key::Backspace)),
            Self::ForgetLevel => ("Forget this map", "And those made from it. Its labels stay", None),
            Self::StartNaming => ("Name the selection", "", key(Key::N)),
            Self::CopyToLabels => {
                ("Edit a copy", "Copy this column to one that can be renamed, merged and recoloured", None)
            }
            Self::Cluster(..) => ("Find clusters", "Label the Leiden clusters of the neighbour graph", None),
            Self::Pin => {
                ("Pin this map", "Keep it with its settings, to compare or to come back to", key(Key::K))
            }
            Self::Sweep(Some(_)) => ("Sweep settings", "See nine maps, over n_neighbors and min_dist", None),
            Self::Sweep(None) => ("Close the sweep", "", None),
            Self::Ask(DialogKind::Open) => {
                ("Open…", "Open a table, a project or a sample", command_key(Key::O))
            }
            Self::Ask(DialogKind::Export) => {
                ("Export…", "Write the map, with all rows or the selection", command_key(Key::E))
            }
            Self::Ask(DialogKind::Metadata) => {
                ("Add metadata…", "Add the columns of a table with one row for each of these", None)
            }
            Self::Ask(DialogKind::Locate) => ("Locate the file…", "Point to where the file is now", None),
            Self::AskToDrop(_) => {
                ("Drop…", "Remove these columns, so that no export or project holds them", None)
            }
            Self::Ask(DialogKind::SaveSettings) => {
                ("Save settings…", "Save the parameters and recipe, for `embed --config`", None)
            }
            Self::Ask(DialogKind::LoadSettings) => {
                ("Load settings…", "Apply saved parameters and recipe", None)
            }
            Self::Ask(DialogKind::ExportFindings) => {
                ("Export list…", "Write every column's effect as CSV", None)
            }
            Self::Ask(DialogKind::AddRows) => {
                ("Add rows…", "Place the rows of another table on this map, which does not move", None)
            }
            Self::Ask(DialogKind::ExportAdded(_)) => {
                ("Export these…", "Write these rows with their places", None)
            }
            Self::RemoveAdded(_) => ("Remove these", "", None),
            Self::Ask(DialogKind::SaveNetwork) => {
                ("Save network…", "Write its weights and recipe, for `umapscope transform`", None)
            }
            Self::KeepToCompare => {
                ("Compare with…", "Keep these rows, and select others to compare with them", None)
            }
            Self::CompareWithRest => ("Compare with all", "Forget the kept rows", None),
            Self::Browse(_) => ("Browse…", "Use the system's file dialog", None),
            Self::CloseDialog
            | Self::CancelLoad
            | Self::CancelSave
            | Self::CancelClusters
            | Self::CancelGiving
            | Self::CancelAdding => ("Cancel", "", None),
            Self::Restart => {
                ("Restart", "Start afresh: gives exactly the map that `embed` gives", key(Key::R))
            }
            Self::Stop => ("Stop", "Stop computing, and keep the epochs so far", None),
            Self::PlayOrPause => ("Play or pause", "", key(Key::Space)),
            Self::StepBack => ("Step back", "", key(Key::ArrowLeft)),
            Self::StepForward => ("Step forward", "", key(Key::ArrowRight)),
            Self::SkipToEnd => ("Skip to the end", "", key(Key::End)),
            Self::UseTool(Tool::Pan) => ("Pan", "Drag to move the map, and scroll to zoom", key(Key::P)),
            Self::UseTool(Tool::Lasso) => ("Lasso", "Draw around points", key(Key::L)),
            Self::FitView => ("Fit", "Keep the whole map in view", key(Key::F)),
            Self::ClearSelection => ("Clear", "Clear the selection", key(Key::Escape)),
            _ => ("", "", None),
        };
        CommandLabel { label, tooltip, shortcut }
    }

    /// `was_typing` tells of the frame before, since the Escape that leaves a field is still in the input.
    pub fn from_keyboard(egui: &egui::Context, was_typing: bool) -> Option<Self> {
        // Plain keys belong to whichever widget has the focus, and to an open menu.
        let is_busy = was_typing || egui.memory(|memory| memory.focused().is_some()) || egui.any_popup_open();
        let is_pressed = |command: &Self| {
            let Some(shortcut) = command.face().shortcut else { return false };
            let is_ours = if matches!(command, Self::Undo | Self::Redo | Self::CopyRows) {
                !was_typing
            } else {
                !is_busy || shortcut.modifiers.any()
            };
            let is_copy =
                |event: &egui::Event| matches!((command, event), (Self::CopyRows, egui::Event::Copy));
            is_ours
                && egui
                    .input_mut(|input| input.consume_shortcut(&shortcut) || input.events.iter().any(is_copy))
        };
        Self::WITH_SHORTCUTS.into_iter().find(is_pressed)
    }

    pub fn button_ui(self, ui: &mut egui::Ui, commands: &mut Vec<Self>) {
        let response = ui.button(self.face().label);
        self.attach(response, commands);
    }

    pub fn enabled_button_ui(self, ui: &mut egui::Ui, is_enabled: bool, commands: &mut Vec<Self>) {
        let response = ui.add_enabled(is_enabled, egui::Button::new(self.face().label));
        self.attach(response, commands);
    }

    /// Gives a widget this command's tooltip, and queues the command when it is clicked.
    pub fn attach(self, response: egui::Response, commands: &mut Vec<Self>) {
        let CommandLabel { label, tooltip, shortcut } = self.face();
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
