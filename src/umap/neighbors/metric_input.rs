//! What a metric asks of the features.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetricInput {
    /// Only differences count, so large offsets may be removed.
    Differences,
    Directions,
    /// Zeros and signs mean something, so `auto` scales nothing.
    Amounts,
    /// As `Amounts`: a latitude and a longitude.
    Angles,
    /// As `Amounts`: a column for each row.
    Distances,
}

impl MetricInput {
    /// Stands in for a missing or infinite distance.
    pub const NO_LINK: f32 = f32::MAX;

    pub fn is_unscaled(self) -> bool {
        !matches!(self, Self::Differences | Self::Directions)
    }
}
