//! Nearest neighbours, without ever holding an n x n matrix.
//!
//! Distances are computed in tiles and selected in the same pass. The fast form
//! |x|² + |y|² - 2xy loses close neighbours far from the origin, so it only makes a shortlist with
//! a few spare places, ranked by a lower bound of each distance. The shortlist is then ranked by
//! direct differences, and a row whose bound leaves its list in doubt is searched again directly.
//! The result is therefore the top k by direct distance, whatever the shortlist's width: a wide
//! search cut short equals a narrow one. The approximate search is the same, over fewer references.
//!
//! Ties go to the lower id, and ids are a fixed shuffle of the rows: ties broken by file order
//! would draw false groups in sorted data.

mod approximate;
mod cpu;
mod distance_index;
mod distance_kernel;
mod gpu;
mod lists;
mod measure;
mod metric;
mod metric_input;
mod precomputed;
mod probes;
mod shortlist;
mod space;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

pub use self::approximate::tuning_k;
pub use self::distance_index::DistanceIndex;
pub use self::gpu::compile;
pub use self::lists::{NO_NEIGHBOR, Neighbors, RowLists};
pub use self::measure::{Curve, Measure};
pub use self::metric::{Metric, MetricSpec};
pub use self::metric_input::MetricInput;
use self::shortlist::{Lists, Progress, Shortlister};
use self::space::{Points, Space};
use super::external::{FromFile, NeighborLists};
use crate::gpu::Gpu;
use crate::linalg::{Matrix, RowMap};
use crate::umap::Permutation;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::random;
use crate::util::same::Same;

/// Which neighbour search is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Knn {
    /// Exact while that is quick on this back end, and approximate beyond.
    Auto,
    /// Equal to a search in f64, up to ties at the level of rounding.
    Exact,
    /// Finds at least 95% of the true neighbours. Data that no shortcut suits is searched exactly.
    Approximate,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Search {
    pub gauge: MetricSpec,
    pub knn: Knn,
    /// How many neighbours are needed, the row itself included.
    pub k: usize,
}

/// A search's result, and what else it may serve.
pub struct KnnResult {
    pub neighbors: std::sync::Arc<Neighbors>,
    source: Source,
    /// If an approximate search was weighed, the k that it was tuned for.
    tuned_for: Option<usize>,
    /// If it was then used, the share of a sample's true neighbours that each k finds.
    recalls: Option<Vec<f32>>,
}

enum Source {
    Search(Search),
    Given(Same<FromFile<NeighborLists>>, Metric),
}

impl KnnResult {
    /// For `count` of the table's rows.
    pub fn given(lists: &Same<FromFile<NeighborLists>>, metric: Metric, rows: &RowMap, count: usize) -> Self {
        let mut neighbors = Neighbors::given(&lists.contents, rows, count);
        neighbors.lists.finish(neighbors.measure, metric.disconnection_distance());
        Self {
            neighbors: neighbors.into(),
            source: Source::Given(lists.clone(), metric),
            tuned_for: None,
            recalls: None,
        }
    }

    pub fn is_from(&self, lists: &Same<FromFile<NeighborLists>>, metric: Metric) -> bool {
        matches!(&self.source, Source::Given(own, own_metric) if own == lists && *own_metric == metric)
    }

    /// Whether cutting these lists short gives just what `search` would.
    pub fn serves(&self, search: Search) -> bool {
        matches!(self.source, Source::Search(own) if Search { k: search.k, ..own } == search)
            && self.neighbors.width() >= search.k
            && self.tuned_for.is_none_or(|tuned_for| tuned_for == tuning_k(search.k))
    }

    /// `None` if the search was exact.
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
        let is_looked_up = self.gauge.metric == Metric::Precomputed;
        let tuned_for =
            (!is_looked_up && approximate::is_wanted(self.knn, data, gpu)).then(|| tuning_k(self.k));
        let width = width.min(tuned_for.unwrap_or(usize::MAX)).clamp(self.k, data.rows());
        let found = match tuned_for {
            Some(tuned_for) => approximate::search(data, self, width, tuned_for, gpu, &progress)?,
            None => None,
        };
        let (mut neighbors, recalls) = match found {
            Some((neighbors, recalls)) => (neighbors, Some(recalls)),
            None if is_looked_up => {
                (space::check(Metric::Precomputed, data).and_then(|_| precomputed::among(data, width))?, None)
            }
            None => {
                let rows = random::shuffled(data.rows());
                let (lists, measure) = exact([(data, &rows); 2], self.gauge, width, gpu, &progress)?;
                (Neighbors { order: Permutation::new(rows), measure, lists }, None)
            }
        };
        neighbors.measure =
            neighbors.lists.finish(neighbors.measure, self.gauge.metric.disconnection_distance());
        if self.knn == Knn::Approximate && recalls.is_none() {
            monitor.warn(
                "An approximate search would save nothing on this data, so the search was exact.".into(),
            );
        }
        Ok(KnnResult { neighbors: neighbors.into(), source: Source::Search(self), tuned_for, recalls })
    }
}

/// Each new row's `k` nearest references, by an exact search. No row's list depends on the other new rows.
pub fn of_new_rows(
    rows: &Matrix,
    references: &Matrix,
    gauge: MetricSpec,
    k: usize,
    gpu: Option<&Gpu>,
    progress: Progress<'_>,
) -> Result<RowLists> {
    let (ids, order) =
        (Vec::from_iter(0..rows.rows() as u32), Permutation::new(random::shuffled(references.rows())));
    let (mut lists, measure) = if gauge.metric == Metric::Precomputed {
        space::check(gauge.metric, rows)?;
        (precomputed::from_columns(rows, &order, k), Measure::PLAIN)
    } else {
        exact([(rows, &ids), (references, &order.rows)], gauge, k, gpu, progress)?
    };
    let measure = lists.finish(measure, gauge.metric.disconnection_distance());
    Ok(RowLists::new(&lists, &ids, &order.rows, measure, k))
}

/// Each query's `k` nearest references. Both are shuffled rows of matrices with the same columns.
fn exact(
    [queries, references]: [(&Matrix, &[u32]); 2],
    gauge: MetricSpec,
    k: usize,
    gpu: Option<&Gpu>,
    progress: Progress<'_>,
) -> Result<(Lists, Measure)> {
    progress(0.0)?;
    let space = Space::new(gauge, queries.0, references.0, references.1)?;
    let [queries, references] =
        [queries, references].map(|(matrix, rows)| Points { space: &space, matrix, rows });
    let lists =
        back_end(references, gpu, progress)?.nearest(queries, k.min(references.len()), None, progress)?;
    Ok((lists, space.measure()))
}

fn back_end<'a>(
    references: Points<'a>,
    gpu: Option<&'a Gpu>,
    progress: Progress<'_>,
) -> Result<Box<dyn Shortlister + 'a>> {
    Ok(match gpu {
        Some(gpu) => Box::new(gpu::OnGpu::new(gpu, references, progress)?),
        None => Box::new(cpu::OnCpu::new(references)),
    })
}
