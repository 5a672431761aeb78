//! Sums the weights of some edges by the group (cluster or subcluster) that each edge leads to.

/// A hash table that is sized for the edges at hand, and not for all groups, so that it stays in the cache and
/// each thread can have its own.
#[derive(Default)]
pub struct WeightsByGroup {
    /// Each group that the edges reach, in order of first appearance, with its summed weight.
    pub sums: Vec<(u32, f64)>,
    /// Indices into `sums`, found by linear probing. The length is a power of two.
    slots: Vec<u32>,
}

const EMPTY_SLOT: u32 = u32::MAX;

impl WeightsByGroup {
    /// Replaces the sums by those of `weights`, which are pairs of a group and a weight, with at most `max_count` groups.
    #[inline]
    pub fn recount(&mut self, max_count: usize, weights: impl Iterator<Item = (u32, f32)>) {
        self.sums.clear();
        self.slots.clear();
        self.slots.resize((4 * max_count).next_power_of_two(), EMPTY_SLOT);
        let mask = self.slots.len() - 1;
        weights.for_each(|(group, weight)| {
            // Fibonacci hashing: the multiplier is 2^64 divided by the golden ratio.
            let mut slot = (u64::from(group).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize & mask;
            loop {
                match self.sums.get_mut(self.slots[slot] as usize) {
                    Some((found, sum)) if *found == group => return *sum += f64::from(weight),
                    Some(_) => slot = (slot + 1) & mask,
                    None => break,
                }
            }
            self.slots[slot] = self.sums.len() as u32;
            self.sums.push((group, f64::from(weight)));
        });
    }
}
