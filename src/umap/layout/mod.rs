//! The layout: stochastic gradient descent with one thread a vertex and two position buffers.
//!
//! A vertex walks its edges in order, reads the others from the last epoch, and moves itself after
//! each force. Nothing is shared, so there are no atomics and a run repeats to the bit. Summing the
//! forces and applying them once an epoch is as parallel, but makes worse maps.
//!
//! The walk starts at a different edge each epoch. A vertex ends up nearest the neighbours that
//! pull last, and if those are always the same, groups tear apart.
//!
//! Departures from umap-learn: an edge pulls its own end twice as hard instead of moving both ends,
//! pulls are bounded on curves and sheets (see `thin`), copies of a row share one position, a hub walks
//! only some of its edges each epoch, and sixteen vertices draw their negatives together (see `seats`).

mod cpu;
mod curve;
mod density;
mod firings;
mod forces;
mod gpu;
mod loss;
mod seats;
#[cfg(test)]
mod tests;
mod thin;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

pub use self::density::Density;
pub use self::forces::{Forces, fires};
pub use self::gpu::compile;
pub use self::loss::LossSample;
pub use self::thin::thin_vertices;
use super::Permutation;
use super::graph::{Graph, Part};
use crate::gpu::{Gpu, Pacer};
use crate::linalg::Matrix;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::random;

/// A vertex has forgotten its earlier moves long before it has made this many more.
const MAX_WALK: usize = 1024;

/// A vertex that takes another's position after every epoch.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Duplicate {
    pub vertex: u32,
    pub leader: u32,
}

pub struct Layout<'a> {
    /// A vertex with no edges of its own is frozen.
    pub graph: &'a Graph,
    /// The same graph on the GPU, if that does the work.
    pub parts: &'a [Part],
    /// One over the weight that fires in every epoch. An edge too weak to fire once needs no pruning.
    pub weight_scale: f32,
    /// The start is by vertex; the result, and what a watcher sees, by row.
    pub order: &'a Permutation,
    pub followers: &'a [Duplicate],
    /// For each vertex, whether its pulls are bounded so that it cannot tear loose.
    pub is_thin: &'a [bool],
    pub key: u32,
    pub forces: Forces,
    pub epochs: usize,
    pub first_rate: f32,
    pub density: Option<&'a Density>,
}

/// A back end that holds the positions.
pub trait Optimiser {
    fn advance(&mut self, epochs: Range<usize>) -> Result<()>;
    /// By vertex.
    fn positions(&self) -> Result<Matrix>;

    /// Whether the remaining epochs are to be skipped.
    fn has_stopped(&self) -> bool {
        false
    }
}

/// Receives positions along the way. What it asks for never changes the result.
pub trait EpochCallback {
    /// The next count of finished epochs, above `done`, at which `see` must be called.
    fn next_stop(&self, done: usize) -> usize;

    /// Whether `see` is wanted now, between stops.
    fn is_waiting(&self) -> bool {
        false
    }

    /// Called with the start, at every stop, and with the result.
    fn see(&mut self, layout: &Layout<'_>, done: usize, positions: &Matrix) -> Result<()>;
}

impl Layout<'_> {
    pub fn run(
        &self,
        mut start: Matrix,
        gpu: Option<&Gpu>,
        watcher: &mut dyn EpochCallback,
        monitor: &dyn Monitor,
    ) -> Result<Matrix> {
        monitor.progress(Stage::Layout, 0.0)?;
        let (dimensions, seats) = (start.columns(), seats::assign(self.graph));
        self.follow(start.values_mut(), dimensions);
        let mut optimiser: Box<dyn Optimiser> = match gpu {
            Some(gpu) => Box::new(gpu::OnGpu::new(gpu, self, &seats, &start)?),
            None => Box::new(cpu::OnCpu::new(self, seats, &start)),
        };
        self.drive(&mut *optimiser, &start, watcher, monitor)
    }

    pub fn drive(
        &self,
        optimiser: &mut dyn Optimiser,
        start: &Matrix,
        watcher: &mut dyn EpochCallback,
        monitor: &dyn Monitor,
    ) -> Result<Matrix> {
        let mut positions = start.select_rows(&self.order.vertices);
        watcher.see(self, 0, &positions)?;
        let (mut pacer, mut done) = (Pacer::new(usize::MAX), 0);
        while done < self.epochs {
            let stop = watcher.next_stop(done).min(self.epochs);
            done = pacer.slice(done..stop, |epochs| optimiser.advance(epochs))?;
            if optimiser.has_stopped() {
                done = self.epochs;
            }
            monitor.progress(Stage::Layout, done as f32 / self.epochs as f32)?;
            if done >= stop || watcher.is_waiting() {
                positions = optimiser.positions()?.select_rows(&self.order.vertices);
                watcher.see(self, done, &positions)?;
            }
        }
        Ok(positions)
    }

    /// Departs from umap-learn's straight line, whose last steps are larger than the gaps between a
    /// million points. This stays high about as long, and then lands softly.
    fn rate(&self, epoch: usize) -> f32 {
        let done = epoch as f32 / self.epochs as f32;
        // densMAP does its work in the last epochs, which must therefore still move.
        self.first_rate * if self.density.is_some() { 1.0 - done } else { (1.0 - done * done).powi(3) }
    }

    fn density_in(&self, epoch: usize) -> Option<&Density> {
        self.density.filter(|density| epoch >= density.first_epoch)
    }

    fn epoch_key(&self, epoch: usize) -> u32 {
        random::draw(self.key, epoch as u32)
    }

    fn follow(&self, positions: &mut [f32], dimensions: usize) {
        for follower in self.followers {
            let leader = follower.leader as usize * dimensions;
            positions.copy_within(leader..leader + dimensions, follower.vertex as usize * dimensions);
        }
    }
}
