//! Checks the backward pass against finite differences, and the GPU against the CPU.

use super::*;
use crate::testing;
use crate::umap::Metric;

const K: usize = 6;

/// The weighted sum of each row's `K` smallest distances, by a brute-force search in f64.
fn loss(data: &[f64], columns: usize, weights: &[f32], metric: DifferentiableMetric) -> f64 {
    let row_loss = |(row, weights): (&[f64], &[f32])| {
        let distance_to = |other: &[f64]| {
            let differences = row.iter().zip(other).map(|(a, b)| a - b);
            match metric {
                DifferentiableMetric::Manhattan => differences.map(f64::abs).sum(),
                DifferentiableMetric::Euclidean => {
                    differences.map(|difference| difference * difference).sum::<f64>().sqrt()
                }
            }
        };
        let mut distances: Vec<f64> = data.chunks(columns).map(distance_to).collect();
        distances.sort_by(f64::total_cmp);
        distances.iter().zip(weights).map(|(distance, &weight)| distance * f64::from(weight)).sum::<f64>()
    };
    data.chunks(columns).zip(weights.chunks(K)).map(row_loss).sum()
}

#[test]
fn gradients_match_finite_differences_on_data_with_duplicates() {
    const ROWS: usize = 60;
    const COLUMNS: usize = 5;
    // Rows 1 and 2 are duplicates of row 0.
    let mut data = Matrix::noise(ROWS, COLUMNS, 2);
    data.values_mut().copy_within(0..COLUMNS, COLUMNS);
    data.values_mut().copy_within(0..COLUMNS, 2 * COLUMNS);
    let data_f64: Vec<f64> = data.values().iter().map(|&value| f64::from(value)).collect();
    let weights = Matrix::noise(ROWS, K, 3);
    for (search_metric, metric) in [
        (Metric::Euclidean, DifferentiableMetric::Euclidean),
        (Metric::Manhattan, DifferentiableMetric::Manhattan),
    ] {
        for gpu in testing::backends() {
            let lists = testing::neighbors(&data, search_metric, K, gpu.as_ref()).by_row(K);
            let gradient = backward(&data, &lists, weights.values(), metric, gpu.as_ref()).unwrap();
            // Duplicates tie, so the loss is differentiable only if they move together.
            let row_groups = std::iter::once(0..3).chain((3..ROWS).map(|row| row..row + 1));
            for rows in row_groups {
                for column in 0..COLUMNS {
                    let [above, below] = [1e-7, -1e-7].map(|step| {
                        let mut moved = data_f64.clone();
                        for row in rows.clone() {
                            moved[row * COLUMNS + column] += step;
                        }
                        loss(&moved, COLUMNS, weights.values(), metric)
                    });
                    let expected = (above - below) / 2e-7;
                    let actual: f64 = rows.clone().map(|row| f64::from(gradient.row(row)[column])).sum();
                    assert!(
                        (actual - expected).abs() < 1e-4,
                        "{search_metric}, rows {rows:?}: {actual} against {expected}"
                    );
                }
            }
        }
    }
}

#[test]
fn the_gpu_matches_the_cpu_with_duplicates_a_hub_and_short_lists() {
    let gpu = testing::gpu();
    let mut data = Matrix::noise(3000, 7, 4);
    data.values_mut().copy_within(0..7 * 500, 7 * 500);
    let mut indices = testing::neighbors(&data, Metric::Euclidean, K, None).by_row(K).indices;
    // Every fifth list is short, and all the others end with row 9.
    for (row, list) in indices.chunks_mut(K).enumerate() {
        list[K - 1] = if row % 5 == 0 { NO_NEIGHBOR } else { 9 };
    }
    let weights = Matrix::noise(3000, K, 5);
    for metric in [DifferentiableMetric::Euclidean, DifferentiableMetric::Manhattan] {
        let lists = forward(&data, K, indices.clone(), metric);
        assert!(gpu::fits(&gpu, &data, &PairsByRow::new(3000, &lists)));
        let [on_cpu, on_gpu, on_gpu_again] = [None, Some(&gpu), Some(&gpu)]
            .map(|gpu| backward(&data, &lists, weights.values(), metric, gpu).unwrap());
        assert_eq!(on_gpu, on_gpu_again);
        assert!(on_cpu.values().iter().zip(on_gpu.values()).all(|(a, b)| (a - b).abs() < 1e-4));
    }
}
