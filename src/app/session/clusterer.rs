//! From a wish for clusters to a label column: the engine gives the graph, and a task clusters it.

use std::sync::Arc;

use super::Session;
use super::undoing::Change;
use crate::analysis::leiden;
use crate::app::notices::Notices;
use crate::engine::{Background, Same};
use crate::error::Result;
use crate::project::{LabelColumn, MAX_LABELS, Setup};
use crate::table::Categories;
use crate::table::recipe::Features;
use crate::text::grouped;
use crate::umap::{Fit, Init, Params};

type Graph = (Arc<Features>, Fit);

#[derive(Default)]
pub struct Clusterer {
    wish: Option<Wish>,
    graph: Option<Result<Arc<Graph>>>,
    /// Each table row's cluster.
    clusters: Background<(Same<Graph>, f64), Vec<u32>>,
}

struct Wish {
    resolution: f64,
    /// The name of the column that it takes the place of.
    replaces: Option<String>,
    /// The level's, with no layout.
    setup: Arc<Setup>,
}

impl Clusterer {
    /// That of the clusters being found.
    pub fn resolution(&self) -> Option<f64> {
        self.wish.as_ref().map(|wish| wish.resolution)
    }

    pub fn cancel(&mut self) {
        *self = Self::default();
    }

    pub(super) fn wanted_graph(&self) -> Option<&Arc<Setup>> {
        self.wish.as_ref().filter(|_| self.graph.is_none()).map(|wish| &wish.setup)
    }

    pub(super) fn take_graph(&mut self, graph: Result<Graph>) {
        self.graph = Some(graph.map(Arc::new));
    }
}

impl Session {
    pub fn cluster(&mut self, resolution: f64, replaces: Option<usize>) {
        let replaces =
            replaces.and_then(|place| self.work.labels.get(place)).map(|column| column.name.clone());
        let params = Params { n_epochs: Some(0), init: Init::Random, ..self.params().clone() };
        let mut setup = Arc::new(Setup { params, choices: self.choices().clone() });
        match self.clusterer.wish.take() {
            Some(old) if old.setup == setup => setup = old.setup,
            _ => self.clusterer.cancel(),
        }
        self.clusterer.wish = Some(Wish { resolution, replaces, setup });
    }

    pub(super) fn follow_clusters(&mut self, notices: &mut Notices) {
        let Clusterer { wish: Some(wish), graph: Some(graph), clusters } = &mut self.clusterer else {
            return;
        };
        let rows = self.table.rows;
        if let Ok(graph) = graph {
            clusters.want(
                (Same::of(graph), wish.resolution),
                &self.wake,
                move |(graph, resolution), monitor| {
                    let ((features, fit), mut codes) = (&**graph, vec![Categories::MISSING; rows]);
                    for (cluster, &row) in leiden(&fit.fuzzy_set.graph, *resolution, monitor)?
                        .into_iter()
                        .zip(&fit.neighbors.order.rows)
                    {
                        codes[features.rows.table_row(row as usize)] = cluster;
                    }
                    Ok(codes)
                },
            );
        }
        if let Some(error) = graph.as_ref().err().or(clusters.error()) {
            notices.fail(error);
            return self.clusterer.cancel();
        }
        let Some(codes) = clusters.current() else { return };
        let count = codes.iter().map(|code| code.wrapping_add(1)).max().unwrap_or(0) as usize;
        if count > MAX_LABELS {
            notices.tell(format!(
                "Of {} clusters, the largest {} were labelled.",
                grouped(count),
                grouped(MAX_LABELS)
            ));
        }
        // A column that was edited in the meantime is kept, and so is one of another map's rows.
        let has_same_rows = |column: &LabelColumn| {
            let is_cut = column.colours.len() == MAX_LABELS;
            let mut pairs = column
                .categories
                .codes
                .iter()
                .zip(codes.iter())
                .map(|(old, new)| [*old, *new].map(|code| code != Categories::MISSING));
            pairs.all(|[old, new]| old == new || (is_cut && new))
        };
        let is_replaced = |column: &Arc<LabelColumn>| {
            column.resolution.is_some()
                && Some(&column.name) == wish.replaces.as_ref()
                && has_same_rows(column)
        };
        let place = self.work.labels.iter().position(is_replaced);
        let name = place.and(wish.replaces.clone()).unwrap_or_else(|| self.table.free_name("cluster"));
        let names = (1..=count.min(MAX_LABELS)).map(|number| number.to_string()).collect();
        let column = LabelColumn {
            resolution: Some(wish.resolution),
            ..LabelColumn::new(name, names, codes.to_vec())
        };
        self.clusterer.cancel();
        self.record_gesture("clustering", Change::Names);
        self.put_labels(place, column);
    }
}
