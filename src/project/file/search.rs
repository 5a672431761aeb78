//! Writes and reads the neighbour search of the whole table, so that a reopened project need not search again.
//!
//! The stored search holds nothing that a run could not find again. It is used only for a feature matrix with the
//! hash that it records, so one that is outdated does no harm, and one that is damaged is ignored.

use std::io::{Seek, Write};
#[cfg(feature = "gui")]
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::table::write::numpy::ArchiveWriter;
use crate::umap::neighbors::{ConversionFunction, KnnResult};
#[cfg(feature = "gui")]
use crate::umap::neighbors::{DistanceConversion, Neighbors, Search};
use crate::umap::{Knn, Metric};
use crate::util::error::Result;

const SETTINGS_ENTRY: &str = "search/settings.json";
const ROWS_ARRAY: &str = "search/rows";
const INDICES_ARRAY: &str = "search/indices";
const DISTANCES_ARRAY: &str = "search/distances";

/// The contents of `SETTINGS_ENTRY`.
#[derive(Serialize, Deserialize)]
struct StoredSearch {
    features_hash: u64,
    metric: Metric,
    minkowski_p: f32,
    knn: Knn,
    n_neighbors: usize,
    tuned_for: Option<[usize; 2]>,
    recalls: Option<Vec<f32>>,
    squared: bool,
    unit: f64,
}

/// Writes up to twice `n_neighbors` entries of each list, which leaves room to raise that setting. Lists that the
/// user supplied are not written, since the document holds them.
pub fn write_search(
    search: &KnnResult,
    n_neighbors: usize,
    archive: &mut ArchiveWriter<impl Write + Seek>,
) -> Result<()> {
    if search.key.external_lists.is_some() {
        return Ok(());
    }
    let settings = search.key.settings;
    let neighbors = &search.neighbors;
    let width = neighbors.width().min(2 * n_neighbors);
    let stored = StoredSearch {
        features_hash: search.data_hash,
        metric: settings.metric_spec.metric,
        minkowski_p: settings.metric_spec.power,
        knn: settings.knn,
        n_neighbors: settings.k,
        tuned_for: search.tuned_for.as_ref().map(|range| [*range.start(), *range.end()]),
        recalls: search.recalls.as_ref().map(|recalls| recalls[..width].to_vec()),
        // A finished search has applied every other conversion function to its lists.
        squared: neighbors.conversion.function == ConversionFunction::SquareRoot,
        unit: neighbors.conversion.unit,
    };
    archive.add_json(SETTINGS_ENTRY, &stored)?;
    let shape = [neighbors.vertices(), width];
    archive.add_array(ROWS_ARRAY, &shape[..1], neighbors.order.rows.iter().copied())?;
    archive.add_array(INDICES_ARRAY, &shape, neighbors.entries(width).map(|(vertex, _)| vertex))?;
    archive.add_array(DISTANCES_ARRAY, &shape, neighbors.entries(width).map(|(_, distance)| distance))
}

/// The search that the project at `path` holds, if it has one that is whole.
#[cfg(feature = "gui")]
pub fn search_in(path: &Path) -> Option<KnnResult> {
    let (stored, rows, indices, distances) = super::with_entries(path, |entries| {
        Ok((
            entries.json::<StoredSearch>(SETTINGS_ENTRY)?,
            entries.values(&format!("{ROWS_ARRAY}.npy"))?,
            entries.values(&format!("{INDICES_ARRAY}.npy"))?,
            entries.values(&format!("{DISTANCES_ARRAY}.npy"))?,
        ))
    })
    .ok()?;
    let function = if stored.squared { ConversionFunction::SquareRoot } else { ConversionFunction::Identity };
    let conversion = DistanceConversion { function, unit: stored.unit };
    let neighbors = Neighbors::from_entries(rows, &indices, &distances, conversion)?;
    let is_valid = stored.recalls.as_ref().is_none_or(|recalls| recalls.len() == neighbors.width())
        && stored.n_neighbors <= neighbors.vertices();
    let metric_spec = crate::umap::MetricSpec::new(stored.metric, stored.minkowski_p.into());
    is_valid.then(|| KnnResult {
        neighbors: neighbors.into(),
        key: Search { metric_spec, knn: stored.knn, k: stored.n_neighbors }.into(),
        data_hash: stored.features_hash,
        tuned_for: stored.tuned_for.map(|[lowest, highest]| lowest..=highest),
        recalls: stored.recalls,
    })
}
