//! Recognises rows of sums or means at the end of a table by their numbers. Their label proves nothing: a company
//! may be called Total, and a row of totals may be called anything in any language.

use super::{Column, ColumnKind};
use crate::util::error::Result;
use crate::util::text::counted;

/// How many rows at the end may be totals.
const MAX_TOTAL_ROWS: usize = 3;
/// How many columns of numbers are compared. More would add time and no certainty.
const MAX_COLUMNS: usize = 32;

/// How many of the last rows are totals of all rows above them, with a note for the user. `None` if none are.
pub(super) fn find(columns: &[Column], rows: usize) -> Result<Option<(usize, String)>> {
    // Columns of numbers beside an embedding or a matrix describe its rows, and no tool adds totals to those.
    if rows < 3 || columns.iter().any(Column::is_vector_or_matrix) {
        return Ok(None);
    }
    let max_count = MAX_TOTAL_ROWS.min(rows - 2);
    let mut tails = Vec::new();
    for column in columns.iter().filter(|column| column.kind == ColumnKind::Number).take(MAX_COLUMNS) {
        let numbers = column.numbers(None)?;
        let (head, tail) = numbers.split_at(rows - max_count);
        tails.push((head.iter().fold(Sums::default(), Sums::with), tail.to_vec()));
    }
    let are_totals = |&count: &usize| {
        let first = max_count - count;
        (first..max_count).all(|row| {
            let cells =
                tails.iter().map(|(sums, tail)| (tail[..first].iter().fold(*sums, Sums::with), tail[row]));
            is_total(cells.collect(), rows - count, || stands_apart(columns, rows - max_count + row))
        })
    };
    Ok((1..=max_count).rev().find(are_totals).map(|count| {
        let rows = if count == 1 { "row".into() } else { counted(count, "row") };
        (count, format!("Skipped the last {rows}, as the totals or means of the rows above."))
    }))
}

/// Whether a row has a label or a blank where the others have values, and none of their categories.
fn stands_apart(columns: &[Column], row: usize) -> bool {
    let mut has_label = false;
    for column in columns.iter().filter(|column| column.holds_text() || column.missing_count() > 0) {
        let Ok(categories) = column.categories() else { continue };
        match categories.counts.get(categories.codes[row] as usize) {
            Some(2..) if column.holds_text() => return false,
            count => has_label |= count.is_none() || column.holds_text(),
        }
    }
    has_label
}

/// Whether a row holds totals. `cells` has its value in each column, with the sums of the `rows_above`.
fn is_total(mut cells: Vec<(Sums, f64)>, rows_above: usize, stands_apart: impl Fn() -> bool) -> bool {
    cells.retain(|(sums, value)| value.is_finite() && sums.count >= 2.0 && sums.largest_magnitude > 0.0);
    let sums = cells.iter().filter(|(sums, value)| sums.has_sum(*value)).count();
    let matches = cells.iter().filter(|(sums, value)| sums.has_sum(*value) || sums.has_mean(*value)).count();
    // Other columns may hold rates or weighted means. In a table of a few rows, numbers add up by chance. Means alone
    // may also have been imputed for a real row.
    match rows_above {
        ..5 => sums >= 2 && matches == cells.len() && stands_apart(),
        _ => sums >= 2 || (2 * matches >= cells.len() && (sums == 1 || (matches >= 2 && stands_apart()))),
    }
}

/// Running sums of a column's finite values.
#[derive(Clone, Copy, Default)]
struct Sums {
    count: f64,
    mean: f64,
    /// The sum of squared deviations from the mean.
    squares: f64,
    largest_magnitude: f64,
}

impl Sums {
    /// Adds a value, by Welford's method.
    fn with(self, &value: &f64) -> Self {
        if !value.is_finite() {
            return self;
        }
        let count = self.count + 1.0;
        let mean = self.mean + (value - self.mean) / count;
        let squares = self.squares + (value - self.mean) * (value - mean);
        Self { count, mean, squares, largest_magnitude: self.largest_magnitude.max(value.abs()) }
    }

    /// Whether `value` is the sum. A sum that dwarfs every value may have been taken before they were rounded.
    fn has_sum(self, value: f64) -> bool {
        let sum = self.mean * self.count;
        let tolerance = if sum.abs() > 2.5 * self.largest_magnitude { 5e-3 } else { 1e-9 };
        // One non-zero value above and a copy of it here, as in a column of zeros and ones, is no evidence.
        value != 0.0 && value.abs() != self.largest_magnitude && (value - sum).abs() <= tolerance * sum.abs()
    }

    /// Whether `value` is the mean, rounded to so many decimals that no ordinary row would be as close by chance.
    fn has_mean(self, value: f64) -> bool {
        let decimals = value.to_string().split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let deviation = (self.squares / self.count).sqrt();
        let tolerance = (0.51 * 0.1f64.powi(decimals as i32)).max(1e-9 * deviation);
        tolerance < deviation / 100.0 && (value - self.mean).abs() <= tolerance
    }
}
