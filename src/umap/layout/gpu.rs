//! The layout on the GPU. The edges are cut at vertices into parts of one binding each.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::{Layout, MAX_WALK, Optimiser};
use crate::error::{Error, Result};
use crate::gpu::{Gpu, Kernel, shader};
use crate::linalg::Matrix;
use crate::umap::graph::Edge;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct EpochParams {
    a: f32,
    b: f32,
    repulsion: f32,
    epoch: u32,
    rate: f32,
    first_vertex: u32,
    end_vertex: u32,
    vertices: u32,
    max_walk: u32,
}

pub fn compile(gpu: &Gpu, dimensions: usize, negatives: usize) -> Result<[Kernel; 2]> {
    let constants = [("DIMENSIONS", dimensions), ("NEGATIVES", negatives)];
    Ok([
        gpu.kernel(&shader!("layout_epoch", "thread_index", "random", "edge"), &constants)?,
        gpu.kernel(&shader!("layout_follow", "thread_index"), &constants[..1])?,
    ])
}

struct Part {
    vertices: Range<usize>,
    starts: wgpu::Buffer,
    edges: wgpu::Buffer,
}

pub struct OnGpu<'a> {
    gpu: &'a Gpu,
    layout: &'a Layout<'a>,
    dimensions: usize,
    kernels: [Kernel; 2],
    parts: Vec<Part>,
    keys: wgpu::Buffer,
    followers: wgpu::Buffer,
    /// The current positions, then the spare buffer.
    positions: [wgpu::Buffer; 2],
}

impl<'a> OnGpu<'a> {
    pub fn new(gpu: &'a Gpu, layout: &'a Layout<'a>, start: &Matrix) -> Result<Self> {
        let graph = layout.graph;
        if !gpu.fits::<f32>((start.rows() + 1) * start.columns().max(2)) {
            return Err(Error::Gpu(format!(
                "a map of {} x {} is larger than one buffer of {}",
                start.rows(),
                start.columns(),
                gpu.name
            )));
        }
        let mut parts = Vec::new();
        let mut first = 0;
        while first < graph.vertices() {
            let base = graph.starts[first];
            let end =
                first + graph.starts[first + 1..].partition_point(|end| gpu.fits::<Edge>(end - base)).max(1);
            let edges = gpu.upload(&graph.edges[base..graph.starts[end]]);
            parts.push(Part {
                vertices: first..end,
                starts: gpu.upload(&graph.local_starts(first..end)),
                edges,
            });
            first = end;
        }
        Ok(Self {
            gpu,
            layout,
            dimensions: start.columns(),
            kernels: compile(gpu, start.columns(), layout.forces.negatives as usize)?,
            parts,
            keys: gpu.upload(layout.keys),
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
            for part in &self.parts {
                let params = EpochParams {
                    a: layout.forces.a,
                    b: layout.forces.b,
                    repulsion: layout.forces.repulsion,
                    epoch: epoch as u32,
                    rate: layout.rate(epoch),
                    first_vertex: part.vertices.start as u32,
                    end_vertex: part.vertices.end as u32,
                    vertices: layout.graph.vertices() as u32,
                    max_walk: MAX_WALK.min(self.gpu.limits.loop_budget / edge_iterations) as u32,
                };
                batch.for_each(
                    move_vertices,
                    &params,
                    &[&part.starts, &part.edges, &self.keys, previous, next],
                    part.vertices.len(),
                );
            }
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
