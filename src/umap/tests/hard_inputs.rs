//! Data that is known to break UMAP tools, on both back ends and with both searches.

use std::collections::HashSet;

use super::*;
use crate::util::random;

/// Enough for the approximate search to have its cells.
const ROWS: usize = 1500;

fn each_way(data: &Matrix, params: &Params, check: impl Fn(&Fit, &str)) {
    for gpu in testing::back_ends() {
        each_search(data, params, gpu.as_ref(), &check);
    }
}

fn each_search(data: &Matrix, params: &Params, gpu: Option<&Gpu>, check: impl Fn(&Fit, &str)) {
    for knn in [Knn::Exact, Knn::Approximate] {
        let way = format!("{knn} on {}", gpu.map_or("the CPU", |gpu| &gpu.name));
        let fit =
            fit_with(data, &Params { knn, ..params.clone() }, ExternalInputs::default(), gpu).expect(&way).0;
        assert!(fit.map.rows() == data.rows() && fit.map.largest_magnitude().is_finite(), "{way}");
        check(&fit, &way);
    }
}

fn hundred_epochs() -> Params {
    Params { n_epochs: Some(100), ..Params::default() }
}

fn made(rows: usize, columns: usize, value: impl Fn(usize, usize) -> f32) -> Matrix {
    Matrix::from_values(
        columns,
        (0..rows * columns).map(|index| value(index / columns, index % columns)).collect(),
    )
}

fn places(map: &Matrix, rows: impl Iterator<Item = usize>) -> usize {
    rows.map(|row| map.points()[row].map(f32::to_bits)).collect::<HashSet<_>>().len()
}

/// The farthest point's distance from the centre, over the 99th percentile's.
fn stray(map: &Matrix) -> f32 {
    let centre = [0, 1].map(|axis| map.column(axis).sum::<f32>() / map.rows() as f32);
    let mut radii: Vec<f32> =
        map.points().iter().map(|point| squared_distance(point, &centre).sqrt()).collect();
    radii.sort_by(f32::total_cmp);
    radii[radii.len() - 1] / radii[radii.len() * 99 / 100]
}

/// For a sample of rows, how often the nearest other place on the map is that of a row in the same group.
fn agreement(map: &Matrix, group_of: impl Fn(usize) -> usize) -> f32 {
    let sample = random::sample(map.rows(), 500);
    let agrees = |&&row: &&u32| {
        let square = |other: usize| squared_distance(map.row(row as usize), map.row(other));
        let nearest =
            (0..map.rows()).filter(|&other| square(other) > 0.0).min_by_key(|&other| square(other).to_bits());
        group_of(nearest.unwrap()) == group_of(row as usize)
    };
    sample.iter().filter(agrees).count() as f32 / sample.len() as f32
}

#[test]
fn hundreds_of_copies_share_one_place_among_the_rest() {
    let sheet = testing::sheet(ROWS, 20);
    let data = made(ROWS, 20, |row, column| sheet.row(if row % 3 == 0 { 0 } else { row })[column]);
    for min_dist in [0.1, 0.0] {
        each_way(&data, &Params { min_dist, ..hundred_epochs() }, |fit, way| {
            assert_eq!(
                (places(&fit.map, (0..ROWS).step_by(3)), places(&fit.map, 0..ROWS)),
                (1, 1001),
                "{way}"
            );
            assert!(
                stray(&fit.map) < 1.5 && fit.map.largest_magnitude() < 25.0,
                "{way}: {}",
                stray(&fit.map)
            );
        });
    }
}

#[test]
fn pairs_of_copies_are_not_flung_away_at_a_min_dist_of_zero() {
    let noise = Matrix::noise(600, 5, 6);
    let data = made(600, 5, |row, column| noise.row(if row < 400 { row - row % 2 } else { row })[column]);
    each_way(&data, &Params { min_dist: 0.0, ..Params::default() }, |fit, way| {
        assert!(
            stray(&fit.map) < 1.5 && fit.map.largest_magnitude() < 30.0,
            "{way}: {}",
            fit.map.largest_magnitude()
        );
    });
}

#[test]
fn a_handful_of_distinct_rows_get_a_place_each_and_identical_rows_one() {
    let kinds = Matrix::noise(5, 20, 1);
    for count in [5, 1] {
        each_way(&made(2000, 20, |row, column| kinds.row(row % count)[column]), &brief(), |fit, way| {
            assert!((0..2000).all(|row| fit.map.row(row) == fit.map.row(row % count)), "{way}");
            assert!(places(&fit.map, 0..2000) == count && fit.map.largest_magnitude() < 100.0, "{way}");
        });
    }
}

#[test]
fn all_zero_rows_under_cosine_share_a_place_of_their_own() {
    let sheet = testing::sheet(ROWS, 20);
    let data = made(ROWS, 20, |row, column| if row % 10 == 0 { 0.0 } else { sheet.row(row)[column] });
    each_way(&data, &Params { metric: Metric::Cosine, ..brief() }, |fit, way| {
        assert_eq!((places(&fit.map, (0..ROWS).step_by(10)), places(&fit.map, 0..ROWS)), (1, 1351), "{way}");
    });
}

#[test]
fn row_order_draws_no_structure_where_distances_tie() {
    let sparse = made(ROWS, 300, |row, column| {
        f32::from((0..3).any(|one| random::below(random::draw(row as u32, one), 300) as usize == column))
    });
    let identity = made(1100, 1100, |row, column| f32::from(row == column));
    for data in [sparse, identity] {
        each_way(&data, &brief(), |fit, way| {
            let (class_of, lists) = (|row: usize| 5 * row / data.rows(), fit.neighbors.by_row(15));
            assert!(agreement(&fit.map, class_of) < 0.27, "{way}: {}", agreement(&fit.map, class_of));
            let in_first_class = lists.indices.iter().filter(|&&row| class_of(row as usize) == 0).count();
            assert!(in_first_class < lists.indices.len() / 2, "{way}");
        });
    }
}

#[test]
fn offsets_and_units_change_neither_the_search_nor_the_graph() {
    // In sixteenths, which f32 holds exactly at a million.
    let sheet = testing::sheet(ROWS, 24);
    let moved = |offset: f32, side: f32, unit: f32| {
        made(ROWS, 24, |row, column| {
            unit * ((sheet.row(row)[column] * 800.0).round() / 16.0
                + offset
                + if row % 2 == 0 { side } else { -side })
        })
    };
    let (ordinary, params) = (moved(0.0, 500.0, 1.0), Params { n_epochs: Some(0), ..Params::default() });
    let exact =
        fit_with(&ordinary, &Params { knn: Knn::Exact, ..params.clone() }, ExternalInputs::default(), None)
            .unwrap()
            .0;
    let (truth, graph) = (exact.neighbors.by_row(15), exact.fuzzy_set.graph.by_row(&exact.neighbors.order));
    for row in (0..ROWS).step_by(7) {
        let square = |other| {
            ordinary
                .row(row)
                .iter()
                .zip(ordinary.row(other))
                .map(|(a, b)| f64::from(a - b).powi(2))
                .sum::<f64>()
        };
        let mut squares: Vec<f64> = (0..ROWS).map(square).collect();
        squares.sort_by(f64::total_cmp);
        assert!(
            truth.indices[15 * row..][..15]
                .iter()
                .map(|&other| square(other as usize))
                .eq(squares[..15].iter().copied())
        );
    }
    let changes =
        [(1e6, 500.0, 1.0), (0.0, 1e6, 1.0), (0.0, 500.0, 2f32.powi(-72)), (0.0, 500.0, 2f32.powi(92))];
    for (offset, side, unit) in changes {
        each_way(&moved(offset, side, unit), &params, |fit, way| {
            let (lists, own) = (fit.neighbors.by_row(15), fit.fuzzy_set.graph.by_row(&fit.neighbors.order));
            let is_alike = |&row: &usize| {
                let (own, usual) = (own.edges_of(row), graph.edges_of(row));
                lists.indices[15 * row..][..15] == truth.indices[15 * row..][..15]
                    && own.len() == usual.len()
                    && own
                        .iter()
                        .zip(usual)
                        .all(|(own, usual)| own.to == usual.to && (own.weight - usual.weight).abs() < 1e-3)
            };
            let alike = (0..ROWS).filter(is_alike).count();
            let found = (0..15 * ROWS)
                .filter(|&slot| truth.indices[slot / 15 * 15..][..15].contains(&lists.indices[slot]))
                .count();
            let is_right = if fit.recall.is_some() {
                found >= 15 * ROWS * 95 / 100 && alike > ROWS / 2
            } else {
                alike == ROWS
            };
            assert!(
                is_right,
                "{way} at {offset}, {side}, {unit}: {alike} rows alike, {found} neighbours found"
            );
        });
    }
}

#[test]
fn few_rows_lower_k_with_a_notice_and_fewer_than_three_are_refused() {
    for gpu in testing::back_ends() {
        for (rows, knn) in (1..=16).flat_map(|rows| [(rows, Knn::Exact), (rows, Knn::Approximate)]) {
            let result = fit_with(
                &Matrix::noise(rows, 4, 1),
                &Params { knn, ..brief() },
                ExternalInputs::default(),
                gpu.as_ref(),
            );
            match result {
                Err(error) => {
                    assert!(rows < 3 && error.to_string().contains("at least 3 rows"), "{rows}: {error}")
                }
                Ok((fit, warnings)) => {
                    let is_told = warnings.iter().any(|warning| warning.contains("n_neighbors was lowered"));
                    assert_eq!(
                        (fit.params.n_neighbors, is_told, places(&fit.map, 0..rows)),
                        (rows - 1, rows < 16, rows)
                    );
                    assert!(rows >= 3 && fit.map.largest_magnitude() < 100.0);
                }
            }
        }
    }
}

#[test]
fn one_column_and_twenty_thousand_keep_their_groups() {
    for (rows, columns) in [(ROWS, 1), (90, 20_000)] {
        let noise = Matrix::noise(rows, columns, 2);
        let data = made(rows, columns, |row, column| noise.row(row)[column] + 3.0 * (row % 3) as f32);
        each_way(&data, &hundred_epochs(), |fit, way| {
            assert!(agreement(&fit.map, |row| row % 3) > 0.97, "{way}, {columns} columns")
        });
    }
}

#[test]
fn a_row_that_is_everyones_neighbour_flings_nothing_away() {
    let mut data = Matrix::noise(ROWS, 200, 3);
    data.row_mut(7).fill(0.0);
    each_way(&data, &hundred_epochs(), |fit, way| {
        assert!(
            fit.fuzzy_set.graph.edges_of(fit.neighbors.order.vertices[7] as usize).len() > ROWS * 9 / 10,
            "{way}"
        );
        assert!(stray(&fit.map) < 1.5, "{way}: {}", stray(&fit.map));
    });
}

#[test]
fn noise_free_moons_fling_nothing_away() {
    for gpu in testing::back_ends() {
        // A software adapter would take minutes over all of them.
        let rows =
            if gpu.as_ref().is_some_and(|gpu| gpu.limits.loop_budget < usize::MAX) { 5000 } else { 50_000 };
        let moon = |row: usize, column: usize| {
            let (sine, cosine) = (std::f32::consts::PI * (row / 2) as f32 / (rows / 2) as f32).sin_cos();
            [[cosine, sine], [1.0 - cosine, 0.5 - sine]][row % 2][column]
        };
        each_search(
            &made(rows, 2, moon),
            &Params { n_epochs: Some(200), ..Params::default() },
            gpu.as_ref(),
            |fit, way| {
                assert!(
                    stray(&fit.map) < 1.5 && fit.map.largest_magnitude() < 100.0,
                    "{way}: {}",
                    stray(&fit.map)
                );
            },
        );
    }
}

#[test]
fn hundreds_of_components_and_thin_chains_get_a_start_that_keeps_them() {
    let (centres, noise) = (Matrix::noise(200, 8, 4), Matrix::noise(4000, 8, 5));
    let islands = made(4000, 8, |row, column| 100.0 * centres.row(row / 20)[column] + noise.row(row)[column]);
    // Of each 400 rows, 300 are a ball, and 100 lead on to the next.
    let chained = made(4000, 8, |row, column| match (row % 400, 100.0 * centres.row(row / 400)[column]) {
        (..300, centre) => centre + noise.row(row)[column],
        (step, centre) => {
            centre + (step - 300) as f32 / 100.0 * (100.0 * centres.row(row / 400 + 1)[column] - centre)
        }
    });
    for (data, group_rows) in [(islands, 20), (chained, 400)] {
        each_way(&data, &hundred_epochs(), |fit, way| {
            let agreeing = agreement(&fit.map, |row| row / group_rows);
            assert!(
                agreeing > 0.9 && stray(&fit.map) < 1.5,
                "{way}, groups of {group_rows}: {agreeing}, {}",
                stray(&fit.map)
            );
        });
    }
}

#[test]
fn every_impossible_setting_is_refused_by_name_before_any_work() {
    let usual = serde_json::to_value(Params::default()).unwrap();
    let with = |name: &str, value: serde_json::Value| {
        let mut params = usual.clone();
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
    for (name, value) in usual.as_object().unwrap().iter().filter(|(name, _)| *name != "seed") {
        match value {
            value if value.is_f64() => cases.extend([with(name, (-1.0).into()), with(name, 1e300.into())]),
            value if value.is_u64() => cases.push(with(name, u64::MAX.into())),
            _ => {}
        }
    }
    assert!(cases.len() > 30);
    for (name, params) in cases {
        // Any work would report progress, and so be cancelled.
        let (plan, data) = (FitPlan { params, ..FitPlan::default() }, Matrix::noise(20, 2, 1));
        let error = Pipeline::new(&data, None)
            .fit(&plan, &mut StopEvery::new(1), &testing::CancelPast(-1.0))
            .err()
            .unwrap();
        assert!(
            matches!(&error, crate::Error::Setting(message) if message.contains(&name)),
            "{name}: {error}"
        );
    }
}
