//! NumPy's .npy and .npz files.

use super::*;

#[test]
fn every_number_type_byte_order_and_memory_order_gives_the_same_matrix() {
    for variant in ["f2", "f4", "big_f8", "u1", "i1", "big_i2", "u2", "i4", "u4", "i8", "u8", "fortran"] {
        assert_features_are_fixture_matrix(&open_fixture(&format!("matrix_{variant}.npy")), 10);
    }
}

#[test]
fn an_npz_file_gives_its_largest_matrix_and_the_arrays_that_match_its_rows() {
    let table = open_fixture("matrix.npz");
    assert_features_are_fixture_matrix(&table, 10);
    assert_eq!(names(&table)[10..], ["names", "y"]);
}

#[test]
fn another_array_of_an_npz_file_can_be_chosen() {
    let options = ReadOptions { sheet: Some("small".into()), ..ReadOptions::default() };
    assert_features_are_fixture_matrix(&open_fixture_with("matrix.npz", &options), 2);
}

#[test]
fn a_truncated_array_is_refused() {
    assert_refused(&fixture_bytes("matrix_f4.npy")[..300], "cut short");
}

#[test]
fn a_cube_in_fortran_order_is_flattened_as_one_in_c_order_is() {
    assert_features_are_fixture_matrix(&oddity("fortran_cube.npy"), 10);
}
