//! Asking for a path. It can always be typed, since a system may have no file dialog.

mod export;
mod figure;

use std::path::{Path, PathBuf};

use egui::Ui;

pub use self::export::ExportOptions;
use self::figure::FigureOptions;
use super::command::{AppCommand, Command, CommandUi};
use super::{panels, style};
use crate::figure::FigureFormat;
use crate::project::{self, OutputKind, Preferences, Project};
use crate::session::Session;
use crate::table::FileStamp;
use crate::table::write::ExportFormat;
use crate::util::choice::Choice;
use crate::util::error::Result;
use crate::util::files::atomic;
use crate::workflow::figure::default_title;

const TABLE_EXTENSIONS: &[&str] = &[
    "csv", "tsv", "tab", "txt", "gz", "parquet", "arrow", "feather", "ipc", "json", "jsonl", "ndjson",
    "xlsx", "xlsm", "xlsb", "xls", "ods", "npy", "npz", "h5ad",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DialogKind {
    Open,
    /// The new place of a file that could not be opened.
    Locate,
    Metadata,
    AddRows,
    Neighbors,
    Start,
    Export,
    /// By its place among the added tables.
    ExportAdded(usize),
    SaveNetwork,
    ExportFindings,
    Figure,
    SaveProject,
    SaveSettings,
    LoadSettings,
}

impl DialogKind {
    /// `None` if the file is read.
    fn output_kind(self) -> Option<OutputKind> {
        match self {
            Self::Open
            | Self::Locate
            | Self::Metadata
            | Self::LoadSettings
            | Self::AddRows
            | Self::Neighbors
            | Self::Start => None,
            Self::Export | Self::ExportAdded(_) => Some(OutputKind::Map),
            Self::SaveNetwork => Some(OutputKind::Network),
            Self::ExportFindings => Some(OutputKind::Findings),
            Self::Figure => Some(OutputKind::Figure),
            Self::SaveProject => Some(OutputKind::Project),
            Self::SaveSettings => Some(OutputKind::Settings),
        }
    }

    fn writes(self) -> bool {
        self.output_kind().is_some()
    }

    /// The usual one first.
    fn extensions(self) -> Vec<&'static str> {
        match self {
            Self::Open | Self::Locate => [TABLE_EXTENSIONS, &[project::EXTENSION]].concat(),
            Self::Metadata | Self::AddRows | Self::Start => TABLE_EXTENSIONS.into(),
            Self::Neighbors => vec!["npz"],
            Self::SaveNetwork => vec![project::NETWORK_EXTENSION],
            Self::Export | Self::ExportAdded(_) => {
                ExportFormat::ALL.iter().map(|format| format.name()).collect()
            }
            Self::ExportFindings => vec!["csv"],
            Self::Figure => FigureFormat::ALL.iter().map(|format| format.name()).collect(),
            Self::SaveProject => vec![project::EXTENSION],
            Self::SaveSettings | Self::LoadSettings => vec!["toml"],
        }
    }

    /// Must be called on the main thread, and awaited on another.
    pub fn choose_file(
        self,
        suggested: PathBuf,
    ) -> std::pin::Pin<Box<dyn Future<Output = Option<PathBuf>> + Send>> {
        let mut dialog = rfd::AsyncFileDialog::new();
        if let Some(folder) = suggested.parent().filter(|folder| folder.is_dir()) {
            dialog = dialog.set_directory(folder);
        }
        // macOS merges all filters into one and has no wildcard, so any filter would lock other files out.
        if !cfg!(target_os = "macos") {
            dialog = dialog.add_filter("Files that fit", &self.extensions()).add_filter("All files", &["*"]);
        }
        if self.writes() {
            let chosen =
                dialog.set_file_name(suggested.file_name().unwrap_or_default().to_string_lossy()).save_file();
            Box::pin(async { chosen.await.map(PathBuf::from) })
        } else {
            let chosen = dialog.pick_file();
            Box::pin(async { chosen.await.map(PathBuf::from) })
        }
    }
}

/// A typed or pasted path, without the quotes, "~" or "file://" that it may come with.
pub fn typed_path(text: &str) -> PathBuf {
    let text = text.trim().trim_matches(['"', '\'']);
    let url = url::Url::parse(text).ok().filter(|url| url.scheme() == "file");
    if let Some(path) = url.and_then(|url| url.to_file_path().ok()) {
        return path;
    }
    text.strip_prefix("~/")
        .and_then(|rest| Some(std::env::home_dir()?.join(rest)))
        .unwrap_or_else(|| text.into())
}

pub struct Dialog {
    pub kind: DialogKind,
    text: String,
    pub export: ExportOptions,
    pub figure: FigureOptions,
    /// The text that was last checked, and a warning if writing there would replace a file.
    checked: Option<(String, Result<Option<String>>)>,
    /// The stamp of the existing file that the user was warned of.
    pub stamp: FileStamp,
}

impl Dialog {
    /// `None` if there is nothing to do it to.
    pub fn new(kind: DialogKind, session: Option<&Session>, raw_text: bool) -> Option<Self> {
        let mut dialog = Self {
            kind,
            text: String::new(),
            export: ExportOptions { raw_text, ..ExportOptions::default() },
            figure: FigureOptions::new(
                session.map(|session| default_title(&session.document, session.table())).unwrap_or_default(),
            ),
            checked: None,
            stamp: FileStamp::NONE,
        };
        if kind.writes() {
            let needs_map = matches!(kind, DialogKind::Export | DialogKind::Figure);
            let session = session.filter(|session| !needs_map || session.frame().is_some())?;
            let source = session.autosaver.project_path().or(session
                .table()
                .sources
                .paths
                .first()
                .map(PathBuf::as_path));
            let source =
                source.map(Path::to_owned).unwrap_or_else(|| session.table().name.to_lowercase().into());
            let stem = source.with_extension("");
            let is_packed = crate::util::extension::of(&source) == "gz";
            let stem = if is_packed { stem.with_extension("") } else { stem };
            let suffix = match kind {
                DialogKind::SaveProject => "",
                DialogKind::ExportFindings => "_findings",
                DialogKind::ExportAdded(_) => "_added",
                _ => "_umap",
            };
            let suggested = PathBuf::from(format!("{}{suffix}.{}", stem.display(), kind.extensions()[0]));
            let is_taken = kind == DialogKind::SaveProject
                && Project::has_changed(&suggested, session.autosaver.file_stamp());
            let suggested = if is_taken { atomic::unused_name(&suggested) } else { suggested };
            dialog.set_path(&std::path::absolute(&suggested).unwrap_or(suggested));
            // Those who have labelled rows want them all, though the last group is still selected.
            dialog.export.only_selection =
                session.selection().count() > 0 && session.document.labels.is_empty();
        }
        Some(dialog)
    }

    pub fn path(&self) -> PathBuf {
        typed_path(&self.text)
    }

    pub fn set_path(&mut self, path: &Path) {
        self.text = path.display().to_string();
    }

    pub fn ui(
        &mut self,
        egui: &egui::Context,
        session: Option<&Session>,
        preferences: &Preferences,
        commands: &mut Vec<Command>,
    ) {
        let (title, verb) = match self.kind {
            DialogKind::Open => ("Open a table or a project", "Open"),
            DialogKind::Locate => ("Where is the file now?", "Open"),
            DialogKind::Figure => ("Make a figure", "Write"),
            DialogKind::SaveProject => ("Save the project", "Save it"),
            DialogKind::Metadata => ("Add metadata", "Add"),
            DialogKind::AddRows => ("Add rows to the map", "Place them"),
            DialogKind::Neighbors => ("Use neighbours that were found elsewhere", "Use them"),
            DialogKind::Start => ("Start from given coordinates", "Use them"),
            DialogKind::ExportAdded(_) => ("Export the added rows", "Export"),
            DialogKind::SaveNetwork => ("Save the network", "Save it"),
            DialogKind::Export => ("Export the map", "Export"),
            DialogKind::ExportFindings => ("Export the findings as CSV", "Export"),
            DialogKind::SaveSettings => ("Save settings", "Save"),
            DialogKind::LoadSettings => ("Load settings", "Load"),
        };
        let modal = style::modal(egui, title, |ui| {
            match (self.kind, session, self.path()) {
                (DialogKind::Export, Some(session), path) => {
                    self.export.ui(ui, &path, session, commands);
                    self.formats_ui(ui);
                }
                (DialogKind::Figure, Some(session), path) => {
                    self.figure.ui(
                        ui,
                        session,
                        FigureFormat::from_path(&path).ok() == Some(FigureFormat::Svg),
                    );
                    export::unfinished_ui(ui, session, commands);
                    self.formats_ui(ui);
                }
                (DialogKind::ExportAdded(_), ..) => self.formats_ui(ui),
                (DialogKind::AddRows, ..) => {
                    style::hint_ui(ui, "The table needs the columns that are features here, in any order.")
                }
                (DialogKind::SaveProject, ..) => {
                    style::hint_ui(ui, "One file with a copy of the data, and your maps, labels and view.")
                }
                _ => {}
            }
            let entered = panels::path_ui(ui, &mut self.text, self.checked.is_none(), self.kind, commands);
            let verdict = self.check(session);
            match &verdict {
                Err(error) => style::error_ui(ui, error),
                Ok(Some(warning)) => drop(ui.colored_label(ui.visuals().warn_fg_color, warning)),
                Ok(None) => {}
            }
            if self.kind == DialogKind::Open {
                panels::recent_ui(ui, preferences, commands);
                panels::samples_ui(ui, commands);
            }
            style::buttons_ui(ui, |ui| {
                let (is_ready, replaces) =
                    (verdict.is_ok() && !self.text.trim().is_empty(), matches!(verdict, Ok(Some(_))));
                // Replacing a file takes a click, not a habitual Enter.
                if ui
                    .add_enabled(is_ready, style::primary_button(if replaces { "Replace" } else { verb }))
                    .clicked()
                    || (entered && is_ready && !replaces)
                {
                    commands.push(AppCommand::ConfirmDialog.into());
                }
                AppCommand::CloseDialog.button_ui(ui, commands);
            });
        });
        if modal.should_close() {
            commands.push(AppCommand::CloseDialog.into());
        }
    }

    /// Looks at the disk only when the text has changed.
    fn check(&mut self, session: Option<&Session>) -> Result<Option<String>> {
        if let Some((_, verdict)) = self.checked.as_ref().filter(|(text, _)| *text == self.text) {
            return verdict.clone();
        }
        let path = self.path();
        self.stamp = FileStamp::of(&path);
        let verdict = match (session, self.kind.output_kind()) {
            (Some(session), Some(kind)) if !self.text.trim().is_empty() => check_output(kind, &path, session),
            _ => Ok(None),
        };
        self.checked = Some((self.text.clone(), verdict.clone()));
        verdict
    }

    fn formats_ui(&mut self, ui: &mut Ui) {
        let (path, extensions) = (self.path(), self.kind.extensions());
        ui.horizontal(|ui| {
            for extension in extensions {
                let is_chosen = crate::util::extension::of(&path) == extension;
                if ui.selectable_label(is_chosen, format!(".{extension}")).clicked() {
                    self.set_path(&path.with_extension(extension));
                }
            }
        });
    }
}

/// A warning, if writing to `path` would replace a file.
fn check_output(kind: OutputKind, path: &Path, session: &Session) -> Result<Option<String>> {
    session.input_files(kind == OutputKind::Project).check_output(kind, path)?;
    let is_another_project =
        kind == OutputKind::Project && Project::has_changed(path, session.autosaver.file_stamp());
    Ok(match is_another_project.then(|| project::user_work_in(path)).flatten() {
        Some(work) => Some(format!("A project of this name holds {work}, and will be replaced.")),
        None => path.exists().then(|| "A file of this name exists, and will be replaced.".into()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_url_becomes_this_systems_path() {
        let cases = if cfg!(windows) {
            [
                ("file:///C:/my%20data/a.csv", r"C:\my data\a.csv"),
                ("file://server/b/a.csv", r"\\server\b\a.csv"),
            ]
        } else {
            [("file:///my%20data/a.csv", "/my data/a.csv"), ("file://localhost/b/a.csv", "/b/a.csv")]
        };
        for (typed, path) in cases.into_iter().chain([(r#""C:\a%20.csv""#, r"C:\a%20.csv")]) {
            assert_eq!(typed_path(typed), Path::new(path));
        }
    }
}
