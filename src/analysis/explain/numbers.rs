//! The effect size of a numeric field: the AUC, which is the chance that a selected row has a higher value than
//! one of the other rows. Ties count half, and missing or infinite values are left out.

use super::sides::Sides;
use super::value_counts::{ValueCount, side_totals, value_counts};
use crate::table::{Field, Numbers};

const HISTOGRAM_BINS: usize = 28;
/// The histograms' range ignores this fraction of each side's values at each end. Those fall in the end bins.
const TAIL_FRACTION: f64 = 0.005;

/// How a numeric field differs between the sides. Each pair has the selected rows first, then the other rows.
pub struct NumberFinding {
    pub field: Field,
    pub auc: f64,
    pub medians: [f64; 2],
    /// The fraction of a side's values in each bin. Both sides use the same bins.
    pub histograms: [[f32; HISTOGRAM_BINS]; 2],
}

impl NumberFinding {
    /// `None` if a side has no finite values.
    pub(super) fn new(field: Field, values: Numbers<'_>, sides: &Sides) -> Option<Self> {
        let distinct = value_counts(values, sides);
        let totals = side_totals(&distinct);
        if totals.contains(&0) {
            return None;
        }
        let quantiles = |fraction| {
            [0, 1].map(|side| value_at_rank(&distinct, side, fraction * (totals[side] - 1) as f64))
        };
        let lows = quantiles(TAIL_FRACTION);
        let highs = quantiles(1.0 - TAIL_FRACTION);
        let (low, high) = (lows[0].min(lows[1]), highs[0].max(highs[1]));

        let mut bin_counts = [[0; HISTOGRAM_BINS]; 2];
        // Twice the Mann-Whitney U statistic, so that a tie's half stays an integer.
        let mut twice_u = 0;
        let mut others_below = 0;
        for &ValueCount { value, counts: [selected, other] } in &distinct {
            let bin =
                (((value - low) / (high - low) * HISTOGRAM_BINS as f64) as usize).min(HISTOGRAM_BINS - 1);
            bin_counts[0][bin] += selected;
            bin_counts[1][bin] += other;
            twice_u += selected * (2 * others_below + other);
            others_below += other;
        }
        Some(Self {
            field,
            auc: twice_u as f64 / (2 * totals[0] * totals[1]) as f64,
            medians: quantiles(0.5),
            histograms: [0, 1].map(|side| bin_counts[side].map(|count| count as f32 / totals[side] as f32)),
        })
    }

    /// The size of the effect, from 0 for an AUC of one half to 1 for sides that do not overlap.
    pub fn strength(&self) -> f64 {
        (2.0 * self.auc - 1.0).abs()
    }
}

/// One side's value at `rank`, where its smallest has rank 0. A fractional rank is interpolated.
fn value_at_rank(distinct: &[ValueCount], side: usize, rank: f64) -> f64 {
    let [below, above] = [rank.floor(), rank.ceil()].map(|rank| {
        let mut cumulative_count = 0;
        let holds_rank = |entry: &&ValueCount| {
            cumulative_count += entry.counts[side];
            cumulative_count > rank as usize
        };
        distinct.iter().find(holds_rank).map_or(f64::NAN, |entry| entry.value)
    });
    below + rank.fract() * (above - below)
}
