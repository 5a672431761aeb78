//! Finds where a table begins among titles and comments, and whether it has a header.

use super::Decimal;
use super::dialect::{Row, mode, uncommented};
use super::numbers::{self, is_missing_number, looks_numeric};
use crate::table::summary::Extent;

pub struct Start {
    /// The index of the header among the sampled rows.
    pub header: Option<usize>,
    /// The index of the first row of data.
    pub body: usize,
    /// How many cells a row of data has.
    pub width: usize,
}

/// `has_header` is what the user said, if anything. If true, the header is the first row.
pub fn find(rows: &[Row<'_>], has_header: Option<bool>) -> Start {
    let plain = uncommented(rows);
    let below_first = || plain.iter().skip(usize::from(plain.len() > 1));
    let (width, _) = mode(below_first().map(|row| row.cells.len()));
    if has_header == Some(true) {
        return Start { header: Some(0), body: below_header(rows, 0, width), width };
    }
    // A title is short, though a spreadsheet pads it with separators.
    let (usually_filled, _) = mode(below_first().map(|row| row.filled()));
    let spans_table = |row: &Row<'_>| {
        let leads_with_blank = row.cells[0].is_empty() && row.filled() + 1 == usually_filled;
        row.cells.len() + 1 >= width && (2 * row.filled() > usually_filled || leads_with_blank)
    };
    let first = rows
        .iter()
        .position(|row| spans_table(row) && (!row.is_comment || std::ptr::eq(row, plain[0])))
        .unwrap_or(0);
    let first = skip_wide_titles(rows, first, width);
    if has_header == Some(false) {
        return Start { header: None, body: first, width };
    }
    // NumPy writes its header as a comment, and "#" or "%" may simply begin a name.
    let commented = first.checked_sub(1).filter(|&above| {
        rows[above].is_comment
            && names(&rows[above], width).len() == width
            && rows[above].filled() > width / 2
    });
    let header = match commented {
        Some(above) if !names_numbers(&rows[first], &rows[first + 1..], width) => Some(above),
        _ => is_header(&rows[first], &rows[first + 1..], width).then_some(first),
    };
    Start { header, body: header.map_or(first, |header| below_header(rows, header, width)), width }
}

/// The first row of data, which a row of units may come before.
fn below_header(rows: &[Row<'_>], header: usize, width: usize) -> usize {
    let Some((next, body)) = rows[header + 1..].split_first() else { return header + 1 };
    let cells = above_numbers(next, body, width);
    let words = cells.iter().filter(|cell| !is_missing_number(cell)).count();
    // One stray word in a row that has other data is just that.
    let fills_only_numbers =
        cells.iter().filter(|&&cell| cell == "-" || !is_missing_number(cell)).count() == next.filled();
    let holds_units = (words >= 2 || fills_only_numbers)
        && !cells.iter().any(|cell| looks_numeric(cell))
        && !next.is_comment;
    header + 1 + usize::from(holds_units && body.len() >= 3)
}

/// A title with separators in it can be nearly as wide as a narrow table. The true header then follows it.
fn skip_wide_titles(rows: &[Row<'_>], first: usize, width: usize) -> usize {
    let is_exact = |row: &Row<'_>| {
        row.cells.len() == width && row.filled() + usize::from(row.cells[0].is_empty()) == width
    };
    let is_wordy =
        |row: &Row<'_>| row.cells.iter().any(|cell| cell.contains([' ', ':', '='])) || row.filled() < width;
    let gap_below = |index: usize| rows.get(index + 1).is_some_and(|next| next.start > rows[index].end);
    let mut header = first;
    for candidate in first + 1..rows.len().min(first + 10) {
        let (above, row, body) = (&rows[header], &rows[candidate], &rows[candidate + 1..]);
        if row.is_comment || !is_exact(row) {
            continue;
        }
        if !names_numbers(row, body, width) {
            break;
        }
        // Of two full rows of words, the second is the header unless it reads as units.
        let words = above_numbers(row, body, width);
        let is_unit = |cell: &&str| cell.chars().count() <= 3 || cell.contains(['(', '[', '/']);
        let has_sentence = above.cells.iter().any(|cell| cell.split(' ').count() >= 4);
        let outranks = (words.len() >= 2 || has_sentence)
            && words.iter().all(|cell| !looks_numeric(cell))
            && !words.iter().any(is_unit);
        if above.cells.len() != width
            || outranks
            || (is_wordy(above) && (!is_exact(above) || gap_below(candidate - 1)))
        {
            header = candidate;
        }
    }
    header
}

/// A header's names, without a comment mark that is not part of the first.
pub fn names(row: &Row<'_>, width: usize) -> Vec<String> {
    let mut names: Vec<String> = row.cells.iter().map(|cell| cell.trim().to_owned()).collect();
    if names[0] == "#" && names.len() > width {
        names.remove(0);
    } else if let Some(name) = names[0].strip_prefix("# ").filter(|name| !name.starts_with("of ")) {
        names[0] = name.trim().to_owned();
    }
    names
}

/// The cells of `row` that stand above columns of numbers.
fn above_numbers<'r>(row: &'r Row<'_>, body: &[Row<'_>], width: usize) -> Vec<&'r str> {
    let holds_numbers = |column: usize| {
        let cells = || {
            body.iter()
                .filter(|row| row.cells.len() == width)
                .map(|row| &row.cells[column])
                .filter(|cell| !is_missing_number(cell))
        };
        5 * cells().filter(|cell| looks_numeric(cell)).count() > 4 * cells().count()
    };
    (0..width.min(row.cells.len()))
        .filter(|&column| holds_numbers(column))
        .map(|column| &*row.cells[column])
        .collect()
}

/// Whether `row` has words where most of the body's columns of numbers are.
fn names_numbers(row: &Row<'_>, body: &[Row<'_>], width: usize) -> bool {
    let cells = above_numbers(row, body, width);
    let words = cells.iter().filter(|cell| !is_missing_number(cell) && !looks_numeric(cell)).count();
    words > 0 && 2 * words >= cells.iter().filter(|cell| !cell.is_empty()).count()
}

fn is_header(row: &Row<'_>, body: &[Row<'_>], width: usize) -> bool {
    let cells = above_numbers(row, body, width);
    if row.cells.len() + 1 == width
        || cells.iter().any(|cell| !is_missing_number(cell) && !looks_numeric(cell))
    {
        return true;
    }
    // A word that never comes again below it is a name; one that does is a category.
    let recurs = |column: usize| body.iter().any(|other| other.cells.get(column) == Some(&row.cells[column]));
    if cells.is_empty() {
        return 2
            * (0..row.cells.len()).filter(|&column| !row.cells[column].is_empty() && recurs(column)).count()
            <= row.cells.len();
    }
    // Names can be numbers: pandas' 0, 1, 2, or years, or wavelengths.
    let has_blank_corner = row.cells[0].is_empty() && body.iter().all(|other| !other.cells[0].is_empty());
    has_blank_corner
        || stands_apart(row, body)
        || (counts_up(&cells)
            && !body.iter().take(3).any(|other| counts_up(&above_numbers(other, body, width))))
}

/// Whether the row's numbers rise, and nearly all lie far outside their columns, as doses or
/// wavelengths do above measurements.
fn stands_apart(row: &Row<'_>, body: &[Row<'_>]) -> bool {
    let value =
        |row: &Row<'_>, column: usize| Some(numbers::plain(row.cells.get(column)?, Decimal::Point)?.value);
    let own: Vec<(usize, f64)> =
        (0..row.cells.len()).filter_map(|column| Some((column, value(row, column)?))).collect();
    let is_outside = |&&(column, own): &&(usize, f64)| {
        let extent = Extent::of(&body.iter().filter_map(|row| value(row, column)).collect::<Vec<_>>());
        own < extent.min - extent.range() || own > extent.max + extent.range()
    };
    body.len() >= 10
        && own.len() >= 3
        && own.is_sorted_by(|a, b| a.1 < b.1)
        && 3 * own.iter().filter(is_outside).count() >= 2 * own.len()
}

/// Whether the cells rise in even steps.
fn counts_up(cells: &[&str]) -> bool {
    let values: Vec<f64> = cells
        .iter()
        .map_while(|cell| numbers::plain(cell, Decimal::Point))
        .map(|number| number.value)
        .collect();
    let step = |pair: &[f64]| pair[1] - pair[0];
    let is_even = || {
        step(&values) > 0.0 && values.windows(2).all(|pair| (step(pair) / step(&values) - 1.0).abs() < 1e-6)
    };
    values.len() == cells.len()
        && values.len() >= 2
        && (values.len() >= 4 || cells[..2] == ["0", "1"] || (values[0] >= 1900.0 && step(&values) == 1.0))
        && is_even()
}
