//! Turns key presses into commands. Each command's keys are part of its label.

use super::{AppCommand, Command, CommandUi, DocumentCommand, PlaybackCommand, ViewCommand};
use crate::app::dialog::DialogKind;
use crate::app::map::Tool;
use crate::app::panels::BottomTab;

/// The commands that have a shortcut, in the order of the help sheet. A shortcut with Shift comes before the one
/// without, since the one without matches it too.
pub const WITH_SHORTCUTS: [Command; 27] = [
    Command::App(AppCommand::UseTool(Tool::Pan)),
    Command::App(AppCommand::UseTool(Tool::Lasso)),
    Command::App(AppCommand::UseTool(Tool::Box)),
    Command::App(AppCommand::FitView),
    Command::App(AppCommand::Find),
    Command::Document(DocumentCommand::InvertSelection),
    Command::Document(DocumentCommand::ClearSelection),
    Command::App(AppCommand::StartNaming),
    Command::App(AppCommand::ToggleTab(BottomTab::Rows)),
    Command::App(AppCommand::ToggleTab(BottomTab::Groups)),
    Command::App(AppCommand::CopyRows),
    Command::Document(DocumentCommand::DrillIn),
    Command::View(ViewCommand::ShowParentSubset),
    Command::Document(DocumentCommand::Pin),
    Command::Document(DocumentCommand::Restart),
    Command::Playback(PlaybackCommand::PlayOrPause),
    Command::Playback(PlaybackCommand::StepBack),
    Command::Playback(PlaybackCommand::StepForward),
    Command::Playback(PlaybackCommand::SkipToEnd),
    Command::Document(DocumentCommand::Redo),
    Command::Document(DocumentCommand::Undo),
    Command::App(AppCommand::OpenDialog(DialogKind::Open)),
    Command::App(AppCommand::OpenDialog(DialogKind::SaveProject)),
    Command::App(AppCommand::Save),
    Command::App(AppCommand::OpenDialog(DialogKind::Export)),
    Command::App(AppCommand::OpenDialog(DialogKind::Figure)),
    Command::App(AppCommand::Help),
];

/// The command whose shortcut was pressed in this frame. `was_typing` tells of the frame before, since the Escape
/// that leaves a text field is still in the input.
pub fn from_keyboard(egui: &egui::Context, was_typing: bool) -> Option<Command> {
    // Plain keys belong to whichever widget has the focus, and to an open menu.
    let widget_has_keys =
        was_typing || egui.memory(|memory| memory.focused().is_some()) || egui.any_popup_open();
    WITH_SHORTCUTS.into_iter().find(|command| {
        let Some(shortcut) = command.label().shortcut else { return false };
        let is_copy = matches!(command, Command::App(AppCommand::CopyRows));
        // A text field has its own copy, undo and redo.
        let is_shared_with_text =
            is_copy || matches!(command, Command::Document(DocumentCommand::Undo | DocumentCommand::Redo));
        let is_available =
            if is_shared_with_text { !was_typing } else { !widget_has_keys || shortcut.modifiers.any() };
        is_available
            && egui.input_mut(|input| {
                input.consume_shortcut(&shortcut) || (is_copy && input.events.contains(&egui::Event::Copy))
            })
    })
}
