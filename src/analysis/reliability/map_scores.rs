//! Three quality scores for a whole map. They use the same k whatever n_neighbors is, so that maps made with
//! different settings can be compared.

use super::kd_tree::KdTree;
use super::trustworthiness_term;
use crate::linalg::{Matrix, squared_distance};
use crate::umap::neighbors::DistanceIndex;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::random;

/// Up to this many rows, the neighbourhood of every row is scored.
const MAX_EXACT_ROWS: usize = 2000;
/// The number of rows whose neighbourhoods are scored in a larger map.
const SAMPLE_ROWS: usize = 1000;

/// How well a map keeps the local and the global structure of its data. For each score, 1 is best.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct MapScores {
    /// The number of neighbours scored: `MapScores::K`, unless there are too few rows.
    pub k: usize,
    /// scikit-learn's trustworthiness.
    pub trustworthiness: f64,
    /// The mean fraction of a row's k nearest neighbours on the map that are among its k nearest in the data.
    pub neighbors_kept: f64,
    /// Spearman's correlation of distances in the data and on the map, over a fixed sample of pairs.
    pub global: f64,
    /// How many rows `trustworthiness` and `neighbors_kept` are averaged over, if not all. Each sampled row is
    /// still ranked against all rows.
    pub sampled_rows: Option<usize>,
}

impl MapScores {
    /// The number of random pairs of rows behind the `global` score.
    pub const PAIRS: usize = 20_000;

    /// The number of neighbours behind the two local scores.
    pub const K: usize = 15;

    /// Scores `map` against the distances in `data`, which has the same rows.
    pub fn new(data: &DistanceIndex, map: &Matrix, monitor: &dyn Monitor) -> Result<Self> {
        let rows = data.rows();
        let k = Self::K.min((rows - 1) / 2).max(1);
        let scored_rows = random::sample(rows, if rows <= MAX_EXACT_ROWS { rows } else { SAMPLE_ROWS });
        let tree = KdTree::new(map);
        let mut scratch = Vec::new();
        let mut map_neighbors = Vec::new();
        for &row in &scored_rows {
            let nearest = tree.nearest(map.row(row as usize), Some(row), k, &mut scratch);
            map_neighbors.extend(nearest.map(|(neighbor, _)| neighbor));
        }
        let all_rows = Vec::from_iter(0..rows as u32);
        let progress = |done| monitor.progress(Stage::Check, done);
        // For each neighbour on the map, its rank in the data, from 0.
        let ranks = data.count_nearer(&scored_rows, &map_neighbors, &all_rows, &progress)?;
        let term =
            |ranks: &[u32]| trustworthiness_term(ranks.iter().map(|&rank| f64::from(rank) + 1.0), rows);
        let kept = ranks.iter().filter(|&&rank| (rank as usize) < k).count();
        Ok(Self {
            k,
            trustworthiness: ranks.chunks(k).map(term).sum::<f64>() / scored_rows.len() as f64,
            neighbors_kept: kept as f64 / ranks.len() as f64,
            global: distance_correlation(data, map),
            sampled_rows: (scored_rows.len() < rows).then_some(scored_rows.len()),
        })
    }

    /// What the scores mean for reading the map, in one sentence.
    #[cfg(feature = "gui")]
    pub fn verdict(&self) -> &'static str {
        match (self.trustworthiness, self.global) {
            (0.9.., 0.75..) => "Trust the groups, and roughly how far apart they are.",
            (0.9.., _) => "Trust the groups, but not how far apart they are.",
            (0.8.., _) => "Some rows that look close are not. Check a group first.",
            _ => "Many rows that look close are not. Do not trust this map.",
        }
    }

    /// The three scores on one line, with ≈ before each estimate.
    pub fn summary(&self) -> String {
        let sign = if self.sampled_rows.is_some() { "≈" } else { "" };
        format!(
            "trust {sign}{:.3}, kept {sign}{:.0}%, global ≈{:.2}",
            self.trustworthiness,
            100.0 * self.neighbors_kept,
            self.global
        )
    }
}

/// Spearman's correlation of distances in the data and on the map, over a fixed sample of pairs of rows.
fn distance_correlation(data: &DistanceIndex, map: &Matrix) -> f64 {
    let rows = data.rows() as u32;
    let distinct_rows = |index: u32| {
        let first = random::below(random::draw(1, index), rows);
        let offset = 1 + random::below(random::draw(2, index), rows - 1);
        [first, (first + offset) % rows]
    };
    let pairs: Vec<[u32; 2]> = (0..MapScores::PAIRS as u32).map(distinct_rows).collect();
    let map_distance = |&[a, b]: &[u32; 2]| squared_distance(map.row(a as usize), map.row(b as usize));
    let data_ranks = centred_ranks(data.pair_distances(&pairs));
    let map_ranks = centred_ranks(pairs.iter().map(map_distance).collect());
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let norms = (dot(&data_ranks, &data_ranks) * dot(&map_ranks, &map_ranks)).sqrt();
    dot(&data_ranks, &map_ranks) / norms.max(f64::MIN_POSITIVE)
}

/// Each value's rank, minus the mean of all ranks. Equal values share their average rank.
fn centred_ranks(values: Vec<f32>) -> Vec<f64> {
    let mut order = Vec::from_iter(0..values.len());
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    let mut ranks = vec![0.0; values.len()];
    let mut smaller_count = 0;
    for ties in order.chunk_by(|&a, &b| values[a] == values[b]) {
        for &index in ties {
            ranks[index] = (2 * smaller_count + ties.len()) as f64 / 2.0 - values.len() as f64 / 2.0;
        }
        smaller_count += ties.len();
    }
    ranks
}
