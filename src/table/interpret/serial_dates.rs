//! Dates that a file holds as plain numbers: a spreadsheet's serial days, 20240131, or Unix time.

use chrono::NaiveDate;
use polars::prelude::{DataType, Int64Chunked, IntoSeries, TimeUnit};

use crate::table::column::ColumnData;
use crate::table::{Column, ColumnKind, roles};
use crate::util::error::Result;

const DAY_MILLISECONDS: f64 = 86_400_000.0;
/// The serial number that spreadsheets give to 1 January 1970.
const SERIAL_OF_1970: f64 = 25_569.0;

/// The column as dates, if its name suggests dates and all its numbers can be some.
pub(super) fn guess(column: &Column) -> Result<Option<Column>> {
    if column.kind == ColumnKind::Number && roles::is_named_as_date(column) {
        convert(column)
    } else {
        Ok(None)
    }
}

/// The column as dates, if all its numbers lie in the range that one way of counting has for recent times.
pub fn convert(column: &Column) -> Result<Option<Column>> {
    let (ColumnKind::Number, ColumnData::Series { stored, .. }) = (column.kind, &column.data) else {
        return Ok(None);
    };
    let to_milliseconds: fn(f64) -> Option<f64> = match (column.summary.extent.min, column.summary.extent.max)
    {
        (7_000.0..60_000.0, 25_000.0..60_000.0) => {
            |serial| Some((serial - SERIAL_OF_1970) * DAY_MILLISECONDS)
        }
        (1.9e7..2.1e7, 1.9e7..2.1e7) => |digits| {
            let digits = digits as u32;
            let date = NaiveDate::from_ymd_opt((digits / 10_000) as i32, digits / 100 % 100, digits % 100)?;
            Some(f64::from(date.to_epoch_days()) * DAY_MILLISECONDS)
        },
        (5e8..3e9, 5e8..3e9) => |seconds| Some(1000.0 * seconds),
        (5e11..3e12, 5e11..3e12) => Some,
        _ => return Ok(None),
    };
    let convert_cell = |number: f64| {
        if number.is_finite() {
            to_milliseconds(number).map(|time| Some(time.round() as i64))
        } else {
            Some(None)
        }
    };
    let Some(times) = column.numbers(None)?.into_iter().map(convert_cell).collect::<Option<Vec<_>>>() else {
        return Ok(None);
    };
    let all_midnight = times.iter().flatten().all(|time| time % DAY_MILLISECONDS as i64 == 0);
    let times =
        times.into_iter().collect::<Int64Chunked>().into_datetime(TimeUnit::Milliseconds, None).into_series();
    let dates = if all_midnight { times.cast(&DataType::Date)? } else { times };
    let converted = Column::with_parsed_values(stored.clone(), dates)?;
    Ok(Some(Column { name: column.name.clone(), original: column.original.clone(), ..converted }))
}
