//! The distance metrics, under umap-learn's names, and what each expects of the data.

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
    /// One minus the cosine of the angle between the rows. All-zero rows are at distance 0 from each other,
    /// and at 1 from all other rows.
    Cosine,
    /// Cosine distance after each row's mean is subtracted from it.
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
    /// The fraction of columns that differ.
    Hamming,
    /// Of the columns that are nonzero in at least one of the two rows, the fraction that are nonzero in only one.
    Jaccard,
    /// The Jaccard distance, but with the columns that are nonzero in both rows counted twice.
    Dice,
    /// The Hellinger distance between rows taken as probability distributions. No value may be negative.
    Hellinger,
    /// The angle between two points on a sphere, given as latitude and longitude in radians.
    Haversine,
    /// The data is itself a square matrix of distances.
    Precomputed,
}

impl Metric {
    /// What the values of the feature matrix mean to this metric.
    pub(crate) fn input(self) -> MetricInput {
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

    /// Rows this far apart are never neighbours, as with umap-learn's `disconnection_distance`. For a bounded
    /// metric it is the bound, less a margin for rounding.
    pub(crate) fn disconnection_distance(self) -> f32 {
        const ALMOST_ONE: f32 = 1.0 - 1e-6;
        match self {
            Self::Cosine | Self::Correlation => 2.0 * ALMOST_ONE,
            Self::Jaccard | Self::Dice | Self::Hellinger => ALMOST_ONE,
            Self::Precomputed => MetricInput::NO_DISTANCE,
            _ => f32::INFINITY,
        }
    }
}

/// A metric with its parameter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MetricSpec {
    pub metric: Metric,
    /// The Minkowski exponent p, and 0 for every other metric.
    pub power: f32,
}

impl MetricSpec {
    /// Minkowski with p = 1 becomes Manhattan, and with p = 2 Euclidean. Other metrics ignore `power`.
    pub fn new(metric: Metric, power: f64) -> Self {
        match (metric, power) {
            (Metric::Minkowski, 1.0) => Self::new(Metric::Manhattan, power),
            (Metric::Minkowski, 2.0) => Self::new(Metric::Euclidean, power),
            (Metric::Minkowski, _) => Self { metric, power: power as f32 },
            _ => Self { metric, power: 0.0 },
        }
    }

    /// Whether a distance can be attributed to single columns: the search computes it as a Euclidean or
    /// Manhattan distance between transformed rows that still have the data's columns.
    pub fn is_attributable_to_columns(self) -> bool {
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
