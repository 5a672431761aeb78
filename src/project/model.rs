//! What places new rows: a map with the table that it was made from, or a network alone.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::{Map, Origin, Project, is_project};
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::linalg::Matrix;
use crate::progress::Monitor;
use crate::table::read::{Options, Source};
use crate::table::recipe::{Missing, Recipe};
use crate::table::write::{Export, atomic};
use crate::table::{Column, RowMap, Table};
use crate::text::{counted, grouped, listed};
use crate::umap::transform::{Placement, Trained};
use crate::umap::{Metric, Network, parametric};

pub const NETWORK_EXTENSION: &str = "safetensors";
const NETWORK_FORMAT: u32 = 1;
const FAR_COLUMN: &str = "far_from_training";

pub enum Model {
    Map(Arc<Table>, Map),
    Network(Network, Arc<Recipe>, Missing),
}

/// What a network's file holds beside the weights.
#[derive(Serialize, Deserialize)]
struct Note<R> {
    format: u32,
    missing: Missing,
    recipe: R,
}

/// Another table's rows on a map.
pub struct Placed {
    pub positions: Matrix,
    pub rows: RowMap,
    /// The table rows that are far from all training rows, rising. A network alone cannot tell.
    pub far: Option<Vec<u32>>,
    /// What the recipe did, as sentences.
    pub notes: Vec<String>,
    /// From the features in host memory to the places in host memory.
    pub seconds: f64,
}

impl Model {
    /// Of a project, the map of the whole table.
    pub fn open(path: &Path, monitor: &dyn Monitor) -> Result<Self> {
        if is_project(path) {
            let Project { table, work } =
                Project::open(&Source::File(path.into()), &Options::default(), monitor)?;
            let map = work.and_then(|work| work.levels.into_iter().next()?.map);
            return Ok(Self::Map(
                table,
                map.ok_or_else(|| Error::read(path, "it was saved before it had a map"))?,
            ));
        }
        if !is_network_name(path) {
            return Err(Error::read(
                path,
                format!(
                    "it is neither a project, as `embed --project` writes, nor a .{NETWORK_EXTENSION} network"
                ),
            ));
        }
        let bytes = std::fs::read(path).map_err(|error| Error::read(path, error))?;
        let (network, note) = Network::from_safetensors(&bytes).map_err(|error| Error::read(path, error))?;
        let note = note.ok_or_else(|| {
            Error::read(path, "it has no recipe; save the network from the window, or with --save-network")
        })?;
        let damaged = |error| Error::read(path, format!("its recipe is damaged ({error})"));
        let Note { format, .. } =
            serde_json::from_str::<Note<serde::de::IgnoredAny>>(&note).map_err(damaged)?;
        if format > NETWORK_FORMAT {
            return Err(Error::read(
                path,
                format!("it is of format {format}; this umapscope reads up to {NETWORK_FORMAT}"),
            ));
        }
        let Note::<Recipe> { missing, recipe, .. } = serde_json::from_str(&note).map_err(damaged)?;
        match recipe.is_sound() {
            true => Ok(Self::Network(network, Arc::new(recipe), missing)),
            false => Err(Error::read(path, "its recipe is damaged")),
        }
    }

    pub fn compile(&self, gpu: &Gpu) -> Result<()> {
        match self {
            Self::Map(_, map) => Trained::compile(gpu, &map.setup.params),
            Self::Network(network, ..) => parametric::compile(gpu, network.outputs()).map(drop),
        }
    }

    pub fn place(&self, table: &Table, gpu: Option<&Gpu>, monitor: &dyn Monitor) -> Result<Placed> {
        let (recipe, missing) = match self {
            Self::Map(own, map) => (
                map.recipe
                    .clone()
                    .map_or_else(|| map.setup.features(own, monitor).map(|features| features.recipe), Ok)?,
                map.missing(),
            ),
            Self::Network(_, recipe, missing) => (recipe.clone(), *missing),
        };
        let new = recipe.apply(table, &RowMap::All, missing, monitor)?;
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
                map.setup.params.validate()?;
                notes.extend(map.caveat());
                if let Some((old, new)) =
                    own.reading.decimal.zip(table.reading.decimal).filter(|marks| marks.0 != marks.1)
                {
                    notes.push(format!(
                        "These rows were read with a decimal {new}, and the map's with a decimal {old}."
                    ));
                }
                let data = recipe.apply(own, &map.rows, Missing::Impute, monitor)?.matrix;
                let trained = Trained {
                    data: &data,
                    map: &map.positions,
                    params: &map.setup.params,
                    network: map.network.as_deref(),
                };
                let (started, Placement { positions, is_far }) =
                    (Instant::now(), trained.place(&new.matrix, gpu, monitor)?);
                let far = rows.iter(table.rows).zip(is_far).filter(|row| row.1).map(|row| row.0 as u32);
                (started, positions, Some(far.collect()))
            }
        };
        Ok(Placed { positions, rows, far, notes, seconds: started.elapsed().as_secs_f64() })
    }
}

fn is_network_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(NETWORK_EXTENSION))
}

pub fn check_network_name(path: &Path) -> Result<()> {
    is_network_name(path)
        .then_some(())
        .ok_or_else(|| Error::Setting(format!("{} must end in .{NETWORK_EXTENSION}", path.display())))
}

impl Map {
    fn missing(&self) -> Missing {
        if self.setup.params.metric == Metric::Precomputed {
            Missing::Impute
        } else {
            self.setup.choices.missing
        }
    }

    fn caveat(&self) -> Option<String> {
        let caveat = match &self.origin {
            Origin::Unfinished => "The map was left unfinished.",
            Origin::File(_) => {
                "The map came with its file, so it may not have been made from these features."
            }
            _ if self.setup.given.neighbors.is_some() && self.network.is_none() => {
                "The map's neighbours were given. Those of new rows are found among its features."
            }
            _ => return None,
        };
        Some(caveat.into())
    }

    /// With its recipe, so that the file alone places rows.
    pub fn save_network(&self, path: &Path, inputs: &[PathBuf]) -> Result<()> {
        let (Some(network), Some(recipe)) = (&self.network, &self.recipe) else {
            return Err(Error::Setting("only a finished parametric map has a network".into()));
        };
        let note = Note { format: NETWORK_FORMAT, missing: self.missing(), recipe: &**recipe };
        let bytes = network
            .to_safetensors(Some(serde_json::to_string(&note).map_err(|error| Error::write(path, error))?))?;
        atomic::replace(path, inputs, |out| Ok(out.write_all(&bytes)?))
    }
}

impl Placed {
    pub fn is_far(&self, row: usize) -> bool {
        self.far.as_ref().is_some_and(|far| far.binary_search(&(row as u32)).is_ok())
    }

    pub fn far_warning(&self) -> Option<String> {
        self.far.as_ref().filter(|far| !far.is_empty()).map(|far| {
            format!(
                "Far from all training data, so placed with little meaning: {} of {} (row {}).",
                grouped(far.len()),
                counted(self.positions.rows(), "row"),
                listed(far.iter().map(|row| row + 1))
            )
        })
    }

    pub fn export(
        &self,
        table: &Table,
        path: &Path,
        keep_vectors: bool,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let flags = (0..table.rows).map(|row| self.rows.matrix_row(row).map(|_| self.is_far(row)));
        let far = self.far.as_ref().map(|_| Column::of_flags(FAR_COLUMN, flags)).transpose()?;
        Export {
            table,
            map: &self.positions,
            mapped: &self.rows,
            selection: None,
            keep_vectors,
            measures: far.as_slice(),
        }
        .write(path, monitor)
    }
}
