//! The features and the graph of the level on show. A run leaves both behind. For a map that was kept or
//! came with the file, they are made when something needs them.

use std::sync::Arc;

use super::Session;
use crate::analysis::NeighborGraph;
use crate::engine::BackgroundValue;
use crate::features::Features;
use crate::project::RunConfig;
use crate::umap::external::ExternalInputs;
use crate::umap::neighbors::DistanceIndex;
use crate::umap::{Init, MetricSpec, Params};
use crate::util::error::{Error, Result};
use crate::util::same::Same;

/// A ruler, and the features that it measures.
type Measured<'a> = (&'a Arc<Features>, &'a Arc<DistanceIndex>);

#[derive(Default)]
pub struct GraphCache {
    /// What an errand is to be run with.
    wanted: Option<Arc<RunConfig>>,
    ground: Option<(Arc<RunConfig>, Result<Arc<NeighborGraph>>)>,
    features: BackgroundValue<Same<RunConfig>, Features>,
    ruler: BackgroundValue<(Same<Features>, MetricSpec), DistanceIndex>,
}

impl GraphCache {
    pub(super) fn wanted(&self) -> Option<&Arc<RunConfig>> {
        self.wanted.as_ref()
    }

    pub(super) fn take(&mut self, setup: Arc<RunConfig>, ground: Result<NeighborGraph>) {
        (self.wanted, self.ground) = (None, Some((setup, ground.map(Arc::new))));
    }

    pub fn ground(&self) -> Option<Result<&Arc<NeighborGraph>, &Error>> {
        self.ground.as_ref().map(|(_, ground)| ground.as_ref())
    }

    pub fn ruler(&self) -> Option<Result<Measured<'_>, &Error>> {
        let ready =
            self.ruler.current().and(self.ruler.last()).map(|((features, _), ruler)| (&features.0, ruler));
        self.features.error().or(self.ruler.error()).map(Err).or(ready.map(Ok))
    }
}

impl Session {
    /// Those that are at hand.
    pub fn features(&self) -> Option<&Arc<Features>> {
        let grounded = || Some(&self.grounding.ground()?.ok()?.features);
        self.run.features.as_ref().or_else(grounded).or(self.grounding.features.current())
    }

    pub(super) fn follow_ground(&mut self) {
        let (setup, table) = (self.document.setup().clone(), self.source_table.clone());
        let needs_graph = self.clusterer.resolution().is_some() || self.checks_need_graph();
        let needs_ruler = self.focus.row.is_some() || self.lens.row.is_some();
        let grounding = &mut self.grounding;
        // Giving back a large graph takes longer than a frame of the window may.
        if let Some(old) = grounding.ground.take_if(|(own, _)| !own.same_graph(&setup)) {
            rayon::spawn(move || drop(old));
        }
        grounding.wanted.take_if(|own| !needs_graph || !own.same_graph(&setup));
        if needs_graph && grounding.ground.is_none() && grounding.wanted.is_none() {
            let params = Params {
                n_epochs: Some(0),
                init: Init::Random,
                densmap: false,
                parametric: false,
                ..setup.params.clone()
            };
            grounding.wanted = Some(Arc::new(RunConfig {
                params,
                recipe: setup.recipe.clone(),
                external: ExternalInputs {
                    neighbors: setup.external.neighbors.clone(),
                    ..ExternalInputs::default()
                },
            }));
        }

        let is_supplied =
            self.run.features.is_some() || self.run.is_working() || matches!(grounding.ground(), Some(Ok(_)));
        if needs_ruler && !is_supplied {
            grounding
                .features
                .want(Same::of(&setup), &self.wake, move |setup, monitor| setup.features(&table, monitor));
        } else {
            grounding.features.keep_for(Some(&Same::of(&setup)).filter(|_| !is_supplied));
        }
        match self.features().map(|features| (Same::of(features), setup.params.metric_spec())) {
            Some(key) if needs_ruler => {
                self.grounding.ruler.want(key, &self.wake, |(features, gauge), _| {
                    DistanceIndex::new(features.matrix.clone(), *gauge)
                });
            }
            key => self.grounding.ruler.keep_for(key.as_ref()),
        }
    }
}
