//! The layout on the GPU.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::density::{Moments, Radius};
use super::seats::{TEAM, WINDOW};
use super::{Density, Forces, Layout, MAX_WALK, Optimiser};
use crate::gpu::{Batch, Buffer, Gpu, Kernel, shader};
use crate::linalg::Matrix;
use crate::umap::graph::Part;
use crate::util::error::{Error, Result};

/// `THIN` in `shaders/layout/epoch.wgsl`. No vertex's number has this bit.
const THIN: u32 = 1 << 31;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct EpochParams {
    forces: Forces,
    moments: Moments,
    weight_scale: f32,
    epoch: u32,
    key: u32,
    rate: f32,
    first_seat: u32,
    first_vertex: u32,
    end_vertex: u32,
    vertices: u32,
    max_walk: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RadiiParams {
    forces: Forces,
    least_weight: f32,
    first_vertex: u32,
    end_vertex: u32,
    max_walk: u32,
}

/// An epoch without densMAP, and `layout_follow`. With `densmap`, its two kernels are compiled as well.
pub fn compile(gpu: &Gpu, dimensions: usize, negatives: usize, densmap: bool) -> Result<[Kernel; 2]> {
    if densmap {
        density_kernels(gpu, dimensions, negatives)?;
    }
    let follow =
        gpu.kernel(&shader!("layout/copy_duplicates", "common/thread_index"), &[("DIMENSIONS", dimensions)])?;
    Ok([epoch_kernel(gpu, dimensions, negatives, false)?, follow])
}

fn epoch_kernel(gpu: &Gpu, dimensions: usize, negatives: usize, densmap: bool) -> Result<Kernel> {
    let constants =
        [("DIMENSIONS", dimensions), ("NEGATIVES", negatives), ("TEAM", TEAM), ("DENSMAP", densmap.into())];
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

/// `layout_radii`, and an epoch with densMAP.
fn density_kernels(gpu: &Gpu, dimensions: usize, negatives: usize) -> Result<[Kernel; 2]> {
    let radii = gpu.kernel(
        &shader!("layout/radii", "common/thread_index", "graph/edge", "layout/forces", "layout/radius"),
        &[("DIMENSIONS", dimensions)],
    )?;
    Ok([radii, epoch_kernel(gpu, dimensions, negatives, true)?])
}

pub struct OnGpu<'a> {
    gpu: &'a Gpu,
    layout: &'a Layout<'a>,
    dimensions: usize,
    kernels: [Kernel; 2],
    seats: Buffer,
    followers: Buffer,
    /// Empty without densMAP.
    wanted: Buffer,
    radii: Buffer,
    /// The current positions, then the spare buffer.
    positions: [Buffer; 2],
}

impl<'a> OnGpu<'a> {
    pub fn new(gpu: &'a Gpu, layout: &'a Layout<'a>, seats: &[u32], start: &Matrix) -> Result<Self> {
        let wanted = layout.density.map_or(&[][..], |density| &density.wanted);
        if !gpu.fits_twice(size_of_val(start.values()).max(wanted.len() * size_of::<Radius>())) {
            return Err(Error::Gpu(format!(
                "a map of {} x {} is too large for {} with {} MB",
                start.rows(),
                start.columns(),
                gpu.name,
                gpu.limits.memory_bytes / 1_000_000
            )));
        }
        let marked = |&vertex: &u32| if layout.is_thin[vertex as usize] { vertex | THIN } else { vertex };
        let seats: Vec<u32> = seats.iter().map(marked).collect();
        Ok(Self {
            gpu,
            layout,
            dimensions: start.columns(),
            kernels: compile(gpu, start.columns(), layout.forces.negatives as usize, false)?,
            seats: gpu.upload(&seats),
            followers: gpu.upload(layout.followers),
            wanted: gpu.upload(wanted),
            radii: gpu.zeroed::<Radius>(wanted.len()),
            positions: [gpu.upload(start.values()), gpu.zeroed::<f32>(start.values().len())],
        })
    }

    fn max_walk(&self) -> u32 {
        let iterations = self.layout.forces.edge_iterations(self.dimensions)
            + self.layout.density.map_or(0, |_| self.dimensions);
        MAX_WALK.min(self.gpu.limits.loop_budget / iterations) as u32
    }

    /// Submits `batch`. The host sums the radii, in the order that its twin does.
    fn measure(&self, density: &Density, kernel: &Kernel, mut batch: Batch<'_>) -> Result<Moments> {
        let layout = self.layout;
        Part::for_each(layout.parts, layout.graph, &mut batch, |batch, vertices, [starts, edges]| {
            let params = RadiiParams {
                forces: layout.forces,
                least_weight: density.least_weight,
                first_vertex: vertices.start as u32,
                end_vertex: vertices.end as u32,
                max_walk: self.max_walk(),
            };
            batch.for_each(
                kernel,
                &params,
                &[starts, edges, &self.positions[0], &self.wanted, &self.radii],
                vertices.len(),
            );
        })?;
        batch.finish()?;
        Ok(density.moments(&self.gpu.read(&self.radii, layout.graph.vertices())?))
    }
}

impl Optimiser for OnGpu<'_> {
    fn advance(&mut self, epochs: Range<usize>) -> Result<()> {
        let (layout, [plain_epoch, follow]) = (self.layout, &self.kernels);
        let mut batch = self.gpu.batch();
        for epoch in epochs {
            let [previous, next] = &self.positions;
            let (move_vertices, moments) = match layout.density_in(epoch) {
                Some(density) => {
                    let [radii, dense_epoch] =
                        density_kernels(self.gpu, self.dimensions, layout.forces.negatives as usize)?;
                    (
                        dense_epoch,
                        self.measure(density, &radii, std::mem::replace(&mut batch, self.gpu.batch()))?,
                    )
                }
                None => (plain_epoch.clone(), Moments::default()),
            };
            Part::for_each(layout.parts, layout.graph, &mut batch, |batch, vertices, [starts, edges]| {
                let seats = vertices.start / WINDOW * WINDOW..vertices.end.next_multiple_of(WINDOW);
                let params = EpochParams {
                    forces: layout.forces,
                    moments,
                    weight_scale: layout.weight_scale,
                    epoch: epoch as u32,
                    key: layout.epoch_key(epoch),
                    rate: layout.rate(epoch),
                    first_seat: seats.start as u32,
                    first_vertex: vertices.start as u32,
                    end_vertex: vertices.end as u32,
                    vertices: layout.graph.vertices() as u32,
                    max_walk: self.max_walk(),
                };
                batch.for_each(
                    &move_vertices,
                    &params,
                    &[starts, edges, &self.seats, previous, next, &self.radii],
                    seats.len(),
                );
            })?;
            if !layout.followers.is_empty() {
                batch.for_each(
                    follow,
                    &(layout.followers.len() as u32),
                    &[&self.followers, next],
                    layout.followers.len(),
                );
            }
            self.positions.swap(0, 1);
        }
        batch.finish()
    }

    fn positions(&self) -> Result<Matrix> {
        let values = self.gpu.read(&self.positions[0], self.layout.graph.vertices() * self.dimensions)?;
        Ok(Matrix::from_values(self.dimensions, values))
    }
}
