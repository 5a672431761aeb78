//! Dictionary encoding of a column: its distinct values, and for each row an index into them.

use polars::prelude::*;

use crate::util::error::Result;

/// A categorical column, laid out like a pandas `Categorical`.
#[derive(Clone, Debug, PartialEq)]
pub struct Categories {
    /// The distinct values. For a column from a file they are in natural sort order, so that the codes do not
    /// depend on the order of the rows.
    pub names: Vec<String>,
    /// The number of rows with each of `names`.
    pub counts: Vec<u32>,
    /// For each row, an index into `names`, or `MISSING`.
    pub codes: Vec<u32>,
}

impl Categories {
    /// The code of a row that has no value.
    pub const MISSING: u32 = u32::MAX;

    /// The value of `row`, or `None` if it is missing.
    pub fn name_of(&self, row: usize) -> Option<&str> {
        self.names.get(self.codes[row] as usize).map(String::as_str)
    }

    /// The number of rows that have a value.
    pub fn present_count(&self) -> usize {
        self.counts.iter().sum::<u32>() as usize
    }

    /// The code of `row` as a number, or NaN if it is missing.
    pub fn code_as_number(&self, row: usize) -> f64 {
        if self.codes[row] == Self::MISSING { f64::NAN } else { self.codes[row].into() }
    }

    /// Joins the values that have the same `key`, under the commonest of their names.
    pub(super) fn merged_by(&self, key: impl Fn(&str) -> String) -> Self {
        let keys: Vec<String> = self.names.iter().map(|name| key(name)).collect();
        let commonest_like = |code: usize| {
            let alike = (0..keys.len()).rev().filter(|&other| keys[other] == keys[code]);
            alike.max_by_key(|&other| self.counts[other]).unwrap_or(code)
        };
        let kept: Vec<usize> = (0..keys.len()).filter(|&code| commonest_like(code) == code).collect();
        let new_codes: Vec<u32> = (0..keys.len())
            .map(|code| kept.partition_point(|&other| other < commonest_like(code)) as u32)
            .collect();
        let mut counts = vec![0; kept.len()];
        for (&code, count) in new_codes.iter().zip(&self.counts) {
            counts[code as usize] += count;
        }
        let new_code = |&code: &u32| new_codes.get(code as usize).copied().unwrap_or(Self::MISSING);
        Self {
            names: kept.iter().map(|&code| self.names[code].clone()).collect(),
            counts,
            codes: self.codes.iter().map(new_code).collect(),
        }
    }

    pub(super) fn from_series(values: &Series) -> Result<Self> {
        let text = values.cast(&DataType::String)?;
        let text = text.str()?;
        let mut counted: Vec<_> = count_values(text).into_iter().collect();
        counted.sort_by_cached_key(|&(name, _)| natural_key(name));
        let codes: PlHashMap<&str, u32> = counted.iter().map(|&(name, _)| name).zip(0..).collect();
        Ok(Self {
            names: counted.iter().map(|&(name, _)| name.to_owned()).collect(),
            counts: counted.iter().map(|&(_, count)| count).collect(),
            codes: text.iter().map(|value| value.map_or(Self::MISSING, |value| codes[value])).collect(),
        })
    }
}

/// How often each non-null value occurs.
pub(super) fn count_values(text: &StringChunked) -> PlHashMap<&str, u32> {
    let mut counts = PlHashMap::default();
    for value in text.iter().flatten() {
        *counts.entry(value).or_insert(0) += 1;
    }
    counts
}

/// A sort key that puts "-1" before "2", and "cluster 2" before "cluster 10".
fn natural_key(name: &str) -> (String, i64, &str) {
    if let Ok(number) = name.parse::<f64>() {
        return (String::new(), (number * 1e6) as i64, name);
    }
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    (stem.to_lowercase(), name[stem.len()..].parse().unwrap_or(0), name)
}
