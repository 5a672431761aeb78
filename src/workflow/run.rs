//! Asks the engine for a map.

use std::sync::Arc;

use crate::engine::{Engine, RunEvent, RunOutcome, RunRequest};
use crate::features::Features;
use crate::project::{Map, RunConfig};
use crate::table::Table;
use crate::umap::FitPlan;
use crate::util::error::{Error, Result};
use crate::util::progress::{Monitor, Stage};

pub struct FinishedRun {
    pub map: Map,
    pub features: Arc<Features>,
    pub outcome: Box<RunOutcome>,
}

/// The request for a fresh map of `table`, which keeps no epochs.
pub fn run_request(table: &Arc<Table>, config: &RunConfig) -> RunRequest {
    let plan =
        FitPlan { params: config.params.clone(), external: config.external.clone(), ..FitPlan::default() };
    RunRequest { table: table.clone(), recipe: config.recipe.clone(), plan, timeline: None }
}

/// Makes a fresh map and waits for it. The run's progress, notes and warnings go to `monitor`.
pub fn run_to_end(
    engine: &Engine,
    table: &Arc<Table>,
    config: &Arc<RunConfig>,
    monitor: &dyn Monitor,
) -> Result<FinishedRun> {
    monitor.progress(Stage::Device, 0.0)?;
    engine.request(run_request(table, config));
    let mut features: Option<Arc<Features>> = None;
    let mut warnings = Vec::new();
    let outcome = loop {
        match engine.wait()?.1 {
            RunEvent::Progress(stage, fraction) => monitor.progress(stage, fraction)?,
            RunEvent::Recovery(message) => monitor.warn(message),
            RunEvent::Warning(message) => {
                monitor.warn(message.clone());
                warnings.push(message);
            }
            RunEvent::Features(built) => {
                // The features come a second time if the CPU takes over from a failed GPU.
                if features.is_none() {
                    built.notes.iter().for_each(|note| monitor.warn(note.clone()));
                }
                features = Some(built);
            }
            RunEvent::Ended(outcome) => break outcome?,
        }
    };
    let features = features.ok_or_else(|| Error::Internal("a run ended without features".into()))?;
    let mut map = Map::fresh(config.clone(), &features, &outcome.fit);
    Arc::make_mut(&mut map.notes).warnings = warnings;
    Ok(FinishedRun { map, features, outcome })
}
