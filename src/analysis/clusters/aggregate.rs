//! Leiden's aggregation phase, and the graph that all three phases work on.

use std::borrow::Cow;

use rayon::prelude::*;

use super::weights_by_group::WeightsByGroup;
use crate::umap::graph::{Edge, Graph};
use crate::util::buckets::into_buckets;
use crate::util::error::Result;

const VERTICES_PER_CANCEL_CHECK: usize = 1 << 13;

/// The paper's aggregate network: each vertex stands for one or more vertices of the original graph.
pub struct AggregateGraph<'a> {
    pub graph: Cow<'a, Graph>,
    /// Each vertex's weighted degree. It includes the edges inside the vertex, which `graph` leaves out.
    pub degrees: Vec<f64>,
    /// The resolution over the sum of all degrees. Multiplied by two degrees, it gives the weight that
    /// modularity expects between them by chance.
    pub penalty: f64,
    pub check_cancelled: &'a (dyn Fn() -> Result<()> + Sync),
}

impl AggregateGraph<'_> {
    /// Checks for a cancellation at one in every few thousand vertices.
    pub fn check_cancelled_at(&self, vertex: usize) -> Result<()> {
        if vertex.is_multiple_of(VERTICES_PER_CANCEL_CHECK) { (self.check_cancelled)() } else { Ok(()) }
    }

    /// The sum of the degrees in each of `count` groups. `group_of` has each vertex's group.
    pub fn group_degrees(&self, group_of: &[u32], count: usize) -> Vec<f64> {
        let mut sums = vec![0.0; count];
        for (&group, degree) in group_of.iter().zip(&self.degrees) {
            sums[group as usize] += degree;
        }
        sums
    }

    /// Builds a graph with one vertex for each of the `count` subclusters.
    pub fn merge_subclusters(&self, subclusters: &[u32], count: usize) -> Result<Self> {
        let (starts, members) = into_buckets(count, subclusters.iter().copied().zip(0u32..));
        let merged_edges = |adjacent: &mut WeightsByGroup, subcluster: usize| -> Result<Vec<Edge>> {
            self.check_cancelled_at(subcluster)?;
            let members = &members[starts[subcluster]..starts[subcluster + 1]];
            let edge_lists = || members.iter().map(|&vertex| self.graph.edges_of(vertex as usize));
            let weights = edge_lists().flatten().map(|edge| (subclusters[edge.to as usize], edge.weight));
            adjacent.recount(
                count.min(edge_lists().map(<[Edge]>::len).sum()),
                weights.filter(|&(to, _)| to as usize != subcluster),
            );
            Ok(adjacent.sums.iter().map(|&(to, weight)| Edge { to, weight: weight as f32 }).collect())
        };
        let edges: Vec<Vec<Edge>> = (0..count)
            .into_par_iter()
            .map_init(WeightsByGroup::default, merged_edges)
            .collect::<Result<_>>()?;
        let graph = Graph::collect(count, |subcluster| edges[subcluster].iter().copied());
        edges.into_par_iter().for_each(drop);
        Ok(Self { graph: Cow::Owned(graph), degrees: self.group_degrees(subclusters, count), ..*self })
    }
}
