//! Finds Leiden clusters of the neighbour graph, as a label column.

use crate::analysis::{NeighborGraph, leiden};
use crate::project::{LabelColumn, MAX_LABELS};
use crate::table::Categories;
use crate::util::error::Result;
use crate::util::progress::Monitor;

pub struct Clusters {
    /// The clusters, numbered from 1 by falling size. Only the largest `MAX_LABELS` are labelled.
    pub labels: LabelColumn,
    /// How many clusters were found.
    pub count: usize,
}

pub fn cluster(
    graph: &NeighborGraph,
    resolution: f64,
    table_rows: usize,
    monitor: &dyn Monitor,
) -> Result<Clusters> {
    let by_vertex = leiden(&graph.fuzzy_set.graph, resolution, monitor)?;
    let count = by_vertex.iter().max().map_or(0, |&last| last as usize + 1);
    let codes = graph.by_table_row(by_vertex, table_rows, Categories::MISSING);
    let names = (1..=count.min(MAX_LABELS)).map(|number| number.to_string()).collect();
    let labels =
        LabelColumn { resolution: Some(resolution), ..LabelColumn::new("cluster".into(), names, codes) };
    Ok(Clusters { labels, count })
}
