//! Leiden clusters of the neighbour graph (Traag, Waltman and van Eck, 2019), by modularity with a
//! resolution, as scanpy finds them. The crates for it cannot be cancelled, which a slider needs.
//!
//! Vertices are taken in their own order, which is already unrelated to the file's. Refining takes
//! the best merge, where the paper draws among good ones.

use std::borrow::Cow;
use std::collections::VecDeque;

use crate::umap::graph::{Edge, Graph};
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};

/// Each starts from the last one's clusters.
const PASSES: usize = 2;
const VERTICES_A_REPORT: usize = 1 << 13;

/// Each vertex's cluster, numbered from 0 by falling size. Every cluster is connected.
pub fn leiden(graph: &Graph, resolution: f64, monitor: &dyn Monitor) -> Result<Vec<u32>> {
    let strength = |vertex| graph.edges_of(vertex).iter().map(|edge| f64::from(edge.weight)).sum();
    let strengths: Vec<f64> = (0..graph.vertices()).map(strength).collect();
    let penalty = resolution / strengths.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let mut clusters: Vec<u32> = (0..graph.vertices() as u32).collect();
    for pass in 0..PASSES {
        let carry_on = &|| monitor.progress(Stage::Graph, (pass as f32 + 0.5) / PASSES as f32);
        let mut level =
            Level { graph: Cow::Borrowed(graph), strengths: strengths.clone(), penalty, carry_on };
        let mut merged_into: Vec<u32> = (0..graph.vertices() as u32).collect();
        loop {
            level.move_vertices(&mut clusters)?;
            let mut parts = level.refined(&clusters)?;
            let count = renumber(&mut parts);
            if count == parts.len() {
                // No two vertices are better together, so each is a cluster, and a connected one.
                break;
            }
            let mut part_clusters = vec![0; count];
            parts.iter().zip(&clusters).for_each(|(&part, &cluster)| part_clusters[part as usize] = cluster);
            renumber(&mut part_clusters);
            merged_into.iter_mut().for_each(|vertex| *vertex = parts[*vertex as usize]);
            (level, clusters) = (level.merged(&parts, count)?, part_clusters);
        }
        clusters = merged_into;
    }
    let mut sizes: Vec<(u32, u32)> =
        (0..renumber(&mut clusters) as u32).map(|cluster| (cluster, 0)).collect();
    clusters.iter().for_each(|&cluster| sizes[cluster as usize].1 += 1);
    sizes.sort_by_key(|&(_, size)| std::cmp::Reverse(size));
    let ranks = crate::util::random::inverse(&sizes.iter().map(|size| size.0).collect::<Vec<_>>());
    Ok(clusters.into_iter().map(|cluster| ranks[cluster as usize]).collect())
}

/// Numbers the groups from 0 without gaps, and tells how many there are.
fn renumber(groups: &mut [u32]) -> usize {
    let (mut numbers, mut count) = (vec![None; groups.iter().max().map_or(0, |&last| last as usize + 1)], 0);
    for group in groups {
        *group = *numbers[*group as usize].get_or_insert_with(|| {
            count += 1;
            count - 1
        });
    }
    count as usize
}

/// The weight of some edges, summed by the group that they lead to.
struct Tally {
    weights: Vec<f64>,
    groups: Vec<u32>,
}

impl Tally {
    fn new(groups: usize) -> Self {
        Self { weights: vec![0.0; groups], groups: Vec::new() }
    }

    fn recount<'a>(&mut self, edges: impl Iterator<Item = &'a Edge>, group_of: &[u32]) {
        self.groups.drain(..).for_each(|group| self.weights[group as usize] = 0.0);
        for edge in edges {
            let group = group_of[edge.to as usize];
            if self.weights[group as usize] == 0.0 {
                self.groups.push(group);
            }
            self.weights[group as usize] += f64::from(edge.weight);
        }
    }
}

/// A graph whose vertices may each stand for many. Edges within one count only in its strength.
struct Level<'a> {
    graph: Cow<'a, Graph>,
    strengths: Vec<f64>,
    /// Times two strengths, the weight that chance would put between them.
    penalty: f64,
    carry_on: &'a dyn Fn() -> Result<()>,
}

impl Level<'_> {
    fn report(&self, step: usize) -> Result<()> {
        if step.is_multiple_of(VERTICES_A_REPORT) { (self.carry_on)() } else { Ok(()) }
    }

    fn totals(&self, groups: &[u32], count: usize) -> Vec<f64> {
        let mut totals = vec![0.0; count];
        groups.iter().zip(&self.strengths).for_each(|(&group, strength)| totals[group as usize] += strength);
        totals
    }

    /// Moves vertices to their best cluster, until no vertex whose neighbour moved has a better one.
    fn move_vertices(&self, clusters: &mut [u32]) -> Result<()> {
        let count = clusters.len();
        let (mut totals, mut tally, mut sizes) =
            (self.totals(clusters, count), Tally::new(count), vec![0u32; count]);
        clusters.iter().for_each(|&cluster| sizes[cluster as usize] += 1);
        let mut empty: Vec<u32> = (0..count as u32).filter(|&cluster| sizes[cluster as usize] == 0).collect();
        let (mut queue, mut is_queued, mut steps) =
            (VecDeque::from_iter(0..count as u32), vec![true; count], 0);
        while let Some(vertex) = queue.pop_front().map(|vertex| vertex as usize) {
            self.report(steps)?;
            (steps, is_queued[vertex]) = (steps + 1, false);
            let (edges, strength, own) =
                (self.graph.edges_of(vertex), self.strengths[vertex], clusters[vertex]);
            tally.recount(edges.iter(), clusters);
            totals[own as usize] -= strength;
            let gain = |cluster: u32| {
                tally.weights[cluster as usize] - self.penalty * strength * totals[cluster as usize]
            };
            // A margin, so that rounding cannot send a vertex to and fro for ever.
            let stay = (own, gain(own) + 1e-9 * strength);
            let others = tally.groups.iter().chain(empty.last()).map(|&cluster| (cluster, gain(cluster)));
            let best = others.fold(stay, |best, other| if other.1 > best.1 { other } else { best }).0;
            totals[best as usize] += strength;
            if best == own {
                continue;
            }
            empty.pop_if(|unused| *unused == best);
            (clusters[vertex], sizes[best as usize], sizes[own as usize]) =
                (best, sizes[best as usize] + 1, sizes[own as usize] - 1);
            empty.extend((sizes[own as usize] == 0).then_some(own));
            for edge in edges.iter().filter(|edge| clusters[edge.to as usize] != best) {
                if !std::mem::replace(&mut is_queued[edge.to as usize], true) {
                    queue.push_back(edge.to);
                }
            }
        }
        Ok(())
    }

    /// Splits each cluster into parts that are well connected to the rest of it.
    fn refined(&self, clusters: &[u32]) -> Result<Vec<u32>> {
        let count = clusters.len();
        let inner_edges = |vertex: usize| {
            self.graph
                .edges_of(vertex)
                .iter()
                .filter(move |edge| clusters[edge.to as usize] == clusters[vertex])
        };
        let (cluster_totals, mut totals) = (self.totals(clusters, count), self.strengths.clone());
        // From each part to the rest of its cluster.
        let mut outward: Vec<f64> =
            (0..count).map(|vertex| inner_edges(vertex).map(|edge| f64::from(edge.weight)).sum()).collect();
        let (mut parts, mut is_alone, mut tally) =
            (Vec::from_iter(0..count as u32), vec![true; count], Tally::new(count));
        for vertex in 0..count {
            self.report(vertex)?;
            let (strength, whole) = (self.strengths[vertex], cluster_totals[clusters[vertex] as usize]);
            let is_well_connected =
                |part: usize| outward[part] >= self.penalty * totals[part] * (whole - totals[part]);
            if !is_alone[vertex] || !is_well_connected(vertex) {
                continue;
            }
            tally.recount(inner_edges(vertex), &parts);
            let others =
                tally.groups.iter().map(|&part| part as usize).filter(|&part| is_well_connected(part));
            let gains =
                others.map(|part| (part, tally.weights[part] - self.penalty * strength * totals[part]));
            if let Some((part, _)) = gains.filter(|gain| gain.1 >= 0.0).max_by(|a, b| a.1.total_cmp(&b.1)) {
                (parts[vertex], is_alone[part]) = (part as u32, false);
                totals[part] += strength;
                outward[part] += outward[vertex] - 2.0 * tally.weights[part];
            }
        }
        Ok(parts)
    }

    /// One vertex for each of `count` parts.
    fn merged(&self, parts: &[u32], count: usize) -> Result<Self> {
        let mut members = Vec::from_iter(0..parts.len() as u32);
        members.sort_by_key(|&vertex| parts[vertex as usize]);
        let (mut graph, mut tally) = (Graph { starts: vec![0], edges: Vec::new() }, Tally::new(count));
        for (part, members) in members.chunk_by(|&a, &b| parts[a as usize] == parts[b as usize]).enumerate() {
            self.report(part)?;
            tally.recount(members.iter().flat_map(|&vertex| self.graph.edges_of(vertex as usize)), parts);
            tally.groups.sort_unstable();
            let others = tally.groups.iter().filter(|&&to| to as usize != part);
            graph.edges.extend(others.map(|&to| Edge { to, weight: tally.weights[to as usize] as f32 }));
            graph.starts.push(graph.edges.len());
        }
        Ok(Self { graph: Cow::Owned(graph), strengths: self.totals(parts, count), ..*self })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::CancelPast;
    use crate::util::progress::Warnings;

    #[derive(serde::Deserialize)]
    struct Fixture {
        edges: Vec<(u32, u32, f32)>,
        /// Each resolution, with the least modularity that leidenalg reached over ten seeds.
        least: Vec<(f64, f64)>,
    }

    fn graph_of(vertices: usize, edges: &[(u32, u32, f32)]) -> Graph {
        Graph::collect(vertices, |vertex| {
            let both_ways = edges.iter().flat_map(|&(a, b, weight)| [(a, b, weight), (b, a, weight)]);
            both_ways.filter(move |edge| edge.0 as usize == vertex).map(|(_, to, weight)| Edge { to, weight })
        })
    }

    #[test]
    fn modularity_is_as_high_as_leidenalgs_and_clusters_are_connected() {
        let Fixture { edges, least } =
            serde_json::from_str(include_str!("../../tests/fixtures/leiden.json")).unwrap();
        let graph = graph_of(edges.iter().map(|edge| edge.0.max(edge.1) as usize + 1).max().unwrap(), &edges);
        let total: f64 = edges.iter().map(|edge| f64::from(edge.2)).sum();
        for (resolution, least) in least {
            let clusters = leiden(&graph, resolution, &Warnings::default()).unwrap();
            let inner = || edges.iter().filter(|edge| clusters[edge.0 as usize] == clusters[edge.1 as usize]);
            let mut shares = vec![0.0; *clusters.iter().max().unwrap() as usize + 1];
            for &(a, b, weight) in &edges {
                [a, b].iter().for_each(|&end| {
                    shares[clusters[end as usize] as usize] += f64::from(weight) / total / 2.0
                });
            }
            let modularity = inner().map(|edge| f64::from(edge.2) / total).sum::<f64>()
                - resolution * shares.iter().map(|share| share * share).sum::<f64>();
            assert!(modularity >= least - 0.002, "{modularity} against {least} at {resolution}");

            let mut roots = Vec::from_iter(0..clusters.len());
            while let Some(&(a, b, _)) = inner().find(|edge| roots[edge.0 as usize] != roots[edge.1 as usize])
            {
                let (from, to) = (roots[a as usize], roots[b as usize]);
                roots.iter_mut().filter(|root| **root == from).for_each(|root| *root = to);
            }
            assert_eq!(std::collections::BTreeSet::from_iter(roots).len(), shares.len());
        }
        assert!(leiden(&graph, 1.0, &CancelPast(0.0)).is_err());
    }

    #[test]
    fn the_largest_cluster_is_first_and_a_lone_vertex_has_its_own() {
        let graph = graph_of(6, &[(0, 1, 1.0), (3, 4, 1.0), (4, 5, 1.0), (3, 5, 1.0)]);
        assert_eq!(leiden(&graph, 1.0, &Warnings::default()).unwrap(), [1, 1, 2, 0, 0, 0]);
        assert_eq!(leiden(&graph_of(2, &[]), 1.0, &Warnings::default()).unwrap(), [0, 1]);
    }
}
