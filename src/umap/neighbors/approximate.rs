//! The approximate search: an inverted file (IVF) index, scanned by the same kernels as the exact search.
//!
//! k-means divides the rows into cells, and each row probes (is compared with) the cells of its nearest few
//! centroids. The number of probes is tuned: a sample of rows is searched exactly, and the number grows until
//! the probed cells hold enough of the sample's true neighbours.
//!
//! Letting all rows of a cell share one set of probes would be simpler, but needs two to three times the
//! comparisons for the same recall. NN-descent reads rows at random, and its result depends on the width of
//! its lists, so a search for a large k could not be reused for a smaller one.

use rayon::prelude::*;

use super::k_means::k_means;
use super::probes::{CellMembers, Probes};
use super::shortlist::{CandidateLists, NumberedLists, SearchProgress, Searcher};
use super::space::PointSet;
use super::{Knn, new_searcher};
use crate::gpu::Gpu;
use crate::linalg::Matrix;
use crate::util::error::Result;
use crate::util::huge_pages;

/// The recall to reach on the sample: above the promised 0.95 by about twice the sampling error.
const TARGET_RECALL: f64 = 0.965;
const MIN_PROBES: usize = 3;
const MAX_PROBES: usize = 256;
/// How many times more a GPU spends on a pair of rows in a probe than in the exact search, whose tiles are
/// full and serve both rows of a pair.
const GPU_PROBE_SLOWDOWN: usize = 16;
const MIN_CELL_ROWS: usize = 128;
const MIN_CELLS: usize = 8;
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
    /// The number of neighbours that the probes are tuned for, which is at least `width`.
    pub tuned_for: usize,
    pub gpu: Option<&'a Gpu>,
    pub progress: SearchProgress<'a>,
}

/// The number of probes that reaches the target recall, and the sample that it was chosen on.
struct Tuning {
    probes_per_query: usize,
    /// Each sampled row's nearest references, by an exact search. The sample is the last of the references.
    true_neighbors: CandidateLists,
}

/// Some rows of a matrix, sorted by their nearest cell.
struct RowsByCell {
    rows: Vec<u32>,
    /// Where each cell's rows begin, and each sorted row's index before the sort.
    members: CellMembers,
}

impl ApproximateSearch<'_> {
    /// Finds each reference's nearest references. The queries are numbered as the references are. Also returns
    /// the sample's recall at each k from 1 to `width`. Returns `None` if an exact search would cost about the same.
    pub fn among_references(&self) -> Result<Option<(NumberedLists, Vec<f32>)>> {
        let points = self.references;
        let Some(centroids) = self.train_centroids()? else { return Ok(None) };
        let cell_ids = Vec::from_iter(0..centroids.rows() as u32);
        let centroid_points = PointSet { matrix: &centroids, rows: &cell_ids, ..points };
        let centroid_searcher = new_searcher(centroid_points, self.gpu, &self.phase(0.1, 0.1))?;

        // Most data needs at most 16 probes, so listing that many cells here usually saves a second pass.
        let listed_cells = self.max_probes(centroids.rows()).min(16);
        let mut nearest_cells =
            centroid_searcher.roughly_nearest(points, listed_cells, &self.phase(0.1, 0.3))?;
        let sorted = RowsByCell::new(points.rows, &nearest_cells, centroids.rows());
        let sorted_points = PointSet { rows: &sorted.rows, ..points };
        let row_searcher = new_searcher(sorted_points, self.gpu, &self.phase(0.3, 0.3))?;
        let Some(tuning) = self.tune(&*centroid_searcher, &*row_searcher, &sorted)? else { return Ok(None) };
        if tuning.probes_per_query > listed_cells {
            drop(nearest_cells);
            nearest_cells =
                centroid_searcher.roughly_nearest(points, tuning.probes_per_query, &self.phase(0.4, 0.5))?;
        }

        let probes = sorted.probes(nearest_cells, tuning.probes_per_query, &sorted);
        let lists = row_searcher.nearest(sorted_points, self.width, Some(&probes), &self.phase(0.5, 1.0))?;
        drop(probes);
        drop(row_searcher);
        let recalls = tuning.recalls(&lists, &sorted);
        Ok(Some((NumberedLists { reference_rows: sorted.rows, lists }, recalls)))
    }

    /// Finds each query's nearest references, and returns the queries' matrix rows in the order of the lists.
    /// Returns `None` if an exact search would cost about the same. The cells and the number of probes depend on
    /// the references alone, so no query's list depends on the other queries.
    pub fn for_queries(&self, queries: PointSet<'_>) -> Result<Option<(NumberedLists, Vec<u32>)>> {
        let points = self.references;
        let Some(centroids) = self.train_centroids()? else { return Ok(None) };
        let cell_ids = Vec::from_iter(0..centroids.rows() as u32);
        let centroid_points = PointSet { matrix: &centroids, rows: &cell_ids, ..points };
        let centroid_searcher = new_searcher(centroid_points, self.gpu, &self.phase(0.1, 0.1))?;

        let own_cells = centroid_searcher.roughly_nearest(points, 1, &self.phase(0.1, 0.3))?;
        let sorted = RowsByCell::new(points.rows, &own_cells, centroids.rows());
        let row_searcher =
            new_searcher(PointSet { rows: &sorted.rows, ..points }, self.gpu, &self.phase(0.3, 0.3))?;
        let Some(Tuning { probes_per_query, .. }) =
            self.tune(&*centroid_searcher, &*row_searcher, &sorted)?
        else {
            return Ok(None);
        };

        // The queries' cells are found exactly, because the rounding of a rough search may depend on the batch.
        let nearest_cells =
            centroid_searcher.nearest(queries, probes_per_query, None, &self.phase(0.4, 0.5))?;
        let sorted_queries = RowsByCell::new(queries.rows, &nearest_cells, centroids.rows());
        let probes = sorted_queries.probes(nearest_cells, probes_per_query, &sorted);
        let queries = PointSet { rows: &sorted_queries.rows, ..queries };
        let lists = row_searcher.nearest(queries, self.width, Some(&probes), &self.phase(0.5, 1.0))?;
        drop(row_searcher);
        Ok(Some((NumberedLists { reference_rows: sorted.rows, lists }, sorted_queries.rows)))
    }

    /// Reports the progress of one phase, which spans `from` to `to` of the whole search.
    fn phase(&self, from: f32, to: f32) -> impl Fn(f32) -> Result<()> + Sync {
        let progress = self.progress;
        move |done| progress(from + done * (to - from))
    }

    /// The centroids of the cells. `None` if the references are too few to be worth dividing.
    fn train_centroids(&self) -> Result<Option<Matrix>> {
        // A row is compared with every centroid and then with a dozen cells. At this size the two cost the same.
        let rows_per_cell = (self.references.len().isqrt() / 3).max(MIN_CELL_ROWS).max(self.tuned_for);
        let cell_count = self.references.len() / rows_per_cell;
        (cell_count >= MIN_CELLS)
            .then(|| k_means(self.references, cell_count, self.gpu, &self.phase(0.0, 0.1)))
            .transpose()
    }

    /// The number of probes above which the exact search is quicker.
    fn max_probes(&self, cell_count: usize) -> usize {
        let slowdown = if self.gpu.is_some() && self.knn == Knn::Auto { GPU_PROBE_SLOWDOWN } else { 2 };
        (cell_count / slowdown).clamp(MIN_PROBES, MAX_PROBES)
    }

    /// Chooses the number of probes on a sample of the references. `None` if it would exceed `max_probes`.
    fn tune(
        &self,
        centroid_searcher: &dyn Searcher,
        row_searcher: &dyn Searcher,
        sorted: &RowsByCell,
    ) -> Result<Option<Tuning>> {
        // The sample comes from the end of the shuffle, whose start trained the centroids.
        let sample_size = if self.gpu.is_some() { 1024 } else { 384 };
        let sample_rows = &self.references.rows[self.references.len() - sample_size..];
        let sample = PointSet { rows: sample_rows, ..self.references };
        let true_neighbors = row_searcher.nearest(sample, self.tuned_for, None, &self.phase(0.3, 0.4))?;
        let max_probes = self.max_probes(centroid_searcher.references().len());
        let nearest_cells = centroid_searcher.roughly_nearest(sample, max_probes, &self.phase(0.4, 0.4))?;
        let needed = probes_needed(&true_neighbors, &nearest_cells, &sorted.members.starts);
        Ok(needed.map(|probes_per_query| Tuning { probes_per_query, true_neighbors }))
    }
}

impl Tuning {
    /// The share of the sample's true neighbours that are in `lists`, for each k from 1 to their width. The lists
    /// are those of the `sorted` rows.
    fn recalls(&self, lists: &CandidateLists, sorted: &RowsByCell) -> Vec<f32> {
        let first_sampled = sorted.rows.len() - self.true_neighbors.query_count();
        let sampled: Vec<_> = (sorted.members.ids.iter().enumerate())
            .filter_map(|(id, &index)| Some((id, (index as usize).checked_sub(first_sampled)?)))
            .collect();
        let recall_at = |k: usize| {
            // Hits are counted by distance, so that either of two tied rows counts.
            let hits_of = |&(id, sample_index): &(usize, usize)| {
                let kth_distance = self.true_neighbors.list(sample_index)[k - 1].distance();
                lists.list(id)[1..k].iter().filter(|entry| entry.distance() <= kth_distance).count()
            };
            let hits: usize = sampled.iter().map(hits_of).sum();
            hits as f32 / (sampled.len() * (k - 1)).max(1) as f32
        };
        (1..=lists.width).map(recall_at).collect()
    }
}

impl RowsByCell {
    /// Sorts `rows` by the first entry of their lists of `nearest_cells`.
    fn new(rows: &[u32], nearest_cells: &CandidateLists, cell_count: usize) -> Self {
        let first_entries = nearest_cells.candidates.par_iter().step_by(nearest_cells.width);
        let cells: Vec<u32> = first_entries.map(|cell| cell.id).collect();
        let members = CellMembers::new(cell_count, cells.into_iter().enumerate());
        Self { rows: members.ids.par_iter().map(|&index| rows[index as usize]).collect(), members }
    }

    /// The probes of these rows into the cells of `references`. `nearest_cells` is in the order before the sort.
    fn probes<'a>(
        &self,
        nearest_cells: CandidateLists,
        per_query: usize,
        references: &'a Self,
    ) -> Probes<'a> {
        let mut cells: Vec<u32> = huge_pages::zeroed(self.rows.len() * per_query);
        cells.par_chunks_mut(per_query).zip(&self.members.ids).for_each(|(cells, &index)| {
            for (cell, nearest) in cells.iter_mut().zip(nearest_cells.list(index as usize)) {
                *cell = nearest.id;
            }
        });
        Probes { cell_starts: &references.members.starts, per_query, cells }
    }
}

/// The fewest probes with which the sample reaches `TARGET_RECALL` at every k up to the width of `true_neighbors`.
///
/// `nearest_cells` lists all the cells that each sampled row may probe. Returns `None` if probing all of them
/// does not reach the target.
fn probes_needed(
    true_neighbors: &CandidateLists,
    nearest_cells: &CandidateLists,
    cell_starts: &[usize],
) -> Option<usize> {
    let query_count = true_neighbors.query_count();
    let max_probes = nearest_cells.width;
    // How many true neighbours, up to the current rank, each probe finds. The last element counts the rest.
    let mut found_by_probe = vec![0; max_probes + 1];
    let mut needed = MIN_PROBES;
    for rank in 1..true_neighbors.width {
        for query in 0..query_count {
            let neighbor = true_neighbors.list(query)[rank].id as usize;
            let cell = cell_starts.partition_point(|&start| start <= neighbor) - 1;
            let probe = nearest_cells.list(query).iter().position(|probed| probed.id as usize == cell);
            found_by_probe[probe.unwrap_or(max_probes)] += 1;
        }
        let target = TARGET_RECALL * (query_count * rank) as f64;
        let mut total = 0;
        let reaches_target = |&count: &usize| {
            total += count;
            total as f64 >= target
        };
        needed = needed.max(1 + found_by_probe[..max_probes].iter().position(reaches_target)?);
    }
    Some(needed)
}
