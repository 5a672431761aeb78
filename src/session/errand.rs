//! What the engine does when the map on show does not need it: the graph of a kept map, a sweep's
//! thumbnail, or another seed. A run for the map cancels an errand, which is then sent again.

use std::sync::Arc;

use super::Session;
use crate::analysis::NeighborGraph;
use crate::engine::{RunEvent, RunId};
use crate::features::Features;
use crate::project::RunConfig;
use crate::util::error::Error;
use crate::util::progress::Stage;

#[derive(Clone, Copy)]
enum JobKind {
    Graph,
    Thumbnail,
    Rerun,
}

pub struct Job {
    id: RunId,
    goal: JobKind,
    pub setup: Arc<RunConfig>,
    progress: (Stage, f32),
    features: Option<Arc<Features>>,
}

impl Job {
    pub fn status(&self) -> String {
        format!("{} {:.0}%", self.progress.0.label(), 100.0 * self.progress.1)
    }
}

impl Session {
    pub(super) fn follow_errands(&mut self) {
        let reruns = self.checker.reruns.as_ref().and_then(|reruns| reruns.wanted());
        let wishes = [
            (JobKind::Graph, self.grounding.wanted()),
            (JobKind::Thumbnail, self.sweep.wanted_map()),
            (JobKind::Rerun, reruns),
        ];
        let wanted =
            wishes.into_iter().find_map(|(goal, setup)| Some((goal, setup?))).filter(|_| self.is_settled());
        match (wanted, &self.errand) {
            (Some((_, setup)), Some(errand)) if Arc::ptr_eq(setup, &errand.setup) => {}
            (Some((goal, setup)), _) => {
                let id = self.engine.request(self.request_for(setup, None));
                self.errand = Some(Job {
                    id,
                    goal,
                    setup: setup.clone(),
                    progress: (Stage::Features, 0.0),
                    features: None,
                });
            }
            (None, Some(_)) => {
                self.engine.stop();
                self.errand = None;
            }
            (None, None) => {}
        }
    }

    /// Events of any other run are dropped.
    pub(super) fn hear_of_errand(&mut self, run: RunId, event: RunEvent) {
        let Some(errand) = self.errand.as_mut().filter(|errand| errand.id == run) else { return };
        match event {
            RunEvent::Progress(stage, fraction) => errand.progress = (stage, fraction),
            RunEvent::Recovery(_) => {}
            RunEvent::Features(features) => errand.features = Some(features),
            // A sweep would repeat each nine times.
            RunEvent::Warning(_) if !matches!(errand.goal, JobKind::Graph) => {}
            RunEvent::Warning(message) if self.run.warnings.contains(&message) => {}
            RunEvent::Warning(message) => self.run.warnings.push(message),
            RunEvent::Ended(outcome) => {
                let Some(Job { goal, setup, features, .. }) = self.errand.take() else { return };
                let features = features.ok_or_else(|| Error::Internal("a run ended without features".into()));
                let result = outcome.and_then(|outcome| Ok((features?, outcome.fit)));
                match (goal, &mut self.checker.reruns) {
                    (JobKind::Graph, _) => self
                        .grounding
                        .take(setup, result.map(|(features, fit)| NeighborGraph::new(features, &fit))),
                    (JobKind::Thumbnail, _) => {
                        self.sweep.take_map(setup, result, self.run.map(), &self.document.view.sight)
                    }
                    (JobKind::Rerun, Some(reruns)) => reruns.take(result.map(|(_, fit)| fit.map)),
                    (JobKind::Rerun, None) => {}
                }
            }
        }
    }
}
