// Copies points and their norms into another order. A thread copies one vec4, if its point is in the chunk bound
// as `source_values`.

// Matches `GatherParams` in src/umap/neighbors/gpu/chunks.rs.
struct Params {
    point_vec4s: u32,
    point_count: u32,
    first_source_id: u32,
    source_count: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
// For each new point, its id among the source's points.
@group(0) @binding(1) var<storage, read> source_ids: array<u32>;
@group(0) @binding(2) var<storage, read> source_values: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read> source_norms: array<f32>;
@group(0) @binding(4) var<storage, read_write> values: array<vec4<f32>>;
@group(0) @binding(5) var<storage, read_write> norms: array<f32>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let index = thread_index(thread);
    let point = index / params.point_vec4s;
    if point >= params.point_count {
        return;
    }
    // Ids of earlier chunks wrap round, and so fail this test too.
    let source = source_ids[point] - params.first_source_id;
    if source >= params.source_count {
        return;
    }
    let vector = index % params.point_vec4s;
    values[index] = source_values[source * params.point_vec4s + vector];
    if vector == 0u {
        norms[point] = source_norms[source];
    }
}
