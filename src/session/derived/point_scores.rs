//! The scores of each point of the settled map, computed while the map is coloured or filtered by them.

use std::sync::Arc;

use super::graph_cache::MapWithGraph;
use super::reruns::Reruns;
use super::{GraphCache, Inputs, RERUN_COUNT};
use crate::analysis::reliability::PointScore;
use crate::engine::BackgroundValue;
use crate::linalg::Matrix;
use crate::table::Column;
use crate::util::by_address::ByAddress;
use crate::util::choice::Choice;
use crate::util::error::Error;

#[derive(Default)]
pub struct PointScores {
    columns: [BackgroundValue<MapWithGraph, Column>; PointScore::ALL.len()],
}

impl PointScores {
    /// The score of each table row, if that is up to date.
    pub fn column(&self, score: PointScore) -> Option<&Arc<Column>> {
        self.columns[score as usize].current()
    }

    /// How much of the score has been computed, while it is being computed.
    pub fn progress(&self, score: PointScore) -> Option<f32> {
        self.columns[score as usize].progress()
    }

    pub(super) fn columns(&self) -> [Option<ByAddress<Column>>; PointScore::ALL.len()] {
        self.columns.each_ref().map(|column| column.current().map(ByAddress::from_arc))
    }

    pub(in crate::session) fn error(&self) -> Option<&Error> {
        self.columns.iter().find_map(BackgroundValue::error)
    }

    pub(super) fn update(&mut self, inputs: &Inputs<'_>, graph: &GraphCache, reruns: &Reruns) {
        let key = graph.with_settled_map(inputs);
        let table_rows = inputs.tables.source().rows;
        for (&score, column) in PointScore::ALL.iter().zip(&mut self.columns) {
            let waits_for_reruns = score == PointScore::Instability && reruns.maps().len() < RERUN_COUNT;
            let Some(key) = key.clone().filter(|_| inputs.uses_score(score) && !waits_for_reruns) else {
                column.release_except(key.as_ref());
                continue;
            };
            let other_maps = reruns.maps().to_vec();
            column.request(key, inputs.wake(), move |key, monitor| {
                let other_maps: Vec<&Matrix> = other_maps.iter().map(Arc::as_ref).collect();
                score.column(&key.graph, &key.positions, &other_maps, table_rows, monitor)
            });
        }
    }
}
