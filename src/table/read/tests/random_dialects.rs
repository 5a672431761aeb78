//! A round trip: random tables are written in random dialects, and must read back with no options set.

use std::cell::Cell;

use super::*;
use crate::table::read::Separator;
use crate::util::choice::Choice;
use crate::util::random;

const WORDS: [&str; 9] =
    ["plain", "two words", "a,b", "c;d", "e|f", "say \"hi\"", "Zürich", "line\nbreak", "tab\there"];
const PREAMBLES: [&str; 4] =
    ["", "Survey\n", "A survey of many things, made in the spring\n", "# a comment\n\n"];

#[derive(Clone, Copy, PartialEq)]
enum ValueType {
    Float,
    Integer,
    Word,
}

/// Returns a random table as text, and the cells of each column as `values` should give them.
/// `below(n)` draws a number in `0..n`.
fn random_table(below: &dyn Fn(usize) -> usize) -> (String, Vec<Vec<String>>) {
    let separator = Separator::ALL[below(5)];
    let separator_char = char::from(separator.byte());
    let has_spaces = separator == Separator::Spaces;
    let gap = if has_spaces { " ".repeat(1 + below(3)) } else { separator_char.into() };
    let decimal = [".", ","][below(2)];
    let line_end = ["\n", "\r\n", "\r"][below(3)];
    let quotes_all = below(4) == 0;
    // An empty cell would vanish between spaces.
    let missing = ["NA", "null", "#N/A", ""][below(if has_spaces { 3 } else { 4 })];
    // The first column holds floats and is never missing, so that no row is blank.
    let mut types = vec![ValueType::Float];
    for _ in 0..1 + below(6) {
        types.push([ValueType::Float, ValueType::Integer, ValueType::Word][below(3)]);
    }
    let quote_if_needed = |cell: String| {
        if quotes_all || cell.contains([separator_char, '"', '\n', '\t']) {
            format!("\"{}\"", cell.replace('"', "\"\""))
        } else {
            cell
        }
    };

    let mut text = PREAMBLES[below(4)].replace('\n', line_end);
    let header: Vec<_> = (0..types.len()).map(|column| quote_if_needed(format!("name{column}"))).collect();
    text += &header.join(&gap);
    text += line_end;
    let mut expected = vec![Vec::new(); types.len()];
    for row in 0..8 + below(120) {
        let mut cells = Vec::new();
        for (column, &value_type) in types.iter().enumerate() {
            let is_missing = column > 0 && row > 0 && below(8) == 0;
            if is_missing {
                cells.push(quote_if_needed(missing.into()));
                expected[column].push(if value_type == ValueType::Word { "" } else { "NaN" }.into());
                continue;
            }
            let value = match value_type {
                ValueType::Float => ((below(2_000_000) as f64 - 1e6) / 100.0).to_string(),
                ValueType::Integer => (below(5000) as i64 - 100).to_string(),
                ValueType::Word => WORDS[below(WORDS.len())].to_owned(),
            };
            cells.push(quote_if_needed(value.replace('.', decimal)));
            expected[column].push(value);
        }
        text += &cells.join(&gap);
        text += line_end;
        // Some rows are followed by a blank line.
        if below(30) == 0 {
            text += line_end;
        }
    }
    (text, expected)
}

#[test]
fn random_tables_in_random_dialects_read_back() {
    for seed in 0..400 {
        let draws = Cell::new(0);
        let below =
            |bound: usize| random::draw(random::hash(seed), draws.replace(draws.get() + 1)) as usize % bound;
        let (text, expected) = random_table(&below);
        let bytes = match below(3) {
            0 => text.clone().into_bytes(),
            1 => format!("\u{feff}{text}").into_bytes(),
            _ => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        };
        let table = open_bytes(&bytes, &ReadOptions::default())
            .unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
        let cells: Vec<_> = values(&table).into_iter().map(|column| column.cells).collect();
        assert_eq!(cells, expected, "seed {seed}: {:?}\n{text}", table.read_options);
        assert_eq!(names(&table)[0], "name0", "seed {seed}");
    }
}
