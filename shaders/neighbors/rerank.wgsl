// The first step of re-ranking: computes the direct distance of every shortlisted pair whose reference
// is in the chunk bound as `references`. A thread takes one pair.
//
// Needs STEP_VEC4S and distance_term.wgsl.

// Matches `RerankParams` in src/umap/neighbors/gpu/mod.rs.
struct Params {
    point_vec4s: u32,
    // The number of entries in a shortlist.
    width: u32,
    // The index in `queries` of the query that the first shortlist belongs to.
    first_query: u32,
    // The entries of `shortlists` that this dispatch covers.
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
    let query_start = (params.first_query + pair / params.width) * params.point_vec4s;
    let reference_start = reference * params.point_vec4s;
    var sum = vec4(0.0);
    for (var step = 0u; step < params.point_vec4s; step += STEP_VEC4S) {
        // A loop of fixed length is unrolled, which lets the reads overlap.
        for (var vector = 0u; vector < STEP_VEC4S; vector++) {
            let other = references[reference_start + step + vector];
            sum = add_terms(
                sum,
                queries[query_start + step + vector],
                mat4x4(other.xxxx, other.yyyy, other.zzzz, other.wwww),
            );
        }
    }
    distances[pair] = sum.x;
}
