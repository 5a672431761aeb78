//! The true-distance lens: every row's colour by its distance, among the features, from one row.

use std::sync::Arc;

use super::Session;
use super::focus::matrix_row;
use crate::engine::BackgroundValue;
use crate::figure::{DistanceColours, Legend};
use crate::umap::neighbors::DistanceIndex;
use crate::util::same::Same;
use crate::util::text::grouped;

#[derive(Default)]
pub struct Lens {
    /// `None` while it is off.
    pub row: Option<usize>,
    shading: BackgroundValue<(Same<DistanceIndex>, usize), DistanceColours>,
}

impl Lens {
    /// With its row, which may be one that was pointed at just before.
    pub fn shading(&self) -> Option<(usize, &Arc<DistanceColours>)> {
        self.shading.last().map(|((_, row), shading)| (*row, shading))
    }
}

impl Session {
    pub fn lens_legend(&self) -> Option<Legend> {
        let (row, shading) = self.lens.shading()?;
        Some(Legend {
            title: format!("distance from row {}", grouped(row + 1)),
            bar: Some(shading.bar.clone()),
            entries: Vec::new(),
        })
    }

    pub(super) fn follow_lens(&mut self) {
        let Some((row, (features, ruler))) = self.lens.row.zip(self.grounding.ruler().and_then(Result::ok))
        else {
            return self.lens.shading = BackgroundValue::default();
        };
        let (features, gpu, table_rows) = (features.clone(), self.engine.gpu(), self.table.rows);
        self.lens.shading.want((Same::of(ruler), row), &self.wake, move |(ruler, row), _| {
            Ok(DistanceColours::new(
                &ruler.distances_from(matrix_row(&features, *row)?, gpu.as_ref()),
                &features.rows,
                table_rows,
            ))
        });
    }
}
