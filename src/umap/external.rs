//! The inputs that a user can supply besides the features: a target, neighbour lists and initial positions. All are
//! indexed by table row. `table::external_inputs` reads them from columns and files.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::linalg::Matrix;
use crate::util::by_address::ByAddress;
use crate::util::text::{counted, format_count};

/// The optional inputs of a map. They are compared by identity, not by content.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExternalInputs {
    /// The labels for supervised UMAP.
    pub target: Option<ByAddress<Target>>,
    /// Neighbour lists to use in place of a search.
    pub neighbors: Option<ByAddress<FromFile<NeighborLists>>>,
    /// Initial positions to use in place of `init`. NaN where a row has none.
    pub start: Option<ByAddress<FromFile<Matrix>>>,
}

/// A value, with the file that it was read from.
pub struct FromFile<T> {
    /// After a project is saved and opened again, the path is only the file's name.
    pub path: PathBuf,
    pub contents: T,
}

impl<T> FromFile<T> {
    /// The file's name, for messages.
    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or(self.path.as_os_str()).to_string_lossy().into_owned()
    }
}

/// How two target values are compared. The serialised names are those of umap-learn's `target_metric`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum TargetMetric {
    Categorical,
    #[serde(rename = "l2")]
    #[strum(serialize = "l2")]
    Numbers,
}

/// The column that supervised UMAP uses to reshape the graph.
#[derive(Clone)]
pub struct Target {
    /// The column's name.
    pub name: String,
    pub metric: TargetMetric,
    /// For each table row, a number or a category's code. NaN marks an unlabelled row.
    pub values: Vec<f64>,
    /// Whether the column was a feature until it became the target, and so should become one again afterwards.
    pub was_feature: bool,
}

impl Target {
    /// A note for the user on how the target was interpreted, and on what that means for the map.
    pub fn note(&self) -> String {
        let kind = if self.metric == TargetMetric::Categorical { "categories" } else { "numbers" };
        let unlabelled = match self.values.iter().filter(|value| value.is_nan()).count() {
            0 => String::new(),
            count => {
                format!(", with {} of {} unlabelled", format_count(count), counted(self.values.len(), "row"))
            }
        };
        format!(
            "The map is shaped by \"{}\", taken as {kind}{unlabelled}. That it separates them is no finding.",
            self.name
        )
    }
}

/// Precomputed neighbours: for each table row, `k - 1` other rows in any order.
pub struct NeighborLists {
    /// The number of neighbours. The row itself counts, as it does in `n_neighbors`.
    pub k: usize,
    /// The lists of table rows, one after another. A short list is padded with -1.
    pub indices: Vec<i32>,
    pub distances: Vec<f32>,
}

impl NeighborLists {
    /// A cosine distance that was computed as 1 - dot can be this far below 0.
    pub const NEGATIVE_DISTANCE_TOLERANCE: f64 = 1e-5;

    /// The reason why the lists cannot be used for a table of so many rows, or `None` if they can.
    pub fn validation_error(&self, rows: usize) -> Option<String> {
        let has_every_list = self.k >= 2
            && rows.checked_mul(self.k - 1) == Some(self.indices.len())
            && self.distances.len() == self.indices.len();
        if !has_every_list {
            return Some("it does not hold a list for each row".into());
        }
        let mut list = Vec::new();
        for row in 0..rows {
            list.clear();
            list.extend(self.neighbors_of(row));
            list.sort_unstable_by_key(|&(index, _)| index);
            for pair in list.windows(2) {
                if let [(index, _), (next_index, _)] = pair
                    && index == next_index
                {
                    return Some(format!("list {row} has the index {index} twice"));
                }
            }
            for &(index, distance) in &list {
                if index as usize >= rows || !distance.is_finite() {
                    return Some(format!(
                        "list {row} has the index {}, which is no row or is too far for 32-bit floats",
                        index as i32
                    ));
                }
            }
        }
        None
    }

    /// The neighbours of a table row, each with its distance.
    pub fn neighbors_of(&self, row: usize) -> impl Iterator<Item = (u32, f32)> {
        let range = row * (self.k - 1)..(row + 1) * (self.k - 1);
        let entries = self.indices[range.clone()].iter().zip(&self.distances[range]);
        entries.filter(|&(&index, _)| index != -1).map(|(&index, &distance)| (index as u32, distance))
    }
}
