//! Joins the columns of a metadata file to a table: by an id column if the two share one, and otherwise by position.

use std::collections::HashMap;
use std::path::Path;

use polars::prelude::{DataType, NamedFrom, Series};

use super::original::OriginalCells;
use super::read::infer::{self, DecimalMark};
use super::read::{self, Decimal, FileContents, ReadOptions, decode};
use super::{Column, open, roles};
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;
use crate::util::text::{counted, format_count, listed};

/// For each row of the data, its row in the metadata.
type Pairing = Vec<Option<u32>>;

/// Reads the metadata file at `path`, and appends its columns and notes to `data`.
pub(super) fn join(
    data: &mut FileContents,
    path: &Path,
    options: &ReadOptions,
    monitor: &dyn Monitor,
) -> Result<()> {
    let text_options = ReadOptions { encoding: options.encoding, ..ReadOptions::default() };
    let mut metadata = match read_label_lines(path, data.rows, &text_options, monitor)? {
        Some(labels) => labels,
        None => read::read_file(path, &text_options, monitor)?,
    };
    name_matrix_columns(&mut metadata.columns)?;
    open::make_names_unique(&mut metadata.columns, &mut metadata.notes);
    let pairing = pair_rows(data, &mut metadata, options.metadata_key.as_deref());
    let pairing = pairing.map_err(|reason| Error::read(path, reason))?;

    // A file of numbers that has no header, and comes with metadata, is treated as a matrix like a .npy file.
    if data.options_used.header_row == Some(0) && !options.transpose {
        Column::merge_into_bare_matrix(&mut data.columns, data.rows)?;
    }
    let is_in_order =
        metadata.rows == data.rows && (0..).zip(&pairing).all(|(row, &paired)| paired == Some(row));
    let columns =
        if is_in_order { metadata.columns } else { Column::take_rows(&metadata.columns, &pairing, monitor)? };
    let own_columns = data.columns.len();
    for column in columns {
        let namesake = data.columns[..own_columns].iter().find(|own| are_same_id(own, &column, data.rows));
        let Some(own) = namesake else {
            data.columns.push(column);
            continue;
        };
        if let Some(row) = (0..data.rows).find(|&row| own.cell(row) != column.cell(row)) {
            let (name, theirs, ours) = (&column.name, column.cell(row), own.cell(row));
            let reason =
                format!("it has the {name} \"{theirs}\" for row {}, and the data has \"{ours}\"", row + 1);
            return Err(Error::read(path, reason));
        }
    }
    data.notes.extend(metadata.notes.into_iter().map(|note| format!("Metadata: {note}")));
    data.options_used.metadata = Some(path.to_owned());
    data.options_used.metadata_key = metadata.options_used.metadata_key;
    Ok(())
}

/// Whether two columns have the same name, and that is the name of an id. An unnamed column of row numbers is none.
fn are_same_id(own: &Column, other: &Column, rows: usize) -> bool {
    own.name.eq_ignore_ascii_case(&other.name)
        && roles::is_named_as_id(own)
        && !roles::is_unnamed_counter(own, rows)
}

/// Finds the metadata's row for each row of the data, or the reason why that fails.
fn pair_rows(data: &FileContents, metadata: &mut FileContents, key: Option<&str>) -> Result<Pairing, String> {
    let Some(Key { own, other, pairing }) = find_key(data, metadata, key)? else {
        metadata
            .notes
            .push("Its rows were paired with the data's by position, since the two share no id.".into());
        return pair_by_position(data, metadata);
    };
    let (own, other_name) = (&data.columns[own], metadata.columns[other].name.clone());
    let unpaired: Vec<usize> = (0..data.rows).filter(|&row| pairing[row].is_none()).collect();
    if !unpaired.is_empty() {
        return Err(format!(
            "its column \"{other_name}\" lacks the {} of {} of the data: {}",
            own.name,
            counted(unpaired.len(), "row"),
            listed(unpaired.iter().map(|&row| format!("\"{}\"", own.cell(row))))
        ));
    }
    metadata.notes.push(format!("Its rows were joined where its {other_name} is the data's {}.", own.name));
    if other_name.eq_ignore_ascii_case(&own.name) {
        metadata.columns.remove(other);
    }
    metadata.options_used.metadata_key = Some(other_name);
    Ok(pairing)
}

/// A column of the data and one of the metadata, by their indices, with the rows that their values pair.
struct Key {
    own: usize,
    other: usize,
    pairing: Pairing,
}

/// The two columns that pair the most rows, among those that may be ids. The metadata's must have no value twice.
/// The columns may have different names if they hold much the same text, or if `key` names one of them.
fn find_key(data: &FileContents, metadata: &FileContents, key: Option<&str>) -> Result<Option<Key>, String> {
    let candidates = |contents: &FileContents| -> Vec<usize> {
        let may_be_key = |&index: &usize| {
            let column = &contents.columns[index];
            let is_id = roles::is_named_as_id(column) && !roles::is_unnamed_counter(column, contents.rows);
            Some(column.name.as_str()) == key || column.holds_text() || is_id
        };
        (0..contents.columns.len()).filter(may_be_key).collect()
    };
    let own_candidates = candidates(data);
    let mut best: Option<((bool, usize), Key)> = None;
    for other in candidates(metadata) {
        let other_column = &metadata.columns[other];
        let is_key = Some(other_column.name.as_str()) == key;
        let rows_by_id = match rows_by_id(other_column, metadata.rows) {
            Ok(rows_by_id) => rows_by_id,
            Err(id) if is_key => {
                return Err(format!("its column \"{}\" has \"{id}\" twice", other_column.name));
            }
            Err(_) => continue,
        };
        for &own in &own_candidates {
            let own_column = &data.columns[own];
            let has_same_name = own_column.name.eq_ignore_ascii_case(&other_column.name);
            let are_both_text = own_column.holds_text() && other_column.holds_text();
            let is_allowed =
                key.map_or(has_same_name || are_both_text, |key| is_key || own_column.name == key);
            if !is_allowed {
                continue;
            }
            let pairing: Pairing =
                (0..data.rows).map(|row| rows_by_id.get(own_column.cell(row).trim()).copied()).collect();
            let paired = pairing.iter().flatten().count();
            let is_surely_key = has_same_name && (key.is_some() || roles::is_named_as_id(own_column));
            let rank = (is_surely_key && own_column.name != "index", paired);
            if (is_surely_key || 2 * paired >= data.rows.min(metadata.rows))
                && best.as_ref().is_none_or(|(best_rank, _)| rank > *best_rank)
            {
                best = Some((rank, Key { own, other, pairing }));
            }
        }
    }
    match (best, key) {
        (None, Some(key)) => Err(format!(
            "it shares no column \"{key}\" with the data; it has {}",
            listed(metadata.columns.iter().map(|column| format!("\"{}\"", column.name)))
        )),
        (best, _) => Ok(best.map(|(_, key)| key)),
    }
}

/// The row of each of the column's values, or the first value that it has twice.
fn rows_by_id(column: &Column, rows: usize) -> Result<HashMap<String, u32>, String> {
    let mut rows_by_id = HashMap::new();
    for row in 0..rows {
        let id = column.cell(row).trim().to_owned();
        if !id.is_empty() && rows_by_id.insert(id.clone(), row as u32).is_some() {
            return Err(id);
        }
    }
    Ok(rows_by_id)
}

/// Pairs rows by their position in their files. Rows of empty cells count if that makes the files equally long.
fn pair_by_position(data: &FileContents, metadata: &FileContents) -> Result<Pairing, String> {
    let file_rows =
        |contents: &FileContents| super::file_rows(contents.rows, &contents.empty_rows).collect::<Vec<_>>();
    let (own_rows, other_rows) = (file_rows(data), file_rows(metadata));
    if own_rows.len() == other_rows.len() {
        Ok(own_rows.into_iter().zip(other_rows).filter_map(|(own, other)| own.map(|_| other)).collect())
    } else if data.rows == metadata.rows {
        Ok((0..data.rows as u32).map(Some).collect())
    } else {
        Err(format!(
            "it has {}, and the data has {}; metadata needs one for each, or an id column that both share (--metadata-key)",
            counted(metadata.rows, "row"),
            format_count(data.rows)
        ))
    }
}

/// Reads a file that has one label on each line, with no header and no quoting, as the TensorFlow Embedding
/// Projector takes it. `None` for any other file.
fn read_label_lines(
    path: &Path,
    rows: usize,
    options: &ReadOptions,
    monitor: &dyn Monitor,
) -> Result<Option<FileContents>> {
    let separators: &[char] = match crate::util::extension::of(path).as_str() {
        "tsv" => &['\t'],
        "txt" | "csv" => &['\t', ',', ';', '|', ' ', '"'],
        _ => return Ok(None),
    };
    let read_text = || decode::read_to_string(&[], std::fs::File::open(path)?, options.encoding, monitor);
    let (text, _) = read::guard_read(path, read_text)?;
    let lines: Vec<&str> = text.lines().collect();
    if text.contains(separators) || lines.len() != rows {
        return Ok(None);
    }
    // A file that has a header is a row short, and must not pass for one that has none.
    let rest = Column::new(Series::new(lines[0].into(), &lines[1..]))?;
    let is_unlike_rest = !lines[1..].contains(&lines[0])
        && (2 * rest.summary.distinct < rows
            || (!read::looks_numeric(lines[0]) && lines[1..].iter().all(|line| read::looks_numeric(line))));
    if is_unlike_rest || (lines[0].contains(char::is_alphabetic) && roles::is_named_as_id_or_label(&rest)) {
        return Ok(None);
    }
    let mut notes = Vec::new();
    let column =
        infer::column(Series::new("label".into(), lines), DecimalMark::Assumed(Decimal::Point), &mut notes)?;
    Ok(Some(FileContents { rows, columns: vec![column], notes, ..FileContents::default() }))
}

/// Makes ordinary columns of a NumPy array's, which have only numbers for names. Whole numbers become integers,
/// since in metadata they are class codes.
fn name_matrix_columns(columns: &mut [Column]) -> Result<()> {
    let is_single_column = columns.len() == 1;
    for column in columns.iter_mut().filter(|column| column.is_in_bare_matrix()) {
        let name = if is_single_column { "label".into() } else { format!("metadata_{}", column.name) };
        let values = match &column.original {
            Some(OriginalCells::InMemory(integers)) => integers.clone(),
            _ => {
                let dtype = if column.is_whole() && column.missing_count() == 0 {
                    DataType::Int64
                } else {
                    DataType::Float64
                };
                Series::new("".into(), column.numbers(None)?).cast(&dtype)?
            }
        };
        *column = Column::new(values.with_name(name.into()))?;
    }
    Ok(())
}
