//! Whole fits of the other kinds of map.

use serde::Deserialize;

use super::*;
use crate::linalg::RowMap;
use crate::umap::external::{FromFile, NeighborLists, Target, TargetMetric};
use crate::util::same::Same;

fn aimed_at(metric: TargetMetric, values: impl Iterator<Item = f64>) -> ExternalInputs {
    ExternalInputs {
        target: Some(Same::new(Target {
            name: "y".into(),
            metric,
            values: values.collect(),
            was_feature: false,
        })),
        ..ExternalInputs::default()
    }
}

fn from_file<T>(contents: T) -> Option<Same<FromFile<T>>> {
    Some(Same::new(FromFile { path: "given.npz".into(), contents }))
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
    let (rows, cases): (Vec<Vec<f32>>, Vec<Case>) =
        (testing::umap_learn("data"), testing::variants("supervised"));
    let (data, count) = (Matrix::from_values(rows[0].len(), rows.concat()), rows.len());
    assert_eq!(cases.len(), 7);
    for (case, gpu) in cases.iter().flat_map(|case| testing::back_ends().map(|gpu| (case, gpu))) {
        let params =
            Params { n_neighbors: 8, target_weight: case.weight, n_epochs: Some(0), ..Params::default() };
        let given = aimed_at(
            case.metric,
            case.target.iter().map(|&value| if value == -1.0 { f64::NAN } else { value }),
        );
        let fit = fit_with(&data, &params, given, gpu.as_ref()).unwrap().0;
        let (graph, mut gaps) = (fit.laid_out.graph.by_row(&fit.neighbors.order), vec![0.0; count * count]);
        (0..count).for_each(|row| {
            graph.edges_of(row).iter().for_each(|edge| gaps[row * count + edge.to as usize] = edge.weight)
        });
        for &(row, other, weight) in &case.edges {
            gaps[row * count + other] -= weight;
            gaps[other * count + row] -= weight;
        }
        let worst = gaps.iter().map(|gap| gap.abs()).fold(0.0, f32::max);
        assert!(worst < 1e-3, "{} at {}: {worst}", case.metric, case.weight);
    }
}

#[test]
fn copies_part_by_their_target_and_equal_numbers_make_no_hub() {
    let mut data = Matrix::noise(400, 3, 1);
    data.values_mut()[..3 * 8].fill(0.5);
    let given = aimed_at(TargetMetric::Categorical, (0..400).map(|row| f64::from(row % 2)));
    let map = fit_with(&data, &brief(), given, None).unwrap().0.map;
    assert!((2..8).all(|row| map.row(row) == map.row(row % 2)) && map.row(0) != map.row(1));

    let values = (0..400).map(|row| if row % 7 == 0 { f64::NAN } else { f64::from(row % 2) });
    let fit = fit_with(&data, &brief(), aimed_at(TargetMetric::Numbers, values), None).unwrap().0;
    assert!((0..400).all(|vertex| (1..80).contains(&fit.laid_out.graph.edges_of(vertex).len())));
}

#[test]
fn densmap_keeps_a_tight_group_small_and_repeats() {
    /// The ratio that umap-learn 0.6.1 gives on this data, as a mean over three seeds.
    const UMAP_LEARNS: f32 = 3.0;
    let mut data = Matrix::noise(400, 5, 2);
    data.values_mut()[..5 * 200].iter_mut().for_each(|value| *value = 0.1 * *value + 5.0);
    let size_ratio = |map: &Matrix| {
        let size = |first: usize| {
            (first..first + 199)
                .map(|row| squared_distance(map.row(row), map.row(row + 1)))
                .sum::<f32>()
                .sqrt()
        };
        size(200) / size(0)
    };
    for gpu in testing::back_ends() {
        let map = |densmap| {
            let params = Params { densmap, n_epochs: Some(200), ..Params::default() };
            fit_with(&data, &params, ExternalInputs::default(), gpu.as_ref()).unwrap().0.map
        };
        let (plain, dense) = (size_ratio(&map(false)), map(true));
        assert!(
            (0.7..1.4).contains(&plain) && size_ratio(&dense) > 0.8 * UMAP_LEARNS,
            "{plain}, {}",
            size_ratio(&dense)
        );
        assert_eq!(dense, map(true));
    }
}

#[test]
fn a_row_that_shares_nothing_is_flagged_and_stays_finite() {
    let mut data = Matrix::noise(120, 12, 3);
    data.values_mut().chunks_mut(12).for_each(|row| {
        row.iter_mut()
            .enumerate()
            .for_each(|(column, value)| *value = f32::from(column == 1 || (column > 0 && *value > 0.0)))
    });
    data.row_mut(17).fill(0.0);
    data.row_mut(17)[0] = 1.0;
    for (metric, gpu) in [Metric::Jaccard, Metric::Dice, Metric::Hellinger]
        .into_iter()
        .flat_map(|metric| testing::back_ends().map(|gpu| (metric, gpu)))
    {
        let (fit, warnings) =
            fit_with(&data, &Params { metric, ..brief() }, ExternalInputs::default(), gpu.as_ref()).unwrap();
        assert!(
            *fit.disconnected == [17] && fit.map.largest_magnitude() < 100.0,
            "{metric}: {:?}",
            fit.disconnected
        );
        assert!(
            warnings.len() == 1
                && warnings[0].contains("1 row disconnected")
                && warnings[0].contains("row 18"),
            "{warnings:?}"
        );
    }
}

#[test]
fn given_neighbors_and_precomputed_distances_give_the_searchs_map() {
    let (data, params) = (testing::sheet(150, 6), Params { init: Init::Random, ..brief() });
    let all = testing::neighbors(&data, Metric::Euclidean, 150, None).by_row(150);
    let mut distances = Matrix::zeros(150, 150);
    (0..150 * 150)
        .for_each(|slot| distances.row_mut(slot / 150)[all.indices[slot] as usize] = all.distances[slot]);
    let slots = || (0..150).flat_map(|row| row * 150 + 1..row * 150 + 20);
    let lists = NeighborLists {
        k: 20,
        indices: slots().map(|slot| all.indices[slot] as i32).collect(),
        distances: slots().map(|slot| all.distances[slot]).collect(),
    };
    let given = ExternalInputs { neighbors: from_file(lists), ..ExternalInputs::default() };

    let expected = fit_with(&data, &params, ExternalInputs::default(), None).unwrap().0.map;
    assert_eq!(fit_with(&Matrix::zeros(150, 1), &params, given.clone(), None).unwrap().0.map, expected);
    let looked_up = Params { metric: Metric::Precomputed, ..params.clone() };
    assert_eq!(fit_with(&distances, &looked_up, ExternalInputs::default(), None).unwrap().0.map, expected);

    let (fit, warnings) =
        fit_with(&data, &Params { n_neighbors: 40, ..params.clone() }, given.clone(), Some(&testing::gpu()))
            .unwrap();
    assert!(fit.params.n_neighbors == 20 && warnings[0].contains("given.npz lists no more"), "{warnings:?}");

    let rows: Vec<u32> = (50..150).collect();
    let (part, plan) = (data.select_rows(&rows), FitPlan { params, external: given, ..FitPlan::default() });
    let fit = Pipeline::of_rows(&part, RowMap::Only(rows.into()), None)
        .fit(&plan, &mut StopEvery::new(30), &Warnings::default())
        .unwrap();
    assert_eq!(
        fit.neighbors.by_row(2).indices,
        testing::neighbors(&part, Metric::Euclidean, 2, None).by_row(2).indices
    );

    let refusal = |matrix: &Matrix| {
        fit_with(matrix, &looked_up, ExternalInputs::default(), None).err().unwrap().to_string()
    };
    assert!(refusal(&distances.leading_columns(9)).contains("150 rows and 9 columns"));
    distances.row_mut(4)[4] = -1e-7;
    assert_eq!(fit_with(&distances, &looked_up, ExternalInputs::default(), None).unwrap().0.map, expected);
    distances.row_mut(4)[4] = 1.0;
    assert!(refusal(&distances).contains("row 5 is at 1 from itself"));
    distances.row_mut(2)[7] = -1.0;
    assert!(refusal(&distances).contains("no negative value"));
}

#[test]
fn a_given_start_is_scaled_and_used_or_refused_by_name() {
    let (data, mut start) = (testing::sheet(100, 5), Matrix::noise(100, 2, 4));
    let fit = |start: &Matrix, n_components| {
        let params = Params { n_epochs: Some(0), n_components, ..Params::default() };
        fit_with(
            &data,
            &params,
            ExternalInputs { start: from_file(start.clone()), ..ExternalInputs::default() },
            None,
        )
        .map(|fit| fit.0.map)
    };
    let map = fit(&start, 2).unwrap();
    assert!((0..2).all(|axis| testing::correlation(map.column(axis), start.column(axis)) > 0.999_999
        && map.column_range(axis).1 > 9.99));
    assert!(fit(&start, 3).unwrap_err().to_string().contains("has 2 columns, and n_components is 3"));
    start.row_mut(6)[1] = f32::NAN;
    assert!(fit(&start, 2).unwrap_err().to_string().contains("no place for row 7"));
}
