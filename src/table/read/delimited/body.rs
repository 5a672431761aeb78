//! Parses the data rows of delimited text, in chunks that run in parallel.
//!
//! A column of plain numbers, the usual case, is parsed while its rows are split. Any other column is collected as
//! text, so that `infer` can find its type from all of its cells. A column that looked like plain numbers in the
//! sample but is not gets a second pass. So no column's type depends on the sample, and no cell becomes null
//! without a note.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use polars::prelude::{
    Float64Chunked, Int64Chunked, IntoSeries, NewChunkedArray as _, Series, StringChunkedBuilder,
};
use rayon::prelude::*;

use super::dialect::{self, SampledRow};
use super::header::{HeaderLines, Repeat};
use super::records::{RawCell, RecordReader, line_number};
use crate::table::read::{Decimal, Separator, TEXT_CELL_BYTES, decode, file_error, numbers};
use crate::util::capacity;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::text::{counted, listed};

/// About how much text one parallel task parses.
const CHUNK_BYTES: usize = if cfg!(test) { 1 << 10 } else { 4 << 20 };

/// Split rows are appended to the columns this many at a time. In a wide table each column ends on a different
/// memory page, so appending row by row would touch a page for each cell.
const BATCH_ROWS: usize = 8;

/// The batch size for rows that hold only numbers.
const NUMBER_BATCH_ROWS: usize = 32;

/// Collects one column's cells within one chunk.
enum CellBuffer {
    Numbers {
        /// NaN stands for a missing value.
        values: Vec<f64>,
        all_integers: bool,
        has_missing: bool,
    },
    Text(Box<StringChunkedBuilder>),
    /// The column is not wanted in this pass, or it began as `Numbers` and then met another kind of cell.
    Skipped,
}

/// The rows that the user gets a note about, each as the byte at which it begins.
#[derive(Default)]
struct IrregularRows {
    /// Rows with too few cells, which were padded with missing values.
    short: Vec<usize>,
    /// Comment lines, which were skipped.
    comments: Vec<usize>,
    /// Rows in which quotes join lines that could each be a row.
    joined_lines: Vec<usize>,
    /// Rows whose cells are all empty, which were skipped.
    empty: Vec<usize>,
    /// Lines that repeat the header, which were skipped.
    headers: Vec<usize>,
}

/// The result of `DelimitedBody::parse`.
pub(super) struct ParsedBody {
    /// Each column as a series of numbers or of text.
    pub columns: Vec<Series>,
    /// The skipped rows of empty cells, by their index among all rows.
    pub empty_rows: Vec<u32>,
}

struct ParsedChunk {
    rows: usize,
    columns: Vec<CellBuffer>,
    irregular: IrregularRows,
    /// For each skipped row of empty cells, how many of the chunk's rows came before it.
    rows_before_empty: Vec<usize>,
}

/// The data rows of a delimited file, without its header and footer.
///
/// Columns of numbers keep this alive, so that an export can recover their cells as they were written.
pub struct DelimitedBody {
    file_text: Arc<String>,
    /// The byte of `file_text` at which the data rows end.
    end: usize,
    /// Byte ranges that each hold whole records.
    chunks: Vec<Range<usize>>,
    separator: Separator,
    decimal: Decimal,
    /// The number of columns.
    width: usize,
    header: HeaderLines,
    /// An upper bound on the number of rows, for checking memory. It includes comments and empty rows.
    max_rows: usize,
    /// How many rows the table keeps. The rows after them hold totals.
    pub(super) kept_rows: usize,
}

impl DelimitedBody {
    /// Divides the `bytes` of `file_text` that hold the data rows into chunks, without parsing them yet.
    pub(super) fn new(
        file_text: Arc<String>,
        bytes: Range<usize>,
        separator: Separator,
        decimal: Decimal,
        width: usize,
        header: HeaderLines,
    ) -> Self {
        let mut records = RecordReader::new(&file_text[..bytes.end], bytes.start, separator);
        let mut chunks = Vec::new();
        let mut max_rows = 0;
        while records.offset < bytes.end {
            let chunk_start = records.offset;
            max_rows += records.skip_to(chunk_start + CHUNK_BYTES);
            chunks.push(chunk_start..records.offset);
        }
        Self {
            file_text,
            end: bytes.end,
            chunks,
            separator,
            decimal,
            width,
            header,
            max_rows,
            kept_rows: max_rows,
        }
    }

    /// The file's text, up to the end of the data rows.
    fn text(&self) -> &str {
        &self.file_text[..self.end]
    }

    /// Splits the rows again, and returns the columns at `indices` as text, whatever they hold.
    pub fn text_columns(&self, indices: &[usize], monitor: &dyn Monitor) -> Result<Vec<Series>> {
        capacity::check_table(self.max_rows, indices.len(), TEXT_CELL_BYTES)?;
        let mut is_wanted = vec![false; self.width];
        for &index in indices {
            is_wanted[index] = true;
        }
        let mut chunks = self.parse_as_text(&is_wanted, &|_| monitor.progress(Stage::Export, 0.0))?;
        let take_column = |&index: &usize| {
            let take =
                |chunk: &mut ParsedChunk| std::mem::replace(&mut chunk.columns[index], CellBuffer::Skipped);
            Ok(concatenate(chunks.iter_mut().map(take).collect())?.head(Some(self.kept_rows)))
        };
        indices.iter().map(take_column).collect()
    }

    /// Splits all rows into columns. `sample` tells which columns are worth trying as numbers.
    pub(super) fn parse(
        &self,
        sample: &[SampledRow<'_>],
        notes: &mut Vec<String>,
        monitor: &dyn Monitor,
    ) -> Result<ParsedBody> {
        let progress_within = |span: Range<f32>| {
            move |fraction: f32| {
                monitor.progress(Stage::Load, span.start + fraction * (span.end - span.start))
            }
        };
        let is_number_or_missing =
            |cell: &str| numbers::parse_plain(cell, self.decimal).is_some() || numbers::is_missing(cell);
        let is_numeric_in_sample = |column: usize| {
            sample.iter().all(|row| {
                row.is_comment || row.cells.get(column).is_none_or(|cell| is_number_or_missing(cell))
            })
        };
        let expects_numbers: Vec<bool> = (0..self.width).map(is_numeric_in_sample).collect();
        let cell_bytes = |&is_number: &bool| if is_number { size_of::<f64>() } else { TEXT_CELL_BYTES };
        let row_bytes: usize = expects_numbers.iter().map(cell_bytes).sum();
        capacity::check_table(self.max_rows, self.width, row_bytes / self.width)?;
        let new_buffer = |column: usize, rows| {
            if expects_numbers[column] { CellBuffer::numbers(rows) } else { CellBuffer::text() }
        };
        let mut chunks = self.parse_chunks(&new_buffer, &progress_within(decode::PROGRESS_SHARE..0.8))?;

        // The second pass is for the columns that turned out not to be plain numbers.
        let needs_text: Vec<bool> = (0..self.width)
            .map(|column| chunks.iter().any(|chunk| matches!(chunk.columns[column], CellBuffer::Skipped)))
            .collect();
        if needs_text.contains(&true) {
            let text_chunks = self.parse_as_text(&needs_text, &progress_within(0.8..0.95))?;
            for (chunk, text_chunk) in chunks.iter_mut().zip(text_chunks) {
                for (column, buffer) in text_chunk.columns.into_iter().enumerate() {
                    if needs_text[column] {
                        chunk.columns[column] = buffer;
                    }
                }
            }
        }
        self.describe_irregular_rows(&chunks, notes);

        let mut rows = 0;
        let mut empty_rows = Vec::new();
        let mut buffers_by_column: Vec<Vec<CellBuffer>> = (0..self.width).map(|_| Vec::new()).collect();
        for chunk in chunks {
            for rows_before in chunk.rows_before_empty {
                empty_rows.push((rows + rows_before + empty_rows.len()) as u32);
            }
            rows += chunk.rows;
            for (buffers, buffer) in buffers_by_column.iter_mut().zip(chunk.columns) {
                buffers.push(buffer);
            }
        }
        let columns = buffers_by_column.into_par_iter().map(concatenate).collect::<Result<_>>()?;
        Ok(ParsedBody { columns, empty_rows })
    }

    /// Parses every chunk, collecting the wanted columns as text and skipping the others.
    fn parse_as_text(
        &self,
        is_wanted: &[bool],
        progress: &(dyn Fn(f32) -> Result<()> + Sync),
    ) -> Result<Vec<ParsedChunk>> {
        let new_buffer =
            |column: usize, _| if is_wanted[column] { CellBuffer::text() } else { CellBuffer::Skipped };
        self.parse_chunks(&new_buffer, progress)
    }

    /// Parses every chunk, in parallel. `new_buffer` takes a column's index and the expected number of rows.
    fn parse_chunks(
        &self,
        new_buffer: &(dyn Fn(usize, usize) -> CellBuffer + Sync),
        progress: &(dyn Fn(f32) -> Result<()> + Sync),
    ) -> Result<Vec<ParsedChunk>> {
        let started = AtomicUsize::new(0);
        let parse = |bytes: &Range<usize>| {
            progress(started.fetch_add(1, Ordering::Relaxed) as f32 / self.chunks.len() as f32)?;
            // A row needs a line end and, unless it is short, at least one byte for each cell.
            let line_ends = memchr::memchr_iter(b'\n', &self.text().as_bytes()[bytes.clone()]).count();
            let expected_rows = 1 + line_ends.min(bytes.len() / self.width);
            let buffers = (0..self.width).map(|column| new_buffer(column, expected_rows)).collect();
            self.parse_chunk(bytes.clone(), buffers)
        };
        // Collected in two steps, so that the error returned is the first in the file and not the first in time.
        let results: Vec<_> = self.chunks.par_iter().map(parse).collect();
        results.into_iter().collect()
    }

    fn parse_chunk(&self, bytes: Range<usize>, columns: Vec<CellBuffer>) -> Result<ParsedChunk> {
        let mut chunk = ParsedChunk {
            rows: 0,
            columns,
            irregular: IrregularRows::default(),
            rows_before_empty: Vec::new(),
        };
        let mut records =
            RecordReader::new(self.text(), bytes.start, self.separator).with_decimal(self.decimal);
        self.parse_number_rows(&mut records, bytes.end, &mut chunk);
        let mut cells = Vec::new();
        let mut batch = Vec::new();
        while records.offset < bytes.end {
            let start = records.offset;
            records.read_record(&mut cells);
            // Empty cells at the end of a row do not count.
            let used_cells = cells.iter().rposition(|cell| !cell.raw.is_empty()).map_or(0, |last| last + 1);
            // pandas writes a missing value that is alone on its line as "", and that line is a row.
            if used_cells == 0 && !(self.width == 1 && cells[0].is_quoted()) {
                // A blank line is worth a note only in a table of one column, where it could be a missing value.
                if cells.len() > 1 || self.width == 1 {
                    chunk.irregular.empty.push(start);
                    chunk.rows_before_empty.push(chunk.rows);
                }
                continue;
            }
            match self.header.repeat_in(&cells[..used_cells]) {
                Repeat::None => {}
                Repeat::Same => {
                    chunk.irregular.headers.push(start);
                    continue;
                }
                Repeat::Reordered => {
                    return Err(file_error(format!(
                        "line {} repeats the header in another order, so the rows below it have other columns",
                        line_number(self.text(), start)
                    )));
                }
            }
            // A line with a comment mark is data if it has as many cells as the table, unless that looks like
            // chance: it begins with "# ", and is padded with separators or is words split at their spaces.
            let line = &self.text()[start..];
            let is_prose =
                || self.separator == Separator::Spaces && !numbers::looks_numeric(cells[used_cells - 1].raw);
            if dialect::has_comment_mark(line)
                && (cells.len() != self.width || (line.starts_with("# ") && (used_cells == 1 || is_prose())))
            {
                chunk.irregular.comments.push(start);
                continue;
            }
            if used_cells > self.width {
                let line = line_number(self.text(), start);
                let separator = self.separator;
                return Err(file_error(format!(
                    "line {line} has {used_cells} cells, and the table has {}; quote cells that hold the separator ({separator}), or set --separator or --header-row",
                    counted(self.width, "column")
                )));
            }
            if cells.len() < self.width {
                chunk.irregular.short.push(start);
            }
            if self.may_hide_rows(&self.text()[start..records.offset]) {
                chunk.irregular.joined_lines.push(start);
            }
            cells.resize(self.width, RawCell::EMPTY);
            batch.extend_from_slice(&cells);
            chunk.rows += 1;
            if chunk.rows.is_multiple_of(BATCH_ROWS) {
                self.flush_batch(&mut batch, &mut chunk.columns);
            }
        }
        self.flush_batch(&mut batch, &mut chunk.columns);
        Ok(chunk)
    }

    /// The fast path for a table of nothing but unquoted numbers, which builds no `RawCell`s. Stops at byte `end`,
    /// or before the first row that holds anything else.
    fn parse_number_rows(&self, records: &mut RecordReader<'_>, end: usize, chunk: &mut ParsedChunk) {
        if !chunk.columns.iter().all(|column| matches!(column, CellBuffer::Numbers { .. })) {
            return;
        }
        let mut batch = vec![0.0; NUMBER_BATCH_ROWS * self.width];
        let mut are_integers = vec![true; self.width];
        let mut batch_rows = NUMBER_BATCH_ROWS;
        while batch_rows == NUMBER_BATCH_ROWS {
            let read_row = |row| {
                (records.offset < end && records.read_number_record(row, &mut are_integers)).then_some(())
            };
            batch_rows = batch.chunks_mut(self.width).map_while(read_row).count();
            for (index, column) in chunk.columns.iter_mut().enumerate() {
                if let CellBuffer::Numbers { values, all_integers, .. } = column {
                    values.extend((0..batch_rows).map(|row| batch[row * self.width + index]));
                    *all_integers = are_integers[index];
                }
            }
            chunk.rows += batch_rows;
        }
    }

    /// Moves the cells of `batch`, which are in row-major order, to their columns.
    fn flush_batch(&self, batch: &mut Vec<RawCell<'_>>, columns: &mut [CellBuffer]) {
        for (index, column) in columns.iter_mut().enumerate() {
            for row in batch.chunks_exact(self.width) {
                column.push(row[index], self.decimal);
            }
        }
        batch.clear();
    }

    /// Whether a record runs over several lines that would each pass as a row.
    fn may_hide_rows(&self, record: &str) -> bool {
        let record = record.trim_end_matches(['\n', '\r']);
        let separator = self.separator.byte();
        let is_row = |line: &str| memchr::memchr_iter(separator, line.as_bytes()).count() + 1 == self.width;
        self.width > 1 && record.contains('\n') && record.lines().all(is_row)
    }

    /// Adds one note for each kind of irregular row, with the first few line numbers.
    fn describe_irregular_rows(&self, chunks: &[ParsedChunk], notes: &mut Vec<String>) {
        let mut describe = |select: fn(&IrregularRows) -> &Vec<usize>, sentence: &dyn Fn(usize) -> String| {
            let starts: Vec<usize> =
                chunks.iter().flat_map(|chunk| select(&chunk.irregular)).copied().collect();
            if !starts.is_empty() {
                // Counting lines is slow, and `listed` shows only the first few, so the others get a dummy 0.
                let lines = starts
                    .iter()
                    .enumerate()
                    .map(|(index, &start)| if index < 10 { line_number(self.text(), start) } else { 0 });
                notes.push(format!("{} (line {}).", sentence(starts.len()), listed(lines)));
            }
        };
        describe(|rows| &rows.short, &|count| {
            format!("{} had too few cells; the rest count as missing", counted(count, "row"))
        });
        describe(|rows| &rows.joined_lines, &|count| {
            format!(
                "In {}, quotes join lines that could be rows of their own; check for a stray quote",
                counted(count, "row")
            )
        });
        describe(|rows| &rows.comments, &|count| format!("Skipped {}", counted(count, "comment line")));
        describe(|rows| &rows.headers, &|count| {
            format!("Skipped {}", counted(count, "repeated header line"))
        });
        describe(|rows| &rows.empty, &|count| format!("Skipped {}", counted(count, "empty row")));
    }
}

impl CellBuffer {
    fn numbers(capacity: usize) -> Self {
        Self::Numbers { values: Vec::with_capacity(capacity), all_integers: true, has_missing: false }
    }

    fn text() -> Self {
        Self::Text(Box::new(StringChunkedBuilder::new("".into(), 0)))
    }

    #[inline]
    fn push(&mut self, cell: RawCell<'_>, decimal: Decimal) {
        match self {
            // A quoted "1.10" or "1E5" may be a code. Only `infer` can tell, from the whole column.
            Self::Numbers { .. } if cell.is_quoted() && numbers::has_significant_spelling(cell.raw) => {
                *self = Self::Skipped
            }
            Self::Numbers { values, all_integers, has_missing } => {
                match cell.number.or_else(|| numbers::parse_plain(cell.raw, decimal)) {
                    Some(number) => {
                        values.push(number.value);
                        *all_integers &= number.is_integer;
                    }
                    None if numbers::is_missing(cell.raw) => {
                        values.push(f64::NAN);
                        *has_missing = true;
                    }
                    None => *self = Self::Skipped,
                }
            }
            Self::Text(cells) if cell.raw.is_empty() => cells.append_null(),
            Self::Text(cells) => cells.append_value(cell.text()),
            Self::Skipped => {}
        }
    }

    /// The cells as a series, or `None` if the column was skipped. Numbers become `Int64` if `as_integers` is set.
    fn into_series(self, as_integers: bool) -> Option<Series> {
        let (values, has_missing) = match self {
            Self::Numbers { values, has_missing, .. } => (values, has_missing),
            Self::Text(cells) => return Some(cells.finish().into_series()),
            Self::Skipped => return None,
        };
        let nan_to_null = |value: f64| (!value.is_nan()).then_some(value);
        Some(if as_integers && has_missing {
            let integers = values.into_iter().map(|value| nan_to_null(value).map(|value| value as i64));
            Int64Chunked::from_iter_options("".into(), integers).into_series()
        } else if as_integers {
            let integers = values.into_iter().map(|value| value as i64).collect();
            Int64Chunked::from_vec("".into(), integers).into_series()
        } else if has_missing {
            Float64Chunked::from_iter_options("".into(), values.into_iter().map(nan_to_null)).into_series()
        } else {
            Float64Chunked::from_vec("".into(), values).into_series()
        })
    }
}

/// Joins one column's buffers, one from each chunk, into a series.
fn concatenate(buffers: Vec<CellBuffer>) -> Result<Series> {
    let as_integers =
        buffers.iter().all(|buffer| matches!(buffer, CellBuffer::Numbers { all_integers: true, .. }));
    let mut parts = buffers.into_iter().filter_map(|buffer| buffer.into_series(as_integers));
    let mut series = parts.next().ok_or_else(|| file_error("it has a header and no rows"))?;
    for part in parts {
        series.append_owned(part)?;
    }
    Ok(series)
}
