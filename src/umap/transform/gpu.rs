//! New rows' descent on the GPU, a piece of them at a time.

use bytemuck::{Pod, Zeroable};

use super::Descent;
use crate::gpu::{Gpu, Kernel, Pacer, shader};
use crate::linalg::Matrix;
use crate::umap::graph::Edge;
use crate::umap::layout::Forces;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::ranges::spans;

/// So that one epoch of a piece is short on any GPU.
const PIECE_EDGES: usize = 1 << 22;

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
    first_rate: f32,
}

pub fn compile(gpu: &Gpu, dimensions: usize) -> Result<Kernel> {
    gpu.kernel(
        &shader!("layout/place_rows", "common/thread_index", "common/random", "graph/edge", "layout/forces"),
        &[("DIMENSIONS", dimensions)],
    )
}

fn epoch_iterations(descent: &Descent<'_>) -> usize {
    descent.k * (descent.forces.edge_iterations(descent.map.columns()) + 1)
}

pub fn fits(gpu: &Gpu, descent: &Descent<'_>) -> bool {
    gpu.fits_twice(size_of_val(descent.map.values())) && epoch_iterations(descent) <= gpu.limits.loop_budget
}

pub fn run(gpu: &Gpu, descent: &Descent<'_>, positions: &mut Matrix, monitor: &dyn Monitor) -> Result<()> {
    let (Descent { k, epochs, .. }, rows, dimensions) = (descent, positions.rows(), positions.columns());
    let (kernel, map) = (compile(gpu, dimensions)?, gpu.upload(descent.map.values()));
    let piece_rows =
        (gpu.limits.piece_bytes() / (k * size_of::<Edge>()).max(4 * dimensions)).min(PIECE_EDGES / k);
    let mut pacer = Pacer::new(gpu.limits.loop_budget / epoch_iterations(descent));
    for piece in spans(0..rows, piece_rows) {
        let points = &mut positions.values_mut()[piece.start * dimensions..piece.end * dimensions];
        let (edges, keys, places) = (
            gpu.upload(&descent.edges[piece.start * k..piece.end * k]),
            gpu.upload(&descent.keys[piece.clone()]),
            gpu.upload(points),
        );
        pacer.all(*epochs, |slice| {
            let params = PlaceParams {
                forces: descent.forces,
                rows: piece.len() as u32,
                k: *k as u32,
                vertices: descent.map.rows() as u32,
                first_epoch: slice.start as u32,
                end_epoch: slice.end as u32,
                epochs: *epochs as u32,
                first_rate: descent.first_rate,
            };
            let mut batch = gpu.batch();
            batch.for_each(&kernel, &params, &[&map, &edges, &keys, &places], piece.len());
            batch.finish()?;
            monitor.progress(
                Stage::Layout,
                (piece.start + piece.len() * slice.end / epochs) as f32 / rows as f32,
            )
        })?;
        gpu.read_into(&places, points)?;
    }
    Ok(())
}
