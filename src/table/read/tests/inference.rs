//! What text cells are taken to mean: numbers, codes and vectors, and the roles of their columns.

use super::*;
use crate::linalg::RowMap;
use crate::table::read::Decimal;
use crate::table::{Field, FileCoordinates};
use crate::util::choice::Choice;

/// The reference table with each value of its "length" column, such as 1207.75, replaced by `rewrite(cell)`.
fn rewrite_lengths(separator: &str, rewrite: impl Fn(&str) -> String) -> String {
    rewrite_reference(
        separator,
        |column, cell| if column == 2 && !cell.is_empty() { rewrite(cell) } else { cell.into() },
    )
}

#[test]
fn formatted_numbers_give_the_same_values() {
    let grouped = |cell: &str, thousands: &str, decimal: &str| {
        format!("{}{thousands}{}", &cell[..1], cell[1..].replace('.', decimal))
    };
    let texts = [
        rewrite_lengths(";", |cell| cell.replace('.', ",")),
        rewrite_lengths(",", |cell| format!("\"{}\"", cell.replace('.', ","))),
        rewrite_lengths(",", |cell| format!("\"{}\"", grouped(cell, ",", "."))),
        rewrite_lengths(";", |cell| grouped(cell, ".", ",") + " €"),
        rewrite_lengths("\t", |cell| grouped(cell, "\u{a0}", ",")),
        rewrite_lengths(",", |cell| grouped(cell, "'", ".")),
        rewrite_lengths(",", |cell| format!("${cell}")),
        rewrite_lengths(",", |cell| format!("+{cell}%")),
        rewrite_lengths(",", |cell| format!("{cell} e")),
        rewrite_lengths(",", |cell| cell.replace('1', "１").replace('.', "．")),
        // Negative counts in parentheses.
        rewrite_reference(",", |column, cell| {
            cell.strip_prefix('-').filter(|_| column == 3).map_or(cell.into(), |digits| format!("({digits})"))
        }),
    ];
    for text in &texts {
        assert_equals_reference(&open_text(text), text);
    }
}

#[test]
fn common_markers_count_as_missing_numbers() {
    for marker in ["NA", "N/A", "null", "NULL", "NaN", "#N/A", "-", "?", "None", "#DIV/0!", "..", ":", ": c"]
    {
        assert_equals_reference(&open_text(&reference_csv().replace(",,", &format!(",{marker},"))), marker);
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
fn an_ambiguous_point_in_a_file_with_semicolons_is_reported() {
    let counts = open_text("n;k\n950;0\n1.200;1\n12.500;2\n");
    assert_eq!(numbers(&counts, "n"), [950.0, 1200.0, 12500.0]);
    assert_noted(&counts, "\"1.200\" was read as 1200");
    assert_noted(&open_text("n;k\n5.123;0\n1.200;1\n"), "If they group thousands");
}

#[test]
fn quoted_numbers_that_differ_only_in_spelling_keep_their_text() {
    assert_eq!(open_text("v,n\n\"1.1\",1\n\"1.10\",5\n").columns[0].cell(1), "1.10");
}

#[test]
fn cells_after_the_sample_count_towards_a_columns_type() {
    use ColumnKind::{Number, Text};
    let body: String = (0..900).map(|row| format!("{0},{0},{0},{0}\n", row * row)).collect();
    let table = open_text(&format!("a,b,c,d\n{body}0.5,oops,007,1234567890123456789012345\n"));
    assert_eq!(numbers(&table, "a")[900], 0.5);
    assert_eq!(numbers(&table, "b")[899], 899.0 * 899.0);
    assert_eq!(kinds(&table), [Number, Number, Text, Text]);
    assert_eq!(row_cells(&table, 900), ["0.5", "oops", "007", "1234567890123456789012345"]);
    assert_noted(&table, "\"oops\" in row 901");
}

#[test]
fn printed_vectors_become_a_vector_column() {
    assert_features_are_fixture_matrix(&open_fixture("vectors_printed.csv"), 10);
    let table = open_text("v\n\"[0.1, 0.2]\"\n\"[3, -4e1]\"\n");
    assert_eq!(table.columns[0].numbers(Some(1)).unwrap(), [0.2, -40.0]);
}

#[test]
fn a_vector_is_recognised_however_it_was_printed() {
    for printed in [
        "[[0.5, 2, 3]]",
        "0.5,2,3",
        "0.5 2 3",
        "tensor([0.5, 2., 3.], device='cpu')",
        "c(0.5, 2, 3)",
        "[{'values': [0.5, 2, 3], 'index': 0}]",
    ] {
        let table = open_text(&format!("n,v\n1,\"{printed}\"\n5,\"{printed}\"\n"));
        assert_eq!(table.columns[1].cell(0), "[0.5, 2, 3]", "{printed}");
    }
}

#[test]
fn an_embedding_that_was_cut_short_is_refused_and_the_other_columns_are_not_mapped_in_its_place() {
    let whole = format!("{:?}", [0.5; 40]);
    for (first, second) in [
        ("[1 2 ... 8 9]", "[1 3 ... 8 9]"),
        ("0.1,0.2,...", "0.3,0.4,..."),
        (&whole, &whole[..100]),
        (&whole, "[0.5, 0.5]"),
    ] {
        let table = open_text(&format!("v,n\n\"{first}\",1\n\"{second}\",5\n"));
        let config = RecipeConfig::guessed(&table);
        let error =
            Features::new(&table, &config, MetricInput::Differences, &Warnings::default()).err().unwrap();
        assert!(error.to_string().starts_with("\"v\" cannot be a feature"), "{error}");
    }
}

#[test]
fn a_limit_is_a_low_or_a_high_number() {
    let table = open_text("n,dose\n1,<0.5\n5,2.5\n2,<LOD\n7,> 9\n3,0.25\n");
    assert_eq!(numbers(&table, "dose"), [0.5, 2.5, 0.25, 9.0, 0.25]);
    assert_eq!(table.columns[1].cell(0), "<0.5");
    assert!(open_text("n,age\n1,<30\n5,>30\n2,<30\n").columns[1].holds_text());
}

#[test]
fn a_comma_between_digits_is_text_in_a_file_with_decimal_points() {
    let csv = "size,choices\n1.5,\"3,4\"\n2.5,\"1,5\"\n4,\"2,6\"\n7,2\n";
    let json = "{\"size\": 1.5, \"choices\": \"3,4\"}\n{\"size\": 2, \"choices\": \"1,5\"}\n";
    for text in [csv, json] {
        assert!(open_text(text).columns[1].holds_text(), "{text}");
    }
}

#[test]
fn ids_labels_and_stored_maps_are_not_features() {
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
    assert_eq!(table.default_colour_column(|index| table.roles[index]), Some(4));
    let map_fields = [5, 6].map(crate::table::ColumnId::Source).map(Field::whole);
    assert_eq!(FileCoordinates::find(&table), Some(map_fields));
    // Row 0 has no UMAP_2, so the map begins with row 1.
    let map = FileCoordinates::read(&table, map_fields, &RowMap::All).unwrap();
    assert_eq!(map.rows.table_row(0), 1);
}
