//! The k-means clustering that divides the rows into the cells of the approximate search.

use rayon::prelude::*;

use super::new_searcher;
use super::probes::CellMembers;
use super::shortlist::SearchProgress;
use super::space::PointSet;
use crate::gpu::Gpu;
use crate::linalg::Matrix;
use crate::util::error::Result;

const TRAINING_ROWS_PER_CELL: usize = 24;
const K_MEANS_ITERATIONS: usize = 3;

/// Trains `cell_count` centroids on the first of the shuffled `points`. Nearby centroids are kept together in
/// the result, so that a batch of rows sorted by cell probes few different cells.
pub fn k_means(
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
