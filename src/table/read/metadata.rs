//! A second table whose rows describe the first's, by position.

use std::path::Path;

use polars::prelude::{DataType, NamedFrom, Series};

use super::{Contents, Decimal, ReadOptions, Separator, interpret, lists, read_file};
use crate::table::original::Original;
use crate::table::{Column, ColumnKind};
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;
use crate::util::text::counted;

/// The number of rows settles what a text file leaves open.
fn read_to_fit(path: &Path, rows: usize, monitor: &dyn Monitor) -> Result<Contents> {
    // The Embedding Projector's single column has no header and no quoting: a line is a label.
    let is_tsv = crate::util::extension::of(path) == "tsv";
    let text = is_tsv.then(|| std::fs::read_to_string(path).ok()).flatten();
    if let Some(text) = text.filter(|text| !text.contains('\t') && text.lines().count() == rows) {
        let labels =
            NamedFrom::new("label".into(), text.trim_start_matches('\u{feff}').lines().collect::<Vec<_>>());
        let mut notes = Vec::new();
        let column =
            interpret::any_text(labels, interpret::DecimalMark::Assumed(Decimal::Point), &mut notes)?;
        return Ok(Contents { rows, columns: vec![column], notes, ..Contents::default() });
    }
    let guessed = read_file(path, &ReadOptions::default(), monitor)?;
    if guessed.rows == rows || guessed.reading.separator.is_none() {
        return Ok(guessed);
    }
    let attempts = [guessed.reading.separator, Some(Separator::Tab)]
        .into_iter()
        .flat_map(|separator| [(separator, 1), (separator, 0)]);
    let read = |(separator, row)| {
        read_file(path, &ReadOptions { separator, header_row: Some(row), ..ReadOptions::default() }, monitor)
            .ok()
    };
    Ok(attempts.filter_map(read).find(|attempt| attempt.rows == rows).unwrap_or(guessed))
}

pub fn add(contents: &mut Contents, path: &Path, monitor: &dyn Monitor) -> Result<()> {
    let metadata = read_to_fit(path, contents.rows, monitor)?;
    if metadata.rows != contents.rows {
        return Err(Error::read(
            path,
            format!(
                "it has {}, and the data has {}; metadata needs one for each",
                counted(metadata.rows, "row"),
                contents.rows
            ),
        ));
    }
    // Numbers with no header, and metadata beside them, are a bare matrix.
    if contents.reading.header_row == Some(0)
        && contents.columns.iter().all(|column| column.kind == ColumnKind::Number)
    {
        contents.columns = lists::as_bare_matrix(&contents.columns, contents.rows)?;
    }
    let is_lone = metadata.columns.len() == 1;
    for column in metadata.columns {
        let name = if is_lone { "label".into() } else { format!("metadata_{}", column.name) };
        contents.columns.push(match &column.original {
            _ if !column.is_bare() => column,
            Some(Original::Cells(integers)) => Column::new(integers.clone().with_name(name.into()))?,
            _ => named_numbers(&name, column.numbers(None)?)?,
        });
    }
    contents.notes.extend(metadata.notes.into_iter().map(|note| format!("Metadata: {note}")));
    contents.reading.metadata = Some(path.to_owned());
    Ok(())
}

/// A bare array beside the data describes its rows, and whole numbers there are class codes.
fn named_numbers(name: &str, numbers: Vec<f64>) -> Result<Column> {
    let are_codes = numbers.iter().all(|&number| number == number as i64 as f64);
    Column::new(Series::new(name.into(), numbers).cast(if are_codes {
        &DataType::Int64
    } else {
        &DataType::Float64
    })?)
}
