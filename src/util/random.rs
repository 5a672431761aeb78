//! Counter-based random numbers: a value depends on its key alone, so threads, back ends and
//! releases agree on it. A stateful generator would tie results to the order of work.

/// Mixes the bits of `x`, exactly as `hash` in `shaders/common/random.wgsl` does. The constants are Chris
/// Wellons' `lowbias32`.
#[inline]
pub fn hash(mut x: u32) -> u32 {
    x = (x ^ (x >> 16)).wrapping_mul(0x7feb_352d);
    x = (x ^ (x >> 15)).wrapping_mul(0x846c_a68b);
    x ^ (x >> 16)
}

/// The `counter`-th value of the stream named by `key`.
#[inline]
pub fn draw(key: u32, counter: u32) -> u32 {
    hash(key.wrapping_add(counter.wrapping_add(1).wrapping_mul(0x9e37_79b9)))
}

/// Maps a random value to `0..bound` without dividing.
#[inline]
pub fn below(random: u32, bound: u32) -> u32 {
    ((u64::from(random) * u64::from(bound)) >> 32) as u32
}

/// The key of the stream that the user's seed names.
pub fn key_from_seed(seed: u64) -> u32 {
    draw(hash((seed >> 32) as u32), seed as u32)
}

/// The `counter`-th value of the stream named by `key`, uniform in -1..1.
pub fn signed_unit(key: u32, counter: usize) -> f32 {
    (draw(key, counter as u32) >> 8) as f32 / (1 << 23) as f32 - 1.0
}

/// A fixed pseudo-random order of `0..count`.
pub fn shuffled(count: usize) -> Vec<u32> {
    let mut order: Vec<u32> = (0..count as u32).collect();
    for last in 1..count {
        let pick = below(draw(0x5eed, last as u32), last as u32 + 1);
        order.swap(last, pick as usize);
    }
    order
}

/// A fixed stratified sample of `0..count`, in ascending order: one index from each of `wanted` equal
/// intervals, or every index if there are too few. A constant stride might coincide with a pattern in the
/// rows.
pub fn sample(count: usize, wanted: usize) -> Vec<u32> {
    let wanted = wanted.min(count);
    let start = |index: usize| (index as u64 * count as u64 / wanted as u64) as u32;
    (0..wanted)
        .map(|index| start(index) + below(draw(0x5a3b, index as u32), start(index + 1) - start(index)))
        .collect()
}

/// The inverse of a permutation: each value's index in `order`.
pub fn inverse_permutation(order: &[u32]) -> Vec<u32> {
    let mut indices = vec![0; order.len()];
    for (index, &value) in (0..).zip(order) {
        indices[value as usize] = index;
    }
    indices
}
