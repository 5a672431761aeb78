use serde::Deserialize;

use super::*;
use crate::linalg::Matrix;
use crate::progress::Warnings;
use crate::testing;
use crate::umap::Metric;
use crate::umap::neighbors::NO_NEIGHBOR;

const PLAIN: Fuzziness = Fuzziness { local_connectivity: 1.0, mix_ratio: 1.0 };

#[derive(Deserialize)]
struct Case {
    k: usize,
    metric: Metric,
    local_connectivity: f32,
    mix_ratio: f32,
    rho: Vec<f32>,
    sigma: Vec<f32>,
    edges: Vec<(usize, usize, f32)>,
}

fn build(neighbors: &Neighbors, fuzziness: Fuzziness, gpu: Option<&Gpu>) -> (Vec<Scale>, Graph) {
    let (scales, graph) = fuzzy_simplicial_set(neighbors, fuzziness, gpu, &Warnings::default()).unwrap();
    for vertex in 0..graph.vertices() {
        assert!(graph.edges_of(vertex).is_sorted_by(|a, b| a.to < b.to), "row {vertex} is not sorted");
        for edge in graph.edges_of(vertex) {
            assert!(edge.weight > 0.0 && edge.to as usize != vertex);
            assert_eq!(
                weight(&graph, edge.to as usize, vertex),
                edge.weight,
                "the graph must be symmetric to the bit"
            );
        }
    }
    (scales, graph)
}

fn weight(graph: &Graph, from: usize, to: usize) -> f32 {
    graph.edges_of(from).iter().find(|edge| edge.to as usize == to).map_or(0.0, |edge| edge.weight)
}

fn assert_alike(a: &Graph, b: &Graph, case: &str) {
    for (one, other) in [(a, b), (b, a)] {
        for from in 0..one.vertices() {
            for edge in one.edges_of(from) {
                let theirs = weight(other, from, edge.to as usize);
                assert!((edge.weight - theirs).abs() < 1e-4, "{case}: {from} to {edge:?} against {theirs}");
            }
        }
    }
}

fn neighbors_of(data: &Matrix, k: usize) -> Neighbors {
    testing::neighbors(data, Metric::Euclidean, k, None)
}

#[test]
fn rho_sigma_and_weights_match_umap_learn() {
    let rows: Vec<Vec<f32>> = testing::umap_learn("data");
    let data = Matrix::from_values(rows[0].len(), rows.concat());
    let cases: Vec<Case> = testing::umap_learn("graphs");
    assert!(cases.len() >= 8);
    for (index, case) in cases.iter().enumerate() {
        let expected = Graph::collect(data.rows(), |from| {
            case.edges
                .iter()
                .filter(move |edge| edge.0 == from)
                .map(|&(_, to, weight)| Edge { to: to as u32, weight })
        });
        for gpu in testing::back_ends() {
            let name = format!("case {index}, GPU {}", gpu.is_some());
            let neighbors = testing::neighbors(&data, case.metric, case.k, gpu.as_ref());
            let (scales, graph) = build(
                &neighbors,
                Fuzziness { local_connectivity: case.local_connectivity, mix_ratio: case.mix_ratio },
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
            assert_alike(&graph, &expected, &name);
        }
    }
}

#[test]
fn weights_do_not_depend_on_the_unit() {
    let neighbors = neighbors_of(&Matrix::noise(200, 6, 1), 12);
    let expected = build(&neighbors, PLAIN, None).1;
    for gpu in testing::back_ends() {
        for unit in [1e-20, 1e30] {
            let distances = neighbors.distances.iter().map(|distance| distance * unit).collect();
            assert_alike(
                &build(&Neighbors { distances, ..neighbors.clone() }, PLAIN, gpu.as_ref()).1,
                &expected,
                "scaled",
            );
        }
    }
}

#[test]
fn back_ends_agree_on_hubs_copies_short_lists_and_long_lists() {
    let copies = neighbors_of(&Matrix::zeros(1000, 2), 4);
    let mut short = neighbors_of(&Matrix::noise(100, 3, 2), 8);
    short.indices[1..8].fill(NO_NEIGHBOR);
    short.distances[1..8].fill(f32::INFINITY);
    short.indices[13..16].fill(NO_NEIGHBOR);
    short.distances[13..16].fill(f32::INFINITY);
    let long = neighbors_of(&Matrix::noise(300, 3, 3), 256);
    let several_slices = neighbors_of(&Matrix::noise(9000, 3, 4), 5);
    for (name, neighbors) in
        [("copies", copies), ("short", short), ("long", long), ("several slices", several_slices)]
    {
        assert_alike(
            &build(&neighbors, PLAIN, None).1,
            &build(&neighbors, PLAIN, Some(&testing::gpu())).1,
            name,
        );
    }
}

#[test]
fn a_graph_beyond_one_binding_is_built_on_the_cpu_with_a_notice() {
    let neighbors = neighbors_of(&Matrix::noise(100, 3, 5), 8);
    let (mut gpu, warnings) = (testing::gpu(), Warnings::default());
    gpu.limits.binding_bytes = 4096;
    let (_, graph) = fuzzy_simplicial_set(&neighbors, PLAIN, Some(&gpu), &warnings).unwrap();
    assert_eq!(graph, build(&neighbors, PLAIN, None).1);
    assert!(warnings.take()[0].contains("built on the CPU"));
}
