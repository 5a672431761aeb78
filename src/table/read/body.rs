//! The rows of a delimited file, parsed in parallel pieces.
//!
//! A column of plain numbers, the usual case, is parsed as it is split. Any other is gathered as
//! text to be judged as a whole, in a second pass if its first rows looked plain. So no type rests
//! on a sample, and no cell is nulled unreported.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use polars::prelude::{
    Float64Chunked, Int64Chunked, IntoSeries, NewChunkedArray as _, Series, StringChunkedBuilder,
};
use rayon::prelude::*;

use super::dialect::{self, Row};
use super::records::{Cell, Records, line_number};
use super::{Decimal, Separator, TEXT_CELL_BYTES, bad, decode, numbers};
use crate::util::capacity;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::text::{counted, listed};

const PIECE_BYTES: usize = if cfg!(test) { 1 << 10 } else { 4 << 20 };

/// Rows go to their columns a few at a time: in a wide table, each column's end is on a page of its own.
const BATCH_ROWS: usize = 8;

/// One column's cells within one piece.
enum Gathering {
    Numbers {
        values: Vec<f64>,
        integers: bool,
        gaps: bool,
    },
    Text(Box<StringChunkedBuilder>),
    /// Not wanted in this pass, or found not to be plain numbers.
    Nothing,
}

/// Where the rows that needed a decision begin.
#[derive(Default)]
struct Oddities {
    short_rows: Vec<usize>,
    comments: Vec<usize>,
    joined_lines: Vec<usize>,
    empty_rows: Vec<usize>,
}

struct Piece {
    rows: usize,
    columns: Vec<Gathering>,
    oddities: Oddities,
}

pub struct Body {
    /// The file's text, of which the body ends at `end`.
    whole_text: Arc<String>,
    end: usize,
    pieces: Vec<Range<usize>>,
    separator: Separator,
    decimal: Decimal,
    width: usize,
    most_rows: usize,
}

impl Body {
    pub(super) fn new(
        whole_text: Arc<String>,
        bytes: Range<usize>,
        separator: Separator,
        decimal: Decimal,
        width: usize,
    ) -> Self {
        let (text, start) = (&whole_text[..bytes.end], bytes.start);
        let (mut records, mut pieces, mut most_rows) = (Records::new(text, start, separator), Vec::new(), 0);
        while records.at < text.len() {
            let first = records.at;
            most_rows += records.skip_to(first + PIECE_BYTES);
            pieces.push(first..records.at);
        }
        Self { whole_text, end: bytes.end, pieces, separator, decimal, width, most_rows }
    }

    fn text(&self) -> &str {
        &self.whole_text[..self.end]
    }

    /// The cells of the columns at these indices as text, whatever they hold.
    pub fn text_columns(&self, indices: &[usize], monitor: &dyn Monitor) -> Result<Vec<Series>> {
        capacity::check_table(self.most_rows, indices.len(), TEXT_CELL_BYTES)?;
        let mut is_wanted = vec![false; self.width];
        indices.iter().for_each(|&index| is_wanted[index] = true);
        let gathering =
            |column: usize, _| if is_wanted[column] { Gathering::text() } else { Gathering::Nothing };
        let mut pieces = self.pass(&gathering, &|_| monitor.progress(Stage::Export, 0.0))?;
        let mut take_column = |index: usize| {
            let take = |piece: &mut Piece| std::mem::replace(&mut piece.columns[index], Gathering::Nothing);
            join(pieces.iter_mut().map(take).collect())
        };
        indices.iter().map(|&index| take_column(index)).collect()
    }

    /// The number of rows, and each column as numbers or as text.
    pub(super) fn parse(
        &self,
        sample: &[Row<'_>],
        notes: &mut Vec<String>,
        monitor: &dyn Monitor,
    ) -> Result<(usize, Vec<Series>)> {
        let is_plain = |cell: &str| numbers::plain(cell, self.decimal).is_some() || numbers::is_missing(cell);
        let looks_plain = |column: usize| {
            sample.iter().all(|row| row.is_comment || row.cells.get(column).is_none_or(|cell| is_plain(cell)))
        };
        let progress_within = |span: Range<f32>| {
            move |share: f32| monitor.progress(Stage::Load, span.start + share * (span.end - span.start))
        };
        let plain: Vec<bool> = (0..self.width).map(looks_plain).collect();
        let bytes: usize =
            plain.iter().map(|&is_plain| if is_plain { size_of::<f64>() } else { TEXT_CELL_BYTES }).sum();
        capacity::check_table(self.most_rows, self.width, bytes / self.width)?;
        let numbers_or_text = |column: usize, rows| {
            if plain[column] {
                Gathering::Numbers { values: Vec::with_capacity(rows), integers: true, gaps: false }
            } else {
                Gathering::text()
            }
        };
        let mut pieces = self.pass(&numbers_or_text, &progress_within(decode::SHARE..0.8))?;

        let surprising: Vec<bool> = (0..self.width)
            .map(|column| pieces.iter().any(|piece| matches!(piece.columns[column], Gathering::Nothing)))
            .collect();
        if surprising.contains(&true) {
            let again = self.pass(
                &|column, _| if surprising[column] { Gathering::text() } else { Gathering::Nothing },
                &progress_within(0.8..0.95),
            )?;
            for (piece, again) in pieces.iter_mut().zip(again) {
                let columns = piece.columns.iter_mut().zip(again.columns).zip(&surprising);
                columns
                    .filter(|(_, surprising)| **surprising)
                    .for_each(|((column, again), _)| *column = again);
            }
        }
        self.describe_oddities(&pieces, notes);

        let rows = pieces.iter().map(|piece| piece.rows).sum();
        let mut columns: Vec<Vec<Gathering>> = (0..self.width).map(|_| Vec::new()).collect();
        pieces.into_iter().for_each(|piece| {
            columns.iter_mut().zip(piece.columns).for_each(|(parts, part)| parts.push(part))
        });
        Ok((rows, columns.into_par_iter().map(join).collect::<Result<_>>()?))
    }

    fn pass(
        &self,
        gathering: &(dyn Fn(usize, usize) -> Gathering + Sync),
        progress: &(dyn Fn(f32) -> Result<()> + Sync),
    ) -> Result<Vec<Piece>> {
        let done = AtomicUsize::new(0);
        let parse = |bytes: &Range<usize>| {
            let share = done.fetch_add(1, Ordering::Relaxed) as f32 / self.pieces.len() as f32;
            progress(share)?;
            // A row needs a line end, and a byte a cell unless it is short.
            let lines = (1 + memchr::memchr_iter(b'\n', &self.text().as_bytes()[bytes.clone()]).count())
                .min(1 + bytes.len() / self.width);
            self.parse_piece(bytes.clone(), (0..self.width).map(|column| gathering(column, lines)).collect())
        };
        // Collected in two steps, so that the error is the first in the file.
        self.pieces.par_iter().map(parse).collect::<Vec<_>>().into_iter().collect()
    }

    fn parse_piece(&self, bytes: Range<usize>, columns: Vec<Gathering>) -> Result<Piece> {
        let mut piece = Piece { rows: 0, columns, oddities: Oddities::default() };
        let (mut records, mut cells) =
            (Records::new(self.text(), bytes.start, self.separator).with_decimal(self.decimal), Vec::new());
        self.take_bare_numbers(&mut records, bytes.end, &mut piece);
        let mut waiting = Vec::new();
        while records.at < bytes.end {
            let start = records.at;
            records.next(&mut cells);
            let used = cells.iter().rposition(|cell| !cell.raw.is_empty()).map_or(0, |last| last + 1);
            // pandas writes a missing value that is alone on its line as "".
            if used == 0 && !(self.width == 1 && cells[0].is_quoted()) {
                piece.oddities.empty_rows.extend((cells.len() > 1 || self.width == 1).then_some(start));
                continue;
            }
            let line = &self.text()[start..];
            if dialect::has_comment_mark(line)
                && (cells.len() != self.width
                    || (line.starts_with("# ") && (used == 1 || self.separator == Separator::Spaces)))
            {
                piece.oddities.comments.push(start);
                continue;
            }
            if used > self.width {
                let (line, separator, width) = (line_number(self.text(), start), self.separator, self.width);
                return Err(bad(format!(
                    "line {line} has {used} cells, and the table has {}; quote cells that hold the separator ({separator}), or set --separator or --header-row",
                    counted(width, "column")
                )));
            }
            piece.oddities.short_rows.extend((cells.len() < self.width).then_some(start));
            piece
                .oddities
                .joined_lines
                .extend(self.may_hide_rows(&self.text()[start..records.at]).then_some(start));
            cells.resize(self.width, Cell::EMPTY);
            waiting.extend_from_slice(&cells);
            piece.rows += 1;
            if piece.rows.is_multiple_of(BATCH_ROWS) {
                self.deal_out(&mut waiting, &mut piece.columns);
            }
        }
        self.deal_out(&mut waiting, &mut piece.columns);
        Ok(piece)
    }

    /// A table of nothing but numbers needs no cells. Stops at the first row that is anything else.
    fn take_bare_numbers(&self, records: &mut Records<'_>, end: usize, piece: &mut Piece) {
        const ROWS_AT_ONCE: usize = 32;
        if !piece.columns.iter().all(|column| matches!(column, Gathering::Numbers { .. })) {
            return;
        }
        let (mut batch, mut are_integers) = (vec![0.0; ROWS_AT_ONCE * self.width], vec![true; self.width]);
        let mut taken = ROWS_AT_ONCE;
        while taken == ROWS_AT_ONCE {
            let take = |row| (records.at < end && records.next_numbers(row, &mut are_integers)).then_some(());
            taken = batch.chunks_mut(self.width).map_while(take).count();
            for (index, column) in piece.columns.iter_mut().enumerate() {
                if let Gathering::Numbers { values, integers, .. } = column {
                    values.extend((0..taken).map(|row| batch[row * self.width + index]));
                    *integers = are_integers[index];
                }
            }
            piece.rows += taken;
        }
    }

    fn deal_out(&self, rows: &mut Vec<Cell<'_>>, columns: &mut [Gathering]) {
        for (index, column) in columns.iter_mut().enumerate() {
            rows.chunks_exact(self.width).for_each(|row| column.push(row[index], self.decimal));
        }
        rows.clear();
    }

    /// Whether a record runs over several lines that would each pass as a row.
    fn may_hide_rows(&self, record: &str) -> bool {
        let (record, separator) = (record.trim_end_matches(['\n', '\r']), self.separator.byte());
        let is_row = |line: &str| memchr::memchr_iter(separator, line.as_bytes()).count() + 1 == self.width;
        self.width > 1 && record.contains('\n') && record.lines().all(is_row)
    }

    fn describe_oddities(&self, pieces: &[Piece], notes: &mut Vec<String>) {
        let mut describe = |starts_in: fn(&Oddities) -> &Vec<usize>, sentence: &dyn Fn(usize) -> String| {
            let starts: Vec<usize> =
                pieces.iter().flat_map(|piece| starts_in(&piece.oddities)).copied().collect();
            if !starts.is_empty() {
                // Counting lines is slow, and only the first few are shown.
                let lines = starts
                    .iter()
                    .enumerate()
                    .map(|(index, &start)| if index < 10 { line_number(self.text(), start) } else { 0 });
                notes.push(format!("{} (line {}).", sentence(starts.len()), listed(lines)));
            }
        };
        describe(|odd| &odd.short_rows, &|count| {
            format!("{} had too few cells; the rest count as missing", counted(count, "row"))
        });
        describe(|odd| &odd.joined_lines, &|count| {
            format!(
                "In {}, quotes join lines that could be rows of their own; check for a stray quote",
                counted(count, "row")
            )
        });
        describe(|odd| &odd.comments, &|count| format!("Skipped {}", counted(count, "comment line")));
        describe(|odd| &odd.empty_rows, &|count| format!("Skipped {}", counted(count, "empty row")));
    }
}

impl Gathering {
    fn text() -> Self {
        Self::Text(Box::new(StringChunkedBuilder::new("".into(), 0)))
    }

    #[inline]
    fn push(&mut self, cell: Cell<'_>, decimal: Decimal) {
        match self {
            // Quoted, "1.10" and "1E5" may be codes, which only the whole column can show.
            Self::Numbers { .. } if cell.is_quoted() && numbers::has_other_spellings(cell.raw) => {
                *self = Self::Nothing
            }
            Self::Numbers { values, integers, gaps } => {
                match cell.number.or_else(|| numbers::plain(cell.raw, decimal)) {
                    Some(number) => {
                        values.push(number.value);
                        *integers &= number.is_integer;
                    }
                    None if numbers::is_missing(cell.raw) => {
                        values.push(f64::NAN);
                        *gaps = true;
                    }
                    None => *self = Self::Nothing,
                }
            }
            Self::Text(cells) if cell.raw.is_empty() => cells.append_null(),
            Self::Text(cells) => cells.append_value(cell.text()),
            Self::Nothing => {}
        }
    }
}

fn join(parts: Vec<Gathering>) -> Result<Series> {
    let all_integers = parts.iter().all(|part| matches!(part, Gathering::Numbers { integers: true, .. }));
    let present = |value: f64| (!value.is_nan()).then_some(value);
    let mut parts = parts.into_iter().filter_map(|part| match (part, all_integers) {
        (Gathering::Numbers { values, gaps: false, .. }, true) => Some(
            Int64Chunked::from_vec("".into(), values.into_iter().map(|value| value as i64).collect())
                .into_series(),
        ),
        (Gathering::Numbers { values, gaps: false, .. }, false) => {
            Some(Float64Chunked::from_vec("".into(), values).into_series())
        }
        (Gathering::Numbers { values, .. }, true) => Some(
            Int64Chunked::from_iter_options(
                "".into(),
                values.into_iter().map(|value| present(value).map(|value| value as i64)),
            )
            .into_series(),
        ),
        (Gathering::Numbers { values, .. }, false) => {
            Some(Float64Chunked::from_iter_options("".into(), values.into_iter().map(present)).into_series())
        }
        (Gathering::Text(cells), _) => Some(cells.finish().into_series()),
        (Gathering::Nothing, _) => None,
    });
    let mut whole = parts.next().ok_or_else(|| bad("it has a header and no rows"))?;
    for part in parts {
        whole.append_owned(part)?;
    }
    Ok(whole)
}
