//! What places new rows: a map with the table that it was made from, or a network alone.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::{Map, MapOrigin, NETWORK_EXTENSION, PlacedRows, Project, is_project, network_file};
use crate::features::{MissingPolicy, Recipe};
use crate::gpu::Gpu;
use crate::linalg::RowMap;
use crate::table::Table;
use crate::table::read::{ReadOptions, TableSource};
use crate::umap::transform::{Placement, TrainedMap};
use crate::umap::{Metric, Network, parametric};
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;

pub enum Model {
    Map(Arc<Table>, Map),
    Network(Network, Arc<Recipe>, MissingPolicy),
}

impl Model {
    /// Of a project, the map of the whole table.
    pub fn open(path: &Path, monitor: &dyn Monitor) -> Result<Self> {
        if is_project(path) {
            let Project { table, document: work } =
                Project::open(&TableSource::File(path.into()), &ReadOptions::default(), monitor)?;
            let map = work.and_then(|work| work.subsets.into_iter().next()?.map);
            return Ok(Self::Map(
                table,
                map.ok_or_else(|| Error::read(path, "it was saved before it had a map"))?,
            ));
        }
        if crate::util::extension::of(path) != NETWORK_EXTENSION {
            return Err(Error::read(
                path,
                format!(
                    "it is neither a project, as `embed --project` writes, nor a .{NETWORK_EXTENSION} network"
                ),
            ));
        }
        network_file::read(path)
    }

    /// A few rows may not show their decimal mark, so the map's table sets the precedent.
    pub fn read_rows(&self, path: &Path, reading: &ReadOptions, monitor: &dyn Monitor) -> Result<Arc<Table>> {
        let precedent = match self {
            Self::Map(own, _) => own.read_options.separator.zip(own.read_options.decimal),
            Self::Network(..) => None,
        };
        let reading = ReadOptions { related_dialect: precedent, ..reading.clone() };
        Ok(Project::open(&TableSource::File(path.into()), &reading, monitor)?.table)
    }

    pub fn compile(&self, gpu: &Gpu) -> Result<()> {
        match self {
            Self::Map(_, map) => TrainedMap::compile(gpu, &map.config.params),
            Self::Network(network, ..) => parametric::compile(gpu, network.outputs()).map(drop),
        }
    }

    pub fn place(&self, table: &Table, gpu: Option<&Gpu>, monitor: &dyn Monitor) -> Result<PlacedRows> {
        let (recipe, missing) = match self {
            Self::Map(own, map) => (
                map.recipe.clone().map_or_else(
                    || map.config.build_features(own, monitor).map(|features| features.recipe),
                    Ok,
                )?,
                map.missing(),
            ),
            Self::Network(_, recipe, missing) => (recipe.clone(), *missing),
        };
        let new = recipe.transform(table, &RowMap::All, missing, monitor)?;
        if new.matrix.rows() == 0 {
            return Err(Error::Data(format!(
                "every row of {} has a missing value, and the map's recipe drops those",
                table.name
            )));
        }
        let (mut notes, rows) = (new.notes, new.rows);
        let (started, positions, far) = match self {
            Self::Network(network, ..) => {
                notes.push(
                    "A network alone cannot tell which rows are far from its training data; a project can."
                        .into(),
                );
                (Instant::now(), network.apply(&new.matrix, gpu, monitor)?, None)
            }
            Self::Map(own, map) => {
                map.config.params.validate()?;
                notes.extend(map.caveat());
                if let Some((old, new)) = own
                    .read_options
                    .decimal
                    .zip(table.read_options.decimal)
                    .filter(|marks| marks.0 != marks.1)
                {
                    notes.push(format!(
                        "These rows were read with a decimal {new}, and the map's with a decimal {old}."
                    ));
                }
                let data = recipe.transform(own, &map.rows, MissingPolicy::Impute, monitor)?.matrix;
                let trained = TrainedMap {
                    data: &data,
                    map: &map.positions,
                    params: &map.config.params,
                    network: map.network.as_deref(),
                };
                let (started, Placement { positions, is_far }) =
                    (Instant::now(), trained.place(&new.matrix, gpu, monitor)?);
                let far = rows.iter(table.rows).zip(is_far).filter(|row| row.1).map(|row| row.0 as u32);
                (started, positions, Some(far.collect()))
            }
        };
        Ok(PlacedRows {
            positions,
            rows,
            far,
            recipe: Some(recipe),
            notes,
            seconds: started.elapsed().as_secs_f64(),
        })
    }
}

impl Map {
    pub(super) fn missing(&self) -> MissingPolicy {
        if self.config.params.metric == Metric::Precomputed {
            MissingPolicy::Impute
        } else {
            self.config.recipe.missing
        }
    }

    fn caveat(&self) -> Option<String> {
        let caveat = match &self.origin {
            MapOrigin::Unfinished => "The map was left unfinished.",
            MapOrigin::File(_) => {
                "The map came with its file, so it may not have been made from these features."
            }
            _ if self.config.external.neighbors.is_some() && self.network.is_none() => {
                "The map's neighbours were given. Those of new rows are found among its features."
            }
            _ => return None,
        };
        Some(caveat.into())
    }
}
