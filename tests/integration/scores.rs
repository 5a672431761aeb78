//! Scores a map against its data by brute force, with none of the product's own code.

use std::hash::{BuildHasher, DefaultHasher};

use rayon::prelude::*;
use umapscope::Matrix;

const K: usize = 15;
const VOTERS: usize = 10;
const PAIRS: usize = 20_000;
/// This many rows are scored in one pass over the data, which would otherwise take most of the time.
const ROWS_PER_PASS: usize = 4;

#[derive(Debug)]
pub struct Scores {
    /// Trustworthiness at 15 neighbours.
    pub trust: f64,
    /// The share of a row's 15 nearest on the map that are among its 15 nearest in the data.
    pub recall: f64,
    /// How often a vote of the 10 nearest on the map gives a row's own label.
    pub label: f64,
    /// The rank correlation of distances in the data and on the map, over scattered pairs.
    pub global: f64,
}

/// How well one row's `K` nearest neighbours on the map match the data.
struct RowScore {
    /// The sum of how far their ranks in the data exceed `K`.
    excess_rank: usize,
    /// How many of them are among the `K` nearest in the data.
    kept: usize,
    is_vote_right: bool,
}

fn squared_distance(matrix: &Matrix, row: usize, other: usize) -> f32 {
    let (a_groups, a_rest) = matrix.row(row).as_chunks::<16>();
    let (b_groups, b_rest) = matrix.row(other).as_chunks::<16>();
    let mut lanes = [0.0; 16];
    for (a, b) in a_groups.iter().zip(b_groups) {
        for lane in 0..16 {
            lanes[lane] += (a[lane] - b[lane]).powi(2);
        }
    }
    let rest = a_rest.iter().zip(b_rest).map(|(a, b)| (a - b).powi(2));
    lanes[..16 * a_groups.len().min(1)].iter().copied().chain(rest).sum()
}

/// A fixed pseudo-random number below `bound`, for each `index`.
fn random_below(index: usize, bound: usize) -> usize {
    (std::hash::BuildHasherDefault::<DefaultHasher>::new().hash_one(index) % bound as u64) as usize
}

/// Spearman's correlation between distances in the data and on the map, over a fixed sample of pairs.
fn rank_correlation(data: &Matrix, map: &Matrix) -> f64 {
    let row = |index: usize| random_below(index, data.rows());
    let [in_data, on_map] = [data, map].map(|matrix| {
        let mut order: Vec<usize> = (0..PAIRS).collect();
        order.sort_by_cached_key(|pair| squared_distance(matrix, row(2 * pair), row(2 * pair + 1)).to_bits());
        let mut ranks = vec![0.0; PAIRS];
        for (rank, pair) in order.into_iter().enumerate() {
            ranks[pair] = rank as f64;
        }
        ranks
    });
    let squares: f64 = in_data.iter().zip(on_map).map(|(a, b)| (a - b).powi(2)).sum();
    1.0 - 6.0 * squares / ((PAIRS as f64).powi(3) - PAIRS as f64)
}

/// The squared Euclidean distances from each of `rows` to every row. A row's distance to itself is infinite.
fn squared_distances_from(matrix: &Matrix, rows: &[usize]) -> Vec<Vec<f32>> {
    let mut all = vec![vec![0.0; matrix.rows()]; rows.len()];
    for other in 0..matrix.rows() {
        for (distances, &row) in all.iter_mut().zip(rows) {
            distances[other] =
                if other == row { f32::INFINITY } else { squared_distance(matrix, row, other) };
        }
    }
    all
}

/// Scores the map from about `queries` rows, each compared with all rows.
pub fn score(data: &Matrix, map: &Matrix, labels: &[i64], queries: usize) -> Scores {
    let score_row = |(&row, in_data): (&usize, Vec<f32>)| {
        let on_map = &squared_distances_from(map, &[row])[0];
        let by_distance = |a: &usize, b: &usize| on_map[*a].total_cmp(&on_map[*b]);
        let mut near: Vec<usize> = (0..map.rows()).collect();
        near.select_nth_unstable_by(K, by_distance);
        near[..K].sort_by(by_distance);
        let ranks = near[..K]
            .iter()
            .map(|&near| 1 + in_data.iter().filter(|&&distance| distance < in_data[near]).count());
        let (excess, kept) = ranks.fold((0, 0), |(excess, kept), rank| {
            (excess + rank.saturating_sub(K), kept + usize::from(rank <= K))
        });
        let votes = || near[..VOTERS].iter().map(|&near| labels[near]);
        let winner = votes().max_by_key(|&label| (votes().filter(|&vote| vote == label).count(), -label));
        RowScore { excess_rank: excess, kept, is_vote_right: winner == Some(labels[row]) }
    };
    // One random row is taken from each interval. Evenly spaced rows could follow a pattern in the data.
    let interval = (data.rows() / queries).max(1);
    let rows = Vec::from_iter(
        (0..data.rows() / interval).map(|index| index * interval + random_below(index, interval)),
    );
    let score_rows =
        |rows: &[usize]| Vec::from_iter(rows.iter().zip(squared_distances_from(data, rows)).map(score_row));
    let row_scores: Vec<RowScore> = rows.par_chunks(ROWS_PER_PASS).flat_map_iter(score_rows).collect();
    let mean = |count: fn(&RowScore) -> usize| {
        row_scores.iter().map(|row| count(row) as f64).sum::<f64>() / row_scores.len() as f64
    };
    Scores {
        trust: 1.0 - 2.0 * mean(|row| row.excess_rank) / (K * (2 * data.rows() - 3 * K - 1)) as f64,
        recall: mean(|row| row.kept) / K as f64,
        label: mean(|row| row.is_vote_right.into()),
        global: rank_correlation(data, map),
    }
}
