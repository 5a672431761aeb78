//! Builds the graph on the CPU. The GPU's version is `memberships.wgsl` and `union*.wgsl` in
//! `shaders/graph/`.

use rayon::prelude::*;

use super::{BISECTION_STEPS, Edge, FuzzySet, FuzzySetParams, Graph, LocalScale, MIN_SIGMA, TOLERANCE};
use crate::linalg::{sum_of_lanes, vectorised};
use crate::umap::fast_math::exp;
use crate::umap::neighbors::{NO_NEIGHBOR, Neighbors};
use crate::util::buckets::into_buckets;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};

/// Progress is reported after each block of this many vertices.
const BLOCK_VERTICES: usize = 1 << 15;
const LANES: usize = 16;

pub fn build(
    neighbors: &Neighbors,
    params: FuzzySetParams,
    mean_distance: f32,
    monitor: &dyn Monitor,
) -> Result<FuzzySet> {
    let (arcs, scales) = memberships(neighbors, params, mean_distance, monitor)?;
    let arcs_per_vertex = params.k - 1;
    let graph = symmetrise(
        scales.len(),
        |vertex| &arcs[vertex * arcs_per_vertex..][..arcs_per_vertex],
        params.mix_ratio,
    );
    Ok(FuzzySet::new(graph, scales, Vec::new()))
}

/// Each vertex's `k - 1` arcs, sorted by `to`, and each vertex's rho and sigma. A short list is padded with
/// `NO_NEIGHBOR`.
pub fn memberships(
    neighbors: &Neighbors,
    params: FuzzySetParams,
    mean_distance: f32,
    monitor: &dyn Monitor,
) -> Result<(Vec<Edge>, Vec<LocalScale>)> {
    let arcs_per_vertex = params.k - 1;
    let vertices = neighbors.vertices();
    let mut arcs: Vec<Edge> = crate::util::huge_pages::zeroed(vertices * arcs_per_vertex);
    let mut scales = Vec::with_capacity(vertices);
    for block in arcs.chunks_mut(BLOCK_VERTICES * arcs_per_vertex) {
        let first = scales.len();
        let lists = block.par_chunks_mut(arcs_per_vertex).enumerate();
        scales.par_extend(lists.map_init(Vec::new, |gaps, (index, arcs)| {
            let mut listed = 0;
            arcs.fill(Edge { to: NO_NEIGHBOR, weight: 0.0 });
            for (to, distance) in neighbors.others(first + index, params.k) {
                arcs[listed] = Edge { to, weight: distance };
                listed += 1;
            }
            let scale = vectorised(
                #[inline(always)]
                || smooth_knn(&mut arcs[..listed], params, mean_distance, gaps),
            );
            arcs.sort_unstable_by_key(|arc| arc.to);
            scale
        }));
        monitor.progress(Stage::Graph, 0.6 * scales.len() as f32 / vertices as f32)?;
    }
    Ok((arcs, scales))
}

/// The symmetric graph whose edges are the fuzzy unions of the arcs. Each vertex's arcs must be sorted by
/// `to`.
pub fn symmetrise<'a>(
    vertices: usize,
    arcs_of: impl Fn(usize) -> &'a [Edge] + Sync,
    mix_ratio: f32,
) -> Graph {
    let incoming = reversed(vertices, &arcs_of);
    Graph::collect(vertices, |vertex| union(arcs_of(vertex), incoming.edges_of(vertex), mix_ratio))
}

/// Turns distances into memberships, for a new row that is not part of the graph. The nearest arc comes
/// first, and the weights are scaled so that it has the weight 1.
pub fn weigh_new_row(arcs: &mut [Edge], k: usize, local_connectivity: f32) {
    let Some(nearest) = arcs.first().map(|arc| arc.weight) else { return };
    smooth_knn(arcs, FuzzySetParams { k, local_connectivity, mix_ratio: 1.0 }, nearest, &mut Vec::new());
    let strongest = arcs[0].weight.max(f32::MIN_POSITIVE);
    for arc in arcs.iter_mut() {
        arc.weight /= strongest;
    }
    arcs[0].weight = 1.0;
}

/// Finds one vertex's rho and sigma, as umap-learn's `smooth_knn_dist` does, and replaces the ascending
/// distances in `arcs` by memberships. `gaps` is scratch space.
#[inline(always)]
fn smooth_knn(
    arcs: &mut [Edge],
    params: FuzzySetParams,
    mean_distance: f32,
    gaps: &mut Vec<[f32; LANES]>,
) -> LocalScale {
    let duplicates = arcs.partition_point(|arc| arc.weight == 0.0);
    let rho = rho(&arcs[duplicates..], params.local_connectivity);
    let mean: f32 = arcs.iter().map(|arc| arc.weight / (arcs.len() + 1) as f32).sum();
    let unit = if mean > 0.0 { mean } else { 1.0 };
    // A gap is a neighbour's distance beyond rho. The padding is infinite, and so has no membership.
    gaps.clear();
    gaps.resize(arcs.len().div_ceil(LANES), [f32::INFINITY; LANES]);
    for (gap, arc) in gaps.as_flattened_mut().iter_mut().zip(&*arcs) {
        *gap = (arc.weight - rho).max(0.0) / unit;
    }

    let target = (params.k as f32).log2();
    let (mut low, mut high) = (0.0, f32::INFINITY);
    let mut sigma = 1.0;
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

/// The distance of the `local_connectivity`-th neighbour at a positive distance, interpolated for a fraction.
fn rho(positive: &[Edge], local_connectivity: f32) -> f32 {
    // `nth(0)` is the vertex itself. Beyond the end of the list, `nth` gives the last distance.
    let nth = |n: usize| positive[..n.min(positive.len())].last().map_or(0.0, |arc| arc.weight);
    let whole = local_connectivity as usize;
    nth(whole) + local_connectivity.fract() * (nth(whole + 1) - nth(whole))
}

/// Each vertex's incoming arcs, sorted by where they come from.
fn reversed<'a>(vertices: usize, arcs_of: impl Fn(usize) -> &'a [Edge]) -> Graph {
    let reversed_arcs_of = |from: usize| {
        let listed = arcs_of(from).iter().filter(|arc| arc.to != NO_NEIGHBOR);
        listed.map(move |arc| (arc.to, Edge { to: from as u32, ..*arc }))
    };
    let (starts, edges) = into_buckets(vertices, (0..vertices).flat_map(reversed_arcs_of));
    Graph { starts, edges }
}

/// A vertex's edges, from its sorted outgoing and incoming arcs.
fn union<'a>(outgoing: &'a [Edge], incoming: &'a [Edge], mix_ratio: f32) -> impl Iterator<Item = Edge> {
    let edge = move |(to, [forward, backward]): (u32, [f32; 2])| {
        let product = forward * backward;
        Edge { to, weight: mix_ratio * (forward + backward - product) + (1.0 - mix_ratio) * product }
    };
    Edge::merged(outgoing, incoming).map(edge).filter(|edge| edge.weight >= f32::MIN_POSITIVE)
}
