//! A grid of maps over n_neighbors and min_dist, made one after another while it is on show.

use std::sync::Arc;

use super::Session;
use super::display_frame::DisplayFrame;
use super::projector::Projector;
use crate::analysis::aligned;
use crate::features::Features;
use crate::figure::{Bounds, Camera};
use crate::linalg::{Matrix, RowMap};
use crate::project::{Map, MapOrigin, RunConfig};
use crate::umap::{Fit, Params};
use crate::util::error::Result;
use crate::util::random;
use crate::util::same::Same;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SweepGrid {
    pub n_neighbors: [usize; 3],
    pub min_dist: [f64; 3],
    /// Whether a large table is swept on a sample.
    pub samples: bool,
}

impl Default for SweepGrid {
    fn default() -> Self {
        Self { n_neighbors: [5, 15, 50], min_dist: [0.0, 0.1, 0.5], samples: true }
    }
}

pub struct SweepCell {
    pub setup: Arc<RunConfig>,
    pub made: Option<Result<SweepResult>>,
}

pub struct SweepResult {
    pub map: Map,
    pub picture: DisplayFrame,
    pub features: Arc<Features>,
}

#[derive(Default)]
pub struct Sweep {
    pub is_shown: bool,
    pub grid: SweepGrid,
    /// By n_neighbors, then by min_dist, so that three in a row share a graph.
    pub cells: Vec<SweepCell>,
    cells_for: Option<(Same<RunConfig>, SweepGrid)>,
}

impl Sweep {
    /// Above this many rows, nine maps would take a CPU minutes.
    pub const WHOLE_ROWS: usize = if cfg!(test) { 1000 } else { 100_000 };
    pub const SAMPLE_ROWS: usize = Self::WHOLE_ROWS / 2;

    pub(super) fn wanted_map(&self) -> Option<&Arc<RunConfig>> {
        self.cells.iter().find(|cell| self.is_shown && cell.made.is_none()).map(|cell| &cell.setup)
    }

    /// It is turned to face as `reference` does.
    pub(super) fn take_map(
        &mut self,
        setup: Arc<RunConfig>,
        result: Result<(Arc<Features>, Fit)>,
        reference: Option<Map>,
        sight: &Camera,
    ) {
        let Some(cell) = self.cells.iter_mut().find(|cell| Arc::ptr_eq(&cell.setup, &setup)) else { return };
        cell.made = Some(result.map(|(features, fit)| {
            let mut map = Map::fresh(setup, &features, &fit);
            // A network would no longer give a turned map.
            if let Some(other) = reference
                .filter(|other| map.network.is_none() && other.positions.columns() == fit.map.columns())
            {
                (map.positions, map.origin) = (
                    aligned((&fit.map, &map.rows), (&other.positions, &other.rows)).into(),
                    MapOrigin::Turned,
                );
            }
            let mut picture = Projector::default()
                .flatten(DisplayFrame::still(map.positions.clone(), map.rows.clone()), sight);
            picture
                .frames
                .iter_mut()
                .for_each(|frame| frame.extent = extent_without_strays(&frame.positions));
            SweepResult { map, picture, features }
        }));
    }
}

/// One far speck would shrink a thumbnail to a dot.
fn extent_without_strays(positions: &Matrix) -> Bounds {
    let (sample, whole) =
        (positions.select_rows(&random::sample(positions.rows(), 2000)), positions.extent());
    [0, 1].map(|axis| {
        let mut values: Vec<f32> = sample.column(axis).collect();
        values.sort_by(f32::total_cmp);
        let (low, high) = (values[values.len() / 100], values[values.len() - 1 - values.len() / 100]);
        (whole[axis].0.max(low - 0.2 * (high - low)), whole[axis].1.min(high + 0.2 * (high - low)))
    })
}

impl Session {
    pub(super) fn follow_sweep(&mut self) {
        let (setup, grid) = (self.document.setup().clone(), self.sweep.grid);
        if !self.sweep.is_shown || self.sweep.cells_for == Some((Same::of(&setup), grid)) {
            return;
        }
        let mut choices = setup.recipe.clone();
        // A sample would hold few of a row's given neighbours.
        if grid.samples && setup.external.neighbors.is_none() && self.row_count() > Sweep::WHOLE_ROWS {
            let sample = random::sample(self.row_count(), Sweep::SAMPLE_ROWS).into_iter();
            choices.scope.rows =
                RowMap::Only(sample.map(|place| self.rows().table_row(place as usize) as u32).collect());
        }
        let mut old = std::mem::take(&mut self.sweep.cells);
        for (n_neighbors, min_dist) in
            grid.n_neighbors.into_iter().flat_map(|k| grid.min_dist.map(|min_dist| (k, min_dist)))
        {
            let params = Params { n_neighbors, min_dist, ..setup.params.clone() }.reconciled();
            let setup =
                Arc::new(RunConfig { params, recipe: choices.clone(), external: setup.external.clone() });
            let known = old.iter().position(|cell| cell.setup == setup).map(|place| old.swap_remove(place));
            self.sweep.cells.push(known.unwrap_or(SweepCell { setup, made: None }));
        }
        self.sweep.cells_for = Some((Same(setup), grid));
    }

    /// A sample's map cannot stand for the whole, so then only its parameters are taken.
    pub fn adopt_cell(&mut self, place: usize) {
        let Some(SweepCell { setup, made }) = self.sweep.cells.get(place) else { return };
        match made {
            Some(Ok(SweepResult { map, .. })) if setup.recipe.scope == self.choices().scope => {
                self.adopt(map.clone())
            }
            _ => {
                self.tune(setup.params.clone());
                self.history.end_gesture();
            }
        }
        self.sweep.is_shown = false;
    }
}
