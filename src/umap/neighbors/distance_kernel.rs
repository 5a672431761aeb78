//! What is summed over the columns of two points. Twin of `shaders/neighbors/distance_term.wgsl`.

use super::{Metric, MetricSpec};
use crate::linalg::sum_of_lanes;

const LANES: usize = 16;
/// Bounds a quotient whose denominator is zero.
const LARGEST_QUOTIENT: f32 = 1e6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DistanceKernel {
    /// Gives a lower bound of the squared distance, at half the cost of the direct form.
    DotProduct,
    SquaredDifference,
    AbsoluteDifference,
    LargestDifference,
    /// |x - y| to this power.
    PoweredDifference(f32),
    /// |x - y| / (|x| + |y|).
    RelativeDifference,
    Unequal,
    /// The sum of |x - y| over that of |x + y|.
    Quotient,
}

impl DistanceKernel {
    /// The direct form, between rows that `Space` has placed.
    pub fn of(gauge: MetricSpec) -> Self {
        match gauge.metric {
            Metric::Euclidean
            | Metric::Cosine
            | Metric::Correlation
            | Metric::Hellinger
            | Metric::Haversine => Self::SquaredDifference,
            // Precomputed distances are looked up, and never summed.
            Metric::Manhattan | Metric::Precomputed => Self::AbsoluteDifference,
            Metric::Chebyshev => Self::LargestDifference,
            Metric::Minkowski => Self::PoweredDifference(gauge.power),
            Metric::Canberra => Self::RelativeDifference,
            Metric::Hamming => Self::Unequal,
            Metric::BrayCurtis | Metric::Jaccard | Metric::Dice => Self::Quotient,
        }
    }

    /// `FORM` and `POWER_MILLIONTHS` in the shaders.
    pub fn numbers(self) -> [usize; 2] {
        match self {
            Self::DotProduct => [0, 0],
            Self::SquaredDifference => [1, 0],
            Self::AbsoluteDifference => [2, 0],
            Self::LargestDifference => [3, 0],
            Self::PoweredDifference(power) => [4, (f64::from(power) * 1e6).round() as usize],
            Self::RelativeDifference => [5, 0],
            Self::Unequal => [6, 0],
            Self::Quotient => [7, 0],
        }
    }

    /// For `DotProduct`, the squared distance that it bounds.
    #[inline(always)]
    pub fn direct(self, a: &[f32], b: &[f32]) -> f32 {
        // Tested first, since a jump for each pair would slow the search of a few columns.
        if matches!(self, Self::DotProduct | Self::SquaredDifference) {
            return sum(a, b, |a, b| (a - b) * (a - b));
        }
        match self {
            Self::LargestDifference => {
                // Magnitudes order as their bits do, and the maximum of integers vectorises.
                f32::from_bits(
                    a.iter().zip(b).fold(0, |largest: u32, (a, b)| largest.max((a - b).abs().to_bits())),
                )
            }
            // Products vectorise, and `powf` does not.
            Self::PoweredDifference(3.0) => sum(a, b, |a, b| (a - b).abs().powi(3)),
            Self::PoweredDifference(4.0) => sum(a, b, |a, b| (a - b).powi(4)),
            Self::PoweredDifference(power) => sum(a, b, |a, b| (a - b).abs().powf(power)),
            Self::RelativeDifference => {
                sum(a, b, |a, b| (a - b).abs() / (a.abs() + b.abs()).max(f32::MIN_POSITIVE))
            }
            Self::Unequal => sum(a, b, |a, b| f32::from(a != b)),
            Self::Quotient => {
                let differences = sum(a, b, |a, b| (a - b).abs());
                differences
                    / sum(a, b, |a, b| (a + b).abs())
                        .max(differences / LARGEST_QUOTIENT)
                        .max(f32::MIN_POSITIVE)
            }
            _ => sum(a, b, |a, b| (a - b).abs()),
        }
    }
}

/// In a fixed number of lanes, so that the result does not depend on the instruction set.
#[inline(always)]
fn sum(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let ((a_groups, a_rest), (b_groups, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sum = 0.0;
    if !a_groups.is_empty() {
        let mut lanes = [0.0; LANES];
        for (a, b) in a_groups.iter().zip(b_groups) {
            for lane in 0..LANES {
                lanes[lane] += term(a[lane], b[lane]);
            }
        }
        sum = sum_of_lanes(lanes);
    }
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        sum += term(a, b);
    }
    sum
}
