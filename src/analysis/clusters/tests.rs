//! Compares the clusters with leidenalg's, and checks that they do not depend on the number of threads.

use std::collections::BTreeSet;

use super::*;
use crate::testing::CancelAfterFraction;
use crate::umap::graph::{Edge, Graph};
use crate::util::progress::Warnings;

/// Two vertices, and the weight between them.
type WeightedPair = (u32, u32, f32);

#[derive(serde::Deserialize)]
struct LeidenFixture {
    edges: Vec<WeightedPair>,
    /// Each resolution, with the least modularity that leidenalg reached over ten seeds.
    least: Vec<(f64, f64)>,
}

fn undirected_graph(vertices: usize, edges: &[WeightedPair]) -> Graph {
    Graph::collect(vertices, |vertex| {
        let both_ways = edges.iter().flat_map(|&(a, b, weight)| [(a, b, weight), (b, a, weight)]);
        both_ways
            .filter(move |&(from, ..)| from as usize == vertex)
            .map(|(_, to, weight)| Edge { to, weight })
    })
}

#[test]
fn modularity_is_as_high_as_leidenalgs_and_clusters_are_connected() {
    let LeidenFixture { edges, least } =
        serde_json::from_str(include_str!("../../../tests/fixtures/leiden.json")).unwrap();
    let vertices = edges.iter().map(|&(a, b, _)| a.max(b) as usize + 1).max().unwrap();
    let graph = undirected_graph(vertices, &edges);
    let total_weight: f64 = edges.iter().map(|&(.., weight)| f64::from(weight)).sum();
    for (resolution, least_modularity) in least {
        let clusters = leiden(&graph, resolution, &Warnings::default()).unwrap();
        let cluster_count = *clusters.iter().max().unwrap() as usize + 1;
        let inner_edges = || edges.iter().filter(|&&(a, b, _)| clusters[a as usize] == clusters[b as usize]);
        let mut degree_shares = vec![0.0; cluster_count];
        for &(a, b, weight) in &edges {
            for vertex in [a, b] {
                degree_shares[clusters[vertex as usize] as usize] += f64::from(weight) / total_weight / 2.0;
            }
        }
        let inner_share: f64 = inner_edges().map(|&(.., weight)| f64::from(weight) / total_weight).sum();
        let expected_share: f64 = degree_shares.iter().map(|share| share * share).sum();
        let modularity = inner_share - resolution * expected_share;
        assert!(
            modularity >= least_modularity - 0.002,
            "{modularity} against {least_modularity} at {resolution}"
        );

        // The edges within clusters must leave one connected component for each cluster.
        let mut components = Vec::from_iter(0..clusters.len());
        while let Some(&(a, b, _)) =
            inner_edges().find(|&&(a, b, _)| components[a as usize] != components[b as usize])
        {
            let (from, to) = (components[a as usize], components[b as usize]);
            for component in components.iter_mut().filter(|component| **component == from) {
                *component = to;
            }
        }
        assert_eq!(BTreeSet::from_iter(components).len(), cluster_count);
    }
    assert!(leiden(&graph, 1.0, &CancelAfterFraction(0.0)).is_err());
}

#[test]
fn the_largest_cluster_is_first_and_an_isolated_vertex_is_a_cluster() {
    let graph = undirected_graph(6, &[(0, 1, 1.0), (3, 4, 1.0), (4, 5, 1.0), (3, 5, 1.0)]);
    assert_eq!(leiden(&graph, 1.0, &Warnings::default()).unwrap(), [1, 1, 2, 0, 0, 0]);
    assert_eq!(leiden(&undirected_graph(2, &[]), 1.0, &Warnings::default()).unwrap(), [0, 1]);
}

#[test]
fn the_clusters_do_not_depend_on_the_number_of_threads() {
    // A ring with short cuts and random weights, which is large enough for each phase to be split among threads.
    const VERTICES: usize = 60_000;
    let graph = Graph::collect(VERTICES, |vertex| {
        [1, 2, 64, 301].into_iter().flat_map(move |step| {
            let edge_from = |low: usize, to: usize| Edge {
                to: to as u32,
                weight: 1.1 + random::signed_unit(step as u32, low),
            };
            let before = (vertex + VERTICES - step) % VERTICES;
            [edge_from(before, before), edge_from(vertex, (vertex + step) % VERTICES)]
        })
    });
    let [one, several] = [1, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| leiden(&graph, 1.0, &Warnings::default()).unwrap())
    });
    assert!(one.iter().any(|&cluster| cluster > 10));
    assert_eq!(one, several);
}
