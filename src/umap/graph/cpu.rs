//! Twins of `shaders/memberships.wgsl` and the `union_*` kernels.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use rayon::prelude::*;

use super::csr::starts_from;
use super::{BISECTION_STEPS, Edge, Fuzziness, Graph, MIN_SIGMA, Scale, TOLERANCE};
use crate::error::Result;
use crate::progress::{Monitor, Stage};
use crate::umap::neighbors::{NO_NEIGHBOR, Neighbors};

const BLOCK_ROWS: usize = 1 << 15;

pub fn build(
    neighbors: &Neighbors,
    fuzziness: Fuzziness,
    mean_distance: f32,
    monitor: &dyn Monitor,
) -> Result<(Vec<Scale>, Graph)> {
    let k = neighbors.k;
    let mut memberships = vec![0.0; neighbors.distances.len()];
    let mut scales = Vec::with_capacity(neighbors.rows());
    for (distances, memberships) in
        neighbors.distances.chunks(BLOCK_ROWS * k).zip(memberships.chunks_mut(BLOCK_ROWS * k))
    {
        let rows = distances.par_chunks(k).zip(memberships.par_chunks_mut(k));
        scales.par_extend(rows.map(|(distances, memberships)| {
            smooth(distances, fuzziness.local_connectivity, mean_distance, memberships)
        }));
        monitor.progress(Stage::Graph, 0.6 * scales.len() as f32 / neighbors.rows() as f32)?;
    }
    Ok((scales, union(neighbors, &memberships, fuzziness.mix_ratio, monitor)?))
}

fn smooth(distances: &[f32], local_connectivity: f32, mean_distance: f32, memberships: &mut [f32]) -> Scale {
    let target = (distances.len() as f32).log2();
    let distances = &distances[..distances.partition_point(|distance| distance.is_finite())];
    let rho = rho(&distances[distances.partition_point(|&distance| distance == 0.0)..], local_connectivity);
    let mean: f32 = distances.iter().map(|distance| distance / distances.len() as f32).sum();
    let unit = if mean > 0.0 { mean } else { 1.0 };
    let membership = |distance: f32, sigma: f32| (-((distance - rho).max(0.0) / unit) / sigma).exp();

    let (mut low, mut high, mut sigma) = (0.0, None, 1.0);
    for _ in 0..BISECTION_STEPS {
        let sum: f32 = distances[1..].iter().map(|&distance| membership(distance, sigma)).sum();
        if (sum - target).abs() < TOLERANCE {
            break;
        }
        if sum > target {
            high = Some(sigma);
        } else {
            low = sigma;
        }
        sigma = high.map_or(2.0 * sigma, |high| (low + high) / 2.0);
    }
    let sigma = sigma.max(MIN_SIGMA * if rho > 0.0 { 1.0 } else { mean_distance / unit });
    memberships
        .iter_mut()
        .zip(distances)
        .skip(1)
        .for_each(|(out, &distance)| *out = membership(distance, sigma));
    Scale { rho, sigma: sigma * unit }
}

fn rho(positive_distances: &[f32], local_connectivity: f32) -> f32 {
    // The 0th neighbour is the row itself, and any beyond the last is the last.
    let nth = |n: usize| positive_distances[..n.min(positive_distances.len())].last().copied().unwrap_or(0.0);
    let whole = local_connectivity as usize;
    nth(whole) + local_connectivity.fract() * (nth(whole + 1) - nth(whole))
}

fn union(neighbors: &Neighbors, memberships: &[f32], mix_ratio: f32, monitor: &dyn Monitor) -> Result<Graph> {
    let k = neighbors.k;
    // Each listed pair's weight, and whether the other row needs to be told of it.
    let weigh = |slot: usize| {
        let (row, other) = ((slot / k) as u32, neighbors.indices[slot]);
        if other == row || other == NO_NEIGHBOR {
            return (0.0, false);
        }
        let place = neighbors.indices[other as usize * k..][..k].iter().position(|&index| index == row);
        let (forth, back) =
            (memberships[slot], place.map_or(0.0, |place| memberships[other as usize * k + place]));
        let both = forth * back;
        (mix_ratio * (forth + back - both) + (1.0 - mix_ratio) * both, place.is_none())
    };
    let pairs: Vec<(f32, bool)> = (0..memberships.len()).into_par_iter().map(weigh).collect();
    monitor.progress(Stage::Graph, 0.8)?;

    // Atomics only count and hand out slots. Sorting each row then removes all trace of their order.
    let for_each_edge = |visit: &(dyn Fn(usize, Edge) + Sync)| {
        pairs.par_iter().enumerate().filter(|(_, pair)| pair.0 > 0.0).for_each(
            |(slot, &(weight, one_sided))| {
                let (row, other) = (slot / k, neighbors.indices[slot]);
                visit(row, Edge { to: other, weight });
                if one_sided {
                    visit(other as usize, Edge { to: row as u32, weight });
                }
            },
        );
    };
    let counts: Vec<AtomicUsize> = (0..neighbors.rows()).map(|_| AtomicUsize::new(0)).collect();
    for_each_edge(&|from, _| _ = counts[from].fetch_add(1, Relaxed));
    let starts = starts_from(counts.iter().map(|count| count.load(Relaxed)));
    let slots: Vec<[AtomicU32; 2]> =
        (0..starts[counts.len()]).into_par_iter().map(|_| Default::default()).collect();
    for_each_edge(&|from, edge| {
        let [to, weight] = &slots[starts[from] + counts[from].fetch_sub(1, Relaxed) - 1];
        to.store(edge.to, Relaxed);
        weight.store(edge.weight.to_bits(), Relaxed);
    });
    let edge = |[to, weight]: [AtomicU32; 2]| Edge {
        to: to.into_inner(),
        weight: f32::from_bits(weight.into_inner()),
    };
    let mut graph = Graph { starts, edges: slots.into_iter().map(edge).collect() };
    graph.update(|_, edges| edges.sort_unstable_by_key(|edge| edge.to));
    Ok(graph)
}
