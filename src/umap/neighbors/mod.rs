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
mod gpu;
mod lists;
mod probes;
mod ruler;
mod shortlist;
mod space;
#[cfg(test)]
mod tests;

pub use self::approximate::tuning_k;
pub use self::gpu::compile;
pub use self::lists::{NO_NEIGHBOR, Neighbors, RowLists};
pub use self::ruler::Ruler;
use self::shortlist::{Lists, Progress, Shortlister};
use self::space::{Measure, Points, Space};
use crate::choice::choice;
use crate::error::Result;
use crate::gpu::Gpu;
use crate::linalg::Matrix;
use crate::progress::{Monitor, Stage};
use crate::random;
use crate::umap::Order;

/// How the distance between two rows is measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metric {
    /// Straight-line distance.
    Euclidean,
    /// One minus the cosine of the angle. All-zero rows are at 0 from each other, and at 1 from the rest.
    Cosine,
    /// Cosine distance after each row's mean is taken off it.
    Correlation,
    /// The sum of absolute differences.
    Manhattan,
}
choice!(Metric { Euclidean => "euclidean", Cosine => "cosine", Correlation => "correlation", Manhattan => "manhattan" });

impl Metric {
    /// Whether adding a constant to a column leaves every distance as it was.
    pub(crate) fn ignores_shifts(self) -> bool {
        matches!(self, Self::Euclidean | Self::Manhattan)
    }
}

/// Which neighbour search is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Knn {
    /// Exact while that is quick on this back end, and approximate beyond.
    Auto,
    /// Equal to a search in f64, up to ties at the level of rounding.
    Exact,
    /// Finds at least 95% of the true neighbours. Data that no shortcut suits is searched exactly.
    Approximate,
}
choice!(Knn { Auto => "auto", Exact => "exact", Approximate => "approximate" });

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Search {
    pub metric: Metric,
    pub knn: Knn,
    /// How many neighbours are needed, the row itself included.
    pub k: usize,
}

/// A search's result, and what else it may serve.
pub struct Found {
    pub neighbors: std::sync::Arc<Neighbors>,
    search: Search,
    /// If an approximate search was weighed, the k that it was tuned for.
    tuned_for: Option<usize>,
    /// If it was then used, the share of a sample's true neighbours that each k finds.
    recalls: Option<Vec<f32>>,
}

impl Found {
    /// Whether cutting these lists short gives just what `search` would.
    pub fn serves(&self, search: Search) -> bool {
        Search { k: search.k, ..self.search } == search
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
    pub fn run(self, data: &Matrix, width: usize, gpu: Option<&Gpu>, monitor: &dyn Monitor) -> Result<Found> {
        let progress = |done| monitor.progress(Stage::Neighbors, done);
        let tuned_for = approximate::is_wanted(self.knn, data, gpu).then(|| tuning_k(self.k));
        let width = width.min(tuned_for.unwrap_or(usize::MAX)).clamp(self.k, data.rows());
        let found = match tuned_for {
            Some(tuned_for) => approximate::search(data, self, width, tuned_for, gpu, &progress)?,
            None => None,
        };
        let (neighbors, recalls) = match found {
            Some((neighbors, recalls)) => (neighbors, Some(recalls)),
            None => {
                let rows = random::shuffled(data.rows());
                let (lists, measure) = exact([(data, &rows); 2], self.metric, width, gpu, &progress)?;
                (Neighbors { order: Order::new(rows), measure, lists }, None)
            }
        };
        if self.knn == Knn::Approximate && recalls.is_none() {
            monitor.warn(
                "An approximate search would save nothing on this data, so the search was exact.".into(),
            );
        }
        Ok(Found { neighbors: neighbors.into(), search: self, tuned_for, recalls })
    }
}

/// Each query's `k` nearest references. Both are shuffled rows of matrices with the same columns.
fn exact(
    [queries, references]: [(&Matrix, &[u32]); 2],
    metric: Metric,
    k: usize,
    gpu: Option<&Gpu>,
    progress: Progress<'_>,
) -> Result<(Lists, Measure)> {
    progress(0.0)?;
    let space = Space::new(metric, queries.0, references.0, references.1)?;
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
