//! Guesses what a table's values mean, whatever format they came from: which numbers are codes for a missing
//! value, where `NA` is not one, which numbers are dates, which columns have just two values, and which words are
//! spellings of one category.
//!
//! Only the values that a column computes with change. It still shows and exports what the file held.

pub mod missing_codes;
pub mod na_as_code;
pub mod serial_dates;
pub mod spellings;
#[cfg(test)]
mod tests;
pub mod two_values;

use rayon::prelude::*;

use super::Column;
use super::read::{NO_GUESSED_CODES, NO_GUESSED_CODES_IN, ReadOptions};
use crate::util::error::Result;

pub(super) fn apply(
    columns: &mut [Column],
    rows: usize,
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<()> {
    let is_switch = |value: &&str| *value == NO_GUESSED_CODES || value.starts_with(NO_GUESSED_CODES_IN);
    let (switches, declared): (Vec<_>, Vec<_>) =
        options.missing_values.iter().map(|value| value.trim()).partition(is_switch);
    missing_codes::apply_declared(columns, &declared, options, notes)?;
    let exempt = exempt_columns(&switches);
    for column in columns.iter_mut().filter(|column| exempt.contains(&column.name.as_str())) {
        na_as_code::keep(column)?;
    }
    if options.takes_values_literally {
        return Ok(());
    }
    if !declared.iter().any(|value| value.eq_ignore_ascii_case(na_as_code::NA)) {
        na_as_code::apply_guessed(columns, notes)?;
    }
    // A count is just a count: a gene's few high values are no codes, and its zeros and ones are not two answers.
    if let Some(first) = columns.iter().position(|column| column.holds_counts() && column.holds_numbers()) {
        let count = columns[first..].iter().take_while(|column| column.holds_counts()).count();
        columns[first..].rotate_left(count);
        let others = columns.len() - count;
        let result = guess(&mut columns[..others], rows, &switches, options, notes);
        columns[first..].rotate_right(count);
        return result;
    }
    guess(columns, rows, &switches, options, notes)
}

/// The columns in which `switches` turn off the guesses about missing values.
fn exempt_columns<'a>(switches: &[&'a str]) -> Vec<&'a str> {
    switches.iter().filter_map(|switch| switch.strip_prefix(NO_GUESSED_CODES_IN)).collect()
}

/// `switches` are the entries of `missing_values` that turn the guessing of codes off.
fn guess(
    columns: &mut [Column],
    rows: usize,
    switches: &[&str],
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<()> {
    if !switches.contains(&NO_GUESSED_CODES) {
        let mut exempt = exempt_columns(switches);
        exempt.retain(|name| !options.drop.iter().any(|dropped| dropped == name));
        for name in &exempt {
            super::find_column(columns, name, "the table")?;
        }
        missing_codes::apply_guessed(columns, rows, &exempt, notes)?;
    }
    let dates = columns.par_iter().map(serial_dates::guess).collect::<Result<Vec<_>>>()?;
    for (column, dates) in columns.iter_mut().zip(dates) {
        if let Some(dates) = dates {
            notes.push(format!(
                "{} was read as dates, from {}.",
                column.name,
                dates.format_number(dates.summary.extent.min)
            ));
            *column = dates;
        }
    }
    two_values::mark(columns, rows)?;
    if options.exact_spelling { Ok(()) } else { spellings::join(columns, notes) }
}
