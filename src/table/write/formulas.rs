//! Keeps text from becoming a live formula when it reaches a spreadsheet, by an apostrophe in front.

use std::borrow::Cow;
use std::cell::Cell;

use polars::prelude::{DataType, IntoSeries, Series, StringChunked};

use crate::table::read::looks_numeric;
use crate::util::error::Result;
use crate::util::progress::Monitor;
use crate::util::text::counted;

/// East Asian versions of Excel also take the full-width forms.
const OPENERS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// A number with a sign is none, and nor are signs alone.
fn is_formula(text: &str) -> bool {
    // Some spreadsheets trim a cell first.
    let text = text.trim_start();
    text.starts_with(OPENERS)
        && text.contains(is_operand)
        && !(looks_numeric(text) || text.parse::<f64>().is_ok())
}

fn is_operand(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '"'
}

/// Where formulas begin inside a cell. A spreadsheet that expects another separator than the file's, as Excel
/// does in much of Europe, misses the quotes and breaks the cell at semicolons, tabs and line ends.
fn inner_formulas(text: &str) -> Vec<usize> {
    const BREAKS: [char; 4] = [';', '\t', '\n', '\r'];
    let mut places = Vec::new();
    if !text.contains(BREAKS) {
        return places;
    }
    let mut line_start = 0;
    for line in text.split_inclusive(['\n', '\r']) {
        let is_call =
            |&(place, sign): &(usize, &str)| sign == "|" || line[..place].ends_with(char::is_alphanumeric);
        let last_call = line.rmatch_indices(['(', '|']).find(is_call).map(|(place, _)| place);
        let (last_operand, mut opens_cell) = (line.rfind(is_operand), line_start > 0);
        for (place, letter) in line.char_indices() {
            // Bullets and lists of signed numbers are common, and can do nothing without a call.
            let needed = if matches!(letter, '=' | '＝') { last_operand } else { last_call };
            if opens_cell && OPENERS.contains(&letter) && Some(place) < needed {
                places.push(line_start + place);
            }
            opens_cell =
                BREAKS.contains(&letter) || (opens_cell && (letter.is_whitespace() || letter == '"'));
        }
        line_start += line.len();
    }
    places
}

/// Borrowed if it needs no change.
pub fn escaped(text: &str) -> Cow<'_, str> {
    let (opens_with_one, places) = (is_formula(text), inner_formulas(text));
    if places.is_empty() && !opens_with_one {
        return text.into();
    }
    let (mut whole, mut done) = (String::from(if opens_with_one { "'" } else { "" }), 0);
    for place in places {
        whole.extend([&text[done..place], "'"]);
        done = place;
    }
    (whole + &text[done..]).into()
}

pub struct Escaper {
    is_on: bool,
    count: Cell<usize>,
}

impl Escaper {
    pub fn new(is_on: bool) -> Self {
        Self { is_on, count: Cell::new(0) }
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let text = if self.is_on { escaped(text) } else { text.into() };
        self.count.update(|count| count + usize::from(matches!(text, Cow::Owned(_))));
        text
    }

    pub fn series(&self, series: Series) -> Result<Series> {
        let dtype = series.dtype();
        if !(self.is_on && (dtype.is_string() || dtype.is_categorical() || dtype.is_enum())) {
            return Ok(series);
        }
        // As text even if nothing changes, so that every batch has one type.
        let text = series.cast(&DataType::String)?;
        if !text.str()?.iter().flatten().any(|cell| matches!(escaped(cell), Cow::Owned(_))) {
            return Ok(text);
        }
        let cells: StringChunked = text.str()?.iter().map(|cell| cell.map(|cell| self.text(cell))).collect();
        Ok(cells.with_name(series.name().clone()).into_series())
    }

    /// Tells the user how many cells were changed, and returns that.
    pub fn report(self, monitor: &dyn Monitor) -> usize {
        let count = self.count.get();
        if count > 0 {
            monitor.warn(format!(
                "An apostrophe was put before {} that a spreadsheet would run as a formula (--raw-text leaves text as it is).",
                counted(count, "cell")
            ));
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_spreadsheet_would_run_is_a_formula() {
        for text in [
            "=1+1",
            "=A1",
            "+cmd|' /C calc'!A0",
            "-2+3",
            "@SUM(A1)",
            "\t=1",
            "\r\n =1",
            "＝1",
            "=\"\"",
            "-x",
            "+1-555-0100",
        ] {
            assert!(is_formula(text), "{text:?}");
        }
        for text in [
            "",
            "a=b",
            "-",
            "--",
            "+/-",
            "=",
            "-5",
            "+3.2",
            "-1e-9",
            "-1.200,50",
            "-12%",
            "-$5",
            "-007",
            "-inf",
            "\tword",
            "'=1",
        ] {
            assert!(!is_formula(text), "{text:?}");
        }
    }

    #[test]
    fn a_formula_is_escaped_wherever_a_spreadsheet_might_break_the_cell() {
        for wanted in [
            "x;'=2+2;",
            "x\t'=3+3",
            "x\r\n '=A1",
            "x;\"'=5+5\";",
            "'=1;'＝2",
            "é;'+cmd|x!A0",
            "x\n'@SUM(A1)\n- milk",
            "todo:\n- milk (2 l)",
            "a; @bob",
            "1;-2;+3",
            "Title\n=====\ntext",
            "a=1;b=2",
        ] {
            assert_eq!(escaped(&wanted.replace('\'', "")), wanted);
            assert_eq!(escaped(wanted), wanted, "an export of an export gains no more");
        }
    }
}
