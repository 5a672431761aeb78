//! Tests of missing-value codes, dates that are held as numbers, and two-valued columns.

use crate::table::read::ReadOptions;
use crate::table::{Column, ColumnKind};
use crate::testing::{csv_of, measurement, open_bytes, open_text};

const ROWS: usize = 60;

/// Reads a column that stands beside a measurement, with `missing_values` declared.
fn read_with(name: &str, cell: &dyn Fn(usize) -> String, missing_values: &[&str]) -> Column {
    let missing_values = missing_values.iter().map(|&value| value.into()).collect();
    let text = csv_of(ROWS, &[("size", &measurement(1)), (name, cell)]);
    open_bytes(text.as_bytes(), &ReadOptions { missing_values, ..ReadOptions::default() }).unwrap().columns[1]
        .clone()
}

fn read(name: &str, cell: &dyn Fn(usize) -> String) -> Column {
    read_with(name, cell, &[])
}

/// Cells that are `code` in every tenth row.
fn with_code(code: &str, others: impl Fn(usize) -> String) -> impl Fn(usize) -> String {
    move |row| if row % 10 == 5 { code.into() } else { others(row) }
}

fn answer(row: usize) -> String {
    (1 + row * 7 / 3 % 5).to_string()
}

#[test]
fn a_repeated_code_far_from_the_other_values_is_missing_and_is_still_shown() {
    for code in ["-999", "99", "9999", "-9", "998", "99.9", "-32768"] {
        let column = read("depth", &with_code(code, measurement(2)));
        assert_eq!(column.missing_count(), ROWS / 10, "{code}");
        assert_eq!(column.missing_codes, [code.parse::<f64>().unwrap()], "{code}");
        assert_eq!(column.cell(5), code);
    }
    let two_codes = |row: usize| if row % 10 == 1 { "98".into() } else { with_code("99", answer)(row) };
    assert_eq!(read("answer", &two_codes).missing_codes, [98.0, 99.0]);
}

#[test]
fn a_value_that_is_near_the_others_or_is_not_repeated_is_no_code() {
    let age = |row: usize| (18 + row * 7 % 70).to_string();
    assert_eq!(read("age", &with_code("99", age)).missing_count(), 0);
    assert_eq!(read("depth", &with_code("0", measurement(2))).missing_count(), 0);
    assert_eq!(read("change", &|row| (row as i32 % 3 - 1).to_string()).missing_count(), 0);
    let typo = |row: usize| if row == 7 { "9999".into() } else { measurement(2)(row) };
    assert_eq!(read("depth", &typo).missing_count(), 0);
}

#[test]
fn a_count_of_nine_in_several_sparse_columns_is_no_code() {
    let gene = |row: usize| if row == 7 { 9 } else { row % 3 }.to_string();
    let table = open_text(&csv_of(ROWS, &[("ACTB", &gene), ("MYC", &gene), ("CD4", &gene), ("CD8", &gene)]));
    assert!(table.columns.iter().all(|column| column.missing_count() == 0));
}

#[test]
fn codes_can_be_declared_as_numbers_or_words_and_the_guess_can_be_turned_off() {
    assert_eq!(read_with("depth", &with_code("-999", measurement(2)), &["none"]).missing_count(), 0);
    assert_eq!(read_with("depth", &with_code("0", measurement(2)), &["0"]).missing_count(), ROWS / 10);

    let refusals = with_code("Refused", answer);
    assert_eq!(read("answer", &refusals).kind, ColumnKind::Category);
    let declared = read_with("answer", &refusals, &["refused"]);
    assert_eq!(declared.kind, ColumnKind::Number);
    assert_eq!(declared.missing_count(), ROWS / 10);
    assert_eq!(declared.cell(5), "Refused");
}

#[test]
fn declared_codes_apply_to_a_bare_matrix() {
    let options = ReadOptions { missing_values: vec!["-1".into()], ..ReadOptions::default() };
    let table = open_bytes(b"[[1.5, -1], [2.5, 3], [0.5, 4]]", &options).unwrap();
    assert!(table.columns[1].is_in_bare_matrix());
    assert_eq!(table.columns[1].missing_count(), 1);
}

#[test]
fn numbers_under_the_name_of_a_date_are_dates() {
    let first_day = read("day", &|row| format!("2024-03-{:02}", 1 + row % 28)).numbers(None).unwrap();
    let spellings: [&dyn Fn(usize) -> String; 3] =
        [&|row| (45_352 + row % 28).to_string(), &|row| (20_240_301 + row % 28).to_string(), &|row| {
            (1_709_251_200 + 86_400 * (row % 28)).to_string()
        }];
    for spelling in spellings {
        assert_eq!(read("visit_date", spelling).numbers(None).unwrap(), first_day, "{}", spelling(0));
        assert_eq!(read("joined", spelling).numbers(None).unwrap(), first_day, "{}", spelling(0));
        assert_eq!(read("salary", spelling).kind, ColumnKind::Number);
    }
}

#[test]
fn two_values_are_one_kind_however_they_are_spelt() {
    for [yes, no] in
        [["1", "0"], ["Yes", "No"], ["TRUE", "false"], ["2", "1"], ["male", "female"], ["x", ""], ["1", ""]]
    {
        let column = read("ticked", &|row| if row % 3 == 0 { yes } else { no }.into());
        assert_eq!(column.kind, ColumnKind::Boolean, "{yes} and {no}");
        assert!(!column.is_constant(), "{yes} and {no}");
    }
    assert_eq!(read("ticked", &|row| ["Yes", "no", "YES", "N"][row % 4].into()).kind, ColumnKind::Boolean);
    assert_eq!(read("ticked", &with_code("9", |row| (row % 2).to_string())).kind, ColumnKind::Boolean);
}

#[test]
fn a_constant_with_a_gap_is_no_tick_box() {
    assert!(read("country", &|row| if row == 4 { "" } else { "Peru" }.into()).is_constant());
}

#[test]
fn a_pixel_with_two_values_stays_a_number() {
    let table = open_text(include_str!("../../../assets/digits.csv"));
    assert!(table.columns.iter().all(|column| column.kind == ColumnKind::Number));
}
