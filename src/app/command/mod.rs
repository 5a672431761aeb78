//! Everything that a user can ask for. Buttons, menus, shortcuts and tests all queue these commands.

mod keyboard;
mod label;

use std::path::PathBuf;

pub use self::keyboard::{WITH_SHORTCUTS, from_keyboard};
pub use self::label::CommandUi;
use super::dialog::DialogKind;
use super::map::Tool;
use super::panels::BottomTab;
use crate::project::{RecoveryFile, Theme};
pub use crate::session::{DocumentCommand, PlaybackCommand, ViewCommand};
use crate::session::{OpenRequest, RowList};
use crate::table::read::{ReadOptions, TableSource};

/// A command, grouped by what it changes. The session carries out all but the first group.
#[derive(Clone, Debug)]
pub enum Command {
    App(AppCommand),
    Document(DocumentCommand),
    View(ViewCommand),
    Playback(PlaybackCommand),
}

/// A command about files, dialogs or the panels themselves.
#[derive(Clone, Debug)]
pub enum AppCommand {
    /// Opens the dialog that asks for a path.
    OpenDialog(DialogKind),
    /// Opens the system's file dialog.
    Browse(DialogKind),
    /// The answer of the system's file dialog.
    FilePicked(DialogKind, Option<PathBuf>),
    ConfirmDialog,
    CloseDialog,

    /// Opens a table, a project or a settings file.
    OpenPath(PathBuf),
    /// Opens a table or a project with the default settings.
    Open(TableSource),
    Load(Box<OpenRequest>),
    /// Reads the open table's file again with these options.
    Reread(ReadOptions),
    CancelLoad,
    /// Asks whether the columns of these names are really to be dropped.
    AskToDrop(Vec<String>),

    Save,
    CancelSave,
    /// Saves the project, and then carries out the command that was waiting for the save prompt.
    SaveThen(Box<AppCommand>),
    /// Gives up the unsaved work, and carries out the command that was waiting for the save prompt.
    DiscardThen(Box<AppCommand>),
    DiscardRecovery(Box<RecoveryFile>),
    CopyRows,
    CopyGroups,
    /// Copies the figure of the open dialog as an image.
    CopyFigure,
    Quit,

    Help,
    UseTheme(Theme),
    UseTool(Tool),
    FitView,
    /// Opens a tab of the bottom panel, or goes back to the timeline if it is open.
    ToggleTab(BottomTab),
    ShowTab(BottomTab),
    /// Opens the Rows tab with this list.
    ListRows(RowList),
    /// Opens the Find tab, with the cursor in its search field.
    Find,
    /// Puts the cursor in the field that labels the selection.
    StartNaming,
}

impl From<AppCommand> for Command {
    fn from(command: AppCommand) -> Self {
        Self::App(command)
    }
}

impl From<DocumentCommand> for Command {
    fn from(command: DocumentCommand) -> Self {
        Self::Document(command)
    }
}

impl From<ViewCommand> for Command {
    fn from(command: ViewCommand) -> Self {
        Self::View(command)
    }
}

impl From<PlaybackCommand> for Command {
    fn from(command: PlaybackCommand) -> Self {
        Self::Playback(command)
    }
}
