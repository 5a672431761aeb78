//! `embed --reliability`.

use serde_json::{Value, json};

use crate::analysis::Ground;
use crate::analysis::reliability::{Measure, Scores, sampling_note};
use crate::error::Result;
use crate::linalg::Matrix;
use crate::progress::Monitor;
use crate::table::Column;
use crate::umap::neighbors::Ruler;

/// In the order of a project's fields.
pub const MEASURES: [Measure; 2] = [Measure::NeighborsKept, Measure::Trustworthiness];

pub struct Reliability {
    pub columns: Vec<Column>,
    pub scores: Scores,
    /// For the report.
    pub summary: Value,
}

impl Reliability {
    pub fn new(ground: &Ground, map: &Matrix, table_rows: usize, monitor: &dyn Monitor) -> Result<Self> {
        let note = sampling_note(ground.vertices());
        let columns = MEASURES
            .iter()
            .map(|measure| measure.column(ground, map, &[], table_rows, monitor))
            .collect::<Result<_>>()?;
        let scores = Scores::new(&Ruler::new(ground.features.matrix.clone(), ground.gauge)?, map, monitor)?;
        let summary = json!({ "k": ground.others, "exact": note.is_none(), "scores": scores });
        note.into_iter().for_each(|note| monitor.warn(note));
        Ok(Self { columns, scores, summary })
    }
}
