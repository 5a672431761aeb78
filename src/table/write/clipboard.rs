//! Writes rows of a table as text for the clipboard.

use std::borrow::Cow;

use polars::prelude::{CsvWriter, DataFrame, NamedFrom, SerWriter, Series};

use super::cells;
use super::formulas::FormulaEscaper;
use crate::table::original::original_cells;
use crate::table::{ColumnKind, Table};
use crate::util::error::{Error, Result};
use crate::util::progress::{Monitor, Stage};
use crate::util::text::format_count;

/// About 50 MB of text. Spreadsheets stall on more.
const MAX_COPIED_CELLS: usize = 5_000_000;

/// The `rows` and `columns` of a table as tab-separated text with a header, quoted as spreadsheets expect.
///
/// The columns in `features`, which must be sorted, are written as parsed numbers, and others as the input spelt
/// them. Formulas are escaped unless `raw_text` is set.
pub fn clipboard_text(
    table: &Table,
    columns: &[usize],
    rows: &[u32],
    features: &[usize],
    raw_text: bool,
    monitor: &dyn Monitor,
) -> Result<String> {
    if rows.len().saturating_mul(columns.len()) > MAX_COPIED_CELLS {
        let limit = format_count(MAX_COPIED_CELLS);
        return Err(Error::Data(format!(
            "the clipboard takes up to {limit} cells; select fewer rows, or export them"
        )));
    }
    let escaper = FormulaEscaper::new(!raw_text);
    let is_wanted = |index: usize| {
        !table.columns[index].holds_text()
            && table.columns[index].kind != ColumnKind::Vector
            && columns.contains(&index)
    };
    let is_feature = |index: usize| features.binary_search(&index).is_ok();
    let originals = original_cells(&table.columns, is_wanted, is_feature, monitor)?;
    let mut frame_columns = Vec::new();
    for &index in columns {
        let column = &table.columns[index];
        monitor.progress(Stage::Export, frame_columns.len() as f32 / columns.len() as f32)?;
        let cell = |row: usize| match &originals[index] {
            Some(original) => original.get(row).map(cells::text).unwrap_or_default(),
            None => column.cell(row),
        };
        let cells: Vec<_> =
            rows.iter().map(|&row| Some(cell(row as usize)).filter(|cell| !cell.is_empty())).collect();
        let name = match escaper.text(&column.name) {
            Cow::Owned(escaped) => table.unused_column_name(&escaped),
            Cow::Borrowed(name) => name.into(),
        };
        frame_columns.push(escaper.series(Series::new(name.into(), cells))?.into());
    }
    let mut frame = DataFrame::new(rows.len(), frame_columns)?;
    let mut bytes = Vec::new();
    CsvWriter::new(&mut bytes).with_separator(b'\t').finish(&mut frame)?;
    escaper.report(monitor);
    String::from_utf8(bytes).map_err(|error| Error::Internal(error.to_string()))
}
