//! Splits a cell of free text into the words that can tell groups of rows apart.

use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;
use std::sync::LazyLock;

const IDEOGRAPHS: RangeInclusive<char> = '\u{4e00}'..='\u{9fff}';

/// The distinct words of `cell` in lower case, without English stop words and without numbers.
///
/// Free text that never repeats is guessed to be an id, and is still split. A real id has no spaces, and its parts
/// are not words.
pub fn of_cell(cell: &str, is_id: bool) -> BTreeSet<String> {
    static STOP_WORDS: LazyLock<HashSet<&str>> =
        LazyLock::new(|| stop_words::get("en").iter().copied().collect());
    if is_id && !cell.contains(char::is_whitespace) {
        return BTreeSet::new();
    }
    let is_telling = |word: &&str| word.contains(char::is_alphabetic) && !STOP_WORDS.contains(word);
    let text = cell.to_lowercase();
    text.split(|character: char| !character.is_alphanumeric())
        .filter(is_telling)
        .flat_map(words_of_run)
        .collect()
}

/// A run of letters is one word, except in Chinese and Japanese, which have no spaces. There, each two neighbouring
/// characters are taken for a word, as that is the commonest length of one.
fn words_of_run(run: &str) -> Vec<String> {
    let characters: Vec<char> = run.chars().collect();
    if characters.len() > 2 && characters.iter().any(|character| IDEOGRAPHS.contains(character)) {
        characters.windows(2).map(String::from_iter).collect()
    } else {
        vec![run.into()]
    }
}

/// Whether two words are likely forms of one, as "currency" and "currencies" are.
pub fn share_a_stem(first: &str, second: &str) -> bool {
    let shared = first.chars().zip(second.chars()).take_while(|(a, b)| a == b).count();
    let [first_ending, second_ending] = [first, second].map(|word| word.chars().count() - shared);
    shared >= 4 && first_ending.min(second_ending) <= 1 && first_ending.max(second_ending) <= 3
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_without_spaces_has_words_of_two_characters() {
        assert_eq!(
            Vec::from_iter(of_cell("The 退款未到, 42 refunds", false)),
            ["refunds", "未到", "款未", "退款"]
        );
    }

    #[test]
    fn forms_of_a_word_share_a_stem_and_words_that_merely_begin_alike_do_not() {
        assert!(share_a_stem("currency", "currencies"));
        assert!(share_a_stem("cards", "card"));
        assert!(!share_a_stem("transfer", "transaction"));
        assert!(!share_a_stem("car", "card"));
    }
}
