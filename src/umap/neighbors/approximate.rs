//! The approximate search: inverted lists over the same tile kernel as the exact one.
//!
//! k-means cuts the rows into cells, and each row is compared with the cells of its nearest few
//! centroids. How many is not guessed: a sample of rows is searched exactly, and the number grows
//! until the sample's true neighbours are reached. Letting a cell's rows share one set of probes
//! would be simpler, but needs two to three times the comparisons for the same recall. NN-descent
//! reads rows at random, and its result depends on the width of its lists, so a wide search could
//! not serve a narrow one.

use rayon::prelude::*;

use super::probes::{Members, Probes};
use super::shortlist::{Candidate, Progress};
use super::space::{Points, Space};
use super::{Knn, Neighbors, Search, back_end};
use crate::gpu::Gpu;
use crate::linalg::Matrix;
use crate::umap::Permutation;
use crate::util::error::Result;
use crate::util::random;

/// Above the promised 0.95 by about twice the sample's error.
const TARGET_RECALL: f64 = 0.965;
const MIN_PROBES: usize = 3;
const MAX_PROBES: usize = 256;
/// What a pair costs a GPU in a probe, against one of the exact search's full, shared tiles.
const GPU_PROBE_SLOWDOWN: usize = 16;
const MIN_CELL_ROWS: usize = 128;
const MIN_CELLS: usize = 8;
const TRAINING_ROWS_PER_CELL: usize = 24;
const TRAINING_ROUNDS: usize = 3;
/// The multiply-adds that the CPU does in about half a second. `Limits::quick_work` is the same for a GPU.
const CPU_QUICK_WORK: f64 = 2e10;
/// Selecting costs about as much a pair as this many columns do.
const SELECTION_COLUMNS: usize = 24;

/// The probes are tuned for the top of a range of k, so that one search serves the whole range.
pub fn tuning_k(k: usize) -> usize {
    k.next_power_of_two().max(32)
}

pub fn is_wanted(knn: Knn, data: &Matrix, gpu: Option<&Gpu>) -> bool {
    let exact_work = (data.rows() as f64).powi(2) * (data.columns() + SELECTION_COLUMNS) as f64;
    match knn {
        Knn::Exact => false,
        Knn::Approximate => true,
        Knn::Auto => {
            data.rows() >= 64 * MIN_CELL_ROWS
                && exact_work > gpu.map_or(CPU_QUICK_WORK, |gpu| gpu.limits.quick_work)
        }
    }
}

/// The `width` nearest found for each row, and the recall at each k up to that. `None` if an exact
/// search would cost about the same.
pub fn search(
    data: &Matrix,
    search: Search,
    width: usize,
    tuned_for: usize,
    gpu: Option<&Gpu>,
    progress: Progress<'_>,
) -> Result<Option<(Neighbors, Vec<f32>)>> {
    // A row meets every centroid and then a dozen cells, and the two cost alike at this size.
    let cell_rows = (data.rows().isqrt() / 3).max(MIN_CELL_ROWS).max(tuned_for);
    let cells = data.rows() / cell_rows;
    if cells < MIN_CELLS {
        return Ok(None);
    }
    let part = |from: f32, to: f32| move |done: f32| progress(from + done * (to - from));
    let shuffled = random::shuffled(data.rows());
    let space = Space::new(search.gauge, data, data, &shuffled)?;
    let points = Points { space: &space, matrix: data, rows: &shuffled };

    let centroids = k_means(points, cells, gpu, &part(0.0, 0.1))?;
    let cell_ids: Vec<u32> = (0..cells as u32).collect();
    let to_cells = back_end(Points { matrix: &centroids, rows: &cell_ids, ..points }, gpu, &part(0.1, 0.1))?;
    let ranked_cells = |rows: &[u32], count, progress: Progress<'_>| -> Result<Vec<u32>> {
        Ok(to_cells
            .roughly_nearest(Points { rows, ..points }, count, progress)?
            .candidates
            .par_iter()
            .map(|cell| cell.id)
            .collect())
    };

    // Beyond this many probes, the exact search is quicker.
    let slowdown = if gpu.is_some() && search.knn == Knn::Auto { GPU_PROBE_SLOWDOWN } else { 2 };
    let most_probes = (cells / slowdown).clamp(MIN_PROBES, MAX_PROBES);
    // Most data needs no more probes than this, which then saves a second pass.
    let mut listed = most_probes.min(16);
    let mut nearest_cells = ranked_cells(&shuffled, listed, &part(0.1, 0.3))?;
    let own_cells: Vec<u32> = nearest_cells.par_iter().step_by(listed).copied().collect();
    let Members { starts: cell_starts, ids: by_cell } =
        Members::new(cells, own_cells.into_iter().enumerate());
    let sorted_rows: Vec<u32> = by_cell.par_iter().map(|&id| shuffled[id as usize]).collect();
    let sorted = Points { rows: &sorted_rows, ..points };
    let among_rows = back_end(sorted, gpu, &part(0.3, 0.3))?;

    // From the end of the shuffle, since its start trained the centroids.
    let sample = &shuffled[data.rows() - if gpu.is_some() { 1024 } else { 384 }..];
    let truth = among_rows.nearest(Points { rows: sample, ..points }, tuned_for, None, &part(0.3, 0.4))?;
    let sample_cells = ranked_cells(sample, most_probes, &part(0.4, 0.4))?;
    let per_query = probes_needed(&truth.candidates, tuned_for, &sample_cells, &cell_starts);
    let Some(per_query) = per_query else { return Ok(None) };
    if per_query > listed {
        (listed, nearest_cells) = (per_query, ranked_cells(&shuffled, per_query, &part(0.4, 0.5))?);
    }
    let mut probes = Probes {
        cell_starts: &cell_starts,
        per_query,
        cells: crate::util::huge_pages::zeroed(data.rows() * per_query),
    };
    let rows = probes.cells.par_chunks_mut(per_query).zip(by_cell);
    rows.for_each(|(cells, id)| cells.copy_from_slice(&nearest_cells[id as usize * listed..][..per_query]));
    drop(nearest_cells);

    let nearest = among_rows.nearest(sorted, width, Some(&probes), &part(0.5, 1.0))?;
    drop((probes, among_rows));
    let order = Permutation::new(sorted_rows);
    let recall = |k: usize| {
        // By distance, so that either of two tied rows counts.
        let hits = |(index, &row): (usize, &u32)| {
            let (found, reach) =
                (nearest.of(order.vertices[row as usize] as usize), truth.of(index)[k - 1].distance());
            found[1..k].iter().filter(|found| found.distance() <= reach).count()
        };
        sample.iter().enumerate().map(hits).sum::<usize>() as f32 / (sample.len() * (k - 1)).max(1) as f32
    };
    let recalls = (1..=width).map(recall).collect();
    Ok(Some((Neighbors { order, measure: space.measure(), lists: nearest }, recalls)))
}

/// The fewest probes that reach the target at every k, if the sample's ranked cells go so far.
fn probes_needed(
    truth: &[Candidate],
    width: usize,
    ranked_cells: &[u32],
    cell_starts: &[usize],
) -> Option<usize> {
    let queries = truth.len() / width;
    let most = ranked_cells.len() / queries;
    // How many true neighbours, up to the current place, are first reached by each probe.
    let (mut reached, mut needed) = (vec![0; most + 1], MIN_PROBES);
    for place in 1..width {
        for (truth, cells) in truth.chunks(width).zip(ranked_cells.chunks(most)) {
            let cell = cell_starts.partition_point(|&start| start <= truth[place].id as usize) - 1;
            reached[cells.iter().position(|&probed| probed as usize == cell).unwrap_or(most)] += 1;
        }
        let (wanted, mut total) = (TARGET_RECALL * (queries * place) as f64, 0);
        let is_enough = |&count: &usize| {
            total += count;
            total as f64 >= wanted
        };
        needed = needed.max(1 + reached[..most].iter().position(is_enough)?);
    }
    Some(needed)
}

/// Centroids, in an order that keeps near ones together: a run of rows then visits few cells.
fn k_means(points: Points<'_>, cells: usize, gpu: Option<&Gpu>, progress: Progress<'_>) -> Result<Matrix> {
    let (data, ids): (_, Vec<u32>) = (points.matrix, (0..cells as u32).collect());
    let training = Points { rows: &points.rows[..cells * TRAINING_ROWS_PER_CELL], ..points };
    let members = |centroids: &Matrix, count: usize, of: Points<'_>, done: f32| -> Result<_> {
        let nearest =
            back_end(Points { matrix: centroids, rows: &ids[..count], ..points }, gpu, &|_| progress(done))?
                .roughly_nearest(of, 1, &|_| progress(done))?;
        Ok(Members::new(count, nearest.candidates.iter().map(|cell| cell.id).enumerate()))
    };
    let mut centroids = data.select_rows(&training.rows[..cells]);
    for round in 0..TRAINING_ROUNDS {
        let members = members(&centroids, cells, training, round as f32 / TRAINING_ROUNDS as f32)?;
        centroids.values_mut().par_chunks_mut(data.columns()).enumerate().for_each(|(cell, centroid)| {
            training.write_mean(members.of(cell), centroid);
        });
    }
    let by_region =
        members(&centroids, cells.isqrt(), Points { matrix: &centroids, rows: &ids, ..points }, 1.0)?;
    Ok(centroids.select_rows(&by_region.ids))
}
