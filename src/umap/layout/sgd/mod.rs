//! UMAP's own layout: stochastic gradient descent, with one thread a vertex and two position buffers.
//!
//! In an epoch, a vertex walks along its edges. Each edge that is sampled pulls the vertex towards its neighbour, and
//! is followed by a push away from each of a few random vertices, the negative samples. The vertex reads all other
//! positions from the previous epoch, and moves itself after each force. Nothing is shared, so there are no atomics and
//! a run repeats to the bit. Summing the forces and applying them once an epoch is as parallel, but makes worse maps.
//!
//! The walk starts at a different edge each epoch. A vertex ends up nearest the neighbours that
//! pull last, and if those are always the same, groups tear apart.
//!
//! densMAP is an option of this method, since it only adds a term to each pull in the last epochs (see `density`).
//!
//! Departures from umap-learn:
//! - An edge pulls its source twice as hard, instead of moving both ends.
//! - Pulls are bounded on curves and sheets (see `thin`).
//! - Duplicate rows share one position.
//! - A hub walks only some of its edges each epoch.
//! - Sixteen vertices draw their negative samples together (see `thread_slots`).

mod cpu;
mod density;
mod gpu;
mod sampled_edges;
#[cfg(test)]
mod tests;
mod thin;
mod thread_slots;

use self::density::Density;
pub use self::thin::thin_vertices;
use super::{EpochCallback, LayoutInput, LayoutMethod, LayoutOutput, LayoutProblem, Optimizer};
use crate::gpu::Gpu;
use crate::linalg::Matrix;
use crate::umap::Params;
use crate::umap::graph_stage::Duplicate;
use crate::util::error::{Error, Result};
use crate::util::progress::{Monitor, Stage};
use crate::util::random;

/// The most edges that a vertex walks in one epoch. Its earlier moves have lost their effect long before it has made so
/// many more.
const MAX_WALK_EDGES: usize = 1024;

/// The layout by stochastic gradient descent.
pub struct Sgd;

impl LayoutMethod for Sgd {
    fn compile(&self, gpu: &Gpu, params: &Params) -> Result<()> {
        if params.densmap {
            gpu::DensmapKernels::new(gpu, params.n_components, params.negative_sample_rate)?;
        }
        gpu::SgdKernels::new(gpu, params.n_components, params.negative_sample_rate).map(drop)
    }

    fn run(
        &self,
        input: LayoutInput<'_>,
        gpu: Option<&Gpu>,
        callback: &mut dyn EpochCallback,
        monitor: &dyn Monitor,
    ) -> Result<LayoutOutput> {
        let LayoutInput { params, graph_stage, .. } = input;
        let find_thin = || thin_vertices(&graph_stage.fuzzy_set.graph, params.n_neighbors);
        let sgd = SgdRun {
            problem: input.problem,
            density: Density::if_enabled(&input),
            duplicates: &graph_stage.duplicates,
            is_thin: graph_stage.thin_vertices.get_or_init(find_thin),
            initial_learning_rate: input.learning_rate_share * params.learning_rate as f32,
        };
        let Some(initial_positions) = input.initial_positions else {
            return Err(Error::Internal("the layout has no initial positions".into()));
        };
        Ok(LayoutOutput::of(sgd.run(initial_positions, gpu, callback, monitor)?))
    }
}

impl Sgd {
    /// The UMAP map that another method builds on. Its epochs are not shown, and do not count as progress.
    pub fn finished_map(input: LayoutInput<'_>, gpu: Option<&Gpu>, monitor: &dyn Monitor) -> Result<Matrix> {
        Ok(Self.run(input, gpu, &mut super::NoStops, &WithoutProgress(monitor))?.map)
    }
}

/// A monitor that passes on all but progress.
struct WithoutProgress<'a>(&'a dyn Monitor);

impl Monitor for WithoutProgress<'_> {
    fn progress(&self, stage: Stage, _: f32) -> Result<()> {
        self.0.progress(stage, 0.0)
    }

    fn warn(&self, message: String) {
        self.0.warn(message);
    }
}

/// The settings of one descent, which both back ends read. A vertex with no edges does not move.
struct SgdRun<'a> {
    problem: LayoutProblem<'a>,
    /// The density term, if this is a densMAP run.
    density: Option<Density>,
    /// The vertices that take their representative's position after every epoch.
    duplicates: &'a [Duplicate],
    /// For each vertex, whether its pulls are bounded so that it cannot tear loose.
    is_thin: &'a [bool],
    initial_learning_rate: f32,
}

impl SgdRun<'_> {
    /// Descends from `positions`, which are by vertex. Returns the final positions by row.
    fn run(
        &self,
        mut positions: Matrix,
        gpu: Option<&Gpu>,
        callback: &mut dyn EpochCallback,
        monitor: &dyn Monitor,
    ) -> Result<Matrix> {
        monitor.progress(Stage::Layout, 0.0)?;
        let dimensions = positions.columns();
        let slots = thread_slots::assign(self.problem.graph);
        self.copy_duplicates(positions.values_mut(), dimensions);
        let mut optimizer: Box<dyn Optimizer> = match gpu {
            Some(gpu) => Box::new(gpu::GpuSgd::new(gpu, self, &slots, &positions)?),
            None => Box::new(cpu::CpuSgd::new(self, slots, &positions)),
        };
        self.problem.optimize(&mut *optimizer, &positions, callback, monitor)
    }

    /// The learning rate departs from umap-learn's linear decay, whose last steps are larger than the gaps between a
    /// million points. This curve stays high about as long, and then flattens out towards zero.
    fn learning_rate(&self, epoch: usize) -> f32 {
        let done = epoch as f32 / self.problem.epochs as f32;
        // densMAP does its work in the last epochs, which must therefore still move.
        let decay = if self.density.is_some() { 1.0 - done } else { (1.0 - done * done).powi(3) };
        self.initial_learning_rate * decay
    }

    /// The density term, if it acts in this epoch.
    fn density_in(&self, epoch: usize) -> Option<&Density> {
        self.density.as_ref().filter(|density| epoch >= density.first_epoch)
    }

    fn epoch_key(&self, epoch: usize) -> u32 {
        random::draw(self.problem.random_key, epoch as u32)
    }

    /// Moves each duplicate to its representative. Twin of `shaders/layout/copy_duplicates.wgsl`.
    fn copy_duplicates(&self, positions: &mut [f32], dimensions: usize) {
        for duplicate in self.duplicates {
            let source = duplicate.representative as usize * dimensions;
            positions.copy_within(source..source + dimensions, duplicate.vertex as usize * dimensions);
        }
    }
}
