//! Initialisation: the positions that the layout starts from. They are the graph's spectral embedding, the
//! data's principal components, random noise, or coordinates from a file.
//!
//! Only the spectral embedding iterates, so only it has a GPU version. PCA reads the matrix once, which costs
//! less than uploading it would.

mod assembly;
mod components;
mod cpu;
mod gpu;
mod spectral;
#[cfg(test)]
mod tests;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

pub use self::gpu::compile;
pub use self::spectral::block_width;
use super::external::FromFile;
use super::graph::Graph;
use crate::gpu::Gpu;
use crate::linalg::{Matrix, pca};
use crate::util::error::{Error, Result};
use crate::util::progress::{Monitor, Stage};
use crate::util::random;

/// Initial positions span 0 to this on each axis, as in umap-learn.
const EXTENT: f32 = 10.0;
/// The size of the noise that separates rows with the same initial position.
const JITTER: f32 = 1e-4;

/// How the points' initial positions are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Init {
    /// The spectral embedding of the neighbour graph. Falls back to `Pca`, with a warning, if it does not
    /// converge.
    Spectral,
    /// The data's leading principal components.
    Pca,
    /// Uniform noise.
    Random,
}

/// The data and the graph that initial positions are computed from.
#[derive(Clone, Copy)]
pub struct InitInput<'a> {
    pub data: &'a Matrix,
    /// Each vertex's row of `data`.
    pub rows: &'a [u32],
    pub graph: &'a Graph,
    /// Edges weaker than this are ignored.
    pub min_weight: f32,
    /// `pca::project` of `data`, if that has been computed.
    pub pca_scores: Option<&'a Matrix>,
}

impl InitInput<'_> {
    /// Each vertex's scores on the data's first principal axes.
    fn scores(&self, dimensions: usize) -> Matrix {
        match self.pca_scores.filter(|scores| scores.columns() == dimensions) {
            Some(scores) => scores.select_rows(self.rows),
            None => pca::project(self.data, dimensions).select_rows(self.rows),
        }
    }
}

/// Each vertex's initial position, spanning 0..10 on each axis. `key` seeds the random numbers.
pub fn initial_positions(
    init: Init,
    input: InitInput<'_>,
    dimensions: usize,
    key: u32,
    gpu: Option<&Gpu>,
    monitor: &dyn Monitor,
) -> Result<Matrix> {
    monitor.progress(Stage::Init, 0.0)?;
    let by_pca = || input.scores(dimensions);
    let positions = match init {
        Init::Random => Matrix::noise(input.rows.len(), dimensions, random::draw(key, 0)),
        Init::Pca => by_pca(),
        Init::Spectral => components::spectral_layout(input, dimensions, random::draw(key, 0), gpu, monitor)?
            .unwrap_or_else(|| {
                monitor.warn(format!(
                    "The spectral start did not converge in {} steps, so the map starts from PCA.",
                    spectral::MAX_STEPS
                ));
                by_pca()
            }),
    };
    Ok(scale_to_extent(positions, key))
}

/// Each vertex's initial position from the user's file, scaled to 0..10. The file has a row for each table
/// row, and `table_rows` is each vertex's table row.
pub fn positions_from_file(start: &FromFile<Matrix>, table_rows: &[u32], key: u32) -> Result<Matrix> {
    let name = start.name();
    // NaN fails this test too. The bound keeps the difference of two coordinates finite.
    let is_usable =
        |row: u32| start.contents.row(row as usize).iter().all(|value| value.abs() < f32::MAX / 2.0);
    if let Some(row) = table_rows.iter().filter(|&&row| !is_usable(row)).min() {
        return Err(Error::Data(format!("the start in {name} has no place for row {}", row + 1)));
    }
    Ok(scale_to_extent(start.contents.select_rows(table_rows), key))
}

/// Scales each axis to 0..`EXTENT`, and adds jitter.
fn scale_to_extent(mut positions: Matrix, key: u32) -> Matrix {
    let dimensions = positions.columns();
    let ranges: Vec<_> = (0..dimensions).map(|axis| positions.column_range(axis)).collect();
    let noise_key = random::draw(key, 1);
    positions.values_mut().par_iter_mut().enumerate().with_min_len(1 << 14).for_each(|(index, value)| {
        let (low, high) = ranges[index % dimensions];
        let noise = random::signed_unit(noise_key, index);
        // A constant axis is filled with noise instead.
        *value = if high > low {
            EXTENT * ((*value - low) / (high - low)) + JITTER * noise
        } else {
            EXTENT * (noise + 1.0) / 2.0
        };
    });
    positions
}
