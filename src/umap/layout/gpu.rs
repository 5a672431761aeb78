//! The layout on the GPU.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::seats::{TEAM, WINDOW};
use super::{Layout, MAX_WALK, Optimiser};
use crate::error::{Error, Result};
use crate::gpu::{Buffer, Gpu, Kernel, shader};
use crate::linalg::Matrix;
use crate::umap::graph::Part;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct EpochParams {
    a: f32,
    b: f32,
    repulsion: f32,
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

pub fn compile(gpu: &Gpu, dimensions: usize, negatives: usize) -> Result<[Kernel; 2]> {
    let constants = [("DIMENSIONS", dimensions), ("NEGATIVES", negatives), ("TEAM", TEAM)];
    Ok([
        gpu.kernel(&shader!("layout_epoch", "thread_index", "random", "edge"), &constants)?,
        gpu.kernel(&shader!("layout_follow", "thread_index"), &constants[..1])?,
    ])
}

pub struct OnGpu<'a> {
    gpu: &'a Gpu,
    layout: &'a Layout<'a>,
    dimensions: usize,
    kernels: [Kernel; 2],
    seats: Buffer,
    followers: Buffer,
    /// The current positions, then the spare buffer.
    positions: [Buffer; 2],
}

impl<'a> OnGpu<'a> {
    pub fn new(gpu: &'a Gpu, layout: &'a Layout<'a>, seats: &[u32], start: &Matrix) -> Result<Self> {
        if !gpu.fits_twice(size_of_val(start.values())) {
            return Err(Error::Gpu(format!(
                "a map of {} x {} is too large for {} with {} MB",
                start.rows(),
                start.columns(),
                gpu.name,
                gpu.limits.memory_bytes / 1_000_000
            )));
        }
        Ok(Self {
            gpu,
            layout,
            dimensions: start.columns(),
            kernels: compile(gpu, start.columns(), layout.forces.negatives as usize)?,
            seats: gpu.upload(seats),
            followers: gpu.upload(layout.followers),
            positions: [gpu.upload(start.values()), gpu.zeroed::<f32>(start.values().len())],
        })
    }
}

impl Optimiser for OnGpu<'_> {
    fn advance(&mut self, epochs: Range<usize>) -> Result<()> {
        let (layout, [move_vertices, follow]) = (self.layout, &self.kernels);
        let edge_iterations = (layout.forces.negatives as usize + 1) * (2 * self.dimensions + 3);
        let mut batch = self.gpu.batch();
        for epoch in epochs {
            let [previous, next] = &self.positions;
            Part::for_each(layout.parts, layout.graph, &mut batch, |batch, vertices, [starts, edges]| {
                let seats = vertices.start / WINDOW * WINDOW..vertices.end.next_multiple_of(WINDOW);
                let params = EpochParams {
                    a: layout.forces.a,
                    b: layout.forces.b,
                    repulsion: layout.forces.repulsion,
                    weight_scale: layout.weight_scale,
                    epoch: epoch as u32,
                    key: layout.epoch_key(epoch),
                    rate: layout.rate(epoch),
                    first_seat: seats.start as u32,
                    first_vertex: vertices.start as u32,
                    end_vertex: vertices.end as u32,
                    vertices: layout.graph.vertices() as u32,
                    max_walk: MAX_WALK.min(self.gpu.limits.loop_budget / edge_iterations) as u32,
                };
                batch.for_each(
                    move_vertices,
                    &params,
                    &[starts, edges, &self.seats, previous, next],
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
