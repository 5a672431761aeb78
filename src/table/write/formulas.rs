//! Guards exports against CSV injection: text that a spreadsheet would run as a formula gets an apostrophe in front.

use std::borrow::Cow;
use std::cell::Cell;

use polars::prelude::{DataType, IntoSeries, Series, StringChunked};

use crate::table::read::looks_numeric;
use crate::util::error::Result;
use crate::util::progress::Monitor;
use crate::util::text::counted;

/// The characters that begin a formula. East Asian versions of Excel also take the full-width forms.
const FORMULA_PREFIXES: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// Whether a spreadsheet would run a cell with this text. A signed number is no formula, and nor are signs alone.
fn is_formula(text: &str) -> bool {
    // Some spreadsheets trim a cell first.
    let text = text.trim_start();
    text.starts_with(FORMULA_PREFIXES)
        && text.contains(is_operand)
        && !(looks_numeric(text) || text.parse::<f64>().is_ok())
}

fn is_operand(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '"'
}

/// The byte offsets at which formulas begin inside a cell.
///
/// A spreadsheet that expects another separator than the file's, as Excel does in much of Europe, misses the quotes
/// and breaks the cell at semicolons, tabs and line ends. Each fragment is then a cell that may be run.
fn inner_formula_offsets(text: &str) -> Vec<usize> {
    const BREAKS: [char; 4] = [';', '\t', '\n', '\r'];
    let mut offsets = Vec::new();
    if !text.contains(BREAKS) {
        return offsets;
    }
    let mut line_start = 0;
    for line in text.split_inclusive(['\n', '\r']) {
        // A call is a function such as `SUM(`, or the `|` of a command sent to another program (DDE).
        let is_call =
            |&(offset, sign): &(usize, &str)| sign == "|" || line[..offset].ends_with(char::is_alphanumeric);
        let last_call = line.rmatch_indices(['(', '|']).find(is_call).map(|(offset, _)| offset);
        let last_operand = line.rfind(is_operand);
        let mut at_cell_start = line_start > 0;
        for (offset, letter) in line.char_indices() {
            // `=` is escaped if any operand follows. The other prefixes are escaped only if a call follows, because
            // bullets and lists of signed numbers are common, and harmless without one.
            let must_precede = if matches!(letter, '=' | '＝') { last_operand } else { last_call };
            if at_cell_start && FORMULA_PREFIXES.contains(&letter) && Some(offset) < must_precede {
                offsets.push(line_start + offset);
            }
            at_cell_start =
                BREAKS.contains(&letter) || (at_cell_start && (letter.is_whitespace() || letter == '"'));
        }
        line_start += line.len();
    }
    offsets
}

/// `text` with an apostrophe before each formula in it. The result is borrowed if there is none.
pub fn escape_formulas(text: &str) -> Cow<'_, str> {
    let starts_with_formula = is_formula(text);
    let inner_offsets = inner_formula_offsets(text);
    if inner_offsets.is_empty() && !starts_with_formula {
        return text.into();
    }
    let mut result = String::from(if starts_with_formula { "'" } else { "" });
    let mut copied = 0;
    for offset in inner_offsets {
        result.extend([&text[copied..offset], "'"]);
        copied = offset;
    }
    (result + &text[copied..]).into()
}

/// Escapes the formulas in an output, and counts the cells that it changes.
pub struct FormulaEscaper {
    is_enabled: bool,
    changed_cells: Cell<usize>,
}

impl FormulaEscaper {
    /// An escaper that leaves all text unchanged unless `is_enabled`.
    pub fn new(is_enabled: bool) -> Self {
        Self { is_enabled, changed_cells: Cell::new(0) }
    }

    /// Escapes one cell.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let text = if self.is_enabled { escape_formulas(text) } else { text.into() };
        self.changed_cells.update(|count| count + usize::from(matches!(text, Cow::Owned(_))));
        text
    }

    /// Escapes every cell of a text or categorical series. Other series are returned unchanged.
    pub fn series(&self, series: Series) -> Result<Series> {
        let dtype = series.dtype();
        if !(self.is_enabled && (dtype.is_string() || dtype.is_categorical() || dtype.is_enum())) {
            return Ok(series);
        }
        // Categoricals become text even if no cell changes, so that all batches have the same type.
        let text = series.cast(&DataType::String)?;
        if !text.str()?.iter().flatten().any(|cell| matches!(escape_formulas(cell), Cow::Owned(_))) {
            return Ok(text);
        }
        let cells: StringChunked = text.str()?.iter().map(|cell| cell.map(|cell| self.text(cell))).collect();
        Ok(cells.with_name(series.name().clone()).into_series())
    }

    /// Warns the user if cells were changed, and returns their number.
    pub fn report(self, monitor: &dyn Monitor) -> usize {
        let count = self.changed_cells.get();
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
        for expected in [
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
            assert_eq!(escape_formulas(&expected.replace('\'', "")), expected);
            assert_eq!(escape_formulas(expected), expected, "escaping twice adds no more apostrophes");
        }
    }
}
