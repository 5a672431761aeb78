//! One open table, and what the user has done with it. Commands change `work`; `follow` then brings
//! everything that depends on it up to date, in the background.

mod adding;
mod checker;
mod clusterer;
mod comparing;
mod drilling;
mod dropping;
mod errand;
mod explainer;
mod finder;
mod focus;
mod giving;
mod grounding;
mod keeper;
mod labelling;
mod lens;
mod painter;
mod rereading;
mod running;
mod scorer;
mod selecting;
mod sweep;
mod undoing;

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use self::adding::Adder;
use self::checker::Checker;
pub use self::checker::{SEEDS, Subject};
use self::clusterer::Clusterer;
use self::comparing::Beside;
pub use self::comparing::PinEdit;
use self::errand::Errand;
use self::explainer::Explainer;
pub use self::finder::Charts;
use self::finder::Finder;
use self::focus::Focus;
use self::giving::Outdated;
use self::grounding::Grounding;
pub use self::keeper::Edition;
use self::keeper::Keeper;
pub use self::labelling::LabelEdit;
use self::lens::Lens;
use self::painter::Painter;
pub use self::running::SLIDER_NEIGHBORS;
use self::scorer::Scorer;
pub use self::sweep::{Grid, Sweep};
use self::undoing::Step;
use super::Opening;
use super::flattener::Flattener;
use super::notices::Notices;
use super::picture::Picture;
use super::playback::{Run, Status};
use crate::analysis::Selection;
use crate::engine::{Engine, Task, Wake};
use crate::figure::{Figure, Page};
use crate::project::{History, Map, Project, Settings, Setup, Work};
use crate::table::given::{Given, NamedGiven};
use crate::table::read::{self, Source};
use crate::table::recipe::Choices;
use crate::table::{Field, RowMap, StoredMap, Table};
use crate::umap::Params;

/// One of the two maps that can be shown side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pane {
    Main,
    Beside,
}

pub struct Session {
    pub source: Source,
    /// The user's overrides; the table knows what was really used.
    pub reading: read::Options,
    /// As it was read.
    pub own_table: Arc<Table>,
    /// With the label columns after its own.
    pub table: Arc<Table>,
    /// With a column for each `Measure` after those. Any field of the view or of a filter is in this one.
    pub measured: Arc<Table>,
    /// The map of the level on show is the run's, and only `snapshot` has it up to date.
    pub work: Work,
    pub history: History<Step>,
    pub run: Run,
    /// The last picture stays until a new run has one.
    pub picture: Option<Picture>,
    /// The answer to the work's query.
    pub selection: Arc<Selection>,
    pub finder: Finder,
    pub explainer: Explainer,
    pub painter: Painter,
    pub grounding: Grounding,
    pub focus: Focus,
    pub lens: Lens,
    pub checker: Checker,
    pub scorer: Scorer,
    pub clusterer: Clusterer,
    pub sweep: Sweep,
    pub adder: Adder,
    pub keeper: Keeper,
    pub errand: Option<Errand>,
    pub wake: Wake,
    beside: Beside,
    last_request: Instant,
    flattener: Flattener,
    coordinates_task: Option<Task<Map>>,
    pub giving_task: Option<Task<(Given, bool)>>,
    outdated_target: Outdated,
    engine: Rc<Engine>,
}

impl Session {
    pub fn open(
        opening: Opening,
        Project { table, work }: Project,
        engine: &Rc<Engine>,
        wake: &Wake,
        state_folder: Option<PathBuf>,
        notices: &mut Notices,
    ) -> Self {
        let Opening { source, settings, .. } = opening;
        let (is_new, keeps_target) = (work.is_none(), settings.keeps_target());
        let work = work.unwrap_or_else(|| {
            let choices =
                settings.recipe.without(&settings.reading.drop).resolve(&table).unwrap_or_else(|error| {
                    notices.fail(&error);
                    Choices::guessed(&table)
                });
            Work::new(&table, Arc::new(Setup::new(settings.umap, choices)), None)
        });
        let mut session = Self {
            keeper: Keeper::new(&source, table.stamp, state_folder),
            source,
            reading: settings.reading,
            table: Arc::new(work.labelled(&table)),
            history: History::for_rows(table.rows),
            run: Run::idle(work.setup().clone(), Status::Stopped),
            picture: None,
            selection: Arc::new(Selection::none_of(table.rows)),
            finder: Finder::default(),
            explainer: Explainer::new(&work.setup().choices),
            painter: Painter::default(),
            measured: table.clone(),
            grounding: Grounding::default(),
            focus: Focus::default(),
            lens: Lens::default(),
            checker: Checker::default(),
            scorer: Scorer::default(),
            clusterer: Clusterer::default(),
            sweep: Sweep::default(),
            errand: None,
            wake: wake.clone(),
            beside: Beside::default(),
            last_request: Instant::now(),
            adder: Adder::default(),
            flattener: Flattener::default(),
            giving_task: None,
            outdated_target: Outdated::default(),
            coordinates_task: None,
            engine: engine.clone(),
            own_table: table,
            work,
        };
        session.join_measures();
        match StoredMap::find(&session.own_table).filter(|_| is_new) {
            _ if is_new && settings.given != NamedGiven::default() => {
                session.give(settings.given, Given::default(), keeps_target)
            }
            Some(axes) => session.show_coordinates(axes),
            None => session.show_level(),
        }
        session
    }

    pub fn params(&self) -> &Params {
        &self.work.setup().params
    }

    pub fn choices(&self) -> &Choices {
        &self.work.setup().choices
    }

    /// Those of the level on show.
    pub fn rows(&self) -> &RowMap {
        &self.choices().scope.rows
    }

    pub fn row_count(&self) -> usize {
        self.rows().count(self.table.rows)
    }

    pub fn settings(&self) -> Settings {
        Settings {
            umap: self.params().clone(),
            reading: self.reading.clone(),
            recipe: self.choices().named(&self.table),
            given: self.work.setup().given.named(),
            ..Settings::default()
        }
    }

    pub fn name(&self) -> String {
        self.keeper.project.clone().map_or_else(|| self.table.name.clone(), |path| Source::File(path).name())
    }

    /// The title that a figure starts with.
    pub fn title(&self) -> String {
        match self.work.level {
            0 => self.table.name.clone(),
            level => format!("{}, {}", self.table.name, self.work.levels[level].name),
        }
    }

    /// The one whose epochs are on screen. It is the last run's until a new run has a picture.
    pub fn shown_map(&self) -> Option<Map> {
        self.run.map().or_else(|| self.work.levels[self.work.level].map.clone())
    }

    /// The work, with the run's map in it.
    pub fn snapshot(&self) -> Work {
        let mut work = self.work.clone();
        let level = &mut work.levels[work.level];
        level.map = self.run.map().or(level.map.take());
        level.is_due |= self.run.is_working();
        work
    }

    pub fn picture_in(&self, pane: Pane) -> Option<&Picture> {
        match pane {
            Pane::Main => self.picture.as_ref(),
            Pane::Beside => self.beside.picture(),
        }
    }

    /// What is on screen.
    pub fn figure(&self, page: Page) -> Option<Figure> {
        let picture = self.picture.as_ref()?;
        Some(Figure {
            page,
            shaped_by: self.shown_map().and_then(|map| Some(map.target()?.name.clone())),
            positions: picture.nearest_frame().positions.clone(),
            styles: self.styles(picture),
            legend: self
                .lens_legend()
                .or_else(|| self.painter.colouring().map(|colouring| colouring.legend.clone())),
            names: self.painter.names(Pane::Main, &picture.rows).cloned(),
            markers: self.markers().into_iter().map(|marker| marker.0).collect(),
            look: self.work.view.look,
            bounds: self.work.view.bounds,
        })
    }

    /// The table that a field's values depend on: editing labels must not have a gene read again.
    fn table_of(&self, field: Field) -> &Arc<Table> {
        [&self.own_table, &self.table]
            .into_iter()
            .find(|table| field.column < table.columns.len())
            .unwrap_or(&self.measured)
    }

    /// Takes in finished background work, and starts what is now needed.
    pub fn follow(&mut self, notices: &mut Notices) {
        self.follow_giving(notices);
        self.follow_run(notices);
        self.follow_added(notices);
        self.follow_ground();
        self.follow_clusters(notices);
        self.follow_sweep();
        self.follow_checks();
        self.follow_scores();
        self.follow_errands();
        self.follow_query(notices);
        self.follow_explanation();
        self.follow_group();
        self.follow_beside();
        self.follow_colours(notices);
        self.follow_focus();
        self.follow_lens();
        self.follow_autosave(notices);
    }
}
