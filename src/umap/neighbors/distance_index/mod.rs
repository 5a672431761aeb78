//! Distances between any rows of a matrix, as the search measures them.

mod gpu;
mod ranks;
#[cfg(test)]
mod tests;

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rayon::prelude::*;

use super::space::{Points, Space};
use super::{Metric, MetricSpec};
use crate::gpu::Gpu;
use crate::linalg::{Matrix, prefetch, vectorised};
use crate::util::error::Result;
use crate::util::random;

const BLOCK_ROWS: usize = 256;

pub struct DistanceIndex {
    data: Arc<Matrix>,
    space: Space,
    /// Uploaded when it is first needed, if there is room.
    on_gpu: OnceLock<Option<Mutex<gpu::OnGpu>>>,
}

impl DistanceIndex {
    pub fn new(data: Arc<Matrix>, gauge: impl Into<MetricSpec>) -> Result<Self> {
        let space =
            Space::new(gauge.into(), &data, &data, &random::sample(data.rows(), Space::CENTRE_SAMPLE))?;
        Ok(Self { data, space, on_gpu: OnceLock::new() })
    }

    pub fn rows(&self) -> usize {
        self.data.rows()
    }

    /// Some rows, moved to where the metric is one of the forms, in a unit of their own.
    pub fn placed(&self, rows: &[u32]) -> Matrix {
        let (points, columns) = (Points { space: &self.space, matrix: &self.data, rows }, self.space.columns);
        let mut placed = Matrix::zeros(rows.len(), columns);
        placed
            .values_mut()
            .par_chunks_mut(columns)
            .with_min_len(BLOCK_ROWS)
            .enumerate()
            .for_each(|(id, out)| points.write(id, out));
        placed
    }

    pub fn between(&self, pairs: &[[u32; 2]]) -> Vec<f32> {
        let measure = self.space.measure();
        self.sums(pairs.len(), |pair| pairs[pair]).into_iter().map(|sum| measure.distance(sum)).collect()
    }

    /// To every row. The CPU does it if the GPU has no room, or fails.
    pub fn distances_from(&self, row: usize, gpu: Option<&Gpu>) -> Vec<f32> {
        let on_gpu = gpu
            .and_then(|gpu| self.on_gpu.get_or_init(|| gpu::OnGpu::new(gpu, self).map(Mutex::new)).as_ref());
        let sums =
            on_gpu.and_then(|on_gpu| on_gpu.lock().sums_from(self.placed(&[row as u32]).values()).ok());
        let (mut sums, measure) = (
            sums.unwrap_or_else(|| self.sums(self.rows(), |other| [row as u32, other as u32])),
            self.space.measure(),
        );
        sums.par_iter_mut().with_min_len(1 << 15).for_each(|sum| *sum = measure.distance(*sum));
        sums
    }

    /// A row's `count` nearest others, with their distances.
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

    fn look_up(&self, [row, other]: [u32; 2]) -> f32 {
        self.data.row(row as usize).get(other as usize).copied().unwrap_or(f32::MAX)
    }

    /// The direct sum of each of `count` pairs. Pairs that begin with one row should come together.
    fn sums(&self, count: usize, pair_at: impl Fn(usize) -> [u32; 2] + Sync) -> Vec<f32> {
        if self.space.metric == Metric::Precomputed {
            return (0..count).into_par_iter().map(|pair| self.look_up(pair_at(pair))).collect();
        }
        let mut sums = vec![0.0; count];
        sums.par_chunks_mut(BLOCK_ROWS).enumerate().for_each(|(block, sums)| {
            let ([mut own, mut other], mut own_row) = ([(); 2].map(|()| vec![0.0; self.space.columns]), None);
            vectorised(
                #[inline(always)]
                || {
                    for (pair, sum) in (block * BLOCK_ROWS..).zip(sums) {
                        let [first, second] = pair_at(pair);
                        let ahead = self.data.row(pair_at((pair + 2).min(count - 1))[1] as usize);
                        (0..ahead.len()).step_by(16).for_each(|index| prefetch(ahead, index));
                        if own_row.replace(first) != Some(first) {
                            self.space.place(self.data.row(first as usize), &mut own);
                        }
                        self.space.place(self.data.row(second as usize), &mut other);
                        *sum = self.space.form.direct(&own, &other);
                    }
                },
            )
        });
        sums
    }
}
