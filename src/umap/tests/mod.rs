//! Whole fits.

mod continuity;
mod hard_inputs;
mod kinds;

use super::external::ExternalInputs;
use super::*;
use crate::gpu::Gpu;
use crate::linalg::{Matrix, squared_distance};
use crate::testing::{self, StopEvery};
use crate::util::error::Result;
use crate::util::progress::Warnings;

fn fit_with(
    data: &Matrix,
    params: &Params,
    given: ExternalInputs,
    gpu: Option<&Gpu>,
) -> Result<(Fit, Vec<String>)> {
    let (plan, warnings) =
        (FitPlan { params: params.clone(), external: given, ..FitPlan::default() }, Warnings::default());
    let fit = Pipeline::new(data, gpu.cloned()).fit(&plan, &mut StopEvery::new(usize::MAX), &warnings)?;
    Ok((fit, warnings.take()))
}

fn brief() -> Params {
    Params { n_epochs: Some(30), ..Params::default() }
}
