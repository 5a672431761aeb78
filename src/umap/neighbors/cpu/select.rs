//! Keeps the best of a stream of distances, on the CPU.

use crate::umap::neighbors::shortlist::Candidate;

const LANES: usize = 16;
/// A list is shifted this many entries at a time.
pub const SEGMENT: usize = 8;
/// Looking for the place costs more than shifting this many segments in vain.
const SHORT_LIST: usize = 4;

/// Inserts into a sorted list those of a run of references that beat its entry at `last`.
#[inline(always)]
pub fn select(list: &mut [Rank], last: usize, first_id: usize, distances: &[f32]) {
    let (groups, rest) = distances.as_chunks::<LANES>();
    let mut padded = [f32::NAN; LANES];
    padded[..rest.len()].copy_from_slice(rest);
    for index in 0..groups.len() + usize::from(!rest.is_empty()) {
        // Without branches, most groups are passed over in a few instructions.
        let (group, threshold) = (groups.get(index).unwrap_or(&padded), candidate(list[last]).distance());
        let mut passing = 0u32;
        for (lane, &distance) in group.iter().enumerate() {
            passing |= u32::from(distance <= threshold) << lane;
        }
        while passing != 0 {
            let lane = passing.trailing_zeros() as usize;
            passing &= passing - 1;
            insert(
                list.as_chunks_mut().0,
                rank(Candidate::new((first_id + index * LANES + lane) as u32, group[lane])),
            );
        }
    }
}

/// `Candidate::rank` read as a float. It orders the same, and AVX2 has a minimum for it.
pub type Rank = f64;

#[inline(always)]
pub fn rank(candidate: Candidate) -> Rank {
    f64::from_bits(candidate.rank())
}

#[inline(always)]
pub fn candidate(rank: Rank) -> Candidate {
    Candidate::new(rank.to_bits() as u32, f32::from_bits((rank.to_bits() >> 32) as u32))
}

/// Each entry becomes the median of itself, the one before it and the newcomer, which takes no branch.
#[inline(always)]
fn insert(list: &mut [[Rank; SEGMENT]], entering: Rank) {
    let first = if list.len() > SHORT_LIST {
        list.partition_point(|segment| segment[SEGMENT - 1] < entering)
    } else {
        0
    };
    let mut carried = 0.0;
    for segment in &mut list[first..] {
        let (old, mut before) = (*segment, [carried; SEGMENT]);
        before[1..].copy_from_slice(&old[..SEGMENT - 1]);
        let mut new = old;
        for lane in 0..SEGMENT {
            let lesser = if old[lane] < entering { old[lane] } else { entering };
            new[lane] = if lesser > before[lane] { lesser } else { before[lane] };
        }
        (*segment, carried) = (new, old[SEGMENT - 1]);
    }
}
