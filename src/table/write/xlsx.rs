//! Writes a table as an Excel workbook of one sheet.
//!
//! Each cell has a type, so text is never run as a formula, and needs no escaping. A value that Excel would round or
//! misread, such as a 19-digit id or a date before March 1900, is written as text.

use std::io::Write;

use polars::prelude::{AnyValue, DataFrame};
use rust_xlsxwriter::{Format, Workbook, Worksheet, XlsxError};
use unicode_width::UnicodeWidthStr;

use super::cells;
use super::frames::TableLayout;
use crate::util::error::{Error, Result};
use crate::util::text::{counted, format_count};

/// The most rows below the header, and the most columns, that a sheet holds.
const MAX_ROWS: usize = (1 << 20) - 1;
const MAX_COLUMNS: usize = 1 << 14;
const MAX_CELL_CHARACTERS: usize = 32_767;
/// Excel keeps 15 digits of a number.
const FIRST_ROUNDED_INTEGER: f64 = 1e15;
/// Excel's serial number of 1 January 1970.
const UNIX_EPOCH_SERIAL: f64 = 25_569.0;
/// The serial numbers from 1 March 1900 to the end of 9999. Earlier ones are a day out, or negative.
const VALID_SERIALS: std::ops::Range<f64> = 61.0..2_958_466.0;
/// A column's width is fitted to this many of its first cells.
const MEASURED_ROWS: usize = 100;

/// Fails if a sheet has no room for a table of this size.
pub(super) fn check_size(rows: usize, columns: usize) -> Result<()> {
    if rows <= MAX_ROWS && columns <= MAX_COLUMNS {
        return Ok(());
    }
    Err(Error::Data(format!(
        "an .xlsx sheet holds up to {} rows and {} columns, and this table has {} and {}; write .csv or .parquet",
        format_count(MAX_ROWS),
        format_count(MAX_COLUMNS),
        counted(rows, "row"),
        counted(columns, "column")
    )))
}

struct CellFormats {
    plain: Format,
    header: Format,
    share: Format,
    date: Format,
    date_time: Format,
}

pub(super) fn write(
    layout: &TableLayout<'_>,
    batches: impl Iterator<Item = Result<DataFrame>>,
    out: impl Write + Send,
) -> Result<()> {
    let formats = CellFormats {
        plain: Format::new(),
        header: Format::new().set_bold(),
        share: Format::new().set_num_format("0.0%"),
        date: Format::new().set_num_format("yyyy-mm-dd"),
        date_time: Format::new().set_num_format("yyyy-mm-dd hh:mm:ss"),
    };
    let width = layout.schema.len();
    check_size(0, width)?;
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet_with_constant_memory()?;
    sheet.set_freeze_panes(1, 0)?;
    for (column, name) in (0..).zip(layout.schema.iter_names()) {
        write_text(sheet, (0, column), name, &formats.header)?;
    }
    let mut rows = 0;
    for batch in batches {
        let batch = batch?;
        check_size(rows + batch.height(), width)?;
        if rows == 0 {
            fit_widths(sheet, &batch)?;
        }
        for row in 0..batch.height() {
            rows += 1;
            for (index, column) in batch.columns().iter().enumerate() {
                let is_share = layout.share_columns.contains(&index);
                write_cell(sheet, (rows as u32, index as u16), column.get(row)?, is_share, &formats)?;
            }
        }
    }
    sheet.autofilter(0, 0, rows as u32, width as u16 - 1)?;
    Ok(workbook.save_to_writer(out)?)
}

fn fit_widths(sheet: &mut Worksheet, batch: &DataFrame) -> Result<()> {
    for (index, column) in (0..).zip(batch.columns()) {
        let width_of = |row| column.get(row).map_or(0, |value| cells::text(value).width());
        let widest = (0..batch.height().min(MEASURED_ROWS)).map(width_of).max().unwrap_or(0);
        // Excel shows about eleven characters of a fraction, and puts a button after each name.
        let widest = widest.min(if column.dtype().is_float() { 11 } else { 60 });
        sheet.set_column_width(index, (widest + 2).max(column.name().width() + 4).min(64) as f64)?;
    }
    Ok(())
}

fn write_cell(
    sheet: &mut Worksheet,
    (row, column): (u32, u16),
    value: AnyValue<'_>,
    is_share: bool,
    formats: &CellFormats,
) -> Result<()> {
    let number_format = if is_share { &formats.share } else { &formats.plain };
    let serial = |days: f64| Some(days + UNIX_EPOCH_SERIAL).filter(|serial| VALID_SERIALS.contains(serial));
    let (number, format) = match value {
        AnyValue::Null => return Ok(()),
        AnyValue::Boolean(boolean) => return Ok(sheet.write_boolean(row, column, boolean).map(drop)?),
        AnyValue::Date(days) => (serial(days.into()), &formats.date),
        // Excel has no time zones, so a time that has one stays text.
        AnyValue::Datetime(ticks, unit, None) => {
            (serial(ticks as f64 / cells::ticks_per_day(unit) as f64), &formats.date_time)
        }
        // Widening an f32 directly would turn 0.1 into 0.10000000149.
        AnyValue::Float32(number) => (number.to_string().parse().ok(), number_format),
        AnyValue::Float64(number) => (Some(number), number_format),
        _ if value.dtype().is_numeric() => {
            (value.extract::<f64>().filter(|number| number.abs() < FIRST_ROUNDED_INTEGER), number_format)
        }
        _ => (None, &formats.plain),
    };
    match number {
        Some(number) if number.is_nan() => Ok(()),
        Some(number) if number.is_finite() => {
            Ok(sheet.write_number_with_format(row, column, number, format).map(drop)?)
        }
        _ => write_text(sheet, (row, column), &cells::text(value), &formats.plain),
    }
}

fn write_text(sheet: &mut Worksheet, (row, column): (u32, u16), text: &str, format: &Format) -> Result<()> {
    if text.len() > MAX_CELL_CHARACTERS && text.encode_utf16().count() > MAX_CELL_CHARACTERS {
        return Err(Error::Data(format!(
            "an .xlsx cell holds up to {} characters, and column {} has more in row {row}; write .csv or .parquet",
            format_count(MAX_CELL_CHARACTERS),
            column + 1
        )));
    }
    sheet.write_string_with_format(row, column, text, format)?;
    Ok(())
}

#[doc(hidden)]
impl From<XlsxError> for Error {
    fn from(error: XlsxError) -> Self {
        Self::Data(error.to_string())
    }
}
