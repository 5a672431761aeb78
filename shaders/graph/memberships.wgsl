// One thread a vertex: finds rho, bisects sigma, and writes an arc to each of its k - 1 neighbours.
// Twin of `smooth` in src/umap/graph/cpu.rs. Needs BISECTION_STEPS.

// `SmoothParams` in src/umap/graph/gpu.rs.
struct Params {
    first_vertex: u32,
    first_row: u32,
    end_row: u32,
    width: u32,
    k: u32,
    takes_root: u32,
    target_sum: f32,
    local_connectivity: f32,
    mean_distance: f32,
    tolerance: f32,
    min_sigma: f32,
}

// `Scale` in src/umap/graph/mod.rs.
struct Scale {
    rho: f32,
    sigma: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> lists: array<Candidate>;
@group(0) @binding(2) var<storage, read_write> scales: array<Scale>;
// They hold the distances until the weights are known.
@group(0) @binding(3) var<storage, read_write> arcs: array<Edge>;

// Twin of `Neighbors::others` in src/umap/neighbors/lists.rs.
fn other_at(list: u32, place: u32, own_place: u32) -> Edge {
    let found = lists[list + place];
    let sum = bitcast<f32>(found.y);
    let distance = select(sum, sqrt(max(sum, 0.0)), params.takes_root != 0u && sum > 0.0);
    return Edge(select(found.x, lists[list].x, place == own_place), distance);
}

fn membership(distance: f32, rho: f32, unit: f32, sigma: f32) -> f32 {
    return exp(-(max(distance - rho, 0.0) / unit) / sigma);
}

// The 0th neighbour is the vertex itself, and any beyond the last is the last.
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
    let list = row * params.width;
    var own_place = 0u;
    while own_place < params.k - 1u && lists[list + own_place].x != params.first_vertex + row {
        own_place++;
    }
    let first = row * (params.k - 1u);
    var end = first;
    var first_positive = first;
    for (var place = 1u; place < params.k; place++) {
        let is_listed = lists[list + place].x != NO_CANDIDATE.x;
        var arc = Edge(NO_CANDIDATE.x, 0.0);
        if is_listed {
            arc = other_at(list, place, own_place);
            end++;
            first_positive += u32(arc.weight == 0.0);
        }
        arcs[first + place - 1u] = arc;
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

    scales[row] = Scale(rho, sigma * unit);
    for (var slot = first; slot < end; slot++) {
        arcs[slot].weight = membership(arcs[slot].weight, rho, unit, sigma);
    }
}
