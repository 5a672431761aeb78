//! Which scaling `auto` gives each column, and fitting one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{RecipeConfig, Scale};
use crate::table::summary::Extent;
use crate::table::{ColumnKind, Table};
use crate::umap::MetricInput;

/// This many numbered columns of like range are taken to share a unit, as pixels do.
const NUMBERED_BLOCK: usize = 8;
/// So are this many with any names, as genes are.
const UNNUMBERED_BLOCK: usize = 100;
/// Names of coordinates, whose unequal ranges mean something.
const COORDINATE_STEMS: &[&str] = &["pc", "pca", "dim", "emb", "embedding", "latent", "component"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scaling {
    Each(Scale),
    /// One factor for all the columns of a block, named by its first. That keeps their proportions,
    /// and makes them commensurate with standardised columns.
    Together(usize),
    OneHot,
}

impl Scaling {
    /// For a sentence that ends in the columns' names.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Each(Scale::Auto | Scale::None) => "Not scaled",
            Self::Each(Scale::Standard) => "Standardised",
            Self::Each(Scale::Robust) => "Scaled by median and quartiles",
            Self::Each(Scale::MinMax) => "Scaled to 0..1",
            Self::Each(Scale::Log) => "Logged, then standardised",
            Self::Together(_) => "Scaled by one shared factor",
            Self::OneHot => "One-hot encoded",
        }
    }
}

/// The scaling of each of `features`, never `Each(Auto)`.
pub fn decide(
    table: &Table,
    choices: &RecipeConfig,
    features: &[usize],
    intake: MetricInput,
) -> BTreeMap<usize, Scaling> {
    let blocks = blocks(table, features);
    let one_block = features.iter().all(|column| blocks.get(column) == blocks.get(&features[0]));
    let scaling =
        |column: usize| match (choices.columns[column].kind, choices.columns[column].scale, choices.scale) {
            (ColumnKind::Category | ColumnKind::Text, ..) => Scaling::OneHot,
            (_, Scale::Auto, Scale::Auto) if intake.is_unscaled() => Scaling::Each(Scale::None),
            (_, Scale::Auto, Scale::Auto) => match blocks.get(&column) {
                Some(_) if one_block => Scaling::Each(Scale::None),
                Some(&first) => Scaling::Together(first),
                None => Scaling::Each(Scale::Standard),
            },
            (_, Scale::Auto, scale) | (_, scale, _) => Scaling::Each(scale),
        };
    features.iter().map(|&column| (column, scaling(column))).collect()
}

/// For each column that shares a unit with others, the first of them.
fn blocks(table: &Table, features: &[usize]) -> BTreeMap<usize, usize> {
    let of_kind = |kind| features.iter().copied().filter(move |&column| table.columns[column].kind == kind);
    let (bare, numbers): (Vec<_>, Vec<_>) =
        of_kind(ColumnKind::Number).partition(|&column| table.columns[column].is_bare());
    let mut numbered: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for &column in &numbers {
        let name = &table.columns[column].name;
        if name.contains(|letter: char| letter.is_ascii_digit()) {
            numbered
                .entry(
                    name.chars().filter(|letter| letter.is_alphabetic()).collect::<String>().to_lowercase(),
                )
                .or_default()
                .push(column);
        }
    }
    let alike = |columns: &[usize]| {
        let mut ranges: Vec<f64> =
            columns.iter().map(|&column| table.columns[column].summary.extent.range()).collect();
        ranges.sort_by(f64::total_cmp);
        let median = ranges[ranges.len() / 2];
        ranges[ranges.len() - 1] <= 8.0 * median && ranges[ranges.len() / 4] >= median / 4.0
    };
    numbered.retain(|stem, columns| {
        COORDINATE_STEMS.contains(&stem.as_str()) || (columns.len() >= NUMBERED_BLOCK && alike(columns))
    });
    let mut groups: Vec<Vec<usize>> = numbered.into_values().collect();
    let mostly_unnumbered = 2 * groups.iter().map(Vec::len).sum::<usize>() < numbers.len();
    if mostly_unnumbered && numbers.len() >= UNNUMBERED_BLOCK && alike(&numbers) {
        groups = vec![numbers];
    }
    groups.push(bare);
    groups.extend(of_kind(ColumnKind::Vector).map(|column| vec![column]));
    groups.iter().flat_map(|group| group.iter().map(|&column| (column, group[0]))).collect()
}

/// From a table's value to a feature: `(log(value) - centre) * factor`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transform {
    /// Stands in for a missing value.
    pub fill: f64,
    pub log: bool,
    pub centre: f64,
    pub factor: f64,
}

impl Transform {
    pub const IDENTITY: Self = Self { fill: 0.0, log: false, centre: 0.0, factor: 1.0 };

    /// Fits on the finite `values`.
    pub fn fit(scale: Scale, mut values: Vec<f64>) -> Self {
        let fill = quantile(&mut values, 0.5);
        let log = scale == Scale::Log;
        if log {
            values.iter_mut().for_each(|value| *value = signed_log(*value));
        }
        let extent = Extent::of(&values);
        let (centre, spread) = match scale {
            Scale::Auto | Scale::None => (0.0, 1.0),
            _ if extent.range() == 0.0 => (values.first().copied().unwrap_or(0.0), f64::INFINITY),
            Scale::MinMax => (extent.min, extent.range()),
            Scale::Standard | Scale::Log => mean_and_deviation(&values, extent),
            Scale::Robust => match quantile(&mut values, 0.75) - quantile(&mut values, 0.25) {
                // Most values are one and the same.
                0.0 => (fill, mean_and_deviation(&values, extent).1),
                quartile_range => (fill, quartile_range),
            },
        };
        Self { fill, log, centre, factor: spread.recip() }
    }

    #[inline]
    pub fn apply(&self, value: f64) -> f32 {
        let value = if value.is_finite() { value } else { self.fill };
        (((if self.log { signed_log(value) } else { value }) - self.centre) * self.factor) as f32
    }
}

fn signed_log(value: f64) -> f64 {
    value.abs().ln_1p().copysign(value)
}

/// In units of the range, so that extreme values neither overflow nor vanish when squared.
fn mean_and_deviation(values: &[f64], extent: Extent) -> (f64, f64) {
    let (count, range) = (values.len() as f64, extent.range());
    let shares = || values.iter().map(|value| (value - extent.min) / range);
    let mean = shares().sum::<f64>() / count;
    (
        extent.min + mean * range,
        (shares().map(|share| (share - mean).powi(2)).sum::<f64>() / count).sqrt() * range,
    )
}

/// Interpolates as NumPy does. Reorders `values`.
fn quantile(values: &mut [f64], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    let place = share * last as f64;
    let (_, &mut below, above) = values.select_nth_unstable_by(place as usize, f64::total_cmp);
    below + place.fract() * (above.iter().copied().reduce(f64::min).unwrap_or(below) - below)
}
