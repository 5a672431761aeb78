//! Guesses the separator and the decimal mark from the first records.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::interpret::DecimalMark;
use super::numbers::{evident_decimal, is_missing, looks_numeric};
use super::records::Records;
use super::{Decimal, Separator};
use crate::util::choice::Choice;

const SAMPLE_RECORDS: usize = 200;
const SAMPLE_CELLS: usize = 20_000;
const MIN_SAMPLE_RECORDS: usize = 20;

/// A record that is not blank.
pub struct Row<'a> {
    pub start: usize,
    pub end: usize,
    pub cells: Vec<Cow<'a, str>>,
    pub is_comment: bool,
}

impl Row<'_> {
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

/// "#N/A" and "#ff0000" begin with a hash too, so this alone does not make a line a comment.
pub fn has_comment_mark(line: &str) -> bool {
    line.starts_with(['#', '%']) || line.starts_with("//") || line.starts_with("```")
}

pub fn sample(text: &str, from: usize, separator: Separator) -> Vec<Row<'_>> {
    let (mut records, mut cells, mut rows) = (Records::new(text, from, separator), Vec::new(), Vec::new());
    let (mut start, mut counted, mut cell_count) = (from, 0, 0);
    while counted < SAMPLE_RECORDS
        && (counted < MIN_SAMPLE_RECORDS || cell_count < SAMPLE_CELLS)
        && records.next(&mut cells)
    {
        let row = Row {
            start,
            end: records.at,
            cells: cells.iter().map(|cell| cell.text()).collect(),
            is_comment: has_comment_mark(&text[start..]),
        };
        start = records.at;
        if row.filled() > 0 {
            // A long block of comments must not fill the sample, unless every line is one.
            counted += usize::from(!row.is_comment || rows.len() > 50 * SAMPLE_RECORDS);
            cell_count += cells.len();
            rows.push(row);
        }
    }
    rows
}

/// The commonest value, and how often it comes. The largest wins a tie.
pub fn mode(values: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(value, count)| (count, value)).unwrap_or((0, 0))
}

/// The rows without comment marks, or all if that leaves too few to judge by.
pub fn uncommented<'r, 'a>(rows: &'r [Row<'a>]) -> Vec<&'r Row<'a>> {
    let plain: Vec<_> = rows.iter().filter(|row| !row.is_comment).collect();
    if plain.len() >= 2 { plain } else { rows.iter().collect() }
}

/// The separator that cuts the most records into equally many cells, the header included.
pub fn guess_separator(text: &str, from: usize) -> Separator {
    let score = |separator: Separator| {
        let rows = sample(text, from, separator);
        let rows = uncommented(&rows);
        let (width, agreeing) = mode(rows.iter().map(|row| row.cells.len()).filter(|&width| width > 1));
        let cells = || rows.iter().filter(|row| row.cells.len() == width).flat_map(|row| &row.cells);
        let numeric = cells().filter(|cell| looks_numeric(cell)).count() as f64
            / cells().filter(|cell| !is_missing(cell)).count().max(1) as f64;
        let agreement = agreeing as f64 / rows.len().max(1) as f64;
        // A lone column of "1,5" under a one-word header is not two columns.
        let lone_column = width == 2
            && rows[0].cells.len() == 1
            && rows.iter().all(|row| row.cells.len() <= 2)
            && numeric == 1.0;
        let mostly_whole = rows.iter().filter(|row| row.cells.len() == 1).count() >= agreeing
            && rows.last().is_some_and(|last| last.cells.len() == 1);
        // Prose has spaces and commas in it; the rarer marks are seldom there by chance.
        let weight = match separator {
            Separator::Spaces if numeric == 0.0 || agreement < 0.6 => 0.0,
            Separator::Comma if lone_column || mostly_whole => 0.0,
            Separator::Spaces => 0.6,
            Separator::Comma => 0.8,
            _ => 1.0,
        };
        let has_header = rows
            .iter()
            .find(|row| row.cells.len() == width)
            .is_some_and(|row| !row.cells.iter().any(|cell| looks_numeric(cell)));
        let weight = weight * if has_header && numeric > 0.0 { 1.5 } else { 1.0 };
        // Splitting at the wrong mark leaves the right one inside cells that are then not numbers.
        if agreement < 0.3 { 0.0 } else { weight * agreement * (0.5 + numeric) }
    };
    // With one column nothing scores, and the first separator, which splits nothing, wins.
    Separator::ALL
        .iter()
        .rev()
        .map(|&separator| (separator, score(separator)))
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map_or(Separator::Tab, |best| best.0)
}

pub fn guess_decimal(body: &[Row<'_>], separator: Separator) -> DecimalMark {
    let evident = evident_decimal(body.iter().flat_map(|row| &row.cells).map(|cell| &**cell));
    let has_comma =
        || body.iter().flat_map(|row| &row.cells).any(|cell| cell.contains(',') && looks_numeric(cell));
    // 950 beside 1.200 is more likely to be a count than 950.000 beside 1.2.
    let mixes_whole_and_dotted = |column: usize| {
        let numbers =
            || body.iter().filter_map(|row| row.cells.get(column)).filter(|cell| looks_numeric(cell));
        numbers().any(|cell| cell.contains('.'))
            && numbers().any(|cell| !cell.contains('.') && cell != "0")
            && numbers().all(|cell| cell.contains('.') || cell.trim_start_matches('-').len() <= 3)
    };
    match evident {
        Some(decimal) => DecimalMark::Evident(decimal),
        // Semicolons are what spreadsheets write where the comma is taken.
        None if separator == Separator::Semicolon
            && (has_comma()
                || (0..body.first().map_or(0, |row| row.cells.len())).any(mixes_whole_and_dotted)) =>
        {
            DecimalMark::Assumed(Decimal::Comma)
        }
        None => DecimalMark::Assumed(Decimal::Point),
    }
}
