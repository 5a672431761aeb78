// The direct distance of every shortlisted pair whose reference is in the bound chunk.
// Needs FORM and STEP_QUADS.

// `RerankParams` in src/umap/neighbors/gpu/mod.rs.
struct Params {
    quads: u32,
    width: u32,
    first_query: u32,
    first_pair: u32,
    end_pair: u32,
    first_reference_id: u32,
    reference_count: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> queries: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read> references: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read> shortlists: array<Candidate>;
@group(0) @binding(4) var<storage, read_write> distances: array<f32>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let pair = params.first_pair + thread_index(thread);
    if pair >= params.end_pair {
        return;
    }
    // Ids of earlier chunks wrap round, and so fail this test too.
    let reference = shortlists[pair].x - params.first_reference_id;
    if reference >= params.reference_count {
        return;
    }
    let query_at = (params.first_query + pair / params.width) * params.quads;
    let reference_at = reference * params.quads;
    var sum = vec4(0.0);
    for (var step = 0u; step < params.quads; step += STEP_QUADS) {
        // A fixed count is unrolled, which lets the reads overlap.
        for (var quad = 0u; quad < STEP_QUADS; quad++) {
            let other = references[reference_at + step + quad];
            sum = add_terms(sum, queries[query_at + step + quad], mat4x4(other.xxxx, other.yyyy, other.zzzz, other.wwww));
        }
    }
    distances[pair] = sum.x;
}
