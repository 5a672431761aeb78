//! Maps numbers to positions on a colour ramp: linearly or logarithmically, with optional clipping of outliers.

use super::palette::Ramp;

/// The user's settings for colouring by a number.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ColourScaleOptions {
    /// The percentage of rows at each end that share the end's colour.
    pub clip_percent: f64,
    /// Whether the scale is logarithmic.
    pub log: bool,
    /// Whether to use a diverging ramp. Its centre is zero if the values lie on both sides of zero, and otherwise
    /// their median.
    pub diverging: bool,
}

/// A scale that is fitted to a field's values.
pub struct ColourScale {
    pub ramp: Ramp,
    /// The values at the ramp's start, middle and end.
    pub ticks: [f64; 3],
    /// Whether there are values beyond the start, and beyond the end.
    pub is_clipped: [bool; 2],
    transform: ScaleTransform,
    transformed_ticks: [f64; 3],
}

/// The function that is applied to values before they are spread evenly along the ramp.
#[derive(Clone, Copy)]
enum ScaleTransform {
    Linear,
    Log,
    /// A symmetric log, for data with zeros or negative values: about linear within this distance of zero,
    /// and logarithmic beyond it.
    SignedLog(f64),
}

impl ScaleTransform {
    fn apply(self, value: f64) -> f64 {
        match self {
            Self::Linear => value,
            Self::Log => value.ln(),
            Self::SignedLog(linear_width) => (value.abs() / linear_width).ln_1p().copysign(value),
        }
    }

    fn invert(self, transformed: f64) -> f64 {
        match self {
            Self::Linear => transformed,
            Self::Log => transformed.exp(),
            Self::SignedLog(linear_width) => {
                (transformed.abs().exp_m1() * linear_width).copysign(transformed)
            }
        }
    }
}

impl ColourScale {
    /// `None` if no value is finite.
    pub fn fit(mut values: Vec<f64>, options: ColourScaleOptions) -> Option<Self> {
        values.retain(|value| value.is_finite());
        let min = values.iter().copied().reduce(f64::min)?;
        let max = values.iter().copied().reduce(f64::max)?;
        let least_magnitude = values
            .iter()
            .map(|value| value.abs())
            .filter(|&magnitude| magnitude > 0.0)
            .fold(f64::MAX, f64::min);
        let last = values.len() - 1;
        let mut value_at_rank = |rank: usize| {
            let (_, value, _) = values.select_nth_unstable_by(rank, f64::total_cmp);
            *value
        };
        let clipped_count = (last as f64 * options.clip_percent.clamp(0.0, 49.0) / 100.0).round() as usize;
        let (low, high) = if clipped_count > 0 {
            (value_at_rank(clipped_count), value_at_rank(last - clipped_count))
        } else {
            (min, max)
        };
        // Do not clip if it leaves only one value, as it would leave only the zeros of a rarely expressed gene.
        let (low, high) = if low < high { (low, high) } else { (min, max) };
        let transform = if !options.log {
            ScaleTransform::Linear
        } else if min > 0.0 {
            ScaleTransform::Log
        } else {
            ScaleTransform::SignedLog(least_magnitude.max(1e-4 * max.max(-min)))
        };
        let ticks = if !options.diverging {
            [low, transform.invert(transform.apply(low).midpoint(transform.apply(high))), high]
        } else if low < 0.0 && high > 0.0 {
            [low.min(-high), 0.0, high.max(-low)]
        } else {
            [low, value_at_rank(last / 2), high]
        };
        Some(Self {
            ramp: if options.diverging { Ramp::Diverging } else { Ramp::Sequential },
            ticks,
            is_clipped: [min < ticks[0], max > ticks[2]],
            transform,
            transformed_ticks: ticks.map(|tick| transform.apply(tick)),
        })
    }

    /// The ticks, rounded to three significant digits of the smaller gap between them.
    /// A tick that would round to zero keeps its value.
    pub fn rounded_ticks(&self) -> [f64; 3] {
        let [low, middle, high] = self.ticks;
        let smaller_gap = (middle - low).min(high - middle);
        let factor = 10f64.powf(2.0 - smaller_gap.log10().floor());
        self.ticks.map(|tick| {
            let rounded = (tick * factor).round() / factor;
            if rounded.is_finite() && (rounded != 0.0 || tick == 0.0) { rounded } else { tick }
        })
    }

    /// The position of `value` on the ramp, from 0 to 1. The middle tick is at 0.5.
    pub fn fraction(&self, value: f64) -> f64 {
        let value = self.transform.apply(value);
        let [low, middle, high] = self.transformed_ticks;
        let half_length = if value < middle { middle - low } else { high - middle };
        let offset = (value - middle) / half_length;
        if offset.is_nan() { 0.5 } else { (0.5 + offset / 2.0).clamp(0.0, 1.0) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_log_and_diverging_put_values_where_the_ticks_say() {
        let fit = |values: &[f64], clip, log, diverging| {
            ColourScale::fit(values.into(), ColourScaleOptions { clip_percent: clip, log, diverging })
                .unwrap()
        };
        let with_an_outlier: Vec<f64> = (0..100).map(f64::from).chain([1e9, f64::NAN]).collect();
        let clipped = fit(&with_an_outlier, 1.0, false, false);
        assert_eq!(clipped.ticks, [1.0, 50.0, 99.0]);
        assert_eq!(clipped.is_clipped, [true; 2]);
        assert_eq!(clipped.fraction(1e9), 1.0);
        assert!((fit(&[1.0, 10_000.0], 0.0, true, false).fraction(10.0) - 0.25).abs() < 1e-12);
        assert!((fit(&[0.0, 1.0, 99.0], 0.0, true, false).ticks[1] - 9.0).abs() < 1e-12);
        assert_eq!(fit(&[-1.0, 4.0], 0.0, false, true).ticks, [-4.0, 0.0, 4.0]);
        assert_eq!(fit(&[1.0, 2.0, 10.0], 0.0, false, true).fraction(6.0), 0.75);
        assert_eq!(fit(&[vec![0.0; 99], vec![5.0]].concat(), 5.0, false, false).fraction(5.0), 1.0);
        assert_eq!(fit(&[0.0, 0.0], 0.0, true, false).fraction(0.0), 0.5);
    }
}
