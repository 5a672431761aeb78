//! Reads the inputs of a run other than its features: a supervised target, precomputed neighbours, and initial
//! positions. All three are indexed by table row.

mod initial_positions;
mod neighbors;
mod target;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use self::initial_positions::read_initial_positions;
use super::Table;
use crate::umap::external::{ExternalInputs, FromFile, NeighborLists, Target, TargetMetric};
use crate::util::by_address::ByAddress;
use crate::util::error::Result;
use crate::util::progress::Monitor;

/// `ExternalInputs` as flags and settings files give them: by column name and by path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExternalInputSettings {
    /// The name of the field that supervises the map.
    pub target: Option<String>,
    /// If `None`, the metric is guessed from the target's values.
    pub target_metric: Option<TargetMetric>,
    /// An .npz file of precomputed neighbours.
    pub neighbors: Option<PathBuf>,
    /// A table or matrix of initial positions.
    pub start: Option<PathBuf>,
}

impl ExternalInputSettings {
    /// The files that these settings name.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.neighbors.iter().chain(&self.start)
    }

    /// Reads the inputs that these settings name, and takes the others from `fallback`. `table` must include the
    /// label columns, since one of them may be the target.
    pub fn read(
        &self,
        table: &Table,
        fallback: ExternalInputs,
        monitor: &dyn Monitor,
    ) -> Result<ExternalInputs> {
        fn read_file<T>(
            path: &Option<PathBuf>,
            read: impl Fn(&Path) -> Result<T>,
        ) -> Result<Option<ByAddress<FromFile<T>>>> {
            let Some(path) = path else { return Ok(None) };
            Ok(Some(ByAddress::new(FromFile { contents: read(path)?, path: path.clone() })))
        }
        let target = match &self.target {
            Some(name) => {
                Some(ByAddress::new(Target::new(table, table.find_field(name)?, self.target_metric)?))
            }
            None => fallback.target,
        };
        Ok(ExternalInputs {
            target,
            neighbors: read_file(&self.neighbors, |path| NeighborLists::read(path, table.rows, monitor))?
                .or(fallback.neighbors),
            start: read_file(&self.start, |path| read_initial_positions(path, table, monitor))?
                .or(fallback.start),
        })
    }
}

impl ExternalInputs {
    /// The settings that name these inputs.
    pub fn to_settings(&self) -> ExternalInputSettings {
        ExternalInputSettings {
            target: self.target.as_ref().map(|target| target.name.clone()),
            target_metric: self.target.as_ref().map(|target| target.metric),
            neighbors: self.neighbors.as_ref().map(|file| file.path.clone()),
            start: self.start.as_ref().map(|file| file.path.clone()),
        }
    }
}
