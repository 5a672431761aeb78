//! Metadata files, whose columns are appended by row.

use super::*;

fn with_metadata(path: &Path) -> ReadOptions {
    ReadOptions { metadata: Some(path.into()), ..ReadOptions::default() }
}

/// Three labels as the Embedding Projector takes them: one column, with no header and no quoting.
fn projector_labels() -> tempfile::NamedTempFile {
    let labels = tempfile::NamedTempFile::with_suffix(".tsv").unwrap();
    std::fs::write(&labels, "#\na dog, barking\nan owl\n").unwrap();
    labels
}

#[test]
fn metadata_adds_labels_and_no_features() {
    let table = open_fixture_with("matrix_f4.npy", &with_metadata(&fixture_path("twin.csv")));
    assert_features_are_fixture_matrix(&table, 10);
    assert_eq!(table.default_colour_column(), Some(11));
    assert_eq!(table.sources.paths.len(), 2);
}

#[test]
fn an_array_of_class_codes_becomes_the_label() {
    let codes = tempfile::NamedTempFile::new().unwrap();
    crate::table::write::numpy::write_array(&codes, &[12], (0..12).map(|row| row % 3)).unwrap();
    let table = open_fixture_with("matrix_f4.npy", &with_metadata(codes.path()));
    assert_eq!(table.default_colour_column(), Some(10));
    assert_eq!(table.columns[10].cell(5), "2");
}

#[test]
fn the_embedding_projectors_vectors_and_labels_are_read_without_headers() {
    let labels = projector_labels();
    let table = open_bytes(b"0.1\t50\n0.3\t20\n0.2\t90\n", &with_metadata(labels.path())).unwrap();
    assert_eq!(table.columns[2].cell(1), "a dog, barking");
    assert!(table.columns[0].is_in_bare_matrix());
}

#[test]
fn metadata_with_another_number_of_rows_is_refused() {
    let labels = projector_labels();
    let error = open_bytes(&fixture_bytes("matrix_f4.npy"), &with_metadata(labels.path())).err().unwrap();
    assert!(error.to_string().contains("the data has 12"), "{error}");
}
