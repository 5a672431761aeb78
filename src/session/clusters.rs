//! A search for clusters, from the user's request to a label column. It waits for the neighbour graph.

use super::derived::{GraphCache, Inputs};
use crate::analysis::NeighborGraph;
use crate::engine::BackgroundValue;
use crate::project::{LabelColumn, MAX_LABELS};
use crate::table::Categories;
use crate::util::by_address::ByAddress;
use crate::util::text::format_count;
use crate::workflow::{self, Clusters};

#[derive(Default)]
pub struct ClusterSearch {
    request: Option<ClusterRequest>,
    clusters: BackgroundValue<(ByAddress<NeighborGraph>, f64), Clusters>,
}

struct ClusterRequest {
    resolution: f64,
    /// The name of the label column that the clusters are to replace.
    replaces: Option<String>,
}

pub(super) struct FoundClusters {
    pub labels: LabelColumn,
    /// The index of the label column that they replace.
    pub replaces: Option<usize>,
}

impl ClusterSearch {
    /// The resolution of the clusters that are being found.
    pub fn resolution(&self) -> Option<f64> {
        self.request.as_ref().map(|request| request.resolution)
    }

    pub(super) fn request(&mut self, resolution: f64, replaces: Option<String>) {
        self.request = Some(ClusterRequest { resolution, replaces });
    }

    pub(super) fn cancel(&mut self) {
        *self = Self::default();
    }

    /// Returns the clusters once, when they are found.
    pub(super) fn update(&mut self, inputs: &Inputs<'_>, graph: &GraphCache) -> Option<FoundClusters> {
        let request = self.request.as_ref()?;
        let graph = graph.current_for(inputs.config())?;
        let table = inputs.tables.labelled();
        if let Ok(graph) = graph {
            let rows = table.rows;
            self.clusters.request(
                (ByAddress::from_arc(graph), request.resolution),
                inputs.wake(),
                move |(graph, resolution), monitor| workflow::cluster(graph, *resolution, rows, monitor),
            );
        }
        if let Some(error) = graph.err().or(self.clusters.error()) {
            inputs.context.report_error(error.clone());
            self.cancel();
            return None;
        }
        let Clusters { labels, count } = &**self.clusters.current()?;
        if *count > MAX_LABELS {
            let message = format!(
                "Of {} clusters, the largest {} were labelled.",
                format_count(*count),
                format_count(MAX_LABELS)
            );
            inputs.context.inform(message);
        }
        // A column that was edited in the meantime is kept, and so is one of another map's rows.
        let columns = &inputs.document.labels;
        let replaces = columns.iter().position(|old| {
            Some(&old.name) == request.replaces.as_ref()
                && old.resolution.is_some()
                && cover_same_rows(old, labels)
        });
        let name = replaces
            .map_or_else(|| table.unused_column_name(&labels.name), |index| columns[index].name.clone());
        let found = FoundClusters { labels: LabelColumn { name, ..labels.clone() }, replaces };
        self.cancel();
        Some(found)
    }
}

/// Whether two columns of clusters are of the same rows. One that was cut off at `MAX_LABELS` lacks some of its rows.
fn cover_same_rows(first: &LabelColumn, second: &LabelColumn) -> bool {
    let may_have_row =
        |column: &LabelColumn, code: u32| code != Categories::MISSING || column.colours.len() == MAX_LABELS;
    first.categories.codes.iter().zip(&second.categories.codes).all(|(&first_code, &second_code)| {
        let are_both_missing = first_code == Categories::MISSING && second_code == Categories::MISSING;
        are_both_missing || (may_have_row(first, first_code) && may_have_row(second, second_code))
    })
}
