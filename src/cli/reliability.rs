//! `embed --reliability`.

use serde_json::{Value, json};

use crate::analysis::NeighborGraph;
use crate::analysis::reliability::{MapScores, PointScore, sampling_note};
use crate::linalg::Matrix;
use crate::table::Column;
use crate::umap::neighbors::DistanceIndex;
use crate::util::error::Result;
use crate::util::progress::Monitor;

/// In the order of a project's fields.
pub const MEASURES: [PointScore; 2] = [PointScore::NeighborsKept, PointScore::Trustworthiness];

pub struct Reliability {
    pub columns: Vec<Column>,
    pub scores: MapScores,
    /// For the report.
    pub summary: Value,
}

impl Reliability {
    pub fn new(
        ground: &NeighborGraph,
        map: &Matrix,
        table_rows: usize,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let note = sampling_note(ground.vertices());
        let columns = MEASURES
            .iter()
            .map(|measure| measure.column(ground, map, &[], table_rows, monitor))
            .collect::<Result<_>>()?;
        let scores = MapScores::new(
            &DistanceIndex::new(ground.features.matrix.clone(), ground.metric)?,
            map,
            monitor,
        )?;
        let summary = json!({ "k": ground.others, "exact": note.is_none(), "scores": scores });
        note.into_iter().for_each(|note| monitor.warn(note));
        Ok(Self { columns, scores, summary })
    }
}
