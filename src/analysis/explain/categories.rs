//! The effect of a category, or of a word in a text: how much commoner it is inside.
//!
//! They are ranked by the difference of the two shares, and shown with their lift. Ranked by lift, a
//! value that one row has would come first.

use std::collections::{BTreeMap, BTreeSet};

use super::sides::Sides;
use crate::table::{Categories, Column};

const KEPT_LEVELS: usize = 5;
/// Words are counted in this many rows of each side at most.
const WORD_ROWS: usize = 10_000;
/// A word is listed if this many rows inside have it, so that names and ids are not.
const MIN_WORD_ROWS: usize = 3;

pub struct CategoryFinding {
    pub column: usize,
    pub is_words: bool,
    pub is_sampled: bool,
    /// Those that are commoner inside, the most telling first. Never empty.
    pub levels: Vec<CategoryShares>,
}

pub struct CategoryShares {
    pub name: String,
    /// Of the rows inside, and of the other side's.
    pub shares: [f64; 2],
}

impl CategoryShares {
    /// Infinite if the other side never has it.
    pub fn lift(&self) -> f64 {
        self.shares[0] / self.shares[1]
    }

    fn excess(&self) -> f64 {
        self.shares[0] - self.shares[1]
    }
}

impl CategoryFinding {
    /// A missing value is a level of its own.
    pub(super) fn of_levels(column: usize, categories: &Categories, sides: &Sides) -> Option<Self> {
        let mut counts = vec![[0; 3]; categories.names.len() + 1];
        for (&code, &side) in categories.codes.iter().zip(&sides.of_row) {
            counts[(code as usize).min(categories.names.len())][usize::from(side)] += 1;
        }
        let names = categories.names.iter().map(String::as_str).chain(["(missing)"]);
        let levels = most_telling(
            names.zip(counts).map(|(name, counts)| (name, [counts[0], counts[1]])),
            sides.counts,
        )?;
        Some(Self { column, is_words: false, is_sampled: false, levels })
    }

    pub(super) fn of_words(index: usize, column: &Column, is_id: bool, sides: &Sides) -> Option<Self> {
        let (sample, mut counts) = (sides.sample(WORD_ROWS), BTreeMap::<String, [usize; 2]>::new());
        for (side, rows) in sample.iter().enumerate() {
            for &row in rows {
                let text = column.cell(row).to_lowercase();
                // Free text that never repeats passes for an id, but the pieces of a code are no words.
                if is_id && !text.contains(char::is_whitespace) {
                    continue;
                }
                let words: BTreeSet<&str> = text.split(|letter: char| !letter.is_alphanumeric()).collect();
                for word in words.into_iter().filter(|word| !word.is_empty()) {
                    counts.entry(word.to_owned()).or_default()[side] += 1;
                }
            }
        }
        let sizes = sample.each_ref().map(Vec::len);
        let common = counts.iter().filter(|(_, counts)| counts[0] >= MIN_WORD_ROWS);
        let levels = most_telling(common.map(|(word, &counts)| (word.as_str(), counts)), sizes)?;
        Some(Self { column: index, is_words: true, is_sampled: sizes != sides.counts, levels })
    }

    /// On the scale of `NumberFinding::strength`.
    pub fn strength(&self) -> f64 {
        self.levels[0].excess()
    }
}

fn most_telling<'a>(
    counts: impl Iterator<Item = (&'a str, [usize; 2])>,
    sizes: [usize; 2],
) -> Option<Vec<CategoryShares>> {
    let commoner = counts.filter(|(_, counts)| counts[0] * sizes[1] > counts[1] * sizes[0]);
    let level = |(name, counts): (&str, [usize; 2])| CategoryShares {
        name: name.to_owned(),
        shares: [0, 1].map(|side| counts[side] as f64 / sizes[side] as f64),
    };
    let mut levels: Vec<CategoryShares> = commoner.map(level).collect();
    levels.sort_by(|a, b| b.excess().total_cmp(&a.excess()));
    levels.truncate(KEPT_LEVELS);
    Some(levels).filter(|levels| !levels.is_empty())
}
