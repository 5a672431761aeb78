//! The tables that describe groups: one with a summary of each, and one that counts them against a second column.
//!
//! Their columns are a promise to users: add to them, but never rename or remove one.

use std::sync::Arc;

use super::ChosenColumn;
use super::chosen_column::NAME_SUFFIX;
use crate::analysis::groups::{ColumnSummary, CrossTable, GroupSummary, Grouping, NO_GROUP};
use crate::analysis::profile::rule::Rule;
use crate::features::RecipeConfig;
use crate::linalg::Matrix;
use crate::project::Document;
use crate::table::write::{ResultCells, ResultTable};
use crate::table::{Categories, ColumnKind, Field, Table};
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;

/// An outcome of whole numbers in a wider range than this is a measurement, and has a mean in place of rates.
const MAX_OUTCOME_RANGE: f64 = 20.0;

/// The groups of one column, each with its summary.
pub struct Groups {
    pub column: ChosenColumn,
    pub grouping: Arc<Grouping>,
    pub summary: GroupSummary,
}

/// How the rows of one added table fall into the groups: by their own value if they have one, or else as predicted.
pub struct AddedGroups {
    /// The index of the table among the document's added tables.
    #[cfg_attr(not(feature = "gui"), expect(dead_code, reason = "only the window uses it"))]
    pub index: usize,
    /// For each row of that table, its group or `NO_GROUP`.
    pub of_row: Vec<u32>,
    pub counts: Vec<u32>,
}

impl Groups {
    pub fn new(
        table: &Table,
        config: &RecipeConfig,
        column: ChosenColumn,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let grouping = Grouping::new(table, config, column.field)?;
        let summary = GroupSummary::new(table, config, &grouping, monitor)?;
        Ok(Self { column, grouping: Arc::new(grouping), summary })
    }

    /// The summary as a table, with a line for each of the groups in `order`. `rates` are those of the outcome.
    pub fn to_results(
        &self,
        table: &Table,
        rates: Option<&CrossTable>,
        added: &[AddedGroups],
        order: &[usize],
    ) -> ResultTable {
        let groups = &self.grouping.groups;
        let numbers = |value_of: &dyn Fn(usize) -> f64| order.iter().map(|&group| value_of(group)).collect();
        let counts = |count_of: &dyn Fn(usize) -> usize| {
            ResultCells::Counts(order.iter().map(|&group| Some(count_of(group) as u64)).collect())
        };
        let mut results = group_names(&self.column, &self.grouping, "group", order);
        let all_rows = self.grouping.rows() as f64;
        results.push("rows", counts(&|group| groups[group].rows));
        results.push("share", ResultCells::Shares(numbers(&|group| groups[group].rows as f64 / all_rows)));
        for added in added {
            results.push("new_rows", counts(&|group| added.counts[group] as usize));
            results.push("new_share", ResultCells::Shares(numbers(&|group| added.share(group))));
        }
        if let Some(rates) = rates {
            for column in rates.value_columns() {
                let name =
                    format!("{}={}", table.field_name(rates.across.field), rates.across.groups[column].name);
                results
                    .push(name, ResultCells::Shares(numbers(&|group| rates.rate(group..group + 1, column))));
            }
        }
        let rule_of = |group: usize| self.summary.rules[group].as_ref();
        let rule_text = |&group: &usize| rule_of(group).map(|rule| rule.describe(" and "));
        let of_rule = |get: fn(&Rule) -> f64| {
            ResultCells::Shares(numbers(&|group| rule_of(group).map_or(f64::NAN, get)))
        };
        results.push("rule", ResultCells::Text(order.iter().map(rule_text).collect()));
        results.push("rule_precision", of_rule(|rule| rule.precision));
        results.push("rule_recall", of_rule(|rule| rule.recall));
        for summary in &self.summary.columns {
            push_column_summary(&mut results, table, summary, order);
        }
        results
    }
}

fn push_column_summary(results: &mut ResultTable, table: &Table, summary: &ColumnSummary, order: &[usize]) {
    let column = table.column(summary.field.column);
    let in_order = |values: &[f64]| order.iter().map(|&group| values[group]).collect::<Vec<_>>();
    if let Some(numbers) = &summary.numbers {
        for (statistic, values) in
            [("mean", in_order(&numbers.means)), ("median", in_order(&numbers.medians))]
        {
            let as_date = |number: f64| column.format_date(number).filter(|_| number.is_finite());
            let cells = match column.kind {
                ColumnKind::Date => ResultCells::Text(values.into_iter().map(as_date).collect()),
                _ => ResultCells::Numbers(values),
            };
            results.push(format!("{}_{statistic}", column.name), cells);
        }
    }
    if let Some(categories) = &summary.categories {
        let commonest = order.iter().map(|&group| categories.commonest[group].clone());
        results.push(format!("{}_top", column.name), ResultCells::Text(commonest.collect()));
        results.push(format!("{}_top_share", column.name), ResultCells::Shares(in_order(&categories.shares)));
    }
}

/// A table that has, under `title`, the name of each of the groups in `order`, or else its number and then its name.
fn group_names(column: &ChosenColumn, grouping: &Grouping, title: &str, order: &[usize]) -> ResultTable {
    let groups = || order.iter().map(|&group| &grouping.groups[group]);
    let names = ResultCells::Text(groups().map(|group| Some(group.name.clone())).collect());
    let mut results = ResultTable::default();
    if column.is_numbered {
        results.push(
            title,
            ResultCells::Counts(groups().map(|group| group.code.map(|code| code as u64 + 1)).collect()),
        );
        results.push(format!("{title}{NAME_SUFFIX}"), names);
    } else {
        results.push(title, names);
    }
    results
}

/// The counts of a cross-table, with a line for each of the groups in `order`.
pub fn cross_table_results(
    column: &ChosenColumn,
    grouping: &Grouping,
    cross: &CrossTable,
    order: &[usize],
) -> ResultTable {
    let mut results = group_names(column, grouping, &column.name, order);
    for (index, across) in cross.across.groups.iter().enumerate() {
        let counts = order.iter().map(|&group| Some(cross.counts[group][index].into()));
        results.push(&across.name, ResultCells::Counts(counts.collect()));
    }
    results
}

/// Each group's count of each value of `outcome`. `None` if the outcome is a measurement, which has a mean instead.
pub fn outcome_rates(
    table: &Table,
    config: &RecipeConfig,
    grouping: &Grouping,
    outcome: Field,
) -> Result<Option<CrossTable>> {
    let column = table.column(outcome.column);
    if outcome.component.is_some() {
        return Err(Error::Data(format!(
            "\"{}\" is part of a vector, and cannot be the outcome",
            table.field_name(outcome)
        )));
    }
    let has_few_values = column.kind == ColumnKind::Number
        && column.summary.extent.range() <= MAX_OUTCOME_RANGE
        && column.is_whole();
    let has_rates = config.takes_for_categories(table, outcome.column) || has_few_values;
    has_rates.then(|| CrossTable::new(table, config, grouping, outcome)).transpose()
}

impl AddedGroups {
    /// One for each of the document's added tables that is placed on the map with these `positions`.
    pub fn of_all(
        document: &Document,
        positions: &Arc<Matrix>,
        column: &ChosenColumn,
        grouping: &Grouping,
    ) -> Vec<Self> {
        let names: Vec<&str> = grouping
            .groups
            .iter()
            .filter(|group| group.code.is_some())
            .map(|group| group.name.as_str())
            .collect();
        let group_of =
            |row: usize| Some(grouping.of_row[row]).filter(|&group| (group as usize) < names.len());
        let mut all = Vec::new();
        for (index, added) in document.added_tables.iter().enumerate() {
            let Some(placed) = added.placed_on(positions).filter(|placed| placed.neighbors.is_some()) else {
                continue;
            };
            let own_column = ChosenColumn::own_name(column.field, &column.name);
            let of_row = placed.own_or_predicted(&added.table, own_column, &names, |row| {
                group_of(row).unwrap_or(Categories::MISSING)
            });
            let mut counts = vec![0; grouping.groups.len()];
            for &group in of_row.iter().filter(|&&group| group != NO_GROUP) {
                counts[group as usize] += 1;
            }
            all.push(Self { index, of_row, counts });
        }
        all
    }

    /// The share of the added table's rows that are in the group with this index.
    pub fn share(&self, group: usize) -> f64 {
        f64::from(self.counts[group]) / self.of_row.len() as f64
    }
}
