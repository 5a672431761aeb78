//! The index that measures distances between rows, for the clicked row's neighbours and for the lens.

use std::sync::Arc;

use super::{GraphCache, Inputs};
use crate::engine::BackgroundValue;
use crate::features::Features;
use crate::project::RunConfig;
use crate::umap::MetricSpec;
use crate::umap::neighbors::DistanceIndex;
use crate::util::by_address::ByAddress;
use crate::util::error::{Error, Result};

/// A distance index, with the features whose rows it measures.
#[derive(Clone, PartialEq)]
pub(super) struct IndexedFeatures {
    pub features: ByAddress<Features>,
    pub index: ByAddress<DistanceIndex>,
}

impl IndexedFeatures {
    pub fn matrix_row(&self, table_row: usize) -> Result<usize> {
        self.features
            .rows
            .matrix_row(table_row)
            .ok_or_else(|| Error::Data("this row is not part of the map".into()))
    }
}

#[derive(Default)]
pub struct Distances {
    /// The features, where neither the run nor the graph has them.
    features: BackgroundValue<ByAddress<RunConfig>, Features>,
    index: BackgroundValue<(ByAddress<Features>, MetricSpec), DistanceIndex>,
}

impl Distances {
    /// The feature matrix, if a run or background work has built it.
    pub(super) fn features(&self, inputs: &Inputs<'_>, graph: &GraphCache) -> Option<Arc<Features>> {
        let of_graph = graph.graph().map(|graph| &graph.features);
        inputs.runner.run().features.as_ref().or(of_graph).or(self.features.current()).cloned()
    }

    pub(super) fn current(&self) -> Option<IndexedFeatures> {
        let ((features, _), index) = self.index.last().filter(|_| !self.index.is_running())?;
        Some(IndexedFeatures { features: features.clone(), index: ByAddress::from_arc(index) })
            .filter(|_| self.error().is_none())
    }

    /// Whether the index is yet to be built.
    pub fn is_pending(&self) -> bool {
        self.current().is_none() && self.error().is_none()
    }

    pub(super) fn error(&self) -> Option<&Error> {
        self.features.error().or(self.index.error())
    }

    pub(super) fn update(&mut self, inputs: &Inputs<'_>, graph: &GraphCache) {
        let is_needed = inputs.view.focused_row.is_some() || inputs.view.lens_row.is_some();
        let config = ByAddress::from_arc(inputs.config());
        let run = inputs.runner.run();
        if run.features.is_some() || run.is_working() || graph.graph().is_some() {
            self.features.release_except(None);
        } else if is_needed {
            let table = inputs.tables.source().clone();
            self.features.request(config.clone(), inputs.wake(), move |config, monitor| {
                config.build_features(&table, monitor)
            });
        } else {
            self.features.release_except(Some(&config));
        }

        match self.features(inputs, graph).map(|features| (ByAddress(features), config.params.metric_spec()))
        {
            Some(key) if is_needed => {
                self.index.request(key, inputs.wake(), |(features, metric), _| {
                    DistanceIndex::new(features.matrix.clone(), *metric)
                });
            }
            key => self.index.release_except(key.as_ref()),
        }
    }
}
