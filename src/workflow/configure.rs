//! From `Settings`, which name columns and files, to a `RunConfig` for one table, and back.

use std::path::Path;

use crate::project::{self, RunConfig, Settings};
use crate::table::Table;
use crate::table::external_inputs::ExternalInputSettings;
use crate::table::read::ReadOptions;
use crate::umap::external::ExternalInputs;
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;

pub struct Configured {
    pub config: RunConfig,
    /// One error for each setting that could not be applied, such as a column that the table lacks. All other
    /// settings are in `config`.
    pub problems: Vec<Error>,
}

/// The settings that flags are laid over: those of the settings file, else those of `file` if it is a project, else
/// the defaults.
pub fn base_settings(settings_file: Option<&Path>, file: Option<&Path>) -> Result<Settings> {
    match (settings_file, file) {
        (Some(settings_file), _) => Settings::load(settings_file),
        (None, Some(file)) if project::is_project(file) => project::settings_in(file),
        (None, _) => Ok(Settings::default()),
    }
}

/// Applies `settings` to a table, and reads the target, neighbour lists and initial positions that they name. Those that they do not
/// name are taken from `inherited`. `labelled` is `table` with its label columns, which can be the target.
///
/// Fails only if it is cancelled.
pub fn configure(
    table: &Table,
    labelled: &Table,
    settings: &Settings,
    inherited: ExternalInputs,
    monitor: &dyn Monitor,
) -> Result<Configured> {
    let (recipe, mut problems) =
        settings.recipe.without(&settings.reading.drop).resolve_where_possible(table);

    // Each input is read alone, so that one bad file does not cost the others.
    let ExternalInputSettings { target, target_metric, neighbors, start } = settings.external.clone();
    let parts = [
        ExternalInputSettings { target, target_metric, ..Default::default() },
        ExternalInputSettings { neighbors, ..Default::default() },
        ExternalInputSettings { start, ..Default::default() },
    ];
    let mut external = inherited.clone();
    for part in parts {
        match part.read(labelled, external.clone(), monitor) {
            Ok(read) => external = read,
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Err(error) => problems.push(error),
        }
    }

    let mut config = RunConfig::new(settings.umap.clone(), recipe);
    // `set_external_inputs` gives an outgoing target its role as a feature back, so that target is put in first. An
    // unchanged target is left out, or the call would see no change and leave it among the features.
    config.external.target = inherited.target.filter(|old| Some(old) != external.target.as_ref());
    let stays_a_feature =
        external.target.as_ref().is_some_and(|target| settings.keeps_as_feature(&target.name));
    if let Some(note) = config.set_external_inputs(external, table, stays_a_feature) {
        monitor.warn(note);
    }
    Ok(Configured { config, problems })
}

/// The settings that give `config` again, when `table`'s file is read with `reading`.
pub fn settings_of(config: &RunConfig, table: &Table, reading: &ReadOptions) -> Settings {
    Settings {
        umap: config.params.clone(),
        reading: reading.clone(),
        recipe: config.recipe.to_settings(table),
        external: config.external.to_settings(),
        ..Settings::default()
    }
}
