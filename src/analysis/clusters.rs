//! Leiden clustering of the neighbour graph (Traag, Waltman and van Eck, 2019). Like scanpy, it maximises
//! modularity with a resolution parameter. The crates for Leiden cannot be cancelled, which a slider needs.
//!
//! There are two departures from the paper. Vertices are visited in index order, which is already unrelated
//! to the order of the file. Refinement takes the best merge, where the paper draws one at random.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::VecDeque;

use crate::umap::graph::{Edge, Graph};
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::random;

/// How often the whole algorithm runs. Each iteration starts from the clusters of the previous one.
const ITERATIONS: usize = 2;
const VERTICES_PER_CANCEL_CHECK: usize = 1 << 13;

/// Returns each vertex's cluster, numbered from 0 by descending size. Every cluster is connected.
pub fn leiden(graph: &Graph, resolution: f64, monitor: &dyn Monitor) -> Result<Vec<u32>> {
    let degree = |vertex| graph.edges_of(vertex).iter().map(|edge| f64::from(edge.weight)).sum();
    let degrees: Vec<f64> = (0..graph.vertices()).map(degree).collect();
    let penalty = resolution / degrees.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let mut clusters: Vec<u32> = (0..graph.vertices() as u32).collect();
    for iteration in 0..ITERATIONS {
        let check_cancelled =
            &|| monitor.progress(Stage::Graph, (iteration as f32 + 0.5) / ITERATIONS as f32);
        let mut aggregate = AggregateGraph {
            graph: Cow::Borrowed(graph),
            degrees: degrees.clone(),
            penalty,
            check_cancelled,
        };
        // For each vertex of `graph`, the vertex of `aggregate` that contains it.
        let mut merged_into: Vec<u32> = (0..graph.vertices() as u32).collect();
        loop {
            aggregate.move_vertices(&mut clusters)?;
            let mut subclusters = aggregate.refine(&clusters)?;
            let count = renumber(&mut subclusters);
            if count == subclusters.len() {
                // No two vertices gain from merging, so each is a cluster, and a connected one.
                break;
            }
            let mut cluster_of_subcluster = vec![0; count];
            for (&subcluster, &cluster) in subclusters.iter().zip(&clusters) {
                cluster_of_subcluster[subcluster as usize] = cluster;
            }
            renumber(&mut cluster_of_subcluster);
            for vertex in &mut merged_into {
                *vertex = subclusters[*vertex as usize];
            }
            aggregate = aggregate.merge_subclusters(&subclusters, count)?;
            clusters = cluster_of_subcluster;
        }
        clusters = merged_into;
    }
    Ok(numbered_by_size(clusters))
}

/// Renumbers the clusters so that 0 is the largest. Equal sizes go by first appearance.
fn numbered_by_size(mut clusters: Vec<u32>) -> Vec<u32> {
    let count = renumber(&mut clusters);
    let sizes = cluster_sizes(&clusters, count);
    let mut largest_first = Vec::from_iter(0..count as u32);
    largest_first.sort_by_key(|&cluster| Reverse(sizes[cluster as usize]));
    let ranks = random::inverse_permutation(&largest_first);
    clusters.into_iter().map(|cluster| ranks[cluster as usize]).collect()
}

fn cluster_sizes(clusters: &[u32], count: usize) -> Vec<u32> {
    let mut sizes = vec![0; count];
    for &cluster in clusters {
        sizes[cluster as usize] += 1;
    }
    sizes
}

/// Numbers the groups from 0 without gaps, in order of first appearance, and returns how many there are.
fn renumber(groups: &mut [u32]) -> usize {
    let mut new_numbers = vec![None; groups.iter().max().map_or(0, |&last| last as usize + 1)];
    let mut count = 0;
    for group in groups {
        *group = *new_numbers[*group as usize].get_or_insert_with(|| {
            count += 1;
            count - 1
        });
    }
    count as usize
}

/// The weights of some edges, summed by the group (cluster or subcluster) that each edge leads to.
struct WeightsByGroup {
    /// Indexed by group.
    weights: Vec<f64>,
    /// The groups that the edges reach, so that only their weights need to be read and cleared.
    groups: Vec<u32>,
}

impl WeightsByGroup {
    fn new(group_count: usize) -> Self {
        Self { weights: vec![0.0; group_count], groups: Vec::new() }
    }

    /// Replaces the sums by those of `edges`. `group_of` has each vertex's group.
    fn recount<'a>(&mut self, edges: impl Iterator<Item = &'a Edge>, group_of: &[u32]) {
        for group in self.groups.drain(..) {
            self.weights[group as usize] = 0.0;
        }
        for edge in edges {
            let group = group_of[edge.to as usize];
            if self.weights[group as usize] == 0.0 {
                self.groups.push(group);
            }
            self.weights[group as usize] += f64::from(edge.weight);
        }
    }
}

/// The paper's aggregate network: each vertex stands for one or more vertices of the original graph.
struct AggregateGraph<'a> {
    graph: Cow<'a, Graph>,
    /// Each vertex's weighted degree. It includes the edges inside the vertex, which `graph` leaves out.
    degrees: Vec<f64>,
    /// The resolution over the sum of all degrees. Multiplied by two degrees, it gives the weight that
    /// modularity expects between them by chance.
    penalty: f64,
    check_cancelled: &'a dyn Fn() -> Result<()>,
}

impl AggregateGraph<'_> {
    fn check_cancelled_at(&self, step: usize) -> Result<()> {
        if step.is_multiple_of(VERTICES_PER_CANCEL_CHECK) { (self.check_cancelled)() } else { Ok(()) }
    }

    /// The sum of the degrees in each of `count` groups. `group_of` has each vertex's group.
    fn group_degrees(&self, group_of: &[u32], count: usize) -> Vec<f64> {
        let mut sums = vec![0.0; count];
        for (&group, degree) in group_of.iter().zip(&self.degrees) {
            sums[group as usize] += degree;
        }
        sums
    }

    /// The local moving phase: moves each vertex to its best cluster, and visits it again when a neighbour moves.
    fn move_vertices(&self, clusters: &mut [u32]) -> Result<()> {
        let count = clusters.len();
        let mut cluster_degrees = self.group_degrees(clusters, count);
        let mut adjacent = WeightsByGroup::new(count);
        let mut sizes = cluster_sizes(clusters, count);
        let mut empty_clusters: Vec<u32> =
            (0..count as u32).filter(|&cluster| sizes[cluster as usize] == 0).collect();
        let mut queue = VecDeque::from_iter(0..count as u32);
        let mut is_queued = vec![true; count];
        let mut steps = 0;
        while let Some(vertex) = queue.pop_front().map(|vertex| vertex as usize) {
            self.check_cancelled_at(steps)?;
            steps += 1;
            is_queued[vertex] = false;
            let edges = self.graph.edges_of(vertex);
            let degree = self.degrees[vertex];
            let current = clusters[vertex];
            adjacent.recount(edges.iter(), clusters);
            cluster_degrees[current as usize] -= degree;
            let gain = |cluster: u32| {
                adjacent.weights[cluster as usize] - self.penalty * degree * cluster_degrees[cluster as usize]
            };
            let mut best = current;
            // A move must win by a margin, so that rounding cannot send a vertex back and forth for ever.
            let mut best_gain = gain(current) + 1e-9 * degree;
            for &candidate in adjacent.groups.iter().chain(empty_clusters.last()) {
                let candidate_gain = gain(candidate);
                if candidate_gain > best_gain {
                    best = candidate;
                    best_gain = candidate_gain;
                }
            }
            cluster_degrees[best as usize] += degree;
            if best == current {
                continue;
            }
            empty_clusters.pop_if(|empty| *empty == best);
            clusters[vertex] = best;
            sizes[best as usize] += 1;
            sizes[current as usize] -= 1;
            if sizes[current as usize] == 0 {
                empty_clusters.push(current);
            }
            for edge in edges.iter().filter(|edge| clusters[edge.to as usize] != best) {
                if !is_queued[edge.to as usize] {
                    is_queued[edge.to as usize] = true;
                    queue.push_back(edge.to);
                }
            }
        }
        Ok(())
    }

    /// The refinement phase: splits each cluster into subclusters that are well connected to the rest of it.
    /// Returns each vertex's subcluster.
    fn refine(&self, clusters: &[u32]) -> Result<Vec<u32>> {
        let count = clusters.len();
        let edges_within_cluster = |vertex: usize| {
            let edges = self.graph.edges_of(vertex).iter();
            edges.filter(move |edge| clusters[edge.to as usize] == clusters[vertex])
        };
        let cluster_degrees = self.group_degrees(clusters, count);
        // Each vertex starts as a subcluster by itself.
        let mut subclusters = Vec::from_iter(0..count as u32);
        let mut is_singleton = vec![true; count];
        let mut subcluster_degrees = self.degrees.clone();
        // The weight of the edges from each subcluster to the rest of its cluster.
        let mut cut_weights: Vec<f64> = (0..count)
            .map(|vertex| edges_within_cluster(vertex).map(|edge| f64::from(edge.weight)).sum())
            .collect();
        let mut adjacent = WeightsByGroup::new(count);
        for vertex in 0..count {
            self.check_cancelled_at(vertex)?;
            let degree = self.degrees[vertex];
            let cluster_degree = cluster_degrees[clusters[vertex] as usize];
            let is_well_connected = |subcluster: usize| {
                let subcluster_degree = subcluster_degrees[subcluster];
                cut_weights[subcluster]
                    >= self.penalty * subcluster_degree * (cluster_degree - subcluster_degree)
            };
            if !is_singleton[vertex] || !is_well_connected(vertex) {
                continue;
            }
            adjacent.recount(edges_within_cluster(vertex), &subclusters);
            let gain = |subcluster: usize| {
                adjacent.weights[subcluster] - self.penalty * degree * subcluster_degrees[subcluster]
            };
            let best_merge = adjacent
                .groups
                .iter()
                .map(|&subcluster| subcluster as usize)
                .filter(|&subcluster| is_well_connected(subcluster))
                .map(|subcluster| (subcluster, gain(subcluster)))
                .filter(|&(_, gain)| gain >= 0.0)
                .max_by(|(_, a), (_, b)| a.total_cmp(b));
            if let Some((best, _)) = best_merge {
                subclusters[vertex] = best as u32;
                is_singleton[best] = false;
                subcluster_degrees[best] += degree;
                cut_weights[best] += cut_weights[vertex] - 2.0 * adjacent.weights[best];
            }
        }
        Ok(subclusters)
    }

    /// The aggregation phase: builds a graph with one vertex for each of the `count` subclusters.
    fn merge_subclusters(&self, subclusters: &[u32], count: usize) -> Result<Self> {
        let mut vertices = Vec::from_iter(0..subclusters.len() as u32);
        vertices.sort_by_key(|&vertex| subclusters[vertex as usize]);
        let member_lists = vertices.chunk_by(|&a, &b| subclusters[a as usize] == subclusters[b as usize]);
        let mut graph = Graph { starts: vec![0], edges: Vec::new() };
        let mut adjacent = WeightsByGroup::new(count);
        for (subcluster, members) in member_lists.enumerate() {
            self.check_cancelled_at(subcluster)?;
            adjacent.recount(
                members.iter().flat_map(|&vertex| self.graph.edges_of(vertex as usize)),
                subclusters,
            );
            adjacent.groups.sort_unstable();
            let others = adjacent.groups.iter().filter(|&&to| to as usize != subcluster);
            graph.edges.extend(others.map(|&to| Edge { to, weight: adjacent.weights[to as usize] as f32 }));
            graph.starts.push(graph.edges.len());
        }
        Ok(Self { graph: Cow::Owned(graph), degrees: self.group_degrees(subclusters, count), ..*self })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::testing::CancelAfterFraction;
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
            serde_json::from_str(include_str!("../../tests/fixtures/leiden.json")).unwrap();
        let vertices = edges.iter().map(|&(a, b, _)| a.max(b) as usize + 1).max().unwrap();
        let graph = undirected_graph(vertices, &edges);
        let total_weight: f64 = edges.iter().map(|&(.., weight)| f64::from(weight)).sum();
        for (resolution, least_modularity) in least {
            let clusters = leiden(&graph, resolution, &Warnings::default()).unwrap();
            let cluster_count = *clusters.iter().max().unwrap() as usize + 1;
            let inner_edges =
                || edges.iter().filter(|&&(a, b, _)| clusters[a as usize] == clusters[b as usize]);
            let mut degree_shares = vec![0.0; cluster_count];
            for &(a, b, weight) in &edges {
                for vertex in [a, b] {
                    degree_shares[clusters[vertex as usize] as usize] +=
                        f64::from(weight) / total_weight / 2.0;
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
}
