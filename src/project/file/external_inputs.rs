//! Writes and reads a run's external inputs: its target, precomputed neighbours and initial layout.
//!
//! Many run configurations share one input. Each input is therefore written once and read once, and the
//! configurations that shared it before saving share it again after opening.

use std::io::{Seek, Write};

use super::manifest::{StoredInit, StoredNeighbors, StoredRunConfig, StoredTarget};
use crate::linalg::Matrix;
use crate::table::archive::{ArchiveReader, damaged};
use crate::table::write::numpy::ArchiveWriter;
use crate::umap::external::{ExternalInputs, FromFile, NeighborLists, Target};
use crate::util::by_address::ByAddress;
use crate::util::error::Result;

/// What the manifest says about one configuration's external inputs.
pub struct StoredInputs {
    pub target: Option<StoredTarget>,
    pub neighbors: Option<StoredNeighbors>,
    pub init: Option<StoredInit>,
}

/// The external inputs that have been written to one file so far, or read from it.
#[derive(Default)]
pub struct InputCache {
    targets: SharedValues<Target, StoredTarget>,
    neighbors: SharedValues<FromFile<NeighborLists>, StoredNeighbors>,
    inits: SharedValues<FromFile<Matrix>, StoredInit>,
}

impl InputCache {
    /// Adds the arrays of the inputs that are not in `archive` yet. `rows` is the table's number of rows.
    pub fn write(
        &mut self,
        inputs: &ExternalInputs,
        rows: usize,
        archive: &mut ArchiveWriter<impl Write + Seek>,
    ) -> Result<StoredInputs> {
        let target = self.targets.write_once(inputs.target.as_ref(), |target, number| {
            let entry = format!("given/target_{number}");
            archive.add_array(&entry, &[rows], target.values.iter().copied())?;
            Ok(StoredTarget {
                name: target.name.clone(),
                metric: target.metric,
                values_entry: entry + ".npy",
                was_feature: target.was_feature,
            })
        })?;
        let neighbors = self.neighbors.write_once(inputs.neighbors.as_ref(), |file, number| {
            let lists = &file.contents;
            // `k` counts the row itself, which the lists leave out.
            let shape = [rows, lists.k - 1];
            let indices_entry = format!("given/indices_{number}");
            let distances_entry = format!("given/distances_{number}");
            archive.add_array(&indices_entry, &shape, lists.indices.iter().copied())?;
            archive.add_array(&distances_entry, &shape, lists.distances.iter().copied())?;
            Ok(StoredNeighbors {
                name: file.name(),
                indices_entry: indices_entry + ".npy",
                distances_entry: distances_entry + ".npy",
            })
        })?;
        let init = self.inits.write_once(inputs.start.as_ref(), |file, number| {
            let entry = format!("given/start_{number}");
            archive.add_array(
                &entry,
                &[rows, file.contents.columns()],
                file.contents.values().iter().copied(),
            )?;
            Ok(StoredInit { name: file.name(), positions_entry: entry + ".npy" })
        })?;
        Ok(StoredInputs { target, neighbors, init })
    }

    /// Reads the inputs that `config` names. `rows` is the table's number of rows.
    pub fn read(
        &mut self,
        config: &StoredRunConfig,
        rows: usize,
        entries: &ArchiveReader,
    ) -> Result<ExternalInputs> {
        let target = self.targets.read_once(config.target.as_ref(), |stored| {
            let values = entries.values::<f64>(&stored.values_entry)?;
            if values.len() != rows {
                return Err(damaged(&stored.values_entry, "does not hold a value for each row"));
            }
            Ok(Target {
                name: stored.name.clone(),
                metric: stored.metric,
                values,
                was_feature: stored.was_feature,
            })
        })?;
        let neighbors = self.neighbors.read_once(config.neighbors.as_ref(), |stored| {
            let indices = entries.values::<i32>(&stored.indices_entry)?;
            let distances = entries.values(&stored.distances_entry)?;
            let contents = NeighborLists { k: 1 + indices.len() / rows.max(1), indices, distances };
            if let Some(fault) = contents.validation_error(rows) {
                return Err(damaged(&stored.indices_entry, format!("cannot be used ({fault})")));
            }
            Ok(FromFile { path: stored.name.as_str().into(), contents })
        })?;
        let init = self.inits.read_once(config.init.as_ref(), |stored| {
            let contents = entries.matrix(&stored.positions_entry, rows)?;
            Ok(FromFile { path: stored.name.as_str().into(), contents })
        })?;
        Ok(ExternalInputs { target, neighbors, start: init })
    }
}

/// Shared values of type `T`, each with its description `S` in the manifest.
struct SharedValues<T, S> {
    pairs: Vec<(ByAddress<T>, S)>,
}

impl<T, S> Default for SharedValues<T, S> {
    fn default() -> Self {
        Self { pairs: Vec::new() }
    }
}

impl<T, S: Clone + PartialEq> SharedValues<T, S> {
    /// Calls `write` unless `value` has been written already. `write` gets a unique number for its entry names.
    fn write_once(
        &mut self,
        value: Option<&ByAddress<T>>,
        write: impl FnOnce(&T, usize) -> Result<S>,
    ) -> Result<Option<S>> {
        let Some(value) = value else { return Ok(None) };
        if let Some((_, stored)) = self.pairs.iter().find(|(written, _)| written == value) {
            return Ok(Some(stored.clone()));
        }
        let stored = write(value, self.pairs.len())?;
        self.pairs.push((value.clone(), stored.clone()));
        Ok(Some(stored))
    }

    /// Calls `read` unless the value that `stored` describes has been read already.
    fn read_once(
        &mut self,
        stored: Option<&S>,
        read: impl FnOnce(&S) -> Result<T>,
    ) -> Result<Option<ByAddress<T>>> {
        let Some(stored) = stored else { return Ok(None) };
        if let Some((value, _)) = self.pairs.iter().find(|(_, seen)| seen == stored) {
            return Ok(Some(value.clone()));
        }
        let value = ByAddress::new(read(stored)?);
        self.pairs.push((value.clone(), stored.clone()));
        Ok(Some(value))
    }
}
