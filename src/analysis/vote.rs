//! A vote of a row's nearest neighbours on its label. It checks a known label, and predicts an unknown one.
//!
//! Of k neighbours, the nearest has k votes and the farthest has one. Weights by distance would depend on the metric,
//! and would let one duplicate decide alone.

use crate::table::Categories;

/// Counts votes for category codes. One tally serves many rows in turn.
#[derive(Default)]
pub struct Tally {
    /// Each code that got votes, with their number, in the order of its nearest voter.
    votes: Vec<(u32, usize)>,
    total: usize,
}

impl Tally {
    /// Starts again with the codes of up to `k` neighbours, nearest first. A neighbour with no label has no vote.
    pub fn count(&mut self, codes: impl Iterator<Item = u32>, k: usize) {
        self.votes.clear();
        self.total = 0;
        for (code, votes) in codes.zip((1..=k).rev()).filter(|&(code, _)| code != Categories::MISSING) {
            match self.votes.iter_mut().find(|(other, _)| *other == code) {
                Some((_, sum)) => *sum += votes,
                None => self.votes.push((code, votes)),
            }
            self.total += votes;
        }
    }

    /// The code with the most votes, or `Categories::MISSING` if there were none. The nearer voter wins a tie.
    pub fn winner(&self) -> u32 {
        self.votes.iter().rev().max_by_key(|(_, votes)| *votes).map_or(Categories::MISSING, |(code, _)| *code)
    }

    /// The share of the votes that `code` got. NaN if there were none, or if `code` is `Categories::MISSING`.
    pub fn share(&self, code: u32) -> f32 {
        let votes = self.votes.iter().find(|(other, _)| *other == code).map_or(0, |(_, votes)| *votes);
        if code == Categories::MISSING { f32::NAN } else { votes as f32 / self.total as f32 }
    }
}
