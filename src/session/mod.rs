//! One open table with its `Document`, and all that is computed from the two. Nothing here draws, so a session can
//! be driven without a window.
//!
//! A front sends commands (`edit`, `change_view`, `control_playback`), calls `update` once a frame, and reads the
//! rest. No call waits for a long computation: `update` starts work in the background and takes in its results.

mod added_rows;
mod analysis_settings;
mod autosave;
mod clusters;
mod command;
mod context;
pub mod derived;
mod display;
mod display_frame;
mod edit;
mod kept_search;
mod meaning_search;
mod model_downloads;
mod opening;
mod projector;
mod run;
mod runner;
mod shown_table;
mod tables;
#[cfg(test)]
mod tests;
mod view;

use std::path::PathBuf;
use std::sync::Arc;

use self::added_rows::AddedRows;
use self::autosave::Autosaver;
pub use self::autosave::Revision;
use self::clusters::ClusterSearch;
pub use self::command::{DocumentCommand, LabelEdit, PinEdit, PlaybackCommand, ViewCommand};
pub use self::context::{Context, Message};
use self::derived::{Derived, Inputs};
pub use self::display::AddedMarker;
pub use self::display_frame::DisplayFrame;
pub use self::edit::SettingsFollowUp;
use self::edit::UndoStep;
use self::meaning_search::MeaningSearch;
use self::model_downloads::ModelDownloads;
pub use self::model_downloads::{DownloadStatus, ModelChoice};
use self::opening::TableOrigin;
pub use self::opening::{Loaded, OpenRequest};
pub use self::run::{EpochCount, Run, RunStatus};
use self::runner::Runner;
pub use self::runner::SLIDER_NEIGHBORS;
pub use self::shown_table::{GroupView, RowList, ShownTable};
use self::tables::Tables;
pub use self::view::Pane;
use self::view::TransientView;
use crate::analysis::Selection;
use crate::engine::RunEvent;
use crate::features::RecipeConfig;
use crate::linalg::RowMap;
use crate::project::{Document, History, Project, Settings};
use crate::table::Table;
use crate::table::read::TableSource;
use crate::umap::Params;
use crate::util::error::Result;
use crate::util::files::SourceFiles;
use crate::workflow::{self, InputFiles};

pub struct Session {
    /// Where the table came from.
    pub origin: TableOrigin,
    /// Everything that a project saves. It always holds the newest map.
    pub document: Document,
    pub history: History<UndoStep>,
    pub tables: Tables,
    /// The part of the view that a project does not save.
    pub view: TransientView,
    /// The run of the subset on show, and its playback.
    pub runner: Runner,
    pub derived: Derived,
    pub added_rows: AddedRows,
    pub cluster_search: ClusterSearch,
    pub meaning_search: MeaningSearch,
    pub model_downloads: ModelDownloads,
    pub autosaver: Autosaver,
    pub context: Context,
}

impl Session {
    /// A session that shows nothing yet.
    fn new(origin: TableOrigin, table: Arc<Table>, document: Document, context: Context) -> Self {
        Self {
            autosaver: Autosaver::new(&origin, table.stamp, context.state_folder.clone()),
            history: History::for_rows(table.rows),
            view: TransientView::default(),
            runner: Runner::new(document.config().clone()),
            derived: Derived::new(table.rows),
            added_rows: AddedRows::default(),
            cluster_search: ClusterSearch::default(),
            meaning_search: MeaningSearch::default(),
            model_downloads: ModelDownloads::default(),
            tables: Tables::new(table, &document),
            origin,
            document,
            context,
        }
    }

    /// Takes in finished background work, and starts what is needed next. Each step reads only the results of the
    /// steps before it.
    pub fn update(&mut self) {
        // First, the work that ends in a change to the document.
        self.handle_engine_events();
        self.finish_runner_tasks();
        self.update_model_downloads();
        self.runner.retune_if_due(&mut self.document, &self.tables, &self.context);
        self.runner.store_map(&mut self.document);
        self.update_added_rows();
        self.update_clusters();
        self.update_meaning_search();

        // Then the values that score the map. Scores are columns, so the tables follow them.
        let needs_graph = self.cluster_search.granularity().is_some();
        let inputs = Inputs::new(&self.document, &self.tables, &self.view, &self.runner, &self.context);
        self.derived.update_scores(&inputs, needs_graph);
        self.runner.kept_search.update(&self.document, &self.derived.neighbor_graph);
        self.refresh_tables();

        // Then the values that are shown, which can be of any column.
        let inputs = Inputs::new(&self.document, &self.tables, &self.view, &self.runner, &self.context);
        self.derived.update_display(&inputs);

        self.autosaver.update(&self.origin, self.tables.source(), &self.document, &self.context);
    }

    fn handle_engine_events(&mut self) {
        while let Some((run_id, event)) = self.context.engine.poll() {
            match event {
                RunEvent::Recovery(message) => self.context.alert(message),
                event if self.run().id == Some(run_id) => self.handle_run_event(event),
                event => {
                    let inputs =
                        Inputs::new(&self.document, &self.tables, &self.view, &self.runner, &self.context);
                    if let Some(warning) = self.derived.handle_job_event(&inputs, run_id, event) {
                        self.runner.add_warning(warning);
                    }
                }
            }
        }
    }

    fn handle_run_event(&mut self, event: RunEvent) {
        let run = self.runner.run();
        if let (RunEvent::Ended(Ok(outcome)), Some(features)) = (&event, &run.features) {
            self.derived.neighbor_graph.keep_from_run(run.config.clone(), features.clone(), &outcome.fit);
            self.autosaver.note_finished_run();
        }
        self.runner.handle_event(event, &mut self.document);
    }

    fn refresh_tables(&mut self) {
        self.tables.update(&self.document, self.derived.score_columns());
    }

    /// The table with its label columns.
    pub fn table(&self) -> &Arc<Table> {
        self.tables.labelled()
    }

    pub fn run(&self) -> &Run {
        self.runner.run()
    }

    /// The positions on screen. The last run's stay until a new run has an epoch to show.
    pub fn frame(&self) -> Option<&DisplayFrame> {
        self.runner.frame()
    }

    /// Whether the run is for the current settings, and has ended.
    pub fn is_settled(&self) -> bool {
        self.runner.is_settled()
    }

    pub fn selection(&self) -> &Arc<Selection> {
        self.derived.query.selection()
    }

    pub fn params(&self) -> &Params {
        &self.document.config().params
    }

    pub fn recipe(&self) -> &RecipeConfig {
        &self.document.config().recipe
    }

    /// The table rows of the subset on show.
    pub fn rows(&self) -> &RowMap {
        self.document.rows()
    }

    pub fn row_count(&self) -> usize {
        self.rows().count(self.table().rows)
    }

    /// The settings of the subset on show, as a settings file holds them.
    pub fn settings(&self) -> Settings {
        Settings { analysis: self.analysis_settings(), ..self.map_settings() }
    }

    /// The settings that make the map, without any analysis of it.
    fn map_settings(&self) -> Settings {
        workflow::settings_of(self.document.config(), self.tables.source(), &self.origin.reading)
    }

    /// The name of the project's file, or else of the table.
    pub fn name(&self) -> String {
        match self.autosaver.project_path() {
            Some(path) => TableSource::File(path.into()).name(),
            None => self.table().name.clone(),
        }
    }

    /// The files that an output must not replace. A project may replace another project.
    pub fn input_files(&self, is_for_project: bool) -> InputFiles {
        let mut data = Project::sources(self.table(), &self.document);
        if !is_for_project {
            let project = SourceFiles::of(self.autosaver.project_path());
            data = data.merged_with(&self.table().sources).merged_with(&project);
        }
        InputFiles { data, settings: self.origin.settings_files.clone() }
    }

    pub fn is_unsaved(&self) -> bool {
        self.autosaver.is_unsaved(&self.document)
    }

    #[cfg(test)]
    pub fn is_autosaved(&self) -> bool {
        self.autosaver.is_autosaved(&self.document)
    }

    /// Whether the user must be asked before the session is closed.
    pub fn would_lose_work(&self) -> bool {
        self.autosaver.would_lose_work(&self.document)
    }

    /// Writes the autosave at once, and returns its path. `None` if autosaving is off.
    pub fn autosave_now(&mut self) -> Result<Option<PathBuf>> {
        self.runner.store_map(&mut self.document);
        self.autosaver.write_now(&self.origin, self.tables.source(), &self.document, &self.context)
    }

    /// Unsaved work that the user has not discarded stays in the autosave. Tells whether there was any.
    pub fn close(mut self) -> Result<bool> {
        if self.would_lose_work() {
            return Ok(self.autosave_now()?.is_some());
        }
        self.autosaver.remove_autosave();
        Ok(false)
    }

    /// Whether any background work is under way that will change what is shown.
    #[cfg(test)]
    pub fn is_working(&self) -> bool {
        !self.is_settled()
            || self.added_rows.is_working()
            || self.cluster_search.granularity().is_some()
            || self.meaning_search.progress().is_some()
            || self.derived.is_working()
    }
}
