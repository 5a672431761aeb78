//! The true-distance lens, which colours every row by its distance, among the features, from one row.

use std::sync::Arc;

use super::Inputs;
use super::distances::{Distances, IndexedFeatures};
use crate::engine::BackgroundValue;
use crate::figure::{DistanceColours, Legend};
use crate::util::text::format_count;

#[derive(Default)]
pub struct Lens {
    colours: BackgroundValue<(IndexedFeatures, usize), DistanceColours>,
}

impl Lens {
    /// While the pointer moves, the colours may still be those of the row before.
    pub fn colours(&self) -> Option<&Arc<DistanceColours>> {
        self.colours.last().map(|(_, colours)| colours)
    }

    /// The table row that `colours` measures from.
    pub fn row(&self) -> Option<usize> {
        self.colours.last().map(|((_, row), _)| *row)
    }

    pub fn legend(&self) -> Option<Legend> {
        Some(Legend {
            title: format!("distance from row {}", format_count(self.row()? + 1)),
            bar: Some(self.colours()?.bar.clone()),
            entries: Vec::new(),
        })
    }

    pub(super) fn update(&mut self, inputs: &Inputs<'_>, distances: &Distances) {
        let Some(key) = distances.current().zip(inputs.view.lens_row) else {
            self.colours = BackgroundValue::default();
            return;
        };
        let gpu = inputs.context.engine.shared_gpu();
        let table_rows = inputs.tables.source().rows;
        self.colours.request(key, inputs.wake(), move |(indexed, row), _| {
            let distances = indexed.index.distances_from(indexed.matrix_row(*row)?, gpu.wait().as_ref());
            Ok(DistanceColours::new(&distances, &indexed.features.rows, table_rows))
        });
    }
}
