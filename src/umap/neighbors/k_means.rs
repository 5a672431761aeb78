//! The k-means clustering that divides the rows into the cells of the approximate search.
//!
//! Cells follow the directions in which the data spreads most. Two rows can still be neighbours through what they
//! share in the other directions, and then lie in cells far apart. A second set of centroids, which differ only in
//! those other directions, puts such rows together.

use std::iter::once;

use rayon::prelude::*;

use super::Metric;
use super::probes::CellMembers;
use super::searchers::{new_searcher, searcher_beside};
use super::shortlist::SearchProgress;
use super::space::{MetricSpace, PointSet};
use crate::gpu::Gpu;
use crate::linalg::Matrix;
use crate::linalg::pca::Pca;
use crate::util::error::Result;
use crate::util::random;

const TRAINING_ROWS_PER_CELL: usize = 24;
const K_MEANS_ITERATIONS: usize = 3;
/// The second set of centroids ignores one principal axis of the first set for this many columns.
const COLUMNS_PER_IGNORED_AXIS: usize = 8;
const MAX_IGNORED_AXES: usize = 48;

/// The centroids of the cells. Nearby cells have nearby numbers, so that a batch of rows sorted by cell probes few
/// different cells.
pub struct Centroids {
    /// A row for each cell.
    matrix: Matrix,
    /// The cells in shuffled order. A search in that order inserts fewer centroids into its lists.
    shuffled_cells: Vec<u32>,
}

impl Centroids {
    /// Trains `cell_count` centroids on the first of the shuffled `points`.
    pub fn train(
        points: PointSet<'_>,
        cell_count: usize,
        gpu: Option<&Gpu>,
        progress: SearchProgress<'_>,
    ) -> Result<Self> {
        let training = PointSet { rows: &points.rows[..cell_count * TRAINING_ROWS_PER_CELL], ..points };
        k_means(training, gpu, &|_| {}, progress)
    }

    /// Trains as many centroids again on other `points`, for cells that cut across these.
    pub fn train_across(
        &self,
        points: PointSet<'_>,
        gpu: Option<&Gpu>,
        progress: SearchProgress<'_>,
    ) -> Result<Self> {
        let training_rows = self.count() * TRAINING_ROWS_PER_CELL;
        let training = PointSet { rows: &points.rows[training_rows..2 * training_rows], ..points };
        let axes = (self.matrix.columns() / COLUMNS_PER_IGNORED_AXIS).min(MAX_IGNORED_AXES);
        // The other metrics do not depend on dot products alone. Their cells differ only by their training rows.
        if axes == 0
            || !matches!(points.space.metric, Metric::Euclidean | Metric::Cosine | Metric::Correlation)
        {
            return k_means(training, gpu, &|_| {}, progress);
        }
        let pca = Pca::fit(&self.matrix, axes, 0);
        let means = &pca.centring.means;
        let squares = self
            .matrix
            .values()
            .iter()
            .zip(means.iter().cycle())
            .map(|(&value, mean)| (f64::from(value) - mean).powi(2));
        let radius = (squares.sum::<f64>() / self.count() as f64).sqrt();
        // At one distance from the mean, the nearest centroid is the one whose offset has the largest dot product
        // with the row's. An offset has no part along the ignored axes, so the row's part along them does not count.
        let constrain = |centroids: &mut Matrix| {
            let along_axes = pca.rotate_to_input_space(&pca.transform(centroids));
            let rows = centroids
                .values_mut()
                .par_chunks_mut(means.len())
                .zip(along_axes.values().par_chunks(means.len()));
            rows.for_each(|(centroid, along_axes)| {
                let offset: Vec<f64> = (0..means.len())
                    .map(|column| {
                        f64::from(centroid[column])
                            - means[column]
                            - pca.unit() * f64::from(along_axes[column])
                    })
                    .collect();
                let length =
                    offset.iter().map(|value| value * value).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
                for ((out, mean), offset) in centroid.iter_mut().zip(means).zip(offset) {
                    *out = ((mean + radius * (offset / length)) as f32).clamp(f32::MIN, f32::MAX);
                }
            });
        };
        k_means(training, gpu, &constrain, progress)
    }

    pub fn count(&self) -> usize {
        self.shuffled_cells.len()
    }

    /// The centroids as points, whose matrix rows are their cells.
    pub fn points<'a>(&'a self, space: &'a MetricSpace) -> PointSet<'a> {
        PointSet { space, matrix: &self.matrix, rows: &self.shuffled_cells }
    }
}

/// Trains a centroid for every `TRAINING_ROWS_PER_CELL` points. `constrain` may move the centroids after each update.
fn k_means(
    training: PointSet<'_>,
    gpu: Option<&Gpu>,
    constrain: &dyn Fn(&mut Matrix),
    progress: SearchProgress<'_>,
) -> Result<Centroids> {
    let cell_count = training.len() / TRAINING_ROWS_PER_CELL;
    let cell_ids = Vec::from_iter(0..cell_count as u32);
    let training_searcher = new_searcher(training, gpu, progress)?;
    // Groups `queries` by which of the first `count` centroids is nearest.
    let assign = |centroids: &Matrix, count: usize, queries: PointSet<'_>, done: f32| -> Result<_> {
        let references = PointSet { matrix: centroids, rows: &cell_ids[..count], ..training };
        let nearest =
            searcher_beside(&*training_searcher, references)?
                .roughly_nearest(queries, 1, &|_| progress(done))?;
        Ok(CellMembers::new(count, nearest.candidates.iter().map(|cell| cell.id).enumerate()))
    };
    let update = |centroids: &mut Matrix, members: &CellMembers| {
        let rows = centroids.values_mut().par_chunks_mut(training.matrix.columns());
        rows.zip(balanced(members)).for_each(|(centroid, ids)| training.write_mean(ids, centroid));
        constrain(centroids);
    };

    // Each cell starts with one member.
    let mut centroids = training.matrix.select_rows(&training.rows[..cell_count]);
    update(&mut centroids, &CellMembers::new(cell_count, cell_ids.iter().copied().enumerate()));
    for iteration in 0..K_MEANS_ITERATIONS {
        let members = assign(&centroids, cell_count, training, iteration as f32 / K_MEANS_ITERATIONS as f32)?;
        update(&mut centroids, &members);
    }
    // Sort the centroids into regions, each around one of the first few.
    let all_centroids = PointSet { matrix: &centroids, rows: &cell_ids, ..training };
    let regions = assign(&centroids, cell_count.isqrt(), all_centroids, 1.0)?;
    Ok(Centroids {
        matrix: centroids.select_rows(&regions.ids),
        shuffled_cells: random::shuffled(cell_count),
    })
}

/// Each cell's members, after the largest cells have been split into the places of the smallest.
///
/// In noisy data of many columns, the mean of many rows is nearer to every row than the mean of few. Large cells
/// would therefore keep growing, until a few probes covered most of the rows.
fn balanced(members: &CellMembers) -> Vec<&[u32]> {
    let mut groups = Vec::from_iter((0..members.starts.len() - 1).map(|cell| members.in_cell(cell)));
    let mut by_size = Vec::from_iter(0..groups.len());
    by_size.sort_by_key(|&cell| groups[cell].len());
    let small_count = by_size.partition_point(|&cell| 3 * groups[cell].len() < TRAINING_ROWS_PER_CELL);
    let (mut small_cells, other_cells) = by_size.split_at(small_count);
    for &cell in other_cells.iter().rev() {
        let ids = groups[cell];
        // A part has at least one and a half times the mean number of members.
        let part_count = (2 * ids.len() / (3 * TRAINING_ROWS_PER_CELL)).min(small_cells.len() + 1);
        let Some(free_cells) =
            small_cells.split_off(..part_count.max(1) - 1).filter(|cells| !cells.is_empty())
        else {
            break;
        };
        for (&place, part) in once(&cell).chain(free_cells).zip(ids.chunks(ids.len().div_ceil(part_count))) {
            groups[place] = part;
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::umap::neighbors::cells::CellSearcher;

    #[test]
    fn a_few_probes_cover_few_rows_even_in_noise_of_many_columns() {
        const CELLS: usize = 100;
        let data = Matrix::noise(CELLS * 128, 600, 1);
        let rows = random::shuffled(data.rows());
        let space = MetricSpace::new(Metric::Euclidean.into(), &data, &data, &rows).unwrap();
        let points = PointSet { space: &space, matrix: &data, rows: &rows };
        let centroids = Centroids::train(points, CELLS, None, &|_| Ok(())).unwrap();
        let searcher = new_searcher(points, None, &|_| Ok(())).unwrap();
        let sorted = CellSearcher::new(&*searcher, &centroids).unwrap().sort(points, 5, &|_| Ok(())).unwrap();
        let probes = sorted.probes_into(&sorted);
        let compared: usize =
            probes.cells.iter().map(|&cell| probes.references_in(cell as usize).len()).sum();
        // Cells of equal size would give 0.05, and k-means without `balanced` gives 0.22 to 0.34.
        let share = compared as f32 / data.rows().pow(2) as f32;
        assert!(share < 0.2, "{share}");
    }
}
