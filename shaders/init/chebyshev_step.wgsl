// One step of the Chebyshev recurrence on a block of vectors. Each thread computes four columns of one vertex:
// previous <- scale * (graph * current - shift * current) - previous_scale * previous.
// The CPU version is src/umap/init/cpu.rs.
//
// Needs SEGMENT_EDGES.

const SEGMENTS_PER_GROUP = 32u;

// Must match `StepParams` in src/umap/init/gpu.rs.
struct Params {
    first_vertex: u32,
    vertices: u32,
    vec4s_per_row: u32,
    scale: f32,
    shift: f32,
    previous_scale: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> starts: array<u32>;
@group(0) @binding(2) var<storage, read> edges: array<Edge>;
@group(0) @binding(3) var<storage, read> current: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read_write> previous: array<vec4<f32>>;
// What segment_sums.wgsl wrote for each whole segment of a vertex's edges.
@group(0) @binding(5) var<storage, read> segment_sums: array<vec4<f32>>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let index = params.first_vertex * params.vec4s_per_row + thread_index(thread);
    let vertex = thread_index(thread) / params.vec4s_per_row;
    if vertex >= params.vertices {
        return;
    }
    let column = index % params.vec4s_per_row;
    var sum = -params.shift * current[index];
    let end = starts[vertex + 1u];
    var slot = starts[vertex];
    while slot + SEGMENT_EDGES <= end {
        // The segments are summed in groups too, which keeps the rounding error small at millions of edges.
        var group_sum = vec4(0.0);
        let group_end = min(end, slot + SEGMENTS_PER_GROUP * SEGMENT_EDGES);
        for (; slot + SEGMENT_EDGES <= group_end; slot += SEGMENT_EDGES) {
            group_sum += segment_sums[slot / SEGMENT_EDGES * params.vec4s_per_row + column];
        }
        sum += group_sum;
    }
    for (; slot < end; slot++) {
        let edge = edges[slot];
        sum += edge.weight * current[edge.to * params.vec4s_per_row + column];
    }
    previous[index] = params.scale * sum - params.previous_scale * previous[index];
}
