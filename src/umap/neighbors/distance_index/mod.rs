//! Computes distances between any rows of a matrix on demand, with the neighbour search's own arithmetic.

#[cfg(feature = "gui")]
mod gpu;
mod ranks;
#[cfg(test)]
mod tests;

use std::sync::Arc;
#[cfg(feature = "gui")]
use std::sync::OnceLock;

#[cfg(feature = "gui")]
use parking_lot::Mutex;
use rayon::prelude::*;

#[cfg(feature = "gui")]
use self::gpu::GpuDistanceIndex;
use super::space::{MetricSpace, PointSet};
use super::{Metric, MetricSpec};
#[cfg(feature = "gui")]
use crate::gpu::Gpu;
use crate::linalg::{Matrix, prefetch, vectorised};
use crate::util::error::Result;
use crate::util::random;

/// How many rows, or pairs of rows, one parallel task takes.
const ROWS_PER_TASK: usize = 256;

/// A matrix and a metric, ready to give the distance between any two rows.
pub struct DistanceIndex {
    data: Arc<Matrix>,
    space: MetricSpace,
    /// The points on the GPU, uploaded on first use. Holds `None` if the GPU cannot take them.
    #[cfg(feature = "gui")]
    on_gpu: OnceLock<Option<Mutex<GpuDistanceIndex>>>,
}

impl DistanceIndex {
    /// Fails if the metric cannot take the values in `data`.
    pub fn new(data: Arc<Matrix>, metric: impl Into<MetricSpec>) -> Result<Self> {
        let sample = random::sample(data.rows(), MetricSpace::CENTRE_SAMPLE_SIZE);
        let space = MetricSpace::new(metric.into(), &data, &data, &sample)?;
        Ok(Self {
            data,
            space,
            #[cfg(feature = "gui")]
            on_gpu: OnceLock::new(),
        })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.data.rows()
    }

    /// `rows` as the search sees them: scaled, and normalised if the metric compares directions. They are not in
    /// the data's units, and may have one more column. See `MetricSpace`.
    pub fn transformed_rows(&self, rows: &[u32]) -> Matrix {
        let points = PointSet { space: &self.space, matrix: &self.data, rows };
        let mut transformed = Matrix::zeros(rows.len(), self.space.columns);
        transformed
            .values_mut()
            .par_chunks_mut(self.space.columns)
            .with_min_len(ROWS_PER_TASK)
            .enumerate()
            .for_each(|(id, out)| points.write(id, out));
        transformed
    }

    /// The distance between the two rows of each pair.
    pub fn pair_distances(&self, pairs: &[[u32; 2]]) -> Vec<f32> {
        let conversion = self.space.conversion();
        let reduced = self.reduced_distances(pairs.len(), |index| pairs[index]);
        reduced.into_iter().map(|reduced| conversion.distance(reduced)).collect()
    }

    /// The distance from `row` to every row. The CPU computes them if the GPU has no room, or fails.
    #[cfg(feature = "gui")]
    pub fn distances_from(&self, row: usize, gpu: Option<&Gpu>) -> Vec<f32> {
        let mut distances = gpu
            .and_then(|gpu| self.reduced_distances_on_gpu(row, gpu))
            .unwrap_or_else(|| self.reduced_distances(self.rows(), |other| [row as u32, other as u32]));
        let conversion = self.space.conversion();
        distances.par_iter_mut().with_min_len(1 << 15).for_each(|value| *value = conversion.distance(*value));
        distances
    }

    /// The `count` nearest other rows to `row`, nearest first, with their distances. Ties are broken by a hash,
    /// so that they do not follow the file's order.
    #[cfg(feature = "gui")]
    pub fn nearest_to(&self, row: usize, count: usize, gpu: Option<&Gpu>) -> Vec<(u32, f32)> {
        let mut others: Vec<(u32, f32)> = (0..).zip(self.distances_from(row, gpu)).collect();
        others.swap_remove(row);
        let key = |&(other, distance): &(u32, f32)| (distance.to_bits(), random::hash(other));
        if count < others.len() {
            others.select_nth_unstable_by_key(count, key);
            others.truncate(count);
        }
        others.sort_by_key(key);
        others
    }

    /// The reduced distance from `row` to every row, or `None` if the GPU cannot compute them.
    #[cfg(feature = "gui")]
    fn reduced_distances_on_gpu(&self, row: usize, gpu: &Gpu) -> Option<Vec<f32>> {
        let on_gpu = self.on_gpu.get_or_init(|| GpuDistanceIndex::new(gpu, self).map(Mutex::new)).as_ref()?;
        on_gpu.lock().reduced_distances_from(self.transformed_rows(&[row as u32]).values()).ok()
    }

    /// Reads a distance from the matrix, under the precomputed metric.
    fn precomputed_distance(&self, [row, other]: [u32; 2]) -> f32 {
        self.data.row(row as usize).get(other as usize).copied().unwrap_or(f32::MAX)
    }

    /// The reduced distance of each of `count` pairs of rows, by the direct kernel. It is quickest if pairs with
    /// the same first row are adjacent.
    fn reduced_distances(&self, count: usize, pair_at: impl Fn(usize) -> [u32; 2] + Sync) -> Vec<f32> {
        if self.space.metric == Metric::Precomputed {
            return (0..count).into_par_iter().map(|pair| self.precomputed_distance(pair_at(pair))).collect();
        }
        let mut distances = vec![0.0; count];
        distances.par_chunks_mut(ROWS_PER_TASK).enumerate().for_each(|(task, distances)| {
            let mut first_point = vec![0.0; self.space.columns];
            let mut second_point = vec![0.0; self.space.columns];
            let mut previous_first = None;
            vectorised(
                #[inline(always)]
                || {
                    for (pair, distance) in (task * ROWS_PER_TASK..).zip(distances) {
                        let [first, second] = pair_at(pair);
                        let ahead = self.data.row(pair_at((pair + 2).min(count - 1))[1] as usize);
                        (0..ahead.len()).step_by(16).for_each(|index| prefetch(ahead, index));
                        if previous_first.replace(first) != Some(first) {
                            self.space.transform(self.data.row(first as usize), &mut first_point);
                        }
                        self.space.transform(self.data.row(second as usize), &mut second_point);
                        *distance = self.space.kernel.direct_distance(&first_point, &second_point);
                    }
                },
            )
        });
        distances
    }
}
