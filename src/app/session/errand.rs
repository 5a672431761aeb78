//! What the engine does when the map on show does not need it: a graph to cluster, or a sweep's
//! thumbnail. A run for the map cancels an errand, which is then sent again.

use std::sync::Arc;

use super::Session;
use crate::engine::{Event, RunId};
use crate::error::Error;
use crate::progress::Stage;
use crate::project::Setup;
use crate::table::recipe::Features;

pub struct Errand {
    id: RunId,
    pub setup: Arc<Setup>,
    pub progress: (Stage, f32),
    features: Option<Arc<Features>>,
}

impl Session {
    pub(super) fn follow_errands(&mut self) {
        let wanted = self.clusterer.wanted_graph().or(self.sweep.wanted_map()).filter(|_| self.is_settled());
        match (wanted, &self.errand) {
            (Some(setup), Some(errand)) if Arc::ptr_eq(setup, &errand.setup) => {}
            (Some(setup), _) => {
                let id = self.engine.request(self.request_for(setup, None));
                self.errand = Some(Errand {
                    id,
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
            Event::Features(features) => errand.features = Some(features),
            // They are about the data or the device, and the map on show has told of them.
            Event::Warning(_) => {}
            Event::Ended(outcome) => {
                let Some(Errand { setup, features, .. }) = self.errand.take() else { return };
                let features = features.ok_or_else(|| Error::Internal("a run ended without features".into()));
                let result = outcome.and_then(|outcome| Ok((features?, outcome.fit)));
                if self.clusterer.wanted_graph().is_some_and(|wanted| Arc::ptr_eq(wanted, &setup)) {
                    self.clusterer.take_graph(result);
                } else {
                    self.sweep.take_map(setup, result, self.run.map());
                }
            }
        }
    }
}
