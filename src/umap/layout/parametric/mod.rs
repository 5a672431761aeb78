//! Parametric UMAP (Sainburg, McInnes and Gentner, 2021): a network is trained to give the map. Each step
//! draws edges by their weight, passes both ends through the network, and takes the gradient of UMAP's loss
//! back through the pairs' distances.
//!
//! A deep-learning library would bring some hundred crates for what four short kernels do.

mod adam;
mod cpu;
mod gpu;
mod loss;
mod network;
mod tensors;
#[cfg(test)]
mod tests;

use std::ops::Range;

use rayon::prelude::*;

use self::adam::Step;
pub use self::gpu::compile;
pub use self::network::Network;
use super::{EpochCallback, Forces, Layout, LayoutInput, LayoutMethod, LayoutOutput, Optimizer};
use crate::gpu::{Gpu, Pacer};
use crate::linalg::Matrix;
use crate::umap::external::ExternalInputs;
use crate::umap::{Metric, Params};
use crate::util::error::{Error, Result};
use crate::util::progress::{Monitor, Stage};
use crate::util::random;

/// An epoch draws an edge for every second row, within these bounds.
const EPOCH_EDGES: [usize; 2] = [2048, 100_000];
/// Early stopping watches the loss on this many edges, which are the same in every epoch.
const WATCHED_EDGES: usize = 4096;
/// A smaller fall of that loss is no progress.
const LEAST_GAIN: f64 = 0.001;

/// A back end that holds the weights.
trait Machine {
    /// Takes a step on each of as many batches in `rows`.
    fn descend(&mut self, rows: &[u32], steps: &[Step], forces: Forces) -> Result<()>;
    fn outputs(&self, rows: &[u32]) -> Result<Matrix>;
    fn network(&self) -> Result<Network>;
    #[cfg(test)]
    fn moments(&self) -> Vec<[f32; 2]>;
}

fn machine<'a>(
    network: &Network,
    data: &'a Matrix,
    batch_rows: usize,
    gpu: Option<&'a Gpu>,
    monitor: &dyn Monitor,
) -> Result<Box<dyn Machine + 'a>> {
    if let Some(gpu) = gpu {
        match gpu::OnGpu::new(gpu, network, data, batch_rows)? {
            Some(machine) => return Ok(Box::new(machine)),
            None => monitor.warn(format!("The network is too large for {}, so it ran on the CPU.", gpu.name)),
        }
    }
    Ok(Box::new(cpu::OnCpu::new(network, data)))
}

/// The layout by a trained network.
pub struct Parametric;

impl LayoutMethod for Parametric {
    fn uses_init(&self) -> bool {
        false
    }

    fn ignored_settings_warning(&self, params: &Params, external: &ExternalInputs) -> Option<String> {
        let defaults = Params::default();
        let has_ignored_setting = external.start.is_some()
            || params.init != defaults.init
            || params.learning_rate != defaults.learning_rate;
        has_ignored_setting.then(|| {
            "A network uses no start and no learning_rate; its step size is network_learning_rate.".into()
        })
    }

    fn compile(&self, gpu: &Gpu, params: &Params) -> Result<()> {
        compile(gpu, params.n_components).map(drop)
    }

    fn run(
        &self,
        input: LayoutInput<'_>,
        gpu: Option<&Gpu>,
        callback: &mut dyn EpochCallback,
        monitor: &dyn Monitor,
    ) -> Result<LayoutOutput> {
        let (network, map) = train(&input.problem, input.data, input.params, gpu, callback, monitor)?;
        Ok(LayoutOutput { map, network: Some(network) })
    }
}

/// Returns the network, and the map that it gives.
fn train(
    layout: &Layout<'_>,
    data: &Matrix,
    params: &Params,
    gpu: Option<&Gpu>,
    watcher: &mut dyn EpochCallback,
    monitor: &dyn Monitor,
) -> Result<(Network, Matrix)> {
    monitor.progress(Stage::Layout, 0.0)?;
    if layout.graph.edges.is_empty() {
        return Err(Error::Data("no two rows are linked, so there is nothing to train a network on".into()));
    }
    if params.metric == Metric::Precomputed
        && data.largest_magnitude() >= params.metric.disconnection_distance()
    {
        return Err(Error::Data(
            "a network takes each row's distances as its input, so none may be missing or infinite".into(),
        ));
    }
    let network =
        Network::new(data, &params.hidden_sizes, params.n_components, random::draw(layout.random_key, 0));
    let mut training = Training {
        layout,
        params,
        monitor,
        weights: network.weights.len(),
        machine: machine(&network, data, 2 * params.batch_size, gpu, monitor)?,
        epoch_steps: (data.rows() / 2).clamp(EPOCH_EDGES[0], EPOCH_EDGES[1]).div_ceil(params.batch_size),
        pacer: Pacer::new(usize::MAX),
        watched: draw_edges(layout, random::draw(layout.random_key, 1), WATCHED_EDGES),
        best: (f64::INFINITY, 0),
        has_stopped: false,
    };
    let start = training.positions()?;
    let map = layout.optimize(&mut training, &start, watcher, monitor)?;
    Ok((training.machine.network()?, map))
}

/// Their heads' rows, and then their tails'.
fn draw_edges(layout: &Layout<'_>, key: u32, count: usize) -> Vec<u32> {
    let (graph, mut rows, mut draws) =
        (layout.graph, vec![0; 2 * count], (0..=u32::MAX).cycle().map(|counter| random::draw(key, counter)));
    let mut draw = || draws.next().unwrap_or(0);
    for pair in 0..count {
        // An edge is accepted by its weight. The strongest always is, so this ends.
        let slot = loop {
            let slot = ((u128::from(draw()) * graph.edges.len() as u128) >> 32) as usize;
            if (draw() >> 8) as f32 / ((1 << 24) as f32) < graph.edges[slot].weight * layout.weight_scale {
                break slot;
            }
        };
        rows[pair] = layout.order.rows[graph.source_of(slot)];
        rows[count + pair] = layout.order.rows[graph.edges[slot].to as usize];
    }
    rows
}

struct Training<'a> {
    layout: &'a Layout<'a>,
    params: &'a Params,
    monitor: &'a dyn Monitor,
    weights: usize,
    machine: Box<dyn Machine + 'a>,
    epoch_steps: usize,
    pacer: Pacer,
    watched: Vec<u32>,
    /// The lowest watched loss, and its epoch.
    best: (f64, usize),
    has_stopped: bool,
}

impl Training<'_> {
    fn run_epoch(&mut self, epoch: usize) -> Result<()> {
        let Self { layout, params, weights, epoch_steps, .. } = *self;
        let (key, all_steps) = (random::draw(layout.random_key, 2), layout.epochs * epoch_steps);
        let step = |done: usize| {
            let rate = params.network_learning_rate * (1.0 - done as f64 / all_steps as f64);
            Step::new(done, rate, params.weight_decay, weights)
        };
        self.pacer.all(epoch_steps, |slice| {
            let slice = epoch * epoch_steps + slice.start..epoch * epoch_steps + slice.end;
            let batch = |step: usize| draw_edges(layout, random::draw(key, step as u32), params.batch_size);
            let rows: Vec<u32> = slice.clone().into_par_iter().flat_map_iter(batch).collect();
            self.machine.descend(&rows, &slice.clone().map(step).collect::<Vec<_>>(), layout.forces)?;
            self.monitor.progress(Stage::Layout, slice.end as f32 / all_steps as f32)
        })
    }

    fn judge(&mut self, done: usize) -> Result<()> {
        let loss = loss::mean(&self.machine.outputs(&self.watched)?, self.layout.forces);
        if loss < (1.0 - LEAST_GAIN) * self.best.0 {
            self.best = (loss, done);
        } else if done - self.best.1 >= self.params.patience && done < self.layout.epochs {
            self.has_stopped = true;
            self.monitor.warn(format!(
                "Training stopped after {done} of {} epochs, since the loss had not fallen since epoch {}.",
                self.layout.epochs, self.best.1
            ));
        }
        Ok(())
    }
}

impl Optimizer for Training<'_> {
    fn run_epochs(&mut self, epochs: Range<usize>) -> Result<()> {
        for epoch in epochs {
            if self.has_stopped {
                break;
            }
            self.run_epoch(epoch)?;
            if self.params.patience > 0 {
                self.judge(epoch + 1)?;
            }
        }
        Ok(())
    }

    fn positions(&self) -> Result<Matrix> {
        // Beyond this, squared distances overflow.
        Some(self.machine.outputs(&self.layout.order.rows)?)
            .filter(|positions| positions.largest_magnitude() < 1e18)
            .ok_or_else(|| Error::Data("the network's training diverged; lower network_learning_rate".into()))
    }

    fn has_stopped_early(&self) -> bool {
        self.has_stopped
    }
}
