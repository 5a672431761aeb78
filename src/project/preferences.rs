//! What the window remembers from one start to the next.

use std::io::Write;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::util::error::{Error, Result};
use crate::util::files::{SourceFiles, atomic};

const FILE: &str = "preferences.toml";
const RECENT_FILES: usize = 8;

/// For preferences and autosaves. `None` if the user has no home.
pub fn state_folder() -> Option<PathBuf> {
    let folders = etcetera::base_strategy::choose_native_strategy().ok()?;
    Some(folders.state_dir().unwrap_or_else(|| folders.data_dir()).join("umapscope"))
}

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

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub theme: Theme,
    /// The newest first.
    pub recent: Vec<PathBuf>,
}

impl Preferences {
    /// The defaults, if there are none that can be read.
    pub fn load(folder: &Path) -> Self {
        std::fs::read_to_string(folder.join(FILE))
            .ok()
            .and_then(|text| toml::from_str(&text).ok())
            .unwrap_or_default()
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        let path = folder.join(FILE);
        let text = toml::to_string(self).map_err(|error| Error::write(&path, error))?;
        std::fs::create_dir_all(folder).map_err(|error| Error::write(&path, error))?;
        atomic::replace(&path, &SourceFiles::private(), |out| Ok(out.write_all(text.as_bytes())?))
    }

    pub fn note_file(&mut self, path: &Path) {
        // TOML holds only Unicode.
        if let Some(path) = std::path::absolute(path).ok().filter(|path| path.to_str().is_some()) {
            self.recent.retain(|other| *other != path);
            self.recent.insert(0, path);
            self.recent.truncate(RECENT_FILES);
        }
    }
}
