//! Answers the query, in the background where it has a search or a filter.

use std::sync::Arc;

use super::Session;
use crate::analysis::distribution::Distribution;
use crate::analysis::{Query, Selection};
use crate::app::notices::Notices;
use crate::engine::BackgroundValue;
use crate::features::ColumnConfig;
use crate::linalg::RowMap;
use crate::project::RunConfig;
use crate::table::{Field, Table};
use crate::util::same::Same;

type ChartKey = (Same<Table>, Field, ColumnConfig, RowMap);
type AnswerKey = (Same<Query>, Same<Charts>, Same<Table>, Same<RunConfig>);
pub type Charts = Vec<Arc<Distribution>>;

#[derive(Default)]
pub struct Finder {
    charts: BackgroundValue<Vec<ChartKey>, Charts>,
    answer: BackgroundValue<AnswerKey, Selection>,
}

impl Finder {
    /// They may lag behind the filters.
    pub fn charts(&self) -> Option<&Arc<Charts>> {
        self.charts.last().map(|(_, charts)| charts)
    }

    pub fn is_working(&self) -> bool {
        self.charts.is_working() || self.answer.is_working()
    }
}

impl Session {
    pub(super) fn follow_query(&mut self, notices: &mut Notices) {
        let (query, setup) = (self.document.query.clone(), self.document.setup().clone());
        let key = |field: Field| {
            (Same::of(self.table_of(field)), field, setup.recipe.of(field.column), self.rows().clone())
        };
        let keys = query.filters.iter().map(|filter| key(filter.field)).collect();
        let (Finder { charts, answer }, own_setup) = (&mut self.finder, setup.clone());
        let known: Vec<_> = charts
            .last()
            .into_iter()
            .flat_map(|(keys, charts)| keys.iter().cloned().zip(charts.iter().cloned()))
            .collect();
        let has_charts = charts.want(keys, &self.wake, move |keys, _| {
            let chart = |key: &ChartKey| match known.iter().find(|known| known.0 == *key) {
                Some(known) => Ok(known.1.clone()),
                None => Distribution::new(&key.0, &own_setup.recipe, key.1).map(Arc::new),
            };
            keys.iter().map(chart).collect()
        });
        charts.error().filter(|_| has_charts).into_iter().for_each(|error| notices.fail(error));

        if !query.narrows() {
            *answer = BackgroundValue::default();
            match &query.picked {
                Some(picked) => self.selection = picked.clone(),
                None if self.selection.count() > 0 => {
                    self.selection = Arc::new(Selection::none_of(self.table.rows))
                }
                None => {}
            }
        } else if let Some(charts) = charts.current() {
            let key = (Same(query), Same::of(charts), Same::of(&self.table), Same(setup));
            let is_fresh = answer.want(key, &self.wake, move |(query, charts, table, setup), _| {
                query.answer(table, &setup.recipe, charts)
            });
            answer.error().filter(|_| is_fresh).into_iter().for_each(|error| notices.fail(error));
            if let Some((_, selection)) = answer.last() {
                self.selection = selection.clone();
            }
        }
    }
}
