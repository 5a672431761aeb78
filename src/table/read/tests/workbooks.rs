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
