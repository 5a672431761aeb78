//! The library's public entry points, which run UMAP on a matrix.

use std::ops::ControlFlow;

use crate::gpu::{Backend, ComputeDevice};
use crate::linalg::Matrix;
use crate::umap::layout::{EpochCallback, LayoutProblem, NoStops};
use crate::umap::{FitPlan, Params, Pipeline};
use crate::util::error::{Error, Result};
use crate::util::progress::{Monitor, Warnings};

/// A finished map.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Embedding {
    /// The positions: one row for each row of the data, and `n_components` columns.
    pub map: Matrix,
    /// Sentences for the user about anything that was not done as asked.
    pub warnings: Vec<String>,
}

/// The map after some number of epochs, as [`embed_with`] reports it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Epoch<'a> {
    /// How many epochs are done: 0 for the start, `total` for the result.
    pub done: usize,
    /// How many epochs the run has.
    pub total: usize,
    /// The positions after `done` epochs.
    pub map: &'a Matrix,
}

/// Runs UMAP on the rows of `data`.
///
/// # Errors
/// If a parameter is out of range, `data` has fewer than 3 rows or a value that is not finite, or
/// the map would not fit in memory. If the GPU fails, the work starts again with smaller buffers or on
/// the CPU, with a warning; only [`Backend::Gpu`] then ends in an error.
pub fn embed(data: &Matrix, params: &Params, backend: Backend) -> Result<Embedding, Error> {
    fit(data, params, backend, &mut NoStops)
}

/// Runs UMAP as [`embed`] does, and calls `on_epoch` with the initial positions and after every epoch.
/// The callback does not change the result.
///
/// # Errors
/// The errors of [`embed`], and [`Error::Cancelled`] if `on_epoch` returns [`ControlFlow::Break`].
pub fn embed_with(
    data: &Matrix,
    params: &Params,
    backend: Backend,
    on_epoch: impl FnMut(Epoch<'_>) -> ControlFlow<()>,
) -> Result<Embedding, Error> {
    fit(data, params, backend, &mut ClosureCallback(on_epoch))
}

fn fit(
    data: &Matrix,
    params: &Params,
    backend: Backend,
    callback: &mut dyn EpochCallback,
) -> Result<Embedding> {
    params.validate()?;
    let plan = FitPlan { params: params.clone(), ..FitPlan::default() };
    let warnings = Warnings::default();
    let fit = ComputeDevice::open(backend.into()).run(
        |message| warnings.warn(message),
        |gpu| Pipeline::new(data, gpu.cloned()).fit(&plan, callback, &warnings),
    )?;
    Ok(Embedding { map: fit.map, warnings: warnings.take() })
}

/// Passes the layout's positions to the caller's closure after every epoch.
struct ClosureCallback<F>(F);

impl<F: FnMut(Epoch<'_>) -> ControlFlow<()>> EpochCallback for ClosureCallback<F> {
    fn next_stop(&self, done: usize) -> usize {
        done + 1
    }

    fn on_epoch(&mut self, problem: &LayoutProblem<'_>, done: usize, map: &Matrix) -> Result<()> {
        (self.0)(Epoch { done, total: problem.epochs, map }).continue_value().ok_or(Error::Cancelled)
    }
}
