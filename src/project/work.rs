//! Everything that a user has made of a table. It is cheap to copy, for undoing and for saving.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{LabelColumn, Placed};
use crate::analysis::Query;
use crate::analysis::reliability::Measure;
use crate::choice::Choice;
use crate::error::Result;
use crate::figure::palette::Ramp;
use crate::figure::{Bounds, Colouring, Look, Paint, Sight};
use crate::linalg::Matrix;
use crate::progress::Monitor;
use crate::same::Same;
use crate::table::given::{Given, Target};
use crate::table::recipe::{Choices, Features, Recipe};
use crate::table::{Column, Field, Role, RowMap, Table};
use crate::umap::{Fit, Network, Params};

#[derive(Clone, Debug, PartialEq)]
pub struct Work {
    /// The whole table first. A level comes after its parent.
    pub levels: Vec<Level>,
    /// The one on show.
    pub level: usize,
    pub pins: Vec<Pin>,
    pub labels: Vec<Arc<LabelColumn>>,
    pub added: Vec<Added>,
    pub query: Arc<Query>,
    pub view: View,
}

/// Everything that a map depends on, other than the table.
#[derive(Clone, Debug, PartialEq)]
pub struct Setup {
    pub params: Params,
    pub choices: Choices,
    pub given: Given,
}

/// The whole table, or a part that was drilled into.
#[derive(Clone, Debug, PartialEq)]
pub struct Level {
    pub name: String,
    pub parent: Option<usize>,
    pub setup: Arc<Setup>,
    pub map: Option<Map>,
    /// Whether it was left while a run was under way, which must then be made again.
    pub is_due: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    /// What it was made with.
    pub setup: Arc<Setup>,
    pub origin: Origin,
    pub positions: Arc<Matrix>,
    pub rows: RowMap,
    pub recipe: Option<Arc<Recipe>>,
    /// The table rows that had no edge, rising.
    pub disconnected: Arc<[u32]>,
    /// Of a finished parametric map.
    pub network: Option<Arc<Network>>,
}

/// Another table, whose rows are placed on the map.
#[derive(Clone, Debug, PartialEq)]
pub struct Added {
    pub table: Same<Table>,
    /// The positions of the last map that it was placed on, and its places there.
    pub placed: Option<(Same<Matrix>, Same<Placed>)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// As `embed` makes it.
    Fresh,
    /// That, turned to match another map.
    Turned,
    Continued,
    Unfinished,
    /// The table's own coordinates; holds their names.
    File(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pin {
    pub name: String,
    pub map: Map,
}

/// Its fields are of the table's own columns, then the label columns, then one for each `Measure`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub coloured_by: Option<Field>,
    /// The column whose values are written on the map.
    pub named_by: Option<Field>,
    pub look: Look,
    /// The part of the map in view, if the user has chosen one.
    pub bounds: Option<Bounds>,
    /// The pin that is shown beside the map.
    pub beside: Option<usize>,
    #[serde(default)]
    pub tears: bool,
    #[serde(default)]
    pub sight: Sight,
}

impl Added {
    pub fn placed_on(&self, positions: &Arc<Matrix>) -> Option<&Same<Placed>> {
        self.placed.as_ref().filter(|(on, _)| Arc::ptr_eq(&on.0, positions)).map(|(_, placed)| placed)
    }
}

impl Map {
    /// With no recipe, no network and no disconnected row.
    pub fn new(setup: Arc<Setup>, origin: Origin, positions: Arc<Matrix>, rows: RowMap) -> Self {
        Self { setup, origin, positions, rows, recipe: None, disconnected: Arc::default(), network: None }
    }

    pub fn fresh(setup: Arc<Setup>, features: &Features, fit: &Fit) -> Self {
        Self {
            recipe: Some(features.recipe.clone()),
            disconnected: fit.disconnected.clone(),
            network: fit.network.clone(),
            ..Self::new(setup, Origin::Fresh, Arc::new(fit.map.clone()), features.rows.clone())
        }
    }

    /// The target that shaped it.
    pub fn target(&self) -> Option<&Same<Target>> {
        self.setup.given.target.as_ref().filter(|_| !matches!(self.origin, Origin::File(_)))
    }

    /// For an export, if it has such rows. With a set_op_mix_ratio of 0, rows alone were asked for.
    pub fn disconnected_column(&self, table_rows: usize) -> Result<Option<Column>> {
        let flag = |row: usize| {
            self.rows.matrix_row(row).map(|_| self.disconnected.binary_search(&(row as u32)).is_ok())
        };
        let is_due = !self.disconnected.is_empty() && self.setup.params.set_op_mix_ratio > 0.0;
        is_due.then(|| Column::of_flags("disconnected", (0..table_rows).map(flag))).transpose()
    }

    /// A figure's, which must not hide that labels shaped it.
    pub fn title(&self, name: &str) -> String {
        self.target().map_or_else(|| name.into(), |target| format!("{name}, shaped by {}", target.name))
    }
}

impl Setup {
    pub fn new(params: Params, choices: Choices) -> Self {
        Self { params, choices, given: Given::default() }
    }

    pub fn with(&self, params: Params) -> Self {
        Self { params, ..self.clone() }
    }

    /// A target among the features would count twice, and new rows would need it. So it leaves them while it is
    /// the target, unless it `may_stay`. Returns a note if it left.
    pub fn give(&mut self, given: Given, table: &Table, may_stay: bool) -> Option<String> {
        let old = std::mem::replace(&mut self.given, given).target;
        if old == self.given.target {
            return None;
        }
        let mut change_role = |name: &str, from: Role, to: Role| {
            let choice = self.choices.columns.get_mut(table.find(name).ok()?)?;
            (choice.role == from).then(|| choice.role = to)
        };
        if let Some(old) = old.filter(|old| old.was_feature) {
            change_role(&old.name, Role::Label, Role::Feature);
        }
        let target = self.given.target.as_mut().filter(|_| !may_stay)?;
        change_role(&target.name, Role::Feature, Role::Label)?;
        *target = Same::new(Target { was_feature: true, ..Target::clone(target) });
        Some(format!("\"{}\" is the target, so it is not used as a feature.", target.name))
    }

    pub fn features(&self, table: &Table, monitor: &dyn Monitor) -> Result<Features> {
        Features::new(table, &self.choices, self.params.metric.intake(), monitor)
    }

    pub fn same_map(&self, other: &Self) -> bool {
        self.params == other.params && self.given == other.given && self.choices.same_features(&other.choices)
    }

    /// Whether a map of these settings can be continued under `next`.
    pub fn can_flow_into(&self, next: &Self) -> bool {
        // These only have a meaning for a whole run.
        let whole_run = |params: &Params| {
            (params.init, params.seed, params.n_epochs, params.n_components, params.densmap)
        };
        self.same_distances(next)
            && self.given == next.given
            && !(self.params.parametric || next.params.parametric)
            && whole_run(&self.params) == whole_run(&next.params)
    }

    pub fn same_distances(&self, other: &Self) -> bool {
        self.params.gauge() == other.params.gauge() && self.choices.same_features(&other.choices)
    }

    pub fn same_graph(&self, other: &Self) -> bool {
        let shape = |params: &Params| {
            (params.knn, params.n_neighbors, params.local_connectivity, params.set_op_mix_ratio)
        };
        shape(&self.params) == shape(&other.params)
            && self.same_distances(other)
            && self.given.neighbors == other.given.neighbors
    }

    pub fn summary(&self) -> String {
        format!(
            "n_neighbors {}, min_dist {}",
            self.params.n_neighbors,
            crate::text::short(self.params.min_dist)
        )
    }
}

impl Work {
    pub fn new(table: &Table, setup: Arc<Setup>, map: Option<Map>) -> Self {
        Self {
            levels: vec![Level { name: "All rows".into(), parent: None, setup, map, is_due: false }],
            level: 0,
            pins: Vec::new(),
            labels: Vec::new(),
            added: Vec::new(),
            query: Arc::default(),
            view: View { coloured_by: table.evident_label().map(Field::whole), ..View::default() },
        }
    }

    pub fn setup(&self) -> &Arc<Setup> {
        &self.levels[self.level].setup
    }

    pub fn labelled(&self, table: &Table) -> Table {
        table.with_more(
            self.labels.iter().map(|labels| Column::of_labels(&labels.name, labels.categories.clone())),
        )
    }

    /// Which label column a field is, if any.
    pub fn label_place(&self, field: Field) -> Option<usize> {
        field
            .column
            .checked_sub(self.setup().choices.columns.len())
            .filter(|&place| place < self.labels.len())
    }

    pub fn label_field(&self, place: usize) -> Field {
        Field::whole(self.setup().choices.columns.len() + place)
    }

    pub fn measure_of(&self, field: Field) -> Option<Measure> {
        Measure::ALL.iter().copied().find(|&measure| self.measure_field(measure) == field)
    }

    pub fn measure_field(&self, measure: Measure) -> Field {
        self.label_field(self.labels.len() + measure as usize)
    }

    /// Those that the view and the filters use.
    pub fn fields(&self) -> impl Iterator<Item = Field> {
        self.query
            .filters
            .iter()
            .map(|filter| filter.field)
            .chain(self.view.coloured_by)
            .chain(self.view.named_by)
    }

    /// `table` has the field's column.
    pub fn colouring(&self, table: &Table, field: Field) -> Result<Colouring> {
        let paint = match (self.label_place(field), self.measure_of(field)) {
            (Some(place), _) => Paint::Values(&self.labels[place].colours),
            (_, Some(Measure::Trustworthiness)) => Paint::Ramp(Ramp::Alarm { at_high: false }, [0.8, 1.0]),
            (_, Some(measure)) => {
                Paint::Ramp(Ramp::Alarm { at_high: measure == Measure::Instability }, [0.0, 1.0])
            }
            _ => Paint::Usual,
        };
        Colouring::new(table, &self.setup().choices, field, self.view.look.scale, paint)
    }

    /// From the whole table down to `level`.
    pub fn path_to(&self, level: usize) -> Vec<usize> {
        let mut path: Vec<usize> =
            std::iter::successors(Some(level), |&level| self.levels[level].parent).collect();
        path.reverse();
        path
    }

    /// Drops the level on show with all below it, for its parent.
    pub fn remove_level(&mut self) {
        let Some(parent) = self.levels[self.level].parent else { return };
        let kept: Vec<usize> =
            (0..self.levels.len()).filter(|&level| !self.path_to(level).contains(&self.level)).collect();
        let moved = |level: usize| kept.partition_point(|&other| other < level);
        let level =
            |&old: &usize| Level { parent: self.levels[old].parent.map(moved), ..self.levels[old].clone() };
        (self.levels, self.level) = (kept.iter().map(level).collect(), moved(parent));
    }

    pub fn add_labels(&mut self, labels: LabelColumn) {
        let first_measure = self.label_field(self.labels.len()).column;
        self.labels.push(Arc::new(labels));
        self.move_fields(|column| Some(column + usize::from(column >= first_measure)));
    }

    pub fn remove_labels(&mut self, place: usize) {
        let gone = self.label_field(place).column;
        self.labels.remove(place);
        self.move_fields(|column| (column != gone).then(|| column - usize::from(column > gone)));
    }

    /// Whatever used a column that is gone lets go of it.
    fn move_fields(&mut self, new_place: impl Fn(usize) -> Option<usize>) {
        let moved = |field: Field| Some(Field { column: new_place(field.column)?, ..field });
        (self.view.coloured_by, self.view.named_by) =
            (self.view.coloured_by.and_then(moved), self.view.named_by.and_then(moved));
        Arc::make_mut(&mut self.query)
            .filters
            .retain_mut(|filter| moved(filter.field).map(|field| filter.field = field).is_some());
    }

    pub fn remove_pin(&mut self, place: usize) {
        self.pins.remove(place);
        self.view.beside =
            self.view.beside.filter(|&pin| pin != place).map(|pin| pin - usize::from(pin > place));
    }
}
