//! Tables that have their samples in columns.

use super::*;
use crate::table::Role;

fn transposed(bytes: &[u8]) -> Table {
    open_bytes(bytes, &ReadOptions { transpose: true, ..ReadOptions::default() }).unwrap()
}

#[test]
fn the_columns_of_numbers_become_rows_named_by_the_first_other_column() {
    let table = transposed(b"gene,Chr,Start,End,s1,s2,s3,s4,s5\nACTB,chr7,100,900,5,0,3,9,2\nCD4,chr12,950,990,1.5,2,7,0,4\nMYC,chr8,20,70,8,1,1,6,0\n");
    assert_eq!(names(&table), ["sample", "ACTB", "CD4", "MYC"]);
    assert_eq!(table.roles, [Role::Id, Role::Feature, Role::Feature, Role::Feature]);
    assert_eq!(row_cells(&table, 0), ["s1", "5", "1.5", "8"]);
    assert_eq!(table.rows, 5);
    assert_noted(&table, "not in the transposed table: Chr, Start, End");
}

#[test]
fn a_row_of_words_becomes_a_category() {
    let table = transposed(b"name,p,q,r\nmass,1.5,2.5,4\nsize,7,9,8\ngroup,a,b,a\nage,30,41,35\n");
    assert_eq!(
        kinds(&table)[1..],
        [ColumnKind::Number, ColumnKind::Number, ColumnKind::Category, ColumnKind::Number]
    );
    assert_eq!(row_cells(&table, 1), ["q", "2.5", "9", "b", "41"]);
}

#[test]
fn a_bare_matrix_stays_one() {
    let table = transposed(&fixture_bytes("matrix_f4.npy"));
    assert_eq!(table.rows, 10);
    assert_eq!(table.bare_matrix_width(), Some(12));
    assert_eq!(table.columns[2].cell(3), "23");
}
