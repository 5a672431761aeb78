//! Splits delimited text into records and cells.
//!
//! polars' and the csv crate's readers were weighed first. Neither splits on runs of spaces or
//! allows padding around quotes, and a stray quote makes both swallow the lines after it. Here a
//! quote counts only if it opens a cell and its partner ends that cell.

use std::borrow::Cow;

use super::numbers::{self, Number};
use super::{Decimal, Separator};

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    /// Without padding and outer quotes.
    pub raw: &'a str,
    /// In a quoted cell, the byte that comes before a quote that is part of the text.
    escape: Option<u8>,
    /// Set if the cell was found to be a simple number while it was split.
    pub number: Option<Number>,
}

impl<'a> Cell<'a> {
    pub const EMPTY: Self = Self { raw: "", escape: None, number: None };

    pub fn is_quoted(self) -> bool {
        self.escape.is_some()
    }

    pub fn text(self) -> Cow<'a, str> {
        match self.escape.filter(|_| self.raw.contains('"')) {
            Some(escape) => self.raw.replace(&format!("{}\"", char::from(escape)), "\"").into(),
            None => self.raw.into(),
        }
    }
}

#[derive(Clone)]
pub struct Records<'a> {
    text: &'a str,
    /// The byte at which the next record begins.
    pub at: usize,
    separator: u8,
    decimal_mark: u8,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, at: usize, separator: Separator) -> Self {
        Self { text, at, separator: separator.byte(), decimal_mark: b'.' }
    }

    /// Makes `Cell::number` follow this decimal mark.
    pub fn with_decimal(self, decimal: Decimal) -> Self {
        // Where the comma separates, only quoted cells have decimals. No text has the byte 0xff.
        Self { decimal_mark: if decimal.byte() == self.separator { 0xff } else { decimal.byte() }, ..self }
    }

    /// Replaces `cells` by the next record's. False at the end of the text.
    pub fn next(&mut self, cells: &mut Vec<Cell<'a>>) -> bool {
        cells.clear();
        let bytes = self.text.as_bytes();
        if self.at >= bytes.len() {
            return false;
        }
        let mut at = self.at;
        loop {
            // Most cells of most files are bare numbers, and are read in the same pass that finds their end.
            if let Some((number, length)) = numbers::leading(&bytes[at..], self.decimal_mark)
                && bytes.get(at + length) == Some(&self.separator)
                && self.separator != b' '
            {
                cells.push(Cell { raw: &self.text[at..at + length], escape: None, number: Some(number) });
                at += length + 1;
                continue;
            }
            let start = self.skip_padding(at);
            if let Some((closing, end, escape)) = self.quoted_cell(start) {
                cells.push(Cell { raw: &self.text[start + 1..closing], escape: Some(escape), number: None });
                at = end;
            } else {
                at = start
                    + bytes[start..]
                        .iter()
                        .position(|&byte| self.ends_cell(byte))
                        .unwrap_or(bytes.len() - start);
                let mut end = at;
                while end > start && self.is_padding(bytes[end - 1]) {
                    end -= 1;
                }
                cells.push(Cell { raw: &self.text[start..end], escape: None, number: None });
            }
            if self.separator == b' ' {
                at = self.skip_padding(at);
            }
            match bytes.get(at) {
                None | Some(b'\n' | b'\r') => break,
                Some(_) => at += usize::from(self.separator != b' '),
            }
        }
        self.at = after_line_end(bytes, at);
        true
    }

    /// Takes the next record if it is just `out.len()` bare numbers, and clears the flag of each
    /// column where one is not an integer. Otherwise stays where it is, and may have written to both.
    pub fn next_numbers(&mut self, out: &mut [f64], integers: &mut [bool]) -> bool {
        let (bytes, mut at, last) = (self.text.as_bytes(), self.at, out.len() - 1);
        for (column, (out, is_integer)) in out.iter_mut().zip(integers).enumerate() {
            let Some((number, length)) = numbers::leading(&bytes[at..], self.decimal_mark) else {
                return false;
            };
            at += length;
            match bytes.get(at) {
                Some(&byte) if column < last && byte == self.separator => at += 1,
                None | Some(b'\n' | b'\r') if column == last => {}
                _ => return false,
            }
            (*out, *is_integer) = (number.value, *is_integer & number.is_integer);
        }
        self.at = after_line_end(bytes, at);
        true
    }

    /// Moves to the first record that begins at `target` or later. Only lines with quotes are split.
    /// Returns how many it passed, other than blank ones.
    pub fn skip_to(&mut self, target: usize) -> usize {
        let (bytes, mut cells, mut passed) = (self.text.as_bytes(), Vec::new(), 0);
        while self.at < target.min(bytes.len()) {
            passed += usize::from(!matches!(bytes[self.at], b'\n' | b'\r'));
            match memchr::memchr3(b'\n', b'\r', b'"', &bytes[self.at..]).map(|offset| self.at + offset) {
                Some(found) if bytes[found] == b'"' => drop(self.next(&mut cells)),
                found => self.at = after_line_end(bytes, found.unwrap_or(bytes.len())),
            }
        }
        passed
    }

    /// The closing quote's place, the cell's end and its escape, if a well-formed quoted cell
    /// begins at `start`. Most writers double a quote inside a cell; R puts a backslash before it.
    #[inline]
    fn quoted_cell(&self, start: usize) -> Option<(usize, usize, u8)> {
        let bytes = self.text.as_bytes();
        if bytes.get(start) != Some(&b'"') {
            return None;
        }
        [b'"', b'\\'].into_iter().find_map(|escape| {
            let mut at = start + 1;
            loop {
                at += memchr::memchr2(b'"', escape, &bytes[at..])?;
                match (bytes[at], bytes.get(at + 1)) {
                    (byte, Some(b'"')) if byte == escape => at += 2,
                    (b'"', _) => break,
                    _ => at += 1,
                }
            }
            let end = if self.separator == b' ' { at + 1 } else { self.skip_padding(at + 1) };
            // Text has line breaks or tabs now and then, but with both it is rows between stray quotes.
            let inside = &bytes[start..at];
            let holds_rows = self.separator == b'\t'
                && inside.contains(&b'\n')
                && memchr::memchr_iter(b'\t', inside).nth(1).is_some();
            (bytes.get(end).is_none_or(|&byte| self.ends_cell(byte)) && !holds_rows)
                .then_some((at, end, escape))
        })
    }

    #[inline]
    fn ends_cell(&self, byte: u8) -> bool {
        byte == self.separator || byte == b'\n' || byte == b'\r' || (byte == b'\t' && self.separator == b' ')
    }

    #[inline]
    fn is_padding(&self, byte: u8) -> bool {
        byte == b' ' || (byte == b'\t' && self.separator != b'\t')
    }

    #[inline]
    fn skip_padding(&self, at: usize) -> usize {
        at + self.text.as_bytes()[at..].iter().take_while(|&&byte| self.is_padding(byte)).count()
    }
}

fn after_line_end(bytes: &[u8], at: usize) -> usize {
    (at + if bytes[at..].starts_with(b"\r\n") { 2 } else { 1 }).min(bytes.len())
}

/// The number, from 1, of the line that holds byte `at`.
pub fn line_number(text: &str, at: usize) -> usize {
    let before = &text.as_bytes()[..at];
    1 + memchr::memchr2_iter(b'\n', b'\r', before).filter(|&end| !before[end..].starts_with(b"\r\n")).count()
}

/// The byte at which line `number` begins, if the text has so many.
pub fn line_start(text: &str, number: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&end| !bytes[end..].starts_with(b"\r\n"));
    std::iter::once(0).chain(ends.map(|end| end + 1)).nth(number - 1).filter(|&start| start < bytes.len())
}
