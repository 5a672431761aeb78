//! A search for clusters, from the user's request to a label column. It waits for the neighbour graph.

use super::derived::{GraphCache, Inputs};
use crate::analysis::NeighborGraph;
use crate::analysis::clusters::Granularity;
use crate::engine::BackgroundValue;
use crate::project::LabelColumn;
use crate::table::Categories;
use crate::util::by_address::ByAddress;
use crate::workflow;

#[derive(Default)]
pub struct ClusterSearch {
    request: Option<ClusterRequest>,
    clusters: BackgroundValue<(ByAddress<NeighborGraph>, Granularity), LabelColumn>,
}

struct ClusterRequest {
    granularity: Granularity,
    /// The name of the label column that the clusters are to replace.
    replaces: Option<String>,
}

pub(super) struct FoundClusters {
    pub labels: LabelColumn,
    /// The index of the label column that they replace.
    pub replaces: Option<usize>,
}

impl ClusterSearch {
    /// How fine the clusters are that are being found.
    pub fn granularity(&self) -> Option<Granularity> {
        self.request.as_ref().map(|request| request.granularity)
    }

    pub(super) fn request(&mut self, granularity: Granularity, replaces: Option<String>) {
        self.request = Some(ClusterRequest { granularity, replaces });
    }

    pub(super) fn cancel(&mut self) {
        *self = Self::default();
    }

    /// Returns the clusters once, when they are found.
    pub(super) fn update(&mut self, inputs: &Inputs<'_>, graph: &GraphCache) -> Option<FoundClusters> {
        let request = self.request.as_ref()?;
        let graph = graph.current_for(inputs.config())?;
        if let Ok(graph) = graph {
            let table = inputs.tables.source().clone();
            let config = inputs.config().clone();
            self.clusters.request(
                (ByAddress::from_arc(graph), request.granularity),
                inputs.wake(),
                move |(graph, granularity), monitor| {
                    workflow::cluster(&table, &config.recipe, graph, *granularity, monitor)
                },
            );
        }
        if let Some(error) = graph.err().or(self.clusters.error()) {
            inputs.context.report_error(error.clone());
            self.cancel();
            return None;
        }
        let clusters = self.clusters.current()?;
        if let Granularity::Count(count) = request.granularity
            && clusters.colours.len() != count
        {
            inputs
                .context
                .inform(format!("The rows fall into {} clusters, not {count}.", clusters.colours.len()));
        }
        // A column that was edited in the meantime is kept, and so is one of another map's rows.
        let columns = &inputs.document.labels;
        let replaces = columns.iter().position(|old| {
            Some(&old.name) == request.replaces.as_ref()
                && old.clustering.is_some()
                && cover_same_rows(old, clusters)
        });
        let labels = match replaces.map(|index| &columns[index]) {
            Some(old) => LabelColumn { name: old.name.clone(), ..clusters.with_user_names_of(old) },
            None => {
                let name = inputs.tables.labelled().unused_column_name(&clusters.name);
                LabelColumn { name, ..LabelColumn::clone(clusters) }
            }
        };
        self.cancel();
        Some(FoundClusters { labels, replaces })
    }
}

fn cover_same_rows(first: &LabelColumn, second: &LabelColumn) -> bool {
    let mut codes = first.categories.codes.iter().zip(&second.categories.codes);
    codes.all(|(&first, &second)| (first == Categories::MISSING) == (second == Categories::MISSING))
}
