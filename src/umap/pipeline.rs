//! The stages in order, each redone only when a setting that it reads has changed.

use std::sync::Arc;
use std::time::Instant;

use super::external::ExternalInputs;
use super::graph::{self, FuzzySet};
use super::graph_stage::{GraphStage, Links};
use super::init::{self, InitInput};
use super::layout::{self, Density, EpochCallback, Forces, Layout};
use super::neighbors::{self, KnnResult, Neighbors, Search};
use super::{Network, Params, Permutation, footprint, parametric};
use crate::gpu::Gpu;
use crate::linalg::{Matrix, RowMap};
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;
use crate::util::text::counted;
use crate::util::{capacity, random};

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
    fn by_vertex(&self, order: &Permutation) -> Matrix {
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
pub struct FitPlan {
    pub params: Params,
    /// How many neighbours to look for if a search is needed, so that later plans can reuse it.
    pub search_width: usize,
    pub continuation: Option<Continuation>,
    pub external: ExternalInputs,
}

impl FitPlan {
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

    /// By vertex.
    fn start(
        &self,
        ground: InitInput<'_>,
        order: &Permutation,
        rows: &RowMap,
        gpu: Option<&Gpu>,
        timings: &mut Timings,
        monitor: &dyn Monitor,
    ) -> Result<Matrix> {
        let (dimensions, key) =
            (self.params.n_components, random::draw(random::key_from_seed(self.params.seed), 0));
        let fits = |map: &Arc<Matrix>| (map.rows(), map.columns()) == (order.rows.len(), dimensions);
        match (&self.continuation, &self.external.start) {
            (Some(from), _) if from.between.iter().all(fits) => Ok(from.by_vertex(order)),
            (Some(_), _) => Err(Error::Internal("the map to continue has other rows than the data".into())),
            (None, Some(start)) => timed(&mut timings.init, || {
                let table_rows: Vec<u32> =
                    order.rows.iter().map(|&row| rows.table_row(row as usize) as u32).collect();
                init::given(start, &table_rows, key)
            }),
            (None, None) => timed(&mut timings.init, || {
                init::start(self.params.init, ground, dimensions, key, gpu, monitor)
            }),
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
    /// Of the data alone.
    pub fuzzy_set: Arc<FuzzySet>,
    /// The one that was laid out: the same, unless a target shaped it.
    pub laid_out: Arc<FuzzySet>,
    /// The table rows that have no edge in that, rising. They stay where they started.
    pub disconnected: Arc<[u32]>,
    pub network: Option<Arc<Network>>,
    pub timings: Timings,
}

/// Compiles every kernel that `params` may need, so that a fit does not have to.
pub fn compile(gpu: &Gpu, params: &Params) -> Result<()> {
    gpu.warm_up()?;
    neighbors::compile(gpu, params.metric_spec())?;
    graph::compile(gpu)?;
    if params.parametric {
        return parametric::compile(gpu, params.n_components).map(drop);
    }
    init::compile(gpu)?;
    layout::compile(gpu, params.n_components, params.negative_sample_rate, params.densmap).map(drop)
}

/// One matrix on one back end, with the results that the next plan may reuse.
pub struct Pipeline<Data> {
    data: Data,
    /// The table rows that the matrix holds. What a plan is given goes by those.
    rows: RowMap,
    gpu: Option<Gpu>,
    found: Option<KnnResult>,
    linked: Option<GraphStage>,
}

impl<Data: std::ops::Deref<Target = Matrix>> Pipeline<Data> {
    pub fn new(data: Data, gpu: Option<Gpu>) -> Self {
        Self::of_rows(data, RowMap::All, gpu)
    }

    pub fn of_rows(data: Data, rows: RowMap, gpu: Option<Gpu>) -> Self {
        Self { data, rows, gpu, found: None, linked: None }
    }

    pub fn fit(
        &mut self,
        plan: &FitPlan,
        watcher: &mut dyn EpochCallback,
        monitor: &dyn Monitor,
    ) -> Result<Fit> {
        let (started, count) = (Instant::now(), self.data.rows());
        let (params, mut timings) = (usable_params(plan, count, monitor)?, Timings::default());
        let host_bytes = self.check_size(plan, &params)?;
        let gpu = self.gpu.as_ref().map(|gpu| gpu.leaving_room_for(host_bytes));
        let gpu = gpu.as_ref();
        let (neighbors, recall) = self.search(plan, &params, gpu, &mut timings, monitor)?;
        let (data, order) = (&*self.data, &neighbors.order);

        let links = Links::new(&params, &plan.external);
        let linked = match self.linked.take() {
            Some(linked) if linked.links == links => linked,
            old => timed(&mut timings.graph, || {
                GraphStage::new(links, old, &neighbors, &self.rows, gpu, monitor)
            })?,
        };
        let linked = self.linked.insert(linked);
        linked.warning().into_iter().for_each(|warning| monitor.warn(warning));

        let (key, (epochs, heat)) = (random::key_from_seed(params.seed), plan.schedule(count));
        // As in umap-learn, a handful of epochs prunes no more than the default number would.
        let pruning_epochs = if epochs > 10 { epochs } else { Params::default().epochs_for(count) };
        let FuzzySet { graph, parts, largest_weight, .. } = &*linked.laid_out;
        let ground = InitInput {
            data,
            rows: &order.rows,
            graph,
            least_weight: largest_weight / pruning_epochs as f32,
        };
        let start = match params.parametric {
            true => None,
            false => Some(plan.start(ground, order, &self.rows, gpu, &mut timings, monitor)?),
        };

        let layout_started = Instant::now();
        let density = (params.densmap && params.dens_lambda > 0.0 && params.dens_frac > 0.0).then(|| {
            // A continued map has formed already, and would lose its density in epochs without the force.
            let plain_share = if plan.continuation.is_some() { 0.0 } else { 1.0 - params.dens_frac };
            let first_epoch = (plain_share * epochs as f64) as usize;
            Density::new(
                graph,
                (&neighbors, params.n_neighbors),
                ground.least_weight,
                params.dens_lambda,
                first_epoch,
            )
        });
        let layout = Layout {
            graph,
            parts,
            weight_scale: largest_weight.recip(),
            order,
            followers: &linked.followers,
            is_thin: &layout::thin_vertices(&linked.fuzzy_set.graph, params.n_neighbors),
            key: random::draw(key, 1),
            forces: Forces::new(&params),
            epochs,
            first_rate: heat * params.learning_rate as f32,
            density: density.as_ref(),
        };
        let (network, map) = match start {
            Some(start) => (None, layout.run(start, gpu, watcher, monitor)?),
            None => parametric::train(&layout, data, &params, gpu, watcher, monitor)
                .map(|(network, map)| (Some(Arc::new(network)), map))?,
        };
        timings.layout = layout_started.elapsed().as_secs_f64();
        // A network has no start stage.
        timings.init = timings.init.or(params.parametric.then_some(0.0));
        timings.fit = started.elapsed().as_secs_f64();
        Ok(Fit {
            map,
            params: Params { n_epochs: Some(epochs), ..params },
            recall,
            fuzzy_set: linked.fuzzy_set.clone(),
            laid_out: linked.laid_out.clone(),
            disconnected: linked.disconnected.clone(),
            neighbors,
            network,
            timings,
        })
    }

    /// The host memory that the fit will take, or a refusal.
    fn check_size(&self, plan: &FitPlan, params: &Params) -> Result<f64> {
        let rows = self.data.rows();
        capacity::check_shape(rows, self.data.columns())?;
        let candidates = self.found.as_ref().map_or(0, |found| rows * found.neighbors.width());
        let edges = self.linked.as_ref().map_or(0, |linked| linked.fuzzy_set.graph.edges.len());
        footprint::check(rows, plan.search_width.max(params.n_neighbors), params, candidates + edges)
    }

    /// Also gives the recall, if the search was approximate.
    fn search(
        &mut self,
        plan: &FitPlan,
        params: &Params,
        gpu: Option<&Gpu>,
        timings: &mut Timings,
        monitor: &dyn Monitor,
    ) -> Result<(Arc<Neighbors>, Option<f32>)> {
        let (data, given) = (&*self.data, plan.external.neighbors.as_ref());
        let search = Search { gauge: params.metric_spec(), knn: params.knn, k: params.n_neighbors };
        let found = match &self.found {
            Some(found)
                if given
                    .map_or_else(|| found.serves(search), |lists| found.is_from(lists, params.metric)) =>
            {
                found
            }
            // The old search is kept until the new one is done, in case that is cancelled.
            _ => {
                let found = timed(&mut timings.neighbors, || match given {
                    Some(lists) => Ok(KnnResult::given(lists, params.metric, &self.rows, data.rows())),
                    None => search.run(data, plan.search_width, gpu, monitor),
                })?;
                self.linked = None;
                self.found.insert(found)
            }
        };
        if given.is_some() && self.rows != RowMap::All {
            monitor.warn(
                "Given neighbours that are not among the embedded rows were left out of the lists.".into(),
            );
        }
        Ok((found.neighbors.clone(), found.recall(search.k)))
    }
}

fn timed<T>(seconds: &mut Option<f64>, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let started = Instant::now();
    let result = work()?;
    *seconds = Some(started.elapsed().as_secs_f64());
    Ok(result)
}

fn usable_params(plan: &FitPlan, rows: usize, monitor: &dyn Monitor) -> Result<Params> {
    let params = &plan.params;
    params.validate()?;
    if rows < MIN_ROWS {
        return Err(Error::Data(format!(
            "a map needs at least {MIN_ROWS} rows, and the data has {}",
            counted(rows, "row")
        )));
    }
    if let Some(start) = plan
        .external
        .start
        .as_ref()
        .filter(|start| !params.parametric && start.contents.columns() != params.n_components)
    {
        let (name, columns) = (start.name(), counted(start.contents.columns(), "column"));
        return Err(Error::Setting(format!(
            "the start in {name} has {columns}, and n_components is {}",
            params.n_components
        )));
    }
    let (most, reason) = match &plan.external.neighbors {
        Some(file) if file.contents.k < rows => (file.contents.k, format!("{} lists no more", file.name())),
        _ => (rows - 1, format!("there are only {rows} rows")),
    };
    if most < params.n_neighbors {
        monitor
            .warn(format!("n_neighbors was lowered from {} to {most}, since {reason}.", params.n_neighbors));
    }
    let usual = Params::default();
    if params.parametric
        && (plan.external.start.is_some()
            || (params.init, params.learning_rate) != (usual.init, usual.learning_rate))
    {
        monitor.warn(
            "A network uses no start and no learning_rate; its step size is network_learning_rate.".into(),
        );
    }
    Ok(Params { n_neighbors: params.n_neighbors.min(most), ..params.clone() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{self, StopEvery};
    use crate::umap::Knn;
    use crate::util::progress::Warnings;

    #[test]
    fn data_beyond_the_budget_is_streamed_and_gives_the_same_bits() {
        const BUDGET: usize = 1 << 20;
        let data = testing::sheet(3000, 100);
        assert!(size_of_val(data.values()) > BUDGET);
        for knn in [Knn::Exact, Knn::Approximate] {
            let plan = FitPlan {
                params: Params { knn, n_epochs: Some(12), ..Params::default() },
                ..FitPlan::default()
            };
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
