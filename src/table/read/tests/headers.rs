//! Which lines are header, which are totals, and which are data.

use super::*;
use crate::testing::{csv_of, measurement};

const ROWS: usize = 30;

/// Rows of an id, three measurements and a category, without a header.
fn body() -> String {
    let [a, b, c] = [1, 2, 3].map(measurement);
    let town = |row: usize| ["Oslo", "Bern", "Rome"][row % 3].to_owned();
    let text = csv_of(ROWS, &[("", &|row| format!("s{row}")), ("", &a), ("", &b), ("", &c), ("", &town)]);
    text.split_once('\n').unwrap().1.into()
}

/// The names that `header` gives the columns of `body()`. Fails unless exactly its rows are read.
#[track_caller]
fn names_under(header: &str) -> String {
    let table = open_text(&format!("{header}\n{}", body()));
    assert_eq!(table.rows, ROWS, "{header}");
    assert_eq!(table.columns[0].cell(0), "s0", "{header}");
    names(&table).join("|")
}

#[test]
fn rows_of_units_descriptions_or_keys_below_complete_names_are_skipped() {
    for below in [
        ",mm,mm,mm,",
        "text,float,float,int,text",
        "Your name?,How wide is it?,How high is it?,How deep is it?,Where is it?\n{a},{b},{c},{d},{e}",
    ] {
        assert_eq!(
            names_under(&format!("name,width,height,depth,town\n{below}")),
            "name|width|height|depth|town"
        );
    }
}

#[test]
fn a_header_with_groups_is_joined() {
    assert_eq!(
        names_under("name,Rate these,,,Where?\n,tea,milk,rice,Response"),
        "name|Rate these tea|Rate these milk|Rate these rice|Where? Response"
    );
    assert_eq!(
        names_under(",size,size,mass,town\n,mean,max,mean,first\nshop,,,,"),
        "shop|size mean|size max|mass mean|town first"
    );
    assert_eq!(
        names_under("A title\n\nname,Sales,,,town\n,2021,2022,2023,"),
        "name|Sales 2021|Sales 2022|Sales 2023|town"
    );
}

#[test]
fn a_range_of_lines_can_be_named_as_the_header() {
    let text = format!("a,b,c,d,e\nname,mm,cm,m,town\n{}", body());
    let rows = |last| {
        let options =
            ReadOptions { header_row: Some(1), last_header_row: Some(last), ..ReadOptions::default() };
        open_bytes(text.as_bytes(), &options).unwrap().rows
    };
    assert_eq!([1, 2, 3].map(rows), [ROWS + 1, ROWS, ROWS - 1]);
}

#[test]
fn years_and_wavenumbers_are_names_in_any_order() {
    for numbers in ["2023,2022,2021", "2022,2019,2021", "1800.5,1799.5,1798.5"] {
        assert_eq!(
            names_under(&format!("name,{numbers},town")),
            format!("name|{}|town", numbers.replace(',', "|"))
        );
    }
}

#[test]
fn a_first_row_without_numbers_is_still_a_row() {
    for first in [
        "s99,<LOD,<LOD,NA,Oslo",
        ",BDL,trace,n.d.,",
        "Ann,absent,absent,absent,",
        "Ann,,,,",
        "s99,pending,lost,lost,Paris",
    ] {
        assert_eq!(open_text(&format!("name,a,b,c,town\n{first}\n{}", body())).rows, ROWS + 1, "{first}");
    }
}

#[test]
fn the_headers_of_joined_files_are_skipped_unless_their_order_differs() {
    let file = format!("name,a,b,c,town\n{}", body());
    let table = open_text(&format!("{file}\u{feff}{file}{file}"));
    assert_eq!(table.rows, 3 * ROWS);
    assert_noted(&table, "Skipped 2 repeated header lines");
    assert_refused(
        format!("{file}name,b,a,c,town\n{}", body()).as_bytes(),
        "line 32 repeats the header in another order",
    );
}

#[test]
fn a_comment_mark_that_is_a_word_with_numbers_is_a_row() {
    let vectors = "! 0.5 0.1 0.7\nthe 0.2 0.9 0.3\n# 0.4 0.8 0.1\nof 0.6 0.3 0.5\n# not a row\n% 0.1 0.7 0.2\nand 0.3 0.2 0.9\n";
    assert_eq!(values(&open_text(vectors))[0].cells, ["!", "the", "#", "of", "%", "and"]);
}

#[test]
fn marked_lines_around_a_table_are_skipped_however_wide_they_are() {
    let text = format!("!title,A study\n!kind,x,y,z,w\n!begin\nname,a,b,c,town\n{}!end\n", body());
    assert_eq!(open_text(&text).rows, ROWS);
}

#[test]
fn a_last_row_is_a_total_if_its_numbers_say_so() {
    let text = format!("name,a,b,c,town\n{}", body());
    let sums = ["a", "b", "c"].map(|name| numbers(&open_text(&text), name).iter().sum::<f64>());
    let row = |label: &str, divisor: f64| {
        format!("{label},{},\n", sums.map(|sum| format!("{:.3}", sum / divisor)).join(","))
    };
    for last in [
        row("All", 1.0),
        row("", 1.0),
        row("Mittel", ROWS as f64),
        row("Sum", 1.0) + &row("Mean", ROWS as f64),
    ] {
        assert_eq!(values(&open_text(&(text.clone() + &last))), values(&open_text(&text)), "{last}");
    }
    let imputed = row("s99", ROWS as f64).replace('\n', "Oslo\n");
    assert_eq!(open_text(&(text.clone() + &imputed)).rows, ROWS + 1);
    assert_eq!(open_text(&(text + "Total,21.5,28.25,23,Oslo\n")).rows, ROWS + 1);
}

#[test]
fn rows_of_empty_cells_are_skipped_and_their_places_are_kept() {
    let table = open_text("a,b\n,\n1,2\n\n3,5\n,\n,\n7,4\n");
    assert_eq!(table.rows, 3);
    assert_eq!(table.empty_rows, [0, 3, 4]);
}

#[test]
fn a_list_of_sentences_is_one_column_and_loses_no_line() {
    let lines = "Where is my card?\nHello, I lost my PIN\nPlease close the account now\n";
    let numbered: String = (0..20).map(|row| format!("Order {row} came too late\n")).collect();
    for (text, name, rows) in [
        (lines.into(), "column_1", 3),
        (format!("text\n{lines}"), "text", 3),
        (format!("text\n{numbered}"), "text", 20),
    ] {
        let table = open_text(&text);
        assert_eq!((table.columns.len(), table.columns[0].name.as_str(), table.rows), (1, name, rows));
    }
}

#[test]
fn a_separator_that_splits_the_header_beats_one_inside_every_cell() {
    let table = open_text("text,tags\nlost it,card;billing\nfound it,card;other\nlate fee,fee;billing\n");
    assert_eq!(Vec::from_iter(table.columns.iter().map(|column| column.name.as_str())), ["text", "tags"]);
    assert_eq!(table.rows, 3);
}
