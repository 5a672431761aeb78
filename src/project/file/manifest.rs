//! `Work` as JSON. What has a value for each row is an entry of its own, named here.

use serde::{Deserialize, Serialize};

use crate::analysis::Filter;
use crate::features::RecipeSettings;
use crate::figure::palette::Rgb;
use crate::project::{MapOrigin, ViewState};
use crate::umap::Params;
use crate::umap::external::TargetMetric;

#[derive(Serialize, Deserialize)]
pub struct Version {
    pub format: u32,
    pub written_by: String,
}

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub levels: Vec<Level>,
    pub level: usize,
    pub pins: Vec<Pin>,
    pub labels: Vec<Labels>,
    #[serde(default)]
    pub added: Vec<Added>,
    pub selection: Selection,
    pub view: ViewState,
}

/// The entry of some rising row numbers, or `None` for all rows.
pub type Rows = Option<String>;

#[derive(Serialize, Deserialize)]
pub struct Level {
    pub name: String,
    pub parent: Option<usize>,
    pub settings: Settings,
    pub map: Option<Map>,
}

#[derive(Serialize, Deserialize)]
pub struct Settings {
    pub umap: Params,
    pub recipe: RecipeSettings,
    pub rows: Rows,
    pub scaled_on: Rows,
    #[serde(default)]
    pub target: Option<Target>,
    #[serde(default)]
    pub neighbors: Option<Neighbors>,
    #[serde(default)]
    pub start: Option<Start>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub name: String,
    pub metric: TargetMetric,
    pub values: String,
    pub was_feature: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Neighbors {
    pub name: String,
    pub indices: String,
    pub distances: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Start {
    pub name: String,
    pub positions: String,
}

#[derive(Serialize, Deserialize)]
pub struct Added {
    /// What the names of its table's entries begin with.
    pub folder: String,
    pub placed: Option<Placed>,
}

#[derive(Serialize, Deserialize)]
pub struct Placed {
    /// Whose map it was placed on.
    pub level: usize,
    pub positions: String,
    pub rows: Rows,
    /// The entry of the rows that are far from all training rows, if any are.
    pub far: Option<String>,
    pub notes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Map {
    pub settings: Settings,
    pub origin: MapOrigin,
    pub positions: String,
    pub rows: Rows,
    pub fitted_recipe: Option<String>,
    /// The entry of the rows that had no edge, if any had none.
    #[serde(default)]
    pub disconnected: Option<String>,
    #[serde(default)]
    pub network: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Pin {
    pub name: String,
    pub map: Map,
}

#[derive(Serialize, Deserialize)]
pub struct Labels {
    pub name: String,
    pub values: Vec<Value>,
    pub codes: String,
    pub resolution: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Value {
    pub name: String,
    pub colour: Rgb,
}

#[derive(Serialize, Deserialize)]
pub struct Selection {
    /// The entry of the rows picked by hand, if any are.
    pub picked: Option<String>,
    pub search: String,
    pub filters: Vec<Filter>,
}
