//! Carries work over to another version of its table: one with other columns, or with its rows in other places.

use std::collections::HashMap;
use std::sync::Arc;

use super::{AddedTable, Document, LabelColumn, Map, Pin, RunConfig, Subset};
use crate::analysis::Selection;
use crate::features::{ColumnConfig, RecipeConfig, RowScope};
use crate::linalg::{Matrix, RowMap};
use crate::table::{Categories, Field, Role, RowMoves, Table};
use crate::umap::external::{ExternalInputs, FromFile, NeighborLists, Target};
use crate::util::error::Result;
use crate::util::same::Same;

impl Document {
    /// The work on `old`, for a table `new` of the same rows. Columns are matched by name. The view lets go of a
    /// column that is gone, and one that was added is not a feature.
    pub fn with_columns_of(&self, old: &Table, new: &Table) -> Self {
        let mut work = self.clone();
        let old_indices: HashMap<&String, usize> = old.columns.iter().map(|own| &own.name).zip(0..).collect();
        let old_index_of: Vec<Option<usize>> =
            new.columns.iter().map(|column| old_indices.get(&column.name).copied()).collect();
        work.move_fields(|column| match column.checked_sub(old.columns.len()) {
            Some(beyond) => Some(new.columns.len() + beyond),
            None => old_index_of.iter().position(|&index| index == Some(column)),
        });
        let guessed = RecipeConfig::guessed(new).columns;
        for setup in work.setups_mut() {
            let choice = |(index, guess): (usize, &ColumnConfig)| match old_index_of[index] {
                Some(old)
                    if new.columns[index].possible_kinds().contains(&setup.recipe.columns[old].kind) =>
                {
                    setup.recipe.columns[old]
                }
                _ if guess.role == Role::Feature => ColumnConfig { role: Role::Ignored, ..*guess },
                _ => *guess,
            };
            Arc::make_mut(setup).recipe.columns = guessed.iter().enumerate().map(choice).collect();
        }
        for labels in &mut work.labels {
            if new.find(&labels.name).is_ok() {
                Arc::make_mut(labels).name = self.labelled(new).free_name(&labels.name);
            }
        }
        work
    }

    /// The names of the maps that `dropping_columns` would remove.
    pub fn maps_made_from(&self, table: &Table, names: &[String]) -> Vec<String> {
        let of_levels = self.subsets.iter().filter_map(|level| Some((&level.name, level.map.as_ref()?)));
        let maps = of_levels.chain(self.pins.iter().map(|pin| (&pin.name, &pin.map)));
        maps.filter(|(_, map)| map.is_made_from(table, names)).map(|(name, _)| name.clone()).collect()
    }

    /// The table and the work with no trace of these columns, which may be label columns. Maps that were made from
    /// one are removed, since their recipes and targets hold its values.
    pub fn dropping_columns(&self, table: &Table, names: &[String]) -> Result<(Table, Self)> {
        let mut work = self.clone();
        for level in &mut work.subsets {
            level.map.take_if(|map| map.is_made_from(table, names));
        }
        while let Some(index) = work.pins.iter().position(|pin| pin.map.is_made_from(table, names)) {
            work.remove_pin(index);
        }
        while let Some(index) = work.labels.iter().position(|labels| names.contains(&labels.name)) {
            work.remove_labels(index);
        }
        for setup in work.setups_mut().filter(|setup| setup.has_target_among(table, names)) {
            Arc::make_mut(setup).external.target = None;
        }
        for AddedTable { table, .. } in &mut work.added {
            *table = Same::new(table.without(names)?);
        }
        let rest = table.without(names)?;
        let work = work.with_columns_of(table, &rest);
        Ok((rest, work))
    }

    /// The work with each row's labels and places at its new position. Maps and levels that have no row left are
    /// removed, and unless the data is the same, each level's map is made again when it is shown.
    pub fn with_rows_moved(&self, moves: &RowMoves) -> Self {
        let mut work = self.clone();
        for level in &mut work.subsets {
            level.is_due |= !moves.is_same_data;
        }
        if !moves.has_moved() {
            return work;
        }
        let mut mover = RowMover { moves, givens: Vec::new() };
        work.remove_levels(|_, level| mover.rows(&level.config.recipe.scope.rows).is_none());
        while let Some(index) = work.pins.iter().position(|pin| mover.rows(&pin.map.rows).is_none()) {
            work.remove_pin(index);
        }
        for Subset { map, .. } in &mut work.subsets {
            *map = map.as_ref().and_then(|map| mover.map(map));
        }
        for Pin { map, .. } in &mut work.pins {
            *map = mover.map(map).unwrap_or_else(|| map.clone());
        }
        for setup in work.setups_mut() {
            *setup = Arc::new(mover.setup(setup));
        }
        for labels in &mut work.labels {
            let codes = moves.apply(labels.categories.codes.iter().copied(), Categories::MISSING);
            *labels = Arc::new(LabelColumn::with_colours(labels.name.clone(), labels.values(), codes));
        }
        let query = Arc::make_mut(&mut work.query);
        let picked =
            query.picked.as_ref().map(|picked| Selection::new(moves.apply(picked.flags().to_vec(), false)));
        query.picked = picked.filter(|picked| picked.count() > 0).map(Arc::new);
        work
    }

    /// How many of the rows that have a label are gone.
    pub fn labelled_rows_lost(&self, moves: &RowMoves) -> usize {
        let has_label =
            |row: usize| self.labels.iter().any(|labels| labels.categories.name_of(row).is_some());
        (0..moves.new_rows.len()).filter(|&row| moves.new_rows[row].is_none() && has_label(row)).count()
    }
}

impl RunConfig {
    fn has_target_among(&self, table: &Table, names: &[String]) -> bool {
        let Some(target) = &self.external.target else { return false };
        // A gene is named apart from its column.
        let column_of = |field: Field| &table.columns[field.column].name;
        names.contains(table.find_field(&target.name).map_or(&target.name, column_of))
    }
}

impl Map {
    fn is_made_from(&self, table: &Table, names: &[String]) -> bool {
        // A recipe also records the width of a bare matrix.
        let is_used = |index: usize| {
            self.config.recipe.of(index).role == Role::Feature || table.columns[index].is_bare()
        };
        let has_feature = names.iter().any(|name| table.find(name).is_ok_and(is_used));
        (has_feature && !matches!(self.origin, super::MapOrigin::File(_)))
            || self.config.has_target_among(table, names)
    }
}

struct RowMover<'a> {
    moves: &'a RowMoves,
    /// Each old value with its moved one. Settings that shared one must still do so, or their maps count as outdated.
    givens: Vec<(ExternalInputs, ExternalInputs)>,
}

impl RowMover<'_> {
    /// The new rows, rising, each with its index among `rows`.
    fn sorted_rows(&self, rows: impl Iterator<Item = usize>) -> (Vec<u32>, Vec<u32>) {
        let moved = rows.zip(0..).filter_map(|(row, index)| Some((self.moves.new_rows[row]?, index)));
        let mut moved: Vec<(u32, u32)> = moved.collect();
        moved.sort_unstable();
        moved.into_iter().unzip()
    }

    /// All rows stay all rows. `None` if no row is left.
    fn rows(&self, rows: &RowMap) -> Option<RowMap> {
        let RowMap::Only(rows) = rows else { return Some(RowMap::All) };
        let (moved, _) = self.sorted_rows(rows.iter().map(|&row| row as usize));
        (!moved.is_empty()).then(|| RowMap::Only(moved.into()))
    }

    /// The map with its rows moved, unless none is left. `setup` moves its settings.
    fn map(&self, map: &Map) -> Option<Map> {
        let (rows, order) = self.sorted_rows(map.rows.iter(self.moves.new_rows.len()));
        (!rows.is_empty()).then(|| Map {
            positions: Arc::new(map.positions.select_rows(&order)),
            rows: if rows.len() == self.moves.new_row_count {
                RowMap::All
            } else {
                RowMap::Only(rows.into())
            },
            disconnected: self.sorted_rows(map.disconnected.iter().map(|&row| row as usize)).0.into(),
            ..map.clone()
        })
    }

    fn setup(&mut self, setup: &RunConfig) -> RunConfig {
        let RowScope { rows, scaled_on } = &setup.recipe.scope;
        let scope = RowScope {
            rows: self.rows(rows).unwrap_or_default(),
            scaled_on: self.rows(scaled_on).unwrap_or_default(),
        };
        let given = match self.givens.iter().find(|(old, _)| *old == setup.external) {
            Some((_, moved)) => moved.clone(),
            None => self
                .givens
                .push_mut((setup.external.clone(), setup.external.with_rows_moved(self.moves)))
                .1
                .clone(),
        };
        RunConfig {
            params: setup.params.clone(),
            recipe: RecipeConfig { scope, ..setup.recipe.clone() },
            external: given,
        }
    }
}

impl ExternalInputs {
    /// A row that was added has no target, no neighbours and no start.
    pub fn with_rows_moved(&self, moves: &RowMoves) -> Self {
        let target = self.target.as_ref().map(|target| {
            let values = moves.apply(target.values.iter().copied(), f64::NAN);
            Same::new(Target { values, ..Target::clone(target) })
        });
        let neighbors = self.neighbors.as_ref().map(|file| {
            let (lists, width) = (&file.contents, file.contents.k - 1);
            let moved_list = |row: usize| {
                let listed = lists
                    .of(row)
                    .filter_map(|(other, distance)| Some((moves.new_rows[other as usize]? as i32, distance)));
                listed.collect::<Vec<_>>()
            };
            let padded =
                |list: Vec<_>| list.into_iter().chain(std::iter::repeat((-1, f32::INFINITY))).take(width);
            let moved = moves.apply((0..moves.new_rows.len()).map(moved_list), Vec::new());
            let (indices, distances) = moved.into_iter().flat_map(padded).unzip();
            Same::new(FromFile {
                path: file.path.clone(),
                contents: NeighborLists { k: lists.k, indices, distances },
            })
        });
        let start = self.start.as_ref().map(|file| {
            let (start, nowhere) = (&file.contents, vec![f32::NAN; file.contents.columns()]);
            let moved = moves.apply(start.values().chunks(start.columns()), &nowhere[..]);
            Same::new(FromFile {
                path: file.path.clone(),
                contents: Matrix::from_values(start.columns(), moved.concat()),
            })
        });
        Self { target, neighbors, start }
    }
}
