//! Merges clusters: tiny ones into their neighbours, and then, pair by pair, down to a wanted number.
//!
//! The pair that is merged next has the least cost by Ward's criterion on the features, reduced by how strongly the
//! graph joins the two. The graph alone cannot tell which islands belong together, and would keep every stray island
//! while it merged large groups. Ward's criterion alone would join groups that merely have similar means.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::analysis::NeighborGraph;
use crate::umap::neighbors::DistanceIndex;
use crate::util::buckets::into_buckets;
use crate::util::error::Result;
use crate::util::random;

/// A cluster's mean is taken over up to this many of its rows.
const SAMPLE_ROWS: usize = 500;
/// The cost of a merge is halved if one part in this many of the smaller cluster's edge weight leads to the other.
const LINK_DISCOUNT: f64 = 200.0;

/// What merging needs to know of one cluster.
#[derive(Clone, Default)]
pub struct ClusterShape {
    size: f64,
    mean: Vec<f32>,
    /// The weight of all of the cluster's edges.
    degree: f64,
    /// The weight of its edges to each other cluster.
    links: BTreeMap<usize, f64>,
}

impl ClusterShape {
    /// The shape of each of `count` clusters. `clusters` has one for each vertex.
    pub fn of_all(graph: &NeighborGraph, clusters: &[u32], count: usize) -> Result<Vec<Self>> {
        let points = DistanceIndex::new(graph.features.matrix.clone(), graph.metric)?;
        let (starts, members) = into_buckets(count, clusters.iter().copied().zip(0u32..));
        let shape_of = |cluster: usize| {
            let members = &members[starts[cluster]..starts[cluster + 1]];
            let matrix_row = |pick: u32| graph.search.neighbors.order.rows[members[pick as usize] as usize];
            let rows: Vec<u32> =
                random::sample(members.len(), SAMPLE_ROWS).into_iter().map(matrix_row).collect();
            let mean = points.transformed_rows(&rows).centre();
            let mut shape = Self { size: members.len() as f64, mean, ..Self::default() };
            for edge in members.iter().flat_map(|&vertex| graph.fuzzy_set.graph.edges_of(vertex as usize)) {
                let other = clusters[edge.to as usize] as usize;
                shape.degree += f64::from(edge.weight);
                if other != cluster {
                    *shape.links.entry(other).or_default() += f64::from(edge.weight);
                }
            }
            shape
        };
        Ok((0..count).into_par_iter().map(shape_of).collect())
    }

    fn squared_distance_to(&self, other: &Self) -> f64 {
        self.mean.iter().zip(&other.mean).map(|(a, b)| f64::from(a - b).powi(2)).sum()
    }
}

/// The index of the cluster that each cluster joins if only the first `kept` are to remain. A later cluster joins the
/// kept cluster that it has the most edge weight to, or else the nearest kept cluster.
pub fn homes_among_first(shapes: &[ClusterShape], kept: usize) -> Vec<u32> {
    let home_of = |(cluster, shape): (usize, &ClusterShape)| {
        if cluster < kept {
            return cluster as u32;
        }
        let most_linked =
            shape.links.range(..kept).max_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(&other, _)| other);
        let nearest = || {
            let distances = shapes[..kept].iter().map(|other| shape.squared_distance_to(other));
            distances.enumerate().min_by(|(_, a), (_, b)| a.total_cmp(b)).map_or(0, |(other, _)| other)
        };
        most_linked.unwrap_or_else(nearest) as u32
    };
    shapes.par_iter().enumerate().map(home_of).collect()
}

/// Clusters that are being merged pair by pair.
pub struct Agglomeration {
    shapes: Vec<ClusterShape>,
    /// The lowest index among the clusters that each cluster has been merged with.
    merged_into: Vec<u32>,
    /// `costs[a][b]` is the cost of merging two clusters with b < a. It is infinite once either has joined another.
    costs: Vec<Vec<f64>>,
    count: usize,
}

impl Agglomeration {
    pub fn new(shapes: Vec<ClusterShape>) -> Self {
        let count = shapes.len();
        let costs =
            (0..count).into_par_iter().map(|a| (0..a).map(|b| cost(&shapes, a, b)).collect()).collect();
        Self { shapes, merged_into: (0..count as u32).collect(), costs, count }
    }

    /// Merges until `count` clusters are left. Returns, for each cluster, the lowest one that it is now merged with.
    pub fn merge_down_to(&mut self, count: usize) -> &[u32] {
        while self.count > count {
            let pairs = self
                .costs
                .iter()
                .enumerate()
                .flat_map(|(a, costs)| costs.iter().enumerate().map(move |(b, &cost)| (cost, a, b)));
            let Some((_, higher, lower)) = pairs.min_by(|(a, ..), (b, ..)| a.total_cmp(b)) else { break };
            self.merge(higher, lower);
        }
        &self.merged_into
    }

    fn merge(&mut self, higher: usize, lower: usize) {
        let gone = std::mem::take(&mut self.shapes[higher]);
        let kept = &mut self.shapes[lower];
        kept.size += gone.size;
        kept.degree += gone.degree;
        let share = (gone.size / kept.size) as f32;
        for (mean, gone_mean) in kept.mean.iter_mut().zip(&gone.mean) {
            *mean += share * (gone_mean - *mean);
        }
        for (other, weight) in gone.links.into_iter().filter(|&(other, _)| other != lower) {
            *self.shapes[lower].links.entry(other).or_default() += weight;
            *self.shapes[other].links.entry(lower).or_default() += weight;
        }
        for target in self.merged_into.iter_mut().filter(|target| **target as usize == higher) {
            *target = lower as u32;
        }
        for changed in [higher, lower] {
            for other in (0..self.shapes.len()).filter(|&other| other != changed) {
                self.costs[changed.max(other)][changed.min(other)] = cost(&self.shapes, changed, other);
            }
        }
        self.count -= 1;
    }
}

/// The cost of merging two clusters. It is infinite if one of them has already joined another.
fn cost(shapes: &[ClusterShape], first: usize, second: usize) -> f64 {
    let (a, b) = (&shapes[first], &shapes[second]);
    if a.size == 0.0 || b.size == 0.0 {
        return f64::INFINITY;
    }
    let link_share =
        a.links.get(&second).map_or(0.0, |weight| weight / a.degree.min(b.degree).max(f64::MIN_POSITIVE));
    a.size * b.size / (a.size + b.size) * a.squared_distance_to(b) / (1.0 + LINK_DISCOUNT * link_share)
}
