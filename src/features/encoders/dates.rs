//! Encodes dates, timestamps and durations as the number of ticks that the column stores.

use super::{EncoderInput, numbers};
use crate::features::feature_column::FeatureColumn;
use crate::table::Column;
use crate::table::interpret::serial_dates;
use crate::util::error::{Error, Result};

/// Remembers the unit of the training column, since another file may count days where that one counted
/// microseconds.
#[derive(Debug, PartialEq)]
pub struct DateEncoder {
    pub ticks_per_day: f64,
}

impl DateEncoder {
    /// Returns `None` if the column does not hold dates.
    pub(super) fn fit(column: &Column) -> Option<Self> {
        column.ticks_per_day().map(|ticks_per_day| Self { ticks_per_day })
    }

    pub(super) fn transform(&self, input: EncoderInput<'_>) -> Result<FeatureColumn> {
        let converted = serial_dates::convert(input.column())?;
        let column = converted.as_ref().unwrap_or(input.column());
        let unconverted = numbers::read_scalars(input)?;
        match column.ticks_per_day() {
            Some(ticks_per_day) if ticks_per_day != self.ticks_per_day || converted.is_some() => {
                let ticks =
                    column.numbers(None)?.into_iter().map(|ticks| ticks * self.ticks_per_day / ticks_per_day);
                Ok(FeatureColumn::from_numbers(input.index, &ticks.collect::<Vec<_>>()))
            }
            // A column with no values at all cannot show that it is one of dates.
            None if column.missing_count() < input.table.rows => Err(Error::Data(format!(
                "\"{}\" does not hold dates in {}; write them as 2024-12-31",
                column.name, input.table.name
            ))),
            _ => Ok(unconverted),
        }
    }
}
