//! Tests of which columns become features, ids and labels.

use super::Role;
use crate::table::Table;
use crate::testing::{csv_of, measurement, open_text};
use crate::util::random;

const ROWS: usize = 200;

/// A table of six measurements, followed by `more` columns.
fn table_with(more: &[(&str, &dyn Fn(usize) -> String)]) -> Table {
    let measurements = [1, 2, 3, 4, 5, 6].map(measurement);
    let names = ["width", "height", "depth", "mass", "density", "hardness"];
    let mut columns: Vec<(&str, &dyn Fn(usize) -> String)> = Vec::new();
    for (name, measurement) in names.into_iter().zip(&measurements) {
        columns.push((name, measurement));
    }
    columns.extend_from_slice(more);
    open_text(&csv_of(ROWS, &columns))
}

/// The role of a column that stands beside six measurements and a class label.
fn role_of(name: &str, cell: &dyn Fn(usize) -> String) -> Role {
    table_with(&[(name, cell), ("group", &|row| ["a", "b", "c"][row % 3].into())]).roles[6]
}

/// Whole numbers of five digits, which repeat as measurements do.
fn five_digits(row: usize) -> String {
    (10_000 + random::hash(row as u32 % 150) % 90_000).to_string()
}

fn colour_column(table: &Table) -> Option<&str> {
    table.default_colour_column(|index| table.roles[index]).map(|index| table.columns[index].name.as_str())
}

#[test]
fn codes_are_known_by_their_names() {
    let names = "Zip Code,postal_code,Phone,FIPS,InvoiceNo,SKU,customerid,Participant,ImageNumber,Order #,id_shop,zip5,Account";
    for name in names.split(',') {
        assert_eq!(role_of(name, &five_digits), Role::Id, "{name}");
    }
    assert_eq!(role_of("Metadata_Plate", &five_digits), Role::Label);

    let several = table_with(&[("zip5", &five_digits), ("Mobile", &five_digits), ("Ref", &five_digits)]);
    assert_eq!(several.roles[6..], [Role::Id; 3]);
}

#[test]
fn measurements_with_similar_names_stay_features() {
    for name in ["copy number", "phone calls", "body mass index", "paid", "number of rooms", "orders"] {
        assert_eq!(role_of(name, &|row| (row * row % 113).to_string()), Role::Feature, "{name}");
    }
}

#[test]
fn ids_and_counters_are_known_by_their_values_even_with_gaps() {
    let with_a_blank =
        |row: usize| if row == 3 { String::new() } else { format!("{}.0", 1000 + row * 37 % ROWS) };
    assert_eq!(role_of("who", &with_a_blank), Role::Id);
    assert_eq!(role_of("n", &|row| (3 * row + row % 2).to_string()), Role::Id);
    assert_eq!(
        role_of("contact", &|row| (5_550_000_000 + u64::from(random::hash(row as u32) >> 4)).to_string()),
        Role::Id
    );
    assert_eq!(role_of("population", &|row| (1000 + row.pow(3)).to_string()), Role::Feature);
}

#[test]
fn the_columns_of_an_export_are_no_features() {
    for name in ["cluster_2", "label_3", "umap_1_previous_2"] {
        assert_ne!(role_of(name, &|row| (row % 4).to_string()), Role::Feature, "{name}");
    }
}

#[test]
fn where_and_when_a_row_was_recorded_is_a_feature_only_for_want_of_others() {
    let [latitude, longitude] = [7, 8].map(measurement);
    let place: [(&str, &dyn Fn(usize) -> String); 2] = [("Latitude", &latitude), ("Longitude", &longitude)];
    assert_eq!(table_with(&place).roles[6..], [Role::Label; 2]);
    assert_eq!(open_text(&csv_of(ROWS, &place)).roles, [Role::Feature; 2]);

    let interval = table_with(&[("Start", &five_digits), ("End", &five_digits), ("Length", &five_digits)]);
    assert_eq!(interval.roles[6..], [Role::Label; 3]);
    assert_eq!(role_of("Length", &five_digits), Role::Feature);
    assert_eq!(role_of("Start", &five_digits), Role::Feature);
}

#[test]
fn two_valued_columns_are_features_except_for_the_one_that_colours_the_map() {
    let answer = |row: usize| ["Yes", "No"][row % 2].to_owned();
    let sex = |row: usize| ["m", "f"][row / 3 % 2].to_owned();
    let table = table_with(&[("sex", &sex), ("fever", &answer), ("cough", &answer)]);
    assert_eq!(table.roles[6..], [Role::Label, Role::Feature, Role::Feature]);
    assert_eq!(colour_column(&table), Some("sex"));

    let trial = table_with(&[("sex", &sex), ("treatment", &answer)]);
    assert_eq!(trial.roles[6..], [Role::Feature, Role::Label]);
    assert_eq!(colour_column(&trial), Some("treatment"));
    assert_eq!(trial.default_colour_column(|_| Role::Feature), None);
}

#[test]
fn a_short_list_does_not_displace_the_other_columns_and_an_embedding_does() {
    let list = |width: usize| move |row: usize| format!("\"{:?}\"", vec![row as f64 + 0.5; width]);
    assert_eq!(table_with(&[("location", &list(2))]).roles[5..], [Role::Feature, Role::Ignored]);
    assert_eq!(table_with(&[("values", &list(32))]).roles[5..], [Role::Label, Role::Feature]);
    assert_eq!(table_with(&[("embedding", &list(4))]).roles[5..], [Role::Label, Role::Feature]);
}
