//! The preferences that the window keeps between launches: its theme and the recently opened files.

use std::io::Write;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::util::error::{Error, Result};
use crate::util::files::{SourceFiles, atomic};

const FILE_NAME: &str = "preferences.toml";
const MAX_RECENT_FILES: usize = 8;

/// The folder for preferences and autosaves. `None` if the user has no home directory.
pub fn state_folder() -> Option<PathBuf> {
    let folders = etcetera::base_strategy::choose_native_strategy().ok()?;
    Some(folders.state_dir().unwrap_or_else(|| folders.data_dir()).join("umapscope"))
}

/// The window's colour theme.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Theme {
    #[default]
    System,
    Light,
    Dark,
}

/// The contents of `preferences.toml` in the state folder.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub theme: Theme,
    /// The recently opened or saved files, newest first.
    pub recent: Vec<PathBuf>,
}

impl Preferences {
    /// Reads the preferences in `folder`, or returns the defaults if they are missing or damaged.
    pub fn load(folder: &Path) -> Self {
        std::fs::read_to_string(folder.join(FILE_NAME))
            .ok()
            .and_then(|text| toml::from_str(&text).ok())
            .unwrap_or_default()
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        let path = folder.join(FILE_NAME);
        let text = toml::to_string(self).map_err(|error| Error::write(&path, error))?;
        std::fs::create_dir_all(folder).map_err(|error| Error::write(&path, error))?;
        atomic::replace(&path, &SourceFiles::private(), |out| Ok(out.write_all(text.as_bytes())?))
    }

    /// Puts `path` at the top of the recent files.
    pub fn add_recent_file(&mut self, path: &Path) {
        // A path that is not valid Unicode is skipped, because TOML cannot hold it.
        if let Some(path) = std::path::absolute(path).ok().filter(|path| path.to_str().is_some()) {
            self.recent.retain(|other| *other != path);
            self.recent.insert(0, path);
            self.recent.truncate(MAX_RECENT_FILES);
        }
    }
}
