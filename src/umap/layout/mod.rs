//! The layout stage, which places the graph's vertices on the map.
//!
//! Each method is a folder that implements [`LayoutMethod`], with a `cpu.rs` and a `gpu.rs`:
//!
//! - `sgd`: UMAP's stochastic gradient descent on the positions, with densMAP as an option.
//! - `parametric`: a neural network that is trained to give the positions.
//!
//! To add a method, write its folder and add it to [`method_for`]. Implement [`Optimizer`] for each back end, and
//! [`LayoutProblem::optimize`] will pace the epochs, report progress and call the [`EpochCallback`]. A method that
//! refines a finished UMAP map can get that map from [`sgd::Sgd`].

mod curve;
mod forces;
mod loss;
pub mod parametric;
pub mod sgd;

use std::ops::Range;

pub use self::forces::{DISTANCE_EPSILON, Forces, GRADIENT_CLIP, is_sampled};
pub use self::loss::LossSample;
use super::external::ExternalInputs;
use super::graph::{Graph, GraphChunk};
use super::graph_stage::GraphStage;
use super::neighbors::Neighbors;
use super::{Network, Params, Permutation};
use crate::gpu::{Gpu, Pacer};
use crate::linalg::Matrix;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};

/// The layout method that `params` ask for.
pub fn method_for(params: &Params) -> &'static dyn LayoutMethod {
    if params.parametric { &parametric::Parametric } else { &sgd::Sgd }
}

/// A way to turn the graph into a map.
pub trait LayoutMethod {
    /// Whether the method starts from initial positions. Only such a method can continue an earlier map.
    fn uses_init(&self) -> bool {
        true
    }

    /// A message for a user who has changed settings that this method ignores.
    fn ignored_settings_warning(&self, _params: &Params, _external: &ExternalInputs) -> Option<String> {
        None
    }

    /// Compiles the kernels that `run` will need, so that they are cached by then.
    fn compile(&self, gpu: &Gpu, params: &Params) -> Result<()>;

    /// Makes the map, on the CPU if `gpu` is `None`.
    fn run(
        &self,
        input: LayoutInput<'_>,
        gpu: Option<&Gpu>,
        callback: &mut dyn EpochCallback,
        monitor: &dyn Monitor,
    ) -> Result<LayoutOutput>;
}

/// All that the earlier stages hand to a layout method.
pub struct LayoutInput<'a> {
    pub problem: LayoutProblem<'a>,
    pub params: &'a Params,
    /// The feature matrix, by row.
    pub data: &'a Matrix,
    pub neighbors: &'a Neighbors,
    pub graph_stage: &'a GraphStage,
    /// Edges under this weight count as pruned, as they are in umap-learn.
    pub min_weight: f32,
    /// The positions to start from, by vertex. Present if [`LayoutMethod::uses_init`].
    pub initial_positions: Option<Matrix>,
    /// Whether the initial positions are those of an earlier map.
    pub is_continuation: bool,
    /// The share of the learning rate that the first epoch gets: 1, or less in a continuation.
    pub learning_rate_share: f32,
}

/// What a layout method returns.
pub struct LayoutOutput {
    /// The positions, by row.
    pub map: Matrix,
    /// The network that gives those positions, if the method trains one.
    pub network: Option<Network>,
}

/// The graph, the loss and the number of epochs: the part of a layout that all methods share, and that callbacks see.
#[derive(Clone, Copy)]
pub struct LayoutProblem<'a> {
    pub graph: &'a Graph,
    /// The same graph in GPU buffers. Empty on the CPU.
    pub chunks: &'a [GraphChunk],
    /// One over the largest weight, whose edge is sampled in every epoch. An edge that is too weak to be sampled
    /// once needs no pruning.
    pub weight_scale: f32,
    /// Converts between the graph's vertices and the matrix's rows.
    pub order: &'a Permutation,
    /// All of the layout's random numbers derive from this key.
    pub random_key: u32,
    pub forces: Forces,
    pub epochs: usize,
}

/// A layout in progress, on the CPU or the GPU.
pub trait Optimizer {
    fn run_epochs(&mut self, epochs: Range<usize>) -> Result<()>;

    /// The current positions, by vertex.
    fn positions(&self) -> Result<Matrix>;

    /// Whether the remaining epochs are to be skipped.
    fn has_stopped_early(&self) -> bool {
        false
    }
}

/// Receives the positions while a layout runs. Which epochs it asks for never changes the result.
pub trait EpochCallback {
    /// The next count of finished epochs, above `done`, at which `on_epoch` must be called.
    fn next_stop(&self, done: usize) -> usize;

    /// Whether `on_epoch` is wanted now, although the next stop has not been reached.
    fn wants_extra_stop(&self) -> bool {
        false
    }

    /// Receives the positions, by row, after `done` epochs. Called at the start, at every stop, and with the result.
    fn on_epoch(&mut self, problem: &LayoutProblem<'_>, done: usize, positions: &Matrix) -> Result<()>;
}

impl LayoutProblem<'_> {
    /// Runs all epochs of `optimizer`, whose `initial_positions` are by vertex. Returns the final positions by row.
    pub fn optimize(
        &self,
        optimizer: &mut dyn Optimizer,
        initial_positions: &Matrix,
        callback: &mut dyn EpochCallback,
        monitor: &dyn Monitor,
    ) -> Result<Matrix> {
        let mut positions = initial_positions.select_rows(&self.order.vertices);
        callback.on_epoch(self, 0, &positions)?;
        let mut pacer = Pacer::new(usize::MAX);
        let mut done = 0;
        while done < self.epochs {
            let stop = callback.next_stop(done).min(self.epochs);
            done = pacer.run_slice(done..stop, |epochs| optimizer.run_epochs(epochs))?;
            if optimizer.has_stopped_early() {
                done = self.epochs;
            }
            monitor.progress(Stage::Layout, done as f32 / self.epochs as f32)?;
            if done >= stop || callback.wants_extra_stop() {
                positions = optimizer.positions()?.select_rows(&self.order.vertices);
                callback.on_epoch(self, done, &positions)?;
            }
        }
        Ok(positions)
    }
}
