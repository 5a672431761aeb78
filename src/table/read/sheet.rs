//! Reads Excel and ODS workbooks.
//!
//! A sheet has the same titles, gaps and stray words as a CSV file. So it is converted to delimited text, which
//! the `delimited` module then reads.

use std::fmt::Write as _;
use std::io::Cursor;
use std::path::Path;

use calamine::{Cell, Data, DataRef, DataType as _, Range, Reader, Sheets, XlsxError};

use super::{Decimal, FileContents, ReadOptions, Separator, delimited, file_error};
use crate::util::capacity;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::text::listed;

/// How likely a sheet is to be the one with the data. Number cells count first, and all cells break a tie.
#[derive(PartialEq, PartialOrd)]
struct SheetScore {
    number_cells: usize,
    used_cells: usize,
}

/// Reads the sheet that `options` names, or else the sheet with the most numbers.
pub fn read(path: &Path, options: &ReadOptions, monitor: &dyn Monitor) -> Result<FileContents> {
    capacity::check_memory(path.metadata()?.len() as f64, || "reading it".into())?;
    let bytes = std::fs::read(path).map_err(file_error)?;
    let unpacked_bytes =
        zip::ZipArchive::new(Cursor::new(&bytes[..])).ok().and_then(|archive| archive.decompressed_size());
    capacity::check_memory(unpacked_bytes.unwrap_or(0) as f64, || "unpacking it".into())?;
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(&bytes[..])).map_err(|_| {
        file_error(
            "it is an archive, but not a readable Excel or ODS workbook; unpack it, or remove its password",
        )
    })?;
    let sheets = workbook.sheet_names();
    if let Some(name) = options.sheet.as_ref().filter(|name| !sheets.contains(name)) {
        return Err(file_error(format!("it has no sheet named \"{name}\"; it has {}", listed(&sheets))));
    }
    // A cover page often comes first, so the sheet with the most numbers is the likeliest.
    let mut best: Option<(SheetScore, &String, Range<Data>)> = None;
    for name in sheets.iter().filter(|&name| options.sheet.as_ref().is_none_or(|wanted| wanted == name)) {
        monitor.progress(Stage::Load, 0.05)?;
        let cells = read_sheet(&mut workbook, name)?;
        let score = SheetScore {
            number_cells: cells.used_cells().filter(|(_, _, cell)| cell.is_float() || cell.is_int()).count(),
            used_cells: cells.used_cells().count(),
        };
        if best.as_ref().is_none_or(|(best_score, ..)| score > *best_score) {
            best = Some((score, name, cells));
        }
    }
    let (_, name, cells) = best.ok_or_else(|| file_error("it has no sheets"))?;

    let text_options = ReadOptions {
        separator: Some(Separator::Pipe),
        header_row: options.header_row,
        decimal: options.decimal,
        ..ReadOptions::default()
    };
    let mut contents = delimited::read(to_delimited_text(&cells, options.decimal), &text_options, monitor)?;
    if sheets.len() > 1 && options.sheet.is_none() {
        contents.notes.insert(
            0,
            format!(
                "Read the sheet with the most numbers, \"{name}\", of {} (--sheet picks another).",
                listed(&sheets)
            ),
        );
    }
    contents.options_used =
        ReadOptions { separator: None, sheet: Some(name.clone()), ..contents.options_used };
    Ok(FileContents { sheets, ..contents })
}

/// Reads a sheet's cells. A `Range` allocates every cell between its corners, which two distant cells can make
/// huge, so the size of an .xlsx sheet is checked first.
fn read_sheet(workbook: &mut Sheets<Cursor<&[u8]>>, name: &str) -> Result<Range<Data>> {
    let Sheets::Xlsx(workbook) = workbook else { return workbook.worksheet_range(name).map_err(file_error) };
    let mut reader = match workbook.worksheet_cells_reader(name) {
        Err(XlsxError::NotAWorksheet(_)) => return Ok(Range::empty()),
        reader => reader.map_err(file_error)?,
    };
    let mut cells = Vec::new();
    let (mut first_row, mut last_row) = (u32::MAX, 0u32);
    let (mut first_column, mut last_column) = (u32::MAX, 0u32);
    while let Some(cell) = reader.next_cell().map_err(file_error)? {
        if *cell.get_value() != DataRef::Empty {
            let (row, column) = cell.get_position();
            first_row = first_row.min(row);
            last_row = last_row.max(row);
            first_column = first_column.min(column);
            last_column = last_column.max(column);
            cells.push(Cell::new((row, column), cell.get_value().clone().into()));
        }
    }
    let rows = last_row.saturating_sub(first_row) as usize + 1;
    let columns = last_column.saturating_sub(first_column) as usize + 1;
    capacity::check_table(rows, columns, size_of::<Data>())?;
    Range::from_sparse(cells).map_err(file_error)
}

/// Writes a sheet as text separated by `|`. Blank lines stand for the empty rows at the top, so that line
/// numbers in messages are the sheet's row numbers.
fn to_delimited_text(cells: &Range<Data>, decimal: Option<Decimal>) -> String {
    let mut text = "\n".repeat(cells.start().map_or(0, |(row, _)| row as usize));
    let mut cell_text = String::new();
    for row in cells.rows() {
        for (index, cell) in row.iter().enumerate() {
            cell_text.clear();
            // Writing to a string cannot fail.
            let _ = write_cell(&mut cell_text, cell);
            if cell.is_float() && decimal == Some(Decimal::Comma) {
                cell_text = cell_text.replace('.', ",");
            }
            if index > 0 {
                text.push('|');
            }
            text.push_str(&cell_text);
        }
        text.push('\n');
    }
    text
}

fn write_cell(out: &mut String, cell: &Data) -> std::fmt::Result {
    match cell {
        Data::String(text) => write!(out, "\"{}\"", text.trim().replace('"', "\"\"")),
        // Written in full, a number with this many digits would be taken for an id.
        Data::Float(number) if number.abs() >= 1e15 => write!(out, "{number:e}"),
        // A duration, or a time of day with no date. Excel counts both in days.
        Data::DateTime(duration) if duration.is_duration() || duration.as_f64() < 1.0 => {
            let days = duration.as_f64();
            let sign = if days < 0.0 { "-" } else { "" };
            let seconds = (days.abs() * 86_400.0).round() as u64;
            write!(out, "{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
        Data::DateTime(excel_datetime) => match excel_datetime.as_datetime() {
            Some(datetime) if datetime.time() == chrono::NaiveTime::MIN => write!(out, "{}", datetime.date()),
            Some(datetime) => write!(out, "{datetime}"),
            None => write!(out, "{excel_datetime}"),
        },
        other => write!(out, "{other}"),
    }
}
