//! Reads the sheets of .xlsx, .xlsb and .xls workbooks, through calamine.

use std::io::{BufReader, Cursor};

use calamine::{Reader, SheetType, SheetVisible, Sheets};
use quick_xml::events::{BytesStart, Event};

use super::Sheet;
use super::ods::attribute;
use crate::table::read::file_error;
use crate::util::error::Result;

/// Passes each worksheet to `visit`, with its cells if `is_wanted`.
pub fn read_sheets(
    bytes: &[u8],
    is_wanted: &dyn Fn(&Sheet) -> bool,
    visit: &mut dyn FnMut(Sheet) -> Result<()>,
) -> Result<()> {
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(|_| {
        file_error(
            "it is an archive, but not a readable Excel or ODS workbook; unpack it, or remove its password",
        )
    })?;
    for metadata in
        workbook.sheets_metadata().to_vec().into_iter().filter(|sheet| sheet.typ == SheetType::WorkSheet)
    {
        let name = metadata.name.as_str();
        let mut sheet = Sheet {
            name: name.into(),
            is_hidden: metadata.visible != SheetVisible::Visible,
            ..Sheet::default()
        };
        // The readers of .xlsx and .xlsb have the same methods, but share no trait for them.
        macro_rules! read_cell_by_cell {
            ($workbook:expr) => {{
                sheet.merged = $workbook.merge_cells_by_sheet_name(name).map_err(file_error)?;
                let mut reader = $workbook.worksheet_cells_reader(name).map_err(file_error)?;
                while let Some(cell) = reader.next_cell().map_err(file_error)? {
                    sheet.add_cell(cell.get_position(), cell.get_value().clone().into());
                }
            }};
        }
        match &mut workbook {
            _ if !is_wanted(&sheet) => {}
            Sheets::Xlsx(workbook) => {
                read_cell_by_cell!(workbook);
                sheet.hidden_rows = count_hidden_rows(bytes, name);
            }
            Sheets::Xlsb(workbook) => read_cell_by_cell!(workbook),
            other => {
                if let Sheets::Xls(workbook) = other {
                    sheet.merged = workbook.merge_cells_by_sheet_name(name).map_err(file_error)?;
                }
                let range = other.worksheet_range(name).map_err(file_error)?;
                let (top, left) = range.start().unwrap_or_default();
                for (row, column, cell) in range.used_cells() {
                    sheet.add_cell((top + row as u32, left + column as u32), cell.clone());
                }
            }
        }
        visit(sheet)?;
    }
    Ok(())
}

/// Counts the rows of an .xlsx sheet that a filter or the user has hidden, which calamine does not report.
fn count_hidden_rows(bytes: &[u8], sheet_name: &str) -> Option<usize> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).ok()?;
    // For each element of an entry whose attribute `key` is among `values`, gives its attribute `wanted`.
    let mut look_up = |entry: &str, key: &str, values: &[&str], wanted: &str| {
        let mut reader = quick_xml::Reader::from_reader(BufReader::new(archive.by_name(entry).ok()?));
        let is_match =
            |element: &BytesStart<'_>| attribute(element, key).is_some_and(|value| values.contains(&&*value));
        let mut found = Vec::new();
        let mut buffer = Vec::new();
        loop {
            match reader.read_event_into(&mut buffer).ok()? {
                Event::Start(element) | Event::Empty(element) if is_match(&element) => {
                    found.extend(attribute(&element, wanted))
                }
                Event::Eof => return Some(found),
                _ => {}
            }
            buffer.clear();
        }
    };
    let id = look_up("xl/workbook.xml", "name", &[sheet_name], "id")?.pop()?;
    let path = look_up("xl/_rels/workbook.xml.rels", "Id", &[&id], "Target")?.pop()?;
    let path = path.strip_prefix('/').map_or_else(|| format!("xl/{path}"), str::to_owned);
    Some(look_up(&path, "hidden", &["1", "true"], "r")?.len())
}
