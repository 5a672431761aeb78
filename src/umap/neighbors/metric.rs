//! The metrics, and what each asks of the data.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::umap::MetricInput;

/// How the distance between two rows is measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Metric {
    /// Straight-line distance.
    Euclidean,
    /// One minus the cosine of the angle. All-zero rows are at 0 from each other, and at 1 from the rest.
    Cosine,
    /// Cosine distance after each row's mean is taken off it.
    Correlation,
    /// The sum of absolute differences.
    Manhattan,
    /// The largest absolute difference.
    Chebyshev,
    /// The p-norm of the differences, with p from `Params::minkowski_p`.
    Minkowski,
    /// The sum of |x - y| / (|x| + |y|).
    Canberra,
    /// The sum of |x - y| over the sum of |x + y|.
    BrayCurtis,
    /// The share of columns that differ.
    Hamming,
    /// Of the columns that are not zero in either row, the share that are zero in one.
    Jaccard,
    /// As `Jaccard`, with the shared columns counted twice.
    Dice,
    /// Between rows taken as distributions. No value may be negative.
    Hellinger,
    /// The angle between two places on a sphere, given as latitude and longitude in radians.
    Haversine,
    /// The data is itself a square matrix of distances.
    Precomputed,
}

impl Metric {
    pub(crate) fn intake(self) -> MetricInput {
        match self {
            Self::Euclidean | Self::Manhattan | Self::Chebyshev | Self::Minkowski => MetricInput::Differences,
            Self::Cosine | Self::Correlation => MetricInput::Directions,
            Self::Canberra
            | Self::BrayCurtis
            | Self::Hamming
            | Self::Jaccard
            | Self::Dice
            | Self::Hellinger => MetricInput::Amounts,
            Self::Haversine => MetricInput::Angles,
            Self::Precomputed => MetricInput::Distances,
        }
    }

    /// Rows this far apart are never neighbours. For a bounded metric it is the bound, less rounding.
    pub(crate) fn disconnection_distance(self) -> f32 {
        const JUST_UNDER: f32 = 1.0 - 1e-6;
        match self {
            Self::Cosine | Self::Correlation => 2.0 * JUST_UNDER,
            Self::Jaccard | Self::Dice | Self::Hellinger => JUST_UNDER,
            Self::Precomputed => MetricInput::NO_LINK,
            _ => f32::INFINITY,
        }
    }
}

/// A metric with its exponent, which only Minkowski's has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MetricSpec {
    pub metric: Metric,
    pub power: f32,
}

impl MetricSpec {
    pub fn new(metric: Metric, power: f64) -> Self {
        match (metric, power) {
            (Metric::Minkowski, 1.0) => Self::new(Metric::Manhattan, power),
            (Metric::Minkowski, 2.0) => Self::new(Metric::Euclidean, power),
            (Metric::Minkowski, _) => Self { metric, power: power as f32 },
            _ => Self { metric, power: 0.0 },
        }
    }

    /// Whether it is Euclidean or Manhattan distance between rows that keep their columns.
    pub fn splits_by_column(self) -> bool {
        matches!(
            self.metric,
            Metric::Euclidean | Metric::Manhattan | Metric::Cosine | Metric::Correlation | Metric::Hellinger
        )
    }
}

impl From<Metric> for MetricSpec {
    fn from(metric: Metric) -> Self {
        Self::new(metric, 2.0)
    }
}
