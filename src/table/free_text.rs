//! Tells free text, such as questions and reviews, from names, codes and categories.

use unicode_segmentation::UnicodeSegmentation;

use super::summary::ColumnSummary;
use super::{Column, ColumnKind};

/// Text with fewer words in an average cell is taken for names.
const MIN_MEAN_WORDS: f32 = 3.0;
/// Fewer different sentences than this are the choices of a form, unless most of them, and at least
/// `MIN_UNIQUE_SENTENCES`, are in only one row.
const MIN_REPEATED_SENTENCES: usize = 50;
const MIN_UNIQUE_SENTENCES: usize = 10;
/// Only the start of a cell is looked at.
const MAX_CHARS: usize = 400;
/// A category can be one-hot encoded with up to this many values.
pub const MAX_ONE_HOT_CATEGORIES: usize = 1000;

/// About how many words an average cell has. A path, an address on the web or a code counts as one.
#[derive(Clone, Copy, Debug, Default)]
pub struct MeanWords {
    pub all: f32,
    /// The words that have no capital. Names and street addresses have few.
    pub uncapitalised: f32,
}

impl MeanWords {
    pub(super) fn of<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let cells: Vec<&str> = cells.collect();
        let mean = |is_counted: fn(&str) -> bool| {
            cells.iter().map(|cell| word_count(cell, is_counted)).sum::<usize>() as f32
                / cells.len().max(1) as f32
        };
        Self { all: mean(|_| true), uncapitalised: mean(|word| !word.contains(char::is_uppercase)) }
    }
}

fn word_count(cell: &str, is_counted: fn(&str) -> bool) -> usize {
    let start = &cell[..cell.char_indices().nth(MAX_CHARS).map_or(cell.len(), |(end, _)| end)];
    let spaced =
        start.split_whitespace().filter(|word| word.contains(char::is_alphabetic) && is_counted(word));
    // In a script without spaces, Unicode's rules make a word of each character, and a real word has about two.
    let unspaced = start.unicode_words().filter(|word| !word.is_ascii() && is_counted(word));
    spaced.count().max(unspaced.count() / 2)
}

impl Column {
    pub fn is_free_text(&self) -> bool {
        let ColumnSummary { distinct, unique, words, .. } = self.summary;
        let is_varied = self.kind == ColumnKind::Text
            || distinct > MIN_REPEATED_SENTENCES
            || unique >= MIN_UNIQUE_SENTENCES.max(distinct / 2);
        words.all >= MIN_MEAN_WORDS && is_varied && !self.holds_pictures()
    }

    /// The kind that the column is treated as, until the user chooses one of its other `possible_kinds`.
    pub fn default_kind(&self) -> ColumnKind {
        // Names that repeat, such as towns, are categories even if they are many.
        let has_repeated_names = || {
            let distinct = self.summary.distinct;
            distinct <= MAX_ONE_HOT_CATEGORIES && 2 * distinct <= self.summary.present && !self.is_free_text()
        };
        match self.kind {
            ColumnKind::Text | ColumnKind::Other if self.holds_pictures() => ColumnKind::Image,
            ColumnKind::Category if self.is_free_text() => ColumnKind::Text,
            ColumnKind::Text if has_repeated_names() => ColumnKind::Category,
            kind => kind,
        }
    }
}
