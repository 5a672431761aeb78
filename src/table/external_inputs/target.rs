//! Builds the target of a supervised UMAP (umap-learn's `y`) from a field. The target copies the field's values, so
//! editing a label column afterwards does not change the map.

use crate::table::{Categories, ColumnKind, Field, Table};
use crate::umap::external::{Target, TargetMetric};
use crate::util::error::{Error, Result};

/// Whole numbers with up to this many distinct values are taken for categories, if they repeat.
const MAX_DISTINCT_CODES: usize = 50;

impl Target {
    /// Copies `field` as a target. Without a `metric`, text and a few repeated integers are categorical, and other
    /// values are numbers. Fails if no row has a value.
    pub fn new(table: &Table, field: Field, metric: Option<TargetMetric>) -> Result<Self> {
        let column = table.column(field.column);
        let name = table.field_name(field);
        let is_text = column.holds_text();
        let mut values = if is_text && metric != Some(TargetMetric::Numbers) {
            codes_of(&column.categories()?).collect()
        } else {
            table.numbers(field)?
        };
        for value in values.iter_mut().filter(|value| !value.is_finite()) {
            *value = f64::NAN;
        }
        let mut distinct: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
        if distinct.is_empty() {
            return Err(Error::Data(format!(
                "the target \"{name}\" has no {}",
                if is_text { "usable value" } else { "value" }
            )));
        }
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        let are_codes = distinct.len() <= MAX_DISTINCT_CODES.min(table.rows / 2)
            && distinct.iter().all(|value| value.fract() == 0.0);
        let is_categorical = is_text || (are_codes && column.kind != ColumnKind::Date);
        let metric =
            metric.unwrap_or(if is_categorical { TargetMetric::Categorical } else { TargetMetric::Numbers });
        if metric == TargetMetric::Categorical && is_minus_one_unlabelled(&distinct) {
            for value in values.iter_mut().filter(|value| **value == -1.0) {
                *value = f64::NAN;
            }
        }
        Ok(Self { name, metric, values, was_feature: false })
    }

    /// Whether the target is up to date with the label column `labels`. A numeric target always counts as up to date.
    #[cfg(feature = "gui")]
    pub fn matches_labels(&self, labels: &Categories) -> bool {
        let is_equal = |(value, code): (&f64, f64)| *value == code || (value.is_nan() && code.is_nan());
        self.metric == TargetMetric::Numbers || self.values.iter().zip(codes_of(labels)).all(is_equal)
    }
}

/// Whether -1 means unlabelled, as in umap-learn, among these ascending classes. It does not on a scale that runs
/// from -1 to 1, or that has lower values.
fn is_minus_one_unlabelled(classes: &[f64]) -> bool {
    classes.first() == Some(&-1.0) && classes.last() != Some(&1.0)
}

/// Each row's category code, or NaN if the row is unlabelled.
fn codes_of(categories: &Categories) -> impl Iterator<Item = f64> {
    let names = &categories.names;
    let numbers: Option<Vec<f64>> = names.iter().map(|name| name.parse().ok()).collect();
    let keeps_minus_one = numbers.is_some_and(|numbers| !is_minus_one_unlabelled(&numbers));
    let is_label =
        move |code: u32| names.get(code as usize).is_some_and(|name| name != "-1" || keeps_minus_one);
    categories.codes.iter().map(move |&code| if is_label(code) { code.into() } else { f64::NAN })
}
