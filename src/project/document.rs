//! Everything that a user has made of a table. It is cheap to copy, for undoing and for saving.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{LabelColumn, Map, PlacedRows, RunConfig};
use crate::analysis::Query;
use crate::analysis::reliability::PointScore;
use crate::figure::palette::Ramp;
use crate::figure::{Bounds, Camera, ColourSource, Colouring, PointStyle};
use crate::linalg::Matrix;
use crate::table::{Column, Field, Table};
use crate::util::choice::Choice;
use crate::util::error::Result;
use crate::util::same::Same;

#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    /// The whole table first. A level comes after its parent.
    pub subsets: Vec<Subset>,
    /// The one on show.
    pub subset: usize,
    pub pins: Vec<Pin>,
    pub labels: Vec<Arc<LabelColumn>>,
    pub added: Vec<AddedTable>,
    pub query: Arc<Query>,
    pub view: ViewState,
}

/// The whole table, or a part that was drilled into.
#[derive(Clone, Debug, PartialEq)]
pub struct Subset {
    pub name: String,
    pub parent: Option<usize>,
    pub config: Arc<RunConfig>,
    pub map: Option<Map>,
    /// Whether it was left while a run was under way, which must then be made again.
    pub is_due: bool,
}

/// Another table, whose rows are placed on the map.
#[derive(Clone, Debug, PartialEq)]
pub struct AddedTable {
    pub table: Same<Table>,
    /// The positions of the last map that it was placed on, and its places there.
    pub placed: Option<(Same<Matrix>, Same<PlacedRows>)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pin {
    pub name: String,
    pub map: Map,
}

/// Its fields are of the table's own columns, then the label columns, then one for each `Measure`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ViewState {
    pub coloured_by: Option<Field>,
    /// The column whose values are written on the map.
    pub named_by: Option<Field>,
    pub look: PointStyle,
    /// The part of the map in view, if the user has chosen one.
    pub bounds: Option<Bounds>,
    /// The pin that is shown beside the map.
    pub beside: Option<usize>,
    #[serde(default)]
    pub tears: bool,
    #[serde(default)]
    pub sight: Camera,
}

impl AddedTable {
    pub fn placed_on(&self, positions: &Arc<Matrix>) -> Option<&Same<PlacedRows>> {
        self.placed.as_ref().filter(|(on, _)| Arc::ptr_eq(&on.0, positions)).map(|(_, placed)| placed)
    }
}

impl Document {
    pub fn new(table: &Table, config: Arc<RunConfig>, map: Option<Map>) -> Self {
        Self {
            subsets: vec![Subset { name: "All rows".into(), parent: None, config, map, is_due: false }],
            subset: 0,
            pins: Vec::new(),
            labels: Vec::new(),
            added: Vec::new(),
            query: Arc::default(),
            view: ViewState { coloured_by: table.evident_label().map(Field::whole), ..ViewState::default() },
        }
    }

    pub fn setup(&self) -> &Arc<RunConfig> {
        &self.subsets[self.subset].config
    }

    /// The settings of every level, and those that each map was made with.
    pub fn setups(&self) -> impl Iterator<Item = &Arc<RunConfig>> {
        let maps =
            self.subsets.iter().flat_map(|level| &level.map).chain(self.pins.iter().map(|pin| &pin.map));
        self.subsets.iter().map(|level| &level.config).chain(maps.map(|map| &map.config))
    }

    pub(super) fn setups_mut(&mut self) -> impl Iterator<Item = &mut Arc<RunConfig>> {
        let of_levels = self.subsets.iter_mut().flat_map(|Subset { config: setup, map, .. }| {
            std::iter::once(setup).chain(map.as_mut().map(|map| &mut map.config))
        });
        of_levels.chain(self.pins.iter_mut().map(|pin| &mut pin.map.config))
    }

    pub fn labelled(&self, table: &Table) -> Table {
        table.with_more(
            self.labels.iter().map(|labels| Column::of_labels(&labels.name, labels.categories.clone())),
        )
    }

    /// Which label column a field is, if any.
    pub fn label_place(&self, field: Field) -> Option<usize> {
        field.column.checked_sub(self.setup().recipe.columns.len()).filter(|&place| place < self.labels.len())
    }

    pub fn label_field(&self, place: usize) -> Field {
        Field::whole(self.setup().recipe.columns.len() + place)
    }

    pub fn measure_of(&self, field: Field) -> Option<PointScore> {
        PointScore::ALL.iter().copied().find(|&measure| self.measure_field(measure) == field)
    }

    pub fn measure_field(&self, measure: PointScore) -> Field {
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
            (Some(place), _) => ColourSource::Values(&self.labels[place].colours),
            (_, Some(PointScore::Trustworthiness)) => {
                ColourSource::Ramp(Ramp::Alarm { at_high: false }, [0.8, 1.0])
            }
            (_, Some(measure)) => {
                ColourSource::Ramp(Ramp::Alarm { at_high: measure == PointScore::Instability }, [0.0, 1.0])
            }
            _ => ColourSource::Usual,
        };
        Colouring::new(table, &self.setup().recipe, field, self.view.look.scale, paint)
    }

    /// From the whole table down to `level`.
    pub fn path_to(&self, level: usize) -> Vec<usize> {
        let mut path: Vec<usize> =
            std::iter::successors(Some(level), |&level| self.subsets[level].parent).collect();
        path.reverse();
        path
    }

    /// Drops the level on show with all below it, for its parent.
    pub fn remove_level(&mut self) {
        let shown = self.subset;
        self.remove_levels(|index, _| index == shown);
    }

    /// Drops the levels for which `is_gone` is true, with all below them. The whole table always stays.
    pub(super) fn remove_levels(&mut self, is_gone: impl Fn(usize, &Subset) -> bool) {
        let stays =
            |&level: &usize| !self.path_to(level)[1..].iter().any(|&own| is_gone(own, &self.subsets[own]));
        let kept: Vec<usize> = (0..self.subsets.len()).filter(stays).collect();
        let shown = self.path_to(self.subset).into_iter().rfind(stays).unwrap_or(0);
        let moved = |level: usize| kept.partition_point(|&other| other < level);
        let level = |&old: &usize| Subset {
            parent: self.subsets[old].parent.map(moved),
            ..self.subsets[old].clone()
        };
        (self.subsets, self.subset) = (kept.iter().map(level).collect(), moved(shown));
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
    pub(super) fn move_fields(&mut self, new_place: impl Fn(usize) -> Option<usize>) {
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
