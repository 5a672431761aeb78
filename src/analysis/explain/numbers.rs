//! A numeric field's effect: the AUC, which is the chance that a row inside has a higher value than
//! one on the other side. Ties count half, and missing or infinite values are left out.

use super::runs::{Run, runs_of, totals};
use super::sides::Sides;
use crate::table::{Field, Numbers};

const BINS: usize = 28;
/// The histograms leave this share of each side's tails to their end bins.
const TAIL: f64 = 0.005;

/// Each pair is the inside, then the other side.
pub struct NumberFinding {
    pub field: Field,
    pub auc: f64,
    pub medians: [f64; 2],
    /// Each bin's share of its side's values.
    pub histograms: [[f32; BINS]; 2],
}

impl NumberFinding {
    /// `None` if a side has no values.
    pub(super) fn new(field: Field, values: Numbers<'_>, sides: &Sides) -> Option<Self> {
        let runs = runs_of(values, sides);
        let totals = Some(totals(&runs)).filter(|totals| !totals.contains(&0))?;
        let quantiles = |share| [0, 1].map(|side| quantile(&runs, side, share * (totals[side] - 1) as f64));
        let (lows, highs) = (quantiles(TAIL), quantiles(1.0 - TAIL));
        let (low, high) = (lows[0].min(lows[1]), highs[0].max(highs[1]));

        let (mut counts, mut doubled_wins, mut others_below) = ([[0; BINS]; 2], 0, 0);
        for run in &runs {
            let bin = (((run.value - low) / (high - low) * BINS as f64) as usize).min(BINS - 1);
            (0..2).for_each(|side| counts[side][bin] += run.counts[side]);
            doubled_wins += run.counts[0] * (2 * others_below + run.counts[1]);
            others_below += run.counts[1];
        }
        Some(Self {
            field,
            auc: doubled_wins as f64 / (2 * totals[0] * totals[1]) as f64,
            medians: quantiles(0.5),
            histograms: [0, 1].map(|side| counts[side].map(|count| count as f32 / totals[side] as f32)),
        })
    }

    /// From 0 for no difference to 1 for no overlap.
    pub fn strength(&self) -> f64 {
        (2.0 * self.auc - 1.0).abs()
    }
}

/// One side's value at a rank, from 0. Between two ranks it is interpolated.
fn quantile(runs: &[Run], side: usize, rank: f64) -> f64 {
    let [below, above] = [rank.floor(), rank.ceil()].map(|rank| {
        let mut passed = 0;
        let holds_rank = |run: &&Run| {
            passed += run.counts[side];
            passed > rank as usize
        };
        runs.iter().find(holds_rank).map_or(f64::NAN, |run| run.value)
    });
    below + rank.fract() * (above - below)
}
