//! What a metric expects of the feature matrix, which decides how the features may be prepared.

/// What the values of the feature matrix mean to a metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetricInput {
    /// Only differences between rows count, so a large offset may be removed from a column.
    Differences,
    /// The direction of each row from the origin counts, so an offset may not be removed.
    Directions,
    /// Zeros and signs have a meaning, as in counts.
    Amounts,
    /// The two columns are a latitude and a longitude.
    Angles,
    /// The matrix holds distances, with a column for each row.
    Distances,
}

impl MetricInput {
    /// Stands in for a missing or infinite value in a matrix of distances.
    pub const NO_DISTANCE: f32 = f32::MAX;

    /// Whether scaling would change what the values mean, so that automatic scaling leaves them alone.
    pub fn needs_raw_values(self) -> bool {
        !matches!(self, Self::Differences | Self::Directions)
    }
}
