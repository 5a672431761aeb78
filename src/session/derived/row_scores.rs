//! Outliers, near-duplicates and likely wrong labels, computed while something lists them or is coloured by them.

use std::sync::Arc;

use super::query_results::FieldKey;
use super::{GraphCache, Inputs};
use crate::analysis::NeighborGraph;
use crate::analysis::row_scores::{DistanceScores, LabelCheck, RowScore};
use crate::engine::BackgroundValue;
use crate::util::by_address::ByAddress;
use crate::util::choice::Choice;
use crate::util::error::Error;

#[derive(Default)]
pub struct RowScores {
    distances: BackgroundValue<ByAddress<NeighborGraph>, DistanceScores>,
    label_check: BackgroundValue<(ByAddress<NeighborGraph>, FieldKey), LabelCheck>,
}

impl RowScores {
    /// The outliers and near-duplicates, if they are up to date.
    pub fn distances(&self) -> Option<&Arc<DistanceScores>> {
        self.distances.current()
    }

    /// The check of the labels, if it is up to date.
    pub fn label_check(&self) -> Option<&Arc<LabelCheck>> {
        self.label_check.current()
    }

    /// Whether the score has been computed.
    pub fn has(&self, score: RowScore) -> bool {
        if score.checks_labels() { self.label_check().is_some() } else { self.distances().is_some() }
    }

    pub fn error_of(&self, score: RowScore) -> Option<&Error> {
        if score.checks_labels() { self.label_check.error() } else { self.distances.error() }
    }

    pub fn is_working(&self) -> bool {
        self.distances.is_running() || self.label_check.is_running()
    }

    pub(super) fn needs_graph(inputs: &Inputs<'_>) -> bool {
        needs_distances(inputs) || needs_label_check(inputs)
    }

    pub(super) fn update(&mut self, inputs: &Inputs<'_>, graph: &GraphCache) {
        let graph = graph.graph().map(ByAddress::from_arc);
        let config = inputs.config().clone();
        match graph.clone() {
            Some(graph) if needs_distances(inputs) => {
                let table = inputs.tables.source().clone();
                let config = config.clone();
                self.distances.request(graph, inputs.wake(), move |graph, monitor| {
                    DistanceScores::new(&table, &config.recipe, graph, monitor)
                });
            }
            key => self.distances.release_except(key.as_ref()),
        }
        let labels = inputs.document.checked_labels(inputs.tables.labelled());
        match graph.zip(labels.map(|field| FieldKey::new(inputs, field))) {
            Some(key) if needs_label_check(inputs) => {
                self.label_check.request(key, inputs.wake(), move |(graph, labels), monitor| {
                    LabelCheck::new(&labels.table, &config.recipe, graph, labels.field, monitor)
                });
            }
            key => self.label_check.release_except(key.as_ref()),
        }
    }
}

fn needs_distances(inputs: &Inputs<'_>) -> bool {
    inputs.view.keeps_row_scores
        || RowScore::ALL.iter().any(|score| !score.checks_labels() && inputs.uses_field(score.field()))
}

fn needs_label_check(inputs: &Inputs<'_>) -> bool {
    inputs.document.view.checked_labels.is_some()
        || RowScore::ALL.iter().any(|score| score.checks_labels() && inputs.uses_field(score.field()))
}
