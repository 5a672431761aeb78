//! Tests of reading targets, precomputed neighbours and initial positions.

use super::*;
use crate::table::write::numpy::ArchiveWriter;
use crate::testing::open_text;
use crate::util::progress::Warnings;

#[test]
fn the_target_metric_is_guessed_from_the_values() {
    let table =
        open_text("word,code,sign,size\na,-1,-1,0.5\nb,0,1,1.5\n,0,1,\na,2,-1,-1\nb,2,1,7\na,0,1,7\n");
    let describe = |name, metric| {
        let target = Target::new(&table, table.find_field(name).unwrap(), metric).unwrap();
        format!("{} {:?}", target.metric, &target.values[..4])
    };
    assert_eq!(describe("word", None), "categorical [0.0, 1.0, NaN, 0.0]");
    assert_eq!(describe("code", None), "categorical [NaN, 0.0, 0.0, 2.0]");
    assert_eq!(describe("code", Some(TargetMetric::Numbers)), "l2 [-1.0, 0.0, 0.0, 2.0]");
    assert_eq!(describe("sign", None), "categorical [-1.0, 1.0, 1.0, -1.0]");
    assert_eq!(describe("size", None), "l2 [0.5, 1.5, NaN, -1.0]");
    let scale = open_text("n,vote\n1,-1\n5,0\n2,1\n7,0\n3,-1\n9,1\n");
    assert_eq!(Target::new(&scale, scale.field_at(1), None).unwrap().values[..3], [-1.0, 0.0, 1.0]);
    let clusters = open_text("cluster\n-1\nT\nB\nT\n");
    assert!(
        Target::new(&clusters, crate::table::Field::whole(crate::table::ColumnId::Source(0)), None)
            .unwrap()
            .values[0]
            .is_nan()
    );
    assert!(Target::new(&table, table.find_field("word").unwrap(), Some(TargetMetric::Numbers)).is_err());
}

/// Writes 3 x 2 arrays to an .npz file, and reads it as the neighbours of a table with `rows` rows.
fn read_lists(indices: [i64; 6], distances: [f64; 6], rows: usize) -> Result<NeighborLists> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut archive = ArchiveWriter::new(file.reopen().unwrap());
    archive.add_array("indices", &[3, 2], indices).unwrap();
    archive.add_array("distances", &[3, 2], distances).unwrap();
    archive.finish().unwrap();
    NeighborLists::read(file.path(), rows, &Warnings::default())
}

#[test]
fn neighbor_lists_may_include_or_omit_the_row_itself() {
    let read = read_lists([0, 1, 1, -1, 2, 0], [0.0, 1.0, 0.0, f64::INFINITY, 1e-9, 2.0], 3).unwrap();
    assert_eq!(read.k, 2);
    assert_eq!(read.indices, [1, -1, 0]);
    let read = read_lists([2, 1, 0, 2, 1, 0], [3.0, 1.0, 1.0, 2.0, 2.0, 3.0], 3).unwrap();
    assert_eq!(read.k, 3);
    assert_eq!(read.neighbors_of(0).collect::<Vec<_>>(), [(1, 1.0), (2, 3.0)]);
}

#[test]
fn invalid_neighbor_lists_are_refused_with_the_cause() {
    for (indices, distance, rows, fault) in [
        ([0, 1, 1, 0, 2, 0], 1.0, 4, "lists for 3 rows, and the data has 4"),
        ([0, 1, 1, 3, 2, 0], 1.0, 3, "list 1 has the index 3"),
        ([0, 1, 1, -2, 2, 0], 1.0, 3, "list 1 has the index -2"),
        ([1, 1, 0, 2, 1, 0], 1.0, 3, "the index 1 twice"),
        ([0, 1, 1, 0, 2, 0], -0.5, 3, "the distance -0.5"),
        ([0, 1, 1, 0, 2, 0], f64::NAN, 3, "the distance NaN"),
    ] {
        let error = read_lists(indices, [distance; 6], rows).err().unwrap().to_string();
        assert!(error.contains(fault), "{error}");
    }
}

#[test]
fn initial_positions_are_the_axes_of_an_export_or_else_all_numbers() {
    let start = |text: &str, rows| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        read_initial_positions(
            file.path(),
            &open_text(&format!("a\n{}", "7\n".repeat(rows))),
            &Warnings::default(),
        )
    };
    assert_eq!(start("a,umap_1,umap_2\n9,1.5,2\n8,3.5,4\n", 2).unwrap().values(), [1.5, 2.0, 3.5, 4.0]);
    assert_eq!(start("name,x,y\np,1.5,2.5\nq,3.5,4.5\n", 2).unwrap().values(), [1.5, 2.5, 3.5, 4.5]);
    assert!(start("x,y\n1.5,2\n", 2).unwrap_err().to_string().contains("it has 1 row, and the data has 2"));
}
