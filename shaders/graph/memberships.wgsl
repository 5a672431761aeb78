// One thread for each vertex: finds rho, bisects sigma, and writes an arc with its membership strength to
// each of the k - 1 neighbours. The CPU version is `smooth_knn` in src/umap/graph/cpu.rs.
//
// Needs thread_index.wgsl, candidate.wgsl, edge.wgsl and the constant BISECTION_STEPS.

// Must match `MembershipParams` in src/umap/graph/gpu.rs.
struct Params {
    first_vertex: u32,
    first_row: u32,
    end_row: u32,
    list_width: u32,
    k: u32,
    takes_sqrt: u32,
    target_sum: f32,
    local_connectivity: f32,
    mean_distance: f32,
    tolerance: f32,
    min_sigma: f32,
}

// Must match `LocalScale` in src/umap/graph/mod.rs.
struct LocalScale {
    rho: f32,
    sigma: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> lists: array<Candidate>;
@group(0) @binding(2) var<storage, read_write> scales: array<LocalScale>;
// Each arc's `weight` holds its distance until the membership is known.
@group(0) @binding(3) var<storage, read_write> arcs: array<Edge>;

// The neighbour at `rank`, with its distance as the weight. Where a duplicate has displaced the vertex from
// rank 0, it stands in for the vertex at `self_rank`. Matches `Neighbors::others` in src/umap/neighbors/lists.rs.
fn other_at(list_start: u32, rank: u32, self_rank: u32) -> Edge {
    let candidate = lists[list_start + rank];
    let sum = bitcast<f32>(candidate.y);
    let distance = select(sum, sqrt(max(sum, 0.0)), params.takes_sqrt != 0u && sum > 0.0);
    return Edge(select(candidate.x, lists[list_start].x, rank == self_rank), distance);
}

fn membership(distance: f32, rho: f32, unit: f32, sigma: f32) -> f32 {
    return exp(-(max(distance - rho, 0.0) / unit) / sigma);
}

// The distance of the n-th arc in first..end, counted from 1. It is 0 for n = 0, which is the vertex itself,
// and the last distance if there are fewer than n arcs.
fn nth_distance(n: u32, first: u32, end: u32) -> f32 {
    let count = min(n, end - first);
    return select(0.0, arcs[first + max(count, 1u) - 1u].weight, count > 0u);
}

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let row = params.first_row + thread_index(thread);
    if row >= params.end_row {
        return;
    }
    let list_start = row * params.list_width;
    var self_rank = 0u;
    while self_rank < params.k - 1u && lists[list_start + self_rank].x != params.first_vertex + row {
        self_rank++;
    }
    let first = row * (params.k - 1u);
    var end = first;
    var first_positive = first;
    for (var rank = 1u; rank < params.k; rank++) {
        let is_listed = lists[list_start + rank].x != NO_CANDIDATE.x;
        var arc = Edge(NO_CANDIDATE.x, 0.0);
        if is_listed {
            arc = other_at(list_start, rank, self_rank);
            end++;
            first_positive += u32(arc.weight == 0.0);
        }
        arcs[first + rank - 1u] = arc;
    }
    var mean = 0.0;
    for (var slot = first; slot < end; slot++) {
        mean += arcs[slot].weight / f32(end - first + 1u);
    }
    let unit = select(1.0, mean, mean > 0.0);

    let whole = u32(params.local_connectivity);
    let inner = nth_distance(whole, first_positive, end);
    let rho = inner + fract(params.local_connectivity) * (nth_distance(whole + 1u, first_positive, end) - inner);

    var low = 0.0;
    // Negative until an upper bound has been found.
    var high = -1.0;
    var sigma = 1.0;
    for (var step = 0u; step < BISECTION_STEPS; step++) {
        var sum = 0.0;
        for (var slot = first; slot < end; slot++) {
            sum += membership(arcs[slot].weight, rho, unit, sigma);
        }
        if abs(sum - params.target_sum) < params.tolerance {
            break;
        }
        if sum > params.target_sum {
            high = sigma;
        } else {
            low = sigma;
        }
        sigma = select((low + high) / 2.0, 2.0 * sigma, high < 0.0);
    }
    sigma = max(sigma, params.min_sigma * select(params.mean_distance / unit, 1.0, rho > 0.0));

    scales[row] = LocalScale(rho, sigma * unit);
    for (var slot = first; slot < end; slot++) {
        arcs[slot].weight = membership(arcs[slot].weight, rho, unit, sigma);
    }
}
