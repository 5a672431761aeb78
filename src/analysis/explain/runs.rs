//! A field's different values in rising order, each with how often each side has it.

use super::sides::{NEITHER, Sides};
use crate::table::Numbers;

/// Beyond this many rows, sorting takes too long, and values are first tried in bins.
const SORTED_ROWS: usize = 100_000;
const BINS: usize = 1 << 14;
const RANGE_SAMPLE: usize = 2048;
/// How far the AUC can at worst be moved by taking the values in a bin for ties.
pub(super) const BINNING_ERROR: f64 = 5e-4;

#[derive(Clone, Copy)]
pub struct Run {
    pub value: f64,
    pub counts: [usize; 2],
}

/// Missing and infinite values are left out.
pub fn runs_of(values: Numbers<'_>, sides: &Sides) -> Vec<Run> {
    match values {
        Numbers::All(values) => (values.len() > SORTED_ROWS)
            .then(|| binned(values, sides))
            .flatten()
            .unwrap_or_else(|| sorted(values.iter().copied().zip(sides.of_row.iter().copied()), sides)),
        Numbers::Nonzero(values) => {
            sorted(values.iter().map(|&(row, value)| (value, sides.of_row[row as usize])), sides)
        }
    }
}

pub fn totals(runs: &[Run]) -> [usize; 2] {
    [0, 1].map(|side| runs.iter().map(|run| run.counts[side]).sum())
}

/// Rows that `values` leaves out are zeros. Those are only counted: most of a gene's values are.
fn sorted(values: impl Iterator<Item = (f64, u8)>, sides: &Sides) -> Vec<Run> {
    let mut nonzero: Vec<_> = values.filter(|&(value, side)| side != NEITHER && value != 0.0).collect();
    let mut zeros = Run { value: 0.0, counts: sides.counts };
    nonzero.iter().for_each(|&(_, side)| zeros.counts[usize::from(side)] -= 1);
    nonzero.retain(|entry| entry.0.is_finite());
    nonzero.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let run = |equal: &[(f64, u8)]| Run {
        value: equal[0].0,
        counts: [0, 1].map(|side| equal.iter().filter(|entry| entry.1 == side).count()),
    };
    let mut runs: Vec<Run> = nonzero.chunk_by(|a, b| a.0 == b.0).map(run).collect();
    runs.insert(runs.partition_point(|run| run.value < 0.0), zeros);
    runs
}

/// A run for each even bin, with one of its values. `None` if that could move the AUC too far.
fn binned(values: &[f64], sides: &Sides) -> Option<Vec<Run>> {
    #[derive(Clone, Copy, Default)]
    struct Bin {
        latest: f64,
        counts: [u32; 2],
        is_mixed: bool,
    }
    let sample = || {
        crate::util::random::sample(values.len(), RANGE_SAMPLE).into_iter().map(|row| values[row as usize])
    };
    let finite = || sample().filter(|value| value.is_finite());
    let (low, high) = (finite().reduce(f64::min)?, finite().reduce(f64::max)?);
    // Half of the bins are for what lies beyond the sample.
    let (start, bins_per_unit) = (low - (high - low) / 2.0, BINS as f64 / (2.0 * (high - low)));
    let mut bins = vec![Bin::default(); BINS];
    for (&value, &side) in values.iter().zip(&sides.of_row) {
        if value.is_finite() && side != NEITHER {
            let bin = &mut bins[(((value - start) * bins_per_unit) as u32 as usize).min(BINS - 1)];
            bin.is_mixed |= (bin.counts != [0; 2]) & (bin.latest != value);
            bin.latest = value;
            bin.counts[usize::from(side & 1)] += 1;
        }
    }
    bins.retain(|bin| bin.counts != [0; 2]);
    let runs: Vec<Run> = bins
        .iter()
        .map(|bin| Run { value: bin.latest, counts: bin.counts.map(|count| count as usize) })
        .collect();
    let unsure =
        bins.iter().filter(|bin| bin.is_mixed).map(|bin| f64::from(bin.counts[0]) * f64::from(bin.counts[1]));
    let [inside, other] = totals(&runs);
    (unsure.sum::<f64>() / 2.0 <= BINNING_ERROR * inside as f64 * other as f64).then_some(runs)
}
