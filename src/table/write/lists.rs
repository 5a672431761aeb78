//! Small tables of text: rows for the clipboard, and lists of findings.

use std::borrow::Cow;
use std::path::Path;

use polars::prelude::{CsvWriter, DataFrame, NamedFrom, SerWriter, Series};

use super::cells;
use super::formulas::Escaper;
use crate::table::original::original_cells;
use crate::table::{ColumnKind, Table};
use crate::util::error::{Error, Result};
use crate::util::files::{SourceFiles, atomic};
use crate::util::progress::{Monitor, Stage};
use crate::util::text::grouped;

/// About 50 MB of text. Spreadsheets stall on more.
const MAX_COPIED_CELLS: usize = 5_000_000;

/// Tab-separated with a header, and quoted as spreadsheets expect. `features` is as in `Export`.
pub fn for_clipboard(
    table: &Table,
    columns: &[usize],
    rows: &[u32],
    features: &[usize],
    raw_text: bool,
    monitor: &dyn Monitor,
) -> Result<String> {
    if rows.len().saturating_mul(columns.len()) > MAX_COPIED_CELLS {
        let most = grouped(MAX_COPIED_CELLS);
        return Err(Error::Data(format!(
            "the clipboard takes up to {most} cells; select fewer rows, or export them"
        )));
    }
    let (escaper, mut all, mut bytes) = (Escaper::new(!raw_text), Vec::new(), Vec::new());
    let is_wanted =
        |index: usize| table.columns[index].kind == ColumnKind::Number && columns.contains(&index);
    let is_feature = |index: usize| features.binary_search(&index).is_ok();
    let originals = original_cells(&table.columns, is_wanted, is_feature, monitor)?;
    for (column, original) in columns.iter().map(|&index| (&table.columns[index], &originals[index])) {
        monitor.progress(Stage::Export, all.len() as f32 / columns.len() as f32)?;
        let cell = |row: usize| match original {
            Some(original) => original.get(row).map(cells::text).unwrap_or_default(),
            None => column.cell(row),
        };
        let cells: Vec<_> =
            rows.iter().map(|&row| Some(cell(row as usize)).filter(|cell| !cell.is_empty())).collect();
        let name = match escaper.text(&column.name) {
            Cow::Owned(escaped) => table.free_name(&escaped),
            Cow::Borrowed(name) => name.into(),
        };
        all.push(escaper.series(Series::new(name.into(), cells))?.into());
    }
    CsvWriter::new(&mut bytes).with_separator(b'\t').finish(&mut DataFrame::new(rows.len(), all)?)?;
    escaper.report(monitor);
    String::from_utf8(bytes).map_err(|error| Error::Internal(error.to_string()))
}

/// A CSV file of named columns: some of text, and then some of numbers.
pub fn write_list(
    path: &Path,
    sources: &SourceFiles,
    texts: &[(&str, Vec<Option<&str>>)],
    numbers: &[(&str, Vec<f64>)],
    raw_text: bool,
    monitor: &dyn Monitor,
) -> Result<()> {
    let escaper = Escaper::new(!raw_text);
    let texts = texts.iter().map(|(name, cells)| escaper.series(Series::new((*name).into(), cells)));
    let numbers = numbers.iter().map(|(name, cells)| Ok(Series::new((*name).into(), cells)));
    let all = texts.chain(numbers).collect::<Result<Vec<_>>>()?;
    let mut frame = DataFrame::new(
        all.first().map_or(0, |first| first.len()),
        all.into_iter().map(Into::into).collect(),
    )?;
    atomic::replace(path, sources, |out| Ok(CsvWriter::new(out).finish(&mut frame)?))?;
    escaper.report(monitor);
    Ok(())
}
