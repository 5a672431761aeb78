//! `Work` as JSON. What has a value for each row is an entry of its own, named here.

use serde::{Deserialize, Serialize};

use crate::analysis::Filter;
use crate::figure::palette::Rgb;
use crate::project::{Origin, View};
use crate::table::recipe::NamedChoices;
use crate::umap::Params;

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
    pub selection: Selection,
    pub view: View,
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
    pub recipe: NamedChoices,
    pub rows: Rows,
    pub scaled_on: Rows,
}

#[derive(Serialize, Deserialize)]
pub struct Map {
    pub settings: Settings,
    pub origin: Origin,
    pub positions: String,
    pub rows: Rows,
    pub fitted_recipe: Option<String>,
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
