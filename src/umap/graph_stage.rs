//! The pipeline's graph stage: from neighbour lists to the fuzzy graph, and to the facts about it that a layout needs.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::external::TargetMetric;
use super::graph::{self, FuzzySet, VertexTargets};
use super::keys::{GraphKey, Supervision};
use super::neighbors::Neighbors;
use crate::gpu::Gpu;
use crate::linalg::RowMap;
use crate::util::error::Result;
use crate::util::progress::Monitor;
use crate::util::text::{counted, listed};

/// A vertex whose row equals that of another vertex, its representative. The two share one position on the map.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Duplicate {
    pub vertex: u32,
    pub representative: u32,
}

/// The result of the graph stage, which the pipeline keeps between fits.
pub struct GraphStage {
    /// The settings that the graphs were built with.
    pub key: GraphKey,
    /// The graph of the data alone.
    pub fuzzy_set: Arc<FuzzySet>,
    /// The graph to lay out: `fuzzy_set`, reshaped by the target if there is one.
    pub layout_graph: Arc<FuzzySet>,
    pub duplicates: Vec<Duplicate>,
    /// The table rows that have no edge in `layout_graph`, in ascending order.
    pub disconnected: Arc<[u32]>,
    /// Whether each vertex lies in a thin part of `fuzzy_set`. The SGD layout fills this in on its first run.
    pub thin_vertices: OnceLock<Vec<bool>>,
}

impl GraphStage {
    /// Builds the graphs. `previous` must come from the same neighbours; its `fuzzy_set` is reused if only the target
    /// or its weight has changed.
    pub fn new(
        key: GraphKey,
        previous: Option<Self>,
        neighbors: &Neighbors,
        rows: &RowMap,
        gpu: Option<&Gpu>,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        // The rest of `previous` is freed here, before a new graph takes up memory.
        let reusable = previous
            .filter(|previous| previous.key.fuzziness == key.fuzziness)
            .map(|previous| (previous.fuzzy_set, previous.thin_vertices));
        let (fuzzy_set, thin_vertices) = match reusable {
            Some(reusable) => reusable,
            None => {
                let fuzzy_set = graph::fuzzy_simplicial_set(neighbors, key.fuzziness, gpu, monitor)?;
                (Arc::new(fuzzy_set), OnceLock::new())
            }
        };

        let table_rows = || neighbors.order.rows.par_iter().map(|&row| rows.table_row(row as usize));
        let mut duplicates: Vec<Duplicate> = neighbors
            .duplicates()
            .into_iter()
            .map(|(vertex, representative)| Duplicate { vertex, representative })
            .collect();
        let mut layout_graph = fuzzy_set.clone();
        if let Some(Supervision { target, weight }) = &key.supervision {
            let labels = VertexTargets {
                values: table_rows().map(|row| target.values[row]).collect(),
                are_categories: target.metric == TargetMetric::Categorical,
                weight: *weight,
            };
            layout_graph = Arc::new(graph::supervised(&fuzzy_set, &labels, key.fuzziness.k, gpu, monitor)?);
            duplicates = split_by_target(duplicates, &labels.values);
        }

        let mut disconnected: Vec<u32> = table_rows()
            .enumerate()
            .filter(|&(vertex, _)| layout_graph.graph.edges_of(vertex).is_empty())
            .map(|(_, row)| row as u32)
            .collect();
        disconnected.sort_unstable();
        Ok(Self {
            key,
            fuzzy_set,
            layout_graph,
            duplicates,
            disconnected: disconnected.into(),
            thin_vertices,
        })
    }

    /// A message that lists the disconnected rows, if there are any.
    pub fn warning(&self) -> Option<String> {
        (!self.disconnected.is_empty()).then(|| {
            format!(
                "The graph leaves {} disconnected, with a place that means nothing: row {}.",
                counted(self.disconnected.len(), "row"),
                listed(self.disconnected.iter().map(|row| row + 1))
            )
        })
    }
}

/// Splits each set of equal rows by target value, so that equal rows share a position only if they share a target.
fn split_by_target(duplicates: Vec<Duplicate>, targets: &[f64]) -> Vec<Duplicate> {
    // Adding 0.0 turns -0.0 into 0.0.
    let target_bits = |vertex: u32| (targets[vertex as usize] + 0.0).to_bits();
    let mut new_representatives = HashMap::new();
    let mut split = Vec::new();
    for Duplicate { vertex, mut representative } in duplicates {
        if target_bits(vertex) != target_bits(representative) {
            representative =
                *new_representatives.entry((representative, target_bits(vertex))).or_insert(vertex);
        }
        if vertex != representative {
            split.push(Duplicate { vertex, representative });
        }
    }
    split
}
