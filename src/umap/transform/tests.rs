//! Checks where new rows land, and that the CPU and the GPU agree.

use super::*;
use crate::linalg::squared_distance;
use crate::testing::{self, LossRecorder};
use crate::umap::{FitPlan, Metric, Pipeline};
use crate::util::choice::Choice;
use crate::util::progress::Warnings;

const TRAINING_ROWS: usize = 300;

/// The training rows and the new rows. Row `i` of either is in group `i % 3`.
fn groups(metric: Metric, new_rows: usize) -> [Matrix; 2] {
    let mut all = Matrix::noise(TRAINING_ROWS + new_rows, 21, 1);
    for (index, value) in all.values_mut().iter_mut().enumerate() {
        *value = if index % 21 % 3 == index / 21 % 3 {
            (2.0 * *value + 2.2).round() * 0.3 + 0.01 * value.max(0.0)
        } else {
            value.max(0.5) - 0.5
        };
    }
    let mut all = testing::valid_for_metric(metric, all);
    if metric == Metric::Precomputed {
        all = all.leading_columns(TRAINING_ROWS);
    }
    [0..TRAINING_ROWS, TRAINING_ROWS..TRAINING_ROWS + new_rows]
        .map(|rows| all.select_rows(&Vec::from_iter(rows.start as u32..rows.end as u32)))
}

/// Fits a map of `data` on the CPU, and passes it to `work`.
fn with_map<T>(data: &Matrix, params: Params, work: impl FnOnce(TrainedMap<'_>) -> T) -> T {
    let plan = FitPlan { params, ..FitPlan::default() };
    let fit = Pipeline::new(data, None)
        .fit(&plan, &mut LossRecorder::every(usize::MAX), &Warnings::default())
        .unwrap();
    work(TrainedMap {
        data,
        map: &fit.map,
        params: &plan.params,
        network: fit.network.as_deref(),
        has_unit_rows: false,
    })
}

#[test]
fn a_position_depends_on_no_other_new_row_and_a_duplicate_lands_on_its_original() {
    let brief = Params { n_epochs: Some(30), minkowski_p: 2.5, ..Params::default() };
    let parametric =
        Params { parametric: true, n_epochs: Some(3), hidden_sizes: vec![20], ..Params::default() };
    for params in Metric::ALL.iter().map(|&metric| Params { metric, ..brief.clone() }).chain([parametric]) {
        let [data, mut new] = groups(params.metric, 140);
        new.row_mut(5).copy_from_slice(data.row(77));
        // A huge row and a zero row would change the search's scale or columns, if those depended on the batch.
        new.row_mut(8).iter_mut().for_each(|value| *value = 1e9 * value.abs() + 1e9);
        new.row_mut(9).fill(0.0);
        with_map(&data, params, |trained| {
            for gpu in testing::backends() {
                let place = |rows: &Matrix| trained.place(rows, gpu.as_ref(), &Warnings::default()).unwrap();
                let all = place(&new);
                let case = format!("{}, GPU {}", trained.params.metric, gpu.is_some());
                assert_eq!(all.positions.row(5), trained.map.row(77), "{case}");
                assert!(!all.is_far[5], "{case}");
                assert!(all.positions.largest_magnitude().is_finite(), "{case}");
                for rows in [vec![131], vec![40, 5, 3, 40]] {
                    let is_far: Vec<bool> = rows.iter().map(|&row| all.is_far[row as usize]).collect();
                    let lists: Vec<_> = all.neighbors.indices.chunks(all.neighbors.k).collect();
                    let neighbors: Vec<u32> =
                        rows.iter().flat_map(|&row| lists[row as usize]).copied().collect();
                    let alone = place(&new.select_rows(&rows));
                    assert_eq!(alone.positions, all.positions.select_rows(&rows), "{case}");
                    assert_eq!(alone.is_far, is_far, "{case}");
                    assert_eq!(alone.neighbors.indices, neighbors, "{case}");
                }
            }
        });
    }
}

#[test]
fn new_rows_land_in_their_group_and_only_the_outlier_is_far() {
    let [data, mut new] = groups(Metric::Euclidean, 90);
    new.row_mut(30).fill(2.0);
    for n_components in [1, 2, 5] {
        with_map(&data, Params { n_components, ..Params::default() }, |trained| {
            for gpu in testing::backends() {
                let placed = trained.place(&new, gpu.as_ref(), &Warnings::default()).unwrap();
                for row in 0..90 {
                    let distance = |other: &usize| {
                        squared_distance(placed.positions.row(row), trained.map.row(*other)).to_bits()
                    };
                    let is_outlier = row == 30;
                    assert_eq!(placed.is_far[row], is_outlier, "row {row}");
                    if !is_outlier {
                        let nearest = (0..TRAINING_ROWS).min_by_key(distance).unwrap();
                        assert_eq!(nearest % 3, row % 3, "row {row}");
                    }
                }
            }
        });
    }
}

#[test]
fn the_gpu_agrees_with_the_cpu_and_chunking_changes_no_bit() {
    let [data, new] = groups(Metric::Euclidean, 600);
    with_map(&data, Params::default(), |trained| {
        // The descent is chaotic, so the CPU and the GPU are compared over a few epochs at a low learning rate.
        let place = |n_epochs, gpu: Option<Gpu>| {
            let params = Params { n_epochs: Some(n_epochs), learning_rate: 0.02, ..Params::default() };
            TrainedMap { params: &params, ..trained }
                .place(&new, gpu.as_ref(), &Warnings::default())
                .unwrap()
                .positions
        };
        let start = place(0, None);
        let on_cpu = place(15, None);
        let on_gpu = place(15, Some(testing::gpu()));
        let distance = |a: &Matrix, b: &Matrix| {
            a.values().iter().zip(b.values()).map(|(a, b)| (a - b).abs()).sum::<f32>()
        };
        assert!(distance(&on_cpu, &on_gpu) < 0.01 * distance(&on_cpu, &start));
        assert_eq!(place(15, Some(testing::gpu().with_memory_budget(400_000))), on_gpu);
    });
}
