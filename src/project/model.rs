//! A model places new rows on a map. It is a map with the table that it was made from, or a trained network alone.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::{
    Document, Map, MapOrigin, NETWORK_EXTENSION, PlacedRows, Project, TrainingNeighbors, is_project,
    network_file,
};
use crate::features::steps::BatchCorrection;
use crate::features::{Features, MissingPolicy, Recipe};
use crate::gpu::Gpu;
use crate::table::Table;
use crate::table::interpret::na_as_code::{self, NA};
use crate::table::read::{CountsMode, NO_GUESSED_CODES_IN, ReadOptions, TableSource};
use crate::umap::neighbors::NO_NEIGHBOR;
use crate::umap::transform::{Placement, TrainedMap};
use crate::umap::{Method, Metric, Network, Params, parametric};
use crate::util::error::{Error, Result};
use crate::util::extension;
use crate::util::progress::Monitor;

pub enum Model {
    Map(Arc<Table>, Map),
    /// A network, with the recipe that makes its inputs and what that does about missing values.
    Network(Network, Arc<Recipe>, MissingPolicy),
}

impl Model {
    /// Opens a network file, or the map of a project's whole table together with the project's document.
    pub fn open(path: &Path, monitor: &dyn Monitor) -> Result<(Self, Option<Document>)> {
        if is_project(path) {
            let Project { table, document } =
                Project::open(&TableSource::File(path.into()), &ReadOptions::default(), monitor)?;
            let map = document.as_ref().and_then(|document| document.subsets.first()?.map.clone());
            let map = map.ok_or_else(|| Error::read(path, "it was saved before it had a map"))?;
            return Ok((Self::Map(table, map), document));
        }
        if extension::of(path) != NETWORK_EXTENSION {
            let reason = format!(
                "it is neither a project, as `embed --project` writes, nor a .{NETWORK_EXTENSION} network"
            );
            return Err(Error::read(path, reason));
        }
        Ok((network_file::read(path)?, None))
    }

    /// Reads a table of new rows. A few rows may not show their decimal mark, so that of the map's table is assumed.
    /// What was declared missing in that table is missing here too, and `NA` is a value wherever it was one there.
    pub fn read_rows(&self, path: &Path, reading: &ReadOptions, monitor: &dyn Monitor) -> Result<Arc<Table>> {
        let mut reading = ReadOptions { takes_values_literally: true, ..reading.clone() };
        let is_of_counts = match (self, self.recipe()) {
            (_, Some(recipe)) => recipe.target_total().is_some(),
            (Self::Map(training, map), None) => {
                map.config.recipe.features().any(|index| training.columns[index].holds_counts())
            }
            (Self::Network(..), None) => false,
        };
        // The map decides whether these are counts. A few new rows could not show it.
        let is_users_choice = reading.counts.is_some();
        reading.counts = reading.counts.or(Some(if is_of_counts { CountsMode::On } else { CountsMode::Off }));
        if let Self::Map(training, _) = self {
            reading.related_dialect = training.read_options.separator.zip(training.read_options.decimal);
            reading.missing_values.extend_from_slice(&training.read_options.missing_values);
        }
        let keep_na_in = |column: &String| format!("{NO_GUESSED_CODES_IN}{column}");
        reading.missing_values.extend(self.columns_with_na_as_value().into_iter().map(keep_na_in));
        let table = Project::open(&TableSource::File(path.into()), &reading, monitor)?.table;
        if let Some(genes) = table.gene_matrix().ok().filter(|_| is_of_counts && !is_users_choice)
            && genes.depths(monitor)?.is_some_and(|depths| depths.look_logged)
        {
            return Err(Error::read(
                path,
                "its values look logged, and the map was made from raw counts. If they are counts, add --counts on",
            ));
        }
        Ok(table)
    }

    /// The names of the training columns in which `NA` is a code, such as North America's.
    fn columns_with_na_as_value(&self) -> Vec<&String> {
        match self {
            Self::Map(training, _) => {
                let with_na = training.columns.iter().filter(|column| na_as_code::is_value_of(column));
                with_na.map(|column| &column.name).collect()
            }
            Self::Network(_, recipe, _) => {
                let with_na = recipe.encoders.iter().filter(|fitted| fitted.encoder.has_category(NA));
                with_na.map(|fitted| &fitted.column).collect()
            }
        }
    }

    /// The recipe that new rows go through. A map that came with its file has none yet.
    pub fn recipe(&self) -> Option<&Recipe> {
        match self {
            Self::Map(_, map) => map.recipe.as_deref(),
            Self::Network(_, recipe, _) => Some(recipe),
        }
    }

    /// The method that placed rows' coordinates are named after.
    pub fn method(&self) -> Method {
        match self {
            Self::Map(_, map) => map.method(),
            Self::Network(..) => Method::Umap,
        }
    }

    /// Compiles the kernels that `place` needs.
    pub fn compile(&self, gpu: &Gpu) -> Result<()> {
        match self {
            Self::Map(_, map) => TrainedMap::compile(gpu, &map.config.params),
            Self::Network(network, ..) => parametric::compile(gpu, network.outputs()).map(drop),
        }
    }

    /// Places the rows of `table`, on the CPU if `gpu` is `None`.
    pub fn place(&self, table: &Table, gpu: Option<&Gpu>, monitor: &dyn Monitor) -> Result<PlacedRows> {
        match self {
            Self::Map(training, map) => place_on_map(training, map, table, gpu, monitor),
            Self::Network(network, recipe, missing) => {
                let Features { matrix, rows, mut notes, .. } =
                    new_features(recipe, *missing, table, monitor)?;
                notes.push(
                    "A network alone cannot tell which rows are far from its training data; a project can."
                        .into(),
                );
                let started = Instant::now();
                let positions = network.apply(&matrix, gpu, monitor)?;
                let seconds = started.elapsed().as_secs_f64();
                Ok(PlacedRows {
                    positions,
                    rows,
                    far: None,
                    neighbors: None,
                    recipe: Some(recipe.clone()),
                    notes,
                    seconds,
                })
            }
        }
    }
}

fn place_on_map(
    training: &Table,
    map: &Map,
    table: &Table,
    gpu: Option<&Gpu>,
    monitor: &dyn Monitor,
) -> Result<PlacedRows> {
    let recipe = match &map.recipe {
        Some(recipe) => recipe.clone(),
        None => map.config.build_features(training, monitor)?.recipe,
    };
    let Features { matrix, rows, mut notes, .. } = new_features(&recipe, map.missing(), table, monitor)?;
    map.config.params.validate()?;
    notes.extend(map.caveat());
    if let (Some(old), Some(new)) = (training.read_options.decimal, table.read_options.decimal)
        && old != new
    {
        notes.push(format!("These rows were read with a decimal {new}, and the map's with a decimal {old}."));
    }
    let data = recipe.training_matrix(training, &map.rows, monitor)?;
    let trained = TrainedMap {
        data: &data,
        map: &map.positions,
        params: &Params { method: map.method(), ..map.config.params.clone() },
        network: map.network.as_deref(),
        has_unit_rows: recipe.embeds_all_columns(),
    };
    let started = Instant::now();
    let Placement { positions, is_far, neighbors } = trained.place(&matrix, gpu, monitor)?;
    let is_extreme = recipe.rows_with_extreme_values(training, table)?;
    let far = rows.iter(table.rows).zip(is_far).filter(|&(row, is_far)| is_far || is_extreme[row]);
    let far = far.map(|(row, _)| row as u32).collect();
    let seconds = started.elapsed().as_secs_f64();
    let table_row = |row: u32| if row == NO_NEIGHBOR { row } else { map.rows.table_row(row as usize) as u32 };
    let neighbors =
        TrainingNeighbors { k: neighbors.k, rows: neighbors.indices.into_iter().map(table_row).collect() };
    Ok(PlacedRows {
        positions,
        rows,
        far: Some(far),
        neighbors: Some(neighbors),
        recipe: Some(recipe),
        notes,
        seconds,
    })
}

fn new_features(
    recipe: &Arc<Recipe>,
    missing: MissingPolicy,
    table: &Table,
    monitor: &dyn Monitor,
) -> Result<Features> {
    let features = recipe.transform(table, missing, monitor)?;
    if features.matrix.rows() == 0 {
        return Err(Error::Data(format!("no row of {} has enough values to be placed", table.name)));
    }
    Ok(features)
}

impl Map {
    /// What happens to missing values in new rows. A missing precomputed distance never costs a row.
    pub(super) fn missing(&self) -> MissingPolicy {
        if self.config.params.metric == Metric::Precomputed {
            MissingPolicy::Impute
        } else {
            self.config.recipe.missing
        }
    }

    /// The column whose batches this map was corrected for.
    pub fn batch_correction(&self) -> Option<&BatchCorrection> {
        self.recipe.as_ref()?.batch_correction()
    }

    /// A reason to doubt the positions of rows that are placed on this map.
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
