// Computes the direct distance of every given pair whose reference is in the chunk bound as `references`.
// A thread takes one pair.
//
// Needs direct_distance.wgsl.

// Matches `PairParams` in src/umap/neighbors/gpu/pairs.rs.
struct Params {
    point_vec4s: u32,
    // The pairs that this dispatch covers.
    first_pair: u32,
    end_pair: u32,
    // The ids of the first points in the `queries` and `references` buffers.
    first_query_id: u32,
    first_reference_id: u32,
    reference_count: u32,
}

// Matches `Pair` in src/umap/neighbors/shortlist.rs.
struct Pair {
    query: u32,
    reference: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(3) var<storage, read> pairs: array<Pair>;
@group(0) @binding(4) var<storage, read_write> distances: array<f32>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let index = params.first_pair + thread_index(thread);
    if index >= params.end_pair {
        return;
    }
    let pair = pairs[index];
    // Ids of earlier chunks wrap round, and so fail this test too.
    let reference = pair.reference - params.first_reference_id;
    if reference < params.reference_count {
        distances[index] = direct_distance(pair.query - params.first_query_id, reference, params.point_vec4s);
    }
}
