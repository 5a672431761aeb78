//! MPNet's bias on attention, which depends on how far apart two tokens are.

use super::weights::Weights;
use crate::linalg::Matrix;
use crate::util::error::Result;

/// Half of the buckets are for earlier tokens, and half for later ones.
const BUCKETS: usize = 32;
/// Each distance below this has its own bucket.
const EXACT_DISTANCES: usize = BUCKETS / 4;

/// A learnt bias for each head and each bucket of distances.
pub struct RelativePositions {
    /// A row for each bucket, and a column for each head.
    table: Matrix,
}

impl RelativePositions {
    pub fn load(weights: &Weights<'_>, heads: usize) -> Result<Self> {
        let values = weights.values("encoder.relative_attention_bias.weight", &[BUCKETS, heads])?;
        Ok(Self { table: Matrix::from_values(heads, values) })
    }

    /// `scores` has a row for each query and a column for each key, in a sequence of `length` tokens.
    pub fn add_bias(&self, head: usize, scores: &mut [f32], length: usize) {
        for (query, row) in scores.chunks_mut(length).enumerate() {
            for (key, score) in row.iter_mut().enumerate() {
                *score += self.table.row(bucket(query, key))[head];
            }
        }
    }
}

/// From `EXACT_DISTANCES` on, there are two buckets for each doubling of the distance.
fn bucket(query: usize, key: usize) -> usize {
    let distance = query.abs_diff(key);
    let by_distance = if distance < EXACT_DISTANCES {
        distance
    } else {
        let half_doublings = (distance.pow(2) / EXACT_DISTANCES.pow(2)).ilog2() as usize;
        (EXACT_DISTANCES + half_doublings).min(BUCKETS / 2 - 1)
    };
    if key > query { BUCKETS / 2 + by_distance } else { by_distance }
}
