//! Leiden's refinement phase: splits each cluster into subclusters that are well connected to the rest of it.
//! The clusters do not affect each other, so they are refined in parallel.

use rayon::prelude::*;

use super::aggregate::AggregateGraph;
use super::weights_by_group::WeightsByGroup;
use crate::util::buckets::into_buckets;
use crate::util::error::Result;

/// Returns each vertex's subcluster. The subclusters' numbers have gaps.
pub fn refine(aggregate: &AggregateGraph<'_>, clusters: &[u32]) -> Result<Vec<u32>> {
    let cluster_count = clusters.iter().max().map_or(0, |&last| last as usize + 1);
    let (starts, by_cluster) = into_buckets(cluster_count, clusters.iter().copied().zip(0u32..));
    // Each vertex's index in `by_cluster`, where a cluster's vertices are consecutive.
    let positions = crate::util::random::inverse_permutation(&by_cluster);
    let mut spans: Vec<_> =
        starts.windows(2).map(|span| span[0]..span[1]).filter(|span| !span.is_empty()).collect();
    // The largest clusters start first, so that no thread is left with one at the end.
    spans.sort_by_key(|span| std::cmp::Reverse(span.len()));
    let refine_span = |adjacent: &mut WeightsByGroup, span: std::ops::Range<usize>| {
        let members = &by_cluster[span.clone()];
        let member_index = |vertex: u32| {
            let position = positions[vertex as usize] as usize;
            span.contains(&position).then(|| position - span.start)
        };
        Ok((members, refine_cluster(aggregate, members, member_index, adjacent)?))
    };
    let refined: Vec<_> = spans
        .into_iter()
        .par_bridge()
        .map_init(WeightsByGroup::default, refine_span)
        .collect::<Result<_>>()?;

    let mut subclusters = vec![0; clusters.len()];
    for (members, first_members) in refined {
        for (&vertex, first_member) in members.iter().zip(first_members) {
            subclusters[vertex as usize] = members[first_member as usize];
        }
    }
    Ok(subclusters)
}

/// The subcluster of each of a cluster's `members`, as the index of the member that it grew from.
/// `member_index` gives a vertex's index among the members, if it is one.
fn refine_cluster(
    aggregate: &AggregateGraph<'_>,
    members: &[u32],
    member_index: impl Fn(u32) -> Option<usize>,
    adjacent: &mut WeightsByGroup,
) -> Result<Vec<u32>> {
    let penalty = aggregate.penalty;
    let inner_edges = |vertex: u32| {
        let edges = aggregate.graph.edges_of(vertex as usize).iter();
        edges.filter_map(|edge| Some((member_index(edge.to)?, edge.weight)))
    };
    // Each member starts as a subcluster by itself.
    let mut subclusters = Vec::from_iter(0..members.len() as u32);
    let mut is_singleton = vec![true; members.len()];
    let mut degrees: Vec<f64> = members.iter().map(|&vertex| aggregate.degrees[vertex as usize]).collect();
    let cluster_degree: f64 = degrees.iter().sum();
    // The weight of the edges from each subcluster to the rest of the cluster.
    let mut cut_weights: Vec<f64> = members
        .iter()
        .map(|&vertex| inner_edges(vertex).map(|(_, weight)| f64::from(weight)).sum())
        .collect();

    for (member, &vertex) in members.iter().enumerate() {
        aggregate.check_cancelled_at(vertex as usize)?;
        let is_well_connected = |subcluster: usize| {
            cut_weights[subcluster] >= penalty * degrees[subcluster] * (cluster_degree - degrees[subcluster])
        };
        if !is_singleton[member] || !is_well_connected(member) {
            continue;
        }
        let degree = degrees[member];
        adjacent.recount(
            aggregate.graph.edges_of(vertex as usize).len(),
            inner_edges(vertex).map(|(other, weight)| (subclusters[other], weight)),
        );
        let best_merge = adjacent
            .sums
            .iter()
            .map(|&(subcluster, weight)| (subcluster as usize, weight))
            .filter(|&(subcluster, _)| is_well_connected(subcluster))
            .map(|(subcluster, weight)| (subcluster, weight, weight - penalty * degree * degrees[subcluster]))
            .filter(|&(.., gain)| gain >= 0.0)
            .max_by(|(.., a), (.., b)| a.total_cmp(b));
        if let Some((best, weight, _)) = best_merge {
            subclusters[member] = best as u32;
            is_singleton[best] = false;
            degrees[best] += degree;
            cut_weights[best] += cut_weights[member] - 2.0 * weight;
        }
    }
    Ok(subclusters)
}
