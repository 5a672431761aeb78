//! The map on show, made again with other seeds. The instability score compares these maps.

use std::sync::Arc;

use super::jobs::JobOutput;
use super::{GraphCache, Inputs};
use crate::analysis::reliability::PointScore;
use crate::linalg::Matrix;
use crate::project::{MapOrigin, RunConfig};
use crate::umap::Params;
use crate::util::error::{Error, Result};

/// How many other seeds judge stability.
pub const RERUN_COUNT: usize = 4;

#[derive(Default)]
pub struct Reruns {
    /// The settings of the map that is being repeated.
    config: Option<Arc<RunConfig>>,
    maps: Vec<Arc<Matrix>>,
    wanted_run: Option<Arc<RunConfig>>,
    error: Option<Error>,
}

impl Reruns {
    /// The maps that have been made so far, up to `RERUN_COUNT`.
    pub fn maps(&self) -> &[Arc<Matrix>] {
        &self.maps
    }

    pub(in crate::session) fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    pub(super) fn wanted_run(&self) -> Option<&Arc<RunConfig>> {
        self.wanted_run.as_ref()
    }

    pub(super) fn keep_from_job(&mut self, config: &RunConfig, result: Result<Box<JobOutput>>) {
        if self.wanted_run.take_if(|wanted| wanted.gives_same_map(config)).is_none() {
            return;
        }
        match result {
            Ok(job) => self.maps.push(Arc::new(job.fit.map)),
            Err(error) => self.error = Some(error),
        }
    }

    pub(super) fn update(&mut self, inputs: &Inputs<'_>, graph: &GraphCache) {
        let config = inputs.config();
        let is_needed =
            inputs.uses_score(PointScore::Instability) && graph.with_settled_map(inputs).is_some();
        let is_outdated = self.config.as_ref().is_none_or(|repeated| !repeated.gives_same_map(config));
        // A failure is forgotten once nothing shows it, so that asking again tries again.
        if is_outdated || (self.error.is_some() && !is_needed) {
            *self = Self { config: Some(config.clone()), ..Self::default() };
        }
        if !is_needed {
            self.wanted_run = None;
        } else if inputs.runner.settled_map().is_some_and(|map| matches!(map.origin, MapOrigin::File(_))) {
            let reason = "a map that came with its file cannot be made again with other seeds; press Restart";
            *self = Self {
                config: Some(config.clone()),
                error: Some(Error::Data(reason.into())),
                ..Self::default()
            };
        } else if self.wanted_run.is_none() && self.error.is_none() && self.maps.len() < RERUN_COUNT {
            let seed = config.params.seed.wrapping_add(self.maps.len() as u64 + 1);
            self.wanted_run = Some(Arc::new(config.with_params(Params { seed, ..config.params.clone() })));
        }
    }
}
