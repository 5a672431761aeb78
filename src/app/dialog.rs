//! Asking for a path. It can always be typed, since a system may have no file dialog.

use std::path::{Path, PathBuf};

use egui::{Align, Layout, RichText, Ui};

use super::command::Command;
use super::session::Session;
use super::{panels, style};
use crate::choice::Choice;
use crate::error::Result;
use crate::table::Column;
use crate::table::write::{Format, atomic};
use crate::text::{counted, grouped};

const TABLE_EXTENSIONS: &[&str] = &[
    "csv", "tsv", "tab", "txt", "gz", "parquet", "arrow", "feather", "ipc", "json", "jsonl", "ndjson",
    "xlsx", "xlsm", "xlsb", "xls", "ods", "npy", "npz", "h5ad",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Open,
    Metadata,
    Export,
    ExportFindings,
    SaveSettings,
    LoadSettings,
}

impl Purpose {
    fn writes(self) -> bool {
        matches!(self, Self::Export | Self::ExportFindings | Self::SaveSettings)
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
        dialog = match self {
            Self::Open | Self::Metadata => {
                dialog.add_filter("Tables and matrices", TABLE_EXTENSIONS).add_filter("All files", &["*"])
            }
            Self::Export => dialog.add_filter(
                "Tables and matrices",
                &Format::ALL.iter().map(|format| format.name()).collect::<Vec<_>>(),
            ),
            Self::ExportFindings => dialog.add_filter("CSV", &["csv"]),
            Self::SaveSettings | Self::LoadSettings => dialog.add_filter("Settings", &["toml"]),
        };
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
    let text = text.strip_prefix("file://").unwrap_or(text);
    text.strip_prefix("~/")
        .and_then(|rest| Some(std::env::home_dir()?.join(rest)))
        .unwrap_or_else(|| text.into())
}

pub struct Dialog {
    pub purpose: Purpose,
    text: String,
    pub only_selection: bool,
    pub keep_vectors: bool,
    /// The text that was last checked, and whether writing there would replace a file.
    checked: Option<(String, Result<bool>)>,
}

impl Dialog {
    /// `None` if there is nothing to do it to.
    pub fn new(purpose: Purpose, session: Option<&Session>) -> Option<Self> {
        let mut dialog =
            Self { purpose, text: String::new(), only_selection: false, keep_vectors: false, checked: None };
        if purpose.writes() {
            let session =
                session.filter(|session| purpose != Purpose::Export || session.picture.is_some())?;
            let source = session
                .table
                .sources
                .first()
                .cloned()
                .unwrap_or_else(|| session.table.name.to_lowercase().into());
            let stem = source.with_extension("");
            let stem = if source.extension().is_some_and(|extension| extension == "gz") {
                stem.with_extension("")
            } else {
                stem
            };
            let suggested = PathBuf::from(format!(
                "{}_{}",
                stem.display(),
                match purpose {
                    Purpose::Export => "umap.csv",
                    Purpose::ExportFindings => "findings.csv",
                    _ => "umap.toml",
                }
            ));
            dialog.set_path(&std::path::absolute(&suggested).unwrap_or(suggested));
            dialog.only_selection = session.selection.count() > 0;
        }
        Some(dialog)
    }

    pub fn path(&self) -> PathBuf {
        typed_path(&self.text)
    }

    pub fn set_path(&mut self, path: &Path) {
        self.text = path.display().to_string();
    }

    pub fn ui(&mut self, egui: &egui::Context, session: Option<&Session>, commands: &mut Vec<Command>) {
        let (title, verb) = match self.purpose {
            Purpose::Open => ("Open a table", "Open"),
            Purpose::Metadata => ("Add metadata", "Add"),
            Purpose::Export => ("Export the map", "Export"),
            Purpose::ExportFindings => ("Export the findings as CSV", "Export"),
            Purpose::SaveSettings => ("Save settings", "Save"),
            Purpose::LoadSettings => ("Load settings", "Load"),
        };
        let modal = style::modal(egui, title, |ui| {
            if let (Purpose::Export, Some(session)) = (self.purpose, session) {
                self.export_options_ui(ui, session, commands);
            }
            let entered = panels::path_ui(ui, &mut self.text, self.checked.is_none(), self.purpose, commands);
            let verdict = self.check(session);
            match &verdict {
                Err(error) => drop(ui.colored_label(ui.visuals().error_fg_color, style::sentence(error))),
                Ok(true) => drop(ui.colored_label(
                    ui.visuals().warn_fg_color,
                    "A file of this name exists, and will be replaced.",
                )),
                Ok(false) => {}
            }
            if self.purpose == Purpose::Open {
                panels::samples_ui(ui, commands);
            }
            ui.add_space(8.0);
            ui.allocate_ui_with_layout(
                [ui.available_width(), 26.0].into(),
                Layout::right_to_left(Align::Center),
                |ui| {
                    let (is_ready, replaces) =
                        (verdict.is_ok() && !self.text.trim().is_empty(), matches!(verdict, Ok(true)));
                    // Replacing a file takes a click, not a habitual Enter.
                    if ui
                        .add_enabled(is_ready, style::primary_button(if replaces { "Replace" } else { verb }))
                        .clicked()
                        || (entered && is_ready && !replaces)
                    {
                        commands.push(Command::Confirm);
                    }
                    Command::CloseDialog.button_ui(ui, commands);
                },
            );
        });
        if modal.should_close() {
            commands.push(Command::CloseDialog);
        }
    }

    /// Looks at the disk only when the text has changed.
    fn check(&mut self, session: Option<&Session>) -> Result<bool> {
        if let Some((_, verdict)) = self.checked.as_ref().filter(|(text, _)| *text == self.text) {
            return verdict.clone();
        }
        let path = self.path();
        let verdict = match session {
            Some(session) if self.purpose.writes() && !self.text.trim().is_empty() => {
                atomic::check_target(&path, &session.table.sources)
                    .and_then(|()| {
                        if self.purpose == Purpose::Export { Format::of(&path).map(drop) } else { Ok(()) }
                    })
                    .map(|()| path.exists())
            }
            _ => Ok(false),
        };
        self.checked = Some((self.text.clone(), verdict.clone()));
        verdict
    }

    fn export_options_ui(&mut self, ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
        let (format, selected) = (Format::of(&self.path()).ok(), session.selection.count());
        ui.horizontal(|ui| {
            ui.radio_value(
                &mut self.only_selection,
                false,
                format!("All {}", counted(session.table.rows, "row")),
            );
            ui.add_enabled_ui(selected > 0, |ui| {
                ui.radio_value(
                    &mut self.only_selection,
                    true,
                    format!("The selection ({})", grouped(selected)),
                )
            });
        });
        ui.horizontal(|ui| {
            for &option in Format::ALL {
                if ui.selectable_label(format == Some(option), format!(".{option}")).clicked() {
                    self.set_path(&self.path().with_extension(option.name()));
                }
            }
            style::hint_ui(
                ui,
                if format == Some(Format::Npy) {
                    "The coordinates alone."
                } else {
                    "The table's columns, then umap_1 and umap_2."
                },
            );
        });
        if format != Some(Format::Npy) && session.table.columns.iter().any(Column::is_bulky) {
            ui.checkbox(&mut self.keep_vectors, "Include vectors and matrices");
        }
        let (shown, epochs) = (session.run.playhead.round() as usize, session.run.reach().1);
        if shown < epochs || !session.is_settled() {
            ui.horizontal(|ui| {
                ui.label(
                    RichText::new(format!("The map is unfinished, and is exported as shown: epoch {shown}."))
                        .color(ui.visuals().warn_fg_color),
                );
                let skip = ui.button("Go to the last epoch");
                Command::SkipToEnd.attach(skip, commands);
            });
        }
        ui.add_space(4.0);
    }
}
