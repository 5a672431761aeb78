//! JSON Lines and JSON arrays.

use super::*;

#[test]
fn json_lines_equal_the_reference_table_even_in_a_code_fence() {
    assert_equals_reference(&open_fixture("twin.jsonl"), "twin.jsonl");
    let json = String::from_utf8(fixture_bytes("twin.jsonl")).unwrap();
    assert_equals_reference(&open_text(&format!("// made by hand\n```json\n{json}```\n")), "fenced JSON");
}

#[test]
fn long_ids_nested_objects_and_nan_are_read() {
    let table = open_text(
        "[{\"id\": 1234567890123456789012345, \"at\": {\"x\": NaN}}, {\"v\": [1, 2], \"at\": {\"x\": 2}, \"id\": \"NaN!\"}]",
    );
    assert_eq!(names(&table), ["id", "at.x", "v"]);
    assert_eq!([0, 1].map(|row| table.columns[0].cell(row)), ["1234567890123456789012345", "NaN!"]);
    assert_eq!(table.columns[1].missing_count(), 1);
    assert_eq!(numbers(&table, "at.x")[1], 2.0);
    assert_eq!(table.columns[2].width(), 2);
}

#[test]
fn a_single_object_is_refused_with_advice_for_pandas() {
    assert_refused(br#"{"a": {"0": 1, "1": 2}}"#, "orient");
}

#[test]
fn keys_that_are_ids_are_refused_but_rare_keys_that_repeat_are_columns() {
    let lines = |keys: usize| -> String {
        (0..2500).map(|row| format!("{{\"age\": {}, \"user{}\": 1}}\n", row % 70, row % keys)).collect()
    };
    assert_refused(
        lines(2500).as_bytes(),
        "keys look like ids, not column names: 1024 of them, such as \"user0\"",
    );
    assert_eq!(open_text(&lines(900)).columns.len(), 901);
}

#[test]
fn a_syntax_error_is_refused_with_its_line() {
    assert_refused(b"{\"a\": 1}\n{\"a\": }\n", "line 2");
}

#[test]
fn rows_that_are_arrays_make_a_bare_matrix() {
    for text in ["[[1.5, 2], [3, 4.5],\n [0, 7]]", "[1.5, 2]\n[3, 4.5]\n[0, 7]\n"] {
        let table = open_text(text);
        assert_eq!(table.bare_matrix_width(), Some(2), "{text}");
        assert_eq!(numbers(&table, "1"), [2.0, 4.5, 7.0], "{text}");
    }
}
