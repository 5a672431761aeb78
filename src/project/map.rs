//! A map as it is kept: its positions, and where they came from.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::RunConfig;
use crate::features::{Features, Recipe};
use crate::linalg::{Matrix, RowMap};
use crate::table::Column;
use crate::umap::external::Target;
use crate::umap::{Fit, Network};
use crate::util::error::Result;
use crate::util::same::Same;

#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    /// What it was made with.
    pub config: Arc<RunConfig>,
    pub origin: MapOrigin,
    pub positions: Arc<Matrix>,
    pub rows: RowMap,
    pub recipe: Option<Arc<Recipe>>,
    /// The table rows that had no edge, rising.
    pub disconnected: Arc<[u32]>,
    /// Of a finished parametric map.
    pub network: Option<Arc<Network>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MapOrigin {
    /// As `embed` makes it.
    Fresh,
    /// That, turned to match another map.
    Turned,
    Continued,
    Unfinished,
    /// The table's own coordinates; holds their names.
    File(String),
}

impl Map {
    /// With no recipe, no network and no disconnected row.
    pub fn new(setup: Arc<RunConfig>, origin: MapOrigin, positions: Arc<Matrix>, rows: RowMap) -> Self {
        Self {
            config: setup,
            origin,
            positions,
            rows,
            recipe: None,
            disconnected: Arc::default(),
            network: None,
        }
    }

    pub fn fresh(setup: Arc<RunConfig>, features: &Features, fit: &Fit) -> Self {
        Self {
            recipe: Some(features.recipe.clone()),
            disconnected: fit.disconnected.clone(),
            network: fit.network.clone(),
            ..Self::new(setup, MapOrigin::Fresh, Arc::new(fit.map.clone()), features.rows.clone())
        }
    }

    /// The target that shaped it.
    pub fn target(&self) -> Option<&Same<Target>> {
        self.config.external.target.as_ref().filter(|_| !matches!(self.origin, MapOrigin::File(_)))
    }

    /// For an export, if it has such rows. With a set_op_mix_ratio of 0, rows alone were asked for.
    pub fn disconnected_column(&self, table_rows: usize) -> Result<Option<Column>> {
        let is_due = !self.disconnected.is_empty() && self.config.params.set_op_mix_ratio > 0.0;
        is_due
            .then(|| Column::of_flags("disconnected", &self.disconnected, &self.rows, table_rows))
            .transpose()
    }
}
