//! The nearest neighbours of the clicked row, among the features.

use super::Inputs;
use super::distances::{Distances, IndexedFeatures};
use crate::engine::BackgroundValue;
use crate::util::error::{Error, Result};

/// Table rows with their distances, nearest first.
pub type NeighborList = Vec<(u32, f32)>;

#[derive(Clone, PartialEq)]
struct NearestKey {
    indexed: IndexedFeatures,
    row: usize,
    count: usize,
}

#[derive(Default)]
pub struct NearestRows {
    list: BackgroundValue<NearestKey, NeighborList>,
    /// Why no distances can be measured, if that is so.
    index_error: Option<Error>,
}

impl NearestRows {
    /// `None` until the neighbours are found.
    pub fn current(&self) -> Option<Result<&NeighborList, &Error>> {
        match self.index_error.as_ref().or(self.list.error()) {
            Some(error) => Some(Err(error)),
            None => self.list.current().map(|list| Ok(&**list)),
        }
    }

    pub(super) fn update(&mut self, inputs: &Inputs<'_>, distances: &Distances) {
        self.index_error = distances.error().cloned();
        let (Some(row), Some(indexed)) = (inputs.view.focused_row, distances.current()) else {
            self.list = BackgroundValue::default();
            return;
        };
        let key = NearestKey { indexed, row, count: inputs.config().params.n_neighbors - 1 };
        let gpu = inputs.context.engine.shared_gpu();
        self.list.request(key, inputs.wake(), move |NearestKey { indexed, row, count }, _| {
            let nearest = indexed.index.nearest_to(indexed.matrix_row(*row)?, *count, gpu.wait().as_ref());
            let table_row = |matrix_row: u32| indexed.features.rows.table_row(matrix_row as usize) as u32;
            Ok(nearest.into_iter().map(|(other, distance)| (table_row(other), distance)).collect())
        });
    }
}
