//! Scores a map against its data by brute force, with none of the product's own code.

use std::hash::{BuildHasher, DefaultHasher};

use rayon::prelude::*;
use umapscope::Matrix;

const K: usize = 15;
const VOTERS: usize = 10;
const PAIRS: usize = 20_000;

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
    matrix.row(row).iter().zip(matrix.row(other)).map(|(a, b)| (a - b).powi(2)).sum()
}

/// Spearman's correlation between distances in the data and on the map, over a fixed sample of pairs.
fn rank_correlation(data: &Matrix, map: &Matrix) -> f64 {
    let row = |index: usize| {
        (std::hash::BuildHasherDefault::<DefaultHasher>::new().hash_one(index) % data.rows() as u64) as usize
    };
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

/// Squared Euclidean distances to every row, with the row's own as infinity.
fn squared_distances_from(matrix: &Matrix, row: usize) -> Vec<f32> {
    (0..matrix.rows())
        .map(|other| if other == row { f32::INFINITY } else { squared_distance(matrix, row, other) })
        .collect()
}

/// Scores the map from about `queries` evenly spaced rows, each compared with all rows.
pub fn score(data: &Matrix, map: &Matrix, labels: &[i64], queries: usize) -> Scores {
    let score_row = |row: usize| {
        let in_data = squared_distances_from(data, row);
        let on_map = squared_distances_from(map, row);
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
    let row_scores: Vec<RowScore> =
        (0..data.rows()).into_par_iter().step_by((data.rows() / queries).max(1)).map(score_row).collect();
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
