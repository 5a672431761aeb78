//! Edits of the settings of the subset on show.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::ChangeKind;
use crate::analysis::Filter;
use crate::features::RecipeConfig;
use crate::project::{RunConfig, Settings};
use crate::session::runner::ConfigChange;
use crate::session::{OpenRequest, Session};
use crate::table::external_inputs::ExternalInputSettings;
use crate::umap::Params;
use crate::umap::external::ExternalInputs;
use crate::util::files::atomic::is_same_destination;
use crate::workflow::{self, Configured};

/// What is left for the front to do after `Session::apply_settings`.
pub enum SettingsFollowUp {
    Nothing,
    /// The settings drop these columns. That cannot be undone, so the user is asked first.
    ConfirmDrop(Vec<String>),
    /// The settings read the file in another way, so they were not applied. This request applies them.
    Reopen(Box<OpenRequest>),
}

impl Session {
    pub(super) fn set_params(&mut self, params: Params) {
        self.record_gesture("the parameters", ChangeKind::Maps);
        self.document.shown_mut().config = Arc::new(self.document.config().with_params(params.reconciled()));
        self.runner.request_retune();
    }

    pub(super) fn set_recipe(&mut self, recipe: RecipeConfig) {
        self.record_gesture("the recipe", ChangeKind::Maps);
        let changes_features = !recipe.same_features(self.recipe());
        self.replace_config(RunConfig { recipe, ..RunConfig::clone(self.document.config()) });
        if changes_features {
            self.start_fresh_run();
        }
    }

    fn replace_config(&mut self, config: RunConfig) {
        // A filter's range means nothing once its column is taken for categories, so the filtered rows become a plain
        // selection.
        let is_affected = |filter: &Filter| {
            filter
                .fields()
                .any(|field| config.recipe.column(field.column) != self.recipe().column(field.column))
        };
        if self.document.query.filters.iter().any(is_affected) {
            self.keep_selection_without_filters();
        }
        self.document.shown_mut().config = Arc::new(config);
    }

    pub(super) fn set_external_inputs(&mut self, settings: ExternalInputSettings, kept: ExternalInputs) {
        let table = self.table().clone();
        self.runner.read_config_change(&self.context, move |monitor| {
            settings.read(&table, kept, monitor).map(ConfigChange::ExternalInputs)
        });
    }

    /// Applies the contents of the settings file at `path` to the subset on show.
    pub fn apply_settings(&mut self, mut settings: Settings, path: &Path) -> SettingsFollowUp {
        self.origin.settings_files.push(path.into());
        // Settings can drop more columns, but never bring a dropped one back.
        let dropped = &self.origin.reading.drop;
        let mut to_drop = std::mem::replace(&mut settings.reading.drop, dropped.clone());
        to_drop.retain(|name| !dropped.contains(name));
        settings.reading.drop.extend_from_slice(&to_drop);
        // A settings file spells a path from its own folder.
        let current_metadata = &self.origin.reading.metadata;
        if are_same_file(&settings.reading.metadata, current_metadata) {
            settings.reading.metadata = current_metadata.clone();
        }
        if !self.origin.is_project && settings.reading != self.origin.reading {
            let mut request = OpenRequest::new(self.origin.source.clone(), settings);
            request.settings_files = self.origin.settings_files.clone();
            return SettingsFollowUp::Reopen(Box::new(request));
        }
        let table = self.tables.source().clone();
        let labelled = self.table().clone();
        // An input that the settings name is read again, and the current one stays only if that fails.
        let current = self.document.config().external.clone();
        let named = &settings.external;
        let fallback = ExternalInputs {
            target: current.target.filter(|target| Some(&target.name) == named.target.as_ref()),
            neighbors: current.neighbors.filter(|_| named.neighbors.is_some()),
            start: current.start.filter(|_| named.start.is_some()),
        };
        self.runner.read_config_change(&self.context, move |monitor| {
            let configured = workflow::configure(&table, &labelled, &settings, fallback, monitor)?;
            Ok(ConfigChange::Settings(Box::new(configured), settings.analysis))
        });
        to_drop.retain(|name| self.table().column_index(name).is_ok());
        if to_drop.is_empty() { SettingsFollowUp::Nothing } else { SettingsFollowUp::ConfirmDrop(to_drop) }
    }

    /// Applies settings or coordinates that have been read in the background.
    pub(in crate::session) fn finish_runner_tasks(&mut self) {
        self.runner.store_map(&mut self.document);
        if let Some(change) = self.runner.take_config_change(&self.context) {
            self.apply_config_change(change);
        }
        if let Some(map) = self.runner.take_coordinates(&self.context) {
            if self.frame().is_some() {
                self.record("showing coordinates", ChangeKind::Maps);
            }
            let subset = self.document.shown_mut();
            subset.map = Some(map);
            subset.needs_run = false;
            self.show_stored_map();
        }
    }

    fn apply_config_change(&mut self, change: ConfigChange) {
        let config = match change {
            ConfigChange::ExternalInputs(external) => {
                self.record("the target, neighbours or start", ChangeKind::Maps);
                let mut config = RunConfig::clone(self.document.config());
                if let Some(note) = config.set_external_inputs(external, self.tables.source(), false) {
                    self.context.inform(note);
                }
                config
            }
            ConfigChange::Settings(configured, analysis) => {
                self.record("loading settings", ChangeKind::Maps);
                self.start_analysis(&analysis);
                let Configured { mut config, problems } = *configured;
                for problem in problems {
                    self.context.report_error(problem);
                }
                config.recipe.scope = self.recipe().scope.clone();
                config
            }
        };
        self.replace_config(config);
        self.start_fresh_run();
    }
}

fn are_same_file(first: &Option<PathBuf>, second: &Option<PathBuf>) -> bool {
    matches!((first, second), (Some(first), Some(second)) if is_same_destination(first, second))
}
