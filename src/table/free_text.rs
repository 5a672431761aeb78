//! Tells free text, such as questions and reviews, from names, codes and categories.

use unicode_segmentation::UnicodeSegmentation;

use super::{Column, ColumnKind};

/// Text with fewer words in an average cell is taken for names.
const MIN_MEAN_WORDS: f32 = 3.0;
/// Fewer different sentences than this are the choices of a form.
const MIN_REPEATED_SENTENCES: usize = 50;
/// Only the start of a cell is looked at.
const MAX_CHARS: usize = 400;
/// A category can be one-hot encoded with up to this many values.
pub const MAX_ONE_HOT_CATEGORIES: usize = 1000;

/// About how many words an average one of `cells` has. A path, an address on the web or a code counts as one.
pub(super) fn mean_words<'a>(cells: impl Iterator<Item = &'a str>) -> f32 {
    let counts: Vec<usize> = cells.map(word_count).collect();
    counts.iter().sum::<usize>() as f32 / counts.len().max(1) as f32
}

fn word_count(cell: &str) -> usize {
    let start = &cell[..cell.char_indices().nth(MAX_CHARS).map_or(cell.len(), |(end, _)| end)];
    let spaced = start.split_whitespace().filter(|word| word.contains(char::is_alphabetic)).count();
    // In a script without spaces, Unicode's rules make a word of each character, and a real word has about two.
    spaced.max(start.unicode_words().filter(|word| !word.is_ascii()).count() / 2)
}

impl Column {
    pub fn is_free_text(&self) -> bool {
        let is_varied = self.kind == ColumnKind::Text || self.summary.distinct > MIN_REPEATED_SENTENCES;
        self.summary.mean_words >= MIN_MEAN_WORDS && is_varied && !self.holds_pictures()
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
