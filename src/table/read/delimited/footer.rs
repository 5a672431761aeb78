//! Finds where a table ends, above any footnotes and any row of totals.

use super::records::{RecordReader, line_number};
use crate::table::read::{Separator, numbers};

/// How many lines at the end of the text are searched for footnotes. CRLF counts as two line ends.
const MAX_FOOTNOTE_LINES: usize = 40;

/// The byte at which the rows of data end. Adds a note for whatever is skipped after that byte.
pub fn find_body_end(
    text: &str,
    body_start: usize,
    separator: Separator,
    width: usize,
    notes: &mut Vec<String>,
) -> usize {
    let end = footnotes_start(text, body_start, separator, width);
    if end < text.len() {
        notes.push(format!("The text from line {} on was skipped as a footnote.", line_number(text, end)));
    }
    let body = text[body_start..end].trim_end_matches(['\n', '\r']);
    let Some(last_line_start) = body.rfind(['\n', '\r']).map(|line_end| line_end + 1) else { return end };
    let mut cells = Vec::new();
    RecordReader::new(body, last_line_start, separator).read_record(&mut cells);
    let mut filled = cells.iter().map(|cell| cell.raw).filter(|cell| !cell.is_empty());
    let is_totals_label = |cell: &str| {
        let word = cell.trim_end_matches(':').to_lowercase();
        // If earlier rows have the word too, it is a category.
        ["total", "totals", "grand total", "sum"].contains(&word.as_str())
            && !body[..last_line_start].contains(cell)
    };
    let is_totals_row =
        filled.next().is_some_and(is_totals_label) && filled.all(numbers::looks_numeric) && width > 1;
    if !is_totals_row {
        return end;
    }
    let totals_start = body_start + last_line_start;
    notes.push(format!("Line {} was skipped as a row of totals.", line_number(text, totals_start)));
    totals_start
}

/// The byte at which the footnotes begin, or the text's length if there are none. Footnotes are a few lines of
/// one cell each, at the very end of the text and after a blank line.
fn footnotes_start(text: &str, body_start: usize, separator: Separator, width: usize) -> usize {
    let mut start = text.len();
    let mut line_start = text.len();
    let mut has_seen_footnote = false;
    let mut cells = Vec::new();
    for line in text[body_start..].split_inclusive(['\n', '\r']).rev().take(MAX_FOOTNOTE_LINES) {
        let line_end = line_start;
        line_start -= line.len();
        // The LF of a CRLF is not a blank line.
        if line == "\n" && text[..line_start].ends_with('\r') {
            continue;
        }
        RecordReader::new(line, 0, separator).read_record(&mut cells);
        let filled: Vec<_> = cells.iter().filter(|cell| !cell.raw.is_empty()).collect();
        match filled[..] {
            [] if has_seen_footnote => start = line_end + usize::from(text[line_end..].starts_with('\n')),
            [] => {}
            // A line that ends in a quote may be the end of a quoted cell of several lines.
            [only] if width > 1 && !numbers::looks_numeric(only.raw) && !only.raw.ends_with('"') => {
                has_seen_footnote = true
            }
            _ => break,
        }
    }
    start
}
