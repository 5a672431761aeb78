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

use super::probes::{CellMembers, Probes};
use super::shortlist::{Candidate, SearchProgress};
use super::space::{MetricSpace, PointSet};
use super::{Knn, Neighbors, Search, new_searcher};
use crate::gpu::Gpu;
use crate::linalg::Matrix;
use crate::umap::Permutation;
use crate::util::error::Result;
use crate::util::{huge_pages, random};

/// The recall to reach on the sample: above the promised 0.95 by about twice the sampling error.
const TARGET_RECALL: f64 = 0.965;
const MIN_PROBES: usize = 3;
const MAX_PROBES: usize = 256;
/// How many times more a GPU spends on a pair of rows in a probe than in the exact search, whose tiles are
/// full and serve both rows of a pair.
const GPU_PROBE_SLOWDOWN: usize = 16;
const MIN_CELL_ROWS: usize = 128;
const MIN_CELLS: usize = 8;
const TRAINING_ROWS_PER_CELL: usize = 24;
const K_MEANS_ITERATIONS: usize = 3;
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
pub fn should_try(knn: Knn, data: &Matrix, gpu: Option<&Gpu>) -> bool {
    let exact_cost = (data.rows() as f64).powi(2) * (data.columns() + SELECTION_COST_IN_COLUMNS) as f64;
    match knn {
        Knn::Exact => false,
        Knn::Approximate => true,
        Knn::Auto => {
            data.rows() >= 64 * MIN_CELL_ROWS
                && exact_cost > gpu.map_or(CPU_EXACT_SEARCH_LIMIT, |gpu| gpu.limits.exact_search_budget)
        }
    }
}

/// Finds `width` neighbours for each row, with probes tuned for `tuned_for` neighbours. Also returns the
/// sample's recall at each k from 1 to `width`. Returns `None` if an exact search would cost about the same.
pub fn search(
    data: &Matrix,
    search: Search,
    width: usize,
    tuned_for: usize,
    gpu: Option<&Gpu>,
    progress: SearchProgress<'_>,
) -> Result<Option<(Neighbors, Vec<f32>)>> {
    // A row is compared with every centroid and then with a dozen cells. At this size the two cost the same.
    let rows_per_cell = (data.rows().isqrt() / 3).max(MIN_CELL_ROWS).max(tuned_for);
    let cell_count = data.rows() / rows_per_cell;
    if cell_count < MIN_CELLS {
        return Ok(None);
    }
    let phase = |from: f32, to: f32| move |done: f32| progress(from + done * (to - from));
    let shuffled = random::shuffled(data.rows());
    let space = MetricSpace::new(search.metric_spec, data, data, &shuffled)?;
    let points = PointSet { space: &space, matrix: data, rows: &shuffled };

    // Train the centroids.
    let centroids = k_means(points, cell_count, gpu, &phase(0.0, 0.1))?;
    let cell_ids: Vec<u32> = (0..cell_count as u32).collect();
    let centroid_searcher =
        new_searcher(PointSet { matrix: &centroids, rows: &cell_ids, ..points }, gpu, &phase(0.1, 0.1))?;
    let nearest_cells_of = |rows: &[u32], count, progress: SearchProgress<'_>| -> Result<Vec<u32>> {
        let nearest = centroid_searcher.roughly_nearest(PointSet { rows, ..points }, count, progress)?;
        Ok(nearest.candidates.par_iter().map(|cell| cell.id).collect())
    };

    // With more than `max_probes`, the exact search is quicker.
    let slowdown = if gpu.is_some() && search.knn == Knn::Auto { GPU_PROBE_SLOWDOWN } else { 2 };
    let max_probes = (cell_count / slowdown).clamp(MIN_PROBES, MAX_PROBES);
    // Most data needs at most 16 probes, so listing that many cells here usually saves a second pass.
    let mut cells_per_row = max_probes.min(16);
    let mut nearest_cells = nearest_cells_of(&shuffled, cells_per_row, &phase(0.1, 0.3))?;

    // Sort the rows by their nearest cell.
    let assigned_cells: Vec<u32> = nearest_cells.par_iter().step_by(cells_per_row).copied().collect();
    let CellMembers { starts: cell_starts, ids: ids_by_cell } =
        CellMembers::new(cell_count, assigned_cells.into_iter().enumerate());
    let sorted_rows: Vec<u32> = ids_by_cell.par_iter().map(|&id| shuffled[id as usize]).collect();
    let sorted_points = PointSet { rows: &sorted_rows, ..points };
    let row_searcher = new_searcher(sorted_points, gpu, &phase(0.3, 0.3))?;

    // Tune the number of probes on a sample from the end of the shuffle, whose start trained the centroids.
    let sample_size = if gpu.is_some() { 1024 } else { 384 };
    let sample = &shuffled[data.rows() - sample_size..];
    let true_neighbors =
        row_searcher.nearest(PointSet { rows: sample, ..points }, tuned_for, None, &phase(0.3, 0.4))?;
    let sample_cells = nearest_cells_of(sample, max_probes, &phase(0.4, 0.4))?;
    let Some(per_query) = probes_needed(&true_neighbors.candidates, tuned_for, &sample_cells, &cell_starts)
    else {
        return Ok(None);
    };
    if per_query > cells_per_row {
        cells_per_row = per_query;
        nearest_cells = nearest_cells_of(&shuffled, per_query, &phase(0.4, 0.5))?;
    }

    // Search each row's nearest cells.
    let mut probes =
        Probes { cell_starts: &cell_starts, per_query, cells: huge_pages::zeroed(data.rows() * per_query) };
    probes.cells.par_chunks_mut(per_query).zip(ids_by_cell).for_each(|(cells, id)| {
        cells.copy_from_slice(&nearest_cells[id as usize * cells_per_row..][..per_query]);
    });
    drop(nearest_cells);
    let nearest = row_searcher.nearest(sorted_points, width, Some(&probes), &phase(0.5, 1.0))?;
    drop(probes);
    drop(row_searcher);

    let order = Permutation::new(sorted_rows);
    let recall_at = |k: usize| {
        // Hits are counted by distance, so that either of two tied rows counts.
        let hits_of = |(index, &row): (usize, &u32)| {
            let found = nearest.list(order.vertices[row as usize] as usize);
            let kth_distance = true_neighbors.list(index)[k - 1].distance();
            found[1..k].iter().filter(|entry| entry.distance() <= kth_distance).count()
        };
        let hits: usize = sample.iter().enumerate().map(hits_of).sum();
        hits as f32 / (sample.len() * (k - 1)).max(1) as f32
    };
    let recalls = (1..=width).map(recall_at).collect();
    Ok(Some((Neighbors { order, conversion: space.conversion(), lists: nearest }, recalls)))
}

/// The fewest probes with which the sample reaches `TARGET_RECALL` at every k up to `width`.
///
/// For each sampled row, `true_neighbors` has `width` entries and `nearest_cells` has the most cells that it
/// may probe. Returns `None` if those cells are not enough.
fn probes_needed(
    true_neighbors: &[Candidate],
    width: usize,
    nearest_cells: &[u32],
    cell_starts: &[usize],
) -> Option<usize> {
    let query_count = true_neighbors.len() / width;
    let max_probes = nearest_cells.len() / query_count;
    // How many true neighbours, up to the current rank, each probe finds. The last element counts the rest.
    let mut found_by_probe = vec![0; max_probes + 1];
    let mut needed = MIN_PROBES;
    for rank in 1..width {
        for (list, cells) in true_neighbors.chunks(width).zip(nearest_cells.chunks(max_probes)) {
            let cell = cell_starts.partition_point(|&start| start <= list[rank].id as usize) - 1;
            let probe = cells.iter().position(|&probed| probed as usize == cell).unwrap_or(max_probes);
            found_by_probe[probe] += 1;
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

/// Trains `cell_count` centroids on the first of the shuffled `points`. Nearby centroids are kept together in
/// the result, so that a batch of rows sorted by cell probes few different cells.
fn k_means(
    points: PointSet<'_>,
    cell_count: usize,
    gpu: Option<&Gpu>,
    progress: SearchProgress<'_>,
) -> Result<Matrix> {
    let data = points.matrix;
    let cell_ids: Vec<u32> = (0..cell_count as u32).collect();
    let training = PointSet { rows: &points.rows[..cell_count * TRAINING_ROWS_PER_CELL], ..points };
    // Groups `queries` by which of the first `count` centroids is nearest.
    let assign = |centroids: &Matrix, count: usize, queries: PointSet<'_>, done: f32| -> Result<_> {
        let references = PointSet { matrix: centroids, rows: &cell_ids[..count], ..points };
        let nearest =
            new_searcher(references, gpu, &|_| progress(done))?
                .roughly_nearest(queries, 1, &|_| progress(done))?;
        Ok(CellMembers::new(count, nearest.candidates.iter().map(|cell| cell.id).enumerate()))
    };
    let mut centroids = data.select_rows(&training.rows[..cell_count]);
    for iteration in 0..K_MEANS_ITERATIONS {
        let members = assign(&centroids, cell_count, training, iteration as f32 / K_MEANS_ITERATIONS as f32)?;
        centroids.values_mut().par_chunks_mut(data.columns()).enumerate().for_each(|(cell, centroid)| {
            training.write_mean(members.in_cell(cell), centroid);
        });
    }
    // Sort the centroids into regions, each around one of the first few.
    let all_centroids = PointSet { matrix: &centroids, rows: &cell_ids, ..points };
    let regions = assign(&centroids, cell_count.isqrt(), all_centroids, 1.0)?;
    Ok(centroids.select_rows(&regions.ids))
}
