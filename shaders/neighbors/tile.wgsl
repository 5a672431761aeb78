// The layout of a tile of 128 x 128 distances, shared by distance_tiles.wgsl and distance_symmetric.wgsl.
//
// Rows are queries and columns are references. A workgroup's 256 threads form a 16 x 16 grid, and each
// holds 8 x 8 distances: those in rows thread_y + 16 i and columns thread_x + 16 j. A key is a distance's
// bits as a u32, which sort as the distance does.
//
// Needs DISTANCE_KERNEL.

// Up to a tile of queries, and the references to compare them with. Matches `WorkItem` in
// src/umap/neighbors/gpu/scan.rs.
struct WorkItem {
    first_query: u32,
    query_count: u32,
    first_reference: u32,
    reference_count: u32,
    first_list: u32,
}

@group(0) @binding(3) var<storage, read> query_norms: array<f32>;
@group(0) @binding(4) var<storage, read> reference_norms: array<f32>;

// The sums of one query against a thread's eight references: the first four, then the last four.
struct Sums {
    low: vec4<f32>,
    high: vec4<f32>,
}

// The sums of each of a thread's eight queries.
alias TileSums = array<Sums, 8>;

// While set, `tile_sums` sums |x + y| instead of |x - y|, for the quotient kernel's denominator.
var<private> negate_references: bool;

// The keys of one query against a thread's eight references.
struct Keys {
    low: vec4<u32>,
    high: vec4<u32>,
}

// The norms of four references that lie 16 apart. Any beyond `last` get the norm of `last`.
fn four_norms(first: u32, last: u32) -> vec4<f32> {
    let rows = min(first + vec4(0u, 16u, 32u, 48u), vec4(last));
    return vec4(reference_norms[rows.x], reference_norms[rows.y], reference_norms[rows.z], reference_norms[rows.w]);
}

// Turns distances into keys. Negative distances, and -0, become 0.
fn ordered_bits(distances: vec4<f32>) -> vec4<u32> {
    return vec4<u32>(max(bitcast<vec4<i32>>(distances), vec4(0)));
}

// The keys of one query's sums. Dot products first become |x|^2 + |y|^2 - 2xy.
fn keys_from(sums: Sums, norm: f32, norms: Sums) -> Keys {
    if DISTANCE_KERNEL == DOT_PRODUCT {
        return Keys(ordered_bits(norm + norms.low - 2.0 * sums.low), ordered_bits(norm + norms.high - 2.0 * sums.high));
    }
    return Keys(ordered_bits(sums.low), ordered_bits(sums.high));
}

// Packs eight flags into the low bits of a u32.
fn to_bitmask(low: vec4<bool>, high: vec4<bool>) -> u32 {
    let bits = select(vec4(0u), vec4(1u, 2u, 4u, 8u), low) | select(vec4(0u), vec4(16u, 32u, 64u, 128u), high);
    return bits.x | bits.y | bits.z | bits.w;
}

// The key at `index`, chosen with `select`: indexing would move the keys from registers to memory.
fn key_at(keys: Keys, index: u32) -> u32 {
    let four = select(keys.low, keys.high, index >= 4u);
    let two = select(four.xy, four.zw, (index & 2u) != 0u);
    return select(two.x, two.y, (index & 1u) != 0u);
}
