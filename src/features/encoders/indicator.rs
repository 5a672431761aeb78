//! Encodes a column of two words, or a tick box, as one column of zeros and ones.

use std::collections::BTreeSet;

use super::EncoderInput;
use crate::features::feature_column::FeatureColumn;
use crate::table::interpret::two_values::{TwoValues, canonical_spelling};
use crate::table::write::escape_formulas;
use crate::table::{Column, ColumnKind};
use crate::util::error::Result;
use crate::util::text::listed;

/// Remembers the two values of the training column. Any other value is missing.
#[derive(Debug, PartialEq)]
pub struct IndicatorEncoder {
    pub values: TwoValues,
}

impl IndicatorEncoder {
    /// Returns `None` unless the column is to be treated as two values, and they are not two numbers already.
    pub(super) fn fit(column: &Column, kind: ColumnKind) -> Option<Self> {
        let values = column.two_values.as_ref().filter(|_| kind == ColumnKind::Boolean)?;
        (column.holds_text() || values.zero.is_none()).then(|| Self { values: values.clone() })
    }

    pub(super) fn transform(
        &self,
        input: EncoderInput<'_>,
        notes: &mut Vec<String>,
    ) -> Result<FeatureColumn> {
        let column = input.column();
        let TwoValues { zero, one } = &self.values;
        let found = column.categories()?;
        let mut unseen = BTreeSet::new();
        let mut encode = |name: &String| {
            let spelling = canonical_spelling(name);
            // The table may be an export, which escapes values that look like spreadsheet formulas.
            let is = |value: &str| spelling == value || spelling == escape_formulas(value);
            if is(one) {
                1.0
            } else if is(zero.as_deref().unwrap_or("0")) || (zero.is_none() && spelling == "NaN") {
                0.0
            } else {
                unseen.insert(format!("\"{name}\""));
                f64::NAN
            }
        };
        let by_code: Vec<f64> = found.names.iter().map(&mut encode).collect();
        if !unseen.is_empty() {
            notes.push(format!(
                "{} has values that the map has not seen, and that count as missing: {}.",
                column.name,
                listed(unseen)
            ));
        }
        let blank = if zero.is_none() { 0.0 } else { f64::NAN };
        let numbers: Vec<f64> =
            found.codes.iter().map(|&code| by_code.get(code as usize).copied().unwrap_or(blank)).collect();
        Ok(FeatureColumn {
            is_tick_box: zero.is_none(),
            ..FeatureColumn::from_numbers(input.index, &numbers)
        })
    }
}
