//! Reads delimited text: CSV, TSV and their relatives.
//!
//! `dialect` guesses the separator and the decimal mark from a sample of rows. `header` and `footer` find where
//! the table begins and ends, and `body` parses the rows between them in parallel. All of these split the text
//! with `records`. A column that is not plain numbers then goes to `infer`, which finds its type.

mod body;
mod dialect;
mod footer;
mod header;
mod records;

use std::sync::Arc;

use polars::prelude::Series;
use rayon::prelude::*;

pub use self::body::DelimitedBody;
use self::dialect::SampledRow;
pub use self::dialect::has_comment_mark;
use self::records::{line_number, line_start};
use super::infer::{self, DecimalMark};
use super::numbers::looks_numeric;
use super::{Decimal, FileContents, ReadOptions, Separator, file_error};
use crate::table::Column;
use crate::table::original::OriginalCells;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::text::counted;

/// Reads `text` as a table, guessing whatever `options` leaves unset.
pub(super) fn read(text: String, options: &ReadOptions, monitor: &dyn Monitor) -> Result<FileContents> {
    let shared_text = Arc::new(text);
    let text = shared_text.as_str();
    let sample_start = match options.header_row {
        None | Some(0) => 0,
        Some(line) => line_start(text, line)
            .ok_or_else(|| file_error(format!("it has no line {line} to be the header")))?,
    };
    let separator = options.separator.unwrap_or_else(|| dialect::guess_separator(text, sample_start));
    let sample = dialect::sample_rows(text, sample_start, separator);
    if sample.is_empty() {
        return Err(file_error("it has no rows"));
    }
    let start = header::find_table_start(&sample, options.header_row.map(|line| line > 0));
    let header = start.header.map(|index| &sample[index]);
    let sampled_body = &sample[start.body..];
    let mark = decimal_mark(options, sampled_body, separator);
    let header_line = header.map_or(0, |row| line_number(text, row.start));

    let skipped_rows = start.header.unwrap_or(start.body);
    let mut notes = describe_guesses(options, separator, mark, header_line, skipped_rows);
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
    if let Some(header_index) = start.header
        && let Some(units) = sample[header_index + 1..start.body].first()
    {
        notes.push(format!("Line {} was skipped as a row of units.", line_number(text, units.start)));
        body_start = units.end;
    }
    let body_end = footer::find_body_end(text, body_start, separator, names.len(), &mut notes);
    let body =
        DelimitedBody::new(shared_text.clone(), body_start..body_end, separator, mark.decimal(), names.len());
    let body = Arc::new(body);
    let (rows, series) = body.parse(sampled_body, &mut notes, monitor)?;

    // An integer has only one plain spelling, except for -0. So a complete column of integers can be exported
    // without the file's text, and the text of a file that has only such columns is freed.
    let has_minus_zero = text.contains("-0");
    let make_column = |(index, (name, series)): (usize, (String, Series))| -> Result<_> {
        monitor.progress(Stage::Load, 0.95)?;
        let series = series.with_name(name.into());
        let mut column_notes = Vec::new();
        let column = if series.dtype().is_string() {
            infer::from_untyped_text(series, mark, &mut column_notes)?
        } else {
            let is_exact = series.dtype().is_integer() && series.null_count() == 0 && !has_minus_zero;
            let original = (!is_exact).then(|| OriginalCells::InFileText(body.clone(), index));
            Column { original, ..Column::new(series)? }
        };
        Ok((column, column_notes))
    };
    let made = names.into_par_iter().zip(series).enumerate().map(make_column).collect::<Result<Vec<_>>>()?;
    let mut columns = Vec::new();
    for (column, column_notes) in made {
        // A separator at the end of each line, or a table away from its sheet's edge, leaves blank columns.
        let is_blank = column.name.is_empty() && column.missing_count() == rows;
        if !is_blank {
            columns.push(column);
            notes.extend(column_notes);
        }
    }
    let options_used = ReadOptions {
        separator: Some(separator),
        header_row: Some(header_line),
        decimal: Some(mark.decimal()),
        ..ReadOptions::default()
    };
    Ok(FileContents { rows, columns, options_used, notes, ..FileContents::default() })
}

/// The decimal mark that the user specified, or else the one that the sample shows, or else a related file's.
fn decimal_mark(options: &ReadOptions, body: &[SampledRow<'_>], separator: Separator) -> DecimalMark {
    if let Some(decimal) = options.decimal {
        return DecimalMark::Specified(decimal);
    }
    match (dialect::guess_decimal(body, separator), options.related_dialect) {
        (DecimalMark::Assumed(_), Some((related_separator, related_decimal)))
            if related_separator == separator =>
        {
            DecimalMark::Assumed(related_decimal)
        }
        (mark, _) => mark,
    }
}

/// A note for each guess that differs from ordinary CSV or TSV. `header_line` is 0 if there is no header.
fn describe_guesses(
    options: &ReadOptions,
    separator: Separator,
    mark: DecimalMark,
    header_line: usize,
    skipped_rows: usize,
) -> Vec<String> {
    let mut notes = Vec::new();
    if options.separator.is_none() && !matches!(separator, Separator::Comma | Separator::Tab) {
        notes.push(format!("The separator was taken to be: {separator}."));
    }
    if options.decimal.is_none() && mark.decimal() == Decimal::Comma {
        notes.push("Numbers were read with a decimal comma.".into());
    }
    if skipped_rows > 0 {
        notes.push(format!("Skipped {} of title or comment above the table.", counted(skipped_rows, "line")));
    }
    if options.header_row.is_none() && header_line == 0 {
        notes.push("The first row looks like data, so the table was read without a header (--header-row overrides this).".into());
    }
    notes
}

/// The header's names, or `column_1`, `column_2`, ... if there is none. A generated name is left empty for a
/// column that is blank in the sample.
fn column_names(header: Option<&SampledRow<'_>>, body: &[SampledRow<'_>], width: usize) -> Vec<String> {
    let has_values =
        |column: usize| body.iter().any(|row| row.cells.get(column).is_some_and(|cell| !cell.is_empty()));
    let Some(header) = header else {
        return (0..width)
            .map(|column| if has_values(column) { format!("column_{}", column + 1) } else { String::new() })
            .collect();
    };
    let mut names = header::names(header, width);
    // R writes no name for its first column, the row names, so the header is one cell short. A separator at the
    // end of each data row also makes the header short, but then the last column is blank.
    if names.len() + 1 == width && has_values(width - 1) {
        names.insert(0, String::new());
    }
    names
}
