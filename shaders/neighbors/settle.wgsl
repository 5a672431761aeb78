// Ranks each shortlist by direct distance, one thread an entry, and keeps the best k. They are in
// doubt unless the last lower bound lies beyond the k-th direct distance.

// `SettleParams` in src/umap/neighbors/gpu/mod.rs.
struct Params {
    width: u32,
    k: u32,
    first_pair: u32,
    end_pair: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> shortlists: array<Candidate>;
@group(0) @binding(2) var<storage, read> distance_bits: array<u32>;
@group(0) @binding(3) var<storage, read_write> nearest: array<Candidate>;
@group(0) @binding(4) var<storage, read_write> doubts: array<u32>;

fn measured(pair: u32) -> Candidate {
    let id = shortlists[pair].x;
    return select(Candidate(id, distance_bits[pair]), NO_CANDIDATE, id == NO_CANDIDATE.x);
}

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let pair = params.first_pair + thread_index(thread);
    if pair >= params.end_pair {
        return;
    }
    let query = pair / params.width;
    let first = query * params.width;
    let own = measured(pair);
    var place = 0u;
    for (var other = first; other < first + params.width; other++) {
        place += u32(before(measured(other), own));
    }
    // Empty slots all tie, and are last already.
    place = select(place, pair - first, own.x == NO_CANDIDATE.x);
    if place < params.k {
        nearest[query * params.k + place] = own;
    }
    if place == params.k - 1u {
        let last = shortlists[first + params.width - 1u];
        doubts[query] = u32(last.x != NO_CANDIDATE.x && own.y >= last.y);
    }
}
