//! Metadata files, which are joined by an id or by position.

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
    assert_eq!(table.default_colour_column(|index| table.roles[index]), Some(11));
    assert_eq!(table.sources.paths.len(), 2);
}

#[test]
fn an_array_of_class_codes_becomes_the_label() {
    let codes = tempfile::NamedTempFile::new().unwrap();
    crate::table::write::numpy::write_array(&codes, &[12], (0..12).map(|row| row % 3)).unwrap();
    let table = open_fixture_with("matrix_f4.npy", &with_metadata(codes.path()));
    assert_eq!(table.default_colour_column(|index| table.roles[index]), Some(10));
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

const DATA: &str = "id,size\nann,1.5\nbob,2.5\ncy,4\n";

/// The last column of `data` once `metadata` is joined to it, or the error's message.
fn joined(data: &str, metadata: &str, key: Option<&str>) -> Result<Vec<String>, String> {
    let file = tempfile::NamedTempFile::with_suffix(".csv").unwrap();
    std::fs::write(&file, metadata).unwrap();
    let options = ReadOptions { metadata_key: key.map(Into::into), ..with_metadata(file.path()) };
    let table = open_bytes(data.as_bytes(), &options).map_err(|error| error.to_string())?;
    Ok((0..table.rows).map(|row| table.columns.last().unwrap().cell(row)).collect())
}

#[test]
fn metadata_is_joined_on_a_shared_id_in_any_order_and_under_any_name() {
    for header in ["id,age", "ID,age", ",age", "person,age"] {
        assert_eq!(
            joined(DATA, &format!("{header}\ncy,3\ndi,4\nann,1\nbob,2\n"), None).unwrap(),
            ["1", "2", "3"],
            "{header}"
        );
    }
}

#[test]
fn a_named_key_may_repeat_in_the_data() {
    let data = "shop,size\n7,1.5\n3,2.5\n7,4\n";
    assert_eq!(joined(data, "shop,town\n3,Oslo\n7,Bern\n", Some("shop")).unwrap(), ["Bern", "Oslo", "Bern"]);
}

#[test]
fn metadata_whose_ids_disagree_or_that_lacks_a_row_is_refused() {
    for (metadata, key, cause) in [
        ("id,age\nann,1\nbob,2\ndi,4\n", None, "lacks the id of 1 row of the data: \"cy\""),
        ("id,age\nann,1\nann,2\ncy,4\n", None, "it has the id \"ann\" for row 2, and the data has \"bob\""),
        ("id,age\nann,1\nann,2\ncy,4\n", Some("id"), "has \"ann\" twice"),
        ("id,age\nann,1\nbob,2\ncy,4\n", Some("name"), "it shares no column \"name\""),
        ("group\ncase\ncontrol\n", None, "it has 2 rows, and the data has 3"),
    ] {
        let message = joined(DATA, metadata, key).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn an_empty_row_of_the_data_keeps_its_place_among_the_metadata() {
    assert_eq!(
        joined("a,b\n1,2\n,\n3,5\n", "town,age\nOslo,10\nBern,20\nRome,30\n", None).unwrap(),
        ["10", "30"]
    );
}
