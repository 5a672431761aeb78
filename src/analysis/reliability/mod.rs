//! Where a map departs from its data. `docs/reliability.md` says how to read each result.

mod attribution;
mod cohesion;
mod map_scores;
mod map_tree;
mod point_scores;
mod tears;
#[cfg(test)]
mod tests;

pub use self::attribution::{Attribution, dominance_warning, drivers};
pub use self::cohesion::Cohesion;
pub use self::map_scores::MapScores;
pub use self::point_scores::{PointScore, sampling_note};
pub use self::tears::tears;

/// From the ranks in the data, from 1, of a row's nearest on the map: its term of scikit-learn's formula.
fn trust_of(ranks: impl ExactSizeIterator<Item = f64>, rows: usize) -> f64 {
    let (k, n) = (ranks.len() as f64, rows as f64);
    // k (2n - 3k - 1) / 2, where scikit-learn allows k. With fewer rows, not all k can be false.
    let false_ones = k.min(n - 1.0 - k);
    let worst = false_ones * (n - k - (false_ones + 1.0) / 2.0);
    let excess: f64 = ranks.map(|rank| (rank - k).max(0.0)).sum();
    if worst > 0.0 { (1.0 - excess / worst).max(0.0) } else { 1.0 }
}
