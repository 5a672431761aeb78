// Twins of the functions in src/random.rs.

fn hash(seed: u32) -> u32 {
    var x = (seed ^ (seed >> 16u)) * 0x7feb352du;
    x = (x ^ (x >> 15u)) * 0x846ca68bu;
    return x ^ (x >> 16u);
}

fn draw(key: u32, counter: u32) -> u32 {
    return hash(key + (counter + 1u) * 0x9e3779b9u);
}
