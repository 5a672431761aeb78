//! Finds where a table ends, above any footnotes.

use super::records::RecordReader;
use crate::table::read::{Separator, numbers};

/// How many lines at the end of the text are searched for footnotes. CRLF counts as two line ends.
const MAX_FOOTNOTE_LINES: usize = 40;

/// The byte at which the footnotes begin, or the text's length if there are none. Footnotes are a few lines of
/// one cell each, at the very end of the text and after a blank line.
pub fn footnotes_start(text: &str, body_start: usize, separator: Separator, width: usize) -> usize {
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
