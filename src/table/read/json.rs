//! JSON Lines, or one JSON array of objects.
//!
//! Each key's values are gathered as text and judged like a delimited file's, so a 25-digit id or a
//! stray word is treated the same in both. polars' reader would round the one and fail on the other.

use std::collections::HashMap;

use polars::prelude::{IntoSeries, Series, StringChunkedBuilder};
use rayon::prelude::*;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::dialect::has_comment_mark;
use super::interpret::{self, DecimalMark};
use super::{Contents, Decimal, TEXT_CELL_BYTES, bad, decode};
use crate::util::capacity::Budget;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};

/// The JSON in `text`, without comment lines or a code fence around it, if that is what it holds.
pub fn within(text: &str) -> Option<&str> {
    let is_padding = |line: &&str| line.trim().is_empty() || has_comment_mark(line);
    let above: usize = text.split_inclusive('\n').take_while(is_padding).map(str::len).sum();
    let json = text[above..].trim().trim_end_matches('`');
    let first_key = json.strip_prefix('[').unwrap_or(json).trim_start().strip_prefix('{')?;
    first_key.trim_start().starts_with(['"', '}']).then_some(json)
}

/// An object's entries in their order, with the values left unparsed.
struct Record<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Record<'a> {
    fn deserialize<D: Deserializer<'a>>(from: D) -> std::result::Result<Self, D::Error> {
        from.deserialize_map(Record(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Record<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("an object for each row")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut entries: A) -> std::result::Result<Self, A::Error> {
        while let Some(entry) = entries.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

#[derive(Default)]
struct Columns {
    rows: usize,
    budget: Budget,
    places: HashMap<String, usize>,
    /// Each column's cells, and how many it has.
    cells: Vec<(StringChunkedBuilder, usize)>,
}

impl Columns {
    /// Nested objects become columns named "outer.inner".
    fn add(&mut self, prefix: &str, record: Record<'_>) -> Result<()> {
        for (key, value) in record.0 {
            let (name, json) = (if prefix.is_empty() { key } else { format!("{prefix}.{key}") }, value.get());
            if json.starts_with('{') && prefix.matches('.').count() < 4 {
                self.add(&name, serde_json::from_str(json).map_err(bad)?)?;
                continue;
            }
            let place = *self.places.entry(name.clone()).or_insert(self.cells.len());
            if place == self.cells.len() {
                self.budget.check_table(self.rows, place + 1, TEXT_CELL_BYTES)?;
                self.cells.push((StringChunkedBuilder::new(name.as_str().into(), 0), 0));
            }
            let (cells, count) = &mut self.cells[place];
            if *count > self.rows {
                return Err(bad(format!("row {} has the key \"{name}\" twice", self.rows + 1)));
            }
            (*count..self.rows).for_each(|_| cells.append_null());
            *count = self.rows + 1;
            match json {
                "null" => cells.append_null(),
                _ if json.starts_with('"') => {
                    cells.append_value(serde_json::from_str::<String>(json).map_err(bad)?)
                }
                _ => cells.append_value(json),
            }
        }
        Ok(())
    }

    fn finish(self) -> Vec<Series> {
        let finish = |(mut cells, count): (StringChunkedBuilder, usize)| {
            (count..self.rows).for_each(|_| cells.append_null());
            cells.finish().into_series()
        };
        self.cells.into_iter().map(finish).collect()
    }
}

pub fn read(text: &str, monitor: &dyn Monitor) -> Result<Contents> {
    let text = &*quote_non_finite(text);
    let mut columns = Columns::default();
    let mut add_row = |record, done: f32| {
        columns.add("", record)?;
        columns.rows += 1;
        if columns.rows % 1024 == 0 {
            columns.budget.check_table(columns.rows, columns.cells.len(), TEXT_CELL_BYTES)?;
            monitor.progress(Stage::Load, decode::SHARE + 0.6 * done)
        } else {
            Ok(())
        }
    };
    if text.trim_start().starts_with('[') {
        let records: Vec<Record<'_>> = serde_json::from_str(text).map_err(bad)?;
        let count = records.len() as f32;
        records.into_iter().enumerate().try_for_each(|(row, record)| add_row(record, row as f32 / count))?;
    } else {
        let mut records = serde_json::Deserializer::from_str(text).into_iter();
        while let Some(record) = records.next() {
            add_row(record.map_err(bad)?, records.byte_offset() as f32 / text.len() as f32)?;
        }
    }
    let rows = columns.rows;
    if rows == 1 && columns.places.len() > 1 {
        return Err(bad(
            "it is one JSON object, and a table needs one for each row; in pandas, save it with orient=\"records\"",
        ));
    }
    let interpret = |series| {
        let mut notes = Vec::new();
        Ok((interpret::any_text(series, DecimalMark::Assumed(Decimal::Point), &mut notes)?, notes))
    };
    let (columns, notes): (Vec<_>, Vec<_>) =
        columns.finish().into_par_iter().map(interpret).collect::<Result<Vec<_>>>()?.into_iter().unzip();
    Ok(Contents { rows, columns, notes: notes.concat(), ..Contents::default() })
}

/// Python writes NaN and Infinity bare, which JSON does not allow.
fn quote_non_finite(text: &str) -> std::borrow::Cow<'_, str> {
    if !text.contains("NaN") && !text.contains("Infinity") {
        return text.into();
    }
    let (mut mended, mut rest, mut in_string) = (String::with_capacity(text.len()), text, false);
    while let Some(letter) = rest.chars().next() {
        let word =
            ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| !in_string && rest.starts_with(word));
        let length = match (word, letter) {
            (Some(word), _) => word.len(),
            (None, '\\') => rest.chars().take(2).map(char::len_utf8).sum(),
            (None, _) => letter.len_utf8(),
        };
        in_string ^= letter == '"';
        let quote = if word.is_some() { "\"" } else { "" };
        mended.extend([quote, &rest[..length], quote]);
        rest = &rest[length..];
    }
    mended.into()
}
