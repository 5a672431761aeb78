//! A map in a document: its positions, and how they were made.

use std::sync::Arc;

use super::RunConfig;
use crate::features::{Features, Recipe};
use crate::linalg::{Matrix, RowMap};
use crate::table::Column;
use crate::umap::external::Target;
use crate::umap::{Fit, Network};
use crate::util::by_address::ByAddress;
use crate::util::error::Result;
use crate::util::text::recall_sentence;

#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    /// The settings that the map was made with.
    pub config: Arc<RunConfig>,
    pub origin: MapOrigin,
    pub positions: Arc<Matrix>,
    /// The table rows that `positions` holds.
    pub rows: RowMap,
    /// The fitted recipe, which turns new rows into features. A map that came with its file has none.
    pub recipe: Option<Arc<Recipe>>,
    /// The table rows that had no edge, rising.
    pub disconnected: Arc<[u32]>,
    /// The trained network, if the map is parametric and finished.
    pub network: Option<Arc<Network>>,
    pub notes: Arc<MapNotes>,
}

/// The sentences that the user was shown about a run. They stay with its map.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MapNotes {
    /// What the recipe did, and how good an approximate search was.
    pub remarks: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MapOrigin {
    /// A whole run from the start, as `embed` makes it.
    Fresh,
    /// A fresh map, rotated to match another.
    Aligned,
    /// A map that was continued from the previous layout.
    Continued,
    /// An epoch before the last.
    Unfinished,
    /// Coordinates that the table came with. The text names their columns.
    File(String),
}

impl Map {
    /// A map with no recipe, no network and no disconnected row.
    pub fn new(config: Arc<RunConfig>, origin: MapOrigin, positions: Arc<Matrix>, rows: RowMap) -> Self {
        Self {
            config,
            origin,
            positions,
            rows,
            recipe: None,
            disconnected: Arc::default(),
            network: None,
            notes: Arc::default(),
        }
    }

    pub fn fresh(config: Arc<RunConfig>, features: &Features, fit: &Fit) -> Self {
        Self {
            recipe: Some(features.recipe.clone()),
            disconnected: fit.disconnected.clone(),
            network: fit.network.clone(),
            notes: Arc::new(MapNotes {
                remarks: features.notes.iter().cloned().chain(fit.recall().map(recall_sentence)).collect(),
                warnings: Vec::new(),
            }),
            ..Self::new(config, MapOrigin::Fresh, Arc::new(fit.map.clone()), features.rows.clone())
        }
    }

    /// The target that shaped the map.
    pub fn target(&self) -> Option<&ByAddress<Target>> {
        self.config.external.target.as_ref().filter(|_| !matches!(self.origin, MapOrigin::File(_)))
    }

    /// The exported column that marks disconnected rows, if there are any. With a `set_op_mix_ratio` of 0 such rows are
    /// expected, and are not marked.
    pub fn disconnected_column(&self, table_rows: usize) -> Result<Option<Column>> {
        let is_needed = !self.disconnected.is_empty() && self.config.params.set_op_mix_ratio > 0.0;
        is_needed
            .then(|| Column::from_flags("disconnected", &self.disconnected, &self.rows, table_rows))
            .transpose()
    }
}
