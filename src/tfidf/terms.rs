//! Splits a text of any script into terms: its words, and overlapping pieces of them.
//!
//! Pieces let "refund" match "refunded" and a misspelling. In scripts that put no spaces between words, such as
//! Chinese and Thai, Unicode's rules make a word of each character, and the pieces are short runs of those.

use std::ops::RangeInclusive;

use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;
use xxhash_rust::xxh3::xxh3_64;

/// Only the start of a longer text is read, so that one book does not take as long as a table of letters.
const MAX_CHARS: usize = 20_000;
const LETTERS_IN_PIECE: RangeInclusive<usize> = 3..=5;
const CHARACTERS_IN_RUN: RangeInclusive<usize> = 2..=3;
const EMOJI: [RangeInclusive<char>; 2] = ['\u{2600}'..='\u{27bf}', '\u{1f300}'..='\u{1faff}'];

/// The hash of a word or a piece. Its lowest bit is its `TermKind`. Saved vocabularies hold these hashes, so the way
/// in which they are made is part of the project and network formats.
pub type Term = u64;

#[derive(Clone, Copy, PartialEq)]
pub enum TermKind {
    Word,
    Piece,
}

impl TermKind {
    pub const ALL: [Self; 2] = [Self::Word, Self::Piece];

    pub fn of(term: Term) -> Self {
        Self::ALL[(term & 1) as usize]
    }

    fn term(self, text: &str) -> Term {
        xxh3_64(text.as_bytes()) << 1 | self as u64
    }
}

/// The distinct terms of `text` in ascending order, each with its count. Letter case and Unicode's alternative
/// spellings, such as full-width letters, make no difference.
pub fn count_terms(text: &str) -> Vec<(Term, u32)> {
    let text = text.chars().take(MAX_CHARS).nfkc().collect::<String>().to_lowercase().replace('’', "'");
    let mut terms = Vec::new();
    // Where each word begins in the current run of words that have nothing between them.
    let mut run_starts = Vec::new();
    for (start, word) in text.split_word_bound_indices() {
        if !word.contains(is_word_character) {
            run_starts.clear();
            continue;
        }
        terms.push(TermKind::Word.term(word));
        add_letter_pieces(word, &mut terms);
        run_starts.push(start);
        for length in CHARACTERS_IN_RUN.filter(|&length| length <= run_starts.len()) {
            terms
                .push(TermKind::Piece.term(&text[run_starts[run_starts.len() - length]..start + word.len()]));
        }
    }
    terms.sort_unstable();
    terms.chunk_by(|a, b| a == b).map(|repeats| (repeats[0], repeats.len() as u32)).collect()
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || EMOJI.iter().any(|range| range.contains(&character))
}

/// A space stands before and after the word, so that a piece at its edge differs from the same letters within it.
fn add_letter_pieces(word: &str, terms: &mut Vec<Term>) {
    let padded = format!(" {word} ");
    let bounds: Vec<usize> = padded.char_indices().map(|(start, _)| start).chain([padded.len()]).collect();
    for length in LETTERS_IN_PIECE {
        let pieces = bounds.windows(length + 1).map(|bounds| &padded[bounds[0]..bounds[length]]);
        terms.extend(pieces.map(|piece| TermKind::Piece.term(piece)));
    }
}
