//! How one number is spread within each group, for box plots and violin plots.

use rayon::prelude::*;

use super::Grouping;

/// The number of values at which a violin's width is known.
const VIOLIN_STEPS: usize = 64;
/// The most values beyond each whisker that are kept, the farthest included.
const MAX_OUTLIERS: usize = 50;

pub struct Spreads {
    /// `None` for a group that has no finite value.
    pub groups: Vec<Option<GroupSpread>>,
    /// A range for the axis. It holds all whiskers, and the outliers that lie within half their span of them.
    pub range: [f64; 2],
}

pub struct GroupSpread {
    /// The lower quartile, the median and the upper quartile, interpolated as by NumPy.
    pub quartiles: [f64; 3],
    /// The farthest values that lie within 1.5 interquartile ranges of the box.
    pub whiskers: [f64; 2],
    /// Some of the values beyond the whiskers.
    pub outliers: Vec<f64>,
    /// The least and the greatest value.
    pub extremes: [f64; 2],
    /// Values from one whisker to the other, each with the density there. The highest density is 1.
    pub violin: Vec<[f64; 2]>,
}

impl Spreads {
    /// `numbers` has one value for each table row.
    pub fn new(numbers: &[f64], grouping: &Grouping) -> Self {
        let (starts, values) = grouping.split_numbers(numbers);
        let groups: Vec<Option<GroupSpread>> =
            starts.par_windows(2).map(|ends| GroupSpread::new(values[ends[0]..ends[1]].to_vec())).collect();
        let span_of = |ends: fn(&GroupSpread) -> [f64; 2]| {
            let all = groups.iter().flatten().map(ends);
            all.reduce(|[low, high], [other_low, other_high]| [low.min(other_low), high.max(other_high)])
                .unwrap_or_default()
        };
        let [low, high] = span_of(|spread| spread.whiskers);
        let [least, greatest] = span_of(|spread| spread.extremes);
        let margin = if low < high { (high - low) / 2.0 } else { f64::INFINITY };
        Self { range: [least.max(low - margin), greatest.min(high + margin)], groups }
    }
}

impl GroupSpread {
    fn new(mut values: Vec<f64>) -> Option<Self> {
        values.sort_unstable_by(f64::total_cmp);
        let extremes = [*values.first()?, *values.last()?];
        let quartiles = [0.25, 0.5, 0.75].map(|share| {
            let position = share * (values.len() - 1) as f64;
            let [below, above] = [position.floor(), position.ceil()].map(|index| values[index as usize]);
            below + position.fract() * (above - below)
        });
        let reach = 1.5 * (quartiles[2] - quartiles[0]);
        let first = values.partition_point(|&value| value < quartiles[0] - reach);
        let end = values.partition_point(|&value| value <= quartiles[2] + reach);
        let inside = values.get(first..end)?;
        let whiskers = [*inside.first()?, *inside.last()?];
        let stride = |count: usize| count.div_ceil(MAX_OUTLIERS).max(1);
        let low_outliers = values[..first].iter().step_by(stride(first));
        let high_outliers = values[end..].iter().rev().step_by(stride(values.len() - end));
        let outliers = low_outliers.chain(high_outliers).copied().collect();
        Some(Self { quartiles, whiskers, outliers, extremes, violin: violin(inside, whiskers) })
    }
}

/// A Gaussian kernel density estimate of `values` from `low` to `high`, by way of a histogram.
fn violin(values: &[f64], [low, high]: [f64; 2]) -> Vec<[f64; 2]> {
    let step = (high - low) / (VIOLIN_STEPS - 1) as f64;
    let mut counts = [0.0; VIOLIN_STEPS];
    for value in values {
        counts[(((value - low) / step).round() as usize).min(VIOLIN_STEPS - 1)] += 1.0;
    }
    // Scott's rule, in steps, with a fifth of the range for the standard deviation.
    let bandwidth = (VIOLIN_STEPS as f64 / 5.0 * (values.len() as f64).powf(-0.2)).max(1.0);
    let density_at = |index: usize| {
        let kernel = |other: usize| (-0.5 * (index.abs_diff(other) as f64 / bandwidth).powi(2)).exp();
        counts.iter().enumerate().map(|(other, count)| count * kernel(other)).sum::<f64>()
    };
    let densities: Vec<f64> = (0..VIOLIN_STEPS).map(density_at).collect();
    let highest = densities.iter().copied().fold(0.0, f64::max);
    densities
        .into_iter()
        .enumerate()
        .map(|(index, density)| [low + index as f64 * step, density / highest])
        .collect()
}
