use super::*;
use crate::testing;
use crate::umap::Metric;

const K: usize = 6;

/// Searches afresh in f64, and weighs each row's distances in their order.
fn loss(data: &[f64], columns: usize, weights: &[f32], distance: Distance) -> f64 {
    let own_loss = |(own, weights): (&[f64], &[f32])| {
        let measure = |other: &[f64]| {
            let gaps = own.iter().zip(other).map(|(a, b)| a - b);
            if distance == Distance::Manhattan {
                gaps.map(f64::abs).sum()
            } else {
                gaps.map(|gap| gap * gap).sum::<f64>().sqrt()
            }
        };
        let mut distances: Vec<f64> = data.chunks(columns).map(measure).collect();
        distances.sort_by(f64::total_cmp);
        distances.iter().zip(weights).map(|(distance, &weight)| distance * f64::from(weight)).sum::<f64>()
    };
    data.chunks(columns).zip(weights.chunks(K)).map(own_loss).sum()
}

#[test]
fn gradients_match_finite_differences_through_the_search_with_copies_present() {
    let mut data = Matrix::noise(60, 5, 2);
    data.values_mut().copy_within(0..5, 5);
    data.values_mut().copy_within(0..5, 10);
    let (weights, exact) =
        (Matrix::noise(60, K, 3), Vec::from_iter(data.values().iter().map(|&value| f64::from(value))));
    for (metric, distance) in
        [(Metric::Euclidean, Distance::Euclidean), (Metric::Manhattan, Distance::Manhattan)]
    {
        for gpu in testing::back_ends() {
            let lists = testing::neighbors(&data, metric, K, gpu.as_ref()).by_row(K);
            let gradient = backward(&data, &lists, weights.values(), distance, gpu.as_ref()).unwrap();
            // Copies tie, so the loss has a slope only for moving them together.
            let moved_together = std::iter::once(0..3).chain((3..60).map(|row| row..row + 1));
            for (rows, column) in
                moved_together.flat_map(|rows| (0..5).map(move |column| (rows.clone(), column)))
            {
                let [above, below] = [1e-7, -1e-7].map(|step| {
                    let mut moved = exact.clone();
                    rows.clone().for_each(|row| moved[row * 5 + column] += step);
                    loss(&moved, 5, weights.values(), distance)
                });
                let (ours, expected) = (
                    rows.clone().map(|row| f64::from(gradient.row(row)[column])).sum::<f64>(),
                    (above - below) / 2e-7,
                );
                assert!((ours - expected).abs() < 1e-4, "{metric}, rows {rows:?}: {ours} against {expected}");
            }
        }
    }
}

#[test]
fn the_gpu_matches_the_cpu_with_copies_a_hub_and_short_lists() {
    let (mut data, gpu) = (Matrix::noise(3000, 7, 4), testing::gpu());
    data.values_mut().copy_within(0..7 * 500, 7 * 500);
    let mut indices = testing::neighbors(&data, Metric::Euclidean, K, None).by_row(K).indices;
    indices
        .chunks_mut(K)
        .enumerate()
        .for_each(|(row, list)| list[K - 1] = if row % 5 == 0 { NO_NEIGHBOR } else { 9 });
    for distance in [Distance::Euclidean, Distance::Manhattan] {
        let (lists, weights) = (measured(&data, K, indices.clone(), distance), Matrix::noise(3000, K, 5));
        assert!(gpu::fits(&gpu, &data, &Links::new(3000, &lists)));
        let [on_cpu, on_gpu, again] = [None, Some(&gpu), Some(&gpu)]
            .map(|gpu| backward(&data, &lists, weights.values(), distance, gpu).unwrap());
        assert!(
            on_gpu == again && on_cpu.values().iter().zip(on_gpu.values()).all(|(a, b)| (a - b).abs() < 1e-4)
        );
    }
}
