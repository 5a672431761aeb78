//! From `Work` to entries.

use std::io::{Seek, Write};

use super::manifest::{self, Manifest, Version};
use super::{FORMAT, MANIFEST_ENTRY, VERSION_ENTRY};
use crate::error::Result;
use crate::project::{Map, Setup, Work};
use crate::table::write::numpy::Archive;
use crate::table::{RowMap, Table};

pub fn write_work(work: &Work, table: &Table, archive: &mut Archive<impl Write + Seek>) -> Result<()> {
    let written_by = concat!("umapscope ", env!("CARGO_PKG_VERSION")).into();
    archive.add_json(VERSION_ENTRY, &Version { format: FORMAT, written_by })?;
    let mut writer = Writer { archive, table, row_sets: Vec::new(), maps: 0 };
    let (mut levels, mut pins, mut labels) = (Vec::new(), Vec::new(), Vec::new());
    for level in &work.levels {
        let (settings, map) =
            (writer.settings(&level.setup)?, level.map.as_ref().map(|map| writer.map(map)).transpose()?);
        levels.push(manifest::Level { name: level.name.clone(), parent: level.parent, settings, map });
    }
    for pin in &work.pins {
        pins.push(manifest::Pin { name: pin.name.clone(), map: writer.map(&pin.map)? });
    }
    for (place, column) in work.labels.iter().enumerate() {
        let entry = format!("labels/{place}");
        // Unlabelled becomes -1, as in pandas.
        writer.archive.add(&entry, &[table.rows], column.categories.codes.iter().map(|&code| code as i32))?;
        let values =
            column.values().into_iter().map(|(name, colour)| manifest::Value { name, colour }).collect();
        labels.push(manifest::Labels {
            name: column.name.clone(),
            values,
            codes: entry + ".npy",
            resolution: column.resolution,
        });
    }
    let picked = work.query.picked.as_ref().map(|picked| writer.rows(&RowMap::Only(picked.rows().into())));
    let selection = manifest::Selection {
        picked: picked.transpose()?.flatten(),
        search: work.query.search.clone(),
        filters: work.query.filters.clone(),
    };
    archive.add_json(
        MANIFEST_ENTRY,
        &Manifest { levels, level: work.level, pins, labels, selection, view: work.view.clone() },
    )
}

struct Writer<'a, W: Write + Seek> {
    archive: &'a mut Archive<W>,
    table: &'a Table,
    /// Those written so far, since many maps share one.
    row_sets: Vec<RowMap>,
    maps: usize,
}

impl<W: Write + Seek> Writer<'_, W> {
    fn rows(&mut self, set: &RowMap) -> Result<manifest::Rows> {
        let RowMap::Only(rows) = set else { return Ok(None) };
        let place = self.row_sets.iter().position(|other| other == set).unwrap_or(self.row_sets.len());
        if place == self.row_sets.len() {
            self.archive.add(&format!("rows/{place}"), &[rows.len()], rows.iter().copied())?;
            self.row_sets.push(set.clone());
        }
        Ok(Some(format!("rows/{place}.npy")))
    }

    fn settings(&mut self, Setup { params, choices }: &Setup) -> Result<manifest::Settings> {
        Ok(manifest::Settings {
            umap: params.clone(),
            recipe: choices.named(self.table),
            rows: self.rows(&choices.scope.rows)?,
            scaled_on: self.rows(&choices.scope.scaled_on)?,
        })
    }

    fn map(&mut self, map: &Map) -> Result<manifest::Map> {
        let (entry, positions) = (format!("maps/{}", self.maps), &map.positions);
        self.maps += 1;
        self.archive.add(
            &entry,
            &[positions.rows(), positions.columns()],
            positions.values().iter().copied(),
        )?;
        let recipe_entry = format!("{entry}.recipe.json");
        map.recipe.iter().try_for_each(|recipe| self.archive.add_json(&recipe_entry, &**recipe))?;
        Ok(manifest::Map {
            settings: self.settings(&map.setup)?,
            origin: map.origin.clone(),
            positions: entry + ".npy",
            rows: self.rows(&map.rows)?,
            fitted_recipe: map.recipe.is_some().then_some(recipe_entry),
        })
    }
}
