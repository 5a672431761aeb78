//! Where points start: the graph's spectral embedding, the data's principal components, or noise.
//!
//! Only the spectral start iterates, so only it has a GPU twin. PCA reads the matrix once, which
//! costs less than uploading it would.

mod components;
mod cpu;
mod gpu;
mod spectral;
#[cfg(test)]
mod tests;

pub use self::gpu::compile;
use super::graph::Graph;
use crate::choice::choice;
use crate::error::Result;
use crate::gpu::Gpu;
use crate::linalg::{Matrix, pca};
use crate::progress::{Monitor, Stage};
use crate::random;

const EXTENT: f32 = 10.0;
/// Parts rows that the start puts in one place.
const JITTER: f32 = 1e-4;

/// Where points start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Init {
    /// The neighbour graph's slowest modes. Falls back to `Pca`, with a warning, if they do not settle.
    Spectral,
    /// The data's leading principal components.
    Pca,
    /// Uniform noise.
    Random,
}
choice!(Init { Spectral => "spectral", Pca => "pca", Random => "random" });

/// Start positions, spanning 0..10 on each axis.
pub fn start(
    init: Init,
    data: &Matrix,
    graph: &Graph,
    dimensions: usize,
    key: u32,
    gpu: Option<&Gpu>,
    monitor: &dyn Monitor,
) -> Result<Matrix> {
    monitor.progress(Stage::Init, 0.0)?;
    let mut positions = match init {
        Init::Random => Matrix::noise(data.rows(), dimensions, random::draw(key, 0)),
        Init::Pca => pca::project(data, dimensions),
        Init::Spectral => components::lay_out(data, graph, dimensions, random::draw(key, 0), gpu, monitor)?
            .unwrap_or_else(|| {
                monitor.warn(format!(
                    "The spectral start did not settle in {} steps, so the map starts from PCA.",
                    spectral::MAX_STEPS
                ));
                pca::project(data, dimensions)
            }),
    };
    let ranges: Vec<_> = (0..dimensions).map(|axis| positions.column_range(axis)).collect();
    let noise_key = random::draw(key, 1);
    for (index, value) in positions.values_mut().iter_mut().enumerate() {
        let ((low, high), noise) = (ranges[index % dimensions], random::signed_unit(noise_key, index));
        // An axis that the data does not fill gets noise instead.
        *value = if high > low {
            EXTENT * ((*value - low) / (high - low)) + JITTER * noise
        } else {
            EXTENT * (noise + 1.0) / 2.0
        };
    }
    Ok(positions)
}
