//! AnnData's .h5ad files.

use super::*;
use crate::linalg::RowMap;
use crate::table::FileCoordinates;

#[test]
fn obs_and_single_genes_are_read_from_dense_and_sparse_files() {
    let reference = values(&open_text(&reference_csv()));
    for storage in ["dense", "csr", "csc"] {
        let mut table = open_fixture(&format!("cells_{storage}.h5ad"));
        let gene = table.fields_matching("GENE7").next().unwrap();
        assert_eq!(table.numbers(gene).unwrap()[..4], [7.0, 17.0, 0.0, 37.0], "{storage}");
        assert_eq!(table.columns[5].missing_count(), 1, "{storage}");
        assert_eq!(table.columns[0].cell(3), "cell3", "{storage}");
        // The index is followed by four columns of the reference table.
        table.columns.truncate(5);
        assert_eq!(values(&table)[1..], [1, 2, 3, 5].map(|column| reference[column].clone()), "{storage}");
    }
}

#[test]
fn x_gives_the_features() {
    for name in ["cells_dense.h5ad", "cells_csc.h5ad"] {
        assert_features_are_fixture_matrix(&open_fixture(name), 10);
    }
}

#[test]
fn obsm_gives_the_features_and_the_stored_map_if_it_has_them() {
    let table = open_fixture("cells_csr.h5ad");
    assert_features_are_fixture_matrix(&table, 4);
    let map = FileCoordinates::read(&table, FileCoordinates::find(&table).unwrap(), &RowMap::All).unwrap();
    assert_eq!(map.positions.row(0), [4.0, 5.0]);
}

#[test]
fn float16_is_read_and_unsupported_types_are_skipped_with_a_note() {
    let table = open_fixture("exact.h5ad");
    let dense = open_fixture("cells_dense.h5ad");
    let expected = dense.columns[dense.column_index("X").unwrap()].numbers(Some(1)).unwrap();
    for (name, component) in [("X", Some(1)), ("X_model", Some(1)), ("depth", None)] {
        assert_eq!(
            table.columns[table.column_index(name).unwrap()].numbers(component).unwrap(),
            expected,
            "{name}"
        );
    }
    for name in ["layers/complex", "layers/extended"] {
        assert!(table.column_index(name).is_err(), "{name}");
        assert!(table.notes.iter().any(|note| note.starts_with(&format!("{name} was skipped"))), "{name}");
    }
}

#[test]
fn the_matrix_of_the_files_own_neighbours_gives_the_features() {
    assert_features_are_fixture_matrix(&oddity("use_rep.h5ad"), 3);
}

#[test]
fn an_x_that_cannot_be_read_is_refused_by_the_name_of_its_codec_or_encoding() {
    for (name, cause) in [("zstd.h5ad", "compressed with zstd"), ("future.h5ad", "\"tiled_matrix\"")] {
        let message = open_oddity(name, &ReadOptions::default()).err().unwrap().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
