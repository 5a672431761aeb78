use std::f32::consts::TAU;
use std::sync::Arc;

use super::point_scores::{MAX_EXACT_ROWS, instability, neighbors_kept, trustworthiness};
use super::*;
use crate::analysis::{NeighborGraph, Selection};
use crate::features::{Features, RecipeConfig, Scale};
use crate::linalg::Matrix;
use crate::table::Table;
use crate::testing::{self, LossRecorder};
use crate::umap::neighbors::DistanceIndex;
use crate::umap::{FitPlan, Metric, Params, Pipeline};
use crate::util::error::Result;
use crate::util::progress::Warnings;

/// A finished CPU run on a matrix.
struct TestRun {
    table: Table,
    graph: NeighborGraph,
    map: Matrix,
}

impl TestRun {
    /// Embeds `data` with no scaling, as a table whose columns are named c0, c1, ...
    fn new(data: &Matrix, params: Params, pca: Option<usize>) -> Self {
        let line = |cells: Vec<String>| cells.join(",") + "\n";
        let header = line((0..data.columns()).map(|column| format!("c{column}")).collect());
        let body: String = (0..data.rows())
            .map(|row| line(data.row(row).iter().map(|value| format!("{value:?}")).collect()))
            .collect();
        let table = testing::open_text(&(header + &body));
        let config = RecipeConfig { scale: Scale::None, pca, ..RecipeConfig::guessed(&table) };
        let features = Arc::new(
            Features::new(&table, &config, crate::umap::MetricInput::Directions, &Warnings::default())
                .unwrap(),
        );
        let plan = FitPlan { params, ..FitPlan::default() };
        let fit = Pipeline::new(features.matrix.clone(), None)
            .fit(&plan, &mut LossRecorder::every(1000), &Warnings::default())
            .unwrap();
        Self { table, graph: NeighborGraph::new(features, &fit), map: fit.map }
    }

    fn quick(data: &Matrix) -> Self {
        Self::new(data, Params { n_epochs: Some(100), ..Params::default() }, None)
    }

    /// Reorders one score per vertex into the order of the table.
    fn by_row(&self, scores: Result<Vec<f32>>) -> Vec<f32> {
        self.graph.by_table_row(scores.unwrap(), self.table.rows, f32::NAN)
    }
}

/// Well separated, nearly Gaussian blobs. A row belongs to blob `row % groups`.
fn blobs(rows: usize, columns: usize, groups: usize) -> Matrix {
    let noise = Matrix::noise(rows * columns, 6, 8);
    let value = |index: usize| {
        let (row, column) = (index / columns, index % columns);
        noise.row(index).iter().sum::<f32>() + if column == row % groups { 30.0 } else { 0.0 }
    };
    Matrix::from_values(columns, (0..rows * columns).map(value).collect())
}

fn map_scores(data: &Matrix, metric: Metric, map: &Matrix) -> MapScores {
    let distances = DistanceIndex::new(Arc::new(data.clone()), metric).unwrap();
    MapScores::new(&distances, map, &Warnings::default()).unwrap()
}

fn mean(values: impl IntoIterator<Item = f32>) -> f64 {
    let values: Vec<f64> = values.into_iter().map(f64::from).collect();
    values.iter().sum::<f64>() / values.len() as f64
}

#[derive(serde::Deserialize)]
struct TrustFixture {
    data: Vec<Vec<f32>>,
    map: Vec<[f32; 2]>,
    cases: Vec<TrustCase>,
}

#[derive(serde::Deserialize)]
struct TrustCase {
    metric: Metric,
    k: usize,
    trustworthiness: f64,
    trust_terms: Vec<f32>,
    kept: Vec<f32>,
    spearman: f64,
}

#[test]
fn point_scores_and_map_scores_match_scikit_learn() {
    let TrustFixture { data, map, cases } =
        serde_json::from_str(include_str!("../../../tests/fixtures/trust.json")).unwrap();
    let data = Matrix::from_values(data[0].len(), data.concat());
    let map = Matrix::from_values(2, map.concat());
    let monitor = Warnings::default();
    for TrustCase { metric, k, trustworthiness: expected, trust_terms, kept, spearman } in cases {
        let params = Params { metric, n_neighbors: k + 1, n_epochs: Some(0), ..Params::default() };
        let run = TestRun::new(&data, params, None);
        let terms = run.by_row(trustworthiness(&run.graph, &map, &monitor));
        assert!((mean(terms.clone()) - expected).abs() < 1e-6, "{metric}");
        assert!(terms.iter().zip(trust_terms).all(|(ours, theirs)| (ours - theirs).abs() < 1e-6), "{metric}");
        assert_eq!(run.by_row(neighbors_kept(&run.graph, &map, &monitor)), kept, "{metric}");
        if k == MapScores::K {
            let scores = map_scores(&data, metric, &map);
            assert!((scores.trustworthiness - expected).abs() < 1e-9);
            assert!((scores.neighbors_kept - mean(kept)).abs() < 1e-6);
            assert!((scores.global - spearman).abs() < 0.02, "{scores:?} against {spearman}");
            assert_eq!(scores.sampled_rows, None);
        }
    }
}

#[test]
fn points_moved_into_another_cluster_score_lowest_with_exact_or_sampled_ranks() {
    let monitor = Warnings::default();
    for rows in [600, 2 * MAX_EXACT_ROWS] {
        let run = TestRun::quick(&blobs(rows, 6, 3));
        let mut map = run.map.clone();
        let moved = [0, 30, 61, 92, 123];
        for row in moved {
            let in_other_blob = run.map.row(row + 301);
            map.row_mut(row).copy_from_slice(&[in_other_blob[0] + 1e-3, in_other_blob[1]]);
        }
        let trust = run.by_row(trustworthiness(&run.graph, &map, &monitor));
        let mut worst_rows = Vec::from_iter(0..rows);
        worst_rows.sort_by(|&a, &b| trust[a].total_cmp(&trust[b]));
        worst_rows.truncate(moved.len());
        worst_rows.sort_unstable();
        assert_eq!(worst_rows, moved);
        let kept = run.by_row(neighbors_kept(&run.graph, &map, &monitor));
        assert_eq!(moved.map(|row| kept[row]), [0.0; 5]);

        let scores = map_scores(&run.graph.features.matrix, Metric::Euclidean, &map);
        assert!((scores.trustworthiness - mean(trust)).abs() < 0.003);
        assert_eq!(sampling_note(rows).is_some(), rows > MAX_EXACT_ROWS);
    }
}

#[test]
fn a_ring_cut_open_has_tears_at_the_cut_and_a_closed_ring_has_none() {
    let noise = Matrix::noise(400, 2, 1);
    let ring_point = |row: usize| {
        let angle = TAU * (row as f32 + 0.3 * noise.row(row)[0]) / 400.0;
        [angle.cos(), angle.sin()]
    };
    let ring = Matrix::from_values(2, (0..400).flat_map(ring_point).collect());
    let graph = TestRun::quick(&ring).graph;
    let line = Matrix::from_values(2, (0..400).flat_map(|row| [row as f32, 0.0]).collect());
    let torn = tears(&graph, &line);
    assert!(!torn.is_empty());
    for &[a, b] in &torn {
        assert!(a.min(b) < 7, "{torn:?}");
        assert!(a.max(b) > 392, "{torn:?}");
    }
    assert_eq!(tears(&graph, &ring), Vec::<[usize; 2]>::new());
}

#[test]
fn half_a_blob_is_less_cohesive_than_a_whole_blob_and_has_edges_to_its_other_half() {
    let data = blobs(900, 10, 3);
    let graph = TestRun::quick(&data).graph;
    let cohesion = |is_selected: &dyn Fn(usize) -> bool| {
        Cohesion::new(&graph, &Selection::new((0..900).map(is_selected).collect())).unwrap()
    };
    let whole = cohesion(&|row| row % 3 == 0);
    assert_eq!(whole.internal_fraction, 1.0);
    assert!(whole.outside_neighbors.is_empty());

    let half = cohesion(&|row| row % 3 == 0 && data.row(row)[5] > 0.0);
    assert!((0.5..0.85).contains(&half.internal_fraction), "{}", half.internal_fraction);
    for &(row, _) in &half.outside_neighbors {
        assert_eq!(row % 3, 0);
        assert!(data.row(row as usize)[5] <= 0.0);
    }
    assert!((half.outside_neighbors.iter().map(|&(_, share)| share).sum::<f64>() - 1.0).abs() < 1e-9);

    let scattered = cohesion(&|row| row % 4 == 0);
    assert!((scattered.internal_fraction - scattered.fraction_by_chance).abs() < 0.04);
}

#[test]
fn only_points_whose_neighbours_change_are_unstable() {
    let run = TestRun::quick(&blobs(600, 6, 3));
    let rotated =
        Matrix::from_values(2, run.map.points().iter().flat_map(|&[x, y]| [-2.0 * y, 2.0 * x]).collect());
    let mut moved = rotated.clone();
    moved.row_mut(0).copy_from_slice(rotated.row(1));
    let scores = run.by_row(instability(&run.graph, &run.map, &[&rotated, &moved], &Warnings::default()));
    assert_eq!(scores[0], 0.5);
    assert!(scores[1..].iter().all(|&score| score < 0.04), "{scores:?}");
}

#[test]
fn a_column_a_thousand_times_too_large_is_named_with_or_without_pca() {
    let mut data = blobs(500, 8, 1);
    for value in data.values_mut().iter_mut().skip(3).step_by(8) {
        *value *= 1000.0;
    }
    let params = Params { n_epochs: Some(0), ..Params::default() };
    let all_vertices = Vec::from_iter(0..500);
    for (pca, gpu) in [(None, None), (None, Some(testing::gpu())), (Some(4), None)] {
        let TestRun { table, graph, .. } = TestRun::new(&data, params.clone(), pca);
        let (attributions, sample_size) =
            attribute_distances(&table, &graph, &all_vertices, gpu.as_ref()).unwrap();
        assert_eq!(table.field_name(attributions[0].field), "c3");
        assert!(attributions[0].share > 0.9);
        assert_eq!(sample_size, 500);
        let warning = dominance_warning(&table, &graph.features, Metric::Euclidean.into()).unwrap();
        assert!(warning.starts_with("\"c3\" makes up 99%"), "{warning}");
    }
}

#[test]
fn columns_of_one_scale_give_no_warning_and_their_shares_match_the_definition() {
    let data = blobs(500, 8, 1);
    let TestRun { table, graph, .. } =
        TestRun::new(&data, Params { n_epochs: Some(0), ..Params::default() }, None);
    assert_eq!(dominance_warning(&table, &graph.features, Metric::Euclidean.into()), None);

    // A column contributes its squared difference, divided by the distance, for each neighbour.
    let point = data.row(graph.table_row(7));
    let mut contributions = [0.0; 8];
    for neighbor in graph.nearest(7).map(|vertex| data.row(graph.table_row(vertex as usize))) {
        let squares: Vec<f64> = point.iter().zip(neighbor).map(|(a, b)| f64::from(a - b).powi(2)).collect();
        let distance = squares.iter().sum::<f64>().sqrt();
        for (contribution, square) in contributions.iter_mut().zip(&squares) {
            *contribution += square / distance;
        }
    }
    let (attributions, _) = attribute_distances(&table, &graph, &[7], None).unwrap();
    for Attribution { field, share } in attributions {
        assert!(
            (share
                - contributions[table.index_of(field.column).unwrap()] / contributions.iter().sum::<f64>())
            .abs()
                < 1e-5
        );
    }
}

#[test]
fn three_rows_or_mostly_duplicate_rows_give_finite_results() {
    let mut duplicates = Matrix::zeros(40, 2);
    duplicates.row_mut(0).fill(1.5);
    let monitor = Warnings::default();
    for data in [Matrix::noise(3, 2, 1), duplicates] {
        let TestRun { table, graph, map } = TestRun::quick(&data);
        let point_scores = [
            neighbors_kept(&graph, &map, &monitor),
            trustworthiness(&graph, &map, &monitor),
            instability(&graph, &map, &[&map], &monitor),
        ];
        assert!(point_scores.into_iter().flat_map(Result::unwrap).all(|score| (0.0..=1.0).contains(&score)));
        let scores = map_scores(&data, Metric::Euclidean, &map);
        assert!((scores.trustworthiness + scores.neighbors_kept + scores.global).is_finite());
        let (attributions, _) = attribute_distances(&table, &graph, &[1], None).unwrap();
        assert!(attributions.iter().all(|attribution| attribution.share.is_finite()));
        assert!(tears(&graph, &map).len() < 15);
    }
}
