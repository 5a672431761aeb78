//! Tests of UMAP's variants: supervised maps, densMAP, bounded metrics, and neighbours or initial positions from a
//! file.

use serde::Deserialize;

use super::*;
use crate::linalg::RowMap;
use crate::umap::external::{FromFile, NeighborLists, Target, TargetMetric};
use crate::util::by_address::ByAddress;

fn with_target(metric: TargetMetric, values: impl Iterator<Item = f64>) -> ExternalInputs {
    ExternalInputs {
        target: Some(ByAddress::new(Target {
            name: "y".into(),
            metric,
            values: values.collect(),
            was_feature: false,
        })),
        ..ExternalInputs::default()
    }
}

fn from_file<T>(contents: T) -> Option<ByAddress<FromFile<T>>> {
    Some(ByAddress::new(FromFile { path: "external.npz".into(), contents }))
}

#[test]
fn the_supervised_graph_equals_umap_learns() {
    #[derive(Deserialize)]
    struct Case {
        metric: TargetMetric,
        target: Vec<f64>,
        weight: f64,
        edges: Vec<(usize, usize, f32)>,
    }
    let rows: Vec<Vec<f32>> = testing::umap_learn_fixture("data");
    let cases: Vec<Case> = testing::variants_fixture("supervised");
    let data = Matrix::from_values(rows[0].len(), rows.concat());
    let count = rows.len();
    assert_eq!(cases.len(), 7);
    for (case, gpu) in cases.iter().flat_map(|case| testing::backends().map(|gpu| (case, gpu))) {
        let params =
            Params { n_neighbors: 8, target_weight: case.weight, n_epochs: Some(0), ..Params::default() };
        let external = with_target(
            case.metric,
            case.target.iter().map(|&value| if value == -1.0 { f64::NAN } else { value }),
        );
        let fit = fit_with(&data, &params, external, gpu.as_ref());
        let graph = fit.layout_graph.graph.by_row(&fit.search.neighbors.order);
        // A dense matrix of our weights, less umap-learn's.
        let mut gaps = vec![0.0; count * count];
        for row in 0..count {
            for edge in graph.edges_of(row) {
                gaps[row * count + edge.to as usize] = edge.weight;
            }
        }
        for &(row, other, weight) in &case.edges {
            gaps[row * count + other] -= weight;
            gaps[other * count + row] -= weight;
        }
        let worst = gaps.iter().map(|gap| gap.abs()).fold(0.0, f32::max);
        assert!(worst < 1e-3, "{} at {}: {worst}", case.metric, case.weight);
    }
}

#[test]
fn duplicates_are_split_by_their_target_and_equal_numeric_targets_make_no_hub() {
    let mut data = Matrix::noise(400, 3, 1);
    data.values_mut()[..3 * 8].fill(0.5);
    let external = with_target(TargetMetric::Categorical, (0..400).map(|row| f64::from(row % 2)));
    let map = fit_with(&data, &thirty_epochs(), external, None).map;
    for row in 2..8 {
        assert_eq!(map.row(row), map.row(row % 2));
    }
    assert_ne!(map.row(0), map.row(1));

    let values = (0..400).map(|row| if row % 7 == 0 { f64::NAN } else { f64::from(row % 2) });
    let fit = fit_with(&data, &thirty_epochs(), with_target(TargetMetric::Numbers, values), None);
    assert!((0..400).all(|vertex| (1..80).contains(&fit.layout_graph.graph.edges_of(vertex).len())));
}

#[test]
fn densmap_keeps_a_tight_group_small_and_is_reproducible() {
    /// The ratio of the two groups' sizes that umap-learn 0.6.1 gives on this data, as a mean over three seeds.
    const UMAP_LEARN_RATIO: f32 = 3.0;
    let mut data = Matrix::noise(400, 5, 2);
    for value in &mut data.values_mut()[..5 * 200] {
        *value = 0.1 * *value + 5.0;
    }
    let size_ratio = |map: &Matrix| {
        let size = |first: usize| {
            (first..first + 199)
                .map(|row| squared_distance(map.row(row), map.row(row + 1)))
                .sum::<f32>()
                .sqrt()
        };
        size(200) / size(0)
    };
    for gpu in testing::backends() {
        let map = |densmap, seed| {
            let params = Params { densmap, seed, n_epochs: Some(200), ..Params::default() };
            fit_plain(&data, &params, gpu.as_ref()).map
        };
        let plain_ratio = size_ratio(&map(false, 0));
        assert!((0.7..1.4).contains(&plain_ratio), "{plain_ratio}");
        let dense = [0, 1, 2].map(|seed| map(true, seed));
        let ratios = dense.each_ref().map(size_ratio);
        assert!(ratios.iter().sum::<f32>() / 3.0 > 0.8 * UMAP_LEARN_RATIO, "{ratios:?}");
        assert_eq!(dense[0], map(true, 0));
    }
}

#[test]
fn a_row_that_shares_no_column_is_reported_as_disconnected_and_stays_finite() {
    let mut data = Matrix::noise(120, 12, 3);
    // Every row has column 1 set and column 0 clear, except row 17, which has only column 0 set.
    for row in data.values_mut().chunks_mut(12) {
        for (column, value) in row.iter_mut().enumerate() {
            *value = f32::from(column == 1 || (column > 0 && *value > 0.0));
        }
    }
    data.row_mut(17).fill(0.0);
    data.row_mut(17)[0] = 1.0;
    for (metric, gpu) in [Metric::Jaccard, Metric::Dice, Metric::Hellinger]
        .into_iter()
        .flat_map(|metric| testing::backends().map(|gpu| (metric, gpu)))
    {
        let (fit, warnings) =
            try_fit(&data, &Params { metric, ..thirty_epochs() }, ExternalInputs::default(), gpu.as_ref())
                .unwrap();
        assert_eq!(*fit.disconnected, [17], "{metric}");
        assert!(fit.map.largest_magnitude() < 100.0, "{metric}");
        assert_eq!(warnings.len(), 1, "{warnings:?}");
        assert!(warnings[0].contains("1 row disconnected"), "{warnings:?}");
        assert!(warnings[0].contains("row 18"), "{warnings:?}");
    }
}

#[test]
fn external_neighbors_and_precomputed_distances_give_the_same_map_as_a_search() {
    let data = testing::curved_manifold(150, 6);
    let params = Params { init: Init::Random, ..thirty_epochs() };
    let all = testing::neighbors(&data, Metric::Euclidean, 150, None).by_row(150);
    let mut distances = Matrix::zeros(150, 150);
    for index in 0..150 * 150 {
        distances.row_mut(index / 150)[all.indices[index] as usize] = all.distances[index];
    }
    // Each row's 19 nearest, without the row itself.
    let nearest_20 = || (0..150).flat_map(|row| row * 150 + 1..row * 150 + 20);
    let lists = NeighborLists {
        k: 20,
        indices: nearest_20().map(|index| all.indices[index] as i32).collect(),
        distances: nearest_20().map(|index| all.distances[index]).collect(),
    };
    let external = ExternalInputs { neighbors: from_file(lists), ..ExternalInputs::default() };

    let expected = fit_plain(&data, &params, None).map;
    assert_eq!(fit_with(&Matrix::zeros(150, 1), &params, external.clone(), None).map, expected);
    let precomputed = Params { metric: Metric::Precomputed, ..params.clone() };
    assert_eq!(fit_plain(&distances, &precomputed, None).map, expected);

    let (fit, warnings) = try_fit(
        &data,
        &Params { n_neighbors: 40, ..params.clone() },
        external.clone(),
        Some(&testing::gpu()),
    )
    .unwrap();
    assert_eq!(fit.params.n_neighbors, 20);
    assert!(warnings[0].contains("external.npz lists no more"), "{warnings:?}");

    let rows: Vec<u32> = (50..150).collect();
    let subset = data.select_rows(&rows);
    let plan = FitPlan { params, external, ..FitPlan::default() };
    let fit = Pipeline::for_rows(&subset, RowMap::Only(rows.into()), None)
        .fit(&plan, &mut LossRecorder::every(30), &Warnings::default())
        .unwrap();
    assert_eq!(
        fit.search.neighbors.by_row(2).indices,
        testing::neighbors(&subset, Metric::Euclidean, 2, None).by_row(2).indices
    );

    let error_for = |matrix: &Matrix| {
        try_fit(matrix, &precomputed, ExternalInputs::default(), None).err().unwrap().to_string()
    };
    assert!(error_for(&distances.leading_columns(9)).contains("150 rows and 9 columns"));
    distances.row_mut(4)[4] = -1e-7;
    assert_eq!(fit_plain(&distances, &precomputed, None).map, expected);
    distances.row_mut(4)[4] = 1.0;
    assert!(error_for(&distances).contains("row 5 is at 1 from itself"));
    distances.row_mut(2)[7] = -1.0;
    assert!(error_for(&distances).contains("no negative value"));
}

#[test]
fn external_initial_positions_are_scaled_and_used_or_refused_with_a_reason() {
    let data = testing::curved_manifold(100, 5);
    let mut start = Matrix::noise(100, 2, 4);
    let fit = |start: &Matrix, n_components| {
        let params = Params { n_epochs: Some(0), n_components, ..Params::default() };
        try_fit(
            &data,
            &params,
            ExternalInputs { start: from_file(start.clone()), ..ExternalInputs::default() },
            None,
        )
        .map(|(fit, _)| fit.map)
    };
    let map = fit(&start, 2).unwrap();
    for axis in 0..2 {
        assert!(testing::correlation(map.column(axis), start.column(axis)) > 0.999_999);
        let (_, maximum) = map.column_range(axis);
        assert!(maximum > 9.99);
    }
    assert!(fit(&start, 3).unwrap_err().to_string().contains("has 2 columns, and n_components is 3"));
    start.row_mut(6)[1] = f32::NAN;
    assert!(fit(&start, 2).unwrap_err().to_string().contains("no place for row 7"));
}
