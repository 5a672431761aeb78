//! Delimited text: from its dialect and header, through its body, to columns.

use std::sync::Arc;

use polars::prelude::Series;
use rayon::prelude::*;

use super::body::Body;
use super::dialect::{self, Row};
use super::interpret::{self, DecimalMark};
use super::numbers::looks_numeric;
use super::records::{line_number, line_start};
use super::{Contents, Decimal, ReadOptions, Separator, bad, footer, header};
use crate::table::Column;
use crate::table::original::Original;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::text::counted;

pub fn read(text: String, options: &ReadOptions, monitor: &dyn Monitor) -> Result<Contents> {
    let shared_text = Arc::new(text);
    let text = shared_text.as_str();
    let from = match options.header_row {
        None | Some(0) => 0,
        Some(line) => {
            line_start(text, line).ok_or_else(|| bad(format!("it has no line {line} to be the header")))?
        }
    };
    let separator = options.separator.unwrap_or_else(|| dialect::guess_separator(text, from));
    let rows = dialect::sample(text, from, separator);
    if rows.is_empty() {
        return Err(bad("it has no rows"));
    }
    let start = header::find(&rows, options.header_row.map(|line| line > 0));
    let (header, sampled_body) = (start.header.map(|index| &rows[index]), &rows[start.body..]);
    let guess = || match (dialect::guess_decimal(sampled_body, separator), options.precedent) {
        (DecimalMark::Assumed(_), Some((same, decimal))) if same == separator => {
            DecimalMark::Assumed(decimal)
        }
        (mark, _) => mark,
    };
    let mark = options.decimal.map_or_else(guess, DecimalMark::Given);
    let header_row = header.map_or(0, |row| line_number(text, row.start));
    let mut notes =
        describe_guesses(options, separator, mark, header_row, start.header.unwrap_or(start.body));

    let has_dotted_number = || {
        sampled_body.iter().flat_map(|row| &row.cells).any(|cell| cell.contains('.') && looks_numeric(cell))
    };
    if matches!(mark, DecimalMark::Assumed(Decimal::Point))
        && separator == Separator::Semicolon
        && has_dotted_number()
    {
        notes.push("Points were read as decimal marks. If they group thousands, set the decimal mark to comma (--decimal).".into());
    }
    if options.header_row.is_none()
        && header.is_some_and(|row| row.cells.iter().all(|cell| looks_numeric(cell)))
    {
        notes.push(
            "The first row's numbers were taken for column names (--header-row 0 makes them data).".into(),
        );
    }
    let names = column_names(header, sampled_body, start.width);
    let mut body_start = header.map_or_else(|| sampled_body[0].start, |row| row.end);
    if let Some(units) = start.header.map(|header| &rows[header + 1..start.body]).and_then(<[Row<'_>]>::first)
    {
        notes.push(format!("Line {} was skipped as a row of units.", line_number(text, units.start)));
        body_start = units.end;
    }
    let body_end = footer::body_end(text, body_start, separator, names.len(), &mut notes);
    let body = Arc::new(Body::new(
        shared_text.clone(),
        body_start..body_end,
        separator,
        mark.decimal(),
        names.len(),
    ));
    let (row_count, series) = body.parse(sampled_body, &mut notes, monitor)?;

    // Whole numbers have one spelling, but for -0. A file of nothing else need not be kept.
    let has_minus_zero = text.contains("-0");
    let column = |(index, (name, series)): (usize, (String, Series))| -> Result<_> {
        monitor.progress(Stage::Load, 0.95)?;
        let (mut notes, series) = (Vec::new(), series.with_name(name.into()));
        let column = if series.dtype().is_string() {
            interpret::any_text(series, mark, &mut notes)?
        } else {
            let is_exact = series.dtype().is_integer() && series.null_count() == 0 && !has_minus_zero;
            let original = (!is_exact).then(|| Original::InText(body.clone(), index));
            Column { original, ..Column::new(series)? }
        };
        Ok((column, notes))
    };
    let mut columns = Vec::new();
    for (column, more_notes) in
        names.into_par_iter().zip(series).enumerate().map(column).collect::<Result<Vec<_>>>()?
    {
        // A separator at the end of each line, or a table set off from the sheet's edge, leaves these.
        if !(column.name.is_empty() && column.missing() == row_count) {
            columns.push(column);
            notes.extend(more_notes);
        }
    }
    let reading = ReadOptions {
        separator: Some(separator),
        header_row: Some(header_row),
        decimal: Some(mark.decimal()),
        ..ReadOptions::default()
    };
    Ok(Contents { rows: row_count, columns, reading, notes, ..Contents::default() })
}

fn describe_guesses(
    options: &ReadOptions,
    separator: Separator,
    mark: DecimalMark,
    header_row: usize,
    skipped: usize,
) -> Vec<String> {
    let mut notes = Vec::new();
    if options.separator.is_none() && !matches!(separator, Separator::Comma | Separator::Tab) {
        notes.push(format!("The separator was taken to be: {separator}."));
    }
    if options.decimal.is_none() && mark.decimal() == Decimal::Comma {
        notes.push("Numbers were read with a decimal comma.".into());
    }
    if skipped > 0 {
        notes.push(format!("Skipped {} of title or comment above the table.", counted(skipped, "line")));
    }
    if options.header_row.is_none() && header_row == 0 {
        notes.push("The first row looks like data, so the table was read without a header (--header-row overrides this).".into());
    }
    notes
}

fn column_names(header: Option<&Row<'_>>, body: &[Row<'_>], width: usize) -> Vec<String> {
    let is_used =
        |column: usize| body.iter().any(|row| row.cells.get(column).is_some_and(|cell| !cell.is_empty()));
    let Some(header) = header else {
        return (0..width)
            .map(|column| if is_used(column) { format!("column_{}", column + 1) } else { String::new() })
            .collect();
    };
    let mut names = header::names(header, width);
    // R gives the column of row names no name. A separator at the end of each row looks the same, but is empty.
    if names.len() + 1 == width && is_used(width - 1) {
        names.insert(0, String::new());
    }
    names
}
