//! What a user can give a map besides its features: a target, neighbours, and start positions. All are indexed by
//! table row. `table::external_inputs` reads them from columns and files.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::linalg::Matrix;
use crate::util::same::Same;
use crate::util::text::{counted, grouped};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExternalInputs {
    pub target: Option<Same<Target>>,
    pub neighbors: Option<Same<FromFile<NeighborLists>>>,
    /// NaN where a row has no start.
    pub start: Option<Same<FromFile<Matrix>>>,
}

pub struct FromFile<T> {
    /// Only the file's name, once it has been through a project.
    pub path: PathBuf,
    pub contents: T,
}

impl<T> FromFile<T> {
    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or(self.path.as_os_str()).to_string_lossy().into_owned()
    }
}

/// With umap-learn's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum TargetMetric {
    Categorical,
    #[serde(rename = "l2")]
    #[strum(serialize = "l2")]
    Numbers,
}

#[derive(Clone)]
pub struct Target {
    pub name: String,
    pub metric: TargetMetric,
    /// Numbers, or categories' codes. NaN is unlabelled.
    pub values: Vec<f64>,
    /// Whether its column left the features to be the target.
    pub was_feature: bool,
}

impl Target {
    /// How it was taken, and what that means for the map.
    pub fn sentence(&self) -> String {
        let kind = if self.metric == TargetMetric::Categorical { "categories" } else { "numbers" };
        let unlabelled = match self.values.iter().filter(|value| value.is_nan()).count() {
            0 => String::new(),
            count => format!(", with {} of {} unlabelled", grouped(count), counted(self.values.len(), "row")),
        };
        format!(
            "The map is shaped by \"{}\", taken as {kind}{unlabelled}. That it separates them is no finding.",
            self.name
        )
    }
}

/// For each table row, `k - 1` others in any order. The row itself counts in `k`, as in `n_neighbors`.
pub struct NeighborLists {
    pub k: usize,
    /// -1 fills a short list.
    pub indices: Vec<i32>,
    pub distances: Vec<f32>,
}

impl NeighborLists {
    /// A cosine distance that was computed as 1 - dot can be this far below 0.
    pub const ROUNDING: f64 = 1e-5;

    /// Why they cannot be used for a table of so many rows, if they cannot.
    pub fn fault(&self, rows: usize) -> Option<String> {
        if self.k < 2
            || [self.indices.len(), self.distances.len()].map(Some) != [rows.checked_mul(self.k - 1); 2]
        {
            return Some("it does not hold a list for each row".into());
        }
        let mut sorted = Vec::new();
        (0..rows).find_map(|row| {
            sorted.clear();
            sorted.extend(self.of(row).map(|(other, distance)| (other, distance.is_finite())));
            sorted.sort_unstable();
            if let Some(twice) = sorted.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                return Some(format!("list {row} has the index {} twice", twice[0].0));
            }
            let bad = sorted.iter().find(|other| other.0 as usize >= rows || !other.1)?;
            Some(format!(
                "list {row} has the index {}, which is no row or is too far for 32-bit floats",
                bad.0 as i32
            ))
        })
    }

    pub fn of(&self, row: usize) -> impl Iterator<Item = (u32, f32)> {
        let slots = row * (self.k - 1)..(row + 1) * (self.k - 1);
        let listed = self.indices[slots.clone()].iter().zip(&self.distances[slots]);
        listed.filter(|other| *other.0 != -1).map(|(&other, &distance)| (other as u32, distance))
    }
}
