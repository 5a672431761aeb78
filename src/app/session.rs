//! One open table, and what the user has done with it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Opening;
use super::explainer::Explainer;
use super::notices::Notices;
use super::playback::{Picture, Run, Status};
use crate::analysis::{Combine, Lasso, Selection};
use crate::engine::{Engine, Request, Task, Wake};
use crate::figure::{Colouring, palette};
use crate::project::Settings;
use crate::table::read::{self, Source};
use crate::table::recipe::Choices;
use crate::table::{Field, StoredMap, Table};
use crate::umap::{Continuation, Params, Plan};

/// The end of the n_neighbors slider. Larger values can be typed.
pub const SLIDER_NEIGHBORS: usize = 200;
/// A search looks for more neighbours than it needs, up to this many in all, so that the slider can reuse it.
const SPARE_SEARCH_ENTRIES: usize = 4 << 20;
/// While a slider is dragged, each run gets this long to move the map before the next replaces it.
const RETUNE_INTERVAL: Duration = Duration::from_millis(120);

pub struct Session {
    pub source: Source,
    /// The user's overrides; the table knows what was really used.
    pub reading: read::Options,
    pub table: Arc<Table>,
    pub choices: Choices,
    pub params: Params,
    pub run: Run,
    /// The last picture stays until a new run has one.
    pub picture: Option<Picture>,
    pub selection: Selection,
    pub explainer: Explainer,
    pub coloured_by: Option<Field>,
    pub colouring: Option<Colouring>,
    /// Each point's colour, with alpha 0 if it is dimmed.
    pub point_styles: Arc<Vec<[u8; 4]>>,
    /// The parameters of the newest request, and when it was made.
    requested: (Params, Instant),
    /// Whether the picture was made from today's features, so that a run can carry on from it.
    can_continue: bool,
    colouring_task: Option<Task<Colouring>>,
    coordinates_task: Option<Task<Run>>,
    pub wake: Wake,
}

impl Session {
    pub fn open(
        opening: Opening,
        table: Table,
        engine: &mut Engine,
        wake: &Wake,
        notices: &mut Notices,
    ) -> Self {
        let Opening { source, settings } = opening;
        let choices = settings.recipe.resolve(&table).unwrap_or_else(|error| {
            notices.fail(&error);
            Choices::guessed(&table)
        });
        let params = Params { n_components: 2, ..settings.umap };
        let mut session = Self {
            source,
            reading: settings.reading,
            selection: Selection::none_of(table.rows),
            table: Arc::new(table),
            choices,
            requested: (params.clone(), Instant::now()),
            params,
            run: Run::idle(Status::Stopped),
            picture: None,
            explainer: Explainer::default(),
            coloured_by: None,
            colouring: None,
            point_styles: Arc::default(),
            can_continue: false,
            colouring_task: None,
            coordinates_task: None,
            wake: wake.clone(),
        };
        session.colour_by(session.table.evident_label().map(Field::whole));
        engine.stop();
        match StoredMap::find(&session.table) {
            Some(axes) => session.show_coordinates(axes),
            None => session.restart(engine),
        }
        session
    }

    pub fn settings(&self) -> Settings {
        Settings {
            umap: self.params.clone(),
            reading: self.reading.clone(),
            recipe: self.choices.named(&self.table),
            ..Settings::default()
        }
    }

    /// Takes effect in `collect`, at a pace that the map can follow.
    pub fn tune(&mut self, params: Params) {
        self.params = Params { min_dist: params.min_dist.min(params.spread), ..params };
    }

    pub fn choose(&mut self, choices: Choices, engine: &mut Engine) {
        let old = std::mem::replace(&mut self.choices, choices);
        if self
            .coloured_by
            .is_some_and(|field| old.columns[field.column] != self.choices.columns[field.column])
        {
            self.colour_by(self.coloured_by);
        }
        if old
            .columns
            .iter()
            .zip(&self.choices.columns)
            .any(|(old, new)| (old.kind, old.role) != (new.kind, new.role))
        {
            self.explain();
        }
        if !old.same_features(&self.choices) {
            self.restart(engine);
        }
    }

    pub fn restart(&mut self, engine: &mut Engine) {
        self.can_continue = false;
        self.request(engine);
    }

    fn request(&mut self, engine: &mut Engine) {
        let continuation = self.picture.as_ref().filter(|_| self.can_continue).map(|picture| Continuation {
            between: picture.frames.each_ref().map(|frame| frame.positions.clone()),
            progress: picture.progress,
            heat: picture.heat,
        });
        let k = self.params.n_neighbors;
        let search_width = (SPARE_SEARCH_ENTRIES / self.table.rows).max(2 * k).min(SLIDER_NEIGHBORS).max(k);
        let plan = Plan { params: self.params.clone(), search_width, continuation };
        let continued_heat = plan.continuation.is_some().then(|| plan.schedule(self.table.rows).1);
        let timeline = Arc::default();
        let id = engine.request(Request {
            table: self.table.clone(),
            choices: self.choices.clone(),
            plan,
            timeline: Some(Arc::clone(&timeline)),
        });
        let old = std::mem::replace(&mut self.run, Run::requested(id, timeline, continued_heat));
        // Giving back its frames takes longer than a frame of the window may.
        rayon::spawn(move || drop(old));
        self.requested = (self.params.clone(), Instant::now());
        self.coordinates_task = None;
    }

    pub fn show_coordinates(&mut self, axes: [Field; 2]) {
        let table = self.table.clone();
        let names = axes.map(|axis| table.field_name(axis)).join(" and ");
        self.coordinates_task =
            Some(Task::spawn(&self.wake, move |_| Ok(Run::stored(StoredMap::read(&table, axes)?, names))));
    }

    pub fn colour_by(&mut self, field: Option<Field>) {
        self.coloured_by = field;
        self.colouring_task = field.map(|field| {
            let (table, choice) = (self.table.clone(), self.choices.columns[field.column]);
            Task::spawn(&self.wake, move |_| Colouring::new(&table, field, choice.kind, choice.role))
        });
        if field.is_none() {
            self.colouring = None;
            self.restyle();
        }
    }

    /// Whether the run is for today's parameters, and has ended.
    pub fn is_settled(&self) -> bool {
        self.requested.0 == self.params && !self.run.is_working()
    }

    pub fn is_colouring(&self) -> bool {
        self.colouring_task.is_some()
    }

    pub fn lasso(&mut self, outline: &[[f32; 2]], how: Combine) {
        let (Some(picture), lasso) = (&self.picture, Lasso::new(outline)) else { return };
        let picked = |(row, point)| (picture.rows.table_row(row), lasso.contains(point));
        self.selection.combine(how, picture.points().enumerate().map(picked));
        self.restyle();
        self.explain();
    }

    /// Sets the selection aside, for the next one to be compared with.
    pub fn keep_to_compare(&mut self) {
        self.explainer.other = Some(Arc::new(self.selection.clone()));
        self.lasso(&[], Combine::Replace);
    }

    pub fn compare_with_rest(&mut self) {
        self.explainer.other = None;
        self.explain();
    }

    fn explain(&mut self) {
        self.explainer.restart(&self.table, &self.choices, &self.selection, &self.wake);
    }

    /// Takes in finished background work, and sends changed parameters to the engine.
    pub fn collect(&mut self, engine: &mut Engine, notices: &mut Notices) {
        self.explainer.collect();
        if let Some(result) = self.colouring_task.as_ref().and_then(Task::poll) {
            self.colouring = result.inspect_err(|error| notices.fail(error)).ok();
            self.colouring_task = None;
            self.restyle();
        }
        if let Some(result) = self.coordinates_task.as_ref().and_then(Task::poll) {
            self.coordinates_task = None;
            if let Ok(run) = result.inspect_err(|error| notices.fail(error)) {
                engine.stop();
                self.run = run;
            }
        }
        let (requested, when) = &self.requested;
        if *requested != self.params && when.elapsed() >= RETUNE_INTERVAL {
            // These only have a meaning for a whole run.
            let whole_run = |params: &Params| (params.metric, params.init, params.seed, params.n_epochs);
            self.can_continue &= whole_run(requested) == whole_run(&self.params);
            self.request(engine);
        }
    }

    /// Moves playback on, and tells whether another frame should follow at once.
    pub fn advance(&mut self, seconds: f32) -> bool {
        let is_moving = self.run.advance(seconds);
        if let Some(picture) = self.run.picture() {
            let same_rows = self.picture.as_ref().is_some_and(|old| old.rows.is(&picture.rows));
            self.picture = Some(picture);
            self.can_continue = !matches!(self.run.status, Status::Stored(_));
            if !same_rows {
                self.restyle();
            }
        }
        is_moving || self.requested.0 != self.params
    }

    fn restyle(&mut self) {
        let Some(picture) = &self.picture else { return };
        let style = |row: usize| {
            let row = picture.rows.table_row(row);
            let [red, green, blue] =
                self.colouring.as_ref().map_or(palette::PLAIN, |colouring| colouring.colours[row]);
            [
                red,
                green,
                blue,
                u8::MAX * u8::from((self.selection.count() == 0) | self.selection.contains(row)),
            ]
        };
        self.point_styles = Arc::new((0..picture.len()).map(style).collect());
    }
}
