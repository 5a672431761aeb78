//! Leiden clustering of the neighbour graph (Traag, Waltman and van Eck, 2019). Like scanpy, it maximises
//! modularity with a resolution parameter. The crates for Leiden cannot be cancelled, which a slider needs.
//!
//! There are three departures from the paper. Vertices are visited in a fixed order, which is unrelated to the
//! order of the file. In a large graph, local moving stops before it has converged. Refinement takes the best merge,
//! where the paper draws one at random.
//!
//! Each phase runs on all cores, and gives the same result on any number of them.

use std::borrow::Cow;

use rayon::prelude::*;

use super::aggregate::AggregateGraph;
use super::{local_moving, numbered_by_size, refinement, renumber};
use crate::umap::graph::Graph;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};

/// How often the whole algorithm runs. Each iteration starts from the clusters of the previous one.
const ITERATIONS: usize = 2;

/// Returns each vertex's cluster, numbered from 0 by descending size. Every cluster is connected.
pub fn leiden(graph: &Graph, resolution: f64, monitor: &dyn Monitor) -> Result<Vec<u32>> {
    let degree = |vertex| graph.edges_of(vertex).iter().map(|edge| f64::from(edge.weight)).sum();
    let degrees: Vec<f64> = (0..graph.vertices()).into_par_iter().map(degree).collect();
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
            local_moving::move_vertices(&aggregate, &mut clusters)?;
            let mut subclusters = refinement::refine(&aggregate, &clusters)?;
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
