//! Checks of how faithful a map is to its data. `docs/reliability.md` says how to read each result.

mod attribution;
#[cfg(feature = "gui")]
mod cohesion;
mod kd_tree;
mod map_scores;
mod point_scores;
#[cfg(feature = "gui")]
mod tears;
#[cfg(test)]
mod tests;

#[cfg(feature = "gui")]
pub use self::attribution::Attribution;
#[cfg(feature = "gui")]
pub use self::attribution::attribute_distances;
pub use self::attribution::dominance_warning;
#[cfg(feature = "gui")]
pub use self::cohesion::Cohesion;
pub use self::map_scores::MapScores;
pub use self::point_scores::{PointScore, sampling_note};
#[cfg(feature = "gui")]
pub use self::tears::tears;

/// One point's term of scikit-learn's trustworthiness, whose mean over all `rows` points is the score.
///
/// `ranks` tells, for each of the point's k nearest neighbours on the map, its rank by distance from the point
/// in the data. The nearest has rank 1.
fn trustworthiness_term(ranks: impl ExactSizeIterator<Item = f64>, rows: usize) -> f64 {
    let k = ranks.len() as f64;
    let n = rows as f64;
    // For k < n / 2, which scikit-learn requires, the largest penalty is its k (2n - 3k - 1) / 2.
    // With fewer rows, not all k neighbours can be false.
    let max_false_neighbors = k.min(n - 1.0 - k);
    let max_penalty = max_false_neighbors * (n - k - (max_false_neighbors + 1.0) / 2.0);
    let penalty: f64 = ranks.map(|rank| (rank - k).max(0.0)).sum();
    if max_penalty > 0.0 { (1.0 - penalty / max_penalty).max(0.0) } else { 1.0 }
}
