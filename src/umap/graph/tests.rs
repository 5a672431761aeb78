//! Checks the graph against umap-learn's, and the GPU's graph against the CPU's.

use serde::Deserialize;

use super::*;
use crate::linalg::Matrix;
use crate::testing;
use crate::umap::Metric;
use crate::util::progress::Warnings;

#[derive(Deserialize)]
struct UmapLearnGraph {
    k: usize,
    metric: Metric,
    local_connectivity: f32,
    mix_ratio: f32,
    rho: Vec<f32>,
    sigma: Vec<f32>,
    edges: Vec<(usize, usize, f32)>,
}

fn default_graph(neighbors: &Neighbors, gpu: Option<&Gpu>) -> Graph {
    let params = FuzzySetParams { k: neighbors.width(), local_connectivity: 1.0, mix_ratio: 1.0 };
    let (_, graph) = build_by_row(neighbors, params, gpu);
    graph
}

/// Builds the graph, and checks that it is sorted and symmetric. Returns the scales and the graph, both
/// numbered by row, with the scales in the data's units.
fn build_by_row(
    neighbors: &Neighbors,
    params: FuzzySetParams,
    gpu: Option<&Gpu>,
) -> (Vec<LocalScale>, Graph) {
    let FuzzySet { scales, graph, .. } =
        fuzzy_simplicial_set(neighbors, params, gpu, &Warnings::default()).unwrap();
    for vertex in 0..graph.vertices() {
        assert!(graph.edges_of(vertex).is_sorted_by(|a, b| a.to < b.to), "row {vertex} is not sorted");
        for edge in graph.edges_of(vertex) {
            assert!(edge.weight > 0.0);
            assert_ne!(edge.to as usize, vertex);
            assert_eq!(
                weight(&graph, edge.to as usize, vertex),
                edge.weight,
                "the graph must be symmetric to the bit"
            );
        }
    }
    let scale_of = |&vertex: &u32| {
        let LocalScale { rho, sigma } = scales[vertex as usize];
        let [rho, sigma] = [rho, sigma].map(|length| (f64::from(length) * neighbors.conversion.unit) as f32);
        LocalScale { rho, sigma }
    };
    (neighbors.order.vertices.iter().map(scale_of).collect(), graph.by_row(&neighbors.order))
}

fn weight(graph: &Graph, from: usize, to: usize) -> f32 {
    let edges = graph.edges_of(from);
    edges.binary_search_by_key(&(to as u32), |edge| edge.to).map_or(0.0, |index| edges[index].weight)
}

fn assert_close(a: &Graph, b: &Graph, case: &str) {
    for (one, other) in [(a, b), (b, a)] {
        for from in 0..one.vertices() {
            for edge in one.edges_of(from) {
                let other_weight = weight(other, from, edge.to as usize);
                assert!(
                    (edge.weight - other_weight).abs() < 1e-4,
                    "{case}: {from} to {edge:?} against {other_weight}"
                );
            }
        }
    }
}

fn neighbors_of(data: &Matrix, k: usize) -> Neighbors {
    testing::neighbors(data, Metric::Euclidean, k, None)
}

#[test]
fn rho_sigma_and_weights_match_umap_learn() {
    let rows: Vec<Vec<f32>> = testing::umap_learn_fixture("data");
    let data = Matrix::from_values(rows[0].len(), rows.concat());
    let cases: Vec<UmapLearnGraph> = testing::umap_learn_fixture("graphs");
    assert!(cases.len() >= 8);
    for (index, case) in cases.iter().enumerate() {
        let mut expected = Graph::collect(data.rows(), |from| {
            case.edges
                .iter()
                .filter(move |&&(source, ..)| source == from)
                .map(|&(_, to, weight)| Edge { to: to as u32, weight })
        });
        expected.update(|_, edges| edges.sort_by_key(|edge| edge.to));
        for gpu in testing::backends() {
            let name = format!("case {index}, GPU {}", gpu.is_some());
            let neighbors = testing::neighbors(&data, case.metric, case.k, gpu.as_ref());
            let (scales, graph) = build_by_row(
                &neighbors,
                FuzzySetParams {
                    k: case.k,
                    local_connectivity: case.local_connectivity,
                    mix_ratio: case.mix_ratio,
                },
                gpu.as_ref(),
            );
            for (row, scale) in scales.iter().enumerate() {
                assert!(
                    (scale.rho - case.rho[row]).abs() <= 1e-5 * case.rho[row],
                    "{name}: row {row} has {scale:?}, not rho {}",
                    case.rho[row]
                );
                assert!(
                    (scale.sigma - case.sigma[row]).abs() <= 2e-4 * case.sigma[row],
                    "{name}: row {row} has {scale:?}, not sigma {}",
                    case.sigma[row]
                );
            }
            assert_close(&graph, &expected, &name);
        }
    }
}

#[test]
fn weights_do_not_depend_on_the_unit() {
    let data = Matrix::noise(200, 6, 1);
    let expected = default_graph(&neighbors_of(&data, 12), None);
    for gpu in testing::backends() {
        for unit in [1e-20, 1e30] {
            let scaled = Matrix::from_values(6, data.values().iter().map(|value| value * unit).collect());
            assert_close(&default_graph(&neighbors_of(&scaled, 12), gpu.as_ref()), &expected, "scaled");
        }
    }
}

#[test]
fn cpu_and_gpu_agree_on_hubs_duplicates_short_lists_and_long_lists() {
    let duplicates = neighbors_of(&Matrix::zeros(4500, 2), 4);
    let mut short = neighbors_of(&Matrix::noise(100, 3, 2), 8);
    short.truncate(0, 1);
    short.truncate(1, 5);
    let long = neighbors_of(&Matrix::noise(300, 3, 3), 256);
    let several_slices = neighbors_of(&Matrix::noise(18_000, 3, 4), 60);
    for (name, neighbors) in
        [("duplicates", duplicates), ("short", short), ("long", long), ("several slices", several_slices)]
    {
        assert_close(
            &default_graph(&neighbors, None),
            &default_graph(&neighbors, Some(&testing::gpu())),
            name,
        );
    }
}

#[test]
fn a_graph_built_in_many_chunks_has_the_same_bits() {
    let neighbors = neighbors_of(&Matrix::noise(1000, 3, 5), 8);
    let small = testing::gpu().with_memory_budget(100_000);
    assert_eq!(default_graph(&neighbors, Some(&small)), default_graph(&neighbors, Some(&testing::gpu())));
    assert!(small.peak_bytes() <= 100_000);
}

#[test]
fn lists_kept_on_the_gpu_give_the_same_graph_as_the_hosts_lists() {
    // This far from the centre, rounding makes the shortlists unreliable, so the search corrects some lists
    // after it has kept them on the GPU.
    let mut data = Matrix::noise(300, 24, 6);
    data.values_mut().iter_mut().take(24 * 100).for_each(|value| *value += 1e5);
    let neighbors = testing::neighbors(&data, Metric::Euclidean, 10, Some(&testing::gpu()));
    assert_close(
        &default_graph(&neighbors, Some(&testing::gpu())),
        &default_graph(&neighbors, None),
        "corrected",
    );
}
