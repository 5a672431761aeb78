//! Divides a table's rows by the values of one column, and describes all those groups side by side.

mod cross_table;
#[cfg(feature = "gui")]
mod spread;
mod summary;

pub use self::cross_table::CrossTable;
#[cfg(feature = "gui")]
pub use self::spread::{GroupSpread, Spreads};
#[cfg(feature = "gui")]
pub use self::summary::{CategorySummary, NumberSummary};
pub use self::summary::{ColumnSummary, GroupSummary};
pub use super::profile::NO_GROUP;
use crate::features::RecipeConfig;
use crate::linalg::RowMap;
use crate::table::{Categories, ColumnKind, Field, Table};
use crate::util::buckets::into_buckets;
use crate::util::error::{Error, Result};
use crate::util::text::format_count;

/// The most groups that a column may divide the rows into.
const MAX_GROUPS: usize = 10_000;
/// A column of fractions that has more values than this holds measurements, and no categories.
const MAX_FRACTIONAL_CATEGORIES: usize = 50;

/// The values of `field` as categories. Fails if it holds vectors or measurements.
pub fn categories_of(table: &Table, config: &RecipeConfig, field: Field) -> Result<Categories> {
    let column = table.column(field.column);
    let refusal = |contents: &str| {
        Error::Data(format!("\"{}\" holds {contents}, and not categories or labels", table.field_name(field)))
    };
    if matches!(column.kind, ColumnKind::Vector | ColumnKind::Other) {
        return Err(refusal("a vector's numbers"));
    }
    let categories = column.merged_categories()?;
    let is_categorical = config.takes_for_categories(table, field.column)
        || categories.names.len() <= MAX_FRACTIONAL_CATEGORIES
        || column.is_whole();
    if is_categorical { Ok(categories) } else { Err(refusal("measurements")) }
}

/// Some rows of a table, divided by their value in one column.
pub struct Grouping {
    pub field: Field,
    /// The values that occur, in the column's order. The rows that have no value come last.
    pub groups: Vec<Group>,
    /// The index in `groups` of each table row's group, or `NO_GROUP` for a row outside the recipe's scope.
    pub of_row: Vec<u32>,
}

pub struct Group {
    pub name: String,
    /// The value's index among the column's categories. `None` for the rows that have no value.
    pub code: Option<usize>,
    pub rows: usize,
}

impl Grouping {
    /// Divides the rows that are in the scope of `config`.
    pub fn new(table: &Table, config: &RecipeConfig, field: Field) -> Result<Self> {
        let grouping =
            Self::of_categories(table, &config.scope.rows, field, categories_of(table, config, field)?);
        if grouping.groups.len() > MAX_GROUPS {
            return Err(Error::Data(format!(
                "\"{}\" has {} different values, and a table of groups takes up to {}",
                table.field_name(field),
                format_count(grouping.groups.len()),
                format_count(MAX_GROUPS)
            )));
        }
        Ok(grouping)
    }

    fn of_categories(table: &Table, rows: &RowMap, field: Field, categories: Categories) -> Self {
        let missing = categories.names.len();
        let code_of = |row: usize| (categories.codes[row] as usize).min(missing);
        let mut counts = vec![0; missing + 1];
        for row in rows.iter(table.rows) {
            counts[code_of(row)] += 1;
        }
        let missing_name =
            if table.column(field.column).is_user_label() { "(unlabelled)" } else { "(missing)" };
        let mut groups = Vec::new();
        let mut group_of_code = vec![NO_GROUP; missing + 1];
        for (code, rows) in counts.into_iter().enumerate().filter(|&(_, rows)| rows > 0) {
            group_of_code[code] = groups.len() as u32;
            let name = categories.names.get(code).map_or(missing_name, String::as_str).into();
            groups.push(Group { name, code: (code < missing).then_some(code), rows });
        }
        let mut of_row = vec![NO_GROUP; table.rows];
        for row in rows.iter(table.rows) {
            of_row[row] = group_of_code[code_of(row)];
        }
        Self { field, groups, of_row }
    }

    /// The number of rows in all groups.
    pub fn rows(&self) -> usize {
        self.groups.iter().map(|group| group.rows).sum()
    }

    /// The table rows of the group with this index.
    #[cfg(feature = "gui")]
    pub fn rows_of(&self, group: usize) -> impl Iterator<Item = u32> {
        (0..).zip(&self.of_row).filter(move |&(_, &own)| own as usize == group).map(|(row, _)| row)
    }

    /// How many rows of each group are selected.
    #[cfg(feature = "gui")]
    pub fn counts_of(&self, selection: &super::Selection) -> Vec<usize> {
        let mut counts = vec![0; self.groups.len()];
        for (&group, &is_selected) in self.of_row.iter().zip(selection.mask()) {
            if let Some(count) = counts.get_mut(group as usize) {
                *count += usize::from(is_selected);
            }
        }
        counts
    }

    /// Sorts the finite ones of `numbers`, which has one for each table row, into their groups. Group `g` has
    /// `values[starts[g]..starts[g + 1]]` of the returned `(starts, values)`.
    fn split_numbers(&self, numbers: &[f64]) -> (Vec<usize>, Vec<f64>) {
        let pairs = self.of_row.iter().copied().zip(numbers.iter().copied());
        into_buckets(
            self.groups.len(),
            pairs.filter(|(group, number)| *group != NO_GROUP && number.is_finite()),
        )
    }
}
