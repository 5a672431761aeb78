//! Parquet and Arrow.

use std::io::Write;

use super::*;
use crate::table::Role;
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
    assert_eq!(names(&open_fixture("vectors_beside_others.feather")), names(&table));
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

#[test]
fn an_odd_column_does_not_refuse_its_file() {
    for name in ["odd_columns.parquet", "odd_columns.feather", "odd_columns.arrows"] {
        let table = oddity(name);
        assert_eq!(numbers(&table, "size")[2], 2.5, "{name}");
        assert_eq!(numbers(&table, "size_2")[2], -2.5, "{name}");
        assert_eq!(numbers(&table, "seen")[2], 2000.0, "{name}");
        assert_eq!(numbers(&table, "half")[2], 0.5, "{name}");
        assert_eq!(table.columns[table.column_index("word").unwrap()].cell(1), "b", "{name}");
        assert_eq!(table.columns[table.column_index("shape").unwrap()].kind, ColumnKind::Other, "{name}");
    }
    assert_noted(&oddity("odd_columns.arrows"), "view was skipped");
    assert_eq!(oddity("zone.parquet").columns[1].kind, ColumnKind::Date);
}

#[test]
fn the_index_and_the_categoricals_of_pandas_are_no_features() {
    for name in ["indexed.parquet", "indexed.feather"] {
        let table = oddity(name);
        assert_eq!(table.roles, [Role::Feature, Role::Feature, Role::Label, Role::Id, Role::Id], "{name}");
        assert_eq!(table.columns[2].kind, ColumnKind::Category, "{name}");
    }
}

#[test]
fn numbers_that_are_stored_as_text_are_numbers() {
    assert_eq!(values(&oddity("numbers_as_text.parquet")), values(&oddity("indexed.parquet"))[..2]);
}

#[test]
fn vectors_are_found_inside_lists_and_records() {
    for name in ["vectors_batch.parquet", "vectors_record.parquet"] {
        assert_features_are_fixture_matrix(&oddity(name), 10);
    }
}
