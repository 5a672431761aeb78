//! Excel and ODS workbooks. Each fixture has a cover sheet, and then the reference table from row 4 on.

use super::*;

#[test]
fn workbooks_equal_the_reference_table() {
    for name in ["twin.xlsx", "twin.ods"] {
        assert_equals_reference(&open_fixture(name), name);
    }
}

#[test]
fn the_header_is_reported_by_its_row_in_the_sheet() {
    assert_eq!(open_fixture("twin.xlsx").read_options.header_row, Some(4));
}

#[test]
fn another_sheet_can_be_chosen() {
    let options = ReadOptions { sheet: Some("Cover".into()), ..ReadOptions::default() };
    assert_eq!(names(&open_fixture_with("twin.xlsx", &options)), ["about"]);
}

#[test]
fn merged_cells_fill_their_rows_and_hidden_sheets_charts_and_far_cells_are_left_out() {
    for name in ["untidy.xlsx", "untidy.ods"] {
        let table = oddity(name);
        assert_eq!(names(&table), ["group", "size"], "{name}");
        assert_eq!(values(&table)[0].cells, ["A & B", "A & B", "A & B", "C", "C", "C"], "{name}");
        assert_eq!(table.sheets, ["Data"], "{name}");
        assert!(table.empty_rows.is_empty(), "{name}");
        assert_noted(&table, "The sheet has 1 hidden row");
        assert_noted(&table, "Skipped 1 cell far from the table");
    }
}

#[test]
fn a_hidden_sheet_is_read_if_it_is_named() {
    let options = ReadOptions { sheet: Some("Secret".into()), ..ReadOptions::default() };
    for name in ["untidy.xlsx", "untidy.ods"] {
        assert_eq!(names(&open_oddity(name, &options).unwrap()), ["salary"], "{name}");
    }
}
