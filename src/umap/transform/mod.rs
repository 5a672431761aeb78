//! Places new rows on a finished map. Each starts among its nearest training rows, and is then pulled by
//! them and pushed by random others. The map stands still.
//!
//! Departing from umap-learn, nothing depends on the other new rows: a row's random key comes from its own
//! values, its edges are weighed against its own strongest, and the epochs do not depend on their number.

mod cpu;
mod gpu;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

use super::graph::{self, Edge};
use super::layout::Forces;
use super::neighbors::{self, NO_NEIGHBOR, RowLists};
use super::{Network, Params};
use crate::gpu::Gpu;
use crate::linalg::Matrix;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::random;

const USUAL_EPOCHS: usize = 100;
const RATE_SHARE: f32 = 0.25;
/// How many training rows show what distance to the nearest is usual.
const SAMPLE_ROWS: usize = 1000;

pub struct TrainedMap<'a> {
    pub data: &'a Matrix,
    pub map: &'a Matrix,
    pub params: &'a Params,
    /// If there is one, it places the rows, and the search only finds copies and far rows.
    pub network: Option<&'a Network>,
}

#[derive(Debug, PartialEq)]
pub struct Placement {
    pub positions: Matrix,
    /// Whether each row is far from all training rows. Its place then means little.
    pub is_far: Vec<bool>,
}

/// The new rows' way over the map.
struct Descent<'a> {
    map: &'a Matrix,
    /// `k` for each row. Those of weight 0 never fire.
    edges: Vec<Edge>,
    k: usize,
    keys: Vec<u32>,
    forces: Forces,
    epochs: usize,
    first_rate: f32,
}

impl TrainedMap<'_> {
    pub fn compile(gpu: &Gpu, params: &Params) -> Result<()> {
        params.validate()?;
        gpu.warm_up()?;
        neighbors::compile(gpu, params.metric_spec())?;
        if params.parametric {
            super::parametric::compile(gpu, params.n_components).map(drop)
        } else {
            gpu::compile(gpu, params.n_components).map(drop)
        }
    }

    /// `rows` has the columns of `data`.
    pub fn place(&self, rows: &Matrix, gpu: Option<&Gpu>, monitor: &dyn Monitor) -> Result<Placement> {
        let (count, k) = (rows.rows(), self.params.n_neighbors.min(self.data.rows()));
        // The host holds a copy of the rows, and for each neighbour a candidate, a list entry and an edge.
        let host_bytes = size_of_val(rows.values()) + 3 * count * k * size_of::<Edge>();
        let gpu = gpu.map(|gpu| gpu.leaving_room_for(host_bytes as f64));
        let gpu = gpu.as_ref();
        // The sample joins the search, so that the training rows are uploaded once.
        let queries =
            rows.followed_by(&self.data.select_rows(&random::sample(self.data.rows(), SAMPLE_ROWS)));
        let progress = |done| monitor.progress(Stage::Neighbors, done);
        let lists =
            neighbors::of_new_rows(&queries, self.data, self.params.metric_spec(), k, gpu, &progress)?;
        let limit = far_distance(&lists.distances[count * k..], k);
        let mut positions = match self.network {
            Some(network) => network.apply(rows, gpu, monitor)?,
            None => self.descend(rows, &lists, gpu, monitor)?,
        };
        for row in (0..count).filter(|row| lists.distances[row * k] == 0.0) {
            positions.row_mut(row).copy_from_slice(self.map.row(lists.indices[row * k] as usize));
        }
        Ok(Placement { positions, is_far: (0..count).map(|row| lists.distances[row * k] > limit).collect() })
    }

    fn descend(
        &self,
        rows: &Matrix,
        lists: &RowLists,
        gpu: Option<&Gpu>,
        monitor: &dyn Monitor,
    ) -> Result<Matrix> {
        let (k, params) = (lists.k, self.params);
        let mut edges = vec![Edge { to: 0, weight: 0.0 }; rows.rows() * k];
        edges.par_chunks_mut(k).enumerate().for_each(|(row, edges)| {
            let found = lists.indices[row * k..].iter().zip(&lists.distances[row * k..]).take(k);
            let count = found.clone().filter(|found| *found.0 != NO_NEIGHBOR).count();
            edges[..count]
                .iter_mut()
                .zip(found)
                .for_each(|(edge, (&to, &weight))| *edge = Edge { to, weight });
            graph::weigh_alone(&mut edges[..count], k, (params.local_connectivity as f32 - 1.0).max(0.0));
        });
        let seed = random::draw(random::key_from_seed(params.seed), 2);
        // Adding 0 makes -0 the same as 0.
        let key_of =
            |row: &[f32]| row.iter().fold(seed, |key, value| random::draw(key, (value + 0.0).to_bits()));
        let descent = Descent {
            map: self.map,
            k,
            keys: rows.values().par_chunks(rows.columns()).map(key_of).collect(),
            forces: Forces::new(params),
            epochs: params.n_epochs.map_or(USUAL_EPOCHS, |epochs| epochs / 3),
            first_rate: RATE_SHARE * params.learning_rate as f32,
            edges,
        };
        let mut positions = descent.start();
        match gpu.filter(|gpu| gpu::fits(gpu, &descent)) {
            Some(gpu) => gpu::run(gpu, &descent, &mut positions, monitor)?,
            None => cpu::run(&descent, &mut positions, monitor)?,
        }
        Ok(positions)
    }
}

impl Descent<'_> {
    /// At the weighted mean of its neighbours. A row with none stays in the map's corner.
    fn start(&self) -> Matrix {
        let dimensions = self.map.columns();
        let corner: Vec<f32> = (0..dimensions).map(|axis| self.map.column_range(axis).0).collect();
        let mut positions = Matrix::zeros(self.keys.len(), dimensions);
        positions.values_mut().par_chunks_mut(dimensions).zip(self.edges.par_chunks(self.k)).for_each(
            |(point, edges)| {
                let total: f32 = edges.iter().map(|edge| edge.weight).sum();
                for (axis, value) in point.iter_mut().enumerate() {
                    let terms =
                        edges.iter().map(|edge| edge.weight / total * self.map.row(edge.to as usize)[axis]);
                    *value = if total > 0.0 { terms.sum() } else { corner[axis] };
                }
            },
        );
        positions
    }
}

/// From the lists of some training rows. It lies as far beyond the 99th percentile of the distances to the
/// nearest as that lies beyond the median, and at least a quarter.
fn far_distance(distances: &[f32], k: usize) -> f32 {
    let nearest_other =
        |list: &[f32]| list.iter().copied().find(|&distance| distance > 0.0 && distance.is_finite());
    let mut nearest: Vec<f32> = distances.chunks(k).filter_map(nearest_other).collect();
    nearest.sort_by(f32::total_cmp);
    let [median, high] =
        [50, 99].map(|percent| nearest.get(nearest.len() * percent / 100).copied().unwrap_or(0.0));
    (high + (high - median).max(0.25 * high)).min(f32::MAX)
}
