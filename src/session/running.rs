//! The run of the level on show: its settings, and when the engine is asked for a new one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Session;
use super::display_frame::DisplayFrame;
use super::playback::{Run, RunStatus};
use super::undoing::ChangeKind;
use crate::analysis::{Filter, NeighborGraph};
use crate::app::notices::Notices;
use crate::engine::{RunEvent, RunId, RunRequest, Task};
use crate::features::RecipeConfig;
use crate::project::{Map, MapOrigin, RunConfig, Settings, Subset};
use crate::table::{Field, StoredMap};
use crate::umap::external::ExternalInputs;
use crate::umap::{Continuation, FitPlan, Params};
use crate::util::error::Result;

/// The end of the n_neighbors slider. Larger values can be typed.
pub const SLIDER_NEIGHBORS: usize = 200;
/// A search looks for more neighbours than it needs, up to this many in all, so that the slider can reuse it.
const SPARE_SEARCH_ENTRIES: usize = 4 << 20;
/// While a slider is dragged, each run gets this long to move the map before the next replaces it.
const RETUNE_INTERVAL: Duration = Duration::from_millis(120);

impl Session {
    pub(super) fn level(&mut self) -> &mut Subset {
        &mut self.document.subsets[self.document.subset]
    }

    /// Takes effect in `follow`, at a pace that the map can keep up with.
    pub fn tune(&mut self, params: Params) {
        self.record_gesture("the parameters", ChangeKind::Maps);
        let params = params.reconciled();
        self.level().config = Arc::new(self.document.setup().with(params));
        self.level().is_due = true;
    }

    pub fn choose(&mut self, choices: RecipeConfig) {
        self.record_gesture("the recipe", ChangeKind::Maps);
        let is_changed =
            |filter: &Filter| choices.of(filter.field.column) != self.choices().of(filter.field.column);
        // A range means nothing once its column is taken for categories.
        if self.document.query.filters.iter().any(is_changed) {
            self.pick(self.selection.clone());
        }
        let changes_map = !choices.same_features(self.choices());
        self.level().config =
            Arc::new(RunConfig { recipe: choices, ..RunConfig::clone(self.document.setup()) });
        if changes_map {
            self.request(false);
        }
    }

    /// Their reading options are left to the caller.
    pub fn take_settings(&mut self, settings: &Settings) -> Result<()> {
        let recipe = settings.recipe.without(&self.reading.drop);
        let choices =
            RecipeConfig { scope: self.choices().scope.clone(), ..recipe.resolve(&self.source_table)? };
        self.record("loading settings", ChangeKind::Maps);
        let given = self.document.setup().external.clone();
        let is_given = given.named() == settings.given;
        // The old ones stay until the new have been read.
        self.level().config =
            Arc::new(RunConfig { params: settings.umap.clone(), recipe: choices, external: given });
        self.request(false);
        if !is_given {
            self.give(settings.given.clone(), ExternalInputs::default(), settings.keeps_target());
        }
        Ok(())
    }

    pub fn restart(&mut self) {
        self.record("restarting", ChangeKind::Maps);
        self.request(false);
    }

    pub fn stop(&mut self) {
        if self.run.is_working() {
            self.engine.stop();
            self.run.status = RunStatus::Stopped;
        }
    }

    pub(super) fn request_for(&self, setup: &RunConfig, continuation: Option<Continuation>) -> RunRequest {
        let (k, rows) = (setup.params.n_neighbors, setup.recipe.scope.rows.count(self.table.rows));
        let search_width = (SPARE_SEARCH_ENTRIES / rows).max(2 * k).min(SLIDER_NEIGHBORS).max(k);
        let plan = FitPlan {
            params: setup.params.clone(),
            search_width,
            continuation,
            external: setup.external.clone(),
        };
        RunRequest { table: self.source_table.clone(), recipe: setup.recipe.clone(), plan, timeline: None }
    }

    pub(super) fn request(&mut self, may_continue: bool) {
        let (setup, map) = (self.document.setup().clone(), self.run.map());
        let is_restarting = map.is_none() && !self.run.is_continued;
        let level = self.level();
        (level.map, level.is_due) = (map.or(level.map.take()), false);
        let can_continue = level
            .map
            .as_ref()
            .is_some_and(|map| !matches!(map.origin, MapOrigin::File(_)) && map.config.can_flow_into(&setup));
        let picture = self
            .run
            .picture()
            .or(self.picture.clone())
            .filter(|_| may_continue && can_continue && !is_restarting);
        let continuation = picture.map(|picture| Continuation {
            between: picture.whole.clone(),
            progress: picture.progress,
            heat: picture.heat,
        });
        let (request, timeline) = (self.request_for(&setup, continuation), Arc::default());
        let continued_heat =
            request.plan.continuation.is_some().then(|| request.plan.schedule(self.row_count()).1);
        let id = self.engine.request(RunRequest { timeline: Some(Arc::clone(&timeline)), ..request });
        self.replace_run(Run::requested(id, setup, timeline, continued_heat));
        self.last_request = Instant::now();
    }

    fn replace_run(&mut self, run: Run) {
        let old = std::mem::replace(&mut self.run, run);
        // Giving back its frames takes longer than a frame of the window may.
        rayon::spawn(move || drop(old));
        (self.coordinates_task, self.errand) = (None, None);
    }

    /// Shows the level's kept map, and makes a new one if that is due.
    pub(super) fn show_level(&mut self) {
        self.engine.stop();
        self.giving_task = None;
        let Subset { config: setup, map, is_due, .. } = self.level().clone();
        let is_outdated = map
            .as_ref()
            .is_some_and(|map| !map.config.same_map(&setup) && !matches!(map.origin, MapOrigin::File(_)));
        self.replace_run(map.map_or_else(|| Run::idle(setup, RunStatus::Stopped), Run::kept));
        self.show(self.run.picture());
        if is_due || is_outdated || self.picture.is_none() {
            self.request(false);
        }
    }

    pub fn show_coordinates(&mut self, axes: [Field; 2]) {
        self.stop();
        let (table, setup) = (self.source_table.clone(), self.document.setup().clone());
        let origin = MapOrigin::File(axes.map(|axis| table.field_name(axis)).join(" and "));
        self.coordinates_task = Some(Task::spawn(&self.wake, move |_| {
            let StoredMap { positions, rows } = StoredMap::read(&table, axes, &setup.recipe.scope.rows)?;
            Ok(Map::new(setup, origin, Arc::new(positions), rows))
        }));
    }

    /// Whether the run is for today's settings, and has ended.
    pub fn is_settled(&self) -> bool {
        !self.document.subsets[self.document.subset].is_due
            && !self.run.is_working()
            && self.coordinates_task.is_none()
            && self.giving_task.is_none()
    }

    pub fn hear(&mut self, run: RunId, event: RunEvent) {
        if self.run.id == Some(run) {
            if let (RunEvent::Ended(Ok(outcome)), Some(features)) = (&event, &self.run.features) {
                self.grounding
                    .take(self.run.setup.clone(), Ok(NeighborGraph::new(features.clone(), &outcome.fit)));
                if self.keeper.given_up.is_none() {
                    self.keeper.note_edit();
                }
            }
            self.run.hear(event);
        } else {
            self.hear_of_errand(run, event);
        }
    }

    pub(super) fn follow_run(&mut self, notices: &mut Notices) {
        if let Some(result) = self.coordinates_task.as_ref().and_then(Task::poll) {
            self.coordinates_task = None;
            if let Ok(map) = result.inspect_err(|error| notices.fail(error)) {
                if self.picture.is_some() {
                    self.record("showing coordinates", ChangeKind::Maps);
                }
                (self.level().map, self.level().is_due) = (Some(map), false);
                self.show_level();
            }
        }
        if self.level().is_due && self.last_request.elapsed() >= RETUNE_INTERVAL {
            self.request(true);
        }
    }

    fn show(&mut self, picture: Option<DisplayFrame>) {
        self.picture = picture.map(|picture| self.flattener.flatten(picture, &self.document.view.sight));
    }

    /// Moves playback on, and tells whether another frame should follow at once.
    pub fn advance(&mut self, seconds: f32) -> bool {
        let is_moving = self.run.advance(seconds);
        let picture = self.run.picture().or(self.picture.take());
        self.show(picture);
        is_moving || self.level().is_due
    }
}
