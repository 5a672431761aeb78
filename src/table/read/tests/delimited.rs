//! Delimited text: separators, encodings, headers, footers and quotes.

use std::io::Write;

use super::*;
use crate::table::Role;
use crate::table::read::{Encoding, Separator};

#[test]
fn the_reference_table_has_the_expected_kinds_roles_and_cells() {
    use ColumnKind::{Boolean, Category, Date, Number, Text};
    let table = open_text(&reference_csv());
    assert_eq!(kinds(&table), [Text, Category, Number, Number, Date, Boolean]);
    assert_eq!(
        table.roles,
        [Role::Id, Role::Label, Role::Feature, Role::Feature, Role::Label, Role::Feature]
    );
    assert_eq!(row_cells(&table, 1), ["001", "São Paulo", "1207.75", "-8", "2024-03-11", "False"]);
    assert_eq!(table.rows, 12);
    assert_eq!(table.columns[2].missing_count(), 1);
    assert!(table.notes.is_empty(), "{:?}", table.notes);
}

#[test]
fn any_separator_padding_and_line_end_gives_the_same_table() {
    for separator in ["\t", ";", "|", " , ", ";  "] {
        for line_end in ["\n", "\r\n", "\r"] {
            assert_equals_reference(
                &open_text(&rewrite_reference(separator, |_, cell| cell.into()).replace('\n', line_end)),
                separator,
            );
        }
    }
    assert_equals_reference(&open_text(&rewrite_reference("   ", |_, cell| format!("\"{cell}\""))), "spaces");
    assert_equals_reference(
        &open_text(&rewrite_reference(", ", |_, cell| format!("\"{cell}\" "))),
        "padding around quotes",
    );
    assert_equals_reference(&open_text(&reference_csv().replace('\n', ",\n")), "a separator ends each line");
    assert_equals_reference(&open_text(reference_csv().trim_end()), "no last line end");
}

fn with_encoding(label: &str) -> ReadOptions {
    ReadOptions { encoding: Some(Encoding::try_from(label.to_owned()).unwrap()), ..ReadOptions::default() }
}

#[test]
fn text_is_utf_8_unless_a_byte_order_mark_or_the_user_says_otherwise() {
    let text = reference_csv();
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let with_bom = format!("\u{feff}{text}");
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(with_bom.as_bytes()).unwrap();
    let cases = [
        (with_bom.clone().into_bytes(), with_encoding("gbk"), "utf-8"),
        (utf16(&with_bom, u16::to_le_bytes), ReadOptions::default(), "utf-16le"),
        (utf16(&with_bom, u16::to_be_bytes), ReadOptions::default(), "utf-16be"),
        (utf16(&text, u16::to_le_bytes), with_encoding("UTF-16"), "utf-16le"),
        (encoding_rs::WINDOWS_1252.encode(&text).0.into_owned(), with_encoding("latin1"), "windows-1252"),
        (gzip.finish().unwrap(), ReadOptions::default(), "utf-8"),
    ];
    for (bytes, options, encoding) in cases {
        let table = open_bytes(&bytes, &options).unwrap();
        assert_equals_reference(&table, encoding);
        assert_eq!(table.read_options.encoding.map(String::from).unwrap(), encoding);
    }
    let japanese = encoding_rs::SHIFT_JIS.encode("長さ,幅\n1,2\n3,5\n").0;
    assert_eq!(names(&open_bytes(&japanese, &with_encoding("shift_jis")).unwrap()), ["長さ", "幅"]);
}

#[test]
fn malformed_text_is_refused_with_its_line_and_the_flag() {
    let stray_byte = [reference_csv().as_bytes(), b"012,K\xf6ln,1.5,2,2024-03-30,True\n"].concat();
    assert_refused(&stray_byte, "line 14 is not utf-8 text");
    assert_refused(&stray_byte, "--encoding");
    let utf16: Vec<u8> = "a,b\n1,2\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_refused(&utf16, "--encoding");
    assert!(Encoding::try_from("klingon".to_owned()).unwrap_err().contains("not the name of an encoding"));
}

#[test]
fn titles_comments_blank_rows_and_footnotes_are_skipped() {
    let text = reference_csv();
    for above in [
        "Survey\n",
        "Survey, spring 2024\n\n",
        "Survey,,,,,\n,,,,,\n",
        "# one, two\n# a,b,c,d,e,f\n",
        "sep=,\n",
        "Made by A, B, C, D and E, in May\n",
    ] {
        let table = open_text(&format!("{above}{text}"));
        assert_equals_reference(&table, above);
        assert_noted(&table, "above the table");
    }
    assert_equals_reference(&open_text(&format!("# {text}")), "NumPy's header");
    assert_equals_reference(
        &open_text(&text.replace("\n005", "\n\n,,,,,\n# a remark\n005")),
        "gaps in the body",
    );
    for line_end in ["\n", "\r\n"] {
        assert_equals_reference(
            &open_text(&format!("{text}\nSource: our own\n").replace('\n', line_end)),
            "a footnote",
        );
    }
}

#[test]
fn rows_of_units_and_totals_are_skipped_with_a_note() {
    let table = open_text(&(reference_csv().replacen('\n', "\n,,mm,n,,\n", 1) + "Total,,13668.25,398,,\n"));
    assert_equals_reference(&table, "units and totals");
    assert_noted(&table, "Lines 1 to 2 were taken for the header");
    assert_noted(&table, "Skipped the last row, as the totals");
}

#[test]
fn a_last_row_named_total_is_kept_if_the_word_is_a_category() {
    assert_eq!(open_text("part,n\nTotal,1\nhalf,7\nTotal,3\n").rows, 3);
}

#[test]
fn a_code_fence_around_csv_is_skipped() {
    assert_equals_reference(&open_text(&format!("```csv\n{}```\n", reference_csv())), "fenced CSV");
}

#[test]
fn a_table_without_a_header_gets_numbered_names() {
    let text = reference_csv();
    let (_, data_rows) = text.split_once('\n').unwrap();
    let table = open_text(data_rows);
    assert_eq!(values(&table), values(&open_text(&text)));
    assert_eq!(names(&table)[5], "column_6");
    assert_noted(&table, "without a header");
}

#[test]
fn an_unnamed_first_column_becomes_the_index() {
    let text = reference_csv();
    for header in ["site,length,count,day,wet", ",site,length,count,day,wet"] {
        let table = open_text(&text.replace("code,site,length,count,day,wet", header));
        assert_eq!(values(&table), values(&open_text(&text)), "{header}");
        assert_eq!(names(&table)[0], "index", "{header}");
        assert_eq!(table.roles[0], Role::Id, "{header}");
    }
}

#[test]
fn repeated_and_empty_names_are_made_unique() {
    assert_eq!(names(&open_text("a,a,,a_2\n1,2,3,4\n5,7,9,3\n")), ["a", "a_3", "column_3", "a_2"]);
}

#[test]
fn column_numbers_years_and_doses_are_recognised_as_a_header() {
    assert_eq!(open_text("0,1,2\n0.5,3,1\n7,2,2\n4,4,9\n").rows, 3);
    assert_noted(&open_text("0,1,2\n1,1,0\n2,0,0\n"), "taken for column names");
    assert_eq!(open_text("place,2001,2002\nx,3,1\ny,2,2\nz,4,9\n").rows, 3);
    let responses = (0..20).map(|row| format!("G{row},0.{row},0.5,0.{}\n", row * 7)).collect::<String>();
    assert_eq!(names(&open_text(&format!("gene,0,6,24\n{responses}"))), ["gene", "0", "6", "24"]);
}

#[test]
fn a_first_row_whose_words_recur_below_is_data() {
    assert_eq!(open_text("p,x,s\ne,x,s\np,b,y\ne,x,y\n").rows, 4);
}

#[test]
fn stray_quotes_do_not_swallow_other_cells() {
    let table = open_text("item,n\n5\" nail,1\n\"Big\" Al,2\n\"open,3\n\"two\nlines, \"\"quoted\"\"\",4\n");
    assert_eq!(values(&table)[0].cells, ["5\" nail", "\"Big\" Al", "\"open", "two\nlines, \"quoted\""]);
    assert_eq!(numbers(&table, "n"), [1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn stray_quotes_that_pair_up_get_a_note_in_csv_and_are_ignored_in_tsv() {
    let text = "t,a,b\n\"Hello,1,2\nmid,3,4\n12\",5,6\nx,7,8\ny,9,1\n";
    assert_noted(&open_text(text), "check for a stray quote (line 2)");
    assert_eq!(open_text(&text.replace(',', "\t")).rows, 5);
}

#[test]
fn quotes_that_r_escaped_with_a_backslash_are_read() {
    let table = open_text("\"t\" \"a\"\n\"1\" \"say \\\"hi\\\" x\" 5\n\"2\" \"C:\\\" 7\n");
    assert_eq!(values(&table)[1].cells, ["say \"hi\" x", "C:\\"]);
}

#[test]
fn a_quoted_empty_cell_in_a_single_column_is_a_row() {
    assert_eq!(open_text("label\n\"\"\na\nb\n").rows, 3);
}

#[test]
fn a_short_row_gets_a_note_and_a_long_row_is_refused() {
    let table = open_text("a,b,c\n1,2,3\n4,5\n7,8,9\n3,1,1\n");
    assert_noted(&table, "too few cells; the rest count as missing (line 3)");
    assert_refused(b"a,b\n1,2\n3,4\n5,6,7\n", "line 4 has 3 cells");
}

#[test]
fn the_separator_header_and_encoding_can_be_overridden() {
    let options = ReadOptions {
        separator: Some(Separator::Pipe),
        header_row: Some(2),
        ..with_encoding("windows-1252")
    };
    let table = open_bytes("x;y|z\n1;é|2\n3;4|5\n".as_bytes(), &options).unwrap();
    assert_eq!(names(&table), ["1;Ã©", "2"]);
    assert_eq!(table.rows, 1);

    let no_header = ReadOptions { header_row: Some(0), ..ReadOptions::default() };
    assert_eq!(open_bytes(b"a,b\n1,2\n", &no_header).unwrap().rows, 2);
}

#[test]
fn a_separator_that_occurs_only_inside_cells_is_not_the_files() {
    let rows: String =
        (0..30).map(|row| format!("{},a,0.{row};0.5;0.25;1.5;7.5;2.5;3.5\n", row % 7)).collect();
    assert_eq!(names(&open_text(&format!("n,kind,vector\n{rows}"))), ["n", "kind", "vector"]);
}
