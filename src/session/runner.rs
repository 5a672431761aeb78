//! Decides when the engine is asked for a new map of the subset on show, and keeps that map in the document.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::kept_search::KeptSearch;
use super::projector::Projector;
use super::run::{Run, RunStatus};
use super::{Context, DisplayFrame, PlaybackCommand, Tables};
use crate::engine::{RunEvent, RunRequest, Task};
use crate::figure::Camera;
use crate::project::{Document, Map, MapOrigin, RunConfig};
use crate::table::{Field, FileCoordinates, Table};
use crate::umap::Continuation;
use crate::umap::external::ExternalInputs;
use crate::util::error::Result;
use crate::util::progress::Monitor;
use crate::workflow::{self, Configured};

/// The end of the n_neighbors slider. Larger values can be typed.
pub const SLIDER_NEIGHBORS: usize = 200;
/// A search looks for more neighbours than it needs, up to this many for all rows together, so that the slider can
/// reuse it.
const SPARE_SEARCH_ENTRIES: usize = 4 << 20;
/// While a slider is dragged, each run gets this long to move the map before the next replaces it.
const RETUNE_INTERVAL: Duration = Duration::from_millis(120);

/// New settings that had to be read in the background.
pub(super) enum ConfigChange {
    ExternalInputs(ExternalInputs),
    /// The contents of a settings file.
    Settings(Box<Configured>, crate::project::AnalysisSettings),
}

pub struct Runner {
    run: Run,
    /// How many runs there have been. Starting one cancels the engine's job, which `Jobs` detects by this count.
    generation: u64,
    frame: Option<DisplayFrame>,
    projector: Projector,
    /// Whether the parameters have changed, and their run waits for `RETUNE_INTERVAL` to pass.
    is_retune_pending: bool,
    last_request: Instant,
    config_task: Option<Task<ConfigChange>>,
    coordinates_task: Option<Task<Map>>,
    pub kept_search: KeptSearch,
}

/// The request for a fresh map, with a search that is wide enough for the n_neighbors slider to reuse.
pub(super) fn reusable_request(table: &Arc<Table>, config: &RunConfig) -> RunRequest {
    let k = config.params.n_neighbors;
    let rows = config.recipe.scope.rows.count(table.rows);
    let mut request = workflow::run_request(table, config);
    request.plan.search_width = (SPARE_SEARCH_ENTRIES / rows).max(2 * k).min(SLIDER_NEIGHBORS).max(k);
    request
}

impl Runner {
    pub(super) fn new(config: Arc<RunConfig>) -> Self {
        Self {
            run: Run::idle(config),
            generation: 0,
            frame: None,
            projector: Projector::default(),
            is_retune_pending: false,
            last_request: Instant::now(),
            config_task: None,
            coordinates_task: None,
            kept_search: KeptSearch::default(),
        }
    }

    pub(super) fn run(&self) -> &Run {
        &self.run
    }

    pub(super) fn frame(&self) -> Option<&DisplayFrame> {
        self.frame.as_ref()
    }

    pub(super) fn generation(&self) -> u64 {
        self.generation
    }

    pub(super) fn is_settled(&self) -> bool {
        !self.is_retune_pending
            && !self.run.is_working()
            && self.config_task.is_none()
            && self.coordinates_task.is_none()
    }

    /// The map that is checked and scored, once the run has ended: its last epoch, or the one that the user paused on.
    pub fn settled_map(&self) -> Option<Map> {
        self.run.chosen_map().filter(|_| self.is_settled())
    }

    /// The last epoch of the run, once that has ended.
    pub fn final_map(&self) -> Option<Map> {
        self.run.map().filter(|_| self.is_settled())
    }

    /// How much has been read of a target, neighbour lists or initial positions, while any is being read.
    pub fn reading_progress(&self) -> Option<f32> {
        self.config_task.as_ref().map(Task::fraction)
    }

    /// Writes the run's newest epoch into the document. Until the run has one, the document keeps the map before.
    pub(super) fn store_map(&self, document: &mut Document) {
        let subset = document.shown_mut();
        if let Some(map) = self.run.map() {
            subset.map = Some(map);
        }
        subset.needs_run = self.is_retune_pending || self.run.is_working();
    }

    pub(super) fn handle_event(&mut self, event: RunEvent, document: &mut Document) {
        self.run.handle_event(event);
        self.store_map(document);
    }

    pub(super) fn add_warning(&mut self, warning: String) {
        self.run.add_warning(warning);
    }

    /// Has the map follow new parameters, at a pace that it can keep up with.
    pub(super) fn request_retune(&mut self) {
        self.is_retune_pending = true;
    }

    pub(super) fn retune_if_due(&mut self, document: &mut Document, tables: &Tables, context: &Context) {
        if self.is_retune_pending && self.last_request.elapsed() >= RETUNE_INTERVAL {
            self.store_map(document);
            self.start(self.continuation(document), document, tables, context);
        }
    }

    /// Starts a fresh map with the document's settings.
    pub(super) fn restart(&mut self, document: &mut Document, tables: &Tables, context: &Context) {
        self.store_map(document);
        self.start(None, document, tables, context);
    }

    /// The positions on screen, if a run with the document's settings may carry on from them.
    fn continuation(&self, document: &Document) -> Option<Continuation> {
        let map = document.shown().map.as_ref()?;
        // A fresh run that has no epoch yet is to replace the map on screen, which must not be continued.
        let is_restarting = self.run.map().is_none() && !self.run.is_continued;
        if is_restarting
            || matches!(map.origin, MapOrigin::File(_))
            || !map.config.can_continue_with(document.config())
        {
            return None;
        }
        let frame = self.run.frame().or(self.frame.clone())?;
        Some(Continuation {
            frames: frame.unprojected,
            blend: frame.progress,
            learning_rate_share: frame.learning_rate_share,
        })
    }

    fn start(
        &mut self,
        continuation: Option<Continuation>,
        document: &mut Document,
        tables: &Tables,
        context: &Context,
    ) {
        let config = document.config().clone();
        let timeline = Arc::default();
        let mut request = reusable_request(tables.source(), &config);
        request.timeline = Some(Arc::clone(&timeline));
        request.plan.stored_search = continuation.as_ref().and(self.kept_search.for_runs());
        request.plan.continuation = continuation;
        let rows = document.rows().count(tables.source().rows);
        let continued_rate_share = request.plan.continuation.is_some().then(|| request.plan.schedule(rows).1);
        self.replace_run(Run::requested(
            context.engine.request(request),
            config,
            timeline,
            continued_rate_share,
        ));
        self.last_request = Instant::now();
        self.store_map(document);
    }

    fn replace_run(&mut self, run: Run) {
        let old = std::mem::replace(&mut self.run, run);
        // Freeing the old run's epochs takes longer than a frame of the window may.
        rayon::spawn(move || drop(old));
        self.generation += 1;
        self.is_retune_pending = false;
        self.coordinates_task = None;
    }

    /// Shows the map that the document holds for its subset on show, and starts a new one if that is missing or outdated.
    pub(super) fn show_stored_map(&mut self, document: &mut Document, tables: &Tables, context: &Context) {
        context.engine.stop();
        self.config_task = None;
        let subset = document.shown();
        let is_current =
            |map: &Map| map.config.gives_same_map(&subset.config) || matches!(map.origin, MapOrigin::File(_));
        let needs_run = subset.needs_run || !subset.map.as_ref().is_some_and(is_current);
        self.replace_run(subset.map.clone().map_or_else(|| Run::idle(subset.config.clone()), Run::stored));
        self.show(self.run.frame(), &document.view.camera);
        if needs_run {
            self.start(None, document, tables, context);
        }
    }

    /// Starts reading two fields as a map. `take_coordinates` delivers it.
    pub(super) fn read_coordinates(
        &mut self,
        axes: [Field; 2],
        document: &Document,
        tables: &Tables,
        context: &Context,
    ) {
        self.stop(context);
        let table = tables.source().clone();
        let config = document.config().clone();
        let origin = MapOrigin::File(axes.map(|axis| table.field_name(axis)).join(" and "));
        self.coordinates_task = Some(Task::spawn(&context.wake, move |_| {
            let FileCoordinates { positions, rows } =
                FileCoordinates::read(&table, axes, &config.recipe.scope.rows)?;
            Ok(Map::new(config, origin, Arc::new(positions), rows))
        }));
    }

    pub(super) fn take_coordinates(&mut self, context: &Context) -> Option<Map> {
        context.finish_task(&mut self.coordinates_task)
    }

    /// Starts reading new settings. `take_config_change` delivers them.
    pub(super) fn read_config_change(
        &mut self,
        context: &Context,
        read: impl FnOnce(&dyn Monitor) -> Result<ConfigChange> + Send + 'static,
    ) {
        self.config_task = Some(Task::spawn(&context.wake, read));
    }

    pub(super) fn take_config_change(&mut self, context: &Context) -> Option<ConfigChange> {
        context.finish_task(&mut self.config_task)
    }

    pub(super) fn cancel_config_change(&mut self) {
        self.config_task = None;
    }

    pub(super) fn control(&mut self, command: PlaybackCommand, document: &mut Document, context: &Context) {
        match command {
            PlaybackCommand::PlayOrPause => self.run.play_or_pause(),
            PlaybackCommand::StepBack => self.run.step_back(),
            PlaybackCommand::StepForward => self.run.step_forward(),
            PlaybackCommand::SkipToEnd => self.run.skip_to_end(),
            PlaybackCommand::Seek(epoch) => self.run.seek(epoch),
            PlaybackCommand::Stop => self.stop(context),
        }
        self.store_map(document);
    }

    fn stop(&mut self, context: &Context) {
        if self.run.is_working() {
            context.engine.stop();
            self.run.status = RunStatus::Stopped;
        }
    }

    /// Moves playback on, and tells whether another frame should follow at once.
    pub(super) fn advance(&mut self, seconds: f32, camera: &Camera) -> bool {
        let is_moving = self.run.advance(seconds);
        let frame = self.run.frame().or(self.frame.take());
        self.show(frame, camera);
        is_moving || self.is_retune_pending
    }

    fn show(&mut self, frame: Option<DisplayFrame>, camera: &Camera) {
        self.frame = frame.map(|frame| self.projector.project(frame, camera));
    }
}
