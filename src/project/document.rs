//! Everything that a user has made of a table. A document is cheap to clone, for undoing and for saving.

use std::collections::HashMap;
use std::sync::Arc;

use super::{LabelColumn, Map, PlacedRows, RunConfig, ViewState};
use crate::analysis::reliability::PointScore;
use crate::analysis::row_scores::RowScore;
use crate::analysis::{Condition, Filter, Query};
use crate::figure::palette::Ramp;
use crate::figure::{ColourSource, Colouring};
use crate::linalg::Matrix;
#[cfg(feature = "gui")]
use crate::linalg::RowMap;
use crate::table::{Column, ColumnId, Field, Table};
use crate::util::by_address::ByAddress;
use crate::util::error::Result;

#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    /// The whole table first. Every other subset comes after its parent.
    pub subsets: Vec<Subset>,
    /// The index of the subset on show.
    pub shown_subset: usize,
    pub pins: Vec<Pin>,
    pub labels: Vec<Arc<LabelColumn>>,
    pub added_tables: Vec<AddedTable>,
    /// The selection, as the user asked for it.
    pub query: Arc<Query>,
    pub view: ViewState,
}

/// The whole table, or a part of it that was drilled into, with its map.
#[derive(Clone, Debug, PartialEq)]
pub struct Subset {
    pub name: String,
    /// The index of the subset that this one was drilled from.
    pub parent: Option<usize>,
    /// The current settings. Their recipe's scope holds the subset's rows.
    pub config: Arc<RunConfig>,
    pub map: Option<Map>,
    /// Whether a run with the current settings is wanted and has not ended. It starts again when the subset is shown.
    pub needs_run: bool,
}

/// Another table, whose rows are placed on the map.
#[derive(Clone, Debug, PartialEq)]
pub struct AddedTable {
    pub table: ByAddress<Table>,
    /// The positions of the last map that the table was placed on, and its rows on that map.
    pub placed: Option<(ByAddress<Matrix>, ByAddress<PlacedRows>)>,
}

/// A map that the user has kept, to compare with or to come back to.
#[derive(Clone, Debug, PartialEq)]
pub struct Pin {
    pub name: String,
    pub map: Map,
}

impl AddedTable {
    /// The table's rows on the map with these positions, if that is the map that they were last placed on.
    pub fn placed_on(&self, positions: &Arc<Matrix>) -> Option<&ByAddress<PlacedRows>> {
        let (map_positions, placed) = self.placed.as_ref()?;
        (*map_positions == ByAddress::from_arc(positions)).then_some(placed)
    }
}

impl Document {
    pub fn new(table: &Table, config: Arc<RunConfig>, map: Option<Map>) -> Self {
        let coloured_by = config.recipe.default_colour_field(table);
        Self {
            subsets: vec![Subset { name: "All rows".into(), parent: None, config, map, needs_run: false }],
            shown_subset: 0,
            pins: Vec::new(),
            labels: Vec::new(),
            added_tables: Vec::new(),
            query: Arc::default(),
            view: ViewState { coloured_by, ..ViewState::default() },
        }
    }

    /// The subset on show.
    pub fn shown(&self) -> &Subset {
        &self.subsets[self.shown_subset]
    }

    #[cfg(feature = "gui")]
    pub fn shown_mut(&mut self) -> &mut Subset {
        &mut self.subsets[self.shown_subset]
    }

    /// The settings of the subset on show.
    pub fn config(&self) -> &Arc<RunConfig> {
        &self.shown().config
    }

    /// The table rows of the subset on show.
    #[cfg(feature = "gui")]
    pub fn rows(&self) -> &RowMap {
        &self.config().recipe.scope.rows
    }

    /// Whether there are pins, drilled maps or added rows.
    #[cfg(feature = "gui")]
    pub fn has_more_maps_or_rows(&self) -> bool {
        !self.pins.is_empty() || self.subsets.len() > 1 || !self.added_tables.is_empty()
    }

    /// The settings of every subset, and those that each map was made with.
    pub fn all_configs(&self) -> impl Iterator<Item = &Arc<RunConfig>> {
        let maps =
            self.subsets.iter().flat_map(|subset| &subset.map).chain(self.pins.iter().map(|pin| &pin.map));
        self.subsets.iter().map(|subset| &subset.config).chain(maps.map(|map| &map.config))
    }

    pub(super) fn all_configs_mut(&mut self) -> impl Iterator<Item = &mut Arc<RunConfig>> {
        let of_subsets = self.subsets.iter_mut().flat_map(|Subset { config, map, .. }| {
            std::iter::once(config).chain(map.as_mut().map(|map| &mut map.config))
        });
        of_subsets.chain(self.pins.iter_mut().map(|pin| &mut pin.map.config))
    }

    pub(super) fn maps_mut(&mut self) -> impl Iterator<Item = &mut Map> {
        self.subsets
            .iter_mut()
            .flat_map(|subset| &mut subset.map)
            .chain(self.pins.iter_mut().map(|pin| &mut pin.map))
    }

    /// `table` with the document's label columns appended.
    pub fn labelled(&self, table: &Table) -> Table {
        let column = |labels: &Arc<LabelColumn>| {
            (ColumnId::Label(labels.number), Column::from_labels(&labels.name, labels.categories.clone()))
        };
        table.with_extra_columns(self.labels.iter().map(column))
    }

    /// The index among `labels` of the field's column, if that is a label column.
    pub fn label_index(&self, field: Field) -> Option<usize> {
        self.labels.iter().position(|labels| field.column == ColumnId::Label(labels.number))
    }

    /// The field of the label column with this index.
    pub fn label_field(&self, index: usize) -> Field {
        Field::whole(ColumnId::Label(self.labels[index].number))
    }

    /// The fields that the view and the filters use.
    pub fn fields(&self) -> impl Iterator<Item = Field> {
        self.query.filters.iter().flat_map(Filter::fields).chain(self.view.fields())
    }

    /// The colours of the rows by `field`, which `table` must have.
    pub fn colouring(&self, table: &Table, field: Field) -> Result<Colouring> {
        let source = match (self.label_index(field), PointScore::of_field(field)) {
            (Some(index), _) => ColourSource::Labels(&self.labels[index].colours),
            (None, Some(PointScore::NeighborsKept)) => {
                ColourSource::Ramp(Ramp::Warning { at_high: false }, [0.0, 1.0])
            }
            (None, Some(PointScore::Trustworthiness)) => {
                ColourSource::Ramp(Ramp::Warning { at_high: false }, [0.8, 1.0])
            }
            (None, Some(PointScore::Instability)) => {
                ColourSource::Ramp(Ramp::Warning { at_high: true }, [0.0, 1.0])
            }
            (None, None) => match RowScore::of_field(field) {
                Some(RowScore::OutlierScore) => {
                    ColourSource::ClippedRamp(Ramp::Warning { at_high: true }, [1.0, 5.0])
                }
                Some(RowScore::LabelAgreement) => {
                    ColourSource::Ramp(Ramp::Warning { at_high: false }, [0.0, 1.0])
                }
                _ => ColourSource::Automatic,
            },
        };
        let recipe = &self.config().recipe;
        let mut colouring = Colouring::new(table, recipe, field, self.view.point_style.colour_scale, source)?;
        if let Some(labels) = self.label_index(field).map(|index| &self.labels[index]) {
            let origins: HashMap<_, _> = labels.categories.names.iter().zip(&labels.origins).collect();
            for entry in colouring.legend.entries.iter_mut().filter(|entry| entry.is_value) {
                entry.coarse_names =
                    origins.get(&entry.name).map(|origin| origin.coarse_names.clone()).unwrap_or_default();
            }
        }
        Ok(colouring)
    }

    /// Like `colouring`, with the view's outcome in each entry of the legend.
    pub fn colouring_with_outcome(&self, table: &Table, field: Field) -> Result<Colouring> {
        let mut colouring = self.colouring(table, field)?;
        if let Some(outcome) = self.view.outcome.filter(|&outcome| table.has_field(outcome)) {
            colouring.add_outcome(table, &self.config().recipe, outcome)?;
        }
        Ok(colouring)
    }

    /// The field whose groups are compared, and predicted for added rows: the user's choice, or else the categories
    /// that the map shows by its colours or by its names.
    #[cfg(feature = "gui")]
    pub fn grouped_by(&self, table: &Table) -> Option<Field> {
        let view = &self.view;
        let has_categories = |field: &Field| self.has_categories(table, *field);
        let shown = view.coloured_by.filter(has_categories).or(view.named_by.filter(has_categories));
        view.grouped_by.filter(|&field| table.has_field(field)).or(shown)
    }

    /// The field that is checked for wrong labels: the user's choice, or else the table's evident label column.
    #[cfg(feature = "gui")]
    pub fn checked_labels(&self, table: &Table) -> Option<Field> {
        let evident = || self.subsets[0].config.recipe.default_colour_field(table);
        let chosen = self.view.checked_labels.filter(|&field| table.has_field(field));
        chosen.or_else(|| evident().filter(|&field| self.has_categories(table, field)))
    }

    #[cfg(feature = "gui")]
    fn has_categories(&self, table: &Table, field: Field) -> bool {
        table.has_field(field) && self.config().recipe.takes_for_categories(table, field.column)
    }

    /// The indices of the subsets from the whole table down to `subset`.
    #[cfg(feature = "gui")]
    pub fn path_to(&self, subset: usize) -> Vec<usize> {
        let mut path: Vec<usize> =
            std::iter::successors(Some(subset), |&index| self.subsets[index].parent).collect();
        path.reverse();
        path
    }

    /// Removes the subset on show with all that were drilled from it, and shows its parent.
    #[cfg(feature = "gui")]
    pub fn remove_shown_subset(&mut self) {
        let shown = self.shown_subset;
        self.remove_subsets(|index, _| index == shown);
    }

    /// Removes the subsets for which `is_removed` is true, with all that were drilled from them. The whole table stays.
    #[cfg(feature = "gui")]
    pub(super) fn remove_subsets(&mut self, is_removed: impl Fn(usize, &Subset) -> bool) {
        let stays = |&subset: &usize| {
            !self.path_to(subset)[1..].iter().any(|&index| is_removed(index, &self.subsets[index]))
        };
        let kept: Vec<usize> = (0..self.subsets.len()).filter(stays).collect();
        let shown = self.path_to(self.shown_subset).into_iter().rfind(stays).unwrap_or(0);
        let new_index = |old: usize| kept.partition_point(|&other| other < old);
        let moved = |&old: &usize| Subset {
            parent: self.subsets[old].parent.map(new_index),
            ..self.subsets[old].clone()
        };
        self.subsets = kept.iter().map(moved).collect();
        self.shown_subset = new_index(shown);
    }

    /// Replaces the label column with this index, or adds a new one, and returns its field.
    pub fn put_labels(&mut self, index: Option<usize>, labels: LabelColumn) -> Field {
        match index {
            Some(index) => {
                self.labels[index] = Arc::new(LabelColumn { number: self.labels[index].number, ..labels })
            }
            None => {
                let number = self.labels.iter().map(|other| other.number + 1).max().unwrap_or(0);
                self.labels.push(Arc::new(LabelColumn { number, ..labels }));
            }
        }
        self.label_field(index.unwrap_or(self.labels.len() - 1))
    }

    /// Shows a column of clusters on the map, by colour and by name. A two-valued column of the file that coloured the
    /// map until now, such as churn, becomes the outcome unless there is one.
    pub fn show_clusters(&mut self, table: &Table, clusters: Field) {
        let is_two_valued =
            |field: &Field| table.has_field(*field) && table.column(field.column).two_values.is_some();
        self.view.outcome = self.view.outcome.or(self.view.coloured_by.filter(is_two_valued));
        self.view.coloured_by = Some(clusters);
        self.view.named_by = Some(clusters);
    }

    pub fn remove_labels(&mut self, index: usize) {
        let removed = self.label_field(index).column;
        self.labels.remove(index);
        self.replace_columns(|column| (column != removed).then_some(column));
    }

    /// Points the view and the filters to other columns. Whatever used a column that has no replacement lets go of it.
    pub(super) fn replace_columns(&mut self, replacement: impl Fn(ColumnId) -> Option<ColumnId>) {
        let replaced = |field: Field| Some(Field { column: replacement(field.column)?, ..field });
        self.view.replace_fields(replaced);
        let query = Arc::make_mut(&mut self.query);
        query.picked_by = query.picked_by.iter().filter_map(|&column| replacement(column)).collect();
        query.filters.retain_mut(|filter| {
            let Some(field) = replaced(filter.field) else { return false };
            filter.field = field;
            if let Condition::Compared(relation, other) = filter.condition {
                filter.condition =
                    replaced(other).map_or(Condition::Any, |other| Condition::Compared(relation, other));
            }
            true
        });
    }

    pub fn remove_pin(&mut self, index: usize) {
        self.pins.remove(index);
        self.view.compared_pin =
            self.view.compared_pin.filter(|&pin| pin != index).map(|pin| pin - usize::from(pin > index));
    }
}
