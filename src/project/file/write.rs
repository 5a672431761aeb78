//! From `Work` to entries.

use std::io::{Seek, Write};

use super::external_inputs::Known;
use super::manifest::{self, Manifest, Version};
use super::{FORMAT, MANIFEST_ENTRY, VERSION_ENTRY};
use crate::linalg::{Matrix, RowMap};
use crate::project::{AddedTable, Document, Map, NETWORK_EXTENSION, RunConfig, Subset};
use crate::table::write::numpy::Archive;
use crate::table::{Role, Table, archive};
use crate::util::error::Result;
use crate::util::progress::Warnings;

pub fn write_work(work: &Document, table: &Table, archive: &mut Archive<impl Write + Seek>) -> Result<()> {
    let written_by = concat!("umapscope ", env!("CARGO_PKG_VERSION")).into();
    archive.add_json(VERSION_ENTRY, &Version { format: FORMAT, written_by })?;
    let mut writer = Writer { archive, table, row_sets: Vec::new(), maps: 0, given: Known::default() };
    let (mut levels, mut pins, mut labels) = (Vec::new(), Vec::new(), Vec::new());
    for level in &work.subsets {
        let (settings, map) =
            (writer.settings(&level.config)?, level.map.as_ref().map(|map| writer.map(map)).transpose()?);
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
    let added = work
        .added
        .iter()
        .enumerate()
        .map(|(place, added)| writer.added(place, added, work))
        .collect::<Result<_>>()?;
    let picked = work.query.picked.as_ref().map(|picked| writer.rows(&RowMap::Only(picked.rows().into())));
    let selection = manifest::Selection {
        picked: picked.transpose()?.flatten(),
        search: work.query.search.clone(),
        filters: work.query.filters.clone(),
    };
    archive.add_json(
        MANIFEST_ENTRY,
        &Manifest { levels, level: work.subset, pins, labels, added, selection, view: work.view.clone() },
    )
}

/// What the entries of the added table at this index begin with.
pub fn added_folder(index: usize) -> String {
    format!("added/{index}/")
}

struct Writer<'a, W: Write + Seek> {
    archive: &'a mut Archive<W>,
    table: &'a Table,
    /// Those written so far, since many maps share one.
    row_sets: Vec<RowMap>,
    maps: usize,
    given: Known,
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

    fn flagged(&mut self, rows: &[u32]) -> Result<Option<String>> {
        if rows.is_empty() { Ok(None) } else { self.rows(&RowMap::Only(rows.into())) }
    }

    fn positions(&mut self, entry: String, positions: &Matrix) -> Result<String> {
        self.archive.add(
            &entry,
            &[positions.rows(), positions.columns()],
            positions.values().iter().copied(),
        )?;
        Ok(entry + ".npy")
    }

    /// Its places are kept only if they are on a level's map. Otherwise they are found again.
    fn added(&mut self, place: usize, added: &AddedTable, work: &Document) -> Result<manifest::Added> {
        let folder = added_folder(place);
        let table = added.table.without_unreadable_columns()?;
        archive::write(
            &table,
            |index| table.roles[index] == Role::Feature,
            &folder,
            self.archive,
            &Warnings::default(),
        )?;
        let placed_on =
            |(level, own): (usize, &Subset)| Some((level, added.placed_on(&own.map.as_ref()?.positions)?));
        let placed =
            work.subsets.iter().enumerate().find_map(placed_on).map(|(level, placed)| -> Result<_> {
                Ok(manifest::Placed {
                    level,
                    positions: self.positions(format!("{folder}positions"), &placed.positions)?,
                    rows: self.rows(&placed.rows)?,
                    far: self.flagged(placed.far.as_deref().unwrap_or_default())?,
                    notes: placed.notes.clone(),
                })
            });
        Ok(manifest::Added { placed: placed.transpose()?, folder })
    }

    fn settings(
        &mut self,
        RunConfig { params, recipe: choices, external: given }: &RunConfig,
    ) -> Result<manifest::Settings> {
        let (target, neighbors, start) = self.given.write(given, self.table.rows, self.archive)?;
        Ok(manifest::Settings {
            umap: params.clone(),
            recipe: choices.named(self.table),
            rows: self.rows(&choices.scope.rows)?,
            scaled_on: self.rows(&choices.scope.scaled_on)?,
            target,
            neighbors,
            start,
        })
    }

    fn map(&mut self, map: &Map) -> Result<manifest::Map> {
        let entry = format!("maps/{}", self.maps);
        self.maps += 1;
        let network_entry = format!("{entry}.{NETWORK_EXTENSION}");
        if let Some(network) = &map.network {
            self.archive.start_entry(&network_entry)?.write_all(&network.to_safetensors(None)?)?;
        }
        let recipe_entry = format!("{entry}.recipe.json");
        map.recipe.iter().try_for_each(|recipe| self.archive.add_json(&recipe_entry, &**recipe))?;
        Ok(manifest::Map {
            settings: self.settings(&map.config)?,
            origin: map.origin.clone(),
            positions: self.positions(entry, &map.positions)?,
            rows: self.rows(&map.rows)?,
            fitted_recipe: map.recipe.is_some().then_some(recipe_entry),
            disconnected: self.flagged(&map.disconnected)?,
            network: map.network.is_some().then_some(network_entry),
        })
    }
}
