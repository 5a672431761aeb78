// The reduced distance from one query to every point, one thread for each point: the sum of squared
// differences, or of absolute differences for the Manhattan metric.

// Matches `DistancesFromParams` in src/umap/neighbors/distance_index/gpu.rs.
struct Params {
    point_count: u32,
    point_vec4s: u32,
    is_manhattan: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> query: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read> points: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> distances: array<f32>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let point = thread_index(thread);
    if point >= params.point_count {
        return;
    }
    var sum = vec4(0.0);
    for (var vector = 0u; vector < params.point_vec4s; vector++) {
        let difference = query[vector] - points[point * params.point_vec4s + vector];
        sum += select(difference * difference, abs(difference), params.is_manhattan != 0u);
    }
    distances[point] = dot(sum, vec4(1.0));
}
