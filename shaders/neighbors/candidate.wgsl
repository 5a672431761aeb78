// `Candidate` in src/umap/neighbors/shortlist.rs: x is the id, y the bits of a non-negative distance.
alias Candidate = vec2<u32>;

const NO_CANDIDATE = Candidate(0xffffffffu, 0xffffffffu);

// Ordering by (distance, id) makes a list independent of who arrives first.
fn before(a: Candidate, b: Candidate) -> bool {
    return a.y < b.y || (a.y == b.y && a.x < b.x);
}
