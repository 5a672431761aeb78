//! Excel and ODS workbooks. A sheet is written out as delimited text and read as that, since it has
//! the same titles, gaps and stray words.

use std::fmt::Write as _;
use std::io::Cursor;
use std::path::Path;

use calamine::{Cell, Data, DataRef, DataType as _, Range, Reader, Sheets, XlsxError};

use super::{Contents, Decimal, ReadOptions, Separator, bad, delimited};
use crate::util::capacity;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::text::listed;

pub fn read(path: &Path, options: &ReadOptions, monitor: &dyn Monitor) -> Result<Contents> {
    capacity::check(path.metadata()?.len() as f64, || "reading it".into())?;
    let bytes = std::fs::read(path).map_err(bad)?;
    let unpacked =
        zip::ZipArchive::new(Cursor::new(&bytes[..])).ok().and_then(|archive| archive.decompressed_size());
    capacity::check(unpacked.unwrap_or(0) as f64, || "unpacking it".into())?;
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(&bytes[..])).map_err(|_| {
        bad("it is an archive, but not a readable Excel or ODS workbook; unpack it, or remove its password")
    })?;
    let sheets = workbook.sheet_names();
    if let Some(name) = options.sheet.as_ref().filter(|name| !sheets.contains(name)) {
        return Err(bad(format!("it has no sheet named \"{name}\"; it has {}", listed(&sheets))));
    }
    // A cover page often comes first, so the sheet with the most numbers is the likeliest.
    let mut best: Option<((usize, usize), &String, Range<Data>)> = None;
    for name in sheets.iter().filter(|&name| options.sheet.as_ref().is_none_or(|wanted| wanted == name)) {
        monitor.progress(Stage::Load, 0.05)?;
        let cells = cells_of(&mut workbook, name)?;
        let size = (
            cells.used_cells().filter(|cell| cell.2.is_float() || cell.2.is_int()).count(),
            cells.used_cells().count(),
        );
        if best.as_ref().is_none_or(|best| size > best.0) {
            best = Some((size, name, cells));
        }
    }
    let (_, name, cells) = best.ok_or_else(|| bad("it has no sheets"))?;

    let as_text = ReadOptions {
        separator: Some(Separator::Pipe),
        header_row: options.header_row,
        decimal: options.decimal,
        ..ReadOptions::default()
    };
    let mut contents = delimited::read(as_delimited(&cells, options.decimal), &as_text, monitor)?;
    if sheets.len() > 1 && options.sheet.is_none() {
        contents.notes.insert(
            0,
            format!(
                "Read the sheet with the most numbers, \"{name}\", of {} (--sheet picks another).",
                listed(&sheets)
            ),
        );
    }
    contents.reading = ReadOptions { separator: None, sheet: Some(name.clone()), ..contents.reading };
    Ok(Contents { sheets, ..contents })
}

/// A range holds every cell between its corners, and two cells can set those far apart.
fn cells_of(workbook: &mut Sheets<Cursor<&[u8]>>, name: &str) -> Result<Range<Data>> {
    let Sheets::Xlsx(workbook) = workbook else { return workbook.worksheet_range(name).map_err(bad) };
    let mut reader = match workbook.worksheet_cells_reader(name) {
        Err(XlsxError::NotAWorksheet(_)) => return Ok(Range::empty()),
        reader => reader.map_err(bad)?,
    };
    let (mut cells, mut first, mut last) = (Vec::new(), (u32::MAX, u32::MAX), (0, 0));
    while let Some(cell) = reader.next_cell().map_err(bad)? {
        if *cell.get_value() != DataRef::Empty {
            let (row, column) = cell.get_position();
            (first, last) = ((first.0.min(row), first.1.min(column)), (last.0.max(row), last.1.max(column)));
            cells.push(Cell::new((row, column), cell.get_value().clone().into()));
        }
    }
    let [rows, columns] =
        [(first.0, last.0), (first.1, last.1)].map(|(first, last)| last.saturating_sub(first) as usize + 1);
    capacity::check_table(rows, columns, size_of::<Data>())?;
    Range::from_sparse(cells).map_err(bad)
}

/// Line numbers are the sheet's row numbers.
fn as_delimited(cells: &Range<Data>, decimal: Option<Decimal>) -> String {
    let mut text = "\n".repeat(cells.start().map_or(0, |(row, _)| row as usize));
    let mut cell_text = String::new();
    for row in cells.rows() {
        for (index, cell) in row.iter().enumerate() {
            cell_text.clear();
            // Writing to a string cannot fail.
            let _ = match cell {
                Data::String(words) => write!(cell_text, "\"{}\"", words.trim().replace('"', "\"\"")),
                // Written in full, so many digits would be taken for an id.
                Data::Float(number) if number.abs() >= 1e15 => write!(cell_text, "{number:e}"),
                // A duration, or a time of day with no date.
                Data::DateTime(span) if span.is_duration() || span.as_f64() < 1.0 => {
                    let (sign, seconds) = (
                        if span.as_f64() < 0.0 { "-" } else { "" },
                        (span.as_f64().abs() * 86_400.0).round() as u64,
                    );
                    write!(
                        cell_text,
                        "{sign}{:02}:{:02}:{:02}",
                        seconds / 3600,
                        seconds / 60 % 60,
                        seconds % 60
                    )
                }
                Data::DateTime(moment) => match moment.as_datetime() {
                    Some(moment) if moment.time() == chrono::NaiveTime::MIN => {
                        write!(cell_text, "{}", moment.date())
                    }
                    Some(moment) => write!(cell_text, "{moment}"),
                    None => write!(cell_text, "{moment}"),
                },
                other => write!(cell_text, "{other}"),
            };
            if cell.is_float() && decimal == Some(Decimal::Comma) {
                cell_text = cell_text.replace('.', ",");
            }
            text.extend([if index == 0 { "" } else { "|" }, &cell_text]);
        }
        text.push('\n');
    }
    text
}
