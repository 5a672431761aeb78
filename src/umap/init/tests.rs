use std::f32::consts::PI;

use super::*;
use crate::testing::{self, correlation};
use crate::umap::graph::Edge;
use crate::util::choice::Choice;
use crate::util::progress::Warnings;

/// `copies` separate grids, and each vertex's place in its grid, shifted by its grid's number.
fn grids(copies: usize, width: usize, height: usize) -> (Matrix, Graph) {
    let size = width * height;
    let places =
        (0..copies * size).flat_map(|vertex| [vertex % width, vertex % size / width, 1000 * (vertex / size)]);
    let graph = Graph::collect(copies * size, |vertex| {
        let (x, y) = (vertex % width, vertex % size / width);
        let sides = [
            (y > 0, vertex.wrapping_sub(width)),
            (x > 0, vertex.wrapping_sub(1)),
            (x + 1 < width, vertex + 1),
            (y + 1 < height, vertex + width),
        ];
        sides.into_iter().filter(|side| side.0).map(|(_, to)| Edge { to: to as u32, weight: 1.0 })
    });
    (Matrix::from_values(3, places.map(|place| place as f32).collect()), graph)
}

fn start_of(
    init: Init,
    data: &Matrix,
    graph: &Graph,
    dimensions: usize,
    gpu: Option<&Gpu>,
    warnings: &Warnings,
) -> Matrix {
    let rows: Vec<u32> = (0..data.rows() as u32).collect();
    start(init, InitInput { data, rows: &rows, graph, least_weight: 0.0 }, dimensions, 1, gpu, warnings)
        .unwrap()
}

#[test]
fn groups_that_hang_on_by_one_edge_start_in_the_datas_order() {
    // Each is tied to the first. The slowest mode only singles out the one with the weakest tie.
    let (places, apart) = grids(12, 9, 6);
    let bridge =
        |vertex: usize, step: usize| vertex.is_multiple_of(54).then_some((vertex + 54 * step) % (12 * 54));
    let mut graph = Graph::collect(apart.vertices(), |vertex| {
        let ends = if vertex == 0 {
            (1..12).map(|step| bridge(0, step)).collect()
        } else {
            vec![bridge(vertex, 12 - vertex / 54)]
        };
        let bridges = ends
            .into_iter()
            .flatten()
            .map(move |to| Edge { to: to as u32, weight: 0.01 * (1 + to.max(vertex) / 54 * 5 % 12) as f32 });
        apart.edges_of(vertex).iter().copied().chain(bridges)
    });
    graph.update(|_, edges| edges.sort_by_key(|edge| edge.to));
    let positions = start_of(Init::Spectral, &places, &graph, 2, None, &Warnings::default());
    let fit = correlation(positions.column(0), places.column(2)).abs();
    assert!(fit > 0.8, "{fit}");
}

#[test]
fn the_spectral_start_finds_a_grids_two_slowest_waves() {
    let (places, graph) = grids(1, 45, 30);
    for gpu in testing::back_ends() {
        let warnings = Warnings::default();
        let positions = start_of(Init::Spectral, &places, &graph, 2, gpu.as_ref(), &warnings);
        for (axis, length) in [45.0, 30.0].into_iter().enumerate() {
            let wave = places.column(axis).map(|place| (PI * (place + 0.5) / length).cos());
            let fit = correlation(positions.column(axis), wave).abs();
            assert!(fit > 0.995, "axis {axis}: {fit}");
        }
        assert!(warnings.take().is_empty());
    }
}

#[test]
fn each_component_is_laid_out_in_a_place_of_its_own() {
    let (places, graph) = grids(12, 9, 6);
    for gpu in testing::back_ends() {
        let positions = start_of(Init::Spectral, &places, &graph, 2, gpu.as_ref(), &Warnings::default());
        let mut spans: Vec<_> =
            positions.values().chunks(2 * 54).map(|piece| Matrix::from_values(2, piece.to_vec())).collect();
        // The first principal component tells the grids apart, and the second is their long side.
        assert!(
            spans.iter().all(|piece| correlation(piece.column(1), places.column(0).take(54)).abs() > 0.9)
        );
        spans.sort_by(|a, b| a.column_range(0).0.total_cmp(&b.column_range(0).0));
        let centre = |piece: &Matrix| piece.column(0).sum::<f32>() / 54.0;
        assert!(spans.windows(2).all(|pair| centre(&pair[1]) - centre(&pair[0]) > 0.3));
    }
}

#[test]
fn a_start_that_does_not_settle_falls_back_to_pca_and_says_so() {
    let (places, chain) = grids(1, 20_000, 1);
    let warnings = Warnings::default();
    let positions = start_of(Init::Spectral, &places, &chain, 2, None, &warnings);
    assert!(warnings.take()[0].contains("starts from PCA"));
    assert!(correlation(positions.column(0), places.column(0)).abs() > 0.999);
}

#[test]
fn every_start_spans_zero_to_ten() {
    let (places, graph) = grids(2, 20, 10);
    for &init in Init::ALL {
        let positions = start_of(init, &places, &graph, 5, None, &Warnings::default());
        for (low, high) in (0..5).map(|axis| positions.column_range(axis)) {
            assert!(low.abs() < 0.2 && (high - 10.0).abs() < 0.2, "{init}: {low} to {high}");
        }
    }
}
