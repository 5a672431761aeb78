// One thread a row: finds rho, bisects sigma, and writes each neighbour's membership.
// Twin of `smooth` in src/umap/graph/cpu.rs. Needs BISECTION_STEPS.

// `Scale` in src/umap/graph/mod.rs.
struct Scale {
    rho: f32,
    sigma: f32,
}

@group(0) @binding(1) var<storage, read> indices: array<u32>;
@group(0) @binding(2) var<storage, read> distances: array<f32>;
@group(0) @binding(3) var<storage, read_write> scales: array<Scale>;
@group(0) @binding(4) var<storage, read_write> memberships: array<f32>;

fn membership(distance: f32, rho: f32, unit: f32, sigma: f32) -> f32 {
    return exp(-(max(distance - rho, 0.0) / unit) / sigma);
}

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let row = params.first_row + thread_index(thread);
    if row >= params.end_row {
        return;
    }
    let first = row * params.k;
    var end = first;
    var last_zero = first;
    for (; end < first + params.k && indices[end] != NO_NEIGHBOR; end++) {
        last_zero = select(last_zero, end, distances[end] == 0.0);
    }
    var mean = 0.0;
    for (var slot = first; slot < end; slot++) {
        mean += distances[slot] / f32(end - first);
    }
    let unit = select(1.0, mean, mean > 0.0);

    let whole = last_zero + u32(params.local_connectivity);
    let inner = distances[min(whole, end - 1u)];
    let rho = inner + fract(params.local_connectivity) * (distances[min(whole + 1u, end - 1u)] - inner);

    var low = 0.0;
    var high = -1.0;
    var sigma = 1.0;
    for (var step = 0u; step < BISECTION_STEPS; step++) {
        var sum = 0.0;
        for (var slot = first + 1u; slot < end; slot++) {
            sum += membership(distances[slot], rho, unit, sigma);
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
    for (var slot = first + 1u; slot < end; slot++) {
        memberships[slot] = membership(distances[slot], rho, unit, sigma);
    }
}
