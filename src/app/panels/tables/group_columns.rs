//! The columns of the Groups tab, with each cell's text, shade and place in a sort.

use egui::Align;

use super::grid::{self, Cell, GridColumn};
use crate::analysis::groups::{CategorySummary, CrossTable, GroupSpread, NumberSummary};
use crate::session::GroupView;
use crate::session::derived::GroupDetails;
use crate::table::Field;
use crate::util::text::{format_count, format_part, percent};

/// A column's width, and how much it differs between groups, are judged by this many groups.
const SAMPLED_GROUPS: usize = 50;
/// The rule is wide, so the columns that differ most come before it, where they need no scrolling.
const COLUMNS_BEFORE_RULE: usize = 3;
const CHART_WIDTH: f32 = 360.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum GroupColumn {
    Name,
    /// The group's size, or the selection's part of it.
    Rows,
    Share,
    /// The group's share of the added table with this index in `GroupDetails::added`.
    AddedShare(usize),
    /// The rate of the outcome's value with this index.
    Rate(usize),
    Rule,
    /// The mean or median of the summary's column with this index.
    Number(usize),
    /// The commonest value of the summary's column with this index.
    Category(usize),
    /// The count of the second column's value with this index.
    Crossed(usize),
    /// The lower quartile, the median or the upper quartile.
    Quartile(usize),
    Chart,
}

/// A cell, with what it is sorted by and how much it stands out.
#[derive(Default)]
pub(super) struct GroupCell {
    pub text: String,
    help: Option<String>,
    /// NaN for a cell that is sorted by its text.
    pub sort_key: f64,
    /// From -1 for far below all rows to 1 for far above.
    contrast: f64,
}

impl From<GroupCell> for Cell {
    fn from(GroupCell { text, help, contrast, .. }: GroupCell) -> Self {
        Self { text, help, fill: grid::shade(contrast), ..Self::default() }
    }
}

/// The figures of the Groups tab. The group after the last stands for all rows together.
#[derive(Clone, Copy)]
pub(super) struct GroupFigures<'a> {
    pub details: &'a GroupDetails,
    pub selected_counts: Option<&'a [usize]>,
    pub shows_medians: bool,
}

impl GroupFigures<'_> {
    pub fn group_count(&self) -> usize {
        self.details.groups.grouping.groups.len()
    }

    /// The columns of the view. In a summary, those in which the groups differ most come first.
    pub fn columns(&self) -> Vec<GroupColumn> {
        let details = self.details;
        let mut columns = vec![GroupColumn::Name, GroupColumn::Rows];
        if let Some(crossed) = &details.crossed {
            columns.extend((0..crossed.across.groups.len()).map(GroupColumn::Crossed));
        } else if details.spreads.is_some() {
            columns.push(GroupColumn::Chart);
            columns.extend((0..3).map(GroupColumn::Quartile));
        } else if details.view == GroupView::Summary {
            columns.push(GroupColumn::Share);
            columns.extend((0..details.added.len()).map(GroupColumn::AddedShare));
            if let Some(rates) = &details.rates {
                // Of two values, the second is Yes or 1, and the first is only its remainder.
                let values = rates.value_columns();
                columns.extend(values.clone().skip(usize::from(values.len() == 2)).map(GroupColumn::Rate));
            }
            columns.extend(self.summary_columns());
        }
        columns
    }

    /// The outcome's mean if it has no rates, and then the other columns of the summary, with the rule.
    fn summary_columns(&self) -> Vec<GroupColumn> {
        let details = self.details;
        let groups = &details.groups.grouping.groups;
        let mut outcome = Vec::new();
        let mut others = Vec::new();
        for (index, summary) in details.groups.summary.columns.iter().enumerate() {
            let column = if summary.categories.is_some() {
                GroupColumn::Category(index)
            } else {
                GroupColumn::Number(index)
            };
            if Some(summary.field) == details.outcome {
                outcome.extend(
                    summary
                        .numbers
                        .as_ref()
                        .filter(|_| details.rates.is_none())
                        .map(|_| GroupColumn::Number(index)),
                );
                continue;
            }
            let weighted =
                |group: usize| self.cell(column, group).contrast.abs().min(1.0) * groups[group].rows as f64;
            let contrasts = (0..groups.len().min(SAMPLED_GROUPS)).map(weighted);
            others.push((column, contrasts.filter(|contrast| contrast.is_finite()).sum::<f64>()));
        }
        others.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        let mut others: Vec<_> = others.into_iter().map(|(column, _)| column).collect();
        others.insert(others.len().min(COLUMNS_BEFORE_RULE), GroupColumn::Rule);
        [outcome, others].concat()
    }

    pub fn layout(&self, column: GroupColumn) -> GridColumn {
        let details = self.details;
        let name_of = |index: usize| details.table.field_name(details.groups.summary.columns[index].field);
        let value_of = |cross: &Option<CrossTable>, index: usize| {
            let across = cross.as_ref().map(|cross| &cross.across);
            across
                .map(|across| (details.table.field_name(across.field), across.groups[index].name.clone()))
                .unwrap_or_default()
        };
        let (title, help) = match column {
            GroupColumn::Name => (details.groups.column.name.clone(), String::new()),
            GroupColumn::Rows => ("rows".into(), String::new()),
            GroupColumn::Share => ("share".into(), "The group's share of this map's rows.".into()),
            GroupColumn::AddedShare(_) => (
                "added".into(),
                "The group's share of an added table: by its own values, or else as predicted.".into(),
            ),
            GroupColumn::Rate(index) => {
                let (column, value) = value_of(&details.rates, index);
                (format!("{column} = {value}"), String::new())
            }
            GroupColumn::Rule => ("rule".into(), "A few conditions that find the group's rows.".into()),
            GroupColumn::Number(index) => {
                let statistic = if self.shows_medians { "median" } else { "mean" };
                (name_of(index), format!("The {statistic} of {}.", name_of(index)))
            }
            GroupColumn::Category(index) => {
                (name_of(index), format!("The commonest value of {}.", name_of(index)))
            }
            GroupColumn::Crossed(index) => {
                let (column, value) = value_of(&details.crossed, index);
                (value.clone(), format!("The rows with {column} = {value}."))
            }
            GroupColumn::Quartile(index) => {
                (["lower quartile", "median", "upper quartile"][index].into(), String::new())
            }
            GroupColumn::Chart => {
                let [low, high] = details.spreads.as_ref().map_or([0.0; 2], |spreads| spreads.range);
                let [low, high] = [low, high].map(|end| self.format(details.view.second_field(), end));
                let title = format!("from {low} to {high}");
                return GridColumn { title, help: String::new(), align: Align::Center, width: CHART_WIDTH };
            }
        };
        let is_text = matches!(column, GroupColumn::Name | GroupColumn::Rule | GroupColumn::Category(_));
        // The name has a swatch before it.
        let indent = if column == GroupColumn::Name { "  " } else { "" };
        let groups = (0..self.group_count().min(SAMPLED_GROUPS)).chain([self.group_count()]);
        let cells = groups.map(|group| format!("{indent}{}", self.cell(column, group).text));
        GridColumn {
            help,
            ..GridColumn::fitting(title, if is_text { Align::Min } else { Align::Max }, cells)
        }
    }

    pub fn cell(&self, column: GroupColumn, group: usize) -> GroupCell {
        let details = self.details;
        let groups = &details.groups.grouping.groups;
        let own = groups.get(group);
        let size = own.map_or_else(|| details.groups.grouping.rows(), |own| own.rows);
        let share = || size as f64 / details.groups.grouping.rows() as f64;
        let lines = if own.is_some() { group..group + 1 } else { 0..groups.len() };
        let summaries = &details.groups.summary.columns;
        let cell = match column {
            GroupColumn::Name => Some(plain(own.map_or("All rows", |own| &own.name).into(), f64::NAN)),
            GroupColumn::Rows => {
                let selected = self.selected_counts.map(|counts| counts[lines].iter().sum::<usize>());
                Some(match selected {
                    Some(selected) => plain(format_part(selected, size), selected as f64 / size as f64),
                    None => plain(format_count(size), size as f64),
                })
            }
            GroupColumn::Share => Some(plain(percent(share()), share())),
            GroupColumn::AddedShare(index) => {
                let added = &details.added[index];
                let count = added.counts[lines].iter().sum::<u32>() as usize;
                let added_share = count as f64 / added.of_row.len() as f64;
                let text = format!("{} ({})", percent(added_share), format_count(count));
                Some(GroupCell { contrast: share_contrast(added_share, share()), ..plain(text, added_share) })
            }
            GroupColumn::Rate(index) => details.rates.as_ref().and_then(|rates| {
                let rate = Some(rates.rate(lines, index)).filter(|rate| rate.is_finite())?;
                let contrast = share_contrast(rate, rates.rate(0..groups.len(), index));
                Some(GroupCell { contrast, ..plain(percent(rate), rate) })
            }),
            GroupColumn::Rule => details.groups.summary.rules.get(group).and_then(Option::as_ref).map(|rule| {
                let text = rule.describe(" and ");
                let [recall, precision] = [rule.recall, rule.precision].map(percent);
                let help = format!("{text}\nFinds {recall} of the group, and {precision} of what it finds is in the group.");
                GroupCell { help: Some(help), ..plain(text, f64::NAN) }
            }),
            GroupColumn::Number(index) => {
                summaries[index].numbers.as_ref().map(|numbers| self.number_cell(summaries[index].field, numbers, group))
            }
            GroupColumn::Category(index) => summaries[index].categories.as_ref().and_then(|all| category_cell(all, group)),
            GroupColumn::Crossed(index) => details.crossed.as_ref().map(|crossed| {
                let count = crossed.counts[lines].iter().map(|line| line[index] as usize).sum::<usize>();
                GroupCell {
                    help: Some(format!("{}\nClick to select them.", format_part(count, size))),
                    contrast: if own.is_some() && count > 0 { 0.15 + 0.85 * count as f64 / size as f64 } else { 0.0 },
                    ..plain(format_count(count), count as f64)
                }
            }),
            GroupColumn::Quartile(index) => self.spread(group).map(|spread| {
                plain(self.format(details.view.second_field(), spread.quartiles[index]), spread.quartiles[index])
            }),
            GroupColumn::Chart => self.spread(group).map(|spread| {
                let [least, greatest] = spread.extremes.map(|end| self.format(details.view.second_field(), end));
                GroupCell { help: Some(format!("From {least} to {greatest}.")), ..plain(String::new(), spread.quartiles[1]) }
            }),
        };
        cell.unwrap_or_else(|| plain(String::new(), f64::NAN))
    }

    pub fn spread(&self, group: usize) -> Option<&GroupSpread> {
        self.details.spreads.as_ref()?.groups.get(group)?.as_ref()
    }

    fn number_cell(&self, field: Field, numbers: &NumberSummary, group: usize) -> GroupCell {
        let values = if self.shows_medians { &numbers.medians } else { &numbers.means };
        let [mean, median] =
            [numbers.means[group], numbers.medians[group]].map(|value| self.format(Some(field), value));
        GroupCell {
            text: self.format(Some(field), values[group]),
            help: Some(format!("Mean {mean}, median {median}.")),
            sort_key: values[group],
            contrast: (values[group] - values[self.group_count()]) / (1.5 * numbers.deviation),
        }
    }

    fn format(&self, field: Option<Field>, number: f64) -> String {
        match field.filter(|_| number.is_finite()) {
            Some(field) => self.details.table.column(field.column).format_rounded(number),
            None => String::new(),
        }
    }
}

fn plain(text: String, sort_key: f64) -> GroupCell {
    GroupCell { text, sort_key, ..GroupCell::default() }
}

/// The difference of two shares as Cohen's h, which makes 1% against 5% count for more than 50% against 54%.
fn share_contrast(share: f64, overall: f64) -> f64 {
    2.0 * (share.sqrt().asin() - overall.sqrt().asin())
}

fn category_cell(categories: &CategorySummary, group: usize) -> Option<GroupCell> {
    let name = categories.commonest[group].as_ref()?;
    let [share, overall] = [categories.shares[group], categories.overall_shares[group]];
    Some(GroupCell {
        text: format!("{name} {}", percent(share)),
        help: Some(format!("{name}: {} of the group, and {} of all rows.", percent(share), percent(overall))),
        sort_key: f64::NAN,
        contrast: 0.6 * share_contrast(share, overall).max(0.0),
    })
}
