use super::*;
use crate::progress::Warnings;
use crate::table::read::{Options, Source};
use crate::testing::{CancelPast, groups_csv, open_text};

fn open(path: impl AsRef<Path>) -> Table {
    Source::File(path.as_ref().into()).open(&Options::default(), &Warnings::default()).unwrap()
}

fn counting_map(rows: usize) -> Matrix {
    Matrix::from_values(2, (0..2 * rows).map(|value| value as f32 + 0.5).collect())
}

fn whole<'a>(table: &'a Table, map: &'a Matrix) -> Export<'a> {
    Export { table, map, mapped: &RowMap::All, selection: None, contents: Contents::default(), measures: &[] }
}

fn as_csv(export: &Export<'_>) -> String {
    let folder = tempfile::tempdir().unwrap();
    export.write(&folder.path().join("out.csv"), &Warnings::default()).unwrap();
    std::fs::read_to_string(folder.path().join("out.csv")).unwrap()
}

#[test]
fn cells_come_back_as_they_came() {
    let rows = [
        "007,1234567890123456789012345,NA,5%,1,TRUE",
        "010,2,DE,7.5%,oops,FALSE",
        "3,3,\"a,\"\"b\"\"\",1%,3,TRUE",
        "4,4,DE,2%,4,TRUE",
    ];
    let table = open_text(&format!("code,long,land,share,n,flag\n{}\n", rows.join("\n")));
    let (mapped, map) = (RowMap::keeping(&[true, false, true, true]), counting_map(3));
    let written = as_csv(&Export { mapped: &mapped, ..whole(&table, &map) });
    let expected =
        rows.iter().zip(["0.5,1.5", ",", "2.5,3.5", "4.5,5.5"]).map(|(row, place)| format!("{row},{place}"));
    assert_eq!(written.lines().skip(1).collect::<Vec<_>>(), expected.collect::<Vec<_>>());
}

#[test]
fn a_selection_goes_to_every_format() {
    let (table, map, folder) = (open_text(&groups_csv(300)), counting_map(300), tempfile::tempdir().unwrap());
    let selection: Vec<u32> = (1..300).step_by(3).collect();
    for format in Format::ALL {
        let path = folder.path().join(format!("out.{format}"));
        Export { selection: Some(&selection), ..whole(&table, &map) }
            .write(&path, &Warnings::default())
            .unwrap();
        let back = open(&path);
        let last = back.columns.last().unwrap().numbers(None).unwrap();
        assert!(last.into_iter().eq(selection.iter().map(|&row| f64::from(2 * row) + 1.5)), "{format}");
        if *format != Format::Npy {
            assert!(
                (0..7).all(|column| back.columns[column].cell(99) == table.columns[column].cell(298)),
                "{format}"
            );
        }
    }
}

#[test]
fn an_earlier_map_keeps_its_values_under_another_name() {
    let table = open_text("umap_1,umap_1_previous,umap_3\n7,8,9\n");
    assert_eq!(
        as_csv(&whole(&table, &counting_map(1))),
        "umap_1_previous_2,umap_1_previous,umap_3_previous,umap_1,umap_2\n7,8,9,0.5,1.5\n"
    );
}

#[test]
fn vectors_go_out_only_when_asked_for() {
    let (map, folder) = (counting_map(12), tempfile::tempdir().unwrap());
    let bare = open("tests/fixtures/formats/matrix_f4.npy");
    assert_eq!(
        as_csv(&Export { selection: Some(&[4]), ..whole(&bare, &map) }),
        "row,umap_1,umap_2\n4,8.5,9.5\n"
    );
    for (name, vector) in [("vectors_array.parquet", "vector"), ("cells_csc.h5ad", "X")] {
        let table = open(Path::new("tests/fixtures/formats").join(name));
        assert!(!as_csv(&whole(&table, &map)).contains(vector));
        for path in ["out.csv", "out.parquet"].map(|name| folder.path().join(name)) {
            Export { contents: Contents { keep_vectors: true, raw_text: false }, ..whole(&table, &map) }
                .write(&path, &Warnings::default())
                .unwrap();
            let [old, new] = [&table, &open(&path)]
                .map(|table| table.columns[table.find(vector).unwrap()].numbers(Some(4)).unwrap());
            assert_eq!(old, new);
        }
    }
}

#[test]
fn nested_and_binary_cells_reach_a_csv_as_text() {
    let table = open("tests/fixtures/formats/types.parquet");
    let written = as_csv(&whole(&table, &counting_map(3)));
    assert!(written.contains(r#",ff00,[1],"{""a"":1,""b"":[""x""]}",0.5,1.5"#), "{written}");
}

#[test]
fn a_file_is_written_whole_or_not_at_all_and_never_over_the_input() {
    let folder = tempfile::tempdir().unwrap();
    let [input, link, old] = ["in.csv", "link.csv", "old.csv"].map(|name| folder.path().join(name));
    std::fs::write(&input, groups_csv(300)).unwrap();
    std::fs::hard_link(&input, &link).unwrap();
    std::fs::write(&old, "old").unwrap();
    let (table, map) = (open(&input), counting_map(300));

    for path in [&input, &link, &folder.path().join(".").join("in.csv")] {
        assert!(
            whole(&table, &map)
                .write(path, &Warnings::default())
                .unwrap_err()
                .to_string()
                .contains("it is the input")
        );
    }
    assert!(matches!(whole(&table, &map).write(&old, &CancelPast(0.5)), Err(Error::Cancelled)));
    assert_eq!(
        (std::fs::read_to_string(&old).unwrap(), std::fs::read_to_string(&input).unwrap()),
        ("old".into(), groups_csv(300))
    );
    assert_eq!(folder.path().read_dir().unwrap().count(), 3, "no part of a file may be left");
    whole(&table, &map).write(&old, &Warnings::default()).unwrap();
    assert_eq!(open(&old).rows, 300);
}

#[test]
fn a_date_beyond_the_calendar_is_shown_and_exported_as_its_number() {
    let days = Series::new("day".into(), [0, i32::MAX]).cast(&DataType::Date).unwrap();
    let table = open_text("x\n1\n2\n").with_more([Column::new(days).unwrap()]);
    assert_eq!([table.columns[1].cell(1), table.columns[1].format_number(1e9)], ["2147483647", "1000000000"]);
    assert_eq!(
        as_csv(&whole(&table, &counting_map(2))),
        "x,day,umap_1,umap_2\n1,1970-01-01,0.5,1.5\n2,2147483647,2.5,3.5\n"
    );
}
