//! A network with its recipe, as one safetensors file. `docs/new-rows.md` describes it.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Map, Model};
use crate::features::{MissingPolicy, Recipe};
use crate::umap::Network;
use crate::util::error::{Error, Result};
use crate::util::files::{SourceFiles, atomic};

pub const NETWORK_EXTENSION: &str = "safetensors";
const NETWORK_FORMAT: u32 = 1;

/// What a network's file holds beside the weights.
#[derive(Serialize, Deserialize)]
struct Note<R> {
    format: u32,
    missing: MissingPolicy,
    recipe: R,
}

pub fn read(path: &Path) -> Result<Model> {
    let bytes = std::fs::read(path).map_err(|error| Error::read(path, error))?;
    let (network, note) = Network::from_safetensors(&bytes).map_err(|error| Error::read(path, error))?;
    let note = note.ok_or_else(|| {
        Error::read(path, "it has no recipe; save the network from the window, or with --save-network")
    })?;
    let damaged = |error| Error::read(path, format!("its recipe is damaged ({error})"));
    let Note { format, .. } = serde_json::from_str::<Note<serde::de::IgnoredAny>>(&note).map_err(damaged)?;
    if format > NETWORK_FORMAT {
        return Err(Error::read(
            path,
            format!("it is of format {format}; this umapscope reads up to {NETWORK_FORMAT}"),
        ));
    }
    let Note::<Recipe> { missing, recipe, .. } = serde_json::from_str(&note).map_err(damaged)?;
    match recipe.is_sound() {
        true => Ok(Model::Network(network, Arc::new(recipe), missing)),
        false => Err(Error::read(path, "its recipe is damaged")),
    }
}

impl Map {
    /// With its recipe, so that the file alone places rows.
    pub fn save_network(&self, path: &Path, sources: &SourceFiles) -> Result<()> {
        let (Some(network), Some(recipe)) = (&self.network, &self.recipe) else {
            return Err(Error::Setting("only a finished parametric map has a network".into()));
        };
        let note = Note { format: NETWORK_FORMAT, missing: self.missing(), recipe: &**recipe };
        let bytes = network
            .to_safetensors(Some(serde_json::to_string(&note).map_err(|error| Error::write(path, error))?))?;
        atomic::replace(path, sources, |out| Ok(out.write_all(&bytes)?))
    }
}
