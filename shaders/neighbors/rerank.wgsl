// The first step of re-ranking: computes the direct distance of every shortlisted pair whose reference
// is in the chunk bound as `references`. A thread takes one pair.
//
// Needs direct_distance.wgsl.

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
    distances[pair] = direct_distance(params.first_query + pair / params.width, reference, params.point_vec4s);
}
