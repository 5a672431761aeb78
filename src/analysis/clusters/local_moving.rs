//! Leiden's local moving phase: moves each vertex to its best cluster, and visits it again when a neighbour moves.
//!
//! The vertices are dealt into batches, which take turns. The vertices of a batch choose their moves in parallel,
//! and the moves are then made one by one. A vertex waits for its next turn if a lower neighbour is in its batch,
//! so no two neighbours move in one turn. Every move therefore raises the modularity.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::aggregate::AggregateGraph;
use super::cluster_sizes;
use super::weights_by_group::WeightsByGroup;
use crate::linalg::prefetch;
use crate::util::error::Result;

/// There are at least this many batches for each edge of an average vertex, so that few vertices have to wait.
const BATCHES_PER_EDGE: usize = 2;
const MIN_BATCHES: usize = 32;
/// The phase ends after about this many visits for each vertex. In a large graph, the borders of clusters go on
/// drifting for dozens of rounds, and the aggregate graph moves them far more cheaply.
const MAX_VISITS_PER_VERTEX: usize = 2;
/// Visits beyond `MAX_VISITS_PER_VERTEX`, which let a small graph converge.
const SPARE_VISITS: usize = 200_000;
/// Vertices with fewer edges than this in all are not worth handing to another thread.
const MIN_EDGES_PER_TASK: usize = 512;
/// The moves are made on one core, which fetches the memory of a move this many moves ahead.
const PREFETCH_DISTANCE: usize = 8;

/// The move that a vertex would make.
struct ProposedMove {
    vertex: u32,
    /// The vertex's own cluster.
    source: u32,
    /// The cluster to join, or `None` to start a new one.
    target: Option<u32>,
    /// The weight of the vertex's edges into `target`, less that of its edges into its own cluster.
    weight_gain: f64,
    /// Whether a lower neighbour is in the same batch.
    must_wait: bool,
}

/// The clusters, while vertices move between them.
struct Partition<'a> {
    aggregate: &'a AggregateGraph<'a>,
    /// Each vertex's cluster.
    clusters: &'a mut [u32],
    cluster_degrees: Vec<f64>,
    sizes: Vec<u32>,
    empty_clusters: Vec<u32>,
}

pub fn move_vertices(aggregate: &AggregateGraph<'_>, clusters: &mut [u32]) -> Result<()> {
    let graph = &*aggregate.graph;
    let count = clusters.len();
    let batch_count =
        (BATCHES_PER_EDGE * graph.edges.len() / count.max(1)).max(MIN_BATCHES).next_power_of_two();
    let min_task_vertices = (MIN_EDGES_PER_TASK * count / graph.edges.len().max(1)).max(1);
    let batch_of = |vertex: u32| vertex as usize & (batch_count - 1);
    let mut queues: Vec<Vec<u32>> =
        (0..batch_count as u32).map(|first| (first..count as u32).step_by(batch_count).collect()).collect();
    let is_queued: Vec<AtomicBool> = (0..count).map(|_| AtomicBool::new(true)).collect();
    let mut partition = Partition::new(aggregate, clusters);

    let mut visits_left = MAX_VISITS_PER_VERTEX * count + SPARE_VISITS;
    while visits_left > 0 && queues.iter().any(|queue| !queue.is_empty()) {
        for turn in 0..batch_count {
            let mut batch = std::mem::take(&mut queues[turn]);
            visits_left = visits_left.saturating_sub(batch.len());
            if batch.len() >= min_task_vertices {
                (aggregate.check_cancelled)()?;
            }
            // The order in which vertices were queued depends on the threads.
            batch.par_sort_unstable();
            let propose = |adjacent: &mut WeightsByGroup, &vertex: &u32| {
                let mut proposal = partition.best_move(vertex, adjacent)?;
                proposal.must_wait = graph.edges_of(vertex as usize).iter().any(|edge| {
                    batch_of(edge.to) == turn && edge.to < vertex && is_queued[edge.to as usize].load(Relaxed)
                });
                Some(proposal)
            };
            let vertices = batch.par_iter().with_min_len(min_task_vertices);
            let proposals: Vec<_> = vertices.map_init(WeightsByGroup::default, propose).collect();

            let mut moved = Vec::new();
            for (index, (&vertex, proposal)) in batch.iter().zip(&proposals).enumerate() {
                if let Some(Some(ahead)) = proposals.get(index + PREFETCH_DISTANCE) {
                    partition.prefetch(ahead);
                }
                match proposal {
                    Some(proposal) if proposal.must_wait || !partition.try_move(proposal) => {
                        queues[turn].push(vertex);
                        continue;
                    }
                    Some(_) => moved.push(vertex as usize),
                    None => {}
                }
                is_queued[vertex as usize].store(false, Relaxed);
            }

            let clusters = &*partition.clusters;
            let claim = |&vertex: &u32| {
                let flag = &is_queued[vertex as usize];
                !flag.load(Relaxed) && !flag.swap(true, Relaxed)
            };
            let neighbors_to_queue = |&vertex: &usize| {
                let neighbors = graph.edges_of(vertex).iter().map(|edge| edge.to);
                neighbors.filter(move |&other| clusters[other as usize] != clusters[vertex]).filter(claim)
            };
            let revisits: Vec<u32> =
                moved.par_iter().with_min_len(min_task_vertices).flat_map_iter(neighbors_to_queue).collect();
            for vertex in revisits {
                queues[batch_of(vertex)].push(vertex);
            }
        }
    }
    Ok(())
}

impl<'a> Partition<'a> {
    fn new(aggregate: &'a AggregateGraph<'a>, clusters: &'a mut [u32]) -> Self {
        let count = clusters.len();
        let sizes = cluster_sizes(clusters, count);
        Self {
            aggregate,
            cluster_degrees: aggregate.group_degrees(clusters, count),
            empty_clusters: (0..count as u32).filter(|&cluster| sizes[cluster as usize] == 0).collect(),
            sizes,
            clusters,
        }
    }

    /// How much a move would raise the modularity, up to a constant factor. A move must win by a margin, so that
    /// rounding cannot send a vertex back and forth for ever.
    fn gain(&self, proposal: &ProposedMove) -> f64 {
        let vertex = proposal.vertex as usize;
        let degree = self.aggregate.degrees[vertex];
        let own_degree = self.cluster_degrees[proposal.source as usize] - degree;
        let target_degree = proposal.target.map_or(0.0, |target| self.cluster_degrees[target as usize]);
        proposal.weight_gain - self.aggregate.penalty * degree * (target_degree - own_degree) - 1e-9 * degree
    }

    /// The best move of `vertex`, if any raises the modularity.
    fn best_move(&self, vertex: u32, adjacent: &mut WeightsByGroup) -> Option<ProposedMove> {
        let edges = self.aggregate.graph.edges_of(vertex as usize);
        let own = self.clusters[vertex as usize];
        adjacent
            .recount(edges.len(), edges.iter().map(|edge| (self.clusters[edge.to as usize], edge.weight)));
        let own_sum = adjacent.sums.iter().find(|&&(cluster, _)| cluster == own);
        let own_weight = own_sum.map_or(0.0, |&(_, weight)| weight);
        let others = adjacent.sums.iter().filter(|&&(cluster, _)| cluster != own);
        let new_cluster = (self.sizes[own as usize] > 1).then_some((None, 0.0));
        let mut best = None;
        let mut best_gain = 0.0;
        for (target, weight) in others.map(|&(cluster, weight)| (Some(cluster), weight)).chain(new_cluster) {
            let proposal = ProposedMove {
                vertex,
                source: own,
                target,
                weight_gain: weight - own_weight,
                must_wait: false,
            };
            let gain = self.gain(&proposal);
            if gain > best_gain {
                best = Some(proposal);
                best_gain = gain;
            }
        }
        best
    }

    /// Prefetches what `try_move` will read.
    fn prefetch(&self, proposal: &ProposedMove) {
        prefetch(&self.aggregate.degrees, proposal.vertex as usize);
        prefetch(self.clusters, proposal.vertex as usize);
        for cluster in [proposal.source, proposal.target.unwrap_or(0)] {
            prefetch(&self.cluster_degrees, cluster as usize);
            prefetch(&self.sizes, cluster as usize);
        }
    }

    /// Makes the move, unless earlier moves of its turn have taken its gain away.
    fn try_move(&mut self, proposal: &ProposedMove) -> bool {
        if self.gain(proposal) <= 0.0 {
            return false;
        }
        let Some(target) = proposal.target.or_else(|| self.empty_clusters.pop()) else { return false };
        let vertex = proposal.vertex as usize;
        let degree = self.aggregate.degrees[vertex];
        let own = std::mem::replace(&mut self.clusters[vertex], target) as usize;
        self.cluster_degrees[own] -= degree;
        self.cluster_degrees[target as usize] += degree;
        self.sizes[own] -= 1;
        self.sizes[target as usize] += 1;
        if self.sizes[own] == 0 {
            self.empty_clusters.push(own as u32);
        }
        true
    }
}
