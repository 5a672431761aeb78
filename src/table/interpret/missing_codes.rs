//! Values that stand for "missing", such as -999 or 99: those that the user declares, and those that are guessed.

use std::collections::HashMap;

use polars::prelude::{BooleanChunked, DataType, Series};
use rayon::prelude::*;

use crate::table::column::ColumnData;
use crate::table::read::infer::{self, DecimalMark};
use crate::table::read::{Decimal, ReadOptions, parse_all_numbers};
use crate::table::{Column, ColumnKind, dropping, roles};
use crate::util::error::Result;
use crate::util::text::{counted, listed};

/// A far value is taken for a code if a column has it this many times.
const MIN_REPEATS: usize = 3;
/// How many codes a column may have at each end, as with 97, 98 and 99.
const MAX_CODES: usize = 4;
/// A value that does not look like a code must lie this many times the range of the other values beyond them.
const VERY_FAR: f64 = 20.0;

/// Makes each of the `declared` values missing wherever it occurs, as a word or as a number.
pub(super) fn apply_declared(
    columns: &mut [Column],
    declared: &[&str],
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<()> {
    if declared.is_empty() {
        return Ok(());
    }
    let mut numbers = parse_all_numbers(&declared.iter().map(|&value| value.to_owned()).collect::<Vec<_>>());
    for (number, value) in numbers.iter_mut().zip(declared) {
        if !crate::table::read::looks_numeric(value) {
            *number = f64::NAN;
        }
    }
    numbers.retain(|number| number.is_finite());
    let is_declared = |cell: &str| declared.iter().any(|value| value.eq_ignore_ascii_case(cell.trim()));
    let mut cleaned_matrix = None;
    for index in 0..columns.len() {
        let column = &columns[index];
        let mut cleaned = match &column.data {
            ColumnData::BareMatrixColumn(block, component) => {
                let value = |row, column| {
                    let value = block.get(row, column);
                    if numbers.iter().any(|&code| is_code(value, code)) { f64::NAN } else { value }
                };
                let matrix = match &cleaned_matrix {
                    Some(matrix) => matrix,
                    None => cleaned_matrix.insert(Column::from_bare_matrix(&block.rearranged(
                        block.rows(),
                        block.width(),
                        value,
                    )?)),
                };
                Column { missing_codes: numbers.clone(), ..matrix[*component].clone() }
            }
            ColumnData::Series { stored, .. } if stored.dtype().is_string() || column.holds_text() => {
                let text = stored.cast(&DataType::String)?;
                let is_missing: BooleanChunked =
                    text.str()?.iter().map(|cell| Some(cell.is_some_and(is_declared))).collect();
                if !is_missing.any() {
                    columns[index] = without_codes(column, &numbers)?;
                    continue;
                }
                // Without the declared words, the column may turn out to hold numbers.
                let mark =
                    options.decimal.map_or(DecimalMark::Assumed(Decimal::Point), DecimalMark::Specified);
                let mut new_notes = Vec::new();
                let inferred = infer::column(with_nulls(stored, &is_missing)?, mark, &mut new_notes)?;
                notes.retain(|note| {
                    dropping::subject_of(note, columns).is_none_or(|subject| subject.name != column.name)
                });
                notes.append(&mut new_notes);
                let ColumnData::Series { parsed, .. } = inferred.data else { continue };
                without_codes(&Column::with_parsed_values(stored.clone(), parsed)?, &numbers)?
            }
            _ => without_codes(column, &numbers)?,
        };
        cleaned.name = column.name.clone();
        cleaned.original = column.original.clone();
        columns[index] = cleaned;
    }
    notes.push(format!("These values count as missing, as declared: {}.", listed(declared)));
    Ok(())
}

/// Makes a value missing if it is repeated, and far outside the other values of its column. The columns named in
/// `exempt` stay as they are.
pub(super) fn apply_guessed(
    columns: &mut [Column],
    rows: usize,
    exempt: &[&str],
    notes: &mut Vec<String>,
) -> Result<()> {
    let far_values = columns.par_iter().map(far_values).collect::<Result<Vec<_>>>()?;
    // For each value, its count in the whole table and its highest count in one column.
    let mut repeats: HashMap<u64, (usize, usize)> = HashMap::new();
    for &(value, count) in far_values.iter().flatten() {
        let (total, highest) = repeats.entry(value.to_bits()).or_default();
        *total += count;
        *highest = count.max(*highest);
    }
    // The less likely a value is to be a real count, the more its repeats in other columns say.
    let is_repeated = |&&(value, count): &&(f64, usize)| {
        let (total, highest) = repeats[&value.to_bits()];
        match value {
            9.0 => count >= MIN_REPEATS.max(rows / 100),
            _ if !looks_like_code(value) => count >= MIN_REPEATS,
            0.0..900.0 => highest >= MIN_REPEATS,
            _ => total >= MIN_REPEATS,
        }
    };
    let mut findings = Vec::new();
    for (column, far_values) in columns.iter_mut().zip(&far_values) {
        let (codes, counts): (Vec<f64>, Vec<usize>) = far_values.iter().filter(is_repeated).copied().unzip();
        if !codes.is_empty() && !exempt.contains(&column.name.as_str()) {
            let spelt: Vec<String> = codes.iter().map(|&code| column.format_number(code)).collect();
            findings.push(format!(
                "{} in {} ({})",
                spelt.join(" and "),
                column.name,
                counted(counts.iter().sum(), "row")
            ));
            *column = without_codes(column, &codes)?;
        }
    }
    if !findings.is_empty() {
        notes.push(format!(
            "Taken for missing, being repeated and far from the other values: {}. --missing-values none keeps them.",
            listed(findings)
        ));
    }
    Ok(())
}

/// Whether a value is `code`, or is what an f32 has made of it.
pub fn is_code(value: f64, code: f64) -> bool {
    value == code || value == f64::from(code as f32)
}

/// The column with each of `codes` missing. A column that holds no plain numbers is returned as it is.
fn without_codes(column: &Column, codes: &[f64]) -> Result<Column> {
    let (ColumnKind::Number, ColumnData::Series { stored, parsed }) = (column.kind, &column.data) else {
        return Ok(column.clone());
    };
    let is_missing = |&value: &f64| Some(codes.iter().any(|&code| is_code(value, code)));
    let parsed = with_nulls(parsed, &column.numbers(None)?.iter().map(is_missing).collect())?;
    Ok(Column {
        name: column.name.clone(),
        original: column.original.clone(),
        missing_codes: [&column.missing_codes, codes].concat(),
        ..Column::with_parsed_values(stored.clone(), parsed)?
    })
}

fn with_nulls(series: &Series, is_null: &BooleanChunked) -> Result<Series> {
    Ok(series.zip_with(&!is_null, &Series::full_null("".into(), series.len(), series.dtype()))?)
}

/// Whether a value is written as codes usually are: 9, 99, 998, -999, 99.9, 888 or -9.
fn looks_like_code(value: f64) -> bool {
    let text = (value as f32).abs().to_string().replace('.', "");
    match text.as_bytes() {
        [b'9'] => true,
        [b'7' | b'8'] => value < 0.0,
        [nines @ .., b'5'..=b'9'] if !nines.is_empty() && nines.iter().all(|&digit| digit == b'9') => {
            value.abs() > 90.0 || value < 0.0
        }
        [first @ b'6'..=b'8', rest @ ..] => {
            value.fract() == 0.0 && !rest.is_empty() && rest.iter().all(|digit| digit == first)
        }
        _ => false,
    }
}

/// The values at either end of a column that are far enough from the rest to be codes, each with its count.
fn far_values(column: &Column) -> Result<Vec<(f64, usize)>> {
    let extent = column.summary.extent;
    let bars = &column.summary.histogram;
    let is_plain = column.kind == ColumnKind::Number && !column.is_in_bare_matrix() && extent.range() > 0.0;
    // Most columns are ruled out by their summary: a very far value leaves the middle of the histogram empty.
    let may_be_very_far = || bars[1..bars.len() - 1].iter().all(|&count| count == 0);
    if !is_plain
        || !(looks_like_code(extent.min) || looks_like_code(extent.max) || may_be_very_far())
        || roles::is_named_as_id_or_label(column)
    {
        return Ok(Vec::new());
    }
    let mut values = column.numbers(None)?;
    values.retain(|value| value.is_finite());
    values.sort_unstable_by(f64::total_cmp);
    let counts: Vec<(f64, usize)> = values.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect();

    // The suspects are the values at each end that look like codes, or else the one most extreme value.
    let suspects = |end: &mut dyn Iterator<Item = &(f64, usize)>, is_code: &dyn Fn(f64) -> bool| {
        end.take(MAX_CODES).take_while(|(value, _)| is_code(*value)).count()
    };
    let low = suspects(&mut counts.iter(), &|value| value < 0.0 && looks_like_code(value));
    let high = suspects(&mut counts.iter().rev(), &|value| value > 0.0 && looks_like_code(value));
    let has_many_values = counts.len() >= 10 + 2 * MAX_CODES;
    let [low, high] = [low, high].map(|count| count.max(usize::from(has_many_values)));
    let Some([(rest_min, _), .., (rest_max, _)]) = counts.get(low..counts.len().saturating_sub(high)) else {
        return Ok(Vec::new());
    };
    let is_far = |&&(value, _): &&(f64, usize)| {
        let gap = (rest_min - value).max(value - rest_max) / (rest_max - rest_min);
        // Among amounts that are never negative, -9 is a code however large they are.
        if looks_like_code(value) { gap >= 1.0 || (value < 0.0 && *rest_min >= 0.0) } else { gap >= VERY_FAR }
    };
    Ok(counts[..low].iter().chain(&counts[counts.len() - high..]).filter(is_far).copied().collect())
}
