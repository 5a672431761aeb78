//! Checks initial positions on grids, whose eigenvectors are known.

use std::f32::consts::PI;

use super::*;
use crate::testing::{self, correlation};
use crate::umap::graph::Edge;
use crate::util::choice::Choice;
use crate::util::progress::Warnings;

/// A graph of `copies` unconnected grids, and its data: each vertex's x and y in its grid, and 1000 times its
/// grid's number.
fn grids(copies: usize, width: usize, height: usize) -> (Matrix, Graph) {
    let size = width * height;
    let coordinates =
        (0..copies * size).flat_map(|vertex| [vertex % width, vertex % size / width, 1000 * (vertex / size)]);
    let graph = Graph::collect(copies * size, |vertex| {
        let (x, y) = (vertex % width, vertex % size / width);
        let sides = [
            (y > 0, vertex.wrapping_sub(width)),
            (x > 0, vertex.wrapping_sub(1)),
            (x + 1 < width, vertex + 1),
            (y + 1 < height, vertex + width),
        ];
        sides.into_iter().filter(|&(exists, _)| exists).map(|(_, to)| Edge { to: to as u32, weight: 1.0 })
    });
    (Matrix::from_values(3, coordinates.map(|coordinate| coordinate as f32).collect()), graph)
}

fn initialise(
    init: Init,
    data: &Matrix,
    graph: &Graph,
    dimensions: usize,
    gpu: Option<&Gpu>,
    warnings: &Warnings,
) -> Matrix {
    let rows: Vec<u32> = (0..data.rows() as u32).collect();
    initial_positions(
        init,
        InitInput { data, rows: &rows, graph, min_weight: 0.0, pca_scores: None },
        dimensions,
        1,
        gpu,
        warnings,
    )
    .unwrap()
}

#[test]
fn clusters_attached_by_one_edge_start_in_the_same_order_as_in_the_data() {
    // Each grid of 54 vertices has one bridge to the first grid. The leading eigenvector only singles out the
    // grid with the weakest bridge.
    let (coordinates, separate) = grids(12, 9, 6);
    let bridge =
        |vertex: usize, step: usize| vertex.is_multiple_of(54).then_some((vertex + 54 * step) % (12 * 54));
    let mut graph = Graph::collect(separate.vertices(), |vertex| {
        let ends = if vertex == 0 {
            (1..12).map(|step| bridge(0, step)).collect()
        } else {
            vec![bridge(vertex, 12 - vertex / 54)]
        };
        let bridges = ends
            .into_iter()
            .flatten()
            .map(move |to| Edge { to: to as u32, weight: 0.01 * (1 + to.max(vertex) / 54 * 5 % 12) as f32 });
        separate.edges_of(vertex).iter().copied().chain(bridges)
    });
    graph.update(|_, edges| edges.sort_by_key(|edge| edge.to));
    let positions = initialise(Init::Spectral, &coordinates, &graph, 2, None, &Warnings::default());
    let agreement = correlation(positions.column(0), coordinates.column(2)).abs();
    assert!(agreement > 0.8, "{agreement}");
}

#[test]
fn the_spectral_embedding_of_a_grid_is_its_two_lowest_cosines() {
    let (coordinates, graph) = grids(1, 45, 30);
    for gpu in testing::backends() {
        let warnings = Warnings::default();
        let positions = initialise(Init::Spectral, &coordinates, &graph, 2, gpu.as_ref(), &warnings);
        for (axis, length) in [45.0, 30.0].into_iter().enumerate() {
            let wave = coordinates.column(axis).map(|coordinate| (PI * (coordinate + 0.5) / length).cos());
            let agreement = correlation(positions.column(axis), wave).abs();
            assert!(agreement > 0.995, "axis {axis}: {agreement}");
        }
        assert!(warnings.take().is_empty());
    }
}

#[test]
fn components_are_laid_out_apart_from_each_other() {
    let (coordinates, graph) = grids(12, 9, 6);
    for gpu in testing::backends() {
        let positions =
            initialise(Init::Spectral, &coordinates, &graph, 2, gpu.as_ref(), &Warnings::default());
        let mut layouts: Vec<_> = positions
            .values()
            .chunks(2 * 54)
            .map(|component| Matrix::from_values(2, component.to_vec()))
            .collect();
        // The first principal component tells the grids apart, and the second is their long side.
        assert!(
            layouts.iter().all(|component| correlation(component.column(1), coordinates.column(0).take(54)).abs() > 0.9)
        );
        layouts.sort_by(|a, b| a.column_range(0).0.total_cmp(&b.column_range(0).0));
        let centre = |component: &Matrix| component.column(0).sum::<f32>() / 54.0;
        assert!(layouts.windows(2).all(|pair| centre(&pair[1]) - centre(&pair[0]) > 0.3));
    }
}

#[test]
fn a_spectral_embedding_that_does_not_converge_falls_back_to_pca_with_a_warning() {
    let (coordinates, chain) = grids(1, 20_000, 1);
    let warnings = Warnings::default();
    let positions = initialise(Init::Spectral, &coordinates, &chain, 2, None, &warnings);
    assert!(warnings.take()[0].contains("starts from PCA"));
    assert!(correlation(positions.column(0), coordinates.column(0)).abs() > 0.999);
}

#[test]
fn every_initialisation_spans_zero_to_ten() {
    let (coordinates, graph) = grids(2, 20, 10);
    for &init in Init::ALL {
        let positions = initialise(init, &coordinates, &graph, 5, None, &Warnings::default());
        for (low, high) in (0..5).map(|axis| positions.column_range(axis)) {
            assert!(low.abs() < 0.2, "{init} starts at {low}");
            assert!((high - 10.0).abs() < 0.2, "{init} ends at {high}");
        }
    }
}

#[test]
fn the_product_with_the_graph_is_accurate_at_hubs() {
    use super::spectral::Recurrence;

    // One running f32 sum of the first hub's equal terms would be wrong by 0.014%.
    const VERTICES: usize = 100_000;
    let degree = |vertex: usize| [VERTICES, 255, 256, 257, 700].get(vertex).copied().unwrap_or(1);
    let graph =
        Graph::collect(VERTICES, |vertex| (0..degree(vertex) as u32).map(|to| Edge { to, weight: 0.1 }));
    let mut block = Matrix::from_values(8, (0..8 * VERTICES).map(|index| (1 + index % 8) as f32).collect());
    let gpu = testing::gpu();
    assert!(gpu::fits(&gpu, &graph, 8));
    let recurrences: [Box<dyn Recurrence>; 2] =
        [Box::new(cpu::CpuRecurrence(&graph)), Box::new(gpu::GpuRecurrence::new(&gpu, &graph, 8).unwrap())];
    for mut recurrence in recurrences {
        let mut images = Matrix::zeros(VERTICES, 8);
        recurrence.run(&mut block, &mut images, &[], &|_| Ok(())).unwrap();
        for (index, &actual) in images.values().iter().enumerate() {
            let expected = 0.1 * (degree(index / 8) * (1 + index % 8)) as f32;
            assert!((actual / expected - 1.0).abs() < 1e-5, "value {index} is {actual}, not {expected}");
        }
    }
}
