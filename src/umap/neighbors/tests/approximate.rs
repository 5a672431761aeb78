//! Checks the approximate search's recall, and that its result depends on nothing but the data and the range of k.

use super::*;
use crate::umap::{FitPlan, Params, Pipeline};

#[test]
fn the_approximate_search_reaches_and_reports_its_recall() {
    let data = testing::curved_manifold(2500, 20);
    // The first 60 rows are identical. The next 60 are so close to each other that their queries are uncertain.
    let data = mapped(&data, |row, value| match row {
        0..60 => 0.25,
        60..120 => 1e-4 * value - 0.5,
        _ => value,
    });
    for metric in [Metric::Euclidean, Metric::Cosine, Metric::Manhattan] {
        let truth = testing::neighbors(&data, metric, 15, None).by_row(15);
        for (name, gpu) in back_ends(20, 400) {
            let case = format!("{name}, {metric}");
            let search = Search { metric_spec: metric.into(), knn: Knn::Approximate, k: 15 };
            let result = search.run(&data, 15, gpu.as_ref(), &Warnings::default()).unwrap();
            let found = result.neighbors.by_row(15);
            let count_hits = |(found, truth): (&[f32], &[f32])| {
                found[1..].iter().filter(|&&distance| distance <= truth[14] * 1.00001).count()
            };
            let hits: usize =
                found.distances.chunks(15).zip(truth.distances.chunks(15)).map(count_hits).sum();
            let recall = hits as f32 / (2500.0 * 14.0);
            let reported = result.recall(15).unwrap();
            assert!((0.95..1.0).contains(&recall), "{case}: {recall}");
            assert!((recall - reported).abs() < 0.015, "{case}: {recall}, reported as {reported}");
            assert_eq!(result.neighbors.duplicates().len(), 59);

            // A search for a larger k in the same tuning range gives the same result.
            let wide =
                Search { k: 20, ..search }.run(&data, 200, gpu.as_ref(), &Warnings::default()).unwrap();
            assert!(wide.serves(search));
            assert!(!wide.serves(Search { k: 33, ..search }));
            assert_eq!(wide.neighbors.by_row(15), found, "{case}");
            assert_eq!(wide.neighbors.order.rows, result.neighbors.order.rows, "{case}");
            assert_eq!(wide.recall(15), result.recall(15), "{case}");
        }
    }
}

#[test]
fn data_with_no_structure_is_searched_exactly_with_a_warning() {
    let data = Matrix::noise(2000, 100, 14);
    let warnings = Warnings::default();
    let search = Search { metric_spec: Metric::Euclidean.into(), knn: Knn::Approximate, k: 10 };
    let result = search.run(&data, 10, None, &warnings).unwrap();
    assert_eq!(result.recall(10), None);
    assert_eq!(
        result.neighbors.by_row(10),
        testing::neighbors(&data, Metric::Euclidean, 10, None).by_row(10)
    );
    assert!(warnings.take()[0].contains("the search was exact"));
}

/// The share of the `found` distances that are no longer than the last of their query's `truth`.
fn recall_by_distance(found: &RowLists, truth: &RowLists) -> f32 {
    let lists = found.distances.chunks(found.k).zip(truth.distances.chunks(truth.k));
    let count_hits = |(found, truth): (&[f32], &[f32])| {
        found.iter().filter(|&&distance| distance <= truth[truth.len() - 1] * 1.00001).count()
    };
    lists.map(count_hits).sum::<usize>() as f32 / found.distances.len() as f32
}

fn euclidean_search(knn: Knn, k: usize) -> Search {
    Search { metric_spec: Metric::Euclidean.into(), knn, k }
}

#[test]
fn searching_identical_rows_once_finds_the_same_distances_as_searching_all() {
    // Too few rows are distinct for cells, so both searches are exact. With 3, a list is longer than their number.
    for distinct_rows in [3, 200] {
        let originals = Vec::from_iter((0..700).map(|row: u32| row * row / 7 % distinct_rows));
        let data = Matrix::noise(distinct_rows as usize, 20, 16).select_rows(&originals);
        let new_rows = Matrix::noise(30, 20, 17).with_rows_appended(&data.select_rows(&[5]));
        for (name, gpu) in back_ends(20, 10) {
            let case = format!("{name}, {distinct_rows} distinct rows");
            let [all, once] = [Knn::Exact, Knn::Approximate].map(|knn| {
                let search = euclidean_search(knn, 10);
                let neighbors = search.run(&data, 10, gpu.as_ref(), &Warnings::default()).unwrap().neighbors;
                (neighbors, search.run_for_new_rows(&new_rows, &data, gpu.as_ref(), &|_| Ok(())).unwrap())
            });
            assert_eq!(once.0.duplicates().len(), all.0.duplicates().len(), "{case}");
            for (queries, truth, found) in
                [(&data, all.0.by_row(10), once.0.by_row(10)), (&new_rows, all.1, once.1)]
            {
                assert_eq!(found.distances, truth.distances, "{case}");
                for (query, list) in found.indices.chunks(10).enumerate() {
                    assert_eq!(list.iter().collect::<HashSet<_>>().len(), 10, "{case}");
                    for (&row, &distance) in list.iter().zip(&found.distances[query * 10..]) {
                        let expected =
                            true_distance(Metric::Euclidean, queries.row(query), data.row(row as usize));
                        assert!((f64::from(distance) - expected).abs() < 1e-5, "{case}");
                    }
                }
            }
        }
    }
}

#[test]
fn rows_far_from_the_centre_get_their_true_nearest_cells() {
    // Otherwise all far rows would share one cell, and their search would take quadratic time.
    let data = mapped(&Matrix::noise(300, 24, 18), |row, value| value + if row % 2 == 0 { 1e4 } else { 0.0 });
    let rows = random::shuffled(300);
    let space = MetricSpace::new(Metric::Euclidean.into(), &data, &data, &rows).unwrap();
    let centroids = PointSet { space: &space, matrix: &data, rows: &rows[..40] };
    let queries = PointSet { rows: &rows[40..], ..centroids };
    for (name, gpu) in back_ends(24, 3) {
        let searcher = new_searcher(centroids, gpu.as_ref(), &|_| Ok(())).unwrap();
        let truth = searcher.nearest(queries, 1, None, &|_| Ok(())).unwrap();
        for k in [1, 3] {
            let rough = searcher.roughly_nearest(queries, k, &|_| Ok(())).unwrap();
            let hits = (0..260).filter(|&query| rough.list(query)[0].id == truth.list(query)[0].id).count();
            assert!(hits >= 255, "{name}, k {k}: {hits}");
        }
    }
}

#[test]
fn the_approximate_search_of_new_rows_reaches_its_recall_whatever_the_batch() {
    let all = testing::curved_manifold(3000, 20);
    let [references, mut new_rows] =
        [0..2500, 2500..3000].map(|rows| all.select_rows(&random::shuffled(3000)[rows]));
    new_rows.row_mut(7).copy_from_slice(references.row(123));
    for (name, gpu) in back_ends(20, 400) {
        let search = |knn, rows: &Matrix| {
            euclidean_search(knn, 15).run_for_new_rows(rows, &references, gpu.as_ref(), &|_| Ok(())).unwrap()
        };
        let found = search(Knn::Approximate, &new_rows);
        let recall = recall_by_distance(&found, &search(Knn::Exact, &new_rows));
        assert!((0.95..1.0).contains(&recall), "{name}: {recall}");
        assert_eq!(found.indices[7 * 15], 123, "{name}");
        assert_eq!(found.distances[7 * 15], 0.0, "{name}");
        let batch = [499, 7, 250];
        let alone = search(Knn::Approximate, &new_rows.select_rows(&batch));
        for (list, row) in alone.indices.chunks(15).zip(batch) {
            assert_eq!(list, &found.indices[row as usize * 15..][..15], "{name}");
        }
    }
}

/// Rows shaped like sentence embeddings, for which probes alone are slow to pay. Each mixes a topic, two of many
/// themes, and noise.
fn embeddings(columns: usize, theme_count: u32, noise_share: f32) -> Matrix {
    const ROWS: usize = 17_000;
    let themes = Matrix::noise(theme_count as usize, columns, 21);
    let mut data = mapped(&Matrix::noise(ROWS, columns, 22), |_, value| noise_share * value);
    for row in 0..ROWS {
        for (key, choices, weight) in [(0, 5, 0.4), (1, theme_count, 0.6), (2, theme_count, 0.5)] {
            let theme = themes.row(random::below(random::draw(key, row as u32), choices) as usize);
            data.row_mut(row).iter_mut().zip(theme).for_each(|(value, theme)| *value += weight * theme);
        }
    }
    data
}

#[test]
fn a_refined_search_reaches_its_recall_and_ignores_the_gpus_memory() {
    // With this much noise, a search for 30 neighbours takes every kind of step.
    let data = embeddings(48, 1000, 1.0);
    let truth = testing::neighbors(&data, Metric::Euclidean, 30, None).by_row(30);
    let small = testing::gpu().with_memory_budget(16_000_000);
    let [_, in_one_chunk, in_chunks] = [None, Some(testing::gpu()), Some(small)].map(|gpu| {
        let result = euclidean_search(Knn::Approximate, 30)
            .run(&data, 30, gpu.as_ref(), &Warnings::default())
            .unwrap();
        assert_eq!(result.tuned_for, Some(17..=32), "this data must need refinement");
        let found = result.neighbors.by_row(30);
        // Each row's own entry is not counted.
        let recall = (30.0 * recall_by_distance(&found, &truth) - 1.0) / 29.0;
        assert!((0.95..1.0).contains(&recall), "{recall}");
        assert!(
            (recall - result.recall(30).unwrap()).abs() < 0.012,
            "{recall}, reported as {:?}",
            result.recall(30)
        );
        assert!(found.indices.chunks(30).all(|list| list.iter().collect::<HashSet<_>>().len() == 30));
        found
    });
    assert_eq!(in_one_chunk, in_chunks);
}

#[test]
fn a_refined_search_is_reused_only_for_a_k_that_would_find_the_same() {
    let mut outcomes = HashSet::new();
    for data in [embeddings(48, 1000, 1.0), embeddings(128, 2000, 0.3), embeddings(96, 3000, 0.1)] {
        let searches = [15, 30].map(|k| euclidean_search(Knn::Approximate, k));
        let [narrow, wide] =
            searches.map(|search| search.run(&data, 32, None, &Warnings::default()).unwrap());
        let is_shared = narrow.serves(searches[1]);
        assert_eq!(wide.serves(searches[0]), is_shared);
        assert_eq!(narrow.neighbors.by_row(30) == wide.neighbors.by_row(30), is_shared);
        assert!(wide.recall(30).is_none_or(|recall| recall >= 0.95));
        outcomes.insert(is_shared);
    }
    assert_eq!(outcomes.len(), 2, "the data must show both cases");
}

#[test]
fn a_large_table_with_no_structure_is_not_searched_exactly_and_its_low_recall_is_reported() {
    // In tests, a table is large from 18,000 rows on.
    let data = Matrix::noise(18_000, 64, 23);
    let mut gpu = testing::gpu();
    gpu.limits.exact_search_budget = 0.0;
    let plan = FitPlan {
        params: Params { metric: Metric::Cosine, n_epochs: Some(1), ..Params::default() },
        ..FitPlan::default()
    };
    let warnings = Warnings::default();
    let fit =
        Pipeline::new(&data, Some(gpu)).fit(&plan, &mut testing::LossRecorder::every(1), &warnings).unwrap();
    let recall = fit.recall().unwrap();
    assert!(recall < 0.95, "{recall}");
    assert!(warnings.take()[0].contains(&format!("found only {:.0}%", 100.0 * recall)));
}

#[test]
fn auto_does_not_refine_where_that_would_take_longer_than_the_exact_search() {
    let data = embeddings(48, 1000, 1.0);
    let recall_under =
        |knn| euclidean_search(knn, 15).run(&data, 15, None, &Warnings::default()).unwrap().recall(15);
    assert!(recall_under(Knn::Approximate).is_some());
    assert_eq!(recall_under(Knn::Auto), None);
}
