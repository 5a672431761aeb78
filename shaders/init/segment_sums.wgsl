// Sums whole segments of a hub's edges for chebyshev_step.wgsl, where one thread would take too long over them all.
// Each thread computes four columns of one segment.
//
// Needs SEGMENT_EDGES.

const EDGES_PER_PART = 16u;

// Must match `SegmentParams` in src/umap/init/gpu.rs.
struct Params {
    segments: u32,
    vec4s_per_row: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> segment_starts: array<u32>;
@group(0) @binding(2) var<storage, read> edges: array<Edge>;
@group(0) @binding(3) var<storage, read> current: array<vec4<f32>>;
// A row for each segment, at the index of its first edge divided by SEGMENT_EDGES.
@group(0) @binding(4) var<storage, read_write> segment_sums: array<vec4<f32>>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let segment = thread_index(thread) / params.vec4s_per_row;
    if segment >= params.segments {
        return;
    }
    let column = thread_index(thread) % params.vec4s_per_row;
    let start = segment_starts[segment];
    var sum = vec4(0.0);
    for (var first = start; first < start + SEGMENT_EDGES; first += EDGES_PER_PART) {
        // A hub's terms are nearly equal, so their rounding errors add up. Short sums keep those small.
        var part_sum = vec4(0.0);
        for (var offset = 0u; offset < EDGES_PER_PART; offset++) {
            let edge = edges[first + offset];
            part_sum += edge.weight * current[edge.to * params.vec4s_per_row + column];
        }
        sum += part_sum;
    }
    segment_sums[start / SEGMENT_EDGES * params.vec4s_per_row + column] = sum;
}
