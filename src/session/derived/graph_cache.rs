//! The neighbour graph of the subset on show. A run leaves it behind. For a map that was stored or came with its
//! file, a job builds it when something needs it.

use std::sync::Arc;

use super::Inputs;
use super::jobs::JobOutput;
use super::row_scores::RowScores;
use crate::analysis::NeighborGraph;
use crate::analysis::reliability::PointScore;
use crate::features::Features;
use crate::linalg::Matrix;
use crate::project::RunConfig;
use crate::umap::external::ExternalInputs;
use crate::umap::{Fit, Init, Params};
use crate::util::by_address::ByAddress;
use crate::util::choice::Choice;
use crate::util::error::{Error, Result};

/// A finished map with the graph that it is checked against.
#[derive(Clone, PartialEq)]
pub(super) struct MapWithGraph {
    pub graph: ByAddress<NeighborGraph>,
    pub positions: ByAddress<Matrix>,
}

#[derive(Default)]
pub struct GraphCache {
    /// The graph, with the settings that it was built with.
    built: Option<(Arc<RunConfig>, Result<Arc<NeighborGraph>>)>,
    /// The settings of the pending graph-only job.
    wanted_run: Option<Arc<RunConfig>>,
}

impl GraphCache {
    /// The graph, or the reason why it could not be built. `None` until it has been tried.
    pub fn current(&self) -> Option<Result<&Arc<NeighborGraph>, &Error>> {
        self.built.as_ref().map(|(_, graph)| graph.as_ref())
    }

    /// Like `current`, for a caller that runs before `update` has dropped an outdated graph.
    pub(in crate::session) fn current_for(
        &self,
        config: &RunConfig,
    ) -> Option<Result<&Arc<NeighborGraph>, &Error>> {
        self.current().filter(|_| {
            self.built.as_ref().is_some_and(|(built_with, _)| built_with.gives_same_graph(config))
        })
    }

    pub(super) fn graph(&self) -> Option<&Arc<NeighborGraph>> {
        self.current()?.ok()
    }

    /// The graph and the settled map, if there are both and they have the same rows.
    pub(super) fn with_settled_map(&self, inputs: &Inputs<'_>) -> Option<MapWithGraph> {
        let graph = self.graph()?;
        let map = inputs.runner.settled_map().filter(|map| map.rows == graph.features.rows)?;
        Some(MapWithGraph { graph: ByAddress::from_arc(graph), positions: ByAddress(map.positions) })
    }

    pub(super) fn wanted_run(&self) -> Option<&Arc<RunConfig>> {
        self.wanted_run.as_ref()
    }

    pub(in crate::session) fn keep_from_run(
        &mut self,
        config: Arc<RunConfig>,
        features: Arc<Features>,
        fit: &Fit,
    ) {
        self.wanted_run = None;
        self.built = Some((config, Ok(Arc::new(NeighborGraph::new(features, fit)))));
    }

    pub(super) fn keep_from_job(&mut self, config: Arc<RunConfig>, result: Result<Box<JobOutput>>) {
        self.wanted_run = None;
        self.built = Some((config, result.map(|job| Arc::new(NeighborGraph::new(job.features, &job.fit)))));
    }

    pub(super) fn update(&mut self, inputs: &Inputs<'_>, clusters_need_graph: bool) {
        let config = inputs.config();
        if let Some(outdated) = self.built.take_if(|(built_with, _)| !built_with.gives_same_graph(config)) {
            // Freeing a large graph takes longer than a frame of the window may.
            rayon::spawn(move || drop(outdated));
        }
        let is_needed = clusters_need_graph
            || RowScores::needs_graph(inputs)
            || inputs.view.shows_checks
            || inputs.document.view.shows_tears
            || PointScore::ALL.iter().any(|&score| inputs.uses_score(score));
        self.wanted_run.take_if(|wanted| !is_needed || !wanted.gives_same_graph(config));
        if is_needed && self.built.is_none() && self.wanted_run.is_none() {
            self.wanted_run = Some(Arc::new(graph_only(config)));
        }
    }
}

/// The cheapest run that builds the graph of `config`.
fn graph_only(config: &RunConfig) -> RunConfig {
    RunConfig {
        params: Params {
            n_epochs: Some(0),
            init: Init::Random,
            densmap: false,
            parametric: false,
            ..config.params.clone()
        },
        recipe: config.recipe.clone(),
        external: ExternalInputs {
            neighbors: config.external.neighbors.clone(),
            ..ExternalInputs::default()
        },
    }
}
