//! Parquet and Arrow.

use std::io::Write;

use super::*;
use crate::util::choice::Choice;

#[test]
fn parquet_and_arrow_equal_the_reference_table() {
    for name in ["twin.parquet", "twin.feather", "twin.arrows"] {
        assert_equals_reference(&open_fixture(name), name);
    }
}

#[test]
fn every_ordinary_parquet_type_opens() {
    let table = open_fixture("types.parquet");
    for column in &table.columns[..6] {
        assert_eq!(format!("{:?}", column.numbers(None).unwrap()), "[1.0, NaN, 3.0]", "{}", column.name);
    }
    let kinds: Vec<_> = table.columns[6..].iter().map(|column| column.kind.name()).collect();
    assert_eq!(kinds, ["date", "date", "date", "number", "other", "other", "other", "vector"]);
    assert_eq!(format!("{:?}", table.columns[13].numbers(Some(1)).unwrap()), "[NaN, NaN, 4.0]");
    assert_noted(&table, "ragged cannot be a feature");
}

#[test]
fn lists_and_fixed_size_arrays_become_vector_columns() {
    for name in ["vectors_list.parquet", "vectors_array.parquet"] {
        assert_features_are_fixture_matrix(&open_fixture(name), 10);
    }
}

#[test]
fn vectors_are_found_beside_extension_types_and_token_ids() {
    let table = open_fixture("vectors_beside_others.parquet");
    assert_eq!(names(&table), ["month", "tokens", "vector"]);
    assert_features_are_fixture_matrix(&table, 10);
    assert_noted(&open_fixture("vectors_beside_others.feather"), "month was skipped");
}

#[test]
fn overwriting_the_file_does_not_change_an_open_table() {
    for name in ["twin.parquet", "twin.feather", "twin.arrows"] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, fixture_bytes(name)).unwrap();
        let table = TableSource::File(file.path().into())
            .open(&ReadOptions::default(), &Warnings::default())
            .unwrap();
        file.as_file().write_all(&vec![0; fixture_bytes(name).len()]).unwrap();
        assert_eq!(values(&table), values(&open_fixture(name)), "{name}");
    }
}
