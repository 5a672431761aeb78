//! The effect size of a category, or of a word in a text column: how much more common it is in the selected rows.
//!
//! Levels are ranked by the difference between their shares of the two sides, and shown with the ratio of the
//! shares (the lift). If they were ranked by lift, a value that only one row has would come first.

use std::collections::BTreeMap;

use super::sides::Sides;
use crate::analysis::profile::words;
use crate::table::{Categories, Column};

const MAX_LISTED_LEVELS: usize = 5;
/// Words are counted in at most this many rows of each side.
const WORD_SAMPLE_ROWS: usize = 10_000;
/// A word is listed only if this many selected rows have it, which keeps out names and ids.
const MIN_WORD_ROWS: usize = 3;
/// A further level counts towards a finding if its shares differ by this much.
const MIN_NOTABLE_DIFFERENCE: f64 = 0.15;

/// The levels of a categorical column, or the words of a text column, that are typical of the selected rows.
pub struct CategoryFinding {
    pub column: usize,
    /// Whether `levels` are the words of a text column.
    pub is_words: bool,
    /// Whether the shares were counted in a sample of the rows.
    pub is_sampled: bool,
    /// The levels that are more common in the selected rows, the largest difference first. Never empty.
    pub levels: Vec<CategoryShares>,
    /// The commonest levels among the selected rows, the commonest first. Empty for words.
    pub make_up: Vec<CategoryShares>,
}

/// How common one level or word is on each side.
pub struct CategoryShares {
    pub name: String,
    /// The fraction of the selected rows that have the level, and the fraction of the other rows.
    pub shares: [f64; 2],
}

impl CategoryShares {
    /// `sizes` are the numbers of rows that were counted on each side.
    fn new((name, counts): (&str, [usize; 2]), sizes: [usize; 2]) -> Self {
        Self { name: name.to_owned(), shares: [0, 1].map(|side| counts[side] as f64 / sizes[side] as f64) }
    }

    /// The ratio of the two shares. It is infinite if none of the other rows has the level.
    pub fn lift(&self) -> f64 {
        self.shares[0] / self.shares[1]
    }

    fn difference(&self) -> f64 {
        self.shares[0] - self.shares[1]
    }
}

impl CategoryFinding {
    /// Compares the levels of a categorical column. Missing values count as one more level.
    pub(super) fn of_levels(column: usize, categories: &Categories, sides: &Sides) -> Option<Self> {
        let mut counts = vec![[0; 3]; categories.names.len() + 1];
        for (&code, &side) in categories.codes.iter().zip(&sides.of_row) {
            counts[(code as usize).min(categories.names.len())][usize::from(side)] += 1;
        }
        let names = categories.names.iter().map(String::as_str).chain(["(missing)"]);
        let levels =
            || names.clone().zip(counts.iter().map(|&[selected, other, _neither]| [selected, other]));
        let mut commonest: Vec<_> = levels().filter(|(_, counts)| counts[0] > 0).collect();
        commonest.sort_by_key(|(_, counts)| std::cmp::Reverse(counts[0]));
        let make_up = commonest
            .into_iter()
            .take(MAX_LISTED_LEVELS)
            .map(|level| CategoryShares::new(level, sides.counts))
            .collect();
        Some(Self {
            column,
            is_words: false,
            is_sampled: false,
            levels: most_enriched(levels(), sides.counts)?,
            make_up,
        })
    }

    /// Compares the words of a text column, ignoring case. A word counts once per row.
    pub(super) fn of_words(index: usize, column: &Column, is_id: bool, sides: &Sides) -> Option<Self> {
        let sample = sides.sample(WORD_SAMPLE_ROWS);
        let mut counts = BTreeMap::<String, [usize; 2]>::new();
        for (side, rows) in sample.iter().enumerate() {
            for &row in rows {
                for word in words::of_cell(&column.cell(row), is_id) {
                    counts.entry(word).or_default()[side] += 1;
                }
            }
        }
        let sizes = sample.each_ref().map(Vec::len);
        let common = counts.iter().filter(|(_, counts)| counts[0] >= MIN_WORD_ROWS);
        let levels = most_enriched(common.map(|(word, &counts)| (word.as_str(), counts)), sizes)?;
        Some(Self {
            column: index,
            is_words: true,
            is_sampled: sizes != sides.counts,
            levels,
            make_up: Vec::new(),
        })
    }

    /// The top level, and any others that are much more common in the selected rows too.
    pub fn notable_levels(&self) -> &[CategoryShares] {
        &self.levels
            [..self.levels.partition_point(|level| level.difference() >= MIN_NOTABLE_DIFFERENCE).max(1)]
    }

    /// The size of the effect, from 0 to 1. It can be compared with `NumberFinding::strength`. The levels of a
    /// category add up, so that a mix of two counts as much as one. Words do not, since a row may have several.
    pub fn strength(&self) -> f64 {
        let levels = if self.is_words { &self.levels[..1] } else { self.notable_levels() };
        levels.iter().map(CategoryShares::difference).sum()
    }
}

/// The levels whose share of the selected rows most exceeds their share of the other rows. `None` if none does.
/// `sizes` are the numbers of rows that were counted on each side.
fn most_enriched<'a>(
    counts: impl Iterator<Item = (&'a str, [usize; 2])>,
    sizes: [usize; 2],
) -> Option<Vec<CategoryShares>> {
    let enriched = counts.filter(|(_, counts)| counts[0] * sizes[1] > counts[1] * sizes[0]);
    let mut levels: Vec<CategoryShares> = enriched.map(|level| CategoryShares::new(level, sizes)).collect();
    levels.sort_by(|a, b| b.difference().total_cmp(&a.difference()));
    levels.truncate(MAX_LISTED_LEVELS);
    (!levels.is_empty()).then_some(levels)
}
