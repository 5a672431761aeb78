//! Guesses the separator and the decimal mark of delimited text, from a sample of its first records.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::records::RecordReader;
use crate::table::read::infer::DecimalMark;
use crate::table::read::numbers::{detect_decimal, is_missing, looks_numeric};
use crate::table::read::{Decimal, Separator};
use crate::util::choice::Choice;

/// The sample ends after this many records that are not comments.
const MAX_SAMPLE_RECORDS: usize = 200;
/// In a wide table the sample ends sooner, once it has this many cells and `MIN_SAMPLE_RECORDS` records.
const MAX_SAMPLE_CELLS: usize = 20_000;
const MIN_SAMPLE_RECORDS: usize = 20;

/// A record of the sample. It has at least one cell that is not empty.
pub struct SampledRow<'a> {
    /// The byte at which the record begins.
    pub start: usize,
    /// The byte after the record's line end.
    pub end: usize,
    pub cells: Vec<Cow<'a, str>>,
    /// Whether the line begins as a comment does. It may still be a header or data; see `has_comment_mark`.
    pub is_comment: bool,
}

impl SampledRow<'_> {
    /// The number of cells that are not empty.
    pub fn filled_cells(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

/// Whether a line begins as a comment or a Markdown code fence does. That alone does not make it a comment:
/// "#N/A" and "#ff0000" begin with a hash too.
pub fn has_comment_mark(line: &str) -> bool {
    line.starts_with(['#', '%', '!']) || line.starts_with("//") || line.starts_with("```")
}

/// Splits the first records from byte `offset` on, and leaves out the blank ones.
pub fn sample_rows(text: &str, offset: usize, separator: Separator) -> Vec<SampledRow<'_>> {
    let mut records = RecordReader::new(text, offset, separator);
    let mut cells = Vec::new();
    let mut rows = Vec::new();
    let mut start = offset;
    let mut record_count = 0;
    let mut cell_count = 0;
    while record_count < MAX_SAMPLE_RECORDS
        && (record_count < MIN_SAMPLE_RECORDS || cell_count < MAX_SAMPLE_CELLS)
        && records.read_record(&mut cells)
    {
        let row = SampledRow {
            start,
            end: records.offset,
            cells: cells.iter().map(|cell| cell.text()).collect(),
            is_comment: has_comment_mark(&text[start..]),
        };
        start = records.offset;
        if row.filled_cells() > 0 {
            // Comments do not count, so that a long block of them cannot fill the sample. After very many they
            // do, because every line of the file may have a comment mark.
            if !row.is_comment || rows.len() > 50 * MAX_SAMPLE_RECORDS {
                record_count += 1;
            }
            cell_count += cells.len();
            rows.push(row);
        }
    }
    rows
}

/// The most common value and its count, or `(0, 0)` if there are no values. The largest value wins a tie.
pub fn mode(values: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    for value in values {
        *counts.entry(value).or_insert(0) += 1;
    }
    counts.into_iter().max_by_key(|&(value, count)| (count, value)).unwrap_or((0, 0))
}

/// The rows that have no comment mark, or all rows if fewer than two would remain.
pub fn without_comments<'r, 'a>(rows: &'r [SampledRow<'a>]) -> Vec<&'r SampledRow<'a>> {
    let uncommented: Vec<_> = rows.iter().filter(|row| !row.is_comment).collect();
    if uncommented.len() >= 2 { uncommented } else { rows.iter().collect() }
}

/// The separator with the highest `separator_score` on the text from byte `offset` on.
pub fn guess_separator(text: &str, offset: usize) -> Separator {
    // `max_by` returns the last of equals, so reversing lets the first separator win a tie. In a file of one
    // column every score is 0, and the winner is the tab, which splits nothing.
    Separator::ALL
        .iter()
        .rev()
        .map(|&separator| (separator, separator_score(text, offset, separator)))
        .max_by(|(_, a), (_, b)| a.total_cmp(b))
        .map_or(Separator::Tab, |(separator, _)| separator)
}

/// How well `separator` fits the text. The score rises with the share of records, the header included, that it
/// splits into equally many cells, and with the share of those cells that are numbers.
fn separator_score(text: &str, offset: usize, separator: Separator) -> f64 {
    let sample = sample_rows(text, offset, separator);
    let rows = without_comments(&sample);
    let (width, agreeing_rows) = mode(rows.iter().map(|row| row.cells.len()).filter(|&width| width > 1));
    let agreement = agreeing_rows as f64 / rows.len().max(1) as f64;
    if agreement < 0.3 {
        return 0.0;
    }
    // Splitting at the wrong separator leaves the right one inside cells, which are then not numbers.
    let cells = || rows.iter().filter(|row| row.cells.len() == width).flat_map(|row| &row.cells);
    let numeric_share = cells().filter(|cell| looks_numeric(cell)).count() as f64
        / cells().filter(|cell| !is_missing(cell)).count().max(1) as f64;
    // A single column of "1,5" under a one-word header is not two columns.
    let is_one_column_of_decimals = width == 2
        && rows[0].cells.len() == 1
        && rows.iter().all(|row| row.cells.len() <= 2)
        && numeric_share == 1.0;
    let is_mostly_unsplit = rows.iter().filter(|row| row.cells.len() == 1).count() >= agreeing_rows
        && rows.last().is_some_and(|last| last.cells.len() == 1);
    let has_header = rows
        .iter()
        .find(|row| row.cells.len() == width)
        .is_some_and(|row| !row.cells.iter().any(|cell| looks_numeric(cell)));
    // Prose has spaces and commas in it, whereas the other separators are seldom there by chance.
    let weight = match separator {
        Separator::Spaces if numeric_share < 0.5 && rows[0].cells.len() == 1 && !has_header => 0.0,
        Separator::Spaces if numeric_share == 0.0 || agreement < 0.6 => 0.0,
        Separator::Comma if is_one_column_of_decimals || is_mostly_unsplit => 0.0,
        Separator::Spaces => 0.6,
        Separator::Comma => 0.8,
        _ => 1.0,
    };
    let header_bonus = if has_header && numeric_share > 0.0 {
        1.5
    } else if rows[0].cells.len() == 1 {
        // The unsplit first line may be the header, and the separator may only occur inside cells.
        0.7
    } else {
        1.0
    };
    weight * header_bonus * agreement * (0.5 + numeric_share)
}

/// The decimal mark that the sampled rows of data show. If they show neither, the likelier mark is assumed.
pub fn guess_decimal(body: &[SampledRow<'_>], separator: Separator) -> DecimalMark {
    let cells = || body.iter().flat_map(|row| &row.cells);
    let width = body.first().map_or(0, |row| row.cells.len());
    let column = |column: usize| body.iter().filter_map(move |row| row.cells.get(column)).map(|cell| &**cell);
    // Between commas, a cell such as "3,4" is seldom a number, so one column with decimal points decides.
    if separator == Separator::Comma
        && (0..width).any(|index| detect_decimal(column(index)) == Some(Decimal::Point))
    {
        return DecimalMark::Detected(Decimal::Point);
    }
    if let Some(decimal) = detect_decimal(cells().map(|cell| &**cell)) {
        return DecimalMark::Detected(decimal);
    }
    let has_number_with_comma = || cells().any(|cell| cell.contains(',') && looks_numeric(cell));
    // In a column with both 950 and 1.200, the point probably groups thousands. A program that pads 1.2 to
    // 1.200 would have written 950.000.
    let has_thousands_points = |index: usize| {
        let numbers = || column(index).filter(|cell| looks_numeric(cell));
        numbers().any(|cell| cell.contains('.'))
            && numbers().any(|cell| !cell.contains('.') && cell != "0")
            && numbers().all(|cell| cell.contains('.') || cell.trim_start_matches('-').len() <= 3)
    };
    // Spreadsheets separate with semicolons in the locales where the comma is the decimal mark.
    if separator == Separator::Semicolon && (has_number_with_comma() || (0..width).any(has_thousands_points))
    {
        DecimalMark::Assumed(Decimal::Comma)
    } else {
        DecimalMark::Assumed(Decimal::Point)
    }
}
