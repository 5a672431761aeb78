// An entry of a neighbour list: x is the reference's id, and y the bits of a non-negative distance.
// Matches `Candidate` in src/umap/neighbors/shortlist.rs.
alias Candidate = vec2<u32>;

// An empty entry, which sorts after every real candidate.
const NO_CANDIDATE = Candidate(0xffffffffu, 0xffffffffu);

// Orders by distance, then by id, so that a list does not depend on the order in which candidates arrive.
fn sorts_before(a: Candidate, b: Candidate) -> bool {
    return a.y < b.y || (a.y == b.y && a.x < b.x);
}
