//! The gradient descent of new rows on the GPU, a chunk of rows at a time.

use bytemuck::{Pod, Zeroable};

use super::PlacementProblem;
use crate::gpu::{Gpu, Kernel, Pacer, shader};
use crate::linalg::Matrix;
use crate::umap::graph::Edge;
use crate::umap::layout::Forces;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::ranges::range_chunks;

/// Keeps one epoch of a chunk short on any GPU.
const MAX_CHUNK_EDGES: usize = 1 << 22;

/// Must match `Params` in `shaders/layout/place_rows.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PlaceParams {
    forces: Forces,
    rows: u32,
    k: u32,
    vertices: u32,
    first_epoch: u32,
    end_epoch: u32,
    epochs: u32,
    initial_learning_rate: f32,
}

pub fn compile(gpu: &Gpu, dimensions: usize) -> Result<Kernel> {
    gpu.kernel(
        &shader!("layout/place_rows", "common/thread_index", "common/random", "graph/edge", "layout/forces"),
        &[("DIMENSIONS", dimensions)],
    )
}

/// The most loop iterations that one thread runs in an epoch.
fn epoch_iterations(problem: &PlacementProblem<'_>) -> usize {
    problem.k * (problem.forces.loop_iterations_per_edge(problem.map.columns()) + 1)
}

/// Whether the map fits on the GPU, and one epoch fits a thread's loop budget.
pub fn fits(gpu: &Gpu, problem: &PlacementProblem<'_>) -> bool {
    gpu.fits_two_arrays_of(size_of_val(problem.map.values()))
        && epoch_iterations(problem) <= gpu.limits.loop_budget
}

/// Moves `positions` through all epochs.
pub fn run(
    gpu: &Gpu,
    problem: &PlacementProblem<'_>,
    positions: &mut Matrix,
    monitor: &dyn Monitor,
) -> Result<()> {
    let PlacementProblem { k, epochs, .. } = *problem;
    let rows = positions.rows();
    let dimensions = positions.columns();
    let kernel = compile(gpu, dimensions)?;
    let map = gpu.upload(problem.map.values());
    let row_bytes = (k * size_of::<Edge>()).max(size_of::<f32>() * dimensions);
    let chunk_rows = (gpu.limits.chunk_bytes() / row_bytes).min(MAX_CHUNK_EDGES / k);
    let mut pacer = Pacer::new(gpu.limits.loop_budget / epoch_iterations(problem));
    for chunk in range_chunks(0..rows, chunk_rows) {
        let points = &mut positions.values_mut()[chunk.start * dimensions..chunk.end * dimensions];
        let edges = gpu.upload(&problem.edges[chunk.start * k..chunk.end * k]);
        let keys = gpu.upload(&problem.keys[chunk.clone()]);
        let points_buffer = gpu.upload(points);
        pacer.run_all(epochs, |slice| {
            let params = PlaceParams {
                forces: problem.forces,
                rows: chunk.len() as u32,
                k: k as u32,
                vertices: problem.map.rows() as u32,
                first_epoch: slice.start as u32,
                end_epoch: slice.end as u32,
                epochs: epochs as u32,
                initial_learning_rate: problem.initial_learning_rate,
            };
            let mut batch = gpu.batch();
            batch.dispatch_threads(&kernel, &params, &[&map, &edges, &keys, &points_buffer], chunk.len());
            batch.finish()?;
            monitor.progress(
                Stage::Layout,
                (chunk.start + chunk.len() * slice.end / epochs) as f32 / rows as f32,
            )
        })?;
        gpu.read_into(&points_buffer, points)?;
    }
    Ok(())
}
