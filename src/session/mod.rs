//! One open table, and what the user has done with it. Commands change `work`; `follow` then brings
//! everything that depends on it up to date, in the background.

mod adding;
mod checker;
mod clusterer;
mod comparing;
pub mod display_frame;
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
pub mod playback;
pub mod projector;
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
pub use self::checker::{AttributionScope, SEEDS};
use self::clusterer::Clusterer;
use self::comparing::Beside;
pub use self::comparing::PinEdit;
use self::display_frame::DisplayFrame;
use self::errand::Job;
use self::explainer::Explainer;
pub use self::finder::Charts;
use self::finder::Finder;
use self::focus::Focus;
use self::giving::Outdated;
use self::grounding::GraphCache;
use self::keeper::Autosaver;
pub use self::keeper::Revision;
pub use self::labelling::LabelEdit;
use self::lens::Lens;
use self::painter::Painter;
use self::playback::{Run, RunStatus};
use self::projector::Projector;
pub use self::running::SLIDER_NEIGHBORS;
use self::scorer::Scorer;
pub use self::sweep::{Sweep, SweepGrid};
use self::undoing::UndoStep;
use crate::analysis::Selection;
use crate::app::OpenRequest;
use crate::app::notices::Notices;
use crate::engine::{Engine, Task, WakeCallback};
use crate::features::RecipeConfig;
use crate::figure::{Figure, PageOptions};
use crate::linalg::RowMap;
use crate::project::{Document, History, Map, Project, RunConfig, Settings};
use crate::table::external_inputs::ExternalInputSettings;
use crate::table::read::{self, TableSource};
use crate::table::{Field, StoredMap, Table};
use crate::umap::Params;
use crate::umap::external::ExternalInputs;

/// One of the two maps that can be shown side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pane {
    Main,
    Beside,
}

pub struct Session {
    pub source: TableSource,
    /// The user's overrides; the table knows what was really used.
    pub reading: read::ReadOptions,
    /// As it was read.
    pub source_table: Arc<Table>,
    /// With the label columns after its own.
    pub table: Arc<Table>,
    /// With a column for each `Measure` after those. Any field of the view or of a filter is in this one.
    pub measured: Arc<Table>,
    /// The map of the level on show is the run's, and only `snapshot` has it up to date.
    pub document: Document,
    pub history: History<UndoStep>,
    pub run: Run,
    /// The last picture stays until a new run has one.
    pub picture: Option<DisplayFrame>,
    /// The answer to the work's query.
    pub selection: Arc<Selection>,
    pub finder: Finder,
    pub explainer: Explainer,
    pub painter: Painter,
    pub grounding: GraphCache,
    pub focus: Focus,
    pub lens: Lens,
    pub checker: Checker,
    pub scorer: Scorer,
    pub clusterer: Clusterer,
    pub sweep: Sweep,
    pub adder: Adder,
    pub keeper: Autosaver,
    pub errand: Option<Job>,
    pub wake: WakeCallback,
    beside: Beside,
    last_request: Instant,
    flattener: Projector,
    coordinates_task: Option<Task<Map>>,
    pub giving_task: Option<Task<(ExternalInputs, bool)>>,
    outdated_target: Outdated,
    engine: Rc<Engine>,
}

impl Session {
    pub fn open(
        opening: OpenRequest,
        Project { table, work }: Project,
        engine: &Rc<Engine>,
        wake: &WakeCallback,
        state_folder: Option<PathBuf>,
        notices: &mut Notices,
    ) -> Self {
        let OpenRequest { source, settings, .. } = opening;
        let (is_new, keeps_target) = (work.is_none(), settings.keeps_target());
        let work = work.unwrap_or_else(|| {
            let choices =
                settings.recipe.without(&settings.reading.drop).resolve(&table).unwrap_or_else(|error| {
                    notices.fail(&error);
                    RecipeConfig::guessed(&table)
                });
            Document::new(&table, Arc::new(RunConfig::new(settings.umap, choices)), None)
        });
        let mut session = Self {
            keeper: Autosaver::new(&source, table.stamp, state_folder),
            source,
            reading: settings.reading,
            table: Arc::new(work.labelled(&table)),
            history: History::for_rows(table.rows),
            run: Run::idle(work.setup().clone(), RunStatus::Stopped),
            picture: None,
            selection: Arc::new(Selection::none_of(table.rows)),
            finder: Finder::default(),
            explainer: Explainer::new(&work.setup().recipe),
            painter: Painter::default(),
            measured: table.clone(),
            grounding: GraphCache::default(),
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
            flattener: Projector::default(),
            giving_task: None,
            outdated_target: Outdated::default(),
            coordinates_task: None,
            engine: engine.clone(),
            source_table: table,
            document: work,
        };
        session.join_measures();
        match StoredMap::find(&session.source_table).filter(|_| is_new) {
            _ if is_new && settings.given != ExternalInputSettings::default() => {
                session.give(settings.given, ExternalInputs::default(), keeps_target)
            }
            Some(axes) => session.show_coordinates(axes),
            None => session.show_level(),
        }
        session
    }

    pub fn params(&self) -> &Params {
        &self.document.setup().params
    }

    pub fn choices(&self) -> &RecipeConfig {
        &self.document.setup().recipe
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
            given: self.document.setup().external.named(),
            ..Settings::default()
        }
    }

    pub fn name(&self) -> String {
        self.keeper
            .project
            .clone()
            .map_or_else(|| self.table.name.clone(), |path| TableSource::File(path).name())
    }

    /// The title that a figure starts with.
    pub fn title(&self) -> String {
        match self.document.subset {
            0 => self.table.name.clone(),
            level => format!("{}, {}", self.table.name, self.document.subsets[level].name),
        }
    }

    /// The one whose epochs are on screen. It is the last run's until a new run has a picture.
    pub fn shown_map(&self) -> Option<Map> {
        self.run.map().or_else(|| self.document.subsets[self.document.subset].map.clone())
    }

    /// The work, with the run's map in it.
    pub fn snapshot(&self) -> Document {
        let mut work = self.document.clone();
        let level = &mut work.subsets[work.subset];
        level.map = self.run.map().or(level.map.take());
        level.is_due |= self.run.is_working();
        work
    }

    pub fn picture_in(&self, pane: Pane) -> Option<&DisplayFrame> {
        match pane {
            Pane::Main => self.picture.as_ref(),
            Pane::Beside => self.beside.picture(),
        }
    }

    /// What is on screen.
    pub fn figure(&self, page: PageOptions) -> Option<Figure> {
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
            look: self.document.view.look,
            bounds: self.document.view.bounds,
        })
    }

    /// The table that a field's values depend on: editing labels must not have a gene read again.
    fn table_of(&self, field: Field) -> &Arc<Table> {
        [&self.source_table, &self.table]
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
