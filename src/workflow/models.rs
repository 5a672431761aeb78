//! Finds the pretrained models that a map lacks, and downloads them.

use crate::features::{Recipe, RecipeConfig};
use crate::pretrained::{self, Download};
use crate::table::Table;
use crate::util::capacity::format_bytes;
use crate::util::error::Result;
use crate::util::progress::Monitor;

/// A model that is not on this computer.
#[derive(Clone, Debug, PartialEq)]
pub struct MissingModel {
    pub name: String,
    /// The revision that an existing map was made with. `None` stands for the newest.
    pub revision: Option<String>,
}

impl MissingModel {
    fn if_missing(name: &str, revision: Option<&str>) -> Option<Self> {
        (!pretrained::is_available(name, revision))
            .then(|| Self { name: name.into(), revision: revision.map(Into::into) })
    }

    /// Downloads the model, after giving `announce` a sentence with its size.
    pub fn download(&self, announce: impl Fn(&str), monitor: &dyn Monitor) -> Result<()> {
        let download = Download::plan(&self.name, self.revision.as_deref())?;
        announce(&format!("Downloading {} ({}).", self.name, format_bytes(download.bytes() as f64)));
        download.run(monitor)
    }
}

/// The models that must be downloaded before `config` can make a map of `table`.
pub fn models_missing_to_fit(table: &Table, config: &RecipeConfig) -> Vec<MissingModel> {
    let missing_for = |index: usize| {
        let name = config.model_for(config.columns[index].kind)?;
        table.columns[index]
            .embeddings
            .own(Some(name))
            .is_none()
            .then(|| MissingModel::if_missing(name, None))?
    };
    without_repeats(config.features().filter_map(missing_for))
}

/// The models that must be downloaded before `recipe` can take new rows.
pub fn models_missing_to_transform(recipe: &Recipe) -> Vec<MissingModel> {
    let models = recipe.embedders().filter_map(|(_, embedder)| embedder.model());
    without_repeats(models.filter_map(|model| MissingModel::if_missing(&model.name, Some(&model.revision))))
}

fn without_repeats(models: impl Iterator<Item = MissingModel>) -> Vec<MissingModel> {
    let mut distinct = Vec::new();
    for model in models {
        if !distinct.contains(&model) {
            distinct.push(model);
        }
    }
    distinct
}
