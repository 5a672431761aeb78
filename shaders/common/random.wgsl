// Counter-based random numbers. These functions give the same bits as those in src/util/random.rs.

fn hash(seed: u32) -> u32 {
    var x = (seed ^ (seed >> 16u)) * 0x7feb352du;
    x = (x ^ (x >> 15u)) * 0x846ca68bu;
    return x ^ (x >> 16u);
}

// The `counter`-th value of the stream named by `key`.
fn draw(key: u32, counter: u32) -> u32 {
    return hash(key + (counter + 1u) * 0x9e3779b9u);
}

// Maps a random value to 0..bound: the high word of their 64-bit product. WGSL has no 64-bit integers, so
// the product is built from 16-bit halves.
fn below(random: u32, bound: u32) -> u32 {
    let a = vec2(random & 0xffffu, random >> 16u);
    let b = vec2(bound & 0xffffu, bound >> 16u);
    let middle = a.y * b.x + ((a.x * b.x) >> 16u);
    return a.y * b.y + (middle >> 16u) + ((a.x * b.y + (middle & 0xffffu)) >> 16u);
}
