//! The row that was clicked, and its nearest neighbours among the features.

use super::Session;
use crate::engine::{Background, Same};
use crate::error::{Error, Result};
use crate::project::Setup;
use crate::table::recipe::Features;
use crate::umap::Metric;
use crate::umap::neighbors::nearest_to;

/// Table rows with their distances, nearest first.
pub type Nearest = Vec<(u32, f32)>;

#[derive(Default)]
pub struct Focus {
    pub row: Option<usize>,
    /// For a map that did not come with its features.
    features: Background<Same<Setup>, Features>,
    nearest: Background<(Same<Features>, usize, Metric, usize), Nearest>,
}

impl Focus {
    /// `None` until they are found.
    pub fn nearest(&self) -> Option<Result<&Nearest, &Error>> {
        self.features
            .error()
            .or(self.nearest.error())
            .map(Err)
            .or(self.nearest.current().map(|nearest| Ok(&**nearest)))
    }
}

impl Session {
    pub(super) fn follow_focus(&mut self) {
        let (focus, setup, table) = (&mut self.focus, self.work.setup(), self.own_table.clone());
        if self.run.features.is_some() || self.run.is_working() {
            focus.features = Background::default();
        } else if focus.row.is_some() {
            focus.features.want(Same::of(setup), &self.wake, move |setup, monitor| {
                Features::new(&table, &setup.choices, setup.params.metric.ignores_shifts(), monitor)
            });
        }
        let Some((row, features)) = focus.row.zip(self.run.features.as_ref().or(focus.features.current()))
        else {
            return focus.nearest = Background::default();
        };
        let key = (Same::of(features), row, setup.params.metric, setup.params.n_neighbors - 1);
        focus.nearest.want(key, &self.wake, |&(ref features, row, metric, count), monitor| {
            let own = features
                .rows
                .matrix_row(row)
                .ok_or_else(|| Error::Data("this row is not part of the map".into()))?;
            let nearest = nearest_to(&features.matrix, own, metric, count, monitor)?.into_iter();
            Ok(nearest
                .map(|(other, distance)| (features.rows.table_row(other as usize) as u32, distance))
                .collect())
        });
    }
}
