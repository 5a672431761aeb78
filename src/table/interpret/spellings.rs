//! Joins the spellings of one category, such as "North", "north" and "North.", under the commonest of them.
//!
//! Letter case is kept where it may carry meaning, as in the genotypes `AA` and `Aa`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use polars::prelude::{DataType, IntoSeries, StringChunked};
use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;

use crate::table::categories::count_values;
use crate::table::column::ColumnData;
use crate::table::{Column, ColumnKind};
use crate::util::error::Result;
use crate::util::text::listed;

/// In a value with fewer letters than this, letter case may tell two codes apart.
const MIN_WORD_LETTERS: usize = 3;

/// A value in Unicode's form NFKC, with single spaces, and without a full stop or comma after its last word.
pub(super) fn tidied(value: &str) -> String {
    let normalised: String = value.nfkc().collect();
    let mut tidied = Vec::from_iter(normalised.split_whitespace()).join(" ");
    if tidied.strip_suffix(['.', ',']).is_some_and(|word| word.ends_with(char::is_alphabetic)) {
        tidied.pop();
    }
    tidied
}

/// Whether a capital follows a small letter, as in `AaBb`.
fn has_inner_capital(value: &str) -> bool {
    value.chars().zip(value.chars().skip(1)).any(|(first, next)| first.is_lowercase() && next.is_uppercase())
}

/// Whether a value is pairs of one letter, of which some have both cases, as `Aa` and `Aabb` are.
pub(super) fn is_mixed_genotype(value: &str) -> bool {
    let (pairs, rest) = value.as_bytes().as_chunks::<2>();
    rest.is_empty()
        && pairs.iter().all(|[a, b]| a.eq_ignore_ascii_case(b))
        && pairs.iter().any(|[a, b]| a != b)
}

/// What the spellings of one value have in common.
fn spelling_key(value: &str) -> String {
    let value = tidied(value);
    let is_word = value.chars().filter(|letter| letter.is_alphabetic()).count() >= MIN_WORD_LETTERS;
    if is_word && !has_inner_capital(&value) { value.to_lowercase() } else { value }
}

/// Finds which of a fitted list of categories a new row's value is a spelling of.
pub struct SpellingIndex(HashMap<String, Option<u32>>);

impl SpellingIndex {
    pub fn new(categories: &[String]) -> Self {
        let mut indices = HashMap::new();
        for (category, index) in categories.iter().zip(0..) {
            indices.entry(spelling_key(category)).and_modify(|found| *found = None).or_insert(Some(index));
        }
        Self(indices)
    }

    /// `None` if `value` is a spelling of no category, or of several.
    pub fn find(&self, value: &str) -> Option<u32> {
        *self.0.get(&spelling_key(value))?
    }
}

pub(super) fn join(columns: &mut [Column], notes: &mut Vec<String>) -> Result<()> {
    let notes_by_column = columns.par_iter_mut().map(join_in).collect::<Result<Vec<_>>>()?;
    notes.extend(notes_by_column.concat());
    Ok(())
}

/// Returns the notes about the column. One that its file types as categorical gets a note, and stays as it is.
fn join_in(column: &mut Column) -> Result<Vec<String>> {
    let ColumnData::Series { stored, parsed } = &column.data else { return Ok(Vec::new()) };
    if column.kind != ColumnKind::Category || column.summary.holds_pictures {
        return Ok(Vec::new());
    }
    let text = parsed.cast(&DataType::String)?;
    let cells = text.str()?;
    let mut counts = Vec::from_iter(count_values(cells));
    counts.sort_unstable_by_key(|&(value, count)| (Reverse(count), value));
    let values = Vec::from_iter(counts.into_iter().map(|(value, _)| value));

    let alike = groups_by(&values, |value| tidied(value).to_lowercase());
    if alike.is_empty() {
        return Ok(Vec::new());
    }
    let has_case_with_meaning =
        alike.iter().flatten().any(|value| has_inner_capital(value) || is_mixed_genotype(value));
    let joined = if parsed.dtype().is_string() {
        groups_by(&values, if has_case_with_meaning { tidied } else { spelling_key })
    } else {
        Vec::new()
    };
    let replacements: BTreeMap<&str, &str> =
        joined.iter().flat_map(|group| group[1..].iter().map(|&other| (other, group[0]))).collect();

    let name = &column.name;
    let mut notes = Vec::new();
    let kept_apart = alike.iter().filter_map(|group| {
        let other = group[1..].iter().find(|other| !replacements.contains_key(**other))?;
        Some(format!("\"{}\" and \"{other}\"", group[0]))
    });
    let kept_apart = Vec::from_iter(kept_apart);
    if !kept_apart.is_empty() {
        notes.push(format!(
            "{name} has values that are spelt alike, and count as different categories: {}.",
            listed(kept_apart)
        ));
    }
    if !replacements.is_empty() {
        let examples =
            listed(replacements.iter().map(|(other, usual)| format!("\"{other}\" as \"{usual}\"")));
        notes.push(format!("{name} has several spellings of a value, and counts {examples} (--exact-spelling keeps them apart)."));
        let usual = |cell| replacements.get(cell).copied().unwrap_or(cell);
        let usual_cells: StringChunked = cells.iter().map(|cell| cell.map(usual)).collect();
        let mut joined = Column::with_parsed_values(stored.clone(), usual_cells.into_series())?.renamed(name);
        joined.original = column.original.take();
        *column = joined;
    }
    Ok(notes)
}

/// The sets of two or more `values` that have the same `key`, each in the order of `values`.
fn groups_by<'a>(values: &[&'a str], key: impl Fn(&str) -> String) -> Vec<Vec<&'a str>> {
    let mut groups: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for value in values {
        groups.entry(key(value)).or_default().push(value);
    }
    groups.into_values().filter(|group| group.len() > 1).collect()
}

#[cfg(test)]
mod tests {
    use super::SpellingIndex;
    use crate::table::Table;
    use crate::table::read::ReadOptions;
    use crate::testing::{csv_of, measurement, open_bytes};

    /// A table whose first column has `odd` in its first row, and then repeats `usual`.
    fn open(odd: &str, usual: &[&str], exact_spelling: bool) -> Table {
        let cell = |row: usize| if row == 0 { odd } else { usual[row % usual.len()] }.to_owned();
        let text = csv_of(30, &[("place", &cell), ("size", &measurement(1))]);
        open_bytes(text.as_bytes(), &ReadOptions { exact_spelling, ..ReadOptions::default() }).unwrap()
    }

    #[test]
    fn other_spellings_count_as_the_commonest_and_are_still_shown() {
        let usual = ["Café Nord", "East", "West"];
        for odd in ["café nord", "CAFÉ NORD", "Café Nord.", "Café  Nord", "Ｃａｆé Nord", "Cafe\u{301} Nord"]
        {
            let table = open(odd, &usual, false);
            let categories = table.columns[0].categories().unwrap();
            assert_eq!(categories.names, usual, "{odd}");
            assert_eq!(categories.counts, [10; 3], "{odd}");
            assert_eq!(table.columns[0].cell(0), odd);
            assert!(table.notes[0].contains(&format!("\"{odd}\" as \"Café Nord\"")), "{:?}", table.notes);
            assert_eq!(open(odd, &usual, true).columns[0].summary.distinct, 4, "{odd}");
        }
    }

    #[test]
    fn codes_that_differ_in_letter_case_stay_apart_with_a_note() {
        for (odd, usual) in
            [("aa", ["AA", "Aa", "BB"]), ("aabb", ["AABB", "AaBb", "Aabb"]), ("eu", ["EU", "US", "JP"])]
        {
            let table = open(odd, &usual, false);
            assert_eq!(table.columns[0].merged_categories().unwrap().names.len(), 4, "{odd}");
            assert!(table.notes[0].contains("count as different categories"), "{:?}", table.notes);
        }
    }

    #[test]
    fn a_new_value_is_found_only_if_it_spells_one_category() {
        let index = SpellingIndex::new(&["North", "AA", "Polish", "polish"].map(String::from));
        assert_eq!(["NORTH.", "aa", "POLISH"].map(|value| index.find(value)), [Some(0), None, None]);
    }
}
