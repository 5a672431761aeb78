use std::f32::consts::TAU;
use std::sync::Arc;

use super::point_scores::{EXACT_ROWS, instability, neighbors_kept, trustworthiness};
use super::*;
use crate::analysis::{NeighborGraph, Selection};
use crate::features::{Features, RecipeConfig, Scale};
use crate::linalg::Matrix;
use crate::table::Table;
use crate::testing::{self, StopEvery};
use crate::umap::neighbors::DistanceIndex;
use crate::umap::{FitPlan, Metric, Params, Pipeline};
use crate::util::progress::Warnings;

struct Fitted {
    table: Table,
    ground: NeighborGraph,
    map: Matrix,
}

impl Fitted {
    /// With no scaling. The columns are named c0, c1, ...
    fn new(data: &Matrix, params: Params, pca: Option<usize>) -> Self {
        let line = |cells: Vec<String>| cells.join(",") + "\n";
        let rows = (0..data.rows())
            .map(|row| line(data.row(row).iter().map(|value| format!("{value:?}")).collect()));
        let table = testing::open_text(
            &(line((0..data.columns()).map(|column| format!("c{column}")).collect())
                + &rows.collect::<String>()),
        );
        let choices = RecipeConfig { scale: Scale::None, pca, ..RecipeConfig::guessed(&table) };
        let features = Arc::new(
            Features::new(&table, &choices, crate::umap::MetricInput::Directions, &Warnings::default())
                .unwrap(),
        );
        let plan = FitPlan { params, ..FitPlan::default() };
        let fit = Pipeline::new(features.matrix.clone(), None)
            .fit(&plan, &mut StopEvery::new(1000), &Warnings::default())
            .unwrap();
        Self { table, ground: NeighborGraph::new(features, &fit), map: fit.map }
    }

    fn of(data: &Matrix) -> Self {
        Self::new(data, Params { n_epochs: Some(100), ..Params::default() }, None)
    }

    fn by_row(&self, values: crate::util::error::Result<Vec<f32>>) -> Vec<f32> {
        self.ground.by_table_row(values.unwrap(), self.table.rows, f32::NAN)
    }
}

/// Near enough Gaussian, with each `groups`-th row in one blob.
fn blobs(rows: usize, columns: usize, groups: usize) -> Matrix {
    let noise = Matrix::noise(rows * columns, 6, 8);
    let value = |index: usize| {
        noise.row(index).iter().sum::<f32>()
            + if index % columns == index / columns % groups { 30.0 } else { 0.0 }
    };
    Matrix::from_values(columns, (0..rows * columns).map(value).collect())
}

fn mean(values: impl IntoIterator<Item = f32>) -> f64 {
    let values: Vec<f64> = values.into_iter().map(f64::from).collect();
    values.iter().sum::<f64>() / values.len() as f64
}

#[derive(serde::Deserialize)]
struct Fixture {
    data: Vec<Vec<f32>>,
    map: Vec<[f32; 2]>,
    cases: Vec<Case>,
}

#[derive(serde::Deserialize)]
struct Case {
    metric: Metric,
    k: usize,
    trustworthiness: f64,
    trust_terms: Vec<f32>,
    kept: Vec<f32>,
    spearman: f64,
}

#[test]
fn trustworthiness_kept_and_the_scores_equal_scikit_learns() {
    let Fixture { data, map, cases } =
        serde_json::from_str(include_str!("../../../tests/fixtures/trust.json")).unwrap();
    let (data, map, quiet) = (
        Matrix::from_values(data[0].len(), data.concat()),
        Matrix::from_values(2, map.concat()),
        Warnings::default(),
    );
    for Case { metric, k, trustworthiness: expected, trust_terms, kept, spearman } in cases {
        let fitted = Fitted::new(
            &data,
            Params { metric, n_neighbors: k + 1, n_epochs: Some(0), ..Params::default() },
            None,
        );
        let terms = fitted.by_row(trustworthiness(&fitted.ground, &map, &quiet));
        assert!((mean(terms.clone()) - expected).abs() < 1e-6, "{metric}");
        assert!(terms.iter().zip(trust_terms).all(|(ours, theirs)| (ours - theirs).abs() < 1e-6), "{metric}");
        assert_eq!(fitted.by_row(neighbors_kept(&fitted.ground, &map, &quiet)), kept, "{metric}");
        if k == MapScores::K {
            let scores =
                MapScores::new(&DistanceIndex::new(Arc::new(data.clone()), metric).unwrap(), &map, &quiet)
                    .unwrap();
            assert!(
                (scores.trustworthiness - expected).abs() < 1e-9
                    && (scores.neighbors_kept - mean(kept)).abs() < 1e-6
            );
            assert!(
                (scores.global - spearman).abs() < 0.02 && scores.sampled_rows.is_none(),
                "{scores:?} against {spearman}"
            );
        }
    }
}

#[test]
fn points_moved_into_a_foreign_cluster_rank_lowest_whether_ranked_exactly_or_by_sample() {
    for rows in [600, 2 * EXACT_ROWS] {
        let (fitted, quiet) = (Fitted::of(&blobs(rows, 6, 3)), Warnings::default());
        let (mut map, moved) = (fitted.map.clone(), [0, 30, 61, 92, 123]);
        for row in moved {
            let host = fitted.map.row(row + 301);
            map.row_mut(row).copy_from_slice(&[host[0] + 1e-3, host[1]]);
        }
        let trust = fitted.by_row(trustworthiness(&fitted.ground, &map, &quiet));
        let (mut order, kept) =
            (Vec::from_iter(0..rows), fitted.by_row(neighbors_kept(&fitted.ground, &map, &quiet)));
        order.sort_by(|&a, &b| trust[a].total_cmp(&trust[b]));
        order[..5].sort_unstable();
        assert!(order[..5] == moved && moved.iter().all(|&row| kept[row] == 0.0), "{:?}", &order[..5]);

        let scores = MapScores::new(
            &DistanceIndex::new(fitted.ground.features.matrix.clone(), Metric::Euclidean).unwrap(),
            &map,
            &quiet,
        )
        .unwrap();
        assert!(
            (scores.trustworthiness - mean(trust)).abs() < 0.003
                && sampling_note(rows).is_some() == (rows > EXACT_ROWS)
        );
    }
}

#[test]
fn a_ring_cut_open_is_torn_at_the_cut_and_a_whole_one_nowhere() {
    let noise = Matrix::noise(400, 2, 1);
    let place = |row: usize| {
        [f32::cos, f32::sin].map(|wave| wave(TAU * (row as f32 + 0.3 * noise.row(row)[0]) / 400.0))
    };
    let ring = Matrix::from_values(2, (0..400).flat_map(place).collect());
    let (ground, line) = (
        Fitted::of(&ring).ground,
        Matrix::from_values(2, (0..400).flat_map(|row| [row as f32, 0.0]).collect()),
    );
    let torn = tears(&ground, &line);
    assert!(!torn.is_empty() && torn.iter().all(|&[a, b]| a.min(b) < 7 && a.max(b) > 392), "{torn:?}");
    assert_eq!(tears(&ground, &ring), Vec::<[usize; 2]>::new());
}

#[test]
fn half_a_blob_is_clearly_less_of_a_group_than_a_whole_one_and_leads_to_its_other_half() {
    let data = blobs(900, 10, 3);
    let ground = Fitted::of(&data).ground;
    let group = |picks: &dyn Fn(usize) -> bool| {
        Cohesion::new(&ground, &Selection::new((0..900).map(picks).collect())).unwrap()
    };
    let (whole, half) = (group(&|row| row % 3 == 0), group(&|row| row % 3 == 0 && data.row(row)[5] > 0.0));
    assert!(
        whole.inside == 1.0 && whole.leads.is_empty() && (0.5..0.85).contains(&half.inside),
        "{}",
        half.inside
    );
    assert!(half.leads.iter().all(|&(row, _)| row % 3 == 0 && data.row(row as usize)[5] <= 0.0));
    assert!((half.leads.iter().map(|lead| lead.1).sum::<f64>() - 1.0).abs() < 1e-9);
    let scattered = group(&|row| row % 4 == 0);
    assert!((scattered.inside - scattered.by_chance).abs() < 0.04);
}

#[test]
fn only_points_that_change_company_are_unstable() {
    let (fitted, quiet) = (Fitted::of(&blobs(600, 6, 3)), Warnings::default());
    let turned =
        Matrix::from_values(2, fitted.map.points().iter().flat_map(|&[x, y]| [-2.0 * y, 2.0 * x]).collect());
    let mut moved = turned.clone();
    moved.row_mut(0).copy_from_slice(turned.row(1));
    let values = fitted.by_row(instability(&fitted.ground, &fitted.map, &[&turned, &moved], &quiet));
    assert!(values[0] == 0.5 && values[1..].iter().all(|&value| value < 0.04), "{values:?}");
}

#[test]
fn a_column_a_thousand_times_too_large_is_named_also_behind_pca() {
    let plain = blobs(500, 8, 1);
    let mut data = plain.clone();
    data.values_mut().iter_mut().skip(3).step_by(8).for_each(|value| *value *= 1000.0);
    let (params, all) = (Params { n_epochs: Some(0), ..Params::default() }, Vec::from_iter(0..500));
    for (pca, gpu) in [(None, None), (None, Some(testing::gpu())), (Some(4), None)] {
        let Fitted { table, ground, .. } = Fitted::new(&data, params.clone(), pca);
        let (drivers, looked_at) = drivers(&table, &ground, &all, gpu.as_ref()).unwrap();
        assert!(table.field_name(drivers[0].field) == "c3" && drivers[0].share > 0.9 && looked_at == 500);
        assert!(
            dominance_warning(&table, &ground.features, Metric::Euclidean.into())
                .unwrap()
                .starts_with("\"c3\" makes up 99%")
        );
    }

    let Fitted { table, ground, .. } = Fitted::new(&plain, params, None);
    assert_eq!(dominance_warning(&table, &ground.features, Metric::Euclidean.into()), None);
    // One point's shares, straight from their meaning.
    let (own, mut parts) = (plain.row(ground.table_row(7)), [0.0; 8]);
    for other in ground.nearest(7).map(|other| plain.row(ground.table_row(other as usize))) {
        let squares: Vec<f64> = own.iter().zip(other).map(|(a, b)| f64::from(a - b).powi(2)).collect();
        parts
            .iter_mut()
            .zip(&squares)
            .for_each(|(part, square)| *part += square / squares.iter().sum::<f64>().sqrt());
    }
    for Attribution { field, share } in drivers(&table, &ground, &[7], None).unwrap().0 {
        assert!((share - parts[field.column] / parts.iter().sum::<f64>()).abs() < 1e-5);
    }
}

#[test]
fn three_rows_or_nothing_but_copies_give_finite_results() {
    let mut copies = Matrix::zeros(40, 2);
    copies.row_mut(0).fill(1.5);
    for data in [Matrix::noise(3, 2, 1), copies] {
        let (Fitted { table, ground, map }, quiet) = (Fitted::of(&data), Warnings::default());
        let values = [
            neighbors_kept(&ground, &map, &quiet),
            trustworthiness(&ground, &map, &quiet),
            instability(&ground, &map, &[&map], &quiet),
        ];
        assert!(values.into_iter().flat_map(Result::unwrap).all(|value| (0.0..=1.0).contains(&value)));
        let scores =
            MapScores::new(&DistanceIndex::new(Arc::new(data), Metric::Euclidean).unwrap(), &map, &quiet)
                .unwrap();
        assert!((scores.trustworthiness + scores.neighbors_kept + scores.global).is_finite());
        assert!(
            drivers(&table, &ground, &[1], None).unwrap().0.iter().all(|driver| driver.share.is_finite())
        );
        assert!(tears(&ground, &map).len() < 15);
    }
}
