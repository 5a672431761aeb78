//! Counts how often each distinct value of a numeric field occurs on each side.
//!
//! The exact method is to sort. A long dense column is first tried in narrow bins, whose values count as equal.

use super::sides::{NEITHER, OTHER, SELECTED, Sides};
use crate::table::Numbers;
use crate::util::random;

/// Above this many rows, sorting takes too long, and binning is tried first.
const MAX_SORTED_ROWS: usize = 100_000;
const BINS: usize = 1 << 14;
/// The range of the bins is estimated from this many values.
const RANGE_SAMPLE_SIZE: usize = 2048;
/// The most that binning may change the AUC, by treating the values in a bin as ties.
pub(super) const MAX_BINNING_ERROR: f64 = 5e-4;

#[derive(Clone, Copy)]
pub struct ValueCount {
    pub value: f64,
    /// How many selected rows have the value, and how many other rows.
    pub counts: [usize; 2],
}

/// The distinct values in ascending order, with their counts. Missing and infinite values are left out.
pub fn value_counts(values: Numbers<'_>, sides: &Sides) -> Vec<ValueCount> {
    match values {
        Numbers::All(values) => {
            let binned = if values.len() > MAX_SORTED_ROWS { count_by_binning(values, sides) } else { None };
            binned.unwrap_or_else(|| {
                count_by_sorting(values.iter().copied().zip(sides.of_row.iter().copied()), sides)
            })
        }
        Numbers::Nonzero(values) => {
            count_by_sorting(values.iter().map(|&(row, value)| (value, sides.of_row[row as usize])), sides)
        }
    }
}

/// The number of values on each side.
pub fn side_totals(distinct: &[ValueCount]) -> [usize; 2] {
    [0, 1].map(|side| distinct.iter().map(|entry| entry.counts[side]).sum())
}

/// `values` pairs a value with its row's side, and the rows that it leaves out are zeros.
/// Zeros are counted but not sorted, since they are most of a sparse column such as a gene's.
fn count_by_sorting(values: impl Iterator<Item = (f64, u8)>, sides: &Sides) -> Vec<ValueCount> {
    let mut nonzero: Vec<_> = values.filter(|&(value, side)| side != NEITHER && value != 0.0).collect();
    let mut zeros = ValueCount { value: 0.0, counts: sides.counts };
    for &(_, side) in &nonzero {
        zeros.counts[usize::from(side)] -= 1;
    }
    nonzero.retain(|(value, _)| value.is_finite());
    nonzero.sort_unstable_by(|(a, _), (b, _)| a.total_cmp(b));
    let count_ties = |ties: &[(f64, u8)]| {
        let (value, _) = ties[0];
        let counts =
            [SELECTED, OTHER].map(|side| ties.iter().filter(|&&(_, row_side)| row_side == side).count());
        ValueCount { value, counts }
    };
    let mut distinct: Vec<ValueCount> = nonzero.chunk_by(|(a, _), (b, _)| a == b).map(count_ties).collect();
    distinct.insert(distinct.partition_point(|entry| entry.value < 0.0), zeros);
    distinct
}

/// Counts the values in bins of equal width, each represented by one of its values.
/// `None` if that could change the AUC by more than `MAX_BINNING_ERROR`.
fn count_by_binning(values: &[f64], sides: &Sides) -> Option<Vec<ValueCount>> {
    #[derive(Clone, Copy, Default)]
    struct ValueBin {
        last_value: f64,
        counts: [u32; 2],
        /// Whether the bin holds more than one distinct value.
        is_mixed: bool,
    }
    let sample = random::sample(values.len(), RANGE_SAMPLE_SIZE);
    let finite_sample = || sample.iter().map(|&row| values[row as usize]).filter(|value| value.is_finite());
    let low = finite_sample().reduce(f64::min)?;
    let high = finite_sample().reduce(f64::max)?;
    // The bins span twice the sample's range, to leave room for values beyond it.
    let start = low - (high - low) / 2.0;
    let bins_per_unit = BINS as f64 / (2.0 * (high - low));
    let mut bins = vec![ValueBin::default(); BINS];
    for (&value, &side) in values.iter().zip(&sides.of_row) {
        if value.is_finite() && side != NEITHER {
            let bin = &mut bins[(((value - start) * bins_per_unit) as u32 as usize).min(BINS - 1)];
            bin.is_mixed |= (bin.counts != [0; 2]) & (bin.last_value != value);
            bin.last_value = value;
            bin.counts[usize::from(side & 1)] += 1;
        }
    }
    bins.retain(|bin| bin.counts != [0; 2]);
    let distinct: Vec<ValueCount> = bins
        .iter()
        .map(|bin| ValueCount { value: bin.last_value, counts: bin.counts.map(|count| count as usize) })
        .collect();
    // A pair of a selected and another row in a mixed bin counts as a tie, which is wrong by at most a half.
    let uncertain_pairs: f64 = bins
        .iter()
        .filter(|bin| bin.is_mixed)
        .map(|bin| f64::from(bin.counts[0]) * f64::from(bin.counts[1]))
        .sum();
    let [selected, other] = side_totals(&distinct);
    (uncertain_pairs / 2.0 <= MAX_BINNING_ERROR * selected as f64 * other as f64).then_some(distinct)
}
