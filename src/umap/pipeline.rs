//! The stages in order, each redone only when a setting that it reads has changed.

use std::sync::Arc;
use std::time::Instant;

use super::graph::{self, Fuzziness, FuzzySet};
use super::init::{self, Ground};
use super::layout::{self, Follower, Forces, Layout, Watcher};
use super::neighbors::{self, Found, Neighbors, Search};
use super::{Order, Params};
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::linalg::Matrix;
use crate::progress::Monitor;
use crate::random;
use crate::text::counted;

pub const MIN_ROWS: usize = 3;
/// A finished map adapts to new settings in this many epochs, from this share of the learning rate.
const RETUNE: (usize, f32) = (100, 0.3);

/// A map to carry on from.
#[derive(Clone, Debug)]
pub struct Continuation {
    /// Two epochs of it, and how far it was from the first to the second.
    pub between: [Arc<Matrix>; 2],
    pub progress: f32,
    /// How far the map was from finished: 1 at a fresh start, and 0 at an end.
    pub heat: f32,
}

impl Continuation {
    fn by_vertex(&self, order: &Order) -> Matrix {
        let mut positions = self.between[0].select_rows(&order.rows);
        if self.progress > 0.0 {
            let later = self.between[1].select_rows(&order.rows);
            let values = positions.values_mut().iter_mut().zip(later.values());
            values.for_each(|(value, later)| *value += self.progress * (later - *value));
        }
        positions
    }
}

#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub params: Params,
    /// How many neighbours to look for if a search is needed, so that later plans can reuse it.
    pub search_width: usize,
    pub continuation: Option<Continuation>,
}

impl Plan {
    /// The number of epochs, and the share of the learning rate that the first one gets.
    pub fn schedule(&self, rows: usize) -> (usize, f32) {
        let full = self.params.epochs_for(rows);
        match &self.continuation {
            None => (full, 1.0),
            // A map that had not finished forming is given the rest of its time as well.
            Some(from) => (
                RETUNE.0 + (from.heat * full.saturating_sub(RETUNE.0) as f32) as usize,
                from.heat.max(RETUNE.1),
            ),
        }
    }
}

/// Seconds a stage; `None` where an earlier result was reused.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timings {
    pub neighbors: Option<f64>,
    pub graph: Option<f64>,
    pub init: Option<f64>,
    pub layout: f64,
    pub fit: f64,
}

pub struct Fit {
    pub map: Matrix,
    /// As really used: `n_neighbors` fits the rows, and `n_epochs` is set.
    pub params: Params,
    /// They may be wider than `n_neighbors`.
    pub neighbors: Arc<Neighbors>,
    /// The share of a sample's true neighbours that were found, if the search was approximate.
    pub recall: Option<f32>,
    pub fuzzy_set: Arc<FuzzySet>,
    pub timings: Timings,
}

/// Compiles every kernel that `params` may need, so that a fit does not have to.
pub fn compile(gpu: &Gpu, params: &Params) -> Result<()> {
    gpu.warm_up()?;
    neighbors::compile(gpu, params.metric)?;
    graph::compile(gpu)?;
    init::compile(gpu)?;
    layout::compile(gpu, params.n_components, params.negative_sample_rate).map(drop)
}

struct Linked {
    fuzziness: Fuzziness,
    fuzzy_set: Arc<FuzzySet>,
    followers: Vec<Follower>,
}

/// One matrix on one back end, with the results that the next plan may reuse.
pub struct Pipeline<Data> {
    data: Data,
    gpu: Option<Gpu>,
    found: Option<Found>,
    linked: Option<Linked>,
}

impl<Data: std::ops::Deref<Target = Matrix>> Pipeline<Data> {
    pub fn new(data: Data, gpu: Option<Gpu>) -> Self {
        Self { data, gpu, found: None, linked: None }
    }

    pub fn fit(&mut self, plan: &Plan, watcher: &mut dyn Watcher, monitor: &dyn Monitor) -> Result<Fit> {
        let started = Instant::now();
        let (data, gpu, rows) = (&*self.data, self.gpu.as_ref(), self.data.rows());
        let params = usable_params(&plan.params, rows, monitor)?;
        let (k, mut timings) = (params.n_neighbors, Timings::default());

        let search = Search { metric: params.metric, knn: params.knn, k };
        let found = match &self.found {
            Some(found) if found.serves(search) => found,
            // The old search is kept until the new one is done, in case that is cancelled.
            _ => {
                let found =
                    timed(&mut timings.neighbors, || search.run(data, plan.search_width, gpu, monitor))?;
                self.linked = None;
                self.found.insert(found)
            }
        };
        let (recall, neighbors) = (found.recall(k), &found.neighbors);

        let fuzziness = Fuzziness {
            k,
            local_connectivity: params.local_connectivity as f32,
            mix_ratio: params.set_op_mix_ratio as f32,
        };
        let linked = match self.linked.take().filter(|linked| linked.fuzziness == fuzziness) {
            Some(linked) => linked,
            None => timed(&mut timings.graph, || {
                let fuzzy_set = Arc::new(graph::fuzzy_simplicial_set(neighbors, fuzziness, gpu, monitor)?);
                let followers = neighbors
                    .copies()
                    .into_iter()
                    .map(|(vertex, leader)| Follower { vertex, leader })
                    .collect();
                Ok(Linked { fuzziness, fuzzy_set, followers })
            })?,
        };
        let linked = self.linked.insert(linked);

        let key = random::key_from_seed(params.seed);
        let (epochs, heat) = plan.schedule(rows);
        // As in umap-learn, a handful of epochs prunes no more than the default number would.
        let pruning_epochs = if epochs > 10 { epochs } else { Params::default().epochs_for(rows) };
        let (FuzzySet { graph, parts, largest_weight, .. }, order) = (&*linked.fuzzy_set, &neighbors.order);
        let ground =
            Ground { data, rows: &order.rows, graph, least_weight: largest_weight / pruning_epochs as f32 };
        let start = match &plan.continuation {
            Some(from)
                if from
                    .between
                    .iter()
                    .all(|map| (map.rows(), map.columns()) == (rows, params.n_components)) =>
            {
                from.by_vertex(order)
            }
            Some(_) => {
                return Err(Error::Internal("the map to continue has other rows than the data".into()));
            }
            None => timed(&mut timings.init, || {
                init::start(params.init, ground, params.n_components, random::draw(key, 0), gpu, monitor)
            })?,
        };

        let layout_started = Instant::now();
        let first_rate = heat * params.learning_rate as f32;
        let layout = Layout {
            graph,
            parts,
            weight_scale: largest_weight.recip(),
            order,
            followers: &linked.followers,
            key: random::draw(key, 1),
            forces: Forces::new(&params),
            epochs,
            first_rate,
        };
        let map = layout.run(start, gpu, watcher, monitor)?;
        timings.layout = layout_started.elapsed().as_secs_f64();
        timings.fit = started.elapsed().as_secs_f64();
        let params = Params { n_epochs: Some(epochs), ..params };
        Ok(Fit {
            map,
            params,
            recall,
            neighbors: neighbors.clone(),
            fuzzy_set: linked.fuzzy_set.clone(),
            timings,
        })
    }
}

fn timed<T>(seconds: &mut Option<f64>, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let started = Instant::now();
    let result = work()?;
    *seconds = Some(started.elapsed().as_secs_f64());
    Ok(result)
}

fn usable_params(params: &Params, rows: usize, monitor: &dyn Monitor) -> Result<Params> {
    params.validate()?;
    if rows < MIN_ROWS || rows >= u32::MAX as usize {
        return Err(Error::Data(format!(
            "a map needs from {MIN_ROWS} rows to 4 billion, and the data has {}",
            counted(rows, "row")
        )));
    }
    let n_neighbors = params.n_neighbors.min(rows - 1);
    if n_neighbors < params.n_neighbors {
        monitor.warn(format!(
            "n_neighbors was lowered from {} to {n_neighbors}, since there are only {rows} rows.",
            params.n_neighbors
        ));
    }
    Ok(Params { n_neighbors, ..params.clone() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::progress::Warnings;
    use crate::testing::{self, StopEvery};
    use crate::umap::Knn;

    #[test]
    fn data_beyond_the_budget_is_streamed_and_gives_the_same_bits() {
        const BUDGET: usize = 1 << 20;
        let data = testing::sheet(3000, 100);
        assert!(size_of_val(data.values()) > BUDGET);
        for knn in [Knn::Exact, Knn::Approximate] {
            let plan =
                Plan { params: Params { knn, n_epochs: Some(12), ..Params::default() }, ..Plan::default() };
            let fit = |gpu: &Gpu| {
                Pipeline::new(&data, Some(gpu.clone()))
                    .fit(&plan, &mut StopEvery::new(12), &Warnings::default())
                    .unwrap()
            };
            let [small, large] = [BUDGET, usize::MAX].map(|bytes| testing::gpu().within(bytes));
            let streamed = fit(&small);
            assert!(
                streamed.map == fit(&large).map && streamed.recall.is_some() == (knn == Knn::Approximate),
                "{knn}"
            );
            assert!(
                small.peak_bytes() <= BUDGET && large.peak_bytes() > BUDGET,
                "{knn}: {}",
                small.peak_bytes()
            );
        }
    }
}
