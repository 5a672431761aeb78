//! The TOML file that `embed --config` replays.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::table::given::NamedGiven;
use crate::table::read;
use crate::table::recipe::NamedChoices;
use crate::table::write::atomic;
use crate::umap::Params;

const VERSION: u32 = 1;

/// Everything between a file and its map. Any key may be left out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub version: u32,
    pub umap: Params,
    pub reading: read::Options,
    pub recipe: NamedChoices,
    pub given: NamedGiven,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            version: VERSION,
            umap: Params::default(),
            reading: read::Options::default(),
            recipe: NamedChoices::default(),
            given: NamedGiven::default(),
        }
    }
}

impl Settings {
    pub fn validate(&self) -> Result<()> {
        self.umap.validate()?;
        self.recipe.validate()
    }

    fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        [&mut self.reading.metadata, &mut self.given.neighbors, &mut self.given.start].into_iter().flatten()
    }

    pub fn load(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).map_err(|error| Error::read(path, error))?;
        let table: toml::Table = toml::from_str(&text).map_err(|error| Error::read(path, error))?;
        if let Some(version) =
            table.get("version").and_then(toml::Value::as_integer).filter(|&version| version > VERSION.into())
        {
            return Err(Error::read(
                path,
                format!("it is of version {version}, from a newer umapscope; this one reads up to {VERSION}"),
            ));
        }
        let mut settings: Self = toml::from_str(&text).map_err(|error| Error::read(path, error))?;
        settings.paths_mut().for_each(|own| *own = path.with_file_name("").join(&own));
        Ok(settings)
    }

    /// Never replaces one of `inputs`.
    pub fn save(&self, path: &Path, inputs: &[PathBuf]) -> Result<()> {
        let mut settings = self.clone();
        // A relative path in the file is taken from the file's folder, not from the working one.
        for own in settings.paths_mut() {
            *own = std::path::absolute(&own)?;
        }
        let text = toml::to_string(&settings).map_err(|error| Error::write(path, error))?;
        atomic::replace(path, inputs, |out| Ok(out.write_all(text.as_bytes())?))
    }
}
