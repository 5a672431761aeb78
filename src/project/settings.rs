//! The TOML file that `embed --config` replays.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::features::{ColumnSettings, RecipeSettings};
use crate::table::external_inputs::ExternalInputSettings;
use crate::table::{Role, read};
use crate::umap::Params;
use crate::util::error::{Error, Result};
use crate::util::files::{SourceFiles, atomic};

const VERSION: u32 = 1;

/// Everything between a file and its map. Any key may be left out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub version: u32,
    pub umap: Params,
    pub reading: read::ReadOptions,
    pub recipe: RecipeSettings,
    pub given: ExternalInputSettings,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            version: VERSION,
            umap: Params::default(),
            reading: read::ReadOptions::default(),
            recipe: RecipeSettings::default(),
            given: ExternalInputSettings::default(),
        }
    }
}

impl Settings {
    pub fn validate(&self) -> Result<()> {
        self.umap.validate()?;
        self.recipe.validate()
    }

    /// Whether the recipe names the target as a feature too.
    pub fn keeps_target(&self) -> bool {
        let Some(target) = &self.given.target else { return false };
        let is_feature = |column: &&ColumnSettings| column.role == Some(Role::Feature);
        let spelled_out = self.recipe.columns.iter().filter(is_feature).map(|column| &column.name);
        self.recipe.only.iter().flatten().chain(spelled_out).any(|name| name == target)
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

    pub fn save(&self, path: &Path, sources: &SourceFiles) -> Result<()> {
        if let Some(lacking) = self.given.paths().find(|given| !given.exists()) {
            let reason = format!(
                "the map was given {}, which is not there; a project keeps a copy, and settings cannot",
                lacking.display()
            );
            return Err(Error::write(path, reason));
        }
        let mut settings = self.clone();
        // A relative path in the file is taken from the file's folder, not from the working one.
        for own in settings.paths_mut() {
            *own = std::path::absolute(&own)?;
        }
        let text = toml::to_string(&settings).map_err(|error| Error::write(path, error))?;
        atomic::replace(path, sources, |out| Ok(out.write_all(text.as_bytes())?))
    }
}
