//! Recognises ids among columns of whole numbers by their values.

use std::collections::HashSet;

use super::names;
use crate::table::Column;

/// Whether the column's values tell rows apart rather than measure them. `index` is its place in the table.
pub fn holds_ids(column: &Column, index: usize, rows: usize) -> bool {
    let extent = column.summary.extent;
    let present = (rows - column.missing_count()) as f64;
    let span = extent.range() + 1.0;
    if present < 5.0 || span < present || !column.is_whole() {
        return false;
    }
    let mut numbers = column.numbers(None).unwrap_or_default();
    numbers.retain(|number| number.is_finite());
    let rises_by_at_most =
        |step: f64| numbers.windows(2).all(|pair| (1.0..=step).contains(&(pair[1] - pair[0])));
    // In a table that is sorted by a measurement, the steps are far wider at the ends than in the middle.
    let is_counter = (index < 2 && rises_by_at_most(1.0))
        || (index == 0 && present >= 20.0 && rises_by_at_most(8.0 * span / present));
    // Measurements this dense would repeat about this many values by chance.
    let expected_repeats = present * present / (2.0 * span);
    let mut seen = HashSet::new();
    is_counter
        || ((expected_repeats >= 8.0 || (present >= 50.0 && common_digits(column) >= 9.0))
            && numbers.iter().all(|number| seen.insert(number.to_bits())))
}

/// Whether both the name and the values of a column hint at a code, although neither would be enough alone.
pub fn holds_codes(column: &Column, rows: usize) -> bool {
    rows - column.missing_count() >= 20
        && column.is_whole()
        && common_digits(column) >= 5.0
        && names::may_name_an_id(column)
}

/// How many digits every number of the column has, or 0 if they differ. Telephone and account numbers all have the
/// same number of digits, which few measurements do.
fn common_digits(column: &Column) -> f64 {
    let extent = column.summary.extent;
    let [fewest, most] = [extent.min, extent.max].map(|number| number.log10().floor() + 1.0);
    if fewest == most { most } else { 0.0 }
}

/// Whether the column holds the row numbers that pandas or R writes without a name. They differ between two files
/// about the same things, so they are no id to join them by.
pub fn is_unnamed_counter(column: &Column, rows: usize) -> bool {
    let is_unnamed = ["index", "unnamed"]
        .iter()
        .any(|word| names::words(&column.name).first().is_some_and(|first| first == word));
    is_unnamed && column.summary.extent.min <= 1.0 && column.summary.extent.range() + 1.0 == rows as f64
}
