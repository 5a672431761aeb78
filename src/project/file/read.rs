//! From entries to `Work`. Whatever is used as an index is checked first.

use std::collections::HashMap;
use std::sync::Arc;

use super::MANIFEST_ENTRY;
use super::external_inputs::Known;
use super::manifest::{self, Manifest};
use crate::analysis::{Query, Selection};
use crate::features::{Recipe, RecipeConfig, RowScope};
use crate::linalg::{Matrix, RowMap};
use crate::project::{AddedTable, Document, LabelColumn, Map, Pin, PlacedRows, RunConfig, Subset};
use crate::table::Table;
use crate::table::archive::{self, Entries, damaged};
use crate::umap::Network;
use crate::util::error::Result;
use crate::util::progress::Warnings;
use crate::util::same::Same;

pub fn read_work(entries: &Entries, table: &Table) -> Result<Document> {
    check_work(read_unchecked_work(entries, table)?, table)
}

/// The work may point to levels, pins or columns that are not there, until it has passed `check_work`.
pub fn read_unchecked_work(entries: &Entries, table: &Table) -> Result<Document> {
    let Manifest { levels, level, pins, labels, added, selection, view } = entries.json(MANIFEST_ENTRY)?;
    let mut reader = Reader { entries, table, row_sets: HashMap::new(), given: Known::default() };
    let picked = selection.picked.map(|entry| reader.rows(Some(entry))).transpose()?;
    let picked = picked.map(|rows| Arc::new(Selection::of(&rows, table.rows)));
    let query = Arc::new(Query { picked, search: selection.search, filters: selection.filters });
    let mut work = Document {
        subsets: Vec::new(),
        subset: level,
        pins: Vec::new(),
        labels: Vec::new(),
        added: Vec::new(),
        query,
        view,
    };
    for manifest::Level { name, parent, settings, map } in levels {
        let (setup, map) = (reader.setup(settings)?, map.map(|map| reader.map(map)).transpose()?);
        work.subsets.push(Subset { name, parent, config: setup, map, is_due: false });
    }
    for manifest::Pin { name, map } in pins {
        work.pins.push(Pin { name, map: reader.map(map)? });
    }
    for added in added {
        work.added.push(reader.added(added, &work.subsets)?);
    }
    for column in labels {
        work.labels.push(Arc::new(reader.labels(column)?));
    }
    Ok(work)
}

pub fn check_work(work: Document, table: &Table) -> Result<Document> {
    let follows_parent =
        |(place, level): (usize, &Subset)| level.parent.map_or(place == 0, |parent| parent < place);
    let (labelled, view) = (work.labelled(table), &work.view);
    let is_sound = work.subset < work.subsets.len()
        && work.subsets.iter().enumerate().all(follows_parent)
        && view.beside.is_none_or(|pin| pin < work.pins.len())
        && work.fields().all(|field| labelled.has_field(field) || work.measure_of(field).is_some());
    if is_sound {
        Ok(work)
    } else {
        Err(damaged(MANIFEST_ENTRY, "points to a level, pin or column that is not there"))
    }
}

struct Reader<'a> {
    entries: &'a Entries,
    table: &'a Table,
    row_sets: HashMap<String, Arc<[u32]>>,
    given: Known,
}

impl Reader<'_> {
    fn rows(&mut self, entry: manifest::Rows) -> Result<RowMap> {
        self.rows_of(entry, self.table.rows)
    }

    fn rows_of(&mut self, entry: manifest::Rows, table_rows: usize) -> Result<RowMap> {
        let Some(entry) = entry else { return Ok(RowMap::All) };
        let rows = match self.row_sets.get(&entry) {
            Some(known) => known.clone(),
            None => self.entries.values::<u32>(&entry)?.into(),
        };
        if !rows.is_sorted_by(|a, b| a < b) || rows.last().is_none_or(|&last| last as usize >= table_rows) {
            return Err(damaged(&entry, "does not list rows of the table in order"));
        }
        self.row_sets.insert(entry, rows.clone());
        Ok(RowMap::Only(rows))
    }

    fn flagged(&mut self, entry: Option<String>, table_rows: usize) -> Result<Arc<[u32]>> {
        Ok(if let RowMap::Only(rows) = self.rows_of(entry, table_rows)? { rows } else { Arc::default() })
    }

    fn setup(&mut self, settings: manifest::Settings) -> Result<Arc<RunConfig>> {
        let scope = RowScope { rows: self.rows(settings.rows)?, scaled_on: self.rows(settings.scaled_on)? };
        let params = settings.umap.reconciled();
        params
            .validate()
            .and(settings.recipe.validate())
            .map_err(|error| damaged(MANIFEST_ENTRY, format!("has a bad setting ({error})")))?;
        Ok(Arc::new(RunConfig {
            params,
            recipe: RecipeConfig { scope, ..settings.recipe.resolve(self.table)? },
            external: self.given.read(
                (settings.target, settings.neighbors, settings.start),
                self.table.rows,
                self.entries,
            )?,
        }))
    }

    fn positions(&self, entry: &str, rows: usize) -> Result<Matrix> {
        let positions = Some(self.entries.matrix(entry, rows)?)
            .filter(|positions| positions.largest_magnitude().is_finite());
        positions.ok_or_else(|| damaged(entry, "does not hold a place for each of its rows"))
    }

    fn map(&mut self, map: manifest::Map) -> Result<Map> {
        let rows = self.rows(map.rows)?;
        let positions = self.positions(&map.positions, rows.count(self.table.rows))?;
        let recipe = |entry: String| {
            Some(self.entries.json::<Recipe>(&entry)?)
                .filter(Recipe::is_sound)
                .ok_or_else(|| damaged(&entry, "is no recipe"))
        };
        let network = |entry: String| {
            let network = Network::from_safetensors(&self.entries.bytes(&entry)?)?.0;
            Some(network)
                .filter(|network| network.outputs() == positions.columns())
                .ok_or_else(|| damaged(&entry, "is of another map"))
        };
        Ok(Map {
            recipe: map.fitted_recipe.map(recipe).transpose()?.map(Arc::new),
            network: map.network.map(network).transpose()?.map(Arc::new),
            config: self.setup(map.settings)?,
            origin: map.origin,
            positions: Arc::new(positions),
            rows,
            disconnected: self.flagged(map.disconnected, self.table.rows)?,
        })
    }

    fn added(&mut self, added: manifest::Added, levels: &[Subset]) -> Result<AddedTable> {
        let table = Same::new(archive::read(
            self.table.sources.clone(),
            &added.folder,
            self.entries,
            &Warnings::default(),
        )?);
        let Some(manifest::Placed { level, positions: entry, rows, far, notes }) = added.placed else {
            return Ok(AddedTable { table, placed: None });
        };
        let rows = self.rows_of(rows, table.rows)?;
        let (positions, far) =
            (self.positions(&entry, rows.count(table.rows))?, self.flagged(far, table.rows)?);
        let map = levels
            .get(level)
            .and_then(|level| level.map.as_ref())
            .filter(|map| map.positions.columns() == positions.columns());
        let map = map.ok_or_else(|| damaged(&entry, "is of a map that is not there"))?;
        let (on, recipe) = (Same::of(&map.positions), map.recipe.clone());
        Ok(AddedTable {
            table,
            placed: Some((
                on,
                Same::new(PlacedRows {
                    positions,
                    rows,
                    far: Some(far.to_vec()),
                    recipe,
                    notes,
                    seconds: 0.0,
                }),
            )),
        })
    }

    fn labels(&self, labels: manifest::Labels) -> Result<LabelColumn> {
        let (codes, known) = (self.entries.values::<i32>(&labels.codes)?, -1..labels.values.len() as i32);
        if codes.len() != self.table.rows || !codes.iter().all(|code| known.contains(code)) {
            return Err(damaged(&labels.codes, "does not hold a label's code for each row"));
        }
        let values = labels.values.into_iter().map(|value| (value.name, value.colour)).collect();
        let column = LabelColumn::with_colours(labels.name, values, bytemuck::cast_vec(codes));
        Ok(LabelColumn { resolution: labels.resolution, ..column })
    }
}
