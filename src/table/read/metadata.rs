//! Appends the columns of a metadata file to a table. Rows are matched by position, so both must have equally many.

use std::path::Path;

use polars::prelude::{DataType, NamedFrom, Series};

use super::infer::{self, DecimalMark};
use super::{Decimal, FileContents, ReadOptions, Separator, read_file, vectors};
use crate::table::original::OriginalCells;
use crate::table::{Column, ColumnKind};
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;
use crate::util::text::counted;

/// Reads the metadata file at `path`, and appends its columns and notes to `contents`.
pub fn append(contents: &mut FileContents, path: &Path, monitor: &dyn Monitor) -> Result<()> {
    let metadata = read_expecting_rows(path, contents.rows, monitor)?;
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
    // A file of numbers that has no header, and comes with metadata, is treated as a matrix like a .npy file.
    if contents.options_used.header_row == Some(0)
        && contents.columns.iter().all(|column| column.kind == ColumnKind::Number)
    {
        contents.columns = vectors::as_bare_matrix(&contents.columns, contents.rows)?;
    }
    let is_single_column = metadata.columns.len() == 1;
    for column in metadata.columns {
        if !column.is_in_bare_matrix() {
            contents.columns.push(column);
            continue;
        }
        // The columns of a NumPy array have only numbers for names.
        let name = if is_single_column { "label".into() } else { format!("metadata_{}", column.name) };
        contents.columns.push(match &column.original {
            Some(OriginalCells::InMemory(integers)) => Column::new(integers.clone().with_name(name.into()))?,
            _ => number_column(&name, column.numbers(None)?)?,
        });
    }
    contents.notes.extend(metadata.notes.into_iter().map(|note| format!("Metadata: {note}")));
    contents.options_used.metadata = Some(path.to_owned());
    Ok(())
}

/// Reads a file that should have `rows` rows. If the guessed separator and header of a text file give another
/// count, a few alternatives are tried. If none of them fits, the first guess is returned.
fn read_expecting_rows(path: &Path, rows: usize, monitor: &dyn Monitor) -> Result<FileContents> {
    // The TensorFlow Embedding Projector's single column has no header and no quoting: each line is a label.
    if crate::util::extension::of(path) == "tsv"
        && let Ok(text) = std::fs::read_to_string(path)
        && !text.contains('\t')
        && text.lines().count() == rows
    {
        let lines: Vec<&str> = text.trim_start_matches('\u{feff}').lines().collect();
        let labels = Series::new("label".into(), lines);
        let mut notes = Vec::new();
        let column = infer::from_untyped_text(labels, DecimalMark::Assumed(Decimal::Point), &mut notes)?;
        return Ok(FileContents { rows, columns: vec![column], notes, ..FileContents::default() });
    }
    let guessed = read_file(path, &ReadOptions::default(), monitor)?;
    if guessed.rows == rows || guessed.options_used.separator.is_none() {
        return Ok(guessed);
    }
    for separator in [guessed.options_used.separator, Some(Separator::Tab)] {
        for header_row in [Some(1), Some(0)] {
            let options = ReadOptions { separator, header_row, ..ReadOptions::default() };
            if let Ok(attempt) = read_file(path, &options, monitor)
                && attempt.rows == rows
            {
                return Ok(attempt);
            }
        }
    }
    Ok(guessed)
}

/// A column of integers if all `numbers` are whole, since in metadata they are then class codes. Otherwise floats.
fn number_column(name: &str, numbers: Vec<f64>) -> Result<Column> {
    let all_whole = numbers.iter().all(|&number| number == number as i64 as f64);
    let dtype = if all_whole { DataType::Int64 } else { DataType::Float64 };
    Column::new(Series::new(name.into(), numbers).cast(&dtype)?)
}
