//! From entries to `Work`. Whatever is used as an index is checked first.

use std::collections::HashMap;
use std::sync::Arc;

use super::MANIFEST_ENTRY;
use super::manifest::{self, Manifest};
use crate::analysis::{Query, Selection};
use crate::error::Result;
use crate::linalg::Matrix;
use crate::project::{LabelColumn, Level, Map, Pin, Setup, Work};
use crate::table::archive::{Entries, damaged};
use crate::table::recipe::{Choices, Scope};
use crate::table::{RowMap, Table};

pub fn read_work(entries: &Entries, table: &Table) -> Result<Work> {
    let Manifest { levels, level, pins, labels, selection, view } = entries.json(MANIFEST_ENTRY)?;
    let mut reader = Reader { entries, table, row_sets: HashMap::new() };
    let picked = selection.picked.map(|entry| reader.rows(Some(entry))).transpose()?;
    let picked = picked.map(|rows| Arc::new(Selection::of(&rows, table.rows)));
    let query = Arc::new(Query { picked, search: selection.search, filters: selection.filters });
    let mut work = Work { levels: Vec::new(), level, pins: Vec::new(), labels: Vec::new(), query, view };
    for manifest::Level { name, parent, settings, map } in levels {
        let (setup, map) = (reader.setup(settings)?, map.map(|map| reader.map(map)).transpose()?);
        work.levels.push(Level { name, parent, setup, map, is_due: false });
    }
    for manifest::Pin { name, map } in pins {
        work.pins.push(Pin { name, map: reader.map(map)? });
    }
    for column in labels {
        work.labels.push(Arc::new(reader.labels(column)?));
    }

    let follows_parent =
        |(place, level): (usize, &Level)| level.parent.map_or(place == 0, |parent| parent < place);
    let (labelled, view) = (work.labelled(table), &work.view);
    let is_sound = work.level < work.levels.len()
        && work.levels.iter().enumerate().all(follows_parent)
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
    row_sets: HashMap<String, RowMap>,
}

impl Reader<'_> {
    fn rows(&mut self, entry: manifest::Rows) -> Result<RowMap> {
        let Some(entry) = entry else { return Ok(RowMap::All) };
        if let Some(known) = self.row_sets.get(&entry) {
            return Ok(known.clone());
        }
        let rows: Vec<u32> = self.entries.values(&entry)?;
        if !rows.is_sorted_by(|a, b| a < b)
            || rows.last().is_none_or(|&last| last as usize >= self.table.rows)
        {
            return Err(damaged(&entry, "does not list rows of the table in order"));
        }
        Ok(self.row_sets.entry(entry).or_insert(RowMap::Only(rows.into())).clone())
    }

    fn setup(&mut self, settings: manifest::Settings) -> Result<Arc<Setup>> {
        if settings.umap.n_components != 2 {
            return Err(damaged(MANIFEST_ENTRY, "has a map that is not of two dimensions"));
        }
        let scope = Scope { rows: self.rows(settings.rows)?, scaled_on: self.rows(settings.scaled_on)? };
        Ok(Arc::new(Setup {
            params: settings.umap,
            choices: Choices { scope, ..settings.recipe.resolve(self.table)? },
        }))
    }

    fn map(&mut self, map: manifest::Map) -> Result<Map> {
        let (rows, values) = (self.rows(map.rows)?, self.entries.values::<f32>(&map.positions)?);
        if values.is_empty()
            || values.len() != 2 * rows.count(self.table.rows)
            || !values.iter().all(|value| value.is_finite())
        {
            return Err(damaged(&map.positions, "does not hold a place for each of its rows"));
        }
        Ok(Map {
            setup: self.setup(map.settings)?,
            origin: map.origin,
            positions: Arc::new(Matrix::from_values(2, values)),
            rows,
            recipe: map.fitted_recipe.map(|entry| self.entries.json(&entry)).transpose()?.map(Arc::new),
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
