use rayon::prelude::*;

use super::*;
use crate::testing;
use crate::util::choice::Choice;
use crate::util::progress::Warnings;

fn true_distance(metric: Metric, a: &[f32], b: &[f32]) -> f64 {
    let wide = |row: &[f32]| {
        let mean = if metric == Metric::Correlation {
            row.iter().map(|&v| f64::from(v)).sum::<f64>() / row.len() as f64
        } else {
            0.0
        };
        row.iter().map(|&value| f64::from(value) - mean).collect::<Vec<_>>()
    };
    let (a, b) = (wide(a), wide(b));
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
        _ => unreachable!("the others are compared with SciPy's"),
    }
}

/// The CPU, both selection kernels, and bindings so small that the data spans several.
fn back_ends(columns: usize, k: usize) -> Vec<(&'static str, Option<Gpu>)> {
    let mut plain = testing::gpu();
    (plain.limits.subgroups, plain.limits.cooperative_matrices) = (false, false);
    let mut f32_only = testing::gpu();
    f32_only.limits.cooperative_matrices = false;
    let mut small = testing::gpu();
    small.limits.binding_bytes = 128 * (4 * (columns + 1).next_multiple_of(16)).max(8 * (k + k / 8 + 8));
    assert!(testing::gpu().limits.subgroups, "the test adapter must have subgroups");
    let mut all = vec![
        ("cpu", None),
        ("subgroups", Some(f32_only)),
        ("no subgroups", Some(plain)),
        ("small bindings", Some(small)),
    ];
    all.extend(
        testing::gpu().limits.cooperative_matrices.then(|| ("cooperative matrices", Some(testing::gpu()))),
    );
    all
}

/// Every back end must list, place by place, a row at the distance that an f64 search finds there.
fn assert_exact(queries: &Matrix, references: &Matrix, metric: Metric, k: usize) {
    let truth: Vec<(Vec<f64>, Vec<f64>)> = (0..queries.rows())
        .into_par_iter()
        .map(|query| {
            let all: Vec<_> = (0..references.rows())
                .map(|row| true_distance(metric, queries.row(query), references.row(row)))
                .collect();
            let mut sorted = all.clone();
            sorted.sort_by(f64::total_cmp);
            (all, sorted)
        })
        .collect();
    for (name, gpu) in back_ends(queries.columns(), k) {
        let (order, rows) =
            (Permutation::new(random::shuffled(queries.rows())), random::shuffled(references.rows()));
        let sides = [(queries, &order.rows[..]), (references, &rows[..])];
        let (lists, measure) = exact(sides, metric.into(), k, gpu.as_ref(), &|_| Ok(())).unwrap();
        let found = RowLists::new(&lists, &order.vertices, &rows, measure, k);
        for (query, (all, sorted)) in truth.iter().enumerate() {
            let case = format!("{name}, {metric}, {queries:?} in {references:?}, k {k}, query {query}");
            let (indices, distances) = (&found.indices[query * k..][..k], &found.distances[query * k..][..k]);
            let listed = k.min(references.rows());
            assert_eq!(
                indices[..listed].iter().collect::<std::collections::HashSet<_>>().len(),
                listed,
                "{case}"
            );
            assert!(indices[listed..].iter().all(|&index| index == NO_NEIGHBOR), "{case}");
            for place in 0..listed {
                let tolerance = 3e-6 * sorted[place]
                    + if matches!(metric, Metric::Euclidean | Metric::Manhattan) {
                        0.0
                    } else {
                        2e-7 * sorted[place].sqrt() + 1e-14
                    };
                assert!(
                    (all[indices[place] as usize] - sorted[place]).abs() <= tolerance,
                    "{case}: wrong row at place {place}"
                );
                assert!(
                    (f64::from(distances[place]) - sorted[place]).abs() <= tolerance,
                    "{case}: wrong distance at place {place}"
                );
            }
        }
    }
}

fn assert_exact_among(data: &Matrix, metric: Metric, k: usize) {
    assert_exact(data, data, metric, k);
}

fn mapped(data: &Matrix, change: impl Fn(usize, f32) -> f32) -> Matrix {
    let values =
        data.values().iter().enumerate().map(|(index, &value)| change(index / data.columns(), value));
    Matrix::from_values(data.columns(), values.collect())
}

#[test]
fn exact_on_both_sides_of_every_row_edge() {
    // GPU tiles hold 128 rows, CPU blocks 256 and CPU tiles 512; small bindings hold one or two tiles.
    for rows in [1, 2, 15, 16, 17, 127, 128, 129, 255, 256, 257, 511, 512, 513] {
        assert_exact_among(&Matrix::noise(rows, 20, 1), Metric::Euclidean, 5);
    }
}

#[test]
fn exact_on_both_sides_of_every_column_edge() {
    for columns in [1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 130] {
        assert_exact_among(&Matrix::noise(140, columns, 2), Metric::Euclidean, 6);
    }
}

#[test]
fn exact_on_both_sides_of_every_subgroup_and_queue_edge() {
    // With 4 columns a list is k long; with 20 it has 8 spare places.
    for k in [1, 2, 7, 8, 9, 15, 16, 17, 23, 24, 25, 31, 32, 33, 63, 64, 65, 127, 128, 129] {
        assert_exact_among(&Matrix::noise(200, 4, 3), Metric::Euclidean, k);
        assert_exact_among(&Matrix::noise(200, 20, 3), Metric::Euclidean, k);
    }
}

#[test]
fn exact_for_long_lists() {
    for k in [255, 256, 257, crate::umap::params::MAX_NEIGHBORS] {
        assert_exact(&Matrix::noise(130, 20, 4), &Matrix::noise(1100, 20, 5), Metric::Euclidean, k);
    }
}

#[test]
fn exact_over_several_rounds_of_pairs() {
    // 13 and 14 tiles: half way round, an even number of them meet themselves.
    for (rows, k) in [(1650, 15), (1700, 15), (700, 100)] {
        assert_exact_among(&Matrix::noise(rows, 70, 15), Metric::Euclidean, k);
    }
}

#[test]
fn exact_over_many_stripes_and_several_runs_of_queries() {
    assert_exact(&Matrix::noise(3, 24, 6), &Matrix::noise(9000, 24, 7), Metric::Euclidean, 15);
    assert_exact(&Matrix::noise(4200, 24, 6), &Matrix::noise(300, 24, 7), Metric::Euclidean, 15);
}

#[test]
fn exact_with_zero_and_flat_rows() {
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
fn distances_equal_scipys_or_umap_learns_up_to_disconnection() {
    #[derive(serde::Deserialize)]
    struct Case {
        metric: Metric,
        power: f64,
        data: Vec<Vec<f32>>,
        distances: Vec<Vec<f32>>,
    }
    let cases: Vec<Case> = testing::variants("metrics");
    assert_eq!(cases.len(), 14);
    for Case { metric, power, data, distances } in cases {
        let (rows, data) = (data.len(), Matrix::from_values(data[0].len(), data.concat()));
        let disconnects = matches!(metric, Metric::Jaccard | Metric::Dice | Metric::Hellinger);
        for (name, gpu) in back_ends(data.columns(), rows) {
            let found =
                testing::neighbors(&data, MetricSpec::new(metric, power), rows, gpu.as_ref()).by_row(rows);
            for (row, other) in (0..rows).flat_map(|row| (0..rows).map(move |other| (row, other))) {
                let place =
                    found.indices[row * rows..][..rows].iter().position(|&index| index as usize == other);
                let (own, expected) =
                    (place.map(|place| found.distances[row * rows + place]), distances[row][other]);
                let is_right = own.map_or(disconnects && expected == 1.0, |own| {
                    (own - expected).abs() <= 2e-5 * expected + 2e-7 && !(disconnects && expected == 1.0)
                });
                assert!(is_right, "{name}, {metric} {power}: {row} to {other} is {own:?}, not {expected}");
            }
        }
    }
}

#[test]
fn every_metric_finds_its_nearest_on_the_gpu_and_approximately() {
    let sheet = mapped(&testing::sheet(1100, 20), |_, value| (3.0 * value).round().max(0.0) * value);
    for &metric in Metric::ALL {
        let (gauge, data) = (MetricSpec::new(metric, 3.0), testing::measurable(metric, sheet.clone()));
        let truth = testing::neighbors(&data, gauge, 10, None).by_row(10).distances;
        for (knn, gpu, least) in [(Knn::Exact, Some(testing::gpu()), 1.0), (Knn::Approximate, None, 0.95)] {
            let found = Search { gauge, knn, k: 10 }
                .run(&data, 10, gpu.as_ref(), &Warnings::default())
                .unwrap()
                .neighbors
                .by_row(10);
            let is_hit = |(slot, &distance): (usize, &f32)| {
                distance <= 1.0001 * truth[slot / 10 * 10 + 9] && distance >= 0.9999 * truth[slot]
            };
            let share =
                found.distances.iter().enumerate().filter(|&found| is_hit(found)).count() as f32 / 11_000.0;
            assert!(share >= least, "{metric}, {knn}: {share}");
        }
    }
}

#[test]
fn exact_where_the_fast_form_fails() {
    let data = Matrix::noise(300, 24, 9);
    let far_on_either_side = mapped(&data, |row, value| value + if row % 2 == 0 { 1e5 } else { -1e5 });
    let one_outlier = mapped(&data, |row, value| if row == 7 { 1e25 } else { value });
    let tied = mapped(&data, |_, value| f32::from(value > 0.7));
    let (tiny, huge) = (mapped(&data, |_, value| value * 1e-20), mapped(&data, |_, value| value * 1e30));
    for data in [far_on_either_side, one_outlier, tied, tiny, huge] {
        assert_exact_among(&data, Metric::Euclidean, 10);
    }
}

#[test]
fn a_wide_search_cut_short_is_the_narrow_search() {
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
fn copies_list_themselves_first_and_share_a_representative() {
    let data = mapped(&Matrix::noise(200, 20, 11), |row, value| if row < 50 { 0.5 } else { value });
    for (name, gpu) in back_ends(20, 10) {
        let neighbors = testing::neighbors(&data, Metric::Euclidean, 10, gpu.as_ref());
        let found = neighbors.by_row(10);
        assert!(
            found.indices.chunks(10).zip(0..).all(|(list, row)| list[0] == row && !list[1..].contains(&row)),
            "{name}"
        );
        assert!(found.indices[1..10].iter().any(|&row| row > 10), "{name}: ties must not follow file order");
        let copies = neighbors.copies();
        assert!(
            copies.len() == 49
                && copies
                    .iter()
                    .all(|&(vertex, leader)| neighbors.order.rows[vertex as usize] < 50
                        && leader == copies[0].1),
            "{name}"
        );
    }
}

#[test]
fn the_approximate_search_reaches_and_reports_its_recall() {
    let data = testing::sheet(2500, 20);
    // The copies make some shortlists doubtful.
    let data = mapped(&data, |row, value| if row < 60 { 0.25 } else { value });
    for metric in [Metric::Euclidean, Metric::Cosine, Metric::Manhattan] {
        let truth = testing::neighbors(&data, metric, 15, None).by_row(15);
        for (name, gpu) in back_ends(20, 400) {
            let search = Search { gauge: metric.into(), knn: Knn::Approximate, k: 15 };
            let found = search.run(&data, 15, gpu.as_ref(), &Warnings::default()).unwrap();
            let own = found.neighbors.by_row(15);
            let lists = own.distances.chunks(15).zip(truth.distances.chunks(15));
            let hits: usize = lists
                .map(|(own, truth)| {
                    own[1..].iter().filter(|&&distance| distance <= truth[14] * 1.00001).count()
                })
                .sum();
            let (recall, reported) = (hits as f32 / (2500.0 * 14.0), found.recall(15).unwrap());
            assert!(
                (0.95..1.0).contains(&recall) && (recall - reported).abs() < 0.015,
                "{name}, {metric}: {recall}, reported as {reported}"
            );
            assert_eq!(found.neighbors.copies().len(), 59);

            let wide =
                Search { k: 20, ..search }.run(&data, 200, gpu.as_ref(), &Warnings::default()).unwrap();
            assert!(wide.serves(search) && !wide.serves(Search { k: 33, ..search }));
            assert!(
                wide.neighbors.by_row(15) == own
                    && wide.neighbors.order.rows == found.neighbors.order.rows
                    && wide.recall(15) == found.recall(15),
                "{name}, {metric}"
            );
        }
    }
}

#[test]
fn data_with_no_structure_is_searched_exactly_with_a_notice() {
    let (data, warnings) = (Matrix::noise(2000, 100, 14), Warnings::default());
    let found = Search { gauge: Metric::Euclidean.into(), knn: Knn::Approximate, k: 10 }
        .run(&data, 10, None, &warnings)
        .unwrap();
    assert!(
        found.recall(10).is_none()
            && found.neighbors.by_row(10)
                == testing::neighbors(&data, Metric::Euclidean, 10, None).by_row(10)
    );
    assert!(warnings.take()[0].contains("the search was exact"));
}
