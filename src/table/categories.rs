//! A column as a list of its different values, and each row's place in that list.

use polars::prelude::*;

use crate::util::error::Result;

#[derive(Clone, Debug, PartialEq)]
pub struct Categories {
    /// A file's are sorted, with numbers in numeric order, so that the order of the rows plays no part.
    pub names: Vec<String>,
    pub counts: Vec<u32>,
    /// An index into `names`, or `MISSING`.
    pub codes: Vec<u32>,
}

impl Categories {
    pub const MISSING: u32 = u32::MAX;

    pub fn name_of(&self, row: usize) -> Option<&str> {
        self.names.get(self.codes[row] as usize).map(String::as_str)
    }

    pub(super) fn of(values: &Series) -> Result<Self> {
        let text = values.cast(&DataType::String)?;
        let text = text.str()?;
        let mut counted: Vec<_> = count_values(text).into_iter().collect();
        counted.sort_by_cached_key(|&(name, _)| natural_key(name));
        let codes: PlHashMap<&str, u32> = counted.iter().map(|entry| entry.0).zip(0..).collect();
        Ok(Self {
            names: counted.iter().map(|entry| entry.0.to_owned()).collect(),
            counts: counted.iter().map(|entry| entry.1).collect(),
            codes: text.iter().map(|value| value.map_or(Self::MISSING, |value| codes[value])).collect(),
        })
    }
}

pub(super) fn count_values(text: &StringChunked) -> PlHashMap<&str, u32> {
    let mut counts = PlHashMap::default();
    text.iter().flatten().for_each(|value| *counts.entry(value).or_insert(0) += 1);
    counts
}

/// Puts "-1" before "2", and "cluster 2" before "cluster 10".
fn natural_key(name: &str) -> (String, i64, &str) {
    if let Ok(number) = name.parse::<f64>() {
        return (String::new(), (number * 1e6) as i64, name);
    }
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    (stem.to_lowercase(), name[stem.len()..].parse().unwrap_or(0), name)
}
