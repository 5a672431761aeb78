//! Counter-based random numbers: a value depends on its key alone, so threads, back ends and
//! releases agree on it. A stateful generator would tie results to the order of work.

/// Twin of `hash` in `shaders/common/random.wgsl`. The constants are Chris Wellons' `lowbias32`.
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

pub fn key_from_seed(seed: u64) -> u32 {
    draw(hash((seed >> 32) as u32), seed as u32)
}

/// As `draw`, spread evenly over -1..1.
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

/// A fixed choice of `wanted` of `0..count`, or all of it: one from each of as many even stretches.
/// A fixed step might fall in with a pattern in the rows.
pub fn sample(count: usize, wanted: usize) -> Vec<u32> {
    let wanted = wanted.min(count);
    let start = |index: usize| (index as u64 * count as u64 / wanted as u64) as u32;
    (0..wanted)
        .map(|index| start(index) + below(draw(0x5a3b, index as u32), start(index + 1) - start(index)))
        .collect()
}

/// Each value's place in `order`.
pub fn inverse(order: &[u32]) -> Vec<u32> {
    let mut places = vec![0; order.len()];
    (0..).zip(order).for_each(|(place, &value)| places[value as usize] = place);
    places
}
