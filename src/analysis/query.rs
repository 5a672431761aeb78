//! The definition of a selection: rows picked by hand, narrowed by a text search and by filters on fields.

use std::collections::BTreeSet;
use std::sync::Arc;

use strum::{IntoStaticStr, VariantArray};

use super::Selection;
#[cfg(feature = "gui")]
use super::distribution::{Distribution, DistributionValues};
#[cfg(feature = "gui")]
use crate::features::RecipeConfig;
#[cfg(feature = "gui")]
use crate::table::ColumnKind;
#[cfg(feature = "gui")]
use crate::table::Role;
#[cfg(feature = "gui")]
use crate::table::interpret::two_values::canonical_spelling;
use crate::table::{ColumnId, Field, Table};
use crate::util::by_address::ByAddress;
#[cfg(feature = "gui")]
use crate::util::error::Error;
#[cfg(feature = "gui")]
use crate::util::error::Result;

/// Selects the rows that are picked, match the search and pass every filter.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    /// The rows picked by hand, as with the lasso. With `None`, the search and the filters start from all rows.
    pub picked: Option<Arc<Selection>>,
    /// The columns by whose values the rows were picked, as by a click on the legend.
    pub picked_by: Vec<ColumnId>,
    /// The rows that are picked in tables that were added to the map. The search and the filters do not narrow them.
    pub picked_added: Vec<(ByAddress<Table>, Arc<Selection>)>,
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
    /// A value that has this relation to the same row's value in another field. A row that lacks either fails.
    Compared(Relation, Field),
}

/// How one value of a row compares with another. Only numbers and dates can be less or greater.
#[derive(Clone, Copy, Debug, PartialEq, IntoStaticStr, VariantArray)]
pub enum Relation {
    #[strum(serialize = "differs from")]
    Unequal,
    #[strum(serialize = "equals")]
    Equal,
    #[strum(serialize = "is less than")]
    Less,
    #[strum(serialize = "is more than")]
    Greater,
}

impl Filter {
    /// The filtered field, and any that it is compared with.
    pub fn fields(&self) -> impl Iterator<Item = Field> + use<> {
        let other = if let Condition::Compared(_, other) = self.condition { Some(other) } else { None };
        [self.field].into_iter().chain(other)
    }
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
            filters: filters.collect(),
            ..Self::default()
        }
    }

    /// The columns whose values decide which rows are selected.
    pub fn deciding_columns(&self) -> Vec<ColumnId> {
        let conditions = self.filters.iter().filter(|filter| filter.condition != Condition::Any);
        self.picked_by
            .iter()
            .copied()
            .chain(conditions.flat_map(Filter::fields).map(|field| field.column))
            .collect()
    }

    /// The picked rows of an added table, if it has any.
    pub fn picked_in(&self, added: &ByAddress<Table>) -> Option<&Arc<Selection>> {
        self.picked_added.iter().find(|(table, _)| table == added).map(|(_, picked)| picked)
    }

    /// Whether the query asks for any rows. It may then find none.
    pub fn is_set(&self) -> bool {
        self.picked.is_some() || !self.picked_added.is_empty() || self.has_search_or_condition()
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
                (&Condition::Compared(relation, other), _) => {
                    narrow(&mut rows_in_relation(table, filter.field, relation, other)?.into_iter())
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

/// For each table row, whether its value in `left` has `relation` to its value in `right`. Text is compared without
/// regard to case, and Yes, TRUE and 1 are one value.
#[cfg(feature = "gui")]
fn rows_in_relation(table: &Table, left: Field, relation: Relation, right: Field) -> Result<Vec<bool>> {
    let columns = [left, right].map(|field| table.column(field.column));
    let compares_text = matches!(relation, Relation::Equal | Relation::Unequal)
        && columns.iter().any(|column| column.holds_text());
    let mut codes_by_spelling = std::collections::HashMap::new();
    let mut values_of = |field: Field| -> Result<Vec<f64>> {
        let column = table.column(field.column);
        if !compares_text || field.component.is_some() {
            let ticks_per_day = column.ticks_per_day().unwrap_or(1.0);
            return Ok(table.numbers(field)?.into_iter().map(|number| number / ticks_per_day).collect());
        }
        let categories = column.categories()?;
        let shared_code = |name: &String| {
            let next = codes_by_spelling.len() as f64;
            *codes_by_spelling.entry(canonical_spelling(name)).or_insert(next)
        };
        let shared_codes: Vec<f64> = categories.names.iter().map(shared_code).collect();
        Ok(categories
            .codes
            .iter()
            .map(|&code| shared_codes.get(code as usize).copied().unwrap_or(f64::NAN))
            .collect())
    };
    let passes = |(left, right): (f64, f64)| {
        left.partial_cmp(&right).is_some_and(|order| match relation {
            Relation::Unequal => order.is_ne(),
            Relation::Equal => order.is_eq(),
            Relation::Less => order.is_lt(),
            Relation::Greater => order.is_gt(),
        })
    };
    Ok(values_of(left)?.into_iter().zip(values_of(right)?).map(passes).collect())
}

/// For each table row, whether a text, category or id column contains `word`, ignoring case.
#[cfg(feature = "gui")]
fn rows_containing(word: &str, table: &Table, config: &RecipeConfig) -> Result<Vec<bool>> {
    let pattern = regex::RegexBuilder::new(&regex::escape(word)).case_insensitive(true).build();
    let pattern = pattern.map_err(|_| Error::Data("the search is too long".into()))?;
    let mut found = vec![false; table.rows];
    for (index, column) in table.columns.iter().enumerate() {
        let is_numeric_id = config.column_at(index).role == Role::Id && column.kind == ColumnKind::Number;
        if (is_numeric_id || column.holds_text()) && !table.id_at(index).is_score() {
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
            Query { picked, search: search.into(), filters, ..Query::default() }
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
        let compared = |relation| [(0, Condition::Compared(relation, table.field_at(2)))];
        assert_eq!(rows(&config, None, "", &compared(Relation::Greater)), [0, 1, 3, 4]);
        assert_eq!(rows(&config, None, "", &compared(Relation::Less)), [0; 0]);
        let town = [(1, among(&[Some("Oslo"), None]))];
        assert_eq!(rows(&config, Some([true, false, true, true, true]), "", &town), [2, 3]);
        config.scope.rows = RowMap::Only([0, 1].into());
        assert_eq!(rows(&config, None, "", &town), [1]);
    }
}
