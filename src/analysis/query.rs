//! The definition of a selection: rows picked by hand, narrowed by a text search and by filters on fields.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Selection;
#[cfg(feature = "gui")]
use super::distribution::{Distribution, DistributionValues};
#[cfg(feature = "gui")]
use crate::features::RecipeConfig;
#[cfg(feature = "gui")]
use crate::table::ColumnKind;
use crate::table::Field;
#[cfg(feature = "gui")]
use crate::table::Role;
#[cfg(feature = "gui")]
use crate::table::Table;
#[cfg(feature = "gui")]
use crate::util::error::Error;
#[cfg(feature = "gui")]
use crate::util::error::Result;

/// Selects the rows that are picked, match the search and pass every filter.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    /// The rows picked by hand, as with the lasso. With `None`, the search and the filters start from all rows.
    pub picked: Option<Arc<Selection>>,
    /// Words that a row must all contain, each in any column.
    pub search: String,
    pub filters: Vec<Filter>,
}

/// A condition on the values of one field.
#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    pub field: Field,
    pub condition: Condition,
}

/// The values that pass a filter.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Condition {
    #[default]
    Any,
    /// A range of numbers, with both ends included.
    Between([f64; 2]),
    /// A set of category names, in which `None` stands for a missing value.
    Among(BTreeSet<Option<String>>),
}

#[cfg(feature = "gui")]
impl Query {
    /// Inserts a filter that passes all rows at the top of the list, unless `field` already has a filter.
    pub fn add_filter(&mut self, field: Field) {
        if self.filters.iter().all(|filter| filter.field != field) {
            self.filters.insert(0, Filter { field, condition: Condition::Any });
        }
    }

    /// A query that selects just `picked`. The search is cleared, and the filters stay listed but pass all rows.
    pub fn reset_to(&self, picked: Option<Arc<Selection>>) -> Self {
        let filters =
            self.filters.iter().map(|filter| Filter { field: filter.field, condition: Condition::Any });
        Self {
            picked: picked.filter(|picked| picked.count() > 0),
            search: String::new(),
            filters: filters.collect(),
        }
    }

    /// Whether the query has a search, or a filter with a condition.
    pub fn has_search_or_condition(&self) -> bool {
        !self.search.trim().is_empty() || self.filters.iter().any(|filter| filter.condition != Condition::Any)
    }

    /// Finds the matching rows among those in the scope of `config`. `distributions` has one entry per filter.
    pub fn evaluate(
        &self,
        table: &Table,
        config: &RecipeConfig,
        distributions: &[Arc<Distribution>],
    ) -> Result<Selection> {
        let mut passes = Selection::from_row_map(&config.scope.rows, table.rows).mask().to_vec();
        let mut narrow = |mask: &mut dyn Iterator<Item = bool>| {
            for (passes, matches) in passes.iter_mut().zip(mask) {
                *passes &= matches;
            }
        };
        if let Some(picked) = &self.picked {
            narrow(&mut picked.mask().iter().copied());
        }
        for (filter, distribution) in self.filters.iter().zip(distributions) {
            match (&filter.condition, &distribution.values) {
                (&Condition::Between([low, high]), DistributionValues::Numbers { numbers, .. }) => {
                    narrow(&mut numbers.iter().map(|&number| (low <= number) & (number <= high)))
                }
                (Condition::Among(names), DistributionValues::Numbers { numbers, .. }) => {
                    narrow(&mut numbers.iter().map(|number| !number.is_finite() && names.contains(&None)))
                }
                (Condition::Among(names), DistributionValues::Categories(categories)) => {
                    let is_wanted = |name: Option<&String>| names.contains(&name.cloned());
                    // Indexed by code, with one more entry for missing values.
                    let wanted: Vec<bool> =
                        categories.names.iter().map(Some).chain([None]).map(is_wanted).collect();
                    let missing = categories.names.len();
                    narrow(&mut categories.codes.iter().map(|&code| wanted[(code as usize).min(missing)]))
                }
                (Condition::Any, _) | (Condition::Between(_), DistributionValues::Categories(_)) => {}
            }
        }
        for word in self.search.split_whitespace() {
            narrow(&mut rows_containing(word, table, config)?.into_iter());
        }
        Ok(Selection::new(passes))
    }
}

/// For each table row, whether a text, category or id column contains `word`, ignoring case.
#[cfg(feature = "gui")]
fn rows_containing(word: &str, table: &Table, config: &RecipeConfig) -> Result<Vec<bool>> {
    let pattern = regex::RegexBuilder::new(&regex::escape(word)).case_insensitive(true).build();
    let pattern = pattern.map_err(|_| Error::Data("the search is too long".into()))?;
    let mut found = vec![false; table.rows];
    for (index, column) in table.columns.iter().enumerate() {
        let is_numeric_id = config.column_at(index).role == Role::Id && column.kind == ColumnKind::Number;
        if is_numeric_id || column.holds_text() {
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
    fn picked_rows_the_search_and_filters_each_narrow_the_selection() {
        let table =
            open_text("id,town,age\n101,Ålesund (old),30\n102,Oslo,41\n103,Oslo,\n104,,55\n105,ålesund,41\n");
        let mut config = RecipeConfig::guessed(&table);
        let rows = |config: &RecipeConfig,
                    picked: Option<[bool; 5]>,
                    search: &str,
                    filters: &[(usize, Condition)]| {
            let filters: Vec<_> = filters
                .iter()
                .map(|(column, condition)| Filter {
                    field: table.field_at(*column),
                    condition: condition.clone(),
                })
                .collect();
            let distribution =
                |filter: &Filter| Arc::new(Distribution::new(&table, config, filter.field).unwrap());
            let distributions: Vec<_> = filters.iter().map(distribution).collect();
            let picked = picked.map(|flags| Arc::new(Selection::new(flags.into())));
            Query { picked, search: search.into(), filters }
                .evaluate(&table, config, &distributions)
                .unwrap()
                .rows()
        };
        let among = |names: &[Option<&str>]| {
            Condition::Among(names.iter().map(|name| name.map(Into::into)).collect())
        };
        assert_eq!(rows(&config, None, "ÅLE", &[]), [0, 4]);
        assert_eq!(rows(&config, None, "(old", &[]), [0]);
        assert_eq!(rows(&config, None, "oslo 03", &[]), [2]);
        assert_eq!(rows(&config, None, "", &[(2, Condition::Between([41.0, 55.0]))]), [1, 3, 4]);
        assert_eq!(rows(&config, None, "", &[(2, among(&[None]))]), [2]);
        let town = [(1, among(&[Some("Oslo"), None]))];
        assert_eq!(rows(&config, Some([true, false, true, true, true]), "", &town), [2, 3]);
        config.scope.rows = RowMap::Only([0, 1].into());
        assert_eq!(rows(&config, None, "", &town), [1]);
    }
}
