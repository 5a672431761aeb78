//! Tests of reading, by format, and the helpers that they share.
//!
//! The reference table is the clean CSV file `tests/fixtures/formats/twin.csv`. Most tests write the same data
//! in another dialect, or open a fixture that another program saved it to, and check that the tables are equal.

mod anndata;
mod columnar;
mod delimited;
mod fuzzing;
mod headers;
mod inference;
mod json;
mod metadata;
mod numpy;
mod opening;
mod random_dialects;
mod transposing;
mod workbooks;

use std::path::{Path, PathBuf};

use super::{ReadOptions, TableSource};
use crate::features::{Features, RecipeConfig};
use crate::table::{Column, ColumnKind, Table};
use crate::testing::{open_bytes, open_text};
use crate::umap::MetricInput;
use crate::util::progress::Warnings;

fn fixture_path(name: &str) -> PathBuf {
    Path::new("tests/fixtures/formats").join(name)
}

fn fixture_bytes(name: &str) -> Vec<u8> {
    std::fs::read(fixture_path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

fn open_fixture(name: &str) -> Table {
    open_fixture_with(name, &ReadOptions::default())
}

fn open_fixture_with(name: &str, options: &ReadOptions) -> Table {
    TableSource::File(fixture_path(name)).open(options, &Warnings::default()).unwrap()
}

/// Opens one of the files that `tests/fixtures/make_oddities.py` wrote.
fn open_oddity(name: &str, options: &ReadOptions) -> crate::util::error::Result<Table> {
    TableSource::File(Path::new("tests/fixtures/oddities").join(name)).open(options, &Warnings::default())
}

#[track_caller]
fn oddity(name: &str) -> Table {
    open_oddity(name, &ReadOptions::default()).unwrap()
}

fn reference_csv() -> String {
    String::from_utf8(fixture_bytes("twin.csv")).unwrap()
}

/// The reference table with another separator, and with each data cell replaced by `rewrite(column, cell)`.
fn rewrite_reference(separator: &str, rewrite: impl Fn(usize, &str) -> String) -> String {
    let rewrite_line = |(row, line): (usize, &str)| {
        let cells = line
            .split(',')
            .enumerate()
            .map(|(column, cell)| if row == 0 { cell.to_owned() } else { rewrite(column, cell) });
        cells.collect::<Vec<_>>().join(separator) + "\n"
    };
    reference_csv().lines().enumerate().map(rewrite_line).collect()
}

/// A column's kind and interpreted values, in a form that can be compared. As strings, two NaNs are equal.
#[derive(Clone, Debug, PartialEq)]
struct ColumnValues {
    kind: ColumnKind,
    cells: Vec<String>,
}

fn values(table: &Table) -> Vec<ColumnValues> {
    let cells = |column: &Column| match column.kind {
        ColumnKind::Category | ColumnKind::Text => {
            let categories = column.categories().unwrap();
            let name_of = |&code: &u32| categories.names.get(code as usize).cloned().unwrap_or_default();
            categories.codes.iter().map(name_of).collect()
        }
        _ => column.numbers(None).unwrap().iter().map(f64::to_string).collect(),
    };
    table.columns.iter().map(|column| ColumnValues { kind: column.kind, cells: cells(column) }).collect()
}

fn names(table: &Table) -> Vec<&str> {
    table.columns.iter().map(|column| column.name.as_str()).collect()
}

fn kinds(table: &Table) -> Vec<ColumnKind> {
    table.columns.iter().map(|column| column.kind).collect()
}

/// The cells of one row, as they are shown.
fn row_cells(table: &Table, row: usize) -> Vec<String> {
    table.columns.iter().map(|column| column.cell(row)).collect()
}

fn numbers(table: &Table, name: &str) -> Vec<f64> {
    table.columns[table.column_index(name).unwrap()].numbers(None).unwrap()
}

/// Checks that `table` has the reference table's names, roles and values. `case` is shown if it does not.
#[track_caller]
fn assert_equals_reference(table: &Table, case: &str) {
    let reference = open_text(&reference_csv());
    assert_eq!(names(table), names(&reference), "{case}");
    assert_eq!(table.roles, reference.roles, "{case}");
    assert_eq!(values(table), values(&reference), "{case}");
}

/// Checks that the default features of `table` are the first `width` columns of the matrix that the fixtures
/// share. That matrix has 12 rows and holds `10 * row + column`, with every third value zero.
#[track_caller]
fn assert_features_are_fixture_matrix(table: &Table, width: usize) {
    let expected = (0..12).flat_map(|row| {
        (0..width).map(move |column| if (row + column) % 3 == 0 { 0.0 } else { (10 * row + column) as f32 })
    });
    let config = RecipeConfig::guessed(table);
    let features = Features::new(table, &config, MetricInput::Differences, &Warnings::default()).unwrap();
    assert_eq!(features.matrix.values(), expected.collect::<Vec<_>>(), "{}", table.name);
}

/// Checks that one of the table's notes contains `words`.
#[track_caller]
fn assert_noted(table: &Table, words: &str) {
    assert!(table.notes.iter().any(|note| note.contains(words)), "{words:?} is not in {:?}", table.notes);
}

/// Checks that opening `bytes` fails with a message that contains `words`.
#[track_caller]
fn assert_refused(bytes: &[u8], words: &str) {
    let error = open_bytes(bytes, &ReadOptions::default()).err().expect("this file must be refused");
    let message = error.to_string();
    assert!(message.contains(words), "{words:?} is not in {message:?}");
}
