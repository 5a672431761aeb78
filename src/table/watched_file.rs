//! Tells when a file has been rewritten, so that old and new contents are never mixed.

use std::fs::{File, Metadata};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::util::error::{Error, Result};

/// A file's size, and when it was last changed. Autosaves store it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileStamp(Option<(u64, SystemTime)>);

impl FileStamp {
    /// The stamp of no file, or of a pipe.
    pub const NONE: Self = Self(None);

    pub fn of(path: &Path) -> Self {
        Self::from_metadata(path.metadata())
    }

    fn from_metadata(metadata: std::io::Result<Metadata>) -> Self {
        let file = metadata.ok().filter(Metadata::is_file);
        Self(file.and_then(|file| Some((file.len(), file.modified().ok()?))))
    }
}

/// A file that stays open to be read later. One that another file has replaced by name keeps its contents, and so
/// does not count as changed.
pub struct WatchedFile {
    pub file: File,
    /// As it was when the file was opened.
    pub stamp: FileStamp,
    path: PathBuf,
}

impl WatchedFile {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        Ok(Self { stamp: FileStamp::from_metadata(file.metadata()), file, path: path.into() })
    }

    pub fn has_changed(&self) -> bool {
        FileStamp::from_metadata(self.file.metadata()) != self.stamp
    }

    /// Fails if the file has changed. To be called after a read, before its result is used.
    pub fn check(&self) -> Result<()> {
        match self.has_changed() {
            true => Err(Error::read(&self.path, "it has changed since it was opened; open it again")),
            false => Ok(()),
        }
    }
}
