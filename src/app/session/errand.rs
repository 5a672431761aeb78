//! What the engine does when the map on show does not need it: the graph of a kept map, a sweep's
//! thumbnail, or another seed. A run for the map cancels an errand, which is then sent again.

use std::sync::Arc;

use super::Session;
use crate::analysis::Ground;
use crate::engine::{Event, RunId};
use crate::error::Error;
use crate::progress::Stage;
use crate::project::Setup;
use crate::table::recipe::Features;

#[derive(Clone, Copy)]
enum Goal {
    Graph,
    Thumbnail,
    Rerun,
}

pub struct Errand {
    id: RunId,
    goal: Goal,
    pub setup: Arc<Setup>,
    progress: (Stage, f32),
    features: Option<Arc<Features>>,
}

impl Errand {
    pub fn status(&self) -> String {
        format!("{} {:.0}%", self.progress.0.label(), 100.0 * self.progress.1)
    }
}

impl Session {
    pub(super) fn follow_errands(&mut self) {
        let reruns = self.checker.reruns.as_ref().and_then(|reruns| reruns.wanted());
        let wishes = [
            (Goal::Graph, self.grounding.wanted()),
            (Goal::Thumbnail, self.sweep.wanted_map()),
            (Goal::Rerun, reruns),
        ];
        let wanted =
            wishes.into_iter().find_map(|(goal, setup)| Some((goal, setup?))).filter(|_| self.is_settled());
        match (wanted, &self.errand) {
            (Some((_, setup)), Some(errand)) if Arc::ptr_eq(setup, &errand.setup) => {}
            (Some((goal, setup)), _) => {
                let id = self.engine.request(self.request_for(setup, None));
                self.errand = Some(Errand {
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
    pub(super) fn hear_of_errand(&mut self, run: RunId, event: Event) {
        let Some(errand) = self.errand.as_mut().filter(|errand| errand.id == run) else { return };
        match event {
            Event::Progress(stage, fraction) => errand.progress = (stage, fraction),
            Event::Recovery(_) => {}
            Event::Features(features) => errand.features = Some(features),
            // A sweep would repeat each nine times.
            Event::Warning(_) if !matches!(errand.goal, Goal::Graph) => {}
            Event::Warning(message) if self.run.warnings.contains(&message) => {}
            Event::Warning(message) => self.run.warnings.push(message),
            Event::Ended(outcome) => {
                let Some(Errand { goal, setup, features, .. }) = self.errand.take() else { return };
                let features = features.ok_or_else(|| Error::Internal("a run ended without features".into()));
                let result = outcome.and_then(|outcome| Ok((features?, outcome.fit)));
                match (goal, &mut self.checker.reruns) {
                    (Goal::Graph, _) => {
                        self.grounding.take(setup, result.map(|(features, fit)| Ground::new(features, &fit)))
                    }
                    (Goal::Thumbnail, _) => {
                        self.sweep.take_map(setup, result, self.run.map(), &self.work.view.sight)
                    }
                    (Goal::Rerun, Some(reruns)) => reruns.take(result.map(|(_, fit)| fit.map)),
                    (Goal::Rerun, None) => {}
                }
            }
        }
    }
}
