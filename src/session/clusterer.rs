//! From a wish for clusters to a label column.

use std::sync::Arc;

use super::Session;
use super::undoing::ChangeKind;
use crate::analysis::{NeighborGraph, leiden};
use crate::app::notices::Notices;
use crate::engine::BackgroundValue;
use crate::project::{LabelColumn, MAX_LABELS};
use crate::table::Categories;
use crate::util::same::Same;
use crate::util::text::grouped;

#[derive(Default)]
pub struct Clusterer {
    wish: Option<Wish>,
    /// Each table row's cluster.
    clusters: BackgroundValue<(Same<NeighborGraph>, f64), Vec<u32>>,
}

struct Wish {
    resolution: f64,
    /// The name of the column that it takes the place of.
    replaces: Option<String>,
}

impl Clusterer {
    /// That of the clusters being found.
    pub fn resolution(&self) -> Option<f64> {
        self.wish.as_ref().map(|wish| wish.resolution)
    }

    pub fn cancel(&mut self) {
        *self = Self::default();
    }
}

impl Session {
    pub fn cluster(&mut self, resolution: f64, replaces: Option<usize>) {
        let replaces =
            replaces.and_then(|place| self.document.labels.get(place)).map(|column| column.name.clone());
        self.clusterer.wish = Some(Wish { resolution, replaces });
    }

    pub(super) fn follow_clusters(&mut self, notices: &mut Notices) {
        let (Clusterer { wish: Some(wish), clusters }, Some(ground)) =
            (&mut self.clusterer, self.grounding.ground())
        else {
            return;
        };
        let rows = self.table.rows;
        if let Ok(ground) = ground {
            clusters.want(
                (Same::of(ground), wish.resolution),
                &self.wake,
                move |(ground, resolution), monitor| {
                    Ok(ground.by_table_row(
                        leiden(&ground.fuzzy_set.graph, *resolution, monitor)?,
                        rows,
                        Categories::MISSING,
                    ))
                },
            );
        }
        if let Some(error) = ground.err().or(clusters.error()) {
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
        let place = self.document.labels.iter().position(is_replaced);
        let name = place.and(wish.replaces.clone()).unwrap_or_else(|| self.table.free_name("cluster"));
        let names = (1..=count.min(MAX_LABELS)).map(|number| number.to_string()).collect();
        let column = LabelColumn {
            resolution: Some(wish.resolution),
            ..LabelColumn::new(name, names, codes.to_vec())
        };
        self.clusterer.cancel();
        self.record_gesture("clustering", ChangeKind::Names);
        self.put_labels(place, column);
    }
}
