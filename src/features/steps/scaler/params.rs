//! Fits and applies the imputation and scaling of one column.

use serde::Serialize;

use crate::features::Scale;
use crate::table::summary::Extent;

/// Turns a table's value into a feature: `(value - centre) * factor`, after imputing and perhaps a logarithm.
///
/// The fields are part of the JSON of `Feature`, and so of `embed --report`, which must not change.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct ScalingParams {
    /// Replaces a missing or infinite value, before any scaling.
    pub fill: f64,
    /// Whether sign(x) ln(1 + |x|) is taken before centring.
    pub log: bool,
    pub centre: f64,
    pub factor: f64,
}

impl ScalingParams {
    pub(super) const IDENTITY: Self = Self { fill: 0.0, log: false, centre: 0.0, factor: 1.0 };

    /// Fits on `values`, which must be finite. The fill value is their median.
    pub(super) fn fit(scale: Scale, mut values: Vec<f64>) -> Self {
        let median = quantile(&mut values, 0.5);
        let log = scale == Scale::Log;
        if log {
            for value in &mut values {
                *value = signed_log(*value);
            }
        }
        let extent = Extent::of(&values);
        let (centre, spread) = match scale {
            Scale::Auto | Scale::None => (0.0, 1.0),
            // A constant column gets a factor of 0.
            _ if extent.range() == 0.0 => (values.first().copied().unwrap_or(0.0), f64::INFINITY),
            Scale::MinMax => (extent.min, extent.range()),
            Scale::Standard | Scale::Log => mean_and_deviation(&values, extent),
            Scale::Robust => {
                let interquartile_range = quantile(&mut values, 0.75) - quantile(&mut values, 0.25);
                if interquartile_range == 0.0 {
                    // Most values are equal, so the standard deviation has to stand in.
                    let (_, deviation) = mean_and_deviation(&values, extent);
                    (median, deviation)
                } else {
                    (median, interquartile_range)
                }
            }
        };
        Self { fill: median, log, centre, factor: spread.recip() }
    }

    #[inline]
    pub(super) fn apply(&self, value: f64) -> f32 {
        let value = if value.is_finite() { value } else { self.fill };
        let value = if self.log { signed_log(value) } else { value };
        ((value - self.centre) * self.factor) as f32
    }

    /// Whether `apply` leaves every finite value as it is.
    pub(super) fn keeps_finite_values(&self) -> bool {
        !self.log && self.centre == 0.0 && self.factor == 1.0
    }
}

fn signed_log(value: f64) -> f64 {
    value.abs().ln_1p().copysign(value)
}

/// The mean and the population standard deviation. They are computed on the values scaled to 0..1, so that extreme
/// values neither overflow nor vanish when squared.
fn mean_and_deviation(values: &[f64], extent: Extent) -> (f64, f64) {
    let count = values.len() as f64;
    let range = extent.range();
    let scaled = || values.iter().map(|value| (value - extent.min) / range);
    let mean = scaled().sum::<f64>() / count;
    let variance = scaled().map(|value| (value - mean).powi(2)).sum::<f64>() / count;
    (extent.min + mean * range, variance.sqrt() * range)
}

/// The quantile `q`, interpolated linearly as by `numpy.quantile`, or 0 if there are no values. Reorders `values`.
fn quantile(values: &mut [f64], q: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    let position = q * last as f64;
    let (_, &mut below, larger) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    let above = larger.iter().copied().reduce(f64::min).unwrap_or(below);
    below + position.fract() * (above - below)
}
