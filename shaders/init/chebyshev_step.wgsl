// One step of a three-term recurrence on a block of vectors, four columns a thread:
// previous <- scale * (graph * current - shift * current) - keep * previous.

// `StepParams` in src/umap/init/gpu.rs.
struct Params {
    first_vertex: u32,
    vertices: u32,
    quads: u32,
    scale: f32,
    shift: f32,
    keep: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> starts: array<u32>;
@group(0) @binding(2) var<storage, read> edges: array<Edge>;
@group(0) @binding(3) var<storage, read> current: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read_write> previous: array<vec4<f32>>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let index = params.first_vertex * params.quads + thread_index(thread);
    let vertex = thread_index(thread) / params.quads;
    if vertex >= params.vertices {
        return;
    }
    let quad = index % params.quads;
    var sum = -params.shift * current[index];
    let end = starts[vertex + 1u];
    for (var slot = starts[vertex]; slot < end; slot++) {
        let edge = edges[slot];
        sum += edge.weight * current[edge.to * params.quads + quad];
    }
    previous[index] = params.scale * sum - params.keep * previous[index];
}
