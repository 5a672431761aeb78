//! The labels or numbers that shape a supervised map. It is a copy, so editing labels moves no map.

use crate::table::{Categories, ColumnKind, Field, Table};
use crate::umap::external::{Target, TargetMetric};
use crate::util::error::{Error, Result};

/// Whole numbers with up to this many different values are taken for categories, if they repeat.
const FEW_CODES: usize = 50;

impl Target {
    pub fn new(table: &Table, field: Field, metric: Option<TargetMetric>) -> Result<Self> {
        let (column, name) = (&table.columns[field.column], table.field_name(field));
        let is_text = matches!(column.kind, ColumnKind::Category | ColumnKind::Text);
        let mut values = if is_text && metric != Some(TargetMetric::Numbers) {
            codes_of(&column.categories()?).collect()
        } else {
            table.numbers(field)?
        };
        values.iter_mut().filter(|value| !value.is_finite()).for_each(|value| *value = f64::NAN);
        let mut distinct: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
        if distinct.is_empty() {
            return Err(Error::Data(format!(
                "the target \"{name}\" has no {}",
                if is_text { "usable value" } else { "value" }
            )));
        }
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        let are_codes = distinct.len() <= FEW_CODES.min(table.rows / 2)
            && distinct.iter().all(|value| value.fract() == 0.0);
        let is_categorical = is_text || (are_codes && column.kind != ColumnKind::Date);
        let metric =
            metric.unwrap_or(if is_categorical { TargetMetric::Categorical } else { TargetMetric::Numbers });
        // As in umap-learn, unless the two classes are -1 and 1.
        if metric == TargetMetric::Categorical && distinct[0] == -1.0 && distinct != [-1.0, 1.0] {
            values.iter_mut().filter(|value| **value == -1.0).for_each(|value| *value = f64::NAN);
        }
        Ok(Self { name, metric, values, was_feature: false })
    }

    /// Whether it groups the rows just as a label column does.
    pub fn is_of(&self, labels: &Categories) -> bool {
        let is_alike = |(own, code): (&f64, f64)| *own == code || (own.is_nan() && code.is_nan());
        self.metric == TargetMetric::Numbers || self.values.iter().zip(codes_of(labels)).all(is_alike)
    }
}

/// A category named -1 is unlabelled, as the number is.
fn codes_of(categories: &Categories) -> impl Iterator<Item = f64> {
    let (names, are_signs) = (&categories.names, categories.names == ["-1", "1"]);
    let is_label = move |code: u32| names.get(code as usize).is_some_and(|name| name != "-1" || are_signs);
    categories.codes.iter().map(move |&code| if is_label(code) { code.into() } else { f64::NAN })
}
