//! Dates written as text.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime};
use polars::prelude::*;

use crate::util::error::Result;

const DAY_FORMATS: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%d.%m.%Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%B %d, %Y",
];
const TIME_FORMATS: &[&str] = &["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

pub enum Dates {
    Read(Series),
    /// Day and month could be either way round.
    Ambiguous,
    No,
}

/// Reads `cells` as dates if one format fits them all.
pub fn read(cells: &StringChunked) -> Result<Dates> {
    let under = |format: &&str| {
        cells
            .iter()
            .map(|cell| cell.map_or(Some(None), |cell| moment(cell, format).map(Some)))
            .collect::<Option<Vec<_>>>()
    };
    let mut readings = DAY_FORMATS.iter().filter_map(under);
    let Some(moments) = readings.next() else { return Ok(Dates::No) };
    if readings.any(|other| other != moments) {
        return Ok(Dates::Ambiguous);
    }
    let milliseconds: Int64Chunked =
        moments.iter().map(|moment| moment.map(|moment| moment.and_utc().timestamp_millis())).collect();
    let series = milliseconds.into_datetime(TimeUnit::Milliseconds, None).into_series();
    let whole_days = moments.iter().flatten().all(|moment| moment.time() == NaiveTime::MIN);
    Ok(Dates::Read(if whole_days { series.cast(&DataType::Date)? } else { series }))
}

fn moment(cell: &str, day_format: &str) -> Option<NaiveDateTime> {
    let (day, rest) = NaiveDate::parse_and_remainder(cell, day_format).ok()?;
    // chrono takes "1-2-3" as a day in the year 1.
    if chrono::Datelike::year(&day) < 1000 {
        return None;
    }
    let Some(time) = rest.strip_prefix(['T', ' ']) else {
        return rest.is_empty().then(|| day.and_time(NaiveTime::MIN));
    };
    let local = TIME_FORMATS.iter().find_map(|format| NaiveTime::parse_from_str(time, format).ok());
    local
        .map(|time| day.and_time(time))
        .or_else(|| Some(DateTime::parse_from_rfc3339(cell).ok()?.naive_utc()))
}
