//! Decides whether a table is about its free text, which is then its only feature.

use crate::table::Column;

/// Free text of at least `MIN_WORDS_IN_SENTENCE` words without capitals in a cell displaces up to this many other
/// features. So do pictures.
const MAX_COLUMNS_BESIDE_TEXT: usize = 3;
const MIN_WORDS_IN_SENTENCE: f32 = 4.0;

/// How many of a table's columns could be its features, apart from free text.
pub struct OtherFeatures {
    pub numbers: usize,
    /// Categories and two-valued columns.
    pub categories: usize,
}

impl OtherFeatures {
    pub fn are_few(&self) -> bool {
        self.numbers <= 1 && self.numbers + self.categories <= MAX_COLUMNS_BESIDE_TEXT
    }
}

/// The column of free text that is to be the only feature, if there is one: the wordiest.
///
/// A ticket's priority or a review's stars make no map, so a few such columns give way to sentences that most rows
/// have. A survey's box for comments does not displace its questions.
pub fn main_text(columns: &[Column], others: &OtherFeatures) -> Option<usize> {
    let is_main = |column: &Column| {
        let has_sentences = column.summary.words.uncapitalised >= MIN_WORDS_IN_SENTENCE
            && column.summary.present >= 4 * column.missing_count();
        others.numbers + others.categories == 0 || (others.are_few() && has_sentences)
    };
    let words = |index: usize| columns[index].summary.words.all * columns[index].summary.present as f32;
    (0..columns.len())
        .filter(|&index| columns[index].is_free_text() && is_main(&columns[index]))
        .max_by(|&a, &b| words(a).total_cmp(&words(b)))
}
