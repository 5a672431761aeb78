//! Tests on data that is known to break UMAP tools, on both back ends and with both searches.

use std::collections::HashSet;

use super::*;
use crate::util::random;

/// Enough rows that the approximate search does not fall back to the exact one.
const ROWS: usize = 1500;

/// Calls `check` with the fit, and a label for messages, for each back end and each search.
fn for_each_back_end_and_search(data: &Matrix, params: &Params, check: impl Fn(&Fit, &str)) {
    for gpu in testing::backends() {
        for_each_search(data, params, gpu.as_ref(), &check);
    }
}

fn for_each_search(data: &Matrix, params: &Params, gpu: Option<&Gpu>, check: impl Fn(&Fit, &str)) {
    for knn in [Knn::Exact, Knn::Approximate] {
        let label = format!("{knn} on {}", gpu.map_or("the CPU", |gpu| &gpu.name));
        let (fit, _) =
            try_fit(data, &Params { knn, ..params.clone() }, ExternalInputs::default(), gpu).expect(&label);
        assert_eq!(fit.map.rows(), data.rows(), "{label}");
        assert!(fit.map.largest_magnitude().is_finite(), "{label}");
        check(&fit, &label);
    }
}

fn hundred_epochs() -> Params {
    Params { n_epochs: Some(100), ..Params::default() }
}

fn matrix_from_fn(rows: usize, columns: usize, value: impl Fn(usize, usize) -> f32) -> Matrix {
    Matrix::from_values(
        columns,
        (0..rows * columns).map(|index| value(index / columns, index % columns)).collect(),
    )
}

/// How many different positions these rows have on the map.
fn distinct_positions(map: &Matrix, rows: impl Iterator<Item = usize>) -> usize {
    rows.map(|row| map.points()[row].map(f32::to_bits)).collect::<HashSet<_>>().len()
}

/// The farthest point's distance from the centre, over the 99th percentile's.
fn outlier_ratio(map: &Matrix) -> f32 {
    let centre = [0, 1].map(|axis| map.column(axis).sum::<f32>() / map.rows() as f32);
    let mut radii: Vec<f32> =
        map.points().iter().map(|point| squared_distance(point, &centre).sqrt()).collect();
    radii.sort_by(f32::total_cmp);
    radii[radii.len() - 1] / radii[radii.len() * 99 / 100]
}

/// Checks that no point is flung far from the rest, and that no coordinate reaches `max_coordinate`.
#[track_caller]
fn assert_compact(map: &Matrix, max_coordinate: f32, label: &str) {
    assert!(outlier_ratio(map) < 1.5, "{label}: {}", outlier_ratio(map));
    assert!(map.largest_magnitude() < max_coordinate, "{label}: {}", map.largest_magnitude());
}

/// For a sample of rows, how often the nearest other position on the map belongs to a row of the same group.
fn group_agreement(map: &Matrix, group_of: impl Fn(usize) -> usize) -> f32 {
    let sample = random::sample(map.rows(), 500);
    let agrees = |&&row: &&u32| {
        let squared = |other: usize| squared_distance(map.row(row as usize), map.row(other));
        let nearest = (0..map.rows())
            .filter(|&other| squared(other) > 0.0)
            .min_by_key(|&other| squared(other).to_bits());
        group_of(nearest.unwrap()) == group_of(row as usize)
    };
    sample.iter().filter(agrees).count() as f32 / sample.len() as f32
}

#[test]
fn hundreds_of_duplicates_share_one_position_among_the_other_rows() {
    let sheet = testing::curved_manifold(ROWS, 20);
    let data = matrix_from_fn(ROWS, 20, |row, column| sheet.row(if row % 3 == 0 { 0 } else { row })[column]);
    for min_dist in [0.1, 0.0] {
        for_each_back_end_and_search(&data, &Params { min_dist, ..hundred_epochs() }, |fit, label| {
            assert_eq!(distinct_positions(&fit.map, (0..ROWS).step_by(3)), 1, "{label}");
            assert_eq!(distinct_positions(&fit.map, 0..ROWS), 1001, "{label}");
            assert_compact(&fit.map, 25.0, label);
        });
    }
}

#[test]
fn pairs_of_duplicates_are_not_flung_away_at_a_min_dist_of_zero() {
    let noise = Matrix::noise(600, 5, 6);
    let data =
        matrix_from_fn(600, 5, |row, column| noise.row(if row < 400 { row - row % 2 } else { row })[column]);
    for_each_back_end_and_search(&data, &Params { min_dist: 0.0, ..Params::default() }, |fit, label| {
        assert_compact(&fit.map, 30.0, label);
    });
}

#[test]
fn data_with_five_distinct_rows_or_one_gets_as_many_positions() {
    let distinct_rows = Matrix::noise(5, 20, 1);
    for count in [5, 1] {
        for_each_back_end_and_search(
            &matrix_from_fn(2000, 20, |row, column| distinct_rows.row(row % count)[column]),
            &thirty_epochs(),
            |fit, label| {
                assert!((0..2000).all(|row| fit.map.row(row) == fit.map.row(row % count)), "{label}");
                assert_eq!(distinct_positions(&fit.map, 0..2000), count, "{label}");
                assert!(fit.map.largest_magnitude() < 100.0, "{label}");
            },
        );
    }
}

#[test]
fn all_zero_rows_under_cosine_share_a_position_of_their_own() {
    let sheet = testing::curved_manifold(ROWS, 20);
    let data =
        matrix_from_fn(ROWS, 20, |row, column| if row % 10 == 0 { 0.0 } else { sheet.row(row)[column] });
    for_each_back_end_and_search(
        &data,
        &Params { metric: Metric::Cosine, ..thirty_epochs() },
        |fit, label| {
            assert_eq!(distinct_positions(&fit.map, (0..ROWS).step_by(10)), 1, "{label}");
            assert_eq!(distinct_positions(&fit.map, 0..ROWS), 1351, "{label}");
        },
    );
}

#[test]
fn row_order_draws_no_structure_where_distances_tie() {
    let sparse = matrix_from_fn(ROWS, 300, |row, column| {
        f32::from((0..3).any(|one| random::below(random::draw(row as u32, one), 300) as usize == column))
    });
    let identity = matrix_from_fn(1100, 1100, |row, column| f32::from(row == column));
    for data in [sparse, identity] {
        for_each_back_end_and_search(&data, &thirty_epochs(), |fit, label| {
            let class_of = |row: usize| 5 * row / data.rows();
            let lists = fit.search.neighbors.by_row(15);
            assert!(
                group_agreement(&fit.map, class_of) < 0.27,
                "{label}: {}",
                group_agreement(&fit.map, class_of)
            );
            let in_first_class = lists.indices.iter().filter(|&&row| class_of(row as usize) == 0).count();
            assert!(in_first_class < lists.indices.len() / 2, "{label}");
        });
    }
}

#[test]
fn offsets_and_units_change_neither_the_search_nor_the_graph() {
    // Values are rounded to sixteenths, which an f32 holds exactly at a million. Alternate rows are moved by ± `side`.
    let sheet = testing::curved_manifold(ROWS, 24);
    let moved = |offset: f32, side: f32, unit: f32| {
        matrix_from_fn(ROWS, 24, |row, column| {
            unit * ((sheet.row(row)[column] * 800.0).round() / 16.0
                + offset
                + if row % 2 == 0 { side } else { -side })
        })
    };
    let ordinary = moved(0.0, 500.0, 1.0);
    let params = Params { n_epochs: Some(0), ..Params::default() };
    let exact = fit_plain(&ordinary, &Params { knn: Knn::Exact, ..params.clone() }, None);
    let expected_lists = exact.search.neighbors.by_row(15);
    let expected_graph = exact.fuzzy_set.graph.by_row(&exact.search.neighbors.order);
    for row in (0..ROWS).step_by(7) {
        let squared = |other| {
            ordinary
                .row(row)
                .iter()
                .zip(ordinary.row(other))
                .map(|(a, b)| f64::from(a - b).powi(2))
                .sum::<f64>()
        };
        let mut squares: Vec<f64> = (0..ROWS).map(squared).collect();
        squares.sort_by(f64::total_cmp);
        assert!(
            expected_lists.indices[15 * row..][..15]
                .iter()
                .map(|&other| squared(other as usize))
                .eq(squares[..15].iter().copied())
        );
    }
    let changes =
        [(1e6, 500.0, 1.0), (0.0, 1e6, 1.0), (0.0, 500.0, 2f32.powi(-72)), (0.0, 500.0, 2f32.powi(92))];
    for (offset, side, unit) in changes {
        for_each_back_end_and_search(&moved(offset, side, unit), &params, |fit, label| {
            let lists = fit.search.neighbors.by_row(15);
            let graph = fit.fuzzy_set.graph.by_row(&fit.search.neighbors.order);
            let is_unchanged = |&row: &usize| {
                let (edges, expected_edges) = (graph.edges_of(row), expected_graph.edges_of(row));
                lists.indices[15 * row..][..15] == expected_lists.indices[15 * row..][..15]
                    && edges.len() == expected_edges.len()
                    && edges.iter().zip(expected_edges).all(|(edge, expected)| {
                        edge.to == expected.to && (edge.weight - expected.weight).abs() < 1e-3
                    })
            };
            let unchanged_rows = (0..ROWS).filter(is_unchanged).count();
            let found = (0..15 * ROWS)
                .filter(|&index| {
                    expected_lists.indices[index / 15 * 15..][..15].contains(&lists.indices[index])
                })
                .count();
            let case = format!("{label} at {offset}, {side}, {unit}");
            if fit.recall().is_some() {
                assert!(found >= 15 * ROWS * 95 / 100, "{case}: {found} neighbours found");
                assert!(unchanged_rows > ROWS / 2, "{case}: {unchanged_rows} rows unchanged");
            } else {
                assert_eq!(unchanged_rows, ROWS, "{case}");
            }
        });
    }
}

#[test]
fn few_rows_lower_n_neighbors_with_a_warning_and_fewer_than_three_are_refused() {
    for gpu in testing::backends() {
        for (rows, knn) in (1..=16).flat_map(|rows| [(rows, Knn::Exact), (rows, Knn::Approximate)]) {
            let result = try_fit(
                &Matrix::noise(rows, 4, 1),
                &Params { knn, ..thirty_epochs() },
                ExternalInputs::default(),
                gpu.as_ref(),
            );
            match result {
                Err(error) => {
                    assert!(rows < 3, "{rows}: {error}");
                    assert!(error.to_string().contains("at least 3 rows"), "{rows}: {error}");
                }
                Ok((fit, warnings)) => {
                    assert!(rows >= 3);
                    let has_warning =
                        warnings.iter().any(|warning| warning.contains("n_neighbors was lowered"));
                    assert_eq!(has_warning, rows < 16, "{rows} rows");
                    assert_eq!(fit.params.n_neighbors, rows - 1);
                    assert_eq!(distinct_positions(&fit.map, 0..rows), rows);
                    assert!(fit.map.largest_magnitude() < 100.0);
                }
            }
        }
    }
}

#[test]
fn groups_are_kept_with_one_column_and_with_twenty_thousand() {
    for (rows, columns) in [(ROWS, 1), (90, 20_000)] {
        let noise = Matrix::noise(rows, columns, 2);
        let data =
            matrix_from_fn(rows, columns, |row, column| noise.row(row)[column] + 3.0 * (row % 3) as f32);
        for_each_back_end_and_search(&data, &hundred_epochs(), |fit, label| {
            assert!(group_agreement(&fit.map, |row| row % 3) > 0.97, "{label}, {columns} columns")
        });
    }
}

#[test]
fn a_row_that_is_everyones_neighbour_flings_nothing_away() {
    let mut data = Matrix::noise(ROWS, 200, 3);
    data.row_mut(7).fill(0.0);
    for_each_back_end_and_search(&data, &hundred_epochs(), |fit, label| {
        assert!(
            fit.fuzzy_set.graph.edges_of(fit.search.neighbors.order.vertices[7] as usize).len()
                > ROWS * 9 / 10,
            "{label}"
        );
        assert!(outlier_ratio(&fit.map) < 1.5, "{label}: {}", outlier_ratio(&fit.map));
    });
}

#[test]
fn noise_free_moons_fling_nothing_away() {
    for gpu in testing::backends() {
        // A software adapter would take minutes for 50,000 rows.
        let rows =
            if gpu.as_ref().is_some_and(|gpu| gpu.limits.loop_budget < usize::MAX) { 5000 } else { 50_000 };
        let moon = |row: usize, column: usize| {
            let (sine, cosine) = (std::f32::consts::PI * (row / 2) as f32 / (rows / 2) as f32).sin_cos();
            [[cosine, sine], [1.0 - cosine, 0.5 - sine]][row % 2][column]
        };
        for_each_search(
            &matrix_from_fn(rows, 2, moon),
            &Params { n_epochs: Some(200), ..Params::default() },
            gpu.as_ref(),
            |fit, label| assert_compact(&fit.map, 100.0, label),
        );
    }
}

#[test]
fn groups_are_kept_with_hundreds_of_components_and_with_thin_chains_between_them() {
    let centres = Matrix::noise(200, 8, 4);
    let noise = Matrix::noise(4000, 8, 5);
    let islands =
        matrix_from_fn(4000, 8, |row, column| 100.0 * centres.row(row / 20)[column] + noise.row(row)[column]);
    // Of each 400 rows, 300 are a ball, and 100 are a chain to the next ball.
    let chained =
        matrix_from_fn(4000, 8, |row, column| match (row % 400, 100.0 * centres.row(row / 400)[column]) {
            (..300, centre) => centre + noise.row(row)[column],
            (step, centre) => {
                centre + (step - 300) as f32 / 100.0 * (100.0 * centres.row(row / 400 + 1)[column] - centre)
            }
        });
    for (data, group_rows) in [(islands, 20), (chained, 400)] {
        for_each_back_end_and_search(&data, &hundred_epochs(), |fit, label| {
            let agreement = group_agreement(&fit.map, |row| row / group_rows);
            assert!(agreement > 0.9, "{label}, groups of {group_rows}: {agreement}");
            assert!(
                outlier_ratio(&fit.map) < 1.5,
                "{label}, groups of {group_rows}: {}",
                outlier_ratio(&fit.map)
            );
        });
    }
}

#[test]
fn every_impossible_setting_is_refused_by_name_before_any_work() {
    let defaults = serde_json::to_value(Params::default()).unwrap();
    let with = |name: &str, value: serde_json::Value| {
        let mut params = defaults.clone();
        params[name] = value;
        (name.to_owned(), serde_json::from_value::<Params>(params).unwrap())
    };
    let mut cases = vec![
        with("min_dist", 1.5.into()),
        with("n_neighbors", 1.into()),
        with("n_components", 0.into()),
        with("n_epochs", u64::MAX.into()),
    ];
    cases.extend([
        with("hidden_sizes", serde_json::json!([])),
        with("hidden_sizes", serde_json::json!([0])),
        with("spread", 0.into()),
    ]);
    cases.extend(
        [f64::NAN, f64::INFINITY]
            .map(|learning_rate| ("learning_rate".into(), Params { learning_rate, ..Params::default() })),
    );
    for (name, value) in defaults.as_object().unwrap().iter().filter(|(name, _)| *name != "seed") {
        match value {
            value if value.is_f64() => cases.extend([with(name, (-1.0).into()), with(name, 1e300.into())]),
            value if value.is_u64() => cases.push(with(name, u64::MAX.into())),
            _ => {}
        }
    }
    assert!(cases.len() > 30);
    for (name, params) in cases {
        // Any work would report progress, and so be cancelled.
        let plan = FitPlan { params, ..FitPlan::default() };
        let data = Matrix::noise(20, 2, 1);
        let error = Pipeline::new(&data, None)
            .fit(&plan, &mut LossRecorder::every(1), &testing::CancelAfterFraction(-1.0))
            .err()
            .unwrap();
        assert!(
            matches!(&error, crate::Error::Setting(message) if message.contains(&name)),
            "{name}: {error}"
        );
    }
}
