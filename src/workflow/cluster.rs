//! Finds the clusters of the neighbour graph and names them, as a label column.

use std::collections::BTreeSet;

use crate::analysis::NeighborGraph;
use crate::analysis::clusters::{Clusters, Granularity};
use crate::analysis::profile::{GroupName, NO_GROUP, Profiler};
use crate::features::RecipeConfig;
use crate::project::{Clustering, Label, LabelColumn, LabelOrigin};
use crate::table::Table;
use crate::util::error::Result;
use crate::util::progress::Monitor;

/// The name of a new column of clusters.
pub const CLUSTER_COLUMN: &str = "cluster";

/// The clusters, the largest first. `table` is the one that the graph was made from, and its columns name them.
pub fn cluster(
    table: &Table,
    config: &RecipeConfig,
    graph: &NeighborGraph,
    granularity: Granularity,
    monitor: &dyn Monitor,
) -> Result<LabelColumn> {
    let Clusters { of_vertex, count, coarser_levels } = Clusters::find(graph, granularity, monitor)?;
    let codes = graph.by_table_row(of_vertex, table.rows, NO_GROUP);

    // Each cluster is named, and so is each set of several that a coarser level joins.
    let mut sets: Vec<Vec<u32>> = (0..count as u32).map(|cluster| vec![cluster]).collect();
    let mut level_of_set = vec![0; count];
    for (level, parts) in (1..).zip(&coarser_levels) {
        for part in parts.iter().collect::<BTreeSet<_>>() {
            sets.push((0..).zip(parts).filter(|&(_, own)| own == part).map(|(cluster, _)| cluster).collect());
            level_of_set.push(level);
        }
    }
    let names = Profiler::new(table, config, &codes, count, &sets).names(&level_of_set, monitor)?;

    let own_name = |cluster: usize| match &names[cluster].text {
        text if text.is_empty() => (cluster + 1).to_string(),
        text => text.clone(),
    };
    let label = |cluster: usize| {
        let holding_sets = sets.iter().zip(&names).filter(|(set, _)| set.contains(&(cluster as u32)));
        let coarse_name = |(set, name): (&Vec<u32>, &GroupName)| match set.len() {
            1 => own_name(cluster),
            size if name.text.is_empty() => format!("{} and {} more", own_name(set[0] as usize), size - 1),
            _ => name.text.clone(),
        };
        // A set that has no name of its own is called after its first cluster.
        let telling = holding_sets
            .clone()
            .map(|(set, name)| if name.text.is_empty() { &names[set[0] as usize] } else { name });
        let columns: BTreeSet<_> = telling.flat_map(|name| &name.columns).collect();
        let origin = LabelOrigin {
            named_after: Some(columns.into_iter().map(|&column| table.column(column).name.clone()).collect()),
            coarse_names: holding_sets.skip(1).map(coarse_name).collect(),
        };
        Label { origin, ..Label::new(own_name(cluster), cluster) }
    };
    Ok(LabelColumn {
        is_numbered: true,
        clustering: Some(Clustering::new(granularity)),
        ..LabelColumn::new(CLUSTER_COLUMN.into(), (0..count).map(label).collect(), codes)
    })
}
