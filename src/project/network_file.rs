//! Reads and writes a parametric map's network, with its fitted recipe, as one safetensors file.
//! `docs/new-rows.md` describes the format.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use safetensors::SafeTensors;
use serde::de::IgnoredAny;

use super::file::{NetworkMetadata, StoredRecipe};
use super::{Map, Model};
use crate::table::archive::embeddings::tfidf_entry;
use crate::tfidf::TfIdf;
use crate::umap::Network;
use crate::util::error::{Error, Result};
use crate::util::files::{SourceFiles, atomic};

/// The extension of a network file's name.
pub const NETWORK_EXTENSION: &str = "safetensors";
/// The format that is written, and the newest that can be read.
const NETWORK_FORMAT: u32 = 2;

/// Reads a file that `Map::save_network` wrote.
pub fn read(path: &Path) -> Result<Model> {
    let bytes = std::fs::read(path).map_err(|error| Error::read(path, error))?;
    let (network, json) = Network::from_safetensors(&bytes).map_err(|error| Error::read(path, error))?;
    let json = json.ok_or_else(|| {
        Error::read(path, "it has no recipe; save the network from the window, or with --save-network")
    })?;
    let damaged = |error| Error::read(path, format!("its recipe is damaged ({error})"));
    // The format is read on its own first, because the recipe of a newer format may not parse.
    let format = serde_json::from_str::<NetworkMetadata<IgnoredAny>>(&json).map_err(damaged)?.format;
    if format > NETWORK_FORMAT {
        return Err(Error::read(
            path,
            format!("it is of format {format}; this umapscope reads up to {NETWORK_FORMAT}"),
        ));
    }
    let metadata: NetworkMetadata<StoredRecipe> = serde_json::from_str(&json).map_err(damaged)?;
    let read_tfidf = |name: &str| {
        let tensors = SafeTensors::deserialize(&bytes).ok()?;
        TfIdf::from_bytes(tensors.tensor(name).ok()?.data()).map(Arc::new)
    };
    let recipe =
        metadata.recipe.restore(&read_tfidf).ok_or_else(|| Error::read(path, "its recipe is damaged"))?;
    Ok(Model::Network(network, Arc::new(recipe), metadata.missing))
}

impl Map {
    /// Saves the map's network with its recipe, so that the file alone can place new rows. Refuses to replace
    /// one of `sources`.
    pub fn save_network(&self, path: &Path, sources: &SourceFiles) -> Result<()> {
        let (Some(network), Some(recipe)) = (&self.network, &self.recipe) else {
            return Err(Error::Setting("only a finished parametric map has a network".into()));
        };
        let metadata = NetworkMetadata {
            format: NETWORK_FORMAT,
            missing: self.missing(),
            recipe: StoredRecipe::new(recipe),
        };
        let json = serde_json::to_string(&metadata).map_err(|error| Error::write(path, error))?;
        // Two columns with the same texts share a vocabulary.
        let vocabularies: BTreeMap<_, _> =
            recipe.vocabularies().map(|tfidf| (tfidf_entry(tfidf), tfidf.to_bytes())).collect();
        let bytes = network.to_safetensors(Some(json), &Vec::from_iter(vocabularies))?;
        atomic::replace(path, sources, |out| Ok(out.write_all(&bytes)?))
    }
}
