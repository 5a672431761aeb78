//! The approximate search: an inverted file (IVF) index, scanned by the same kernels as the exact search.
//!
//! k-means divides the rows into cells, and each row probes (is compared with) the cells of its nearest few
//! centroids. A sample of rows is searched exactly, to learn how many probes find enough of the true neighbours.
//!
//! Data that would need many probes gets the search in `refined` instead.
//!
//! Letting all rows of a cell share one set of probes would be simpler, but needs two to three times the
//! comparisons for the same recall.

use std::ops::RangeInclusive;

use super::Knn;
use super::cells::{CellSearcher, RowsByCell};
use super::k_means::Centroids;
use super::links::MAX_CELLS;
use super::recall::{MIN_PROBES, ProbeRecalls, RecallSample};
use super::refined::RefinedSearch;
use super::searchers::new_searcher;
use super::shortlist::{NumberedLists, SearchProgress, Searcher, progress_within};
use super::space::PointSet;
use crate::gpu::Gpu;
use crate::util::error::Result;

const MAX_PROBES: usize = 256;
/// How many times more a GPU spends on a pair of rows in a probe than in the exact search, whose tiles are
/// full and serve both rows of a pair.
const GPU_PROBE_SLOWDOWN: usize = 8;
const MIN_CELL_ROWS: usize = 128;
const MIN_CELLS: usize = 8;
/// From this many rows on, `Knn::Auto` accepts a low recall rather than search in quadratic time.
const MIN_ROWS_NEVER_EXACT: usize = if cfg!(test) { 18_000 } else { 500_000 };
/// `Knn::Auto` searches exactly on the CPU up to this many multiply-adds, which take about half a second.
/// A GPU's threshold is in its `Limits`.
const CPU_EXACT_SEARCH_LIMIT: f64 = 2e10;
/// For each pair of rows, selecting the k nearest costs about as much as this many more columns would.
const SELECTION_COST_IN_COLUMNS: usize = 24;

/// The k that the probes are tuned for in a search for `k` neighbours. It is the top of a range of k, so that
/// one search can be reused for the whole range.
pub fn tuning_k(k: usize) -> usize {
    k.next_power_of_two().max(32)
}

/// Every k that has the same `tuning_k` as this one.
pub fn tuning_range(k: usize) -> RangeInclusive<usize> {
    let top = tuning_k(k);
    let bottom = if top == tuning_k(1) { 1 } else { top / 2 + 1 };
    bottom..=top
}

/// Whether to try the approximate search. Under `Knn::Auto`, only if the exact search would be slow.
pub fn should_try(knn: Knn, rows: usize, columns: usize, gpu: Option<&Gpu>) -> bool {
    let exact_cost = (rows as f64).powi(2) * (columns + SELECTION_COST_IN_COLUMNS) as f64;
    match knn {
        Knn::Exact => false,
        Knn::Approximate => true,
        Knn::Auto => {
            rows >= 64 * MIN_CELL_ROWS
                && exact_cost > gpu.map_or(CPU_EXACT_SEARCH_LIMIT, |gpu| gpu.limits.exact_search_budget)
        }
    }
}

/// What an approximate search is asked for.
#[derive(Clone, Copy)]
pub struct ApproximateSearch<'a> {
    /// The rows to search among, in shuffled order.
    pub references: PointSet<'a>,
    pub knn: Knn,
    /// How many neighbours to find for each query.
    pub width: usize,
    /// How many of those neighbours are needed now. `tuning_k` of it is at least `width`.
    pub k: usize,
    pub gpu: Option<&'a Gpu>,
    pub progress: SearchProgress<'a>,
}

/// What an approximate search of the references among themselves found.
pub struct ApproximateResult {
    /// The lists, whose queries are numbered as the references are, and the sample's recall at each k from 1 to
    /// their width. `None` if the search should be exact.
    pub found: Option<(NumberedLists, Vec<f32>)>,
    /// Every k for which the search would have had the same outcome.
    pub tuned_for: RangeInclusive<usize>,
}

/// The cells of the references, and what a sample says about probing them.
struct Index<'a> {
    centroids: Centroids,
    /// The searcher of the references in their shuffled order.
    searcher: Box<dyn Searcher + 'a>,
    sample: RecallSample,
    /// The most probes that are worth making.
    max_probes: usize,
    recalls: ProbeRecalls,
}

impl<'a> ApproximateSearch<'a> {
    /// Finds each reference's nearest references.
    pub fn among_references(&self) -> Result<ApproximateResult> {
        let mut tuned_for = tuning_range(self.k);
        // Where the search may not be exact, more probes than a refined search costs are never wanted.
        let probes_to_try = if self.may_be_exact() { MAX_PROBES } else { RefinedSearch::COST_IN_PROBES };
        let Some(index) = self.build_index(probes_to_try)? else {
            return Ok(ApproximateResult { found: None, tuned_for });
        };
        let is_refined = self.should_refine(&index);
        let Index { centroids, searcher, sample, max_probes, recalls } = index;
        let phase = |from, to| progress_within(self.progress, from, to);
        let found = if let Some(probes) = recalls.probes_needed().filter(|_| !is_refined) {
            let sorted =
                CellSearcher::new(&*searcher, &centroids)?.sort(self.references, probes, &phase(0.2, 0.4))?;
            let searcher = sorted.searcher(searcher, self.references, self.gpu, &phase(0.4, 0.4))?;
            Some(searcher.nearest_among_references(
                self.width,
                &sorted.probes_into(&sorted),
                &phase(0.4, 1.0),
            )?)
        } else if !is_refined {
            None
        } else {
            let search = RefinedSearch {
                references: self.references,
                centroids: &centroids,
                sample: &sample,
                k: self.k,
                max_probes,
                may_give_up: self.may_be_exact(),
                gpu: self.gpu,
            };
            let found;
            (found, tuned_for) = search.run(searcher, &phase(0.2, 1.0))?;
            found
        };
        let found = found.map(|mut found| {
            found.lists.truncate(self.width);
            let recalls = sample.recalls(&found);
            (found, recalls)
        });
        Ok(ApproximateResult { found, tuned_for })
    }

    /// Finds each query's nearest references, and returns the queries' matrix rows in the order of the lists.
    /// Returns `None` if the search should be exact. The cells and the number of probes depend on the references
    /// alone, so no query's list depends on the other queries.
    pub fn for_queries(&self, queries: PointSet<'_>) -> Result<Option<(NumberedLists, Vec<u32>)>> {
        let Some(Index { centroids, searcher, max_probes, recalls, .. }) = self.build_index(MAX_PROBES)?
        else {
            return Ok(None);
        };
        let Some(probes) = recalls.probes_needed().or((!self.may_be_exact()).then_some(max_probes)) else {
            return Ok(None);
        };
        let phase = |from, to| progress_within(self.progress, from, to);

        let cell_searcher = CellSearcher::new(&*searcher, &centroids)?;
        let references = cell_searcher.sort(self.references, 1, &phase(0.2, 0.3))?;
        // The queries' cells are found exactly, because the rounding of a rough search may depend on the batch.
        let sorted_queries =
            RowsByCell::new(queries.rows, cell_searcher.nearest(queries, probes, &phase(0.3, 0.5))?);
        drop(cell_searcher);

        let lists = references.searcher(searcher, self.references, self.gpu, &phase(0.5, 0.5))?.nearest(
            sorted_queries.points(queries),
            self.width,
            Some(&sorted_queries.probes_into(&references)),
            &phase(0.5, 1.0),
        )?;
        Ok(Some((NumberedLists { reference_rows: references.rows, lists }, sorted_queries.rows)))
    }

    /// Trains the cells, and tries up to `probes_to_try` on the sample. `None` if the references are too few to be
    /// worth dividing.
    fn build_index(&self, probes_to_try: usize) -> Result<Option<Index<'a>>> {
        let points = self.references;
        // A row is compared with every centroid and then with a dozen cells. At this size the two cost the same.
        let rows_per_cell = (points.len().isqrt() / 3).max(MIN_CELL_ROWS).max(tuning_k(self.k));
        let cell_count = (points.len() / rows_per_cell).min(MAX_CELLS);
        if cell_count < MIN_CELLS {
            return Ok(None);
        }
        let centroids =
            Centroids::train(points, cell_count, self.gpu, &progress_within(self.progress, 0.0, 0.1))?;
        let progress = &progress_within(self.progress, 0.1, 0.2);
        let searcher = new_searcher(points, self.gpu, progress)?;
        let sample_size = if self.gpu.is_some() { 1024 } else { 384 };
        let sample = RecallSample::new(&*searcher, sample_size, tuning_k(self.k), progress)?;
        let max_probes = (cell_count / self.probe_slowdown()).clamp(MIN_PROBES, MAX_PROBES);
        let recalls = sample.try_probes(
            points,
            &CellSearcher::new(&*searcher, &centroids)?,
            max_probes.min(probes_to_try),
            &|_| progress(1.0),
        )?;
        Ok(Some(Index { centroids, searcher, sample, max_probes, recalls }))
    }

    /// Whether a refined search is likely to be quicker than probes alone, and than the exact search.
    fn should_refine(&self, index: &Index<'_>) -> bool {
        if index.recalls.probes_needed().is_some_and(|probes| probes <= RefinedSearch::COST_IN_PROBES) {
            return false;
        }
        if !self.may_be_exact() {
            return true;
        }
        let rows = self.references.len();
        let comparisons = RefinedSearch::expected_comparisons(&index.recalls, rows / index.centroids.count());
        index.max_probes >= RefinedSearch::COST_IN_PROBES
            && (self.knn == Knn::Approximate || comparisons * self.probe_slowdown() < rows)
    }

    /// How many times more a pair of rows costs in a probe than in the exact search.
    fn probe_slowdown(&self) -> usize {
        if self.gpu.is_some() && self.knn == Knn::Auto { GPU_PROBE_SLOWDOWN } else { 2 }
    }

    /// Whether an exact search may take the place of one that falls short of the target recall.
    fn may_be_exact(&self) -> bool {
        self.knn != Knn::Auto || self.references.len() < MIN_ROWS_NEVER_EXACT
    }
}
