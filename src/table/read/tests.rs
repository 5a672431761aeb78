use std::io::Write;

use super::*;
use crate::table::{ColumnKind, Field, StoredMap};
use crate::testing::{open_bytes, open_text};
use crate::util::choice::Choice;
use crate::util::progress::Warnings;
use crate::util::random;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(Path::new("tests/fixtures/formats").join(name))
        .unwrap_or_else(|error| panic!("{name}: {error}"))
}

fn open_fixture(name: &str, options: &ReadOptions) -> Table {
    TableSource::File(Path::new("tests/fixtures/formats").join(name))
        .open(options, &Warnings::default())
        .unwrap()
}

fn twin_text() -> String {
    String::from_utf8(fixture("twin.csv")).unwrap()
}

/// Each column's kind and meaning, in a form that compares.
fn values(table: &Table) -> Vec<(ColumnKind, Vec<String>)> {
    let cells = |column: &Column| match column.kind {
        ColumnKind::Category | ColumnKind::Text => {
            let categories = column.categories().unwrap();
            categories
                .codes
                .iter()
                .map(|&code| categories.names.get(code as usize).cloned().unwrap_or_default())
                .collect()
        }
        _ => column.numbers(None).unwrap().iter().map(f64::to_string).collect(),
    };
    table.columns.iter().map(|column| (column.kind, cells(column))).collect()
}

fn names(table: &Table) -> Vec<&str> {
    table.columns.iter().map(|column| column.name.as_str()).collect()
}

fn numbers(table: &Table, name: &str) -> Vec<f64> {
    table.columns[table.find(name).unwrap()].numbers(None).unwrap()
}

#[track_caller]
fn assert_twin(table: &Table, form: &str) {
    let twin = open_text(&twin_text());
    assert_eq!(
        (names(table), &table.roles, values(table)),
        (names(&twin), &twin.roles, values(&twin)),
        "{form}"
    );
}

#[track_caller]
fn assert_noted(table: &Table, words: &str) {
    assert!(table.notes.iter().any(|note| note.contains(words)), "{words:?} is not in {:?}", table.notes);
}

#[track_caller]
fn assert_refused(bytes: &[u8], words: &str) {
    let message =
        open_bytes(bytes, &ReadOptions::default()).err().expect("this file must be refused").to_string();
    assert!(message.contains(words), "{words:?} is not in {message:?}");
}

/// The twin with each cell of its body rewritten.
fn twin_with(separator: &str, rewrite: impl Fn(usize, &str) -> String) -> String {
    let line = |(row, line): (usize, &str)| {
        let cells = line
            .split(',')
            .enumerate()
            .map(|(column, cell)| if row == 0 { cell.to_owned() } else { rewrite(column, cell) });
        cells.collect::<Vec<_>>().join(separator) + "\n"
    };
    twin_text().lines().enumerate().map(line).collect()
}

fn twin_with_lengths(separator: &str, rewrite: impl Fn(&str) -> String) -> String {
    twin_with(
        separator,
        |column, cell| if column == 2 && !cell.is_empty() { rewrite(cell) } else { cell.into() },
    )
}

#[test]
fn the_twin_reads_as_it_was_written() {
    let twin = open_text(&twin_text());
    let kinds: Vec<_> = twin.columns.iter().map(|column| column.kind).collect();
    assert_eq!(
        kinds,
        [
            ColumnKind::Text,
            ColumnKind::Category,
            ColumnKind::Number,
            ColumnKind::Number,
            ColumnKind::Date,
            ColumnKind::Boolean
        ]
    );
    assert_eq!(twin.roles, [Role::Id, Role::Label, Role::Feature, Role::Feature, Role::Label, Role::Feature]);
    assert_eq!(
        twin.columns.iter().map(|column| column.cell(1)).collect::<Vec<_>>(),
        ["001", "São Paulo", "1207.75", "-8", "2024-03-11", "False"]
    );
    assert_eq!((twin.rows, twin.columns[2].missing(), twin.notes.len()), (12, 1, 0));
}

#[test]
fn separators_padding_and_line_ends() {
    for separator in ["\t", ";", "|", " , ", ";  "] {
        for line_end in ["\n", "\r\n", "\r"] {
            assert_twin(
                &open_text(&twin_with(separator, |_, cell| cell.into()).replace('\n', line_end)),
                separator,
            );
        }
    }
    assert_twin(&open_text(&twin_with("   ", |_, cell| format!("\"{cell}\""))), "spaces");
    assert_twin(&open_text(&twin_with(", ", |_, cell| format!("\"{cell}\" "))), "padding around quotes");
    assert_twin(&open_text(&twin_text().replace('\n', ",\n")), "a separator ends each line");
    assert_twin(&open_text(twin_text().trim_end()), "no last line end");
}

#[test]
fn encodings_and_gzip() {
    let text = twin_text();
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let marked = format!("\u{feff}{text}");
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(text.as_bytes()).unwrap();
    let forms = [
        (marked.clone().into_bytes(), Encoding::Utf8),
        (utf16(&marked, u16::to_le_bytes), Encoding::Utf16Le),
        (utf16(&marked, u16::to_be_bytes), Encoding::Utf16Be),
        (utf16(&text, u16::to_le_bytes), Encoding::Utf16Le),
        (encoding_rs::WINDOWS_1252.encode(&text).0.into_owned(), Encoding::Windows1252),
        (gzip.finish().unwrap(), Encoding::Utf8),
    ];
    for (bytes, encoding) in forms {
        let table = open_bytes(&bytes, &ReadOptions::default()).unwrap();
        assert_twin(&table, encoding.name());
        assert_eq!(table.reading.encoding, Some(encoding));
    }
}

#[test]
fn titles_comments_blank_rows_and_footnotes() {
    let text = twin_text();
    for above in [
        "Survey\n",
        "Survey, spring 2024\n\n",
        "Survey,,,,,\n,,,,,\n",
        "# one, two\n# a,b,c,d,e,f\n",
        "sep=,\n",
        "Made by A, B, C, D and E, in May\n",
    ] {
        let table = open_text(&format!("{above}{text}"));
        assert_twin(&table, above);
        assert_noted(&table, "above the table");
    }
    assert_twin(&open_text(&format!("# {text}")), "NumPy's header");
    assert_twin(&open_text(&text.replace("\n005", "\n\n,,,,,\n# a remark\n005")), "gaps in the body");
    for line_end in ["\n", "\r\n"] {
        assert_twin(&open_text(&format!("{text}\nSource: our own\n").replace('\n', line_end)), "a footnote");
    }
}

#[test]
fn units_totals_and_code_fences() {
    let text = twin_text();
    let table = open_text(&(text.replacen('\n', "\n,,mm,n,,\n", 1) + "Total,,13668.25,398,,\n"));
    assert_twin(&table, "units and totals");
    assert_noted(&table, "Line 2 was skipped as a row of units");
    assert_noted(&table, "Line 15 was skipped as a row of totals");
    assert_eq!(open_text("part,n\nTotal,1\nhalf,7\nTotal,3\n").rows, 3);
    assert_twin(&open_text(&format!("```csv\n{text}```\n")), "fenced CSV");
    let json = String::from_utf8(fixture("twin.jsonl")).unwrap();
    assert_twin(&open_text(&format!("// made by hand\n```json\n{json}```\n")), "fenced JSON");
}

#[test]
fn headers_that_are_missing_short_numeric_or_repeated() {
    let text = twin_text();
    let headless = open_text(text.split_once('\n').unwrap().1);
    assert_eq!((values(&headless), names(&headless)[5]), (values(&open_text(&text)), "column_6"));
    assert_noted(&headless, "without a header");
    for header in ["site,length,count,day,wet", ",site,length,count,day,wet"] {
        let table = open_text(&text.replace("code,site,length,count,day,wet", header));
        assert_eq!(
            (values(&table), names(&table)[0], table.roles[0]),
            (values(&headless), "index", Role::Id),
            "{header}"
        );
    }
    assert_eq!(names(&open_text("a,a,,a_2\n1,2,3,4\n5,7,9,3\n")), ["a", "a_3", "column_3", "a_2"]);
    assert_eq!(open_text("0,1,2\n0.5,3,1\n7,2,2\n4,4,9\n").rows, 3);
    assert_eq!(open_text("place,2001,2002\nx,3,1\ny,2,2\nz,4,9\n").rows, 3);
    assert_eq!(open_text("p,x,s\ne,x,s\np,b,y\ne,x,y\n").rows, 4);
}

#[test]
fn numbers_as_people_write_them() {
    let grouped = |cell: &str, thousands: &str, decimal: &str| {
        format!("{}{thousands}{}", &cell[..1], cell[1..].replace('.', decimal))
    };
    let forms = [
        twin_with_lengths(";", |cell| cell.replace('.', ",")),
        twin_with_lengths(",", |cell| format!("\"{}\"", cell.replace('.', ","))),
        twin_with_lengths(",", |cell| format!("\"{}\"", grouped(cell, ",", "."))),
        twin_with_lengths(";", |cell| grouped(cell, ".", ",") + " €"),
        twin_with_lengths("\t", |cell| grouped(cell, "\u{a0}", ",")),
        twin_with_lengths(",", |cell| grouped(cell, "'", ".")),
        twin_with_lengths(",", |cell| format!("${cell}")),
        twin_with_lengths(",", |cell| format!("+{cell}%")),
        twin_with(",", |column, cell| {
            cell.strip_prefix('-').filter(|_| column == 3).map_or(cell.into(), |digits| format!("({digits})"))
        }),
    ];
    forms.iter().for_each(|text| assert_twin(&open_text(text), text));
    for marker in ["NA", "N/A", "null", "NULL", "NaN", "#N/A", "-", "?", "None", "#DIV/0!"] {
        assert_twin(&open_text(&twin_text().replace(",,", &format!(",{marker},"))), marker);
    }
}

#[test]
fn an_ambiguous_comma_is_reported_and_can_be_overridden() {
    let text = "a\tb\n1,234\tx\n5,678\ty\n";
    let table = open_text(text);
    assert_eq!(numbers(&table, "a"), [1234.0, 5678.0]);
    assert_noted(&table, "--decimal");
    let options = ReadOptions { decimal: Some(Decimal::Comma), ..ReadOptions::default() };
    assert_eq!(numbers(&open_bytes(text.as_bytes(), &options).unwrap(), "a"), [1.234, 5.678]);
}

#[test]
fn surprises_late_in_a_column() {
    let body: String = (0..900).map(|row| format!("{0},{0},{0},{0}\n", row * row)).collect();
    let table = open_text(&format!("a,b,c,d\n{body}0.5,oops,007,1234567890123456789012345\n"));
    assert_eq!((numbers(&table, "a")[900], numbers(&table, "b")[899]), (0.5, 899.0 * 899.0));
    assert_eq!(
        table.columns.iter().map(|column| column.kind).collect::<Vec<_>>(),
        [ColumnKind::Number, ColumnKind::Number, ColumnKind::Text, ColumnKind::Text]
    );
    assert_eq!(
        table.columns.iter().map(|column| column.cell(900)).collect::<Vec<_>>(),
        ["0.5", "oops", "007", "1234567890123456789012345"]
    );
    assert_noted(&table, "\"oops\" in row 901");
}

#[test]
fn stray_quotes_swallow_nothing() {
    let table = open_text("item,n\n5\" nail,1\n\"Big\" Al,2\n\"open,3\n\"two\nlines, \"\"quoted\"\"\",4\n");
    assert_eq!(values(&table)[0].1, ["5\" nail", "\"Big\" Al", "\"open", "two\nlines, \"quoted\""]);
    assert_eq!(numbers(&table, "n"), [1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn stray_quotes_that_pair_up_are_split_or_pointed_out() {
    let text = "t,a,b\n\"Hello,1,2\nmid,3,4\n12\",5,6\nx,7,8\ny,9,1\n";
    assert_noted(&open_text(text), "check for a stray quote (line 2)");
    assert_eq!(open_text(&text.replace(',', "\t")).rows, 5);
    let from_r = open_text("\"t\" \"a\"\n\"1\" \"say \\\"hi\\\" x\" 5\n\"2\" \"C:\\\" 7\n");
    assert_eq!(values(&from_r)[1].1, ["say \"hi\" x", "C:\\"]);
}

#[test]
fn doubtful_readings_are_decided_with_a_note() {
    let counts = open_text("n;k\n950;0\n1.200;1\n12.500;2\n");
    assert_eq!(numbers(&counts, "n"), [950.0, 1200.0, 12500.0]);
    assert_noted(&counts, "\"1.200\" was read as 1200");
    assert_noted(&open_text("n;k\n5.123;0\n1.200;1\n"), "If they group thousands");
    assert_noted(&open_text("0,1,2\n1,1,0\n2,0,0\n"), "taken for column names");
    let doses = (0..20).map(|row| format!("G{row},0.{row},0.5,0.{}\n", row * 7)).collect::<String>();
    assert_eq!(names(&open_text(&format!("gene,0,6,24\n{doses}"))), ["gene", "0", "6", "24"]);
    assert_eq!(open_text("v,n\n\"1.1\",1\n\"1.10\",5\n").columns[0].cell(1), "1.10");
    assert_eq!(open_text("label\n\"\"\na\nb\n").rows, 3);
    assert_refused(br#"{"a": {"0": 1, "1": 2}}"#, "orient");
}

#[test]
fn extension_types_and_token_ids_do_not_get_in_the_way() {
    let table = open_fixture("vectors_beside_others.parquet", &ReadOptions::default());
    assert_eq!(names(&table), ["month", "tokens", "vector"]);
    assert_features_are_the_matrix(&table, 10);
    assert_noted(
        &open_fixture("vectors_beside_others.feather", &ReadOptions::default()),
        "month was skipped",
    );
}

#[test]
fn each_guess_can_be_overridden() {
    let options = ReadOptions {
        separator: Some(Separator::Pipe),
        header_row: Some(2),
        encoding: Some(Encoding::Windows1252),
        ..ReadOptions::default()
    };
    let table = open_bytes("x;y|z\n1;é|2\n3;4|5\n".as_bytes(), &options).unwrap();
    assert_eq!((names(&table), table.rows), (vec!["1;Ã©", "2"], 1));
    assert_eq!(
        open_bytes(b"a,b\n1,2\n", &ReadOptions { header_row: Some(0), ..ReadOptions::default() })
            .unwrap()
            .rows,
        2
    );
    assert_eq!(
        names(&open_fixture(
            "twin.xlsx",
            &ReadOptions { sheet: Some("Cover".into()), ..ReadOptions::default() }
        )),
        ["about"]
    );
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    assert_refused(b"", "it is empty");
    assert_refused(b"a,b\n", "no rows");
    assert_refused(b"a,b\n1,2\n3,4\n5,6,7\n", "line 4 has 3 cells");
    assert_refused(b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x03\0>\0\x01", "neither text");
    assert_refused(b"{\"a\": 1}\n{\"a\": }\n", "line 2");
    assert_refused(&fixture("matrix_f4.npy")[..300], "cut short");
    for name in ["twin.parquet", "twin.feather", "twin.xlsx", "matrix.npz", "cells_csr.h5ad"] {
        let bytes = fixture(name);
        assert_refused(&bytes[..bytes.len() / 8], "cannot read");
    }
    assert_noted(
        &open_text("a,b,c\n1,2,3\n4,5\n7,8,9\n3,1,1\n"),
        "too few cells; the rest count as missing (line 3)",
    );
}

#[test]
fn typed_formats_and_workbooks_equal_the_twin() {
    for name in ["twin.parquet", "twin.feather", "twin.arrows", "twin.jsonl", "twin.xlsx", "twin.ods"] {
        assert_twin(&open_fixture(name, &ReadOptions::default()), name);
    }
    assert_eq!(open_fixture("twin.xlsx", &ReadOptions::default()).reading.header_row, Some(4));
}

#[test]
fn json_keeps_long_ids_and_takes_nested_objects_and_nan() {
    let table = open_text(
        "[{\"id\": 1234567890123456789012345, \"at\": {\"x\": NaN}}, {\"v\": [1, 2], \"at\": {\"x\": 2}, \"id\": \"NaN!\"}]",
    );
    assert_eq!(names(&table), ["id", "at.x", "v"]);
    assert_eq!([0, 1].map(|row| table.columns[0].cell(row)), ["1234567890123456789012345", "NaN!"]);
    assert_eq!(
        (table.columns[1].missing(), numbers(&table, "at.x")[1], table.columns[2].width()),
        (1, 2.0, 2)
    );
}

#[test]
fn every_ordinary_parquet_type_opens() {
    let table = open_fixture("types.parquet", &ReadOptions::default());
    for column in &table.columns[..6] {
        assert_eq!(format!("{:?}", column.numbers(None).unwrap()), "[1.0, NaN, 3.0]", "{}", column.name);
    }
    let kinds: Vec<_> = table.columns[6..].iter().map(|column| column.kind.name()).collect();
    assert_eq!(kinds, ["date", "date", "date", "number", "other", "other", "other", "vector"]);
    assert_eq!(format!("{:?}", table.columns[13].numbers(Some(1)).unwrap()), "[NaN, NaN, 4.0]");
    assert_noted(&table, "ragged cannot be a feature");
}

/// The fixtures' matrix, as the recipe must deliver it.
#[track_caller]
fn assert_features_are_the_matrix(table: &Table, width: usize) {
    let expected = (0..12).flat_map(|row| {
        (0..width).map(move |column| if (row + column) % 3 == 0 { 0.0 } else { (10 * row + column) as f32 })
    });
    let features = crate::features::Features::new(
        table,
        &crate::features::RecipeConfig::guessed(table),
        crate::umap::MetricInput::Differences,
        &Warnings::default(),
    )
    .unwrap();
    assert_eq!(features.matrix.values(), expected.collect::<Vec<_>>(), "{}", table.name);
}

#[test]
fn matrices_and_vector_columns_of_every_kind() {
    let types = ["f2", "f4", "big_f8", "u1", "i1", "big_i2", "u2", "i4", "u4", "i8", "u8", "fortran"]
        .map(|kind| format!("matrix_{kind}.npy"));
    let others = [
        "matrix.npz",
        "vectors_list.parquet",
        "vectors_array.parquet",
        "vectors_printed.csv",
        "cells_dense.h5ad",
        "cells_csc.h5ad",
    ];
    for name in types.iter().map(String::as_str).chain(others) {
        assert_features_are_the_matrix(&open_fixture(name, &ReadOptions::default()), 10);
    }
    assert_eq!(names(&open_fixture("matrix.npz", &ReadOptions::default()))[10..], ["names", "y"]);
    assert_features_are_the_matrix(
        &open_fixture("matrix.npz", &ReadOptions { sheet: Some("small".into()), ..ReadOptions::default() }),
        2,
    );
    assert_eq!(
        open_text("v\n\"[0.1, 0.2]\"\n\"[3, -4e1]\"\n").columns[0].numbers(Some(1)).unwrap(),
        [0.2, -40.0]
    );
    assert_noted(&open_text("v,n\n[1 2 ... 8 9],1\n[1 3 ... 8 9],2\n"), "cut short");
}

#[test]
fn metadata_joins_by_row() {
    let options = |path: &Path| ReadOptions { metadata: Some(path.into()), ..ReadOptions::default() };
    let table = open_fixture("matrix_f4.npy", &options("tests/fixtures/formats/twin.csv".as_ref()));
    assert_features_are_the_matrix(&table, 10);
    assert_eq!((table.evident_label(), table.sources.paths.len()), (Some(11), 2));

    let codes = tempfile::NamedTempFile::new().unwrap();
    crate::table::write::numpy::write_array(&codes, &[12], (0..12).map(|row| row % 3)).unwrap();
    let table = open_fixture("matrix_f4.npy", &options(codes.path()));
    assert_eq!((table.evident_label(), table.columns[10].cell(5)), (Some(10), "2".into()));

    // The Embedding Projector's pair: no header on the vectors, and none on a single column of labels.
    let labels = tempfile::NamedTempFile::with_suffix(".tsv").unwrap();
    std::fs::write(&labels, "#\na dog, barking\nan owl\n").unwrap();
    let table = open_bytes(b"0.1\t50\n0.3\t20\n0.2\t90\n", &options(labels.path())).unwrap();
    assert_eq!((table.columns[2].cell(1), table.columns[0].is_bare()), ("a dog, barking".into(), true));
    let error = open_bytes(&fixture("matrix_f4.npy"), &options(labels.path())).err().unwrap();
    assert!(error.to_string().contains("the data has 12"), "{error}");
}

#[test]
fn anndata_gives_obs_genes_and_the_stored_map() {
    let twin = values(&open_text(&twin_text()));
    for form in ["dense", "csr", "csc"] {
        let mut table = open_fixture(&format!("cells_{form}.h5ad"), &ReadOptions::default());
        let gene = table.fields_named("GENE7").next().unwrap();
        assert_eq!(table.numbers(gene).unwrap()[..4], [7.0, 17.0, 0.0, 37.0], "{form}");
        assert_eq!((table.columns[5].missing(), table.columns[0].cell(3)), (1, "cell3".into()));
        table.columns.truncate(5);
        assert_eq!(values(&table)[1..], [1, 2, 3, 5].map(|column| twin[column].clone()), "{form}");
    }
    let table = open_fixture("cells_csr.h5ad", &ReadOptions::default());
    assert_features_are_the_matrix(&table, 4);
    assert_eq!(
        StoredMap::read(&table, StoredMap::find(&table).unwrap(), &crate::linalg::RowMap::All)
            .unwrap()
            .positions
            .row(0),
        [4.0, 5.0]
    );
}

#[test]
fn ids_labels_and_old_maps_are_left_out() {
    let header = "n,customerID,Sample Number,body mass index,cluster_id,UMAP_1,UMAP_2,same,x,y";
    let line = |row: usize| {
        format!("{row},{0},{0},{0},{1},{0}.5,{2},3,{0},{0}\n", row * row, row % 2, "1".repeat(row))
    };
    let table = open_text(&format!("{header}\n{}", (0..9).map(line).collect::<String>()));
    let roles: Vec<_> = table.roles.iter().map(|role| role.name()).collect();
    assert_eq!(
        roles,
        ["id", "id", "id", "feature", "label", "ignored", "ignored", "ignored", "feature", "feature"]
    );
    assert_eq!((table.evident_label(), StoredMap::find(&table)), (Some(4), Some([5, 6].map(Field::whole))));
    assert_eq!(
        StoredMap::read(&table, [5, 6].map(Field::whole), &crate::linalg::RowMap::All)
            .unwrap()
            .rows
            .table_row(0),
        1
    );
}

#[test]
fn random_tables_in_random_dialects_read_back() {
    const WORDS: [&str; 9] =
        ["plain", "two words", "a,b", "c;d", "e|f", "say \"hi\"", "Zürich", "line\nbreak", "tab\there"];
    for seed in 0..400 {
        let drawn = std::cell::Cell::new(0);
        let below =
            |bound: usize| random::draw(random::hash(seed), drawn.replace(drawn.get() + 1)) as usize % bound;
        let separator = Separator::ALL[below(5)];
        let gap = if separator == Separator::Spaces {
            " ".repeat(1 + below(3))
        } else {
            char::from(separator.byte()).into()
        };
        let (decimal, line_end, quote_all) =
            ([".", ","][below(2)], ["\n", "\r\n", "\r"][below(3)], below(4) == 0);
        let missing = ["NA", "null", "#N/A", ""][below(if separator == Separator::Spaces { 3 } else { 4 })];
        // The first column is always a number that is there, so that no row is blank.
        let kinds: Vec<usize> =
            (0..2 + below(6)).map(|column| if column == 0 { 0 } else { below(3) }).collect();

        let quoted = |cell: String| match quote_all
            || cell.contains([char::from(separator.byte()), '"', '\n', '\t'])
        {
            true => format!("\"{}\"", cell.replace('"', "\"\"")),
            false => cell,
        };
        let mut text = ["", "Survey\n", "A survey of many things, made in the spring\n", "# a comment\n\n"]
            [below(4)]
        .replace('\n', line_end);
        text +=
            &((0..kinds.len()).map(|column| quoted(format!("name{column}"))).collect::<Vec<_>>().join(&gap)
                + line_end);
        let mut expected = vec![Vec::new(); kinds.len()];
        for row in 0..8 + below(120) {
            let mut cells = Vec::new();
            for (column, &kind) in kinds.iter().enumerate() {
                let value = match kind {
                    _ if column > 0 && row > 0 && below(8) == 0 => None,
                    0 => Some(((below(2_000_000) as f64 - 1e6) / 100.0).to_string()),
                    1 => Some((below(5000) as i64 - 100).to_string()),
                    _ => Some(WORDS[below(WORDS.len())].to_owned()),
                };
                cells
                    .push(quoted(value.as_ref().map_or(missing.into(), |value| value.replace('.', decimal))));
                expected[column].push(value.unwrap_or(if kind == 2 { "" } else { "NaN" }.into()));
            }
            text += &(cells.join(&gap) + &line_end.repeat(if below(30) == 0 { 2 } else { 1 }));
        }
        let bytes = match below(3) {
            0 => text.clone().into_bytes(),
            1 => encoding_rs::WINDOWS_1252.encode(&text).0.into_owned(),
            _ => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        };
        let table = open_bytes(&bytes, &ReadOptions::default())
            .unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
        assert!(
            values(&table).into_iter().map(|column| column.1).eq(expected),
            "seed {seed}: {:?}\n{text}",
            table.reading
        );
        assert_eq!(names(&table)[0], "name0", "seed {seed}");
    }
}

#[test]
fn loading_shows_progress_and_can_be_cancelled() {
    let long = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&long, format!("a,b\n{}", "1,2\n3,5\n".repeat(2000))).unwrap();
    for path in [
        long.path(),
        "tests/fixtures/formats/vectors_list.parquet".as_ref(),
        "tests/fixtures/formats/cells_csr.h5ad".as_ref(),
    ] {
        let result =
            TableSource::File(path.into()).open(&ReadOptions::default(), &crate::testing::CancelPast(0.3));
        assert!(matches!(result, Err(Error::Cancelled)), "{}", path.display());
    }
}

#[test]
fn float16_in_anndata_is_read_and_a_type_that_cannot_be_is_skipped_with_a_note() {
    let table = open_fixture("exact.h5ad", &ReadOptions::default());
    let single = open_fixture("cells_dense.h5ad", &ReadOptions::default());
    let expected = single.columns[single.find("X").unwrap()].numbers(Some(1)).unwrap();
    for (name, component) in [("X", Some(1)), ("X_model", Some(1)), ("depth", None)] {
        assert_eq!(table.columns[table.find(name).unwrap()].numbers(component).unwrap(), expected, "{name}");
    }
    for name in ["layers/complex", "layers/extended"] {
        assert!(table.find(name).is_err(), "{name}");
        assert!(table.notes.iter().any(|note| note.starts_with(&format!("{name} was skipped"))), "{name}");
    }
}

#[test]
fn a_file_that_changes_while_it_is_read_is_refused() {
    struct Appender(PathBuf);
    impl Monitor for Appender {
        fn progress(&self, _: Stage, fraction: f32) -> Result<()> {
            if fraction > 0.9 {
                std::fs::File::options().append(true).open(&self.0)?.write_all(b"5,6\n")?;
            }
            Ok(())
        }

        fn warn(&self, _: String) {}
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("growing.csv");
    std::fs::write(&path, "a,b\n1,2\n3,4\n").unwrap();
    let refusal =
        TableSource::File(path.clone()).open(&ReadOptions::default(), &Appender(path)).err().unwrap();
    assert!(refusal.to_string().contains("it changed while it was being read"), "{refusal}");
}

#[test]
fn a_table_that_was_read_whole_does_not_follow_its_file() {
    for name in ["twin.parquet", "twin.feather", "twin.arrows"] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, fixture(name)).unwrap();
        let table = TableSource::File(file.path().into())
            .open(&ReadOptions::default(), &Warnings::default())
            .unwrap();
        file.as_file().write_all(&vec![0; fixture(name).len()]).unwrap();
        assert_eq!(values(&table), values(&open_fixture(name, &ReadOptions::default())), "{name}");
    }
}
