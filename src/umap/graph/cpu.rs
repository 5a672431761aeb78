//! Twins of `shaders/graph/memberships.wgsl` and the `union_*` kernels.

use rayon::prelude::*;

use super::{BISECTION_STEPS, Edge, Fuzziness, FuzzySet, Graph, LocalScale, MIN_SIGMA, TOLERANCE};
use crate::linalg::{sum_of_lanes, vectorised};
use crate::umap::neighbors::{NO_NEIGHBOR, Neighbors};
use crate::umap::power::exp;
use crate::util::buckets::into_buckets;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};

const BLOCK_VERTICES: usize = 1 << 15;
const LANES: usize = 16;

pub fn build(
    neighbors: &Neighbors,
    fuzziness: Fuzziness,
    mean_distance: f32,
    monitor: &dyn Monitor,
) -> Result<FuzzySet> {
    let ((arcs, scales), per_vertex) =
        (memberships(neighbors, fuzziness, mean_distance, monitor)?, fuzziness.k - 1);
    let graph =
        united(scales.len(), |vertex| &arcs[vertex * per_vertex..][..per_vertex], fuzziness.mix_ratio);
    Ok(FuzzySet::new(graph, scales, Vec::new()))
}

/// Each vertex's `k - 1` arcs, sorted by where they lead, and its scale. `NO_NEIGHBOR` fills a short list.
pub fn memberships(
    neighbors: &Neighbors,
    fuzziness: Fuzziness,
    mean_distance: f32,
    monitor: &dyn Monitor,
) -> Result<(Vec<Edge>, Vec<LocalScale>)> {
    let (per_vertex, vertices) = (fuzziness.k - 1, neighbors.vertices());
    let mut arcs: Vec<Edge> = crate::util::huge_pages::zeroed(vertices * per_vertex);
    let mut scales = Vec::with_capacity(vertices);
    for block in arcs.chunks_mut(BLOCK_VERTICES * per_vertex) {
        let first = scales.len();
        let lists = block.par_chunks_mut(per_vertex).enumerate();
        scales.par_extend(lists.map_init(Vec::new, |gaps, (index, arcs)| {
            let mut listed = 0;
            arcs.fill(Edge { to: NO_NEIGHBOR, weight: 0.0 });
            for (to, distance) in neighbors.others(first + index, fuzziness.k) {
                arcs[listed] = Edge { to, weight: distance };
                listed += 1;
            }
            let scale = vectorised(
                #[inline(always)]
                || smooth(&mut arcs[..listed], fuzziness, mean_distance, gaps),
            );
            arcs.sort_unstable_by_key(|arc| arc.to);
            scale
        }));
        monitor.progress(Stage::Graph, 0.6 * scales.len() as f32 / vertices as f32)?;
    }
    Ok((arcs, scales))
}

/// The symmetric graph of each vertex's sorted arcs.
pub fn united<'a>(vertices: usize, arcs_of: impl Fn(usize) -> &'a [Edge] + Sync, mix_ratio: f32) -> Graph {
    let incoming = reversed(vertices, &arcs_of);
    Graph::collect(vertices, |vertex| union(arcs_of(vertex), incoming.edges_of(vertex), mix_ratio))
}

/// As `smooth`, for a row that is not part of the graph. Its strongest arc gets the weight 1.
pub fn weigh_alone(arcs: &mut [Edge], k: usize, local_connectivity: f32) {
    let Some(nearest) = arcs.first().map(|arc| arc.weight) else { return };
    smooth(arcs, Fuzziness { k, local_connectivity, mix_ratio: 1.0 }, nearest, &mut Vec::new());
    let strongest = arcs[0].weight.max(f32::MIN_POSITIVE);
    arcs.iter_mut().for_each(|arc| arc.weight /= strongest);
    arcs[0].weight = 1.0;
}

/// Turns the distances that `arcs` hold into memberships.
#[inline(always)]
fn smooth(
    arcs: &mut [Edge],
    fuzziness: Fuzziness,
    mean_distance: f32,
    gaps: &mut Vec<[f32; LANES]>,
) -> LocalScale {
    let rho = rho(&arcs[arcs.partition_point(|arc| arc.weight == 0.0)..], fuzziness.local_connectivity);
    let mean: f32 = arcs.iter().map(|arc| arc.weight / (arcs.len() + 1) as f32).sum();
    let unit = if mean > 0.0 { mean } else { 1.0 };
    gaps.clear();
    gaps.resize(arcs.len().div_ceil(LANES), [f32::INFINITY; LANES]);
    for (gap, arc) in gaps.as_flattened_mut().iter_mut().zip(&*arcs) {
        *gap = (arc.weight - rho).max(0.0) / unit;
    }

    let (target, mut low, mut high, mut sigma) = ((fuzziness.k as f32).log2(), 0.0, f32::INFINITY, 1.0);
    for _ in 0..BISECTION_STEPS {
        let mut sums = [0.0; LANES];
        for gaps in &*gaps {
            for lane in 0..LANES {
                sums[lane] += exp(-gaps[lane] / sigma);
            }
        }
        let sum = sum_of_lanes(sums);
        if (sum - target).abs() < TOLERANCE {
            break;
        }
        (low, high) = if sum > target { (low, sigma) } else { (sigma, high) };
        sigma = if high.is_finite() { (low + high) / 2.0 } else { 2.0 * sigma };
    }
    let sigma = sigma.max(MIN_SIGMA * if rho > 0.0 { 1.0 } else { mean_distance / unit });
    for (arc, gap) in arcs.iter_mut().zip(gaps.as_flattened()) {
        arc.weight = exp(-gap / sigma);
    }
    LocalScale { rho, sigma: sigma * unit }
}

fn rho(positive: &[Edge], local_connectivity: f32) -> f32 {
    // The 0th neighbour is the vertex itself, and any beyond the last is the last.
    let nth = |n: usize| positive[..n.min(positive.len())].last().map_or(0.0, |arc| arc.weight);
    let whole = local_connectivity as usize;
    nth(whole) + local_connectivity.fract() * (nth(whole + 1) - nth(whole))
}

/// Each vertex's incoming arcs, sorted by where they come from.
fn reversed<'a>(vertices: usize, arcs_of: impl Fn(usize) -> &'a [Edge]) -> Graph {
    let turned = |from: usize| {
        let listed = arcs_of(from).iter().filter(|arc| arc.to != NO_NEIGHBOR);
        listed.map(move |arc| (arc.to, Edge { to: from as u32, ..*arc }))
    };
    let (starts, edges) = into_buckets(vertices, (0..vertices).flat_map(turned));
    Graph { starts, edges }
}

/// A vertex's edges, from its sorted outgoing and incoming arcs.
fn union<'a>(outgoing: &'a [Edge], incoming: &'a [Edge], mix_ratio: f32) -> impl Iterator<Item = Edge> {
    let edge = move |(to, [forth, back]): (u32, [f32; 2])| {
        let both = forth * back;
        Edge { to, weight: mix_ratio * (forth + back - both) + (1.0 - mix_ratio) * both }
    };
    Edge::merged(outgoing, incoming).map(edge).filter(|edge| edge.weight >= f32::MIN_POSITIVE)
}
