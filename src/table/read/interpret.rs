//! Decides what a column of text means, from all its cells. Where the meaning cannot be written
//! back as it came, the text is kept for export.

use polars::prelude::{BooleanChunked, DataType, Float64Chunked, IntoSeries, Series, StringChunked};

use super::dates::{self, Dates};
use super::numbers::{self, Number};
use super::{Decimal, lists};
use crate::table::Column;
use crate::util::error::Result;
use crate::util::text::{counted, listed};

/// How a file writes its decimals.
#[derive(Clone, Copy)]
pub enum DecimalMark {
    Given(Decimal),
    /// Other columns show it. A column that shows otherwise goes its own way.
    Evident(Decimal),
    /// Nothing shows it, so a column that could be read both ways is reported.
    Assumed(Decimal),
}

impl DecimalMark {
    pub fn decimal(self) -> Decimal {
        let (Self::Given(decimal) | Self::Evident(decimal) | Self::Assumed(decimal)) = self;
        decimal
    }
}

/// A column from a format without types.
pub fn any_text(stored: Series, mark: DecimalMark, notes: &mut Vec<String>) -> Result<Column> {
    let cells = stored.str()?;
    if let Some(column) = as_numbers(&stored, mark, notes)? {
        return Ok(column);
    }
    let present: StringChunked =
        cells.iter().map(|cell| cell.filter(|cell| !numbers::is_missing(cell))).collect();
    let truth = |cell: &str| {
        ["false", "true"].iter().position(|word| cell.eq_ignore_ascii_case(word)).map(|place| place == 1)
    };
    if present.iter().flatten().all(|cell| truth(cell).is_some()) {
        let meaning: BooleanChunked = present.iter().map(|cell| cell.and_then(truth)).collect();
        return Column::interpreted(stored, meaning.into_series());
    }
    typed_text(stored, &present, notes)
}

/// A column that its file declares to be text. It may still hold dates or vectors.
pub fn typed_text(stored: Series, present: &StringChunked, notes: &mut Vec<String>) -> Result<Column> {
    let name = stored.name().clone();
    if present.null_count() < present.len() {
        if let Some(block) = lists::from_text(&name, present, notes)? {
            return Ok(Column::vectors(&name, block, None).with_original(stored));
        }
        match dates::read(present)? {
            Dates::Read(meaning) => return Column::interpreted(stored, meaning),
            Dates::Ambiguous => {
                notes.push(format!("{name} stays text: its dates could have the day or the month first."))
            }
            Dates::No => {}
        }
    }
    Column::interpreted(stored, present.clone().into_series())
}

fn as_numbers(stored: &Series, mark: DecimalMark, notes: &mut Vec<String>) -> Result<Option<Column>> {
    let (name, cells) = (stored.name(), stored.str()?);
    let filled = || cells.iter().flatten().filter(|cell| !numbers::is_missing_number(cell));
    // One stray word is allowed in the shortest tables, and one in twenty in the rest.
    let count = filled().count();
    let allowed_strays = (count / 20).max(usize::from(count >= 4));
    let words = || filled().filter(|cell| !numbers::looks_numeric(cell));
    if filled().any(numbers::is_code) {
        return Ok(None);
    }
    if let Some(word) = words().nth(allowed_strays) {
        if count >= 20 && words().nth(count / 3).is_none() {
            notes.push(format!("{name} stays text: it is mostly numbers, but has many values such as \"{word}\". Its kind can be changed."));
        }
        return Ok(None);
    }
    if count == 0 && cells.iter().flatten().any(|cell| !numbers::is_missing(cell)) {
        return Ok(None);
    }
    let evident = numbers::evident_decimal(filled());
    let decimal =
        if let DecimalMark::Given(given) = mark { given } else { evident.unwrap_or(mark.decimal()) };
    let parsed: Vec<Option<(Number, bool)>> =
        cells.iter().map(|cell| numbers::dressed(cell?, decimal)).collect();
    let is_stray = |(cell, parsed): (Option<&'_ str>, &Option<_>)| {
        parsed.is_none() && cell.is_some_and(|cell| !numbers::is_missing_number(cell))
    };
    let strays: Vec<usize> =
        (0..).zip(cells.iter().zip(&parsed)).filter(|entry| is_stray(entry.1)).map(|entry| entry.0).collect();
    if strays.len() > allowed_strays {
        notes.push(format!(
            "{name} stays text: values such as \"{}\" are not numbers with a decimal {decimal}.",
            cells.get(strays[0]).unwrap_or_default()
        ));
        return Ok(None);
    }

    if !strays.is_empty() {
        let examples = listed(
            strays
                .iter()
                .map(|&row| format!("\"{}\" in row {}", cells.get(row).unwrap_or_default(), row + 1)),
        );
        notes.push(format!(
            "{name} holds numbers, so {} counted as missing: {examples}.",
            counted(strays.len(), "other value")
        ));
    }
    let has_units = parsed.iter().flatten().any(|(_, has_unit)| *has_unit);
    if has_units {
        notes.push(format!("{name} was read as numbers, without its percent or currency signs."));
    }
    if let (DecimalMark::Assumed(_), None, Some(example)) = (
        mark,
        evident,
        filled().find(|cell| cell.contains(',') || (decimal == Decimal::Comma && cell.contains('.'))),
    ) {
        let value = numbers::dressed(example, decimal).map_or(f64::NAN, |(number, _)| number.value);
        notes.push(format!(
            "{name}: \"{example}\" was read as {value}. If that is wrong, set the decimal mark (--decimal)."
        ));
    } else if decimal != mark.decimal() {
        notes.push(format!("{name} was read with a decimal {decimal}."));
    }

    let floats: Float64Chunked = parsed.iter().map(|parsed| parsed.map(|(number, _)| number.value)).collect();
    let integers = count > 0 && parsed.iter().flatten().all(|(number, _)| number.is_integer);
    let meaning = floats.into_series().with_name(name.clone()).cast(if integers {
        &DataType::Int64
    } else {
        &DataType::Float64
    })?;
    let has_words = !strays.is_empty()
        || cells.iter().flatten().any(|cell| numbers::is_missing_number(cell) && !numbers::is_missing(cell));
    let mut spellings = std::collections::HashMap::new();
    let mut spelled =
        cells.iter().zip(&parsed).filter_map(|(cell, parsed)| Some((cell?, (*parsed)?.0.value.to_bits())));
    let would_merge = spelled.any(|(cell, value)| *spellings.entry(value).or_insert(cell) != cell);
    Ok(Some(if has_units || has_words || would_merge {
        Column::interpreted(stored.clone(), meaning)?
    } else {
        Column::new(meaning)?.with_original(stored.clone())
    }))
}
