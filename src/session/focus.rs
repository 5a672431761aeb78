//! The row that was clicked, and its nearest neighbours among the features.

use super::Session;
use crate::engine::BackgroundValue;
use crate::features::Features;
use crate::umap::neighbors::DistanceIndex;
use crate::util::error::{Error, Result};
use crate::util::same::Same;

/// Table rows with their distances, nearest first.
pub type Nearest = Vec<(u32, f32)>;

#[derive(Default)]
pub struct Focus {
    pub row: Option<usize>,
    nearest: BackgroundValue<(Same<DistanceIndex>, usize, usize), Nearest>,
}

pub fn matrix_row(features: &Features, row: usize) -> Result<usize> {
    features.rows.matrix_row(row).ok_or_else(|| Error::Data("this row is not part of the map".into()))
}

impl Session {
    /// `None` until they are found.
    pub fn nearest(&self) -> Option<Result<&Nearest, &Error>> {
        let error = self.grounding.ruler()?.err().or(self.focus.nearest.error());
        error.map(Err).or(self.focus.nearest.current().map(|nearest| Ok(&**nearest)))
    }

    pub(super) fn follow_focus(&mut self) {
        let Some((row, (features, ruler))) = self.focus.row.zip(self.grounding.ruler().and_then(Result::ok))
        else {
            return self.focus.nearest = BackgroundValue::default();
        };
        let (key, features, gpu) =
            ((Same::of(ruler), row, self.params().n_neighbors - 1), features.clone(), self.engine.gpu());
        self.focus.nearest.want(key, &self.wake, move |&(ref ruler, row, count), _| {
            let nearest = ruler.nearest_to(matrix_row(&features, row)?, count, gpu.as_ref()).into_iter();
            Ok(nearest
                .map(|(other, distance)| (features.rows.table_row(other as usize) as u32, distance))
                .collect())
        });
    }
}
