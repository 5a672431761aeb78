//! Where points start: the graph's spectral embedding, the data's principal components, or noise.
//!
//! Only the spectral start iterates, so only it has a GPU twin. PCA reads the matrix once, which
//! costs less than uploading it would.

mod components;
mod cpu;
mod gpu;
mod placing;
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

const EXTENT: f32 = 10.0;
/// Parts rows that the start puts in one place.
const JITTER: f32 = 1e-4;

/// Where points start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Init {
    /// The neighbour graph's slowest modes. Falls back to `Pca`, with a warning, if they do not settle.
    Spectral,
    /// The data's leading principal components.
    Pca,
    /// Uniform noise.
    Random,
}

/// What a start is made from.
#[derive(Clone, Copy)]
pub struct InitInput<'a> {
    pub data: &'a Matrix,
    /// Each vertex's row of `data`.
    pub rows: &'a [u32],
    pub graph: &'a Graph,
    /// Weaker edges are passed over.
    pub least_weight: f32,
}

/// Start positions by vertex, spanning 0..10 on each axis.
pub fn start(
    init: Init,
    ground: InitInput<'_>,
    dimensions: usize,
    key: u32,
    gpu: Option<&Gpu>,
    monitor: &dyn Monitor,
) -> Result<Matrix> {
    monitor.progress(Stage::Init, 0.0)?;
    let by_pca = || pca::project(ground.data, dimensions).select_rows(ground.rows);
    let positions = match init {
        Init::Random => Matrix::noise(ground.rows.len(), dimensions, random::draw(key, 0)),
        Init::Pca => by_pca(),
        Init::Spectral => components::lay_out(ground, dimensions, random::draw(key, 0), gpu, monitor)?
            .unwrap_or_else(|| {
                monitor.warn(format!(
                    "The spectral start did not settle in {} steps, so the map starts from PCA.",
                    spectral::MAX_STEPS
                ));
                by_pca()
            }),
    };
    Ok(scaled(positions, key))
}

/// A start that the user gave by table row, scaled as any other.
pub fn given(start: &FromFile<Matrix>, table_rows: &[u32], key: u32) -> Result<Matrix> {
    let name = start.name();
    match table_rows
        .iter()
        .filter(|&&row| !start.contents.row(row as usize).iter().all(|value| value.abs() < f32::MAX / 2.0))
        .min()
    {
        Some(row) => Err(Error::Data(format!("the start in {name} has no place for row {}", row + 1))),
        None => Ok(scaled(start.contents.select_rows(table_rows), key)),
    }
}

fn scaled(mut positions: Matrix, key: u32) -> Matrix {
    let dimensions = positions.columns();
    let ranges: Vec<_> = (0..dimensions).map(|axis| positions.column_range(axis)).collect();
    let noise_key = random::draw(key, 1);
    positions.values_mut().par_iter_mut().enumerate().with_min_len(1 << 14).for_each(|(index, value)| {
        let ((low, high), noise) = (ranges[index % dimensions], random::signed_unit(noise_key, index));
        // An axis that the data does not fill gets noise instead.
        *value = if high > low {
            EXTENT * ((*value - low) / (high - low)) + JITTER * noise
        } else {
            EXTENT * (noise + 1.0) / 2.0
        };
    });
    positions
}
