//! Finds where a table begins below any titles and comments, and whether it has a header.
//!
//! The main evidence is a row of words above columns of numbers. All functions work on the sampled rows, and
//! `width` is always the number of cells in a row of data.

use super::dialect::{SampledRow, mode, without_comments};
use crate::table::read::Decimal;
use crate::table::read::numbers::{self, is_missing_number, looks_numeric};
use crate::table::summary::Extent;

/// Where a table begins among the sampled rows.
pub struct TableStart {
    /// The index of the header, if there is one.
    pub header: Option<usize>,
    /// The index of the first row of data. A row between the header and this one holds units.
    pub body: usize,
    /// How many cells a row of data has.
    pub width: usize,
}

/// Finds the header and the first row of data. `has_header` is what the user specified, if anything.
/// If it is true, the header is the first of `rows`.
pub fn find_table_start(rows: &[SampledRow<'_>], has_header: Option<bool>) -> TableStart {
    let uncommented = without_comments(rows);
    // The first row may be a title or a short header, so it does not count unless it is the only one.
    let typical_rows = || uncommented.iter().skip(usize::from(uncommented.len() > 1));
    let (width, _) = mode(typical_rows().map(|row| row.cells.len()));
    if has_header == Some(true) {
        return TableStart { header: Some(0), body: first_data_row(rows, 0, width), width };
    }
    // A title fills few cells, even if a spreadsheet has padded it with separators to the table's width.
    let (usually_filled, _) = mode(typical_rows().map(|row| row.filled_cells()));
    let spans_table = |row: &SampledRow<'_>| {
        let lacks_only_first_cell = row.cells[0].is_empty() && row.filled_cells() + 1 == usually_filled;
        row.cells.len() + 1 >= width && (2 * row.filled_cells() > usually_filled || lacks_only_first_cell)
    };
    // `uncommented[0]` has a comment mark only if nearly every row has one. It may then begin the table.
    let first = rows
        .iter()
        .position(|row| spans_table(row) && (!row.is_comment || std::ptr::eq(row, uncommented[0])))
        .unwrap_or(0);
    let first = skip_wide_titles(rows, first, width);
    if has_header == Some(false) {
        return TableStart { header: None, body: first, width };
    }
    // The comment just above may be the header: NumPy writes it so, and "#" or "%" may simply begin a name.
    let commented_header = first.checked_sub(1).filter(|&above| {
        rows[above].is_comment
            && names(&rows[above], width).len() == width
            && rows[above].filled_cells() > width / 2
    });
    let header = match commented_header {
        Some(above) if !has_words_above_numbers(&rows[first], &rows[first + 1..], width) => Some(above),
        _ => is_header(&rows[first], &rows[first + 1..], width).then_some(first),
    };
    TableStart { header, body: header.map_or(first, |header| first_data_row(rows, header, width)), width }
}

/// The index of the first row of data: the row after `header`, or the one after that if it holds units.
fn first_data_row(rows: &[SampledRow<'_>], header: usize, width: usize) -> usize {
    let Some((next, body)) = rows[header + 1..].split_first() else { return header + 1 };
    let cells = cells_above_numbers(next, body, width);
    let words = cells.iter().filter(|cell| !is_missing_number(cell)).count();
    // A single word above numbers is a unit only if the row has nothing in its other columns. Otherwise it is a
    // stray word in a row of data. A dash stands for "no unit".
    let fills_only_number_columns =
        cells.iter().filter(|&&cell| cell == "-" || !is_missing_number(cell)).count() == next.filled_cells();
    let holds_units = (words >= 2 || fills_only_number_columns)
        && !cells.iter().any(|cell| looks_numeric(cell))
        && !next.is_comment;
    if holds_units && body.len() >= 3 { header + 2 } else { header + 1 }
}

/// The index of the table's first row, which is `first` unless that row is a title.
///
/// A title with separators in it can be nearly as wide as a narrow table. The true header is then one of the
/// next few rows.
fn skip_wide_titles(rows: &[SampledRow<'_>], first: usize, width: usize) -> usize {
    // The first cell may be empty, as it is above an index column.
    let is_full = |row: &SampledRow<'_>| {
        row.cells.len() == width && row.filled_cells() + usize::from(row.cells[0].is_empty()) == width
    };
    let looks_like_title = |row: &SampledRow<'_>| {
        row.cells.iter().any(|cell| cell.contains([' ', ':', '='])) || row.filled_cells() < width
    };
    let mut header = first;
    for candidate in first + 1..rows.len().min(first + 10) {
        let above = &rows[header];
        let row = &rows[candidate];
        let body = &rows[candidate + 1..];
        if row.is_comment || !is_full(row) {
            continue;
        }
        if !has_words_above_numbers(row, body, width) {
            break;
        }
        // Of two full rows of words, the second is the header unless it looks like units.
        let words = cells_above_numbers(row, body, width);
        let looks_like_unit = |cell: &&str| cell.chars().count() <= 3 || cell.contains(['(', '[', '/']);
        let above_has_sentence = above.cells.iter().any(|cell| cell.split(' ').count() >= 4);
        let is_better_header = (words.len() >= 2 || above_has_sentence)
            && words.iter().all(|cell| !looks_numeric(cell))
            && !words.iter().any(looks_like_unit);
        let follows_blank_line = row.start > rows[candidate - 1].end;
        if above.cells.len() != width
            || is_better_header
            || (looks_like_title(above) && (!is_full(above) || follows_blank_line))
        {
            header = candidate;
        }
    }
    header
}

/// The column names in a header. A leading comment mark is removed, unless it is part of the first name, as in
/// "# of visits".
pub fn names(header: &SampledRow<'_>, width: usize) -> Vec<String> {
    let mut names: Vec<String> = header.cells.iter().map(|cell| cell.trim().to_owned()).collect();
    if names[0] == "#" && names.len() > width {
        names.remove(0);
    } else if let Some(name) = names[0].strip_prefix("# ").filter(|name| !name.starts_with("of ")) {
        names[0] = name.trim().to_owned();
    }
    names
}

/// The cells of `row` in the columns where more than four fifths of the values of `body` are numbers.
fn cells_above_numbers<'r>(row: &'r SampledRow<'_>, body: &[SampledRow<'_>], width: usize) -> Vec<&'r str> {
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

/// Whether a cell is neither a number nor a marker for a missing one.
fn is_word(cell: &str) -> bool {
    !is_missing_number(cell) && !looks_numeric(cell)
}

/// Whether at least half of the cells that `row` has above columns of numbers are words.
fn has_words_above_numbers(row: &SampledRow<'_>, body: &[SampledRow<'_>], width: usize) -> bool {
    let cells = cells_above_numbers(row, body, width);
    let words = cells.iter().filter(|cell| is_word(cell)).count();
    words > 0 && 2 * words >= cells.iter().filter(|cell| !cell.is_empty()).count()
}

/// Whether `row` names the columns of `body`, rather than being its first row of data.
fn is_header(row: &SampledRow<'_>, body: &[SampledRow<'_>], width: usize) -> bool {
    let cells = cells_above_numbers(row, body, width);
    // R writes a header that is one cell short.
    if row.cells.len() + 1 == width || cells.iter().any(|cell| is_word(cell)) {
        return true;
    }
    if cells.is_empty() {
        // No column holds numbers. A word that occurs again below is a category, and one that does not is a name.
        let recurs =
            |column: usize| body.iter().any(|other| other.cells.get(column) == Some(&row.cells[column]));
        let categories =
            (0..row.cells.len()).filter(|&column| !row.cells[column].is_empty() && recurs(column)).count();
        return 2 * categories <= row.cells.len();
    }
    // Names can be numbers: pandas' 0, 1, 2, or years, or wavelengths.
    let has_unnamed_index = row.cells[0].is_empty() && body.iter().all(|other| !other.cells[0].is_empty());
    let data_is_sequence_too =
        || body.iter().take(3).any(|other| is_arithmetic_sequence(&cells_above_numbers(other, body, width)));
    has_unnamed_index
        || is_rising_and_out_of_range(row, body)
        || (is_arithmetic_sequence(&cells) && !data_is_sequence_too())
}

/// Whether the numbers in `row` rise from left to right, and at least two thirds of them lie far outside the
/// range of their columns, as doses or wavelengths do above measurements.
fn is_rising_and_out_of_range(row: &SampledRow<'_>, body: &[SampledRow<'_>]) -> bool {
    let value_at = |row: &SampledRow<'_>, column: usize| {
        Some(numbers::parse_plain(row.cells.get(column)?, Decimal::Point)?.value)
    };
    let row_values: Vec<(usize, f64)> =
        (0..row.cells.len()).filter_map(|column| Some((column, value_at(row, column)?))).collect();
    let is_far_outside = |&&(column, value): &&(usize, f64)| {
        let extent = Extent::of(&body.iter().filter_map(|row| value_at(row, column)).collect::<Vec<_>>());
        value < extent.min - extent.range() || value > extent.max + extent.range()
    };
    body.len() >= 10
        && row_values.len() >= 3
        && row_values.is_sorted_by(|(_, left), (_, right)| left < right)
        && 3 * row_values.iter().filter(is_far_outside).count() >= 2 * row_values.len()
}

/// Whether the cells are numbers that rise in equal steps. Two or three cells could do so by chance, so they
/// count only if they are 0, 1, ... or consecutive years.
fn is_arithmetic_sequence(cells: &[&str]) -> bool {
    let values: Vec<f64> = cells
        .iter()
        .map_while(|cell| numbers::parse_plain(cell, Decimal::Point))
        .map(|number| number.value)
        .collect();
    if values.len() != cells.len() || values.len() < 2 {
        return false;
    }
    let step = values[1] - values[0];
    let are_years = values[0] >= 1900.0 && step == 1.0;
    (values.len() >= 4 || cells[..2] == ["0", "1"] || are_years)
        && step > 0.0
        && values.windows(2).all(|pair| ((pair[1] - pair[0]) / step - 1.0).abs() < 1e-6)
}
