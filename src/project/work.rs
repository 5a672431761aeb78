//! Everything that a user has made of a table. It is cheap to copy, for undoing and for saving.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::LabelColumn;
use crate::analysis::Query;
use crate::error::Result;
use crate::figure::{Bounds, Colouring, Look};
use crate::linalg::Matrix;
use crate::table::recipe::{Choices, Recipe};
use crate::table::{Column, Field, RowMap, Table};
use crate::umap::Params;

#[derive(Clone, Debug, PartialEq)]
pub struct Work {
    /// The whole table first. A level comes after its parent.
    pub levels: Vec<Level>,
    /// The one on show.
    pub level: usize,
    pub pins: Vec<Pin>,
    pub labels: Vec<Arc<LabelColumn>>,
    pub query: Arc<Query>,
    pub view: View,
}

/// Everything that a map depends on, other than the table.
#[derive(Clone, Debug, PartialEq)]
pub struct Setup {
    pub params: Params,
    pub choices: Choices,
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

/// Its fields are of the table with the label columns after its own.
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
}

impl Setup {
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
            query: Arc::default(),
            view: View { coloured_by: table.evident_label().map(Field::whole), ..View::default() },
        }
    }

    pub fn setup(&self) -> &Arc<Setup> {
        &self.levels[self.level].setup
    }

    pub fn labelled(&self, table: &Table) -> Table {
        table.with_labels(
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

    /// `table` has the label columns.
    pub fn colouring(&self, table: &Table, field: Field) -> Result<Colouring> {
        let own_colours = self.label_place(field).map(|place| self.labels[place].colours.as_slice());
        Colouring::new(table, &self.setup().choices, field, self.view.look.scale, own_colours)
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

    /// Fields after it move up, and whatever used it lets go.
    pub fn remove_labels(&mut self, place: usize) {
        let gone = self.label_field(place).column;
        let moved = |field: Field| {
            (field.column != gone)
                .then(|| Field { column: field.column - usize::from(field.column > gone), ..field })
        };
        self.labels.remove(place);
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
