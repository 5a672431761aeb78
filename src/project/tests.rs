use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use super::*;
use crate::analysis::{Condition, Selection};
use crate::features::{Features, RecipeConfig};
use crate::linalg::{Matrix, RowMap};
use crate::table::Table;
use crate::table::read::{ReadOptions, TableSource};
use crate::table::write::{Export, ExportContents};
use crate::testing::{CancelPast, open_text};
use crate::umap::Params;
use crate::util::error::Result;
use crate::util::progress::Warnings;

const FORMAT_1: &str = "tests/fixtures/format_1.umapscope";

fn open(path: impl AsRef<Path>) -> Result<Project> {
    Project::open(&TableSource::File(path.as_ref().into()), &ReadOptions::default(), &Warnings::default())
}

fn new_work(table: &Table) -> Document {
    Document::new(table, Arc::new(RunConfig::new(Params::default(), RecipeConfig::guessed(table))), None)
}

/// All that a table gives: its description, its features, its fields and cells, and its exports with their types.
fn everything_in(table: &Table) -> impl PartialEq + use<> {
    let (folder, map) = (tempfile::tempdir().unwrap(), Matrix::noise(table.rows, 2, 1));
    let exported = ["all.csv", "all.parquet"].map(|name| {
        let export = Export {
            table,
            map: &map,
            mapped: &RowMap::All,
            selection: None,
            contents: ExportContents { keep_vectors: true, raw_text: false },
            measures: &[],
            features: &[],
        };
        export.write(&folder.path().join(name), &Warnings::default()).unwrap();
        std::fs::read(folder.path().join(name)).unwrap()
    });
    let described =
        table.columns.iter().map(|column| format!("{} {} {:?}", column.name, column.kind, column.summary));
    let fields = table
        .fields_named("")
        .map(|field| format!("{} {:?}", table.field_name(field), table.numbers(field).ok()));
    let cells = table.columns.iter().flat_map(|column| (0..table.rows).map(|row| column.cell(row)));
    let features = Features::new(
        table,
        &RecipeConfig::guessed(table),
        crate::umap::MetricInput::Differences,
        &Warnings::default(),
    )
    .unwrap()
    .matrix;
    (
        described.chain(fields).chain(cells).collect::<Vec<_>>(),
        table.roles.clone(),
        table.notes.clone(),
        features,
        exported,
    )
}

#[test]
fn a_table_of_any_format_comes_back_the_same_and_can_be_saved_over_its_own_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("p.umapscope");
    let messy =
        open_text("id;price;when;note\n007;1.200,50 €;2024-01-31;a\n008;NA;2024-02-01;\n009;3,5 €;;東京\n");
    let files = std::fs::read_dir("tests/fixtures/formats")
        .unwrap()
        .map(|file| open(file.unwrap().path()).unwrap().table);
    for table in files.chain([Arc::new(messy)]) {
        Project::save(&path, &table, &new_work(&table), None, &Warnings::default()).unwrap();
        let first = open(&path).unwrap().table;
        Project::save(&path, &first, &new_work(&first), None, &Warnings::default()).unwrap();
        let expected = everything_in(&table);
        assert!(
            everything_in(&first) == expected && everything_in(&open(&path).unwrap().table) == expected,
            "{}",
            table.name
        );
    }
}

/// The fixtures were written by the release that brought format 1, and are never made again.
#[test]
fn projects_of_format_1_open_whole() {
    let Project { table, work: Some(work) } = open(FORMAT_1).unwrap() else { panic!("it has no work") };
    let source = open("tests/fixtures/formats/cells_csr.h5ad").unwrap().table;
    let values =
        |table: &Table, name| format!("{:?}", table.numbers(table.find_field(name).unwrap()).unwrap());
    assert!(
        ["length", "wet", "X_pca[3]", "gene7"]
            .iter()
            .all(|name| values(&table, name) == values(&source, name))
    );
    assert_eq!([1, 9, 10].map(|column| table.columns[column].cell(1)), ["São Paulo", "$2.50", "2024-01-02"]);
    assert!(values(&table, "price").starts_with("[1.5, 2.5") && table.roles[..9] == source.roles);

    let (part, drilled) = (&work.subsets[1], RowMap::Only([1, 2, 4, 5, 7, 8, 10, 11].into()));
    let map = part.map.as_ref().unwrap();
    assert_eq!(
        (work.subset, part.parent, part.config.params.n_neighbors, &part.config.recipe.scope.rows),
        (1, Some(0), 4, &drilled)
    );
    assert_eq!(
        (&map.origin, &map.rows, map.positions.row(0)),
        (&MapOrigin::Fresh, &drilled, &[12.698_687, -4.596_233][..])
    );
    assert_eq!(map.recipe.as_ref().unwrap().features.len(), 4);
    assert_eq!(
        (work.pins[0].name.as_str(), &work.pins[0].map.origin),
        ("Run 1", &MapOrigin::File("X_umap[0] and X_umap[1]".into()))
    );

    let (labelled, view) = (work.labelled(&table), &work.view);
    assert_eq!(Vec::from_iter((0..4).map(|row| labelled.columns[11].cell(row))), ["first", "", "", "first"]);
    assert_eq!(work.labels[0].colours, [[0, 114, 178]]);
    let conditions = Vec::from_iter(work.query.filters.iter().map(|filter| filter.condition.clone()));
    assert_eq!(
        conditions,
        [Condition::Among([Some("São Paulo".into())].into()), Condition::Between([1.0, 53.0])]
    );
    assert_eq!(
        [view.coloured_by, view.named_by].map(|field| labelled.field_name(field.unwrap())),
        ["gene7", "label"]
    );
    assert!(
        view.look.scale.log && view.beside == Some(0) && view.bounds.unwrap()[0] == (12.238_262, 14.735_419)
    );

    let [matrix, source] = ["format_1_matrix.umapscope", "formats/matrix_big_f8.npy"]
        .map(|name| open(format!("tests/fixtures/{name}")).unwrap().table);
    assert!(everything_in(&matrix) == everything_in(&source));
}

/// `entry` of the fixture, changed. `None` leaves it out.
fn open_changed(entry: &str, change: impl Fn(Vec<u8>) -> Option<Vec<u8>>) -> Result<Project> {
    let (mut old, file) = (
        zip::ZipArchive::new(std::fs::File::open(FORMAT_1).unwrap()).unwrap(),
        tempfile::NamedTempFile::new().unwrap(),
    );
    let mut new = zip::ZipWriter::new(file.as_file());
    for index in 0..old.len() {
        let (mut own, mut bytes) = (old.by_index(index).unwrap(), Vec::new());
        std::io::copy(&mut own, &mut bytes).unwrap();
        let name = own.name().unwrap().to_string();
        if let Some(bytes) = if name == entry { change(bytes) } else { Some(bytes) } {
            new.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            new.write_all(&bytes).unwrap();
        }
    }
    new.finish().unwrap();
    open(file.path())
}

#[test]
fn a_damaged_or_newer_project_is_refused_by_name_and_a_repacked_one_opens() {
    let replacing = |old: &'static str, new: &'static str| {
        move |bytes| Some(String::from_utf8(bytes).unwrap().replace(old, new).into_bytes())
    };
    let overwriting_the_end = |mut bytes: Vec<u8>| {
        bytes.iter_mut().rev().take(4).for_each(|byte| *byte = 0x7f);
        Some(bytes)
    };
    let folder = tempfile::tempdir().unwrap();
    let (whole, cut) = (std::fs::read(FORMAT_1).unwrap(), folder.path().join("cut.umapscope"));
    std::fs::write(&cut, &whole[..whole.len() / 2]).unwrap();
    for (result, cause) in [
        (open_changed("umapscope.json", replacing("\"format\": 1", "\"format\": 7")), "it is of format 7"),
        (open_changed("work.json", replacing("\"parent\": 0", "\"parent\": 1")), "work.json points to"),
        (open_changed("maps/0.npy", |_| None), "maps/0.npy cannot be read"),
        (open_changed("maps/0.npy", |bytes| Some(bytes[..200].into())), "does not hold what its header says"),
        (open_changed("labels/0.npy", overwriting_the_end), "labels/0.npy does not hold"),
        (open_changed("rows/0.npy", overwriting_the_end), "rows/0.npy does not list"),
        (
            open_changed("work.json", replacing("\"n_neighbors\": 4", "\"n_neighbors\": 0")),
            "n_neighbors must be",
        ),
        (open(&cut), "cut short"),
    ] {
        let message = result.err().unwrap().to_string();
        assert!(message.starts_with("cannot read") && message.contains(cause), "{message}");
    }
    assert!(
        everything_in(&open_changed("", Some).unwrap().table)
            == everything_in(&open(FORMAT_1).unwrap().table)
    );
}

#[test]
fn a_cancelled_save_leaves_the_old_project_and_the_source_is_never_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let (path, source) = (folder.path().join("p.umapscope"), folder.path().join("t.csv"));
    std::fs::write(&source, "a,b\n1,2\n3,5\n").unwrap();
    std::fs::copy(FORMAT_1, &path).unwrap();
    let table = open(&source).unwrap().table;
    assert!(Project::save(&path, &table, &new_work(&table), None, &CancelPast(0.9)).is_err());
    assert!(Project::save(&source, &table, &new_work(&table), None, &Warnings::default()).is_err());
    assert!(
        std::fs::read(&path).unwrap() == std::fs::read(FORMAT_1).unwrap()
            && folder.path().read_dir().unwrap().count() == 2
    );
}

#[test]
fn labels_are_overwritten_merged_and_dropped_when_empty() {
    let rows = |flags: [bool; 4]| Selection::new(flags.into());
    let cells = |column: &LabelColumn| {
        Vec::from_iter((0..4).map(|row| column.categories.name_of(row).unwrap_or("-"))).concat()
    };
    let first = LabelColumn::empty("label".into(), 4).naming(&rows([true, true, false, false]), "a");
    let second = first.naming(&rows([false, true, true, false]), "b");
    assert_eq!([cells(&first), cells(&second), cells(&second.renaming("a", "b"))], ["aa--", "abb-", "bbb-"]);
    assert_eq!(cells(&second.renaming("b", "c").renaming("a", "")), "-cc-");
    assert_eq!(second.naming(&rows([true, false, false, false]), "z"), second.renaming("a", "z"));
    let without_a = second.naming(&rows([true, false, false, false]), "");
    assert_eq!((&without_a.categories.counts[..], &without_a.colours[..]), (&[2][..], &second.colours[1..]));
}

#[test]
fn forgetting_a_level_takes_its_parts_along_and_keeps_the_others_parents() {
    let mut work = new_work(&open_text("a,b\n1,2\n3,5\n"));
    for (name, parent) in [("a", 0), ("b", 0), ("a1", 1), ("b1", 2)] {
        work.subsets.push(Subset { name: name.into(), parent: Some(parent), ..work.subsets[0].clone() });
    }
    work.subset = 1;
    work.remove_level();
    let left: Vec<_> = work.subsets.iter().map(|level| (level.name.as_str(), level.parent)).collect();
    assert_eq!((left, work.subset), (vec![("All rows", None), ("b", Some(0)), ("b1", Some(1))], 0));
}

#[test]
fn a_changed_byte_among_the_genes_is_found_though_they_are_read_in_place() {
    let mut archive = zip::ZipArchive::new(std::fs::File::open(FORMAT_1).unwrap()).unwrap();
    let name = archive.file_names().flatten().find(|name| name.ends_with("data.npy")).unwrap().to_string();
    let (entry, mut bytes) = (archive.by_name(&name).unwrap(), std::fs::read(FORMAT_1).unwrap());
    bytes[(entry.data_start().unwrap() + entry.size() - 3) as usize] ^= 1;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let table = open(file.path()).unwrap().table;
    let error = table.numbers(table.find_field("gene7").unwrap()).unwrap_err();
    assert!(error.to_string().contains("data.npy cannot be read"), "{error}");
}
