//! Scores a map against the features that it was made from.

use super::FinishedRun;
use crate::analysis::NeighborGraph;
use crate::analysis::reliability::{MapScores, PointScore, sampling_note};
use crate::features::Features;
use crate::project::Map;
use crate::table::Column;
use crate::umap::neighbors::DistanceIndex;
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;

/// The scores of each point that need no further runs.
pub const SCORES_OF_ONE_RUN: [PointScore; 2] = [PointScore::NeighborsKept, PointScore::Trustworthiness];

/// The scores that `embed --reliability` adds.
pub struct Reliability {
    /// One column for each of `SCORES_OF_ONE_RUN`.
    pub columns: Vec<Column>,
    /// How many neighbours of each row those columns look at.
    pub k: usize,
    /// Whether the ranks were counted among all rows, and not among a sample.
    pub is_exact: bool,
    pub scores: MapScores,
}

impl Reliability {
    pub fn new(run: &FinishedRun, table_rows: usize, monitor: &dyn Monitor) -> Result<Self> {
        let graph = NeighborGraph::new(run.features.clone(), &run.outcome.fit);
        let column = |score: &PointScore| score.column(&graph, &run.map.positions, &[], table_rows, monitor);
        let columns = SCORES_OF_ONE_RUN.iter().map(column).collect::<Result<_>>()?;
        let scores = score_map(&run.map, &run.features, monitor)?;
        let note = sampling_note(graph.vertices());
        let is_exact = note.is_none();
        if let Some(note) = note {
            monitor.warn(note);
        }
        Ok(Self { columns, k: graph.k, is_exact, scores })
    }
}

pub fn score_map(map: &Map, features: &Features, monitor: &dyn Monitor) -> Result<MapScores> {
    check_same_rows(map, features)?;
    let distances = DistanceIndex::new(features.matrix.clone(), map.config.params.metric_spec())?;
    MapScores::new(&distances, &map.positions, monitor)
}

/// A map that came with its file may have other rows than the features, and then cannot be scored.
pub fn check_same_rows(map: &Map, features: &Features) -> Result<()> {
    if map.rows == features.rows {
        return Ok(());
    }
    Err(Error::Data(
        "this map cannot be checked, since it has other rows than the features; compute a new one".into(),
    ))
}
