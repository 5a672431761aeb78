//! Three checks against the neighbour graph: the map's tears, whether the selection holds together, and which columns
//! make up the distances.

use std::sync::Arc;

use super::explanation::SelectionExplanation;
use super::graph_cache::MapWithGraph;
use super::{GraphCache, Inputs};
use crate::analysis::reliability::{self, Attribution, Cohesion};
use crate::analysis::{NeighborGraph, Selection};
use crate::engine::BackgroundValue;
use crate::gpu::with_cpu_fallback;
use crate::util::by_address::ByAddress;
use crate::util::error::Error;

/// The rows whose distances to their neighbours are split by column.
#[derive(Clone, PartialEq)]
pub enum AttributionScope {
    Row(usize),
    Selection(ByAddress<Selection>),
    Map,
}

pub struct Attributions {
    pub scope: AttributionScope,
    /// Each field's share of the distances, the largest first.
    pub shares: Vec<Attribution>,
    pub rows_in_scope: usize,
    /// How many of those rows the shares were computed from.
    pub rows_sampled: usize,
}

#[derive(Default)]
pub struct Checks {
    tears: BackgroundValue<MapWithGraph, Vec<[usize; 2]>>,
    cohesion: BackgroundValue<(ByAddress<NeighborGraph>, ByAddress<Selection>), Option<Cohesion>>,
    attributions: BackgroundValue<(ByAddress<NeighborGraph>, AttributionScope), Attributions>,
}

impl Checks {
    /// The pairs of close neighbours that the settled map has pulled apart.
    pub fn tears(&self) -> Option<&Arc<Vec<[usize; 2]>>> {
        self.tears.current()
    }

    /// How well the selection holds together, once that is known.
    pub fn cohesion(&self) -> Option<&Cohesion> {
        self.cohesion.current()?.as_ref().as_ref()
    }

    pub fn is_cohesion_working(&self) -> bool {
        self.cohesion.is_running()
    }

    /// The latest attributions, which may still be of the scope before.
    pub fn attributions(&self) -> Option<&Attributions> {
        self.attributions.last().map(|(_, attributions)| &**attributions)
    }

    pub(in crate::session) fn error(&self) -> Option<&Error> {
        self.attributions.error()
    }

    pub(super) fn update(
        &mut self,
        inputs: &Inputs<'_>,
        graph: &GraphCache,
        selection: &Arc<Selection>,
        explanation: &SelectionExplanation,
    ) {
        if let Some(key) = graph.with_settled_map(inputs).filter(|_| inputs.document.view.shows_tears) {
            self.tears
                .request(key, inputs.wake(), |key, _| Ok(reliability::tears(&key.graph, &key.positions)));
        } else {
            self.tears = BackgroundValue::default();
        }

        // Outside the Trust tab, cohesion waits for the explanation, which would otherwise lose a core to it.
        let needs_cohesion = selection.count() > 0 && (inputs.view.shows_checks || !explanation.is_working());
        if let Some(graph) = graph.graph().filter(|_| needs_cohesion) {
            let key = (ByAddress::from_arc(graph), ByAddress::from_arc(selection));
            self.cohesion
                .request(key, inputs.wake(), |(graph, selection), _| Ok(Cohesion::new(graph, selection)));
        } else {
            self.cohesion = BackgroundValue::default();
        }

        match graph.graph().filter(|_| inputs.view.shows_checks) {
            Some(graph) => self.update_attributions(inputs, graph, selection),
            None => self.attributions = BackgroundValue::default(),
        }
    }

    fn update_attributions(
        &mut self,
        inputs: &Inputs<'_>,
        graph: &Arc<NeighborGraph>,
        selection: &Arc<Selection>,
    ) {
        let scope = match inputs.view.focused_row {
            Some(row) => AttributionScope::Row(row),
            None if selection.count() > 0 => AttributionScope::Selection(ByAddress::from_arc(selection)),
            None => AttributionScope::Map,
        };
        let table = inputs.tables.source().clone();
        let gpu = inputs.context.engine.shared_gpu();
        self.attributions.request(
            (ByAddress::from_arc(graph), scope),
            inputs.wake(),
            move |(graph, scope), _| {
                let is_in_scope = |&vertex: &u32| match scope {
                    AttributionScope::Row(row) => *row == graph.table_row(vertex as usize),
                    AttributionScope::Selection(selection) => {
                        selection.contains(graph.table_row(vertex as usize))
                    }
                    AttributionScope::Map => true,
                };
                let vertices: Vec<u32> = (0..graph.vertices() as u32).filter(is_in_scope).collect();
                let (shares, rows_sampled) = with_cpu_fallback(gpu.wait().as_ref(), |gpu| {
                    reliability::attribute_distances(&table, graph, &vertices, gpu)
                })?;
                Ok(Attributions { scope: scope.clone(), shares, rows_in_scope: vertices.len(), rows_sampled })
            },
        );
    }
}
