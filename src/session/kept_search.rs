//! The neighbour search of the whole table, which a project saves so that it need not be repeated after opening.

use std::sync::Arc;

use super::derived::GraphCache;
use crate::project::{Document, RunConfig};
use crate::umap::neighbors::KnnResult;

#[derive(Default)]
pub struct KeptSearch {
    /// The search that came with the project, until a run finds that it does not serve.
    from_project: Option<Arc<KnnResult>>,
    /// The search of the whole table's latest graph, with the settings of that graph.
    latest: Option<(Arc<RunConfig>, Arc<KnnResult>)>,
}

impl KeptSearch {
    pub(super) fn new(from_project: Option<Arc<KnnResult>>) -> Self {
        Self { from_project, latest: None }
    }

    /// The search to offer to a run. The engine caches this session's own searches, and knows which device their
    /// GPU buffers belong to, so only the project's is offered. A fresh map must not take it: another adapter may
    /// have made it, and a fresh map must be the one that `embed` makes.
    pub(super) fn for_runs(&self) -> Option<Arc<KnnResult>> {
        self.from_project.clone()
    }

    pub fn for_saving(&self) -> Option<Arc<KnnResult>> {
        self.latest.as_ref().map(|(_, search)| search.clone()).or_else(|| self.for_runs())
    }

    /// Follows the whole table's graph, and keeps its search while a subset is on show.
    pub(super) fn update(&mut self, document: &Document, graphs: &GraphCache) {
        let config = &document.subsets[0].config;
        if let Some(outdated) = self.latest.take_if(|(built_with, _)| !built_with.gives_same_graph(config)) {
            // Freeing large lists takes longer than a frame of the window may.
            rayon::spawn(move || drop(outdated));
        }
        if let Some(Ok(graph)) = graphs.current_for(config) {
            self.from_project.take_if(|stored| !Arc::ptr_eq(stored, &graph.search));
            self.latest = Some((config.clone(), graph.search.clone()));
        }
    }
}
