//! A request to open a file.

use std::path::{Path, PathBuf};

use crate::project::{RecoveryFile, Settings};
use crate::table::read::TableSource;

/// A file, and the settings that it is to be opened with.
#[derive(Clone, Debug)]
pub struct OpenRequest {
    pub source: TableSource,
    pub settings: Settings,
    /// Unsaved work on it, to be recovered.
    pub orphan: Option<RecoveryFile>,
    /// Where the file was, if the user has had to point to its new place.
    pub moved_from: Option<TableSource>,
}

impl OpenRequest {
    pub fn new(source: TableSource, settings: Settings) -> Self {
        Self { source, settings, orphan: None, moved_from: None }
    }

    pub fn of_orphan(orphan: RecoveryFile) -> Self {
        let settings = Settings { reading: orphan.reading().clone(), ..Settings::default() };
        Self { source: orphan.source(), settings, orphan: Some(orphan), moved_from: None }
    }

    /// The file that the user may have to point to: one that is not there, or else the table of an autosave.
    pub fn file_to_locate(&self) -> Option<&Path> {
        let table = if let TableSource::File(path) = &self.source { Some(path) } else { None };
        let missing = table.into_iter().chain(&self.settings.reading.metadata).find(|path| !path.exists());
        missing.or(table.filter(|_| self.orphan.is_some())).map(PathBuf::as_path)
    }

    /// The same request, with `path` in place of `file_to_locate`.
    pub fn located_at(mut self, path: PathBuf) -> Self {
        let metadata = self.settings.reading.metadata.as_deref();
        if metadata.is_some() && self.file_to_locate() == metadata {
            self.settings.reading.metadata = Some(path);
        } else {
            let old = std::mem::replace(&mut self.source, TableSource::File(path));
            self.moved_from.get_or_insert(old);
        }
        self
    }
}
