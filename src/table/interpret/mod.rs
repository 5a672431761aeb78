//! Guesses what a table's values mean, whatever format they came from: which numbers are codes for a missing
//! value, which are dates, and which columns have just two values.
//!
//! Only the values that a column computes with change. It still shows and exports what the file held.

pub mod missing_codes;
pub mod serial_dates;
#[cfg(test)]
mod tests;
pub mod two_values;

use rayon::prelude::*;

use super::Column;
use super::read::{NO_GUESSED_CODES, ReadOptions};
use crate::util::error::Result;

pub(super) fn apply(
    columns: &mut [Column],
    rows: usize,
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<()> {
    let (switches, declared): (Vec<_>, Vec<_>) =
        options.missing_values.iter().map(|value| value.trim()).partition(|&value| value == NO_GUESSED_CODES);
    missing_codes::apply_declared(columns, &declared, options, notes)?;
    if options.takes_values_literally {
        return Ok(());
    }
    if switches.is_empty() {
        missing_codes::apply_guessed(columns, rows, notes)?;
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
    two_values::mark(columns, rows)
}
