//! Reads the sheets of an OpenDocument spreadsheet from its `content.xml`.
//!
//! calamine does not serve here: it reports neither merged cells nor hidden rows, and it allocates every cell
//! between a sheet's corners before a caller can check the size.

use std::collections::HashSet;
use std::io::{BufReader, Read};

use calamine::{Data, Dimensions};
use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use super::{Position, Sheet};
use crate::table::read::file_error;
use crate::util::capacity::MemoryBudget;
use crate::util::error::Result;

/// The value of an element's attribute, whatever the prefix of its name.
pub fn attribute(element: &BytesStart<'_>, name: &str) -> Option<String> {
    let mut attributes = element.attributes();
    let found =
        attributes.with_checks(false).flatten().find(|found| found.key.local_name().as_ref() == name)?;
    Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.into())
}

/// Passes each sheet to `visit`, with its cells if `is_wanted`.
pub fn read_sheets(
    content: impl Read,
    is_wanted: &dyn Fn(&Sheet) -> bool,
    visit: &mut dyn FnMut(Sheet) -> Result<()>,
) -> Result<()> {
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(content));
    reader.config_mut().expand_empty_elements = true;
    let mut buffer = Vec::new();
    let mut budget = MemoryBudget::default();
    let mut style_name = None;
    let mut hidden_styles = HashSet::new();
    let mut sheet = Sheet::default();
    // A row or a cell in the XML stands for a run of equal ones.
    let mut rows = 0..0u32;
    let mut columns = 0..0u32;
    let mut value = None;
    let mut text = String::new();
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer).map_err(file_error)? {
            Event::Start(element) => {
                let get = |name| attribute(&element, name);
                let count = |name| get(name).and_then(|count| count.parse().ok()).unwrap_or(1u32);
                match element.name().as_ref() {
                    "style:style" => style_name = get("name"),
                    "style:table-properties" if get("display").as_deref() == Some("false") => {
                        hidden_styles.extend(style_name.take());
                    }
                    "table:table" => {
                        sheet.name = get("name").unwrap_or_default();
                        sheet.is_hidden =
                            get("style-name").is_some_and(|style| hidden_styles.contains(&style));
                        rows = 0..0;
                    }
                    "table:table-row" => {
                        rows = rows.end..rows.end.saturating_add(count("number-rows-repeated"));
                        columns = 0..0;
                        let is_hidden = get("visibility").is_some_and(|visibility| visibility != "visible");
                        *sheet.hidden_rows.get_or_insert(0) += if is_hidden { rows.len() } else { 0 };
                    }
                    "table:table-cell" | "table:covered-table-cell" => {
                        columns = columns.end..columns.end.saturating_add(count("number-columns-repeated"));
                        let last_row =
                            rows.start.saturating_add(count("number-rows-spanned").saturating_sub(1));
                        if last_row > rows.start {
                            let region =
                                |column| Dimensions { start: (rows.start, column), end: (last_row, column) };
                            sheet.merged.extend(columns.clone().take(1 << 14).map(region));
                        }
                        let number = get("value").and_then(|number| number.parse().ok()).map(Data::Float);
                        let other =
                            || ["date-value", "boolean-value", "string-value"].into_iter().find_map(get);
                        value = number.or_else(|| other().map(Data::String));
                        text.clear();
                    }
                    "text:p" | "text:line-break" => text.push('\n'),
                    "text:s" | "text:tab" => {
                        text.extend(std::iter::repeat_n(' ', count("c").min(1000) as usize))
                    }
                    // A comment or a drawing is no part of its cell's text.
                    name if name == "office:annotation" || name.starts_with("draw:") => {
                        reader.read_to_end_into(element.name(), &mut Vec::new()).map_err(file_error)?;
                    }
                    _ => {}
                }
            }
            Event::Text(part) => text.push_str(&part.xml10_content()),
            Event::GeneralRef(name) => {
                text.push_str(&quick_xml::escape::unescape(&format!("&{};", &*name)).map_err(file_error)?)
            }
            Event::End(element) => match element.name().as_ref() {
                "table:table-cell" if is_wanted(&sheet) && (value.is_some() || !text.trim().is_empty()) => {
                    let cell = value.take().unwrap_or_else(|| Data::String(text.trim().into()));
                    let cell_count = sheet.cells.len() as f64 + rows.len() as f64 * columns.len() as f64;
                    let bytes = cell_count * (2 * size_of::<(Position, Data)>() + text.len()) as f64;
                    budget.check(bytes, || format!("its sheet \"{}\"", sheet.name))?;
                    for row in rows.clone() {
                        sheet.cells.extend(columns.clone().map(|column| ((row, column), cell.clone())));
                    }
                }
                "table:table" => visit(std::mem::take(&mut sheet))?,
                _ => {}
            },
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}
