//! MPNet's bias on attention, which depends on how far apart two tokens are.

use candle_core::{Device, Result, Tensor};
use candle_nn::VarBuilder;

/// Half of the buckets are for earlier tokens, and half for later ones.
const BUCKETS: usize = 32;
/// Each distance below this has its own bucket.
const EXACT_DISTANCES: usize = BUCKETS / 4;

/// A learnt bias for each head and each bucket of distances.
pub struct RelativePositions {
    /// A row for each head.
    table: Tensor,
}

impl RelativePositions {
    pub fn load(weights: &VarBuilder<'_>, heads: usize) -> Result<Self> {
        let table = weights.get((BUCKETS, heads), "encoder.relative_attention_bias.weight")?;
        Ok(Self { table: table.t()?.contiguous()? })
    }

    /// The bias for a sequence of `length` tokens, by head, query and key.
    pub fn bias(&self, length: usize) -> Result<Tensor> {
        let buckets = (0..length).flat_map(|query| (0..length).map(move |key| bucket(query, key)));
        self.table.index_select(&Tensor::from_iter(buckets, &Device::Cpu)?, 1)?.reshape(((), length, length))
    }
}

/// From `EXACT_DISTANCES` on, there are two buckets for each doubling of the distance.
fn bucket(query: usize, key: usize) -> u32 {
    let distance = query.abs_diff(key);
    let by_distance = if distance < EXACT_DISTANCES {
        distance
    } else {
        let half_doublings = (distance.pow(2) / EXACT_DISTANCES.pow(2)).ilog2() as usize;
        (EXACT_DISTANCES + half_doublings).min(BUCKETS / 2 - 1)
    };
    (if key > query { BUCKETS / 2 + by_distance } else { by_distance }) as u32
}
