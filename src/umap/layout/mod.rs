//! The layout stage, which places the graph's vertices on the map.
//!
//! Each method implements [`LayoutMethod`], and those that optimise have a `cpu.rs` and a `gpu.rs`:
//!
//! - `sgd`: UMAP's stochastic gradient descent on the positions, with densMAP as an option.
//! - `parametric`: a neural network that is trained to give the positions.
//! - `tsne`: t-SNE, which carries a finished UMAP map on.
//! - `pca`: the first principal components.
//!
//! To add a method, write its folder and add it to [`method_for`]. Implement [`Optimizer`] for each back end, and
//! [`LayoutProblem::optimize`] will pace the epochs, report progress and call the [`EpochCallback`].

mod curve;
mod forces;
mod loss;
pub mod parametric;
mod pca;
pub mod sgd;
pub mod tsne;

use std::ops::Range;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

pub use self::forces::{DISTANCE_EPSILON, Forces, GRADIENT_CLIP, is_sampled};
pub use self::loss::LossSample;
pub use self::pca::{PcaLayout, PrincipalAxes};
use super::external::ExternalInputs;
use super::graph::{Graph, GraphChunk};
use super::graph_stage::GraphStage;
use super::neighbors::Neighbors;
use super::{Network, Params, Permutation};
use crate::gpu::{Gpu, Pacer};
use crate::linalg::Matrix;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};

/// Up to this many rows have too few neighbours for UMAP to show much, and PCA is suggested.
pub const FEW_ROWS: usize = 30;

/// How the rows are laid out.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Method {
    /// UMAP, which shows groups and their rough arrangement.
    #[default]
    Umap,
    /// t-SNE from the finished UMAP map, which keeps more of each row's neighbours. It is two-dimensional.
    Tsne,
    /// The first principal components.
    Pca,
}

/// The layout method that `params` ask for.
pub fn method_for(params: &Params) -> &'static dyn LayoutMethod {
    match params.method {
        Method::Umap if params.parametric => &parametric::Parametric,
        Method::Umap => &sgd::Sgd,
        Method::Tsne => &tsne::Tsne,
        Method::Pca => &PcaLayout,
    }
}

/// A way to turn the graph into a map.
pub trait LayoutMethod {
    /// Whether the method starts from initial positions.
    fn uses_init(&self) -> bool {
        true
    }

    /// Whether those may be the positions of an earlier map.
    #[cfg(feature = "gui")]
    fn can_continue(&self) -> bool {
        self.uses_init()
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
    /// What the map's axes stand for, if they are principal components.
    pub axes: Option<PrincipalAxes>,
}

impl LayoutOutput {
    fn of(map: Matrix) -> Self {
        Self { map, network: None, axes: None }
    }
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
    /// Whose loss is being lowered. A t-SNE map begins as one of UMAP.
    pub method: Method,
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

/// The callback of a run whose epochs nobody watches.
pub struct NoStops;

impl EpochCallback for NoStops {
    fn next_stop(&self, _: usize) -> usize {
        usize::MAX
    }

    fn on_epoch(&mut self, _: &LayoutProblem<'_>, _: usize, _: &Matrix) -> Result<()> {
        Ok(())
    }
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
