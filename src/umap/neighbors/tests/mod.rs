//! Checks the neighbour search, on the CPU and with each GPU kernel, against a search in f64 and against SciPy.

mod approximate;

use std::collections::HashSet;

use rayon::prelude::*;

use super::*;
use crate::testing;
use crate::util::choice::Choice;
use crate::util::progress::Warnings;

/// The distance by its definition, in f64.
fn true_distance(metric: Metric, a: &[f32], b: &[f32]) -> f64 {
    let to_f64 = |row: &[f32]| {
        let mean = if metric == Metric::Correlation {
            row.iter().map(|&v| f64::from(v)).sum::<f64>() / row.len() as f64
        } else {
            0.0
        };
        row.iter().map(|&value| f64::from(value) - mean).collect::<Vec<_>>()
    };
    let (a, b) = (to_f64(a), to_f64(b));
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let differences = a.iter().zip(&b).map(|(a, b)| a - b);
    match metric {
        Metric::Euclidean => differences.map(|d| d * d).sum::<f64>().sqrt(),
        Metric::Manhattan => differences.map(f64::abs).sum(),
        Metric::Cosine | Metric::Correlation => match (dot(&a, &a), dot(&b, &b)) {
            (0.0, 0.0) => 0.0,
            (0.0, _) | (_, 0.0) => 1.0,
            (aa, bb) => (1.0 - dot(&a, &b) / (aa * bb).sqrt()).max(0.0),
        },
        _ => unreachable!("the other metrics are compared with SciPy's"),
    }
}

/// Each way to run a search, with a name: on the CPU, with each variant of the GPU kernels, and with buffers so
/// small that data of `columns` columns, or lists for `k` neighbours, need several.
fn back_ends(columns: usize, k: usize) -> Vec<(&'static str, Option<Gpu>)> {
    let mut f32_only = testing::gpu();
    f32_only.limits.cooperative_matrices = false;
    let mut small = testing::gpu();
    let point_bytes = 4 * (columns + 1).next_multiple_of(16);
    let shortlist_bytes = 8 * (k + k / 8 + 8);
    small.limits.binding_bytes = 128 * point_bytes.max(shortlist_bytes);
    let mut all = vec![("cpu", None), ("f32", Some(f32_only)), ("small bindings", Some(small))];
    if testing::gpu().limits.cooperative_matrices {
        all.push(("cooperative matrices", Some(testing::gpu())));
    }
    all
}

/// Asserts that, at each rank, every back end lists a row at the distance that a search in f64 finds there.
fn assert_exact(queries: &Matrix, references: &Matrix, metric: Metric, k: usize) {
    // Each query's true distances: by reference row, and sorted.
    let truth: Vec<(Vec<f64>, Vec<f64>)> = (0..queries.rows())
        .into_par_iter()
        .map(|query| {
            let by_row: Vec<_> = (0..references.rows())
                .map(|row| true_distance(metric, queries.row(query), references.row(row)))
                .collect();
            let mut sorted = by_row.clone();
            sorted.sort_by(f64::total_cmp);
            (by_row, sorted)
        })
        .collect();
    for (name, gpu) in back_ends(queries.columns(), k) {
        let query_order = Permutation::new(random::shuffled(queries.rows()));
        let reference_rows = random::shuffled(references.rows());
        let space = MetricSpace::new(metric.into(), queries, references, &reference_rows).unwrap();
        let query_points = PointSet { space: &space, matrix: queries, rows: &query_order.rows };
        let reference_points = PointSet { space: &space, matrix: references, rows: &reference_rows };
        let lists = exact_search(query_points, reference_points, k, gpu.as_ref(), &|_| Ok(())).unwrap().lists;
        let found = RowLists::new(&lists, &query_order.vertices, &reference_rows, space.conversion(), k);
        for (query, (by_row, sorted)) in truth.iter().enumerate() {
            let case = format!("{name}, {metric}, {queries:?} in {references:?}, k {k}, query {query}");
            let indices = &found.indices[query * k..][..k];
            let distances = &found.distances[query * k..][..k];
            let length = k.min(references.rows());
            assert_eq!(indices[..length].iter().collect::<HashSet<_>>().len(), length, "{case}");
            assert!(indices[length..].iter().all(|&index| index == NO_NEIGHBOR), "{case}");
            for rank in 0..length {
                let expected = sorted[rank];
                let normalisation_error = match metric {
                    Metric::Euclidean | Metric::Manhattan => 0.0,
                    _ => 2e-7 * expected.sqrt() + 1e-14,
                };
                let tolerance = 3e-6 * expected + normalisation_error;
                assert!(
                    (by_row[indices[rank] as usize] - expected).abs() <= tolerance,
                    "{case}: wrong row at rank {rank}"
                );
                assert!(
                    (f64::from(distances[rank]) - expected).abs() <= tolerance,
                    "{case}: wrong distance at rank {rank}"
                );
            }
        }
    }
}

/// Asserts that searching the rows of `data` among themselves is exact.
fn assert_exact_among(data: &Matrix, metric: Metric, k: usize) {
    assert_exact(data, data, metric, k);
}

/// A copy of `data` with each value replaced by `change(row, value)`.
fn mapped(data: &Matrix, change: impl Fn(usize, f32) -> f32) -> Matrix {
    let values =
        data.values().iter().enumerate().map(|(index, &value)| change(index / data.columns(), value));
    Matrix::from_values(data.columns(), values.collect())
}

#[test]
fn the_search_is_exact_for_row_counts_around_each_tile_size() {
    // GPU tiles hold 128 rows, CPU blocks 256 and CPU tiles 512; small bindings hold one or two tiles.
    for rows in [1, 2, 15, 16, 17, 127, 128, 129, 255, 256, 257, 511, 512, 513] {
        assert_exact_among(&Matrix::noise(rows, 20, 1), Metric::Euclidean, 5);
    }
}

#[test]
fn the_search_is_exact_for_column_counts_around_each_vector_width() {
    for columns in [1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 130] {
        assert_exact_among(&Matrix::noise(140, columns, 2), Metric::Euclidean, 6);
    }
}

#[test]
fn the_search_is_exact_for_k_around_each_segment_and_queue_size() {
    // With 4 columns a list is k long; with 20 it is a shortlist, with at least 8 more entries.
    for k in [1, 2, 7, 8, 9, 15, 16, 17, 23, 24, 25, 31, 32, 33, 63, 64, 65, 127, 128, 129] {
        assert_exact_among(&Matrix::noise(200, 4, 3), Metric::Euclidean, k);
        assert_exact_among(&Matrix::noise(200, 20, 3), Metric::Euclidean, k);
    }
}

#[test]
fn the_search_is_exact_for_long_lists() {
    for k in [255, 256, 257, crate::umap::params::MAX_NEIGHBORS] {
        assert_exact(&Matrix::noise(130, 20, 4), &Matrix::noise(1100, 20, 5), Metric::Euclidean, k);
    }
}

#[test]
fn the_symmetric_scan_is_exact_over_several_rounds() {
    // 1650 and 1700 rows are 13 and 14 tiles. With an even number, the last offset would pair tiles twice.
    for (rows, k) in [(1650, 15), (1700, 15), (700, 100)] {
        assert_exact_among(&Matrix::noise(rows, 70, 15), Metric::Euclidean, k);
    }
}

#[test]
fn the_search_is_exact_over_many_stripes_and_several_batches_of_queries() {
    assert_exact(&Matrix::noise(3, 24, 6), &Matrix::noise(9000, 24, 7), Metric::Euclidean, 15);
    assert_exact(&Matrix::noise(4200, 24, 6), &Matrix::noise(300, 24, 7), Metric::Euclidean, 15);
}

#[test]
fn the_search_is_exact_with_zero_and_constant_rows() {
    for metric in [Metric::Euclidean, Metric::Cosine, Metric::Correlation, Metric::Manhattan] {
        for columns in [5, 16, 40] {
            let data = Matrix::noise(300, columns, 8);
            assert_exact_among(&data, metric, 15);
            assert_exact_among(
                &mapped(&data, |row, value| [0.0, 2.5].get(row % 40).copied().unwrap_or(value)),
                metric,
                15,
            );
        }
    }
}

#[test]
fn distances_match_scipy_or_umap_learn_up_to_the_disconnection_distance() {
    #[derive(serde::Deserialize)]
    struct MetricCase {
        metric: Metric,
        power: f64,
        data: Vec<Vec<f32>>,
        distances: Vec<Vec<f32>>,
    }
    let cases: Vec<MetricCase> = testing::variants_fixture("metrics");
    assert_eq!(cases.len(), 14);
    // Other tests compare the first four with `true_distance`, and precomputed distances with their matrix.
    let tested_elsewhere =
        [Metric::Euclidean, Metric::Manhattan, Metric::Cosine, Metric::Correlation, Metric::Precomputed];
    for metric in Metric::ALL.iter().filter(|metric| !tested_elsewhere.contains(metric)) {
        let has_case = cases.iter().any(|case| case.metric == *metric);
        assert!(has_case, "add {metric} to tests/fixtures/make_variants.py");
    }
    for MetricCase { metric, power, data, distances } in cases {
        let rows = data.len();
        let data = Matrix::from_values(data[0].len(), data.concat());
        let disconnects = matches!(metric, Metric::Jaccard | Metric::Dice | Metric::Hellinger);
        for (name, gpu) in back_ends(data.columns(), rows) {
            let found =
                testing::neighbors(&data, MetricSpec::new(metric, power), rows, gpu.as_ref()).by_row(rows);
            for (row, other) in (0..rows).flat_map(|row| (0..rows).map(move |other| (row, other))) {
                let case = format!("{name}, {metric} {power}: {row} to {other}");
                let expected = distances[row][other];
                let rank =
                    found.indices[row * rows..][..rows].iter().position(|&index| index as usize == other);
                assert_eq!(rank.is_none(), disconnects && expected == 1.0, "{case} should be {expected}");
                if let Some(rank) = rank {
                    let actual = found.distances[row * rows + rank];
                    assert!(
                        (actual - expected).abs() <= 2e-5 * expected + 2e-7,
                        "{case} is {actual}, not {expected}"
                    );
                }
            }
        }
    }
}

#[test]
fn the_gpu_and_the_approximate_search_find_the_nearest_rows_under_every_metric() {
    let sheet =
        mapped(&testing::curved_manifold(1100, 20), |_, value| (3.0 * value).round().max(0.0) * value);
    for &metric in Metric::ALL {
        let spec = MetricSpec::new(metric, 3.0);
        let data = testing::valid_for_metric(metric, sheet.clone());
        let truth = testing::neighbors(&data, spec, 10, None).by_row(10).distances;
        for (knn, gpu, min_recall) in
            [(Knn::Exact, Some(testing::gpu()), 1.0), (Knn::Approximate, None, 0.95)]
        {
            let search = Search { metric_spec: spec, knn, k: 10 };
            let found =
                search.run(&data, 10, gpu.as_ref(), &Warnings::default()).unwrap().neighbors.by_row(10);
            let is_hit = |&(index, &distance): &(usize, &f32)| {
                let kth_distance = truth[index / 10 * 10 + 9];
                distance <= 1.0001 * kth_distance && distance >= 0.9999 * truth[index]
            };
            let recall = found.distances.iter().enumerate().filter(is_hit).count() as f32 / 11_000.0;
            assert!(recall >= min_recall, "{metric}, {knn}: {recall}");
        }
    }
}

#[test]
fn the_search_is_exact_where_dot_products_lose_precision() {
    let data = Matrix::noise(300, 24, 9);
    let far_on_either_side = mapped(&data, |row, value| value + if row % 2 == 0 { 1e5 } else { -1e5 });
    let one_outlier = mapped(&data, |row, value| if row == 7 { 1e25 } else { value });
    let tied = mapped(&data, |_, value| f32::from(value > 0.7));
    let tiny = mapped(&data, |_, value| value * 1e-20);
    let huge = mapped(&data, |_, value| value * 1e30);
    for data in [far_on_either_side, one_outlier, tied, tiny, huge] {
        assert_exact_among(&data, Metric::Euclidean, 10);
    }
}

#[test]
fn truncating_a_search_for_a_large_k_gives_the_search_for_a_small_k() {
    // Tenths are not exact in binary, so these ties differ by rounding alone.
    let data = mapped(&Matrix::noise(400, 24, 10), |row, value| {
        (value * 1.5).round() * 0.1 + (row % 2) as f32 * 100.0
    });
    for (name, gpu) in back_ends(24, 60) {
        let search = |k| testing::neighbors(&data, Metric::Euclidean, k, gpu.as_ref());
        assert_eq!(search(60).by_row(9), search(9).by_row(9), "{name}");
    }
}

#[test]
fn duplicates_list_themselves_first_and_share_a_representative() {
    let data = mapped(&Matrix::noise(200, 20, 11), |row, value| if row < 50 { 0.5 } else { value });
    for (name, gpu) in back_ends(20, 10) {
        let neighbors = testing::neighbors(&data, Metric::Euclidean, 10, gpu.as_ref());
        let found = neighbors.by_row(10);
        for (list, row) in found.indices.chunks(10).zip(0..) {
            assert_eq!(list[0], row, "{name}");
            assert!(!list[1..].contains(&row), "{name}: row {row} lists itself twice");
        }
        assert!(found.indices[1..10].iter().any(|&row| row > 10), "{name}: ties must not follow file order");
        let duplicates = neighbors.duplicates();
        assert_eq!(duplicates.len(), 49, "{name}");
        let (_, first_representative) = duplicates[0];
        for (vertex, representative) in duplicates {
            assert!(neighbors.order.rows[vertex as usize] < 50, "{name}");
            assert_eq!(representative, first_representative, "{name}");
        }
    }
}

#[test]
#[cfg(feature = "gui")]
fn stored_lists_that_no_search_could_have_made_are_refused() {
    let restore = |rows: [u32; 2], vertices: [u32; 4], distances: [f32; 4]| {
        Neighbors::from_entries(rows.into(), &vertices, &distances, DistanceConversion::IDENTITY)
    };
    let distances = [0.0, 1.0, 0.0, f32::INFINITY];
    let valid = restore([1, 0], [0, 1, 1, NO_NEIGHBOR], distances).unwrap();
    assert_eq!(valid.by_row(2).indices, [0, NO_NEIGHBOR, 1, 0]);
    assert!(restore([1, 1], [0, 1, 1, 0], distances).is_none(), "a repeated row");
    assert!(restore([1, 0], [0, 2, 1, 0], distances).is_none(), "a vertex out of range");
    assert!(restore([1, 0], [0, 0, 1, 0], distances).is_none(), "a repeated neighbour");
    assert!(restore([1, 0], [0, 1, NO_NEIGHBOR, 0], distances).is_none(), "a gap in a list");
    assert!(restore([1, 0], [0, 1, 1, 0], [2.0, 1.0, 0.0, 1.0]).is_none(), "an unsorted list");
}

#[test]
fn a_pair_measured_alone_has_the_distance_that_a_search_lists() {
    let values = mapped(&Matrix::noise(300, 37, 19), |_, value| (3.0 * value).round().max(0.0) * value);
    let rows = random::shuffled(300);
    for &metric in Metric::ALL.iter().filter(|&&metric| metric != Metric::Precomputed) {
        let data = testing::valid_for_metric(metric, values.clone());
        let space = MetricSpace::new(MetricSpec::new(metric, 3.0), &data, &data, &rows).unwrap();
        let points = PointSet { space: &space, matrix: &data, rows: &rows };
        for (name, gpu) in back_ends(data.columns(), 5) {
            let searcher = new_searcher(points, gpu.as_ref(), &|_| Ok(())).unwrap();
            let options =
                shortlist::PassOptions { kernel: space.kernel, k: 5, shortlist_width: None, probes: None };
            let listed = searcher.run_pass(points, options, &|_| Ok(())).unwrap().nearest.candidates;
            let pair_at =
                |index: usize| shortlist::Pair { query: index as u32 / 5, reference: listed[index].id };
            let mut distances = vec![-1.0; listed.len()];
            searcher.measure_pairs(&Vec::from_iter((0..listed.len()).map(pair_at)), &mut distances).unwrap();
            assert_eq!(
                distances,
                Vec::from_iter(listed.iter().map(|entry| entry.distance())),
                "{name}, {metric}"
            );
        }
    }
}

#[test]
fn a_search_compiles_only_the_tiled_kernels_that_it_uses() {
    let tiled_kernels_for = |columns| {
        let gpu = Gpu::open(crate::gpu::Backend::Gpu.into()).unwrap().unwrap();
        crate::gpu::Shader::SOURCES.take();
        crate::umap::compile(&gpu, &crate::umap::Params::default()).unwrap();
        testing::neighbors(&Matrix::noise(100, columns, 20), Metric::Euclidean, 5, Some(&gpu));
        let names = crate::gpu::Shader::SOURCES.take().into_iter().map(|(name, _)| name);
        Vec::from_iter(
            names.filter(|name| name.contains("neighbors/tile")).filter_map(|name| name.split(' ').next()),
        )
    };
    assert_eq!(tiled_kernels_for(4), ["neighbors/distance_tiles"]);
    assert_eq!(tiled_kernels_for(40), ["neighbors/distance_symmetric"]);
}

#[test]
fn a_one_hot_category_of_many_values_is_searched_exactly() {
    let (rows, categories) = (700, 400);
    let mut data = Matrix::zeros(rows, categories + 2);
    for row in 0..rows {
        let values = data.row_mut(row);
        values[0] = (row as f32 * 0.37).sin();
        values[1 + row * 7 % categories] = 1.0;
        values[categories + 1] = (row % 3) as f32 * 0.01;
    }
    let shuffled_rows = random::shuffled(rows);
    let space = MetricSpace::new(Metric::Euclidean.into(), &data, &data, &shuffled_rows).unwrap();
    let searcher = cpu::CpuSearcher::new(PointSet { space: &space, matrix: &data, rows: &shuffled_rows });
    let kernel = shortlist::Searcher::fastest_kernel(&searcher);
    assert_eq!(kernel, distance_kernel::DistanceKernel::SquaredDifference, "the data is taken as sparse");
    assert_exact_among(&data, Metric::Euclidean, 15);
    assert_exact(&mapped(&data, |_, value| value + 0.25), &data, Metric::Euclidean, 15);
}
