//! Finds the columns that have just two values, however those are spelt: 0 and 1, Yes and No, TRUE and FALSE, two
//! other words or numbers, or a mark and a blank. All of them get the kind `Boolean`, and so the same weight.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::spellings::{is_mixed_genotype, tidied};
use crate::table::{Column, ColumnKind, same_unit};
use crate::util::error::Result;

/// In fewer rows than this, any column may have two values by chance. Only yes and no count there.
const MIN_ROWS: usize = 10;
/// A text column is looked at if it has up to this many spellings, such as "Yes", "yes" and "Y".
const MAX_SPELLINGS: usize = 8;

/// The two values of a column, each as `canonical_spelling` gives it. Project files store this type as it is.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TwoValues {
    /// The value that counts as 0. `None` for a tick box, in which that is a blank.
    pub zero: Option<String>,
    /// The value that counts as 1.
    pub one: String,
}

/// One spelling for each value: "1" for yes, "0" for no, the shortest form of a number, and otherwise the
/// `tidied` text in lower case.
pub fn canonical_spelling(cell: &str) -> String {
    let cell = tidied(cell).to_lowercase();
    match cell.as_str() {
        "yes" | "y" | "true" | "checked" | "ja" | "wahr" | "oui" | "vrai" | "sí" | "sim" => "1".into(),
        "no" | "n" | "false" | "unchecked" | "nein" | "falsch" | "non" | "faux" | "não" => "0".into(),
        _ => cell.parse::<f64>().map_or(cell, |number| (number + 0.0).to_string()),
    }
}

/// Gives each two-valued column its `two_values` and its kind.
pub(super) fn mark(columns: &mut [Column], rows: usize) -> Result<()> {
    let mut found = columns.par_iter().map(|column| find(column, rows)).collect::<Result<Vec<_>>>()?;
    // A pixel or a gene that happens to have two values is still one of the pixels or genes.
    let numbers = (0..columns.len())
        .filter(|&index| columns[index].kind == ColumnKind::Number && !columns[index].is_constant());
    for block in same_unit::blocks(columns, numbers) {
        if 2 * block.iter().filter(|&&index| found[index].is_some()).count() < block.len() {
            for index in block {
                found[index] = None;
            }
        }
    }
    for (column, two_values) in columns.iter_mut().zip(found) {
        column.set_two_values(two_values);
    }
    Ok(())
}

fn find(column: &Column, rows: usize) -> Result<Option<TwoValues>> {
    let extent = column.summary.extent;
    let mut values: Vec<String> = match column.kind {
        _ if column.is_coordinate() => return Ok(None),
        ColumnKind::Category | ColumnKind::Text if column.summary.distinct <= MAX_SPELLINGS => {
            let spellings = column.categories()?.names;
            // The genotypes AA, Aa and aa are not three spellings of one value.
            if spellings.len() > 2 && spellings.iter().any(|name| is_mixed_genotype(name)) {
                return Ok(None);
            }
            spellings
                .iter()
                .map(|name| canonical_spelling(name))
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect()
        }
        ColumnKind::Number | ColumnKind::Boolean
            if !column.is_in_bare_matrix() && extent.min <= extent.max =>
        {
            let is_at_an_end = |value: &f64| value.is_nan() || *value == extent.min || *value == extent.max;
            let filled_bars = column.summary.histogram.iter().filter(|&&count| count > 0).count();
            if filled_bars > 2 || !column.numbers(None)?.iter().all(is_at_an_end) {
                return Ok(None);
            }
            [extent.min, extent.max].map(|value| (value + 0.0).to_string()).into()
        }
        _ => return Ok(None),
    };
    values.dedup();
    let blanks = column.missing_count();
    let marks = rows - blanks;
    Ok(match &values[..] {
        [zero, one] if marks >= MIN_ROWS || values == ["0", "1"] => {
            Some(TwoValues { zero: Some(zero.clone()), one: one.clone() })
        }
        // A constant with a few gaps is no tick box, and neither is a measurement that was the same whenever it was taken.
        [mark]
            if rows >= MIN_ROWS
                && marks >= 2
                && 20 * blanks >= rows
                && (column.holds_text() || extent.min.fract() == 0.0) =>
        {
            Some(TwoValues { zero: None, one: mark.clone() })
        }
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::{csv_of, measurement, open_text};

    #[test]
    fn a_full_stop_full_width_letters_and_a_separate_accent_make_no_third_value() {
        for odd in ["Café.", "Ｃａｆé", "Cafe\u{301}"] {
            let place = |row: usize| if row == 0 { odd } else { ["Café", "Home"][row % 2] }.to_owned();
            let table = open_text(&csv_of(30, &[("place", &place), ("x", &measurement(1))]));
            assert!(table.columns[0].two_values.is_some(), "{odd}");
            assert_eq!(table.columns[0].merged_categories().unwrap().counts, [15, 15], "{odd}");
        }
    }
}
