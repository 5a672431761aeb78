//! What a user can give a map besides its features: a target, neighbours, and a start. All go by table row.

mod lists;
mod start;
mod target;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use self::start::read_start;
use super::Table;
use crate::umap::external::{ExternalInputs, FromFile, NeighborLists, Target, TargetMetric};
use crate::util::error::Result;
use crate::util::progress::Monitor;
use crate::util::same::Same;

/// `Given` as flags and settings files name it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExternalInputSettings {
    pub target: Option<String>,
    /// Guessed from the target's values if it is left out.
    pub target_metric: Option<TargetMetric>,
    pub neighbors: Option<PathBuf>,
    pub start: Option<PathBuf>,
}

impl ExternalInputSettings {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.neighbors.iter().chain(&self.start)
    }

    /// What it does not name is taken from `known`. `table` has the label columns.
    pub fn read(
        &self,
        table: &Table,
        known: ExternalInputs,
        monitor: &dyn Monitor,
    ) -> Result<ExternalInputs> {
        fn from<T>(
            path: &Option<PathBuf>,
            read: impl Fn(&Path) -> Result<T>,
        ) -> Result<Option<Same<FromFile<T>>>> {
            path.as_ref()
                .map(|path| Ok(Same::new(FromFile { contents: read(path)?, path: path.clone() })))
                .transpose()
        }
        let target =
            |name: &String| Target::new(table, table.find_field(name)?, self.target_metric).map(Same::new);
        Ok(ExternalInputs {
            target: self.target.as_ref().map(target).transpose()?.or(known.target),
            neighbors: from(&self.neighbors, |path| NeighborLists::read(path, table.rows, monitor))?
                .or(known.neighbors),
            start: from(&self.start, |path| read_start(path, table.rows, monitor))?.or(known.start),
        })
    }
}

impl ExternalInputs {
    pub fn named(&self) -> ExternalInputSettings {
        ExternalInputSettings {
            target: self.target.as_ref().map(|target| target.name.clone()),
            target_metric: self.target.as_ref().map(|target| target.metric),
            neighbors: self.neighbors.as_ref().map(|file| file.path.clone()),
            start: self.start.as_ref().map(|file| file.path.clone()),
        }
    }
}
