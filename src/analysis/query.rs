//! How a selection was asked for: rows picked by hand, narrowed by a search and by filters.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Selection;
use super::distribution::{Distribution, DistributionValues};
use crate::features::RecipeConfig;
use crate::table::{ColumnKind, Field, Role, Table};
use crate::util::error::{Error, Result};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    /// With none, the search and the filters go through all rows.
    pub picked: Option<Arc<Selection>>,
    pub search: String,
    pub filters: Vec<Filter>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Filter {
    pub field: Field,
    pub condition: Condition,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    #[default]
    Any,
    /// Both ends included.
    Between([f64; 2]),
    /// `None` stands for a missing value.
    Among(BTreeSet<Option<String>>),
}

impl Query {
    /// At the top, unless the field has one.
    pub fn add_filter(&mut self, field: Field) {
        if self.filters.iter().all(|filter| filter.field != field) {
            self.filters.insert(0, Filter { field, condition: Condition::Any });
        }
    }

    /// Just `picked`. The filters stay, and let everything through.
    pub fn reset_to(&self, picked: Option<Arc<Selection>>) -> Self {
        let filters =
            self.filters.iter().map(|filter| Filter { field: filter.field, condition: Condition::Any });
        Self {
            picked: picked.filter(|picked| picked.count() > 0),
            search: String::new(),
            filters: filters.collect(),
        }
    }

    /// Whether there is more to it than `picked`.
    pub fn narrows(&self) -> bool {
        !self.search.trim().is_empty() || self.filters.iter().any(|filter| filter.condition != Condition::Any)
    }

    /// Among the rows of the choices' scope. `charts` has one for each filter.
    pub fn answer(
        &self,
        table: &Table,
        choices: &RecipeConfig,
        charts: &[Arc<Distribution>],
    ) -> Result<Selection> {
        let mut passes = Selection::of(&choices.scope.rows, table.rows).flags().to_vec();
        let mut narrow = |flags: &mut dyn Iterator<Item = bool>| {
            passes.iter_mut().zip(flags).for_each(|(passes, flag)| *passes &= flag)
        };
        if let Some(picked) = &self.picked {
            narrow(&mut picked.flags().iter().copied());
        }
        for (filter, chart) in self.filters.iter().zip(charts) {
            match (&filter.condition, &chart.values) {
                (&Condition::Between([low, high]), DistributionValues::Numbers { numbers, .. }) => {
                    narrow(&mut numbers.iter().map(|&number| (low <= number) & (number <= high)))
                }
                (Condition::Among(names), DistributionValues::Numbers { numbers, .. }) => {
                    narrow(&mut numbers.iter().map(|number| !number.is_finite() && names.contains(&None)))
                }
                (Condition::Among(names), DistributionValues::Categories(categories)) => {
                    let is_wanted = |name: Option<&String>| names.contains(&name.cloned());
                    let wanted: Vec<bool> =
                        categories.names.iter().map(Some).chain([None]).map(is_wanted).collect();
                    narrow(
                        &mut categories
                            .codes
                            .iter()
                            .map(|&code| wanted[(code as usize).min(wanted.len() - 1)]),
                    )
                }
                (Condition::Any, _) | (Condition::Between(_), DistributionValues::Categories(_)) => {}
            }
        }
        for word in self.search.split_whitespace() {
            narrow(&mut rows_with(word, table, choices)?.into_iter());
        }
        Ok(Selection::new(passes))
    }
}

/// Looks in text, categories and ids, in any case.
fn rows_with(word: &str, table: &Table, choices: &RecipeConfig) -> Result<Vec<bool>> {
    let pattern = regex::RegexBuilder::new(&regex::escape(word)).case_insensitive(true).build();
    let pattern = pattern.map_err(|_| Error::Data("the search is too long".into()))?;
    let mut found = vec![false; table.rows];
    for (index, column) in table.columns.iter().enumerate() {
        let is_id = choices.of(index).role == Role::Id && column.kind == ColumnKind::Number;
        if is_id || matches!(column.kind, ColumnKind::Text | ColumnKind::Category) {
            column.mark_matches(&pattern, &mut found)?;
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::RowMap;
    use crate::testing::open_text;

    #[test]
    fn picked_rows_search_and_filters_all_narrow() {
        let table =
            open_text("id,town,age\n101,Ålesund (old),30\n102,Oslo,41\n103,Oslo,\n104,,55\n105,ålesund,41\n");
        let mut choices = RecipeConfig::guessed(&table);
        let rows = |choices: &RecipeConfig,
                    picked: Option<[bool; 5]>,
                    search: &str,
                    filters: &[(usize, Condition)]| {
            let filters: Vec<_> = filters
                .iter()
                .map(|(column, condition)| Filter {
                    field: Field::whole(*column),
                    condition: condition.clone(),
                })
                .collect();
            let chart = |filter: &Filter| Arc::new(Distribution::new(&table, choices, filter.field).unwrap());
            let charts: Vec<_> = filters.iter().map(chart).collect();
            let picked = picked.map(|flags| Arc::new(Selection::new(flags.into())));
            Query { picked, search: search.into(), filters }.answer(&table, choices, &charts).unwrap().rows()
        };
        let among = |names: &[Option<&str>]| {
            Condition::Among(names.iter().map(|name| name.map(Into::into)).collect())
        };
        assert_eq!(rows(&choices, None, "ÅLE", &[]), [0, 4]);
        assert_eq!(rows(&choices, None, "(old", &[]), [0]);
        assert_eq!(rows(&choices, None, "oslo 03", &[]), [2]);
        assert_eq!(rows(&choices, None, "", &[(2, Condition::Between([41.0, 55.0]))]), [1, 3, 4]);
        assert_eq!(rows(&choices, None, "", &[(2, among(&[None]))]), [2]);
        let town = [(1, among(&[Some("Oslo"), None]))];
        assert_eq!(rows(&choices, Some([true, false, true, true, true]), "", &town), [2, 3]);
        choices.scope.rows = RowMap::Only([0, 1].into());
        assert_eq!(rows(&choices, None, "", &town), [1]);
    }
}
