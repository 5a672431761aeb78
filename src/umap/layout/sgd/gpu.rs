//! The SGD layout on the GPU. An epoch runs `shaders/layout/epoch.wgsl` on each chunk of the graph, and then
//! `copy_duplicates.wgsl`. A densMAP epoch runs `radii.wgsl` first.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::density::{Density, LocalRadius, RadiusStatistics};
use super::thread_slots::{BLOCK_SIZE, GROUP_SIZE};
use super::{MAX_WALK_EDGES, SgdRun};
use crate::gpu::{Batch, Buffer, Gpu, Kernel, shader};
use crate::linalg::Matrix;
use crate::umap::graph::GraphChunk;
use crate::umap::layout::{Forces, Optimizer};
use crate::util::error::{Error, Result};

/// Set in the slot of a thin vertex; no vertex's number has this bit. `THIN_BIT` in `shaders/layout/epoch.wgsl`.
const THIN_BIT: u32 = 1 << 31;

/// `Params` in `shaders/layout/epoch.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct EpochParams {
    forces: Forces,
    radius_statistics: RadiusStatistics,
    weight_scale: f32,
    epoch: u32,
    epoch_key: u32,
    learning_rate: f32,
    first_slot: u32,
    first_vertex: u32,
    end_vertex: u32,
    vertices: u32,
    max_walk_edges: u32,
}

/// `Params` in `shaders/layout/radii.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RadiiParams {
    forces: Forces,
    min_weight: f32,
    first_vertex: u32,
    end_vertex: u32,
    max_walk_edges: u32,
}

/// The kernels that every run needs.
pub struct SgdKernels {
    copy_duplicates: Kernel,
    /// An epoch without the density term.
    epoch: Kernel,
}

impl SgdKernels {
    pub fn new(gpu: &Gpu, dimensions: usize, negative_samples: usize) -> Result<Self> {
        let copy_duplicates = shader!("layout/copy_duplicates", "common/thread_index");
        Ok(Self {
            copy_duplicates: gpu.kernel(&copy_duplicates, &[("DIMENSIONS", dimensions)])?,
            epoch: epoch_kernel(gpu, dimensions, negative_samples, false)?,
        })
    }
}

/// The kernels that densMAP needs as well.
pub struct DensmapKernels {
    radii: Kernel,
    /// An epoch with the density term.
    epoch: Kernel,
}

impl DensmapKernels {
    pub fn new(gpu: &Gpu, dimensions: usize, negative_samples: usize) -> Result<Self> {
        let radii =
            shader!("layout/radii", "common/thread_index", "graph/edge", "layout/forces", "layout/radius");
        Ok(Self {
            radii: gpu.kernel(&radii, &[("DIMENSIONS", dimensions)])?,
            epoch: epoch_kernel(gpu, dimensions, negative_samples, true)?,
        })
    }
}

fn epoch_kernel(gpu: &Gpu, dimensions: usize, negative_samples: usize, densmap: bool) -> Result<Kernel> {
    let constants = [
        ("DIMENSIONS", dimensions),
        ("NEGATIVE_SAMPLES", negative_samples),
        ("GROUP_SIZE", GROUP_SIZE),
        ("DENSMAP", densmap.into()),
    ];
    gpu.kernel(
        &shader!(
            "layout/epoch",
            "common/thread_index",
            "common/random",
            "graph/edge",
            "layout/forces",
            "layout/radius"
        ),
        &constants,
    )
}

/// A descent whose positions are in GPU buffers.
pub struct GpuSgd<'a> {
    gpu: &'a Gpu,
    sgd: &'a SgdRun<'a>,
    dimensions: usize,
    kernels: SgdKernels,
    /// The vertex in each thread slot, with `THIN_BIT`.
    slots: Buffer,
    duplicates: Buffer,
    /// Each vertex's standardised log radius in the data. Empty without densMAP.
    data_radii: Buffer,
    /// Each vertex's `LocalRadius` on the map. Empty without densMAP.
    map_radii: Buffer,
    positions: Buffer,
    /// The buffer that the next epoch writes to.
    next_positions: Buffer,
}

impl<'a> GpuSgd<'a> {
    pub fn new(gpu: &'a Gpu, sgd: &'a SgdRun<'a>, slots: &[u32], positions: &Matrix) -> Result<Self> {
        let data_radii = sgd.density.as_ref().map_or(&[][..], |density| &density.data_radii);
        if !gpu.fits_two_arrays_of(
            size_of_val(positions.values()).max(data_radii.len() * size_of::<LocalRadius>()),
        ) {
            return Err(Error::Gpu(format!(
                "a map of {} x {} is too large for {} with {} MB",
                positions.rows(),
                positions.columns(),
                gpu.name,
                gpu.limits.memory_bytes / 1_000_000
            )));
        }
        let with_thin_bit =
            |&vertex: &u32| if sgd.is_thin[vertex as usize] { vertex | THIN_BIT } else { vertex };
        let slots: Vec<u32> = slots.iter().map(with_thin_bit).collect();
        Ok(Self {
            gpu,
            sgd,
            dimensions: positions.columns(),
            kernels: SgdKernels::new(
                gpu,
                positions.columns(),
                sgd.problem.forces.negative_sample_rate as usize,
            )?,
            slots: gpu.upload(&slots),
            duplicates: gpu.upload(sgd.duplicates),
            data_radii: gpu.upload(data_radii),
            map_radii: gpu.zeroed::<LocalRadius>(data_radii.len()),
            positions: gpu.upload(positions.values()),
            next_positions: gpu.zeroed::<f32>(positions.values().len()),
        })
    }

    /// `MAX_WALK_EDGES`, or fewer if the adapter limits the loop iterations of one invocation.
    fn max_walk_edges(&self) -> u32 {
        let density_iterations = if self.sgd.density.is_some() { self.dimensions } else { 0 };
        let iterations =
            self.sgd.problem.forces.loop_iterations_per_edge(self.dimensions) + density_iterations;
        MAX_WALK_EDGES.min(self.gpu.limits.loop_budget / iterations) as u32
    }

    /// Fills `map_radii` at the end of `batch`, submits that, and returns the radii's statistics.
    /// The host sums the radii, in the same order as for the CPU back end.
    fn measure_radii(
        &self,
        density: &Density,
        kernel: &Kernel,
        mut batch: Batch<'_>,
    ) -> Result<RadiusStatistics> {
        let problem = &self.sgd.problem;
        GraphChunk::for_each(
            problem.chunks,
            problem.graph,
            &mut batch,
            |batch, vertices, [starts, edges]| {
                let params = RadiiParams {
                    forces: problem.forces,
                    min_weight: density.min_weight,
                    first_vertex: vertices.start as u32,
                    end_vertex: vertices.end as u32,
                    max_walk_edges: self.max_walk_edges(),
                };
                let buffers = [starts, edges, &self.positions, &self.data_radii, &self.map_radii];
                batch.dispatch_threads(kernel, &params, &buffers, vertices.len());
            },
        )?;
        batch.finish()?;
        Ok(density.statistics(&self.gpu.read(&self.map_radii, problem.graph.vertices())?))
    }
}

impl Optimizer for GpuSgd<'_> {
    fn run_epochs(&mut self, epochs: Range<usize>) -> Result<()> {
        let sgd = self.sgd;
        let problem = &sgd.problem;
        let mut batch = self.gpu.batch();
        for epoch in epochs {
            let (epoch_kernel, radius_statistics) = match sgd.density_in(epoch) {
                Some(density) => {
                    let kernels = DensmapKernels::new(
                        self.gpu,
                        self.dimensions,
                        problem.forces.negative_sample_rate as usize,
                    )?;
                    let earlier_epochs = std::mem::replace(&mut batch, self.gpu.batch());
                    (kernels.epoch, self.measure_radii(density, &kernels.radii, earlier_epochs)?)
                }
                None => (self.kernels.epoch.clone(), RadiusStatistics::default()),
            };
            GraphChunk::for_each(
                problem.chunks,
                problem.graph,
                &mut batch,
                |batch, vertices, [starts, edges]| {
                    // A vertex can be in any slot of its block, so whole blocks are dispatched.
                    let slots =
                        vertices.start / BLOCK_SIZE * BLOCK_SIZE..vertices.end.next_multiple_of(BLOCK_SIZE);
                    let params = EpochParams {
                        forces: problem.forces,
                        radius_statistics,
                        weight_scale: problem.weight_scale,
                        epoch: epoch as u32,
                        epoch_key: sgd.epoch_key(epoch),
                        learning_rate: sgd.learning_rate(epoch),
                        first_slot: slots.start as u32,
                        first_vertex: vertices.start as u32,
                        end_vertex: vertices.end as u32,
                        vertices: problem.graph.vertices() as u32,
                        max_walk_edges: self.max_walk_edges(),
                    };
                    let buffers =
                        [starts, edges, &self.slots, &self.positions, &self.next_positions, &self.map_radii];
                    batch.dispatch_threads(&epoch_kernel, &params, &buffers, slots.len());
                },
            )?;
            if !sgd.duplicates.is_empty() {
                let count = sgd.duplicates.len();
                let buffers = [&self.duplicates, &self.next_positions];
                batch.dispatch_threads(&self.kernels.copy_duplicates, &(count as u32), &buffers, count);
            }
            std::mem::swap(&mut self.positions, &mut self.next_positions);
        }
        batch.finish()
    }

    fn positions(&self) -> Result<Matrix> {
        let values = self.gpu.read(&self.positions, self.sgd.problem.graph.vertices() * self.dimensions)?;
        Ok(Matrix::from_values(self.dimensions, values))
    }
}
