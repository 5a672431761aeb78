//! The pipeline's step from neighbours to all that a layout needs of them.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::Params;
use super::external::{ExternalInputs, Target, TargetMetric};
use super::graph::{self, Fuzziness, FuzzySet, Labels};
use super::layout::Duplicate;
use super::neighbors::Neighbors;
use crate::gpu::Gpu;
use crate::linalg::RowMap;
use crate::util::error::Result;
use crate::util::progress::Monitor;
use crate::util::same::Same;
use crate::util::text::{counted, listed};

/// All that the step reads, other than the neighbours.
#[derive(PartialEq)]
pub struct Links {
    fuzziness: Fuzziness,
    /// With its weight.
    target: Option<(Same<Target>, f64)>,
}

impl Links {
    pub fn new(params: &Params, given: &ExternalInputs) -> Self {
        let fuzziness = Fuzziness {
            k: params.n_neighbors,
            local_connectivity: params.local_connectivity as f32,
            mix_ratio: params.set_op_mix_ratio as f32,
        };
        Self { fuzziness, target: given.target.clone().map(|target| (target, params.target_weight)) }
    }
}

/// The fields are as in `Fit`.
pub struct GraphStage {
    pub links: Links,
    pub fuzzy_set: Arc<FuzzySet>,
    pub laid_out: Arc<FuzzySet>,
    pub followers: Vec<Duplicate>,
    pub disconnected: Arc<[u32]>,
}

impl GraphStage {
    /// `old` is of the same neighbours.
    pub fn new(
        links: Links,
        old: Option<Self>,
        neighbors: &Neighbors,
        rows: &RowMap,
        gpu: Option<&Gpu>,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let fuzzy_set =
            match old.filter(|old| old.links.fuzziness == links.fuzziness).map(|old| old.fuzzy_set) {
                Some(fuzzy_set) => fuzzy_set,
                None => Arc::new(graph::fuzzy_simplicial_set(neighbors, links.fuzziness, gpu, monitor)?),
            };
        let table_rows = || neighbors.order.rows.par_iter().map(|&row| rows.table_row(row as usize));
        let (mut copies, mut laid_out) = (neighbors.copies(), fuzzy_set.clone());
        if let Some((target, weight)) = &links.target {
            let values = table_rows().map(|row| target.values[row]).collect();
            let labels = Labels {
                values,
                are_categories: target.metric == TargetMetric::Categorical,
                weight: *weight,
            };
            laid_out = Arc::new(graph::supervised(&fuzzy_set, &labels, links.fuzziness.k, gpu, monitor)?);
            copies = with_equal_targets(copies, &labels.values);
        }
        let is_alone =
            |(vertex, row): (usize, usize)| laid_out.graph.edges_of(vertex).is_empty().then_some(row as u32);
        let mut disconnected: Vec<u32> = table_rows().enumerate().filter_map(is_alone).collect();
        disconnected.sort_unstable();
        let followers = copies.into_iter().map(|(vertex, leader)| Duplicate { vertex, leader }).collect();
        Ok(Self { links, fuzzy_set, laid_out, followers, disconnected: disconnected.into() })
    }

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

/// Copies of a row share a place only if they share a target.
fn with_equal_targets(copies: Vec<(u32, u32)>, targets: &[f64]) -> Vec<(u32, u32)> {
    let (mut leaders, bits) = (HashMap::new(), |vertex: u32| (targets[vertex as usize] + 0.0).to_bits());
    let regrouped = copies.into_iter().map(|(vertex, leader)| match bits(vertex) == bits(leader) {
        true => (vertex, leader),
        false => (vertex, *leaders.entry((leader, bits(vertex))).or_insert(vertex)),
    });
    regrouped.filter(|(vertex, leader)| vertex != leader).collect()
}
