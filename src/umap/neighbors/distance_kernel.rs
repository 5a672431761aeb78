//! The few functions that the search computes over the columns of two points. Each gives a reduced distance,
//! and `MetricSpace` maps every metric to one of them. The GPU's are in `shaders/neighbors/distance_term.wgsl`.

use super::{Metric, MetricSpec};
use crate::linalg::sum_of_lanes;

/// The number of partial sums in a distance.
pub const SIMD_LANES: usize = 16;
/// The value of `DistanceKernel::Quotient` where only its denominator is zero.
const LARGEST_QUOTIENT: f32 = 1e6;

/// How the columns of two points x and y are combined into a reduced distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DistanceKernel {
    /// |x|² + |y|² - 2xy: a lower bound of `SquaredDifference`, at half the cost. All the other kernels are
    /// called direct.
    DotProduct,
    /// The sum of (x - y)².
    SquaredDifference,
    /// The sum of |x - y|.
    AbsoluteDifference,
    /// The maximum of |x - y|.
    LargestDifference,
    /// The sum of |x - y| to this power.
    PoweredDifference(f32),
    /// The sum of |x - y| / (|x| + |y|).
    RelativeDifference,
    /// The number of columns that differ.
    Unequal,
    /// The sum of |x - y| divided by the sum of |x + y|.
    Quotient,
}

impl DistanceKernel {
    /// The direct kernel that computes a metric between rows that `MetricSpace` has transformed.
    pub fn for_metric(spec: MetricSpec) -> Self {
        match spec.metric {
            Metric::Euclidean
            | Metric::Cosine
            | Metric::Correlation
            | Metric::Hellinger
            | Metric::Haversine => Self::SquaredDifference,
            // Precomputed distances are looked up, and never summed.
            Metric::Manhattan | Metric::Precomputed => Self::AbsoluteDifference,
            Metric::Chebyshev => Self::LargestDifference,
            Metric::Minkowski => Self::PoweredDifference(spec.power),
            Metric::Canberra => Self::RelativeDifference,
            Metric::Hamming => Self::Unequal,
            Metric::BrayCurtis | Metric::Jaccard | Metric::Dice => Self::Quotient,
        }
    }

    /// The values of `DISTANCE_KERNEL` and `POWER_MILLIONTHS` in the shaders.
    pub fn shader_constants(self) -> [usize; 2] {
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

    /// The reduced distance between two points. `DotProduct` gives the squared distance that it bounds.
    #[inline(always)]
    pub fn direct_distance(self, a: &[f32], b: &[f32]) -> f32 {
        // The usual kernel is tested first: a jump table for each pair would slow a search of few columns.
        if matches!(self, Self::DotProduct | Self::SquaredDifference) {
            return sum(a, b, |a, b| (a - b) * (a - b));
        }
        match self {
            Self::LargestDifference => {
                // Magnitudes sort as their bits do, and the maximum of integers vectorises.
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

/// Sums `term` over the columns. The number of partial sums is fixed, so that the result does not depend on the instruction set.
#[inline(always)]
fn sum(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let (a_groups, a_rest) = a.as_chunks::<SIMD_LANES>();
    let (b_groups, b_rest) = b.as_chunks::<SIMD_LANES>();
    let mut sum = 0.0;
    if !a_groups.is_empty() {
        let mut lanes = [0.0; SIMD_LANES];
        for (a, b) in a_groups.iter().zip(b_groups) {
            for lane in 0..SIMD_LANES {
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
