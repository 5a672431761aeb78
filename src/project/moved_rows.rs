//! Carries a document over to a version of its table whose rows were sorted, removed or added.

use std::sync::Arc;

use super::{Document, Map, Pin, RunConfig, Subset};
use crate::analysis::Selection;
use crate::features::{RecipeConfig, RowScope};
use crate::linalg::{Matrix, RowMap};
use crate::table::{Categories, RowMoves};
use crate::umap::external::{ExternalInputs, FromFile, NeighborLists, Target};
use crate::util::by_address::ByAddress;

impl Document {
    /// The document with each row's labels and coordinates moved to the row's new index.
    ///
    /// Maps and subsets that have no row left are removed. Unless the data is the same, each subset is marked to be
    /// run again when it is shown.
    pub fn with_rows_moved(&self, moves: &RowMoves) -> Self {
        let mut document = self.clone();
        for subset in &mut document.subsets {
            subset.needs_run |= !moves.is_same_data;
        }
        if !moves.has_moved() {
            return document;
        }
        let mut mover = RowMover { moves, moved_inputs: Vec::new() };
        document.remove_subsets(|_, subset| mover.move_rows(&subset.config.recipe.scope.rows).is_none());
        while let Some(index) = document.pins.iter().position(|pin| mover.move_rows(&pin.map.rows).is_none())
        {
            document.remove_pin(index);
        }
        for Subset { map, .. } in &mut document.subsets {
            *map = map.as_ref().and_then(|map| mover.move_map(map));
        }
        for Pin { map, .. } in &mut document.pins {
            *map = mover.move_map(map).unwrap_or_else(|| map.clone());
        }
        for config in document.all_configs_mut() {
            *config = Arc::new(mover.move_config(config));
        }
        for labels in &mut document.labels {
            let codes = moves.apply(labels.categories.codes.iter().copied(), Categories::MISSING);
            *labels = Arc::new(labels.with_contents(labels.labels(), codes));
        }
        let query = Arc::make_mut(&mut document.query);
        let picked =
            query.picked.as_ref().map(|picked| Selection::new(moves.apply(picked.mask().to_vec(), false)));
        query.picked = picked.filter(|picked| picked.count() > 0).map(Arc::new);
        document
    }

    /// How many labelled rows `moves` removes.
    pub fn labelled_rows_lost(&self, moves: &RowMoves) -> usize {
        let has_label =
            |row: usize| self.labels.iter().any(|labels| labels.categories.name_of(row).is_some());
        (0..moves.new_rows.len()).filter(|&row| moves.new_rows[row].is_none() && has_label(row)).count()
    }
}

/// Applies `RowMoves` to the parts of a document that refer to rows.
struct RowMover<'a> {
    moves: &'a RowMoves,
    /// The external inputs moved so far, as (old, new). Inputs are compared by pointer, so configs that shared them
    /// must share the moved ones too, or their maps would count as outdated.
    moved_inputs: Vec<(ExternalInputs, ExternalInputs)>,
}

impl RowMover<'_> {
    /// The new indices of the `rows` that remain, in ascending order, and the position that each had in `rows`.
    fn sorted_rows(&self, rows: impl Iterator<Item = usize>) -> (Vec<u32>, Vec<u32>) {
        let moved = rows.zip(0..).filter_map(|(row, index)| Some((self.moves.new_rows[row]?, index)));
        let mut moved: Vec<(u32, u32)> = moved.collect();
        moved.sort_unstable();
        moved.into_iter().unzip()
    }

    /// Moves a set of rows. `RowMap::All` stays so, and takes in any added rows. `None` if no row is left.
    fn move_rows(&self, rows: &RowMap) -> Option<RowMap> {
        let RowMap::Only(rows) = rows else { return Some(RowMap::All) };
        let (moved, _) = self.sorted_rows(rows.iter().map(|&row| row as usize));
        (!moved.is_empty()).then(|| RowMap::Only(moved.into()))
    }

    /// The map with its rows moved, or `None` if no row is left. The map's config is left to `move_config`.
    fn move_map(&self, map: &Map) -> Option<Map> {
        let (rows, order) = self.sorted_rows(map.rows.iter(self.moves.new_rows.len()));
        let (disconnected, _) = self.sorted_rows(map.disconnected.iter().map(|&row| row as usize));
        (!rows.is_empty()).then(|| Map {
            positions: Arc::new(map.positions.select_rows(&order)),
            rows: if rows.len() == self.moves.new_row_count {
                RowMap::All
            } else {
                RowMap::Only(rows.into())
            },
            disconnected: disconnected.into(),
            // A note may name rows by their old numbers.
            notes: Arc::default(),
            ..map.clone()
        })
    }

    fn move_config(&mut self, config: &RunConfig) -> RunConfig {
        let RowScope { rows, scaled_on } = &config.recipe.scope;
        let scope = RowScope {
            rows: self.move_rows(rows).unwrap_or_default(),
            scaled_on: self.move_rows(scaled_on).unwrap_or_default(),
        };
        RunConfig {
            params: config.params.clone(),
            recipe: RecipeConfig { scope, ..config.recipe.clone() },
            external: self.move_inputs(&config.external),
        }
    }

    fn move_inputs(&mut self, inputs: &ExternalInputs) -> ExternalInputs {
        if let Some((_, moved)) = self.moved_inputs.iter().find(|(old, _)| old == inputs) {
            return moved.clone();
        }
        let moved = inputs.with_rows_moved(self.moves);
        self.moved_inputs.push((inputs.clone(), moved.clone()));
        moved
    }
}

impl ExternalInputs {
    /// The inputs with each row's values at the row's new index. An added row has no target, no neighbours and no
    /// initial position.
    pub fn with_rows_moved(&self, moves: &RowMoves) -> Self {
        let target = self.target.as_ref().map(|target| {
            let values = moves.apply(target.values.iter().copied(), f64::NAN);
            ByAddress::new(Target { values, ..Target::clone(target) })
        });
        let neighbors = self.neighbors.as_ref().map(|file| {
            let lists = &file.contents;
            let width = lists.k - 1;
            let moved_list = |row: usize| {
                let listed = lists
                    .neighbors_of(row)
                    .filter_map(|(other, distance)| Some((moves.new_rows[other as usize]? as i32, distance)));
                listed.collect::<Vec<_>>()
            };
            let padded =
                |list: Vec<_>| list.into_iter().chain(std::iter::repeat((-1, f32::INFINITY))).take(width);
            let moved = moves.apply((0..moves.new_rows.len()).map(moved_list), Vec::new());
            let (indices, distances) = moved.into_iter().flat_map(padded).unzip();
            ByAddress::new(FromFile {
                path: file.path.clone(),
                contents: NeighborLists { k: lists.k, indices, distances },
            })
        });
        let start = self.start.as_ref().map(|file| {
            let start = &file.contents;
            let no_position = vec![f32::NAN; start.columns()];
            let moved = moves.apply(start.values().chunks(start.columns()), &no_position[..]);
            ByAddress::new(FromFile {
                path: file.path.clone(),
                contents: Matrix::from_values(start.columns(), moved.concat()),
            })
        });
        Self { target, neighbors, start }
    }
}
