//! Keeps text from becoming a live formula when it reaches a spreadsheet, by an apostrophe in front.

use std::borrow::Cow;
use std::cell::Cell;

use polars::prelude::{DataType, IntoSeries, Series, StringChunked};

use crate::error::Result;
use crate::progress::Monitor;
use crate::table::read::looks_numeric;
use crate::text::counted;

/// East Asian versions of Excel also take the full-width forms.
const OPENERS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// A number with a sign is none, and nor are signs alone.
fn is_formula(text: &str) -> bool {
    // Some spreadsheets trim a cell first.
    let text = text.trim_start();
    text.starts_with(OPENERS)
        && text.contains(|letter: char| letter.is_alphanumeric() || letter == '"')
        && !(looks_numeric(text) || text.parse::<f64>().is_ok())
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
        if !(self.is_on && is_formula(text)) {
            return text.into();
        }
        self.count.update(|count| count + 1);
        format!("'{text}").into()
    }

    pub fn series(&self, series: Series) -> Result<Series> {
        let dtype = series.dtype();
        if !(self.is_on && (dtype.is_string() || dtype.is_categorical() || dtype.is_enum())) {
            return Ok(series);
        }
        // As text even if nothing changes, so that every batch has one type.
        let text = series.cast(&DataType::String)?;
        if !text.str()?.iter().flatten().any(is_formula) {
            return Ok(text);
        }
        let escaped: StringChunked =
            text.str()?.iter().map(|cell| cell.map(|cell| self.text(cell))).collect();
        Ok(escaped.with_name(series.name().clone()).into_series())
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
}
