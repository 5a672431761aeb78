//! The graph on the GPU: `memberships`, then `union_weigh`, `union_scatter` and `union_sort`.
//!
//! Atomics only count and hand out slots. Sorting each row then removes all trace of their order.

use bytemuck::{Pod, Zeroable};

use super::csr::starts_from;
use super::{BISECTION_STEPS, Edge, Fuzziness, Graph, MIN_SIGMA, Scale, TOLERANCE};
use crate::error::Result;
use crate::gpu::{Gpu, Kernel, Pacer, shader};
use crate::progress::{Monitor, Stage};
use crate::umap::neighbors::Neighbors;

const ROWS_PER_UNIT: usize = 1 << 13;

/// `GraphParams` in `shaders/common/graph_params.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct GraphParams {
    first_row: u32,
    end_row: u32,
    k: u32,
    max_sorted_degree: u32,
    target_sum: f32,
    local_connectivity: f32,
    mix_ratio: f32,
    mean_distance: f32,
    tolerance: f32,
    min_sigma: f32,
}

pub fn compile(gpu: &Gpu) -> Result<[Kernel; 4]> {
    Ok([
        gpu.kernel(
            &shader!("memberships", "thread_index", "graph_params"),
            &[("BISECTION_STEPS", BISECTION_STEPS)],
        )?,
        gpu.kernel(&shader!("union_weigh", "thread_index", "graph_params"), &[])?,
        gpu.kernel(&shader!("union_scatter", "thread_index", "graph_params", "edge"), &[])?,
        gpu.kernel(&shader!("union_sort", "thread_index", "graph_params", "edge"), &[])?,
    ])
}

pub fn fits(gpu: &Gpu, neighbors: &Neighbors) -> bool {
    gpu.fits::<Edge>(2 * neighbors.indices.len()) && neighbors.rows() / neighbors.k < gpu.limits.loop_budget
}

pub fn build(
    gpu: &Gpu,
    neighbors: &Neighbors,
    fuzziness: Fuzziness,
    mean_distance: f32,
    monitor: &dyn Monitor,
) -> Result<(Vec<Scale>, Graph)> {
    let [smooth, weigh, scatter, sort] = compile(gpu)?;
    let (rows, k) = (neighbors.rows(), neighbors.k);
    // A sorting thread takes degree² / k steps, so hubs are left to the host.
    let max_sorted_degree = (k << 14).isqrt();
    let mut steps_done = 0.0;
    let mut run = |kernel: &Kernel, threads_per_row: usize, buffers: &[&wgpu::Buffer]| -> Result<()> {
        Pacer::new(usize::MAX).all(rows.div_ceil(ROWS_PER_UNIT), |slice| {
            let (first_row, end_row) = (slice.start * ROWS_PER_UNIT, rows.min(slice.end * ROWS_PER_UNIT));
            let params = GraphParams {
                first_row: first_row as u32,
                end_row: end_row as u32,
                k: k as u32,
                max_sorted_degree: max_sorted_degree as u32,
                target_sum: (k as f32).log2(),
                local_connectivity: fuzziness.local_connectivity,
                mix_ratio: fuzziness.mix_ratio,
                mean_distance,
                tolerance: TOLERANCE,
                min_sigma: MIN_SIGMA,
            };
            let mut batch = gpu.batch();
            batch.for_each(kernel, &params, buffers, (end_row - first_row) * threads_per_row);
            batch.finish()?;
            monitor.progress(Stage::Graph, (steps_done + end_row as f32 / rows as f32) / 4.0)
        })?;
        steps_done += 1.0;
        Ok(())
    };

    let (indices, distances) = (gpu.upload(&neighbors.indices), gpu.upload(&neighbors.distances));
    let (scales, memberships) = (gpu.zeroed::<Scale>(rows), gpu.zeroed::<f32>(rows * k));
    run(&smooth, 1, &[&indices, &distances, &scales, &memberships])?;

    // The distances have served, so their buffer takes the weights.
    let (weights, degrees) = (distances, gpu.zeroed::<u32>(rows));
    run(&weigh, k, &[&indices, &memberships, &weights, &degrees])?;

    let starts = starts_from(gpu.read::<u32>(&degrees, rows)?.into_iter().map(|degree| degree as usize));
    let edge_count = starts[rows];
    let narrow_starts: Vec<u32> = starts.iter().map(|&start| start as u32).collect();
    let (unsorted, sorted) = (gpu.zeroed::<Edge>(edge_count), gpu.zeroed::<Edge>(edge_count));
    run(&scatter, k, &[&indices, &weights, &gpu.upload(&narrow_starts), &unsorted])?;
    run(&sort, k, &[&gpu.upload(&narrow_starts), &unsorted, &sorted])?;

    let mut graph = Graph { starts, edges: gpu.read(&sorted, edge_count)? };
    graph.update(|_, edges| {
        if edges.len() > max_sorted_degree {
            edges.sort_unstable_by_key(|edge| edge.to);
        }
    });
    Ok((gpu.read(&scales, rows)?, graph))
}
