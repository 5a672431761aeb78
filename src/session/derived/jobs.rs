//! The runs that the engine makes while the map on show does not need it. A run for that map cancels the job under
//! way, which is then requested again.

use std::sync::Arc;

use super::Inputs;
use crate::engine::{RunEvent, RunId};
use crate::features::Features;
use crate::project::RunConfig;
use crate::session::runner::reusable_request;
use crate::umap::Fit;
use crate::util::error::{Error, Result};
use crate::util::progress::Stage;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum JobKind {
    /// The neighbour graph of a map that was stored, or came with its file.
    Graph,
    /// One of a sweep's maps.
    SweepCell,
    /// The map on show with another seed.
    Rerun,
}

pub(super) struct JobOutput {
    pub features: Arc<Features>,
    pub fit: Fit,
}

pub(super) enum JobEvent {
    Warning(String),
    Ended(JobKind, Arc<RunConfig>, Result<Box<JobOutput>>),
}

struct Job {
    id: RunId,
    /// The runner's generation when the job was requested. A later one means that the job was cancelled.
    generation: u64,
    kind: JobKind,
    config: Arc<RunConfig>,
    stage: Stage,
    fraction: f32,
    features: Option<Arc<Features>>,
}

#[derive(Default)]
pub struct Jobs {
    current: Option<Job>,
}

impl Jobs {
    /// The stage and the progress of the job under way, in words.
    pub fn status(&self) -> Option<String> {
        self.current.as_ref().map(|job| format!("{} {:.0}%", job.stage.label(), 100.0 * job.fraction))
    }

    /// The status of the job under way, if that is making the map of `config`.
    pub fn status_of(&self, config: &RunConfig) -> Option<String> {
        self.status().filter(|_| self.current.as_ref().is_some_and(|job| job.config.gives_same_map(config)))
    }

    pub(super) fn update(&mut self, inputs: &Inputs<'_>, wanted: Option<(JobKind, &Arc<RunConfig>)>) {
        let generation = inputs.runner.generation();
        self.current.take_if(|job| job.generation != generation);
        let engine = &inputs.context.engine;
        let Some((kind, config)) = wanted.filter(|_| inputs.runner.is_settled()) else {
            if self.current.take().is_some() {
                engine.stop();
            }
            return;
        };
        if self.current.as_ref().is_some_and(|job| job.kind == kind && job.config.gives_same_map(config)) {
            return;
        }
        let mut request = reusable_request(inputs.tables.source(), config);
        // The user may adopt a sweep's map, which then counts as a fresh one.
        request.plan.stored_search =
            inputs.runner.kept_search.for_runs().filter(|_| kind != JobKind::SweepCell);
        self.current = Some(Job {
            id: engine.request(request),
            generation,
            kind,
            config: config.clone(),
            stage: Stage::Features,
            fraction: 0.0,
            features: None,
        });
    }

    /// The events of cancelled runs are dropped.
    pub(super) fn handle_event(&mut self, run_id: RunId, event: RunEvent) -> Option<JobEvent> {
        let job = self.current.as_mut().filter(|job| job.id == run_id)?;
        match event {
            RunEvent::Progress(stage, fraction) => (job.stage, job.fraction) = (stage, fraction),
            RunEvent::Features(features) => job.features = Some(features),
            RunEvent::Warning(warning) if job.kind == JobKind::Graph => {
                return Some(JobEvent::Warning(warning));
            }
            // A sweep would repeat each warning nine times.
            RunEvent::Warning(_) | RunEvent::Recovery(_) => {}
            RunEvent::Ended(outcome) => {
                let Job { kind, config, features, .. } = self.current.take()?;
                let result = outcome.and_then(|outcome| {
                    let features =
                        features.ok_or_else(|| Error::Internal("a run ended without features".into()))?;
                    Ok(Box::new(JobOutput { features, fit: outcome.fit }))
                });
                return Some(JobEvent::Ended(kind, config, result));
            }
        }
        None
    }
}
