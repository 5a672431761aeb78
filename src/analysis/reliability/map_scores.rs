//! Three numbers for a whole map. They use one k whatever n_neighbors is, so that settings can be compared.

use super::map_tree::MapTree;
use super::trust_of;
use crate::linalg::{Matrix, squared_distance};
use crate::umap::neighbors::DistanceIndex;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::random;

/// Up to here all rows are judged, and beyond it half as many.
const ALL_ROWS: usize = 2000;

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct MapScores {
    /// `Scores::K`, unless there are too few rows.
    pub k: usize,
    pub trustworthiness: f64,
    pub neighbors_kept: f64,
    /// Spearman's correlation of distances in the data and on the map, over a fixed sample of pairs.
    pub global: f64,
    /// How many rows the first two are the mean of, if not all. Each is ranked against all rows.
    pub sampled_rows: Option<usize>,
}

impl MapScores {
    pub const PAIRS: usize = 20_000;

    pub const K: usize = 15;

    pub fn new(ruler: &DistanceIndex, map: &Matrix, monitor: &dyn Monitor) -> Result<Self> {
        let (count, k) = (ruler.rows(), Self::K.min((ruler.rows() - 1) / 2).max(1));
        let (tree, judged, mut scratch) = (
            MapTree::new(map),
            random::sample(count, if count <= ALL_ROWS { count } else { ALL_ROWS / 2 }),
            Vec::new(),
        );
        let mut targets = Vec::new();
        for &row in &judged {
            targets.extend(
                tree.nearest(map.row(row as usize), Some(row), k, &mut scratch).map(|(other, _)| other),
            );
        }
        let all = Vec::from_iter(0..count as u32);
        let nearer =
            ruler.count_nearer(&judged, &targets, &all, &|done| monitor.progress(Stage::Check, done))?;
        let trust = |nearer: &[u32]| trust_of(nearer.iter().map(|&nearer| f64::from(nearer) + 1.0), count);

        let pair = |index: u32| {
            let first = random::below(random::draw(1, index), count as u32);
            [first, (first + 1 + random::below(random::draw(2, index), count as u32 - 1)) % count as u32]
        };
        let pairs: Vec<[u32; 2]> = (0..Self::PAIRS as u32).map(pair).collect();
        let on_map = |pair: &[u32; 2]| squared_distance(map.row(pair[0] as usize), map.row(pair[1] as usize));
        let [in_data, on_map] =
            [ruler.between(&pairs), pairs.iter().map(on_map).collect()].map(centred_ranks);
        let product = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        Ok(Self {
            k,
            trustworthiness: nearer.chunks(k).map(trust).sum::<f64>() / judged.len() as f64,
            neighbors_kept: nearer.iter().filter(|&&nearer| (nearer as usize) < k).count() as f64
                / nearer.len() as f64,
            global: product(&in_data, &on_map)
                / (product(&in_data, &in_data) * product(&on_map, &on_map)).sqrt().max(f64::MIN_POSITIVE),
            sampled_rows: (judged.len() < count).then_some(judged.len()),
        })
    }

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

/// Equal values share their mean rank.
fn centred_ranks(values: Vec<f32>) -> Vec<f64> {
    let (mut order, mut ranks, mut first) = (Vec::from_iter(0..values.len()), vec![0.0; values.len()], 0);
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    for equal in order.chunk_by(|&a, &b| values[a] == values[b]) {
        equal.iter().for_each(|&index| {
            ranks[index] = (2 * first + equal.len()) as f64 / 2.0 - values.len() as f64 / 2.0
        });
        first += equal.len();
    }
    ranks
}
