//! Top-k selection on the CPU: inserts the smallest of a stream of distances into a sorted list.
//!
//! Both the test against the list's threshold and the insertion are free of branches, so that they vectorise.

use crate::umap::neighbors::shortlist::Candidate;

/// How many distances are compared with the threshold at a time.
const SIMD_LANES: usize = 16;
/// A list is shifted this many entries at a time, so its length must be a multiple of this.
pub const SEGMENT: usize = 8;
/// A list of up to this many segments is shifted whole, which costs less than a binary search of it.
const SHORT_LIST_SEGMENTS: usize = 4;

/// `Candidate::sort_key` read as a float. It sorts the same, and AVX2 has a minimum for f64 but not for u64.
pub type PackedCandidate = f64;

#[inline(always)]
pub fn pack(candidate: Candidate) -> PackedCandidate {
    f64::from_bits(candidate.sort_key())
}

#[inline(always)]
pub fn unpack(packed: PackedCandidate) -> Candidate {
    Candidate::new(packed.to_bits() as u32, f32::from_bits((packed.to_bits() >> 32) as u32))
}

/// Inserts into the sorted `list` each reference that is no farther than `list[last]`. `distances` are those
/// of the references `first_id`, `first_id + 1`, and so on.
#[inline(always)]
pub fn select(list: &mut [PackedCandidate], last: usize, first_id: usize, distances: &[f32]) {
    let (groups, rest) = distances.as_chunks::<SIMD_LANES>();
    let mut padded = [f32::NAN; SIMD_LANES];
    padded[..rest.len()].copy_from_slice(rest);
    for index in 0..groups.len() + usize::from(!rest.is_empty()) {
        // Most groups have no distance under the threshold, and are skipped in a few instructions.
        let group = groups.get(index).unwrap_or(&padded);
        let threshold = unpack(list[last]).distance();
        let mut passing_mask = 0u32;
        for (lane, &distance) in group.iter().enumerate() {
            passing_mask |= u32::from(distance <= threshold) << lane;
        }
        while passing_mask != 0 {
            let lane = passing_mask.trailing_zeros() as usize;
            passing_mask &= passing_mask - 1;
            let id = (first_id + index * SIMD_LANES + lane) as u32;
            insert(list.as_chunks_mut().0, pack(Candidate::new(id, group[lane])));
        }
    }
}

/// Inserts `candidate` into the sorted `list`, and drops the largest entry. Each entry becomes the median of
/// itself, the entry before it and `candidate`, which takes no branch.
#[inline(always)]
fn insert(list: &mut [[PackedCandidate; SEGMENT]], candidate: PackedCandidate) {
    let first = if list.len() > SHORT_LIST_SEGMENTS {
        list.partition_point(|segment| segment[SEGMENT - 1] < candidate)
    } else {
        0
    };
    let mut carry = 0.0;
    for segment in &mut list[first..] {
        let old = *segment;
        let mut shifted = [carry; SEGMENT];
        shifted[1..].copy_from_slice(&old[..SEGMENT - 1]);
        let mut new = old;
        for lane in 0..SEGMENT {
            let lesser = if old[lane] < candidate { old[lane] } else { candidate };
            new[lane] = if lesser > shifted[lane] { lesser } else { shifted[lane] };
        }
        *segment = new;
        carry = old[SEGMENT - 1];
    }
}
