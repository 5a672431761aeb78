//! Finds where a table ends above its footnotes and totals.

use super::records::{Records, line_number};
use super::{Separator, numbers};

/// The byte at which the rows of data end.
pub fn body_end(
    text: &str,
    body_start: usize,
    separator: Separator,
    width: usize,
    notes: &mut Vec<String>,
) -> usize {
    let end = end_before_footnotes(text, body_start, separator, width);
    if end < text.len() {
        notes.push(format!("The text from line {} on was skipped as a footnote.", line_number(text, end)));
    }
    let body = text[body_start..end].trim_end_matches(['\n', '\r']);
    let Some(last_line) = body.rfind(['\n', '\r']).map(|line_end| line_end + 1) else { return end };
    let mut cells = Vec::new();
    Records::new(body, last_line, separator).next(&mut cells);
    let mut filled = cells.iter().map(|cell| cell.raw).filter(|cell| !cell.is_empty());
    let is_total = |word: &str| {
        let is_sum = ["total", "totals", "grand total", "sum"]
            .contains(&word.trim_end_matches(':').to_lowercase().as_str());
        // If earlier rows have the word too, it is a category.
        is_sum && !body[..last_line].contains(word)
    };
    if !(filled.next().is_some_and(is_total) && filled.all(numbers::looks_numeric) && width > 1) {
        return end;
    }
    notes.push(format!("Line {} was skipped as a row of totals.", line_number(text, body_start + last_line)));
    body_start + last_line
}

/// Footnotes are a few lines of one cell each, at the very end and after a blank line.
fn end_before_footnotes(text: &str, body_start: usize, separator: Separator, width: usize) -> usize {
    let (mut end, mut at, mut cells, mut seen_note) = (text.len(), text.len(), Vec::new(), false);
    for line in text[body_start..].split_inclusive(['\n', '\r']).rev().take(40) {
        at -= line.len();
        if line == "\n" && text[..at].ends_with('\r') {
            continue;
        }
        Records::new(line, 0, separator).next(&mut cells);
        let filled: Vec<_> = cells.iter().filter(|cell| !cell.raw.is_empty()).collect();
        match filled[..] {
            [] if seen_note => end = at + line.len() + usize::from(text[at + line.len()..].starts_with('\n')),
            [] => {}
            [only] if width > 1 && !numbers::looks_numeric(only.raw) && !only.raw.ends_with('"') => {
                seen_note = true
            }
            _ => break,
        }
    }
    end
}
