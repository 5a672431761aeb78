//! Finds each row's nearest neighbours, without ever holding an n x n matrix.
//!
//! Distances are computed in tiles, and the nearest are selected in the same pass. The fast formula
//! |x|² + |y|² - 2xy loses close neighbours far from the origin, so it only makes a shortlist with
//! a few spare entries, ranked by a lower bound of each distance. The shortlist is then ranked by
//! distances computed directly from differences, and a row whose bound leaves its list in doubt is searched again
//! directly.
//! The result is therefore the top k by direct distance, whatever the shortlist's width: a wide
//! search cut short equals a narrow one. The approximate search works the same way, over fewer references.
//!
//! Ties go to the lower id, and ids are a fixed shuffle of the rows: ties broken by file order
//! would draw false groups in sorted data.

mod approximate;
mod cells;
mod conversion;
mod cpu;
mod descent;
mod distance_index;
mod distance_kernel;
mod distinct;
mod gpu;
mod k_means;
mod links;
mod lists;
mod metric;
mod metric_input;
mod precomputed;
mod probes;
mod recall;
mod refined;
mod searchers;
mod shortlist;
mod space;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

pub use self::approximate::tuning_range;
use self::approximate::{ApproximateResult, ApproximateSearch, tuning_k};
pub use self::conversion::{ConversionFunction, DistanceConversion};
pub use self::distance_index::DistanceIndex;
use self::distinct::DistinctRows;
#[cfg(all(test, feature = "gui"))]
pub use self::gpu::compile_all;
pub use self::lists::{NO_NEIGHBOR, Neighbors, RowLists};
pub use self::metric::{Metric, MetricSpec};
pub use self::metric_input::MetricInput;
pub use self::recall::PROMISED_RECALL;
use self::searchers::new_searcher;
use self::shortlist::{NumberedLists, SearchProgress};
use self::space::{MetricSpace, PointSet};
use super::keys::SearchKey;
use crate::gpu::Gpu;
use crate::linalg::{Matrix, RowMap};
use crate::umap::Permutation;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::random;

/// Which neighbour search is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Knn {
    /// Exact while that is quick on this back end, and approximate beyond. From 500,000 rows on it stays
    /// approximate even on data with so little structure that it finds under 95% of the true neighbours, and warns.
    Auto,
    /// Equal to a search in f64, up to ties at the level of rounding.
    Exact,
    /// Finds at least 95% of the true neighbours. Data that no shortcut suits is searched exactly.
    Approximate,
}

/// The settings of a neighbour search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Search {
    pub metric_spec: MetricSpec,
    pub knn: Knn,
    /// How many neighbours are needed, the row itself included.
    pub k: usize,
}

/// Neighbour lists, with what is needed to tell whether a later fit can reuse them.
pub struct KnnResult {
    pub neighbors: std::sync::Arc<Neighbors>,
    pub key: SearchKey,
    /// `Matrix::content_hash` of the searched matrix.
    pub data_hash: u64,
    /// If an approximate search was tried, the range of k that it was tuned for. Its outcome, even a fall back to the
    /// exact search, holds only there.
    pub tuned_for: Option<RangeInclusive<usize>>,
    /// If the search was approximate, the share of a sample's true neighbours that it found, for each k from 1 up.
    pub recalls: Option<Vec<f32>>,
}

/// The result of a search among the rows of one matrix. The optional fields are those of `KnnResult`.
struct SearchedRows {
    neighbors: Neighbors,
    recalls: Option<Vec<f32>>,
    tuned_for: Option<RangeInclusive<usize>>,
}

impl std::fmt::Debug for KnnResult {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("KnnResult").field("key", &self.key).finish_non_exhaustive()
    }
}

impl KnnResult {
    /// Finds the neighbours of `data`, which holds these `rows` of a table: in the key's external lists if it has any,
    /// and otherwise by a search for up to `width` neighbours.
    pub fn new(
        key: &SearchKey,
        data: &Matrix,
        rows: &RowMap,
        width: usize,
        gpu: Option<&Gpu>,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let Some(lists) = &key.external_lists else { return key.settings.run(data, width, gpu, monitor) };
        let mut neighbors = Neighbors::from_external_lists(&lists.contents, rows, data.rows());
        neighbors.lists.finalize(neighbors.conversion, key.metric().metric.disconnection_distance());
        Ok(Self {
            neighbors: neighbors.into(),
            key: key.clone(),
            data_hash: data.content_hash(),
            tuned_for: None,
            recalls: None,
        })
    }

    /// Whether these lists, cut short, equal those that a search for `wanted` would find.
    pub fn serves(&self, wanted: impl Into<SearchKey>) -> bool {
        self.key.serves(&wanted.into(), self.neighbors.width(), self.tuned_for.clone())
    }

    /// The share of a sample's true `k` nearest neighbours that were found. `None` unless the search was approximate.
    pub fn recall(&self, k: usize) -> Option<f32> {
        self.recalls.as_ref().map(|recalls| recalls[k - 1])
    }
}

impl Search {
    /// Looks for up to `width` neighbours, so that the result may serve a larger k as well.
    pub fn run(
        self,
        data: &Matrix,
        width: usize,
        gpu: Option<&Gpu>,
        monitor: &dyn Monitor,
    ) -> Result<KnnResult> {
        let progress = |done| monitor.progress(Stage::Neighbors, done);
        let is_precomputed = self.metric_spec.metric == Metric::Precomputed;
        let is_tuned = !is_precomputed && approximate::should_try(self.knn, data.rows(), data.columns(), gpu);
        let max_width = if is_tuned { tuning_k(self.k) } else { usize::MAX };
        let width = width.min(max_width).clamp(self.k, data.rows());
        let SearchedRows { mut neighbors, recalls, tuned_for } = if is_precomputed {
            space::check_values(Metric::Precomputed, data)?;
            SearchedRows {
                neighbors: precomputed::from_square_matrix(data, width)?,
                recalls: None,
                tuned_for: None,
            }
        } else {
            self.among_rows(data, width, gpu, &progress)?
        };
        neighbors.conversion =
            neighbors.lists.finalize(neighbors.conversion, self.metric_spec.metric.disconnection_distance());
        if self.knn == Knn::Approximate && recalls.is_none() {
            monitor.warn(
                "An approximate search would save nothing on this data, so the search was exact.".into(),
            );
        }
        Ok(KnnResult {
            neighbors: neighbors.into(),
            key: self.into(),
            data_hash: data.content_hash(),
            tuned_for: tuned_for.or(is_tuned.then(|| tuning_range(self.k))),
            recalls,
        })
    }

    /// Each new row's `k` nearest references. No row's list depends on the other new rows.
    pub fn run_for_new_rows(
        self,
        new_rows: &Matrix,
        references: &Matrix,
        gpu: Option<&Gpu>,
        progress: SearchProgress<'_>,
    ) -> Result<RowLists> {
        let metric = self.metric_spec.metric;
        let mut query_rows = Vec::from_iter(0..new_rows.rows() as u32);
        let (mut found, conversion) = if metric == Metric::Precomputed {
            space::check_values(metric, new_rows)?;
            let order = Permutation::new(random::shuffled(references.rows()));
            let lists = precomputed::nearest_columns(new_rows, &order, self.k);
            (NumberedLists { reference_rows: order.rows, lists }, DistanceConversion::IDENTITY)
        } else {
            progress(0.0)?;
            let distinct = self.rows_to_search(references, gpu);
            let space = MetricSpace::new(self.metric_spec, new_rows, references, &distinct.rows)?;
            let points = PointSet { space: &space, matrix: references, rows: &distinct.rows };
            let queries = PointSet { space: &space, matrix: new_rows, rows: &query_rows };
            let approximate = self.approximate(points, self.k, gpu, progress);
            let found = match approximate.map(|search| search.for_queries(queries)).transpose()?.flatten() {
                Some((found, sorted_rows)) => {
                    query_rows = sorted_rows;
                    found
                }
                None => exact_search(queries, points, self.k, gpu, progress)?,
            };
            (distinct.add_copies(found, self.k, false), space.conversion())
        };
        let conversion = found.lists.finalize(conversion, metric.disconnection_distance());
        let query_ids = random::inverse_permutation(&query_rows);
        Ok(RowLists::new(&found.lists, &query_ids, &found.reference_rows, conversion, self.k))
    }

    /// Each row's `width` nearest rows of `data`.
    fn among_rows(
        self,
        data: &Matrix,
        width: usize,
        gpu: Option<&Gpu>,
        progress: SearchProgress<'_>,
    ) -> Result<SearchedRows> {
        progress(0.0)?;
        let distinct = self.rows_to_search(data, gpu);
        let space = MetricSpace::new(self.metric_spec, data, data, &distinct.rows)?;
        let points = PointSet { space: &space, matrix: data, rows: &distinct.rows };
        let approximate = self.approximate(points, width, gpu, progress);
        let (found, tuned_for) = match approximate.map(|search| search.among_references()).transpose()? {
            Some(ApproximateResult { found, tuned_for }) => (found, Some(tuned_for)),
            None => (None, None),
        };
        let (found, recalls) = match found {
            Some((found, recalls)) => (found, Some(recalls)),
            None => (exact_search(points, points, width, gpu, progress)?, None),
        };
        let NumberedLists { reference_rows, lists } = distinct.add_copies(found, width, true);
        let order = Permutation::new(reference_rows);
        Ok(SearchedRows {
            neighbors: Neighbors { order, conversion: space.conversion(), lists },
            recalls,
            tuned_for,
        })
    }

    /// The rows of `data` to search among. Copies are set aside only where an exact search of all rows is not wanted.
    fn rows_to_search(self, data: &Matrix, gpu: Option<&Gpu>) -> DistinctRows {
        if approximate::should_try(self.knn, data.rows(), data.columns(), gpu) {
            DistinctRows::find(data)
        } else {
            DistinctRows::all(data)
        }
    }

    /// The approximate search among `references`, if one should be tried.
    fn approximate<'a>(
        self,
        references: PointSet<'a>,
        width: usize,
        gpu: Option<&'a Gpu>,
        progress: SearchProgress<'a>,
    ) -> Option<ApproximateSearch<'a>> {
        approximate::should_try(self.knn, references.len(), references.matrix.columns(), gpu)
            .then_some(ApproximateSearch { references, knn: self.knn, width, k: self.k, gpu, progress })
    }
}

/// Each query's `k` nearest references, or all references if they are fewer, by an exact search.
fn exact_search(
    queries: PointSet<'_>,
    references: PointSet<'_>,
    k: usize,
    gpu: Option<&Gpu>,
    progress: SearchProgress<'_>,
) -> Result<NumberedLists> {
    let lists =
        new_searcher(references, gpu, progress)?.nearest(queries, k.min(references.len()), None, progress)?;
    Ok(NumberedLists { reference_rows: references.rows.to_vec(), lists })
}
