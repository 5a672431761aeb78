// The second step of re-ranking: ranks each shortlist by the direct distances from rerank.wgsl, and keeps
// the k nearest. A thread takes one entry. A query is uncertain if its shortlist is full and the last
// lower bound in it does not exceed the k-th direct distance.

// Matches `KeepNearestParams` in src/umap/neighbors/gpu/mod.rs.
struct Params {
    // The number of entries in a shortlist.
    width: u32,
    k: u32,
    // The entries of `shortlists` that this dispatch covers.
    first_pair: u32,
    end_pair: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> shortlists: array<Candidate>;
@group(0) @binding(2) var<storage, read> distance_bits: array<u32>;
@group(0) @binding(3) var<storage, read_write> nearest: array<Candidate>;
@group(0) @binding(4) var<storage, read_write> uncertain_flags: array<u32>;

// A shortlist entry with its direct distance instead of its lower bound.
fn reranked(pair: u32) -> Candidate {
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
    let candidate = reranked(pair);
    var rank = 0u;
    for (var other = first; other < first + params.width; other++) {
        rank += u32(sorts_before(reranked(other), candidate));
    }
    // Empty entries all tie. They are last already, so each keeps its position.
    rank = select(rank, pair - first, candidate.x == NO_CANDIDATE.x);
    if rank < params.k {
        nearest[query * params.k + rank] = candidate;
    }
    if rank == params.k - 1u {
        let last = shortlists[first + params.width - 1u];
        uncertain_flags[query] = u32(last.x != NO_CANDIDATE.x && candidate.y >= last.y);
    }
}
