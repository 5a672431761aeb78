//! From numbers to places on a colour ramp.

use serde::{Deserialize, Serialize};

use super::palette::Ramp;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ColourScaleOptions {
    /// The percentage of rows at each end that share the end's colour.
    pub clip: f64,
    pub log: bool,
    /// Around zero if the values lie on both sides of it, and otherwise around their median.
    pub diverging: bool,
}

pub struct ColourScale {
    pub ramp: Ramp,
    /// The values at the ramp's start, middle and end.
    pub ticks: [f64; 3],
    /// Whether there are values beyond the start, and beyond the end.
    pub is_clipped: [bool; 2],
    warp: Warp,
    warped_ticks: [f64; 3],
}

#[derive(Clone, Copy)]
enum Warp {
    None,
    Log,
    /// For zeros and negative values: straight within this distance of zero, and logarithmic beyond.
    SignedLog(f64),
}

impl Warp {
    fn apply(self, value: f64) -> f64 {
        match self {
            Self::None => value,
            Self::Log => value.ln(),
            Self::SignedLog(unit) => (value.abs() / unit).ln_1p().copysign(value),
        }
    }

    fn undo(self, warped: f64) -> f64 {
        match self {
            Self::None => warped,
            Self::Log => warped.exp(),
            Self::SignedLog(unit) => (warped.abs().exp_m1() * unit).copysign(warped),
        }
    }
}

impl ColourScale {
    /// `None` if no value is finite.
    pub fn fit(mut values: Vec<f64>, choice: ColourScaleOptions) -> Option<Self> {
        values.retain(|value| value.is_finite());
        let (least, most) =
            values.iter().copied().reduce(f64::min).zip(values.iter().copied().reduce(f64::max))?;
        let smallest =
            values.iter().map(|value| value.abs()).filter(|&size| size > 0.0).fold(f64::MAX, f64::min);
        let last = values.len() - 1;
        let mut ranked = |rank: usize| *values.select_nth_unstable_by(rank, f64::total_cmp).1;
        let clipped = (last as f64 * choice.clip.clamp(0.0, 49.0) / 100.0).round() as usize;
        let ends = if clipped > 0 { (ranked(clipped), ranked(last - clipped)) } else { (least, most) };
        // Clipping a rare gene would leave nothing but its zeros.
        let (low, high) = if ends.0 < ends.1 { ends } else { (least, most) };
        let warp = match choice.log {
            false => Warp::None,
            true if least > 0.0 => Warp::Log,
            true => Warp::SignedLog(smallest.max(1e-4 * most.max(-least))),
        };
        let ticks = match choice.diverging {
            true if low < 0.0 && high > 0.0 => [low.min(-high), 0.0, high.max(-low)],
            true => [low, ranked(last / 2), high],
            false => [low, warp.undo(warp.apply(low).midpoint(warp.apply(high))), high],
        };
        Some(Self {
            ramp: if choice.diverging { Ramp::Diverging } else { Ramp::Rising },
            ticks,
            is_clipped: [least < ticks[0], most > ticks[2]],
            warp,
            warped_ticks: ticks.map(|tick| warp.apply(tick)),
        })
    }

    /// With three digits of the way to the next one.
    pub fn rounded_ticks(&self) -> [f64; 3] {
        let gaps = [self.ticks[1] - self.ticks[0], self.ticks[2] - self.ticks[1]];
        let digits = 10f64.powf(2.0 - gaps[0].min(gaps[1]).log10().floor());
        self.ticks.map(|tick| {
            Some((tick * digits).round() / digits)
                .filter(|rounded| rounded.is_finite() && (*rounded != 0.0 || tick == 0.0))
                .unwrap_or(tick)
        })
    }

    /// From 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        let (value, [low, middle, high]) = (self.warp.apply(value), self.warped_ticks);
        let reach = if value < middle { middle - low } else { high - middle };
        let offset = (value - middle) / reach;
        if offset.is_nan() { 0.5 } else { (0.5 + offset / 2.0).clamp(0.0, 1.0) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_log_and_diverging_put_values_where_the_ticks_say() {
        let fit = |values: &[f64], clip, log, diverging| {
            ColourScale::fit(values.into(), ColourScaleOptions { clip, log, diverging }).unwrap()
        };
        let with_a_stray: Vec<f64> = (0..100).map(f64::from).chain([1e9, f64::NAN]).collect();
        let clipped = fit(&with_a_stray, 1.0, false, false);
        assert_eq!(
            (clipped.ticks, clipped.is_clipped, clipped.share(1e9)),
            ([1.0, 50.0, 99.0], [true; 2], 1.0)
        );
        assert!((fit(&[1.0, 10_000.0], 0.0, true, false).share(10.0) - 0.25).abs() < 1e-12);
        assert!((fit(&[0.0, 1.0, 99.0], 0.0, true, false).ticks[1] - 9.0).abs() < 1e-12);
        assert_eq!(fit(&[-1.0, 4.0], 0.0, false, true).ticks, [-4.0, 0.0, 4.0]);
        assert_eq!(fit(&[1.0, 2.0, 10.0], 0.0, false, true).share(6.0), 0.75);
        assert_eq!(fit(&[vec![0.0; 99], vec![5.0]].concat(), 5.0, false, false).share(5.0), 1.0);
        assert_eq!(fit(&[0.0, 0.0], 0.0, true, false).share(0.0), 0.5);
    }
}
