//! The run of the level on show: its settings, and when the engine is asked for a new one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Session;
use super::undoing::Change;
use crate::analysis::{Filter, Ground};
use crate::app::notices::Notices;
use crate::app::picture::Picture;
use crate::app::playback::{Run, Status};
use crate::engine::{Event, Request, RunId, Task};
use crate::error::Result;
use crate::project::{Level, Map, Origin, Settings, Setup};
use crate::table::given::Given;
use crate::table::recipe::Choices;
use crate::table::{Field, StoredMap};
use crate::umap::{Continuation, Params, Plan};

/// The end of the n_neighbors slider. Larger values can be typed.
pub const SLIDER_NEIGHBORS: usize = 200;
/// A search looks for more neighbours than it needs, up to this many in all, so that the slider can reuse it.
const SPARE_SEARCH_ENTRIES: usize = 4 << 20;
/// While a slider is dragged, each run gets this long to move the map before the next replaces it.
const RETUNE_INTERVAL: Duration = Duration::from_millis(120);

impl Session {
    pub(super) fn level(&mut self) -> &mut Level {
        &mut self.work.levels[self.work.level]
    }

    /// Takes effect in `follow`, at a pace that the map can keep up with.
    pub fn tune(&mut self, params: Params) {
        self.record_gesture("the parameters", Change::Maps);
        let params = params.reconciled();
        self.level().setup = Arc::new(self.work.setup().with(params));
        self.level().is_due = true;
    }

    pub fn choose(&mut self, choices: Choices) {
        self.record_gesture("the recipe", Change::Maps);
        let is_changed =
            |filter: &Filter| choices.of(filter.field.column) != self.choices().of(filter.field.column);
        // A range means nothing once its column is taken for categories.
        if self.work.query.filters.iter().any(is_changed) {
            self.pick(self.selection.clone());
        }
        let changes_map = !choices.same_features(self.choices());
        self.level().setup = Arc::new(Setup { choices, ..Setup::clone(self.work.setup()) });
        if changes_map {
            self.request(false);
        }
    }

    /// Their reading options are left to the caller.
    pub fn take_settings(&mut self, settings: &Settings) -> Result<()> {
        let recipe = settings.recipe.without(&self.reading.drop);
        let choices = Choices { scope: self.choices().scope.clone(), ..recipe.resolve(&self.own_table)? };
        self.record("loading settings", Change::Maps);
        let given = self.work.setup().given.clone();
        let is_given = given.named() == settings.given;
        // The old ones stay until the new have been read.
        self.level().setup = Arc::new(Setup { params: settings.umap.clone(), choices, given });
        self.request(false);
        if !is_given {
            self.give(settings.given.clone(), Given::default(), settings.keeps_target());
        }
        Ok(())
    }

    pub fn restart(&mut self) {
        self.record("restarting", Change::Maps);
        self.request(false);
    }

    pub fn stop(&mut self) {
        if self.run.is_working() {
            self.engine.stop();
            self.run.status = Status::Stopped;
        }
    }

    pub(super) fn request_for(&self, setup: &Setup, continuation: Option<Continuation>) -> Request {
        let (k, rows) = (setup.params.n_neighbors, setup.choices.scope.rows.count(self.table.rows));
        let search_width = (SPARE_SEARCH_ENTRIES / rows).max(2 * k).min(SLIDER_NEIGHBORS).max(k);
        let plan =
            Plan { params: setup.params.clone(), search_width, continuation, given: setup.given.clone() };
        Request { table: self.own_table.clone(), choices: setup.choices.clone(), plan, timeline: None }
    }

    pub(super) fn request(&mut self, may_continue: bool) {
        let (setup, map) = (self.work.setup().clone(), self.run.map());
        let is_restarting = map.is_none() && !self.run.is_continued;
        let level = self.level();
        (level.map, level.is_due) = (map.or(level.map.take()), false);
        let can_continue = level
            .map
            .as_ref()
            .is_some_and(|map| !matches!(map.origin, Origin::File(_)) && map.setup.can_flow_into(&setup));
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
        let id = self.engine.request(Request { timeline: Some(Arc::clone(&timeline)), ..request });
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
        let Level { setup, map, is_due, .. } = self.level().clone();
        let is_outdated = map
            .as_ref()
            .is_some_and(|map| !map.setup.same_map(&setup) && !matches!(map.origin, Origin::File(_)));
        self.replace_run(map.map_or_else(|| Run::idle(setup, Status::Stopped), Run::kept));
        self.show(self.run.picture());
        if is_due || is_outdated || self.picture.is_none() {
            self.request(false);
        }
    }

    pub fn show_coordinates(&mut self, axes: [Field; 2]) {
        self.stop();
        let (table, setup) = (self.own_table.clone(), self.work.setup().clone());
        let origin = Origin::File(axes.map(|axis| table.field_name(axis)).join(" and "));
        self.coordinates_task = Some(Task::spawn(&self.wake, move |_| {
            let StoredMap { positions, rows } = StoredMap::read(&table, axes, &setup.choices.scope.rows)?;
            Ok(Map::new(setup, origin, Arc::new(positions), rows))
        }));
    }

    /// Whether the run is for today's settings, and has ended.
    pub fn is_settled(&self) -> bool {
        !self.work.levels[self.work.level].is_due
            && !self.run.is_working()
            && self.coordinates_task.is_none()
            && self.giving_task.is_none()
    }

    pub fn hear(&mut self, run: RunId, event: Event) {
        if self.run.id == Some(run) {
            if let (Event::Ended(Ok(outcome)), Some(features)) = (&event, &self.run.features) {
                self.grounding.take(self.run.setup.clone(), Ok(Ground::new(features.clone(), &outcome.fit)));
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
                    self.record("showing coordinates", Change::Maps);
                }
                (self.level().map, self.level().is_due) = (Some(map), false);
                self.show_level();
            }
        }
        if self.level().is_due && self.last_request.elapsed() >= RETUNE_INTERVAL {
            self.request(true);
        }
    }

    fn show(&mut self, picture: Option<Picture>) {
        self.picture = picture.map(|picture| self.flattener.flatten(picture, &self.work.view.sight));
    }

    /// Moves playback on, and tells whether another frame should follow at once.
    pub fn advance(&mut self, seconds: f32) -> bool {
        let is_moving = self.run.advance(seconds);
        let picture = self.run.picture().or(self.picture.take());
        self.show(picture);
        is_moving || self.level().is_due
    }
}
