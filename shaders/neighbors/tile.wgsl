// A tile of 128 x 128 distances, as the 256 threads of distance_tiles.wgsl and distance_pairs.wgsl
// hold it. A key is the bits of a distance. Needs FORM.

// `Visit` in src/umap/neighbors/gpu/scan.rs.
struct Visit {
    first_visitor: u32,
    visitors: u32,
    first_reference: u32,
    references: u32,
    first_list: u32,
}

@group(0) @binding(3) var<storage, read> query_norms: array<f32>;
@group(0) @binding(4) var<storage, read> reference_norms: array<f32>;

// One query against a thread's eight references, which lie 16 rows apart.
struct Sums {
    low: vec4<f32>,
    high: vec4<f32>,
}

// A thread's eight queries, which lie 16 rows apart too.
alias TileSums = array<Sums, 8>;

// Turns the differences x - y into x + y, for a quotient's denominator.
var<private> mirrors_references: bool;

struct Keys {
    low: vec4<u32>,
    high: vec4<u32>,
}

fn four_norms(first: u32, last: u32) -> vec4<f32> {
    let rows = min(first + vec4(0u, 16u, 32u, 48u), vec4(last));
    return vec4(reference_norms[rows.x], reference_norms[rows.y], reference_norms[rows.z], reference_norms[rows.w]);
}

// Clamped as integers, which also turns -0 into 0.
fn ordered_bits(distances: vec4<f32>) -> vec4<u32> {
    return vec4<u32>(max(bitcast<vec4<i32>>(distances), vec4(0)));
}

fn keys_from(sums: Sums, norm: f32, norms: Sums) -> Keys {
    if FORM == DOT_PRODUCT {
        return Keys(ordered_bits(norm + norms.low - 2.0 * sums.low), ordered_bits(norm + norms.high - 2.0 * sums.high));
    }
    return Keys(ordered_bits(sums.low), ordered_bits(sums.high));
}

// A bit for each key that is flagged.
fn bits_of(low: vec4<bool>, high: vec4<bool>) -> u32 {
    let bits = select(vec4(0u), vec4(1u, 2u, 4u, 8u), low) | select(vec4(0u), vec4(16u, 32u, 64u, 128u), high);
    return bits.x | bits.y | bits.z | bits.w;
}

// Indexing would move the keys from registers to memory.
fn key_at(keys: Keys, index: u32) -> u32 {
    let four = select(keys.low, keys.high, index >= 4u);
    let two = select(four.xy, four.zw, (index & 2u) != 0u);
    return select(two.x, two.y, (index & 1u) != 0u);
}
