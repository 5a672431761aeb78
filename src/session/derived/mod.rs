//! The values that are computed from a document, in the background, and only while something shows them.
//!
//! Each is a struct with an `update` method, whose arguments are `Inputs` and the other derived values that it reads.
//! The two methods of `Derived` call them in that order.

mod checks;
mod colours;
mod compared_map;
mod distances;
mod explanation;
mod graph_cache;
mod jobs;
mod lens;
mod map_scores;
mod nearest;
mod point_scores;
mod query_results;
mod reruns;
mod sweep;
mod target_status;

use std::sync::Arc;

pub use self::checks::{AttributionScope, Attributions};
pub use self::graph_cache::GraphCache;
use self::jobs::{JobEvent, JobKind};
pub use self::query_results::Distributions;
pub use self::reruns::RERUN_COUNT;
pub use self::sweep::{Sweep, SweepGrid};
use super::{Context, Runner, Tables, TransientView};
use crate::analysis::reliability::PointScore;
use crate::engine::{RunEvent, RunId, WakeCallback};
use crate::project::{Document, RunConfig};

/// The parts of a session that derived values are computed from.
pub(super) struct Inputs<'a> {
    pub document: &'a Document,
    pub tables: &'a Tables,
    pub view: &'a TransientView,
    pub runner: &'a Runner,
    pub context: &'a Context,
}

impl<'a> Inputs<'a> {
    pub fn new(
        document: &'a Document,
        tables: &'a Tables,
        view: &'a TransientView,
        runner: &'a Runner,
        context: &'a Context,
    ) -> Self {
        Self { document, tables, view, runner, context }
    }

    /// The settings of the subset on show.
    pub fn config(&self) -> &'a Arc<RunConfig> {
        self.document.config()
    }

    pub fn wake(&self) -> &'a WakeCallback {
        &self.context.wake
    }

    /// Whether the map is coloured, named or filtered by this score.
    fn uses_score(&self, score: PointScore) -> bool {
        self.document.fields().any(|field| field == score.field())
    }
}

pub struct Derived {
    pub neighbor_graph: GraphCache,
    pub distances: distances::Distances,
    pub sweep: Sweep,
    pub reruns: reruns::Reruns,
    pub point_scores: point_scores::PointScores,
    pub map_scores: map_scores::MapScoreCache,
    pub jobs: jobs::Jobs,
    pub query: query_results::QueryResults,
    pub explanation: explanation::SelectionExplanation,
    pub checks: checks::Checks,
    pub compared_map: compared_map::ComparedMap,
    pub colours: colours::Colours,
    pub nearest: nearest::NearestRows,
    pub lens: lens::Lens,
    pub target_status: target_status::TargetStatus,
}

impl Derived {
    pub(super) fn new(table_rows: usize) -> Self {
        Self {
            neighbor_graph: Default::default(),
            distances: Default::default(),
            sweep: Default::default(),
            reruns: Default::default(),
            point_scores: Default::default(),
            map_scores: Default::default(),
            jobs: Default::default(),
            query: query_results::QueryResults::new(table_rows),
            explanation: Default::default(),
            checks: Default::default(),
            compared_map: Default::default(),
            colours: Default::default(),
            nearest: Default::default(),
            lens: Default::default(),
            target_status: Default::default(),
        }
    }

    /// Updates the values that depend on the features and the maps, and on no label or score column.
    pub(super) fn update_scores(&mut self, inputs: &Inputs<'_>, clusters_need_graph: bool) {
        self.neighbor_graph.update(inputs, clusters_need_graph);
        self.distances.update(inputs, &self.neighbor_graph);
        self.sweep.update(inputs);
        self.reruns.update(inputs, &self.neighbor_graph);
        self.point_scores.update(inputs, &self.neighbor_graph, &self.reruns);
        self.map_scores.update(inputs, self.distances.features(inputs, &self.neighbor_graph), &self.sweep);
        let wanted_runs = [
            (JobKind::Graph, self.neighbor_graph.wanted_run()),
            (JobKind::SweepCell, self.sweep.wanted_run(inputs)),
            (JobKind::Rerun, self.reruns.wanted_run()),
        ];
        self.jobs.update(inputs, wanted_runs.into_iter().find_map(|(kind, config)| Some((kind, config?))));
    }

    /// Updates the values that may read any column, scores included.
    pub(super) fn update_display(&mut self, inputs: &Inputs<'_>) {
        self.query.update(inputs);
        self.explanation.update(inputs, self.query.selection());
        self.checks.update(inputs, &self.neighbor_graph, self.query.selection(), &self.explanation);
        self.compared_map.update(inputs);
        self.colours.update(inputs, &self.compared_map);
        self.nearest.update(inputs, &self.distances);
        self.lens.update(inputs, &self.distances);
        self.target_status.update(inputs);
    }

    /// Hands a job's result to the value that asked for it. Returns a warning that concerns the map on show.
    pub(super) fn handle_job_event(
        &mut self,
        inputs: &Inputs<'_>,
        run_id: RunId,
        event: RunEvent,
    ) -> Option<String> {
        match self.jobs.handle_event(run_id, event)? {
            JobEvent::Warning(warning) => return Some(warning),
            JobEvent::Ended(JobKind::Graph, config, result) => {
                self.neighbor_graph.keep_from_job(config, result)
            }
            JobEvent::Ended(JobKind::SweepCell, config, result) => {
                self.sweep.keep_from_job(inputs, config, result)
            }
            JobEvent::Ended(JobKind::Rerun, config, result) => self.reruns.keep_from_job(&config, result),
        }
        None
    }

    #[cfg(test)]
    pub(super) fn is_working(&self) -> bool {
        self.query.is_working()
            || self.colours.is_working()
            || self.explanation.is_working()
            || self.jobs.status().is_some()
    }
}
