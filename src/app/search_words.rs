//! Marks the words of the Find tab's search wherever a row's text is shown.

use std::sync::Arc;

use egui::text::LayoutJob;
use egui::{Align, Color32, FontSelection, Id, RichText, Ui, WidgetText};
use regex::{Regex, RegexBuilder};

use crate::session::Session;
use crate::table::{Column, Role};
use crate::util::text::truncate_line;

const MARK_FILL: Color32 = Color32::from_rgb(255, 221, 87);

/// A pattern that matches any word of the search, as the search itself does: in any case, and within other words.
#[derive(Clone, Default)]
pub struct SearchWords(Option<Arc<Regex>>);

impl SearchWords {
    /// The words of the session's search. The pattern is compiled only when the search has changed.
    pub fn of(ui: &Ui, session: &Session) -> Self {
        let search = &session.document.query.search;
        ui.ctx().data_mut(|data| {
            let (compiled, words) =
                data.get_temp_mut_or_default::<(String, Self)>(Id::unique("search words"));
            if compiled != search {
                compiled.clone_from(search);
                *words = Self::new(search);
            }
            words.clone()
        })
    }

    fn new(search: &str) -> Self {
        let mut words: Vec<String> = search.split_whitespace().map(regex::escape).collect();
        if words.is_empty() {
            return Self(None);
        }
        // Of two words that begin alike, the longer one is marked.
        words.sort_by_key(|word| std::cmp::Reverse(word.len()));
        Self(RegexBuilder::new(&words.join("|")).case_insensitive(true).build().ok().map(Arc::new))
    }

    /// The words to mark in a column with this role. The search passes over numbers, unless they are ids.
    pub fn within(&self, column: &Column, role: Role) -> Self {
        if column.holds_text() || role == Role::Id { self.clone() } else { Self(None) }
    }

    /// Up to `max_chars` characters of `text`, without line breaks. If the first marked word is not among the first
    /// `visible_chars`, the excerpt starts a little before it.
    pub fn excerpt(&self, text: &str, visible_chars: usize, max_chars: usize) -> String {
        let first = self.0.as_ref().and_then(|pattern| pattern.find(text));
        let Some(word) = first.filter(|word| text[..word.end()].chars().nth(visible_chars).is_some()) else {
            return truncate_line(text, max_chars);
        };
        match text[..word.start()].char_indices().nth_back(visible_chars / 4) {
            Some((start, _)) if start > 0 => {
                let word_start = text[start..word.start()].find(' ').map_or(start, |space| start + space + 1);
                format!("…{}", truncate_line(&text[word_start..], max_chars))
            }
            _ => truncate_line(text, max_chars),
        }
    }

    /// `text` with the words marked. `format` gives it its size and colour.
    pub fn marked(&self, ui: &Ui, text: &str, format: impl Fn(RichText) -> RichText) -> WidgetText {
        let Some(pattern) = self.0.as_ref().filter(|pattern| pattern.is_match(text)) else {
            return format(RichText::new(text)).into();
        };
        let mut job = LayoutJob::default();
        let mut append =
            |piece: RichText| piece.append_to(&mut job, ui.style(), FontSelection::Default, Align::Center);
        let mut end = 0;
        for word in pattern.find_iter(text) {
            append(format(RichText::new(&text[end..word.start()])));
            append(format(RichText::new(word.as_str())).background_color(MARK_FILL).color(Color32::BLACK));
            end = word.end();
        }
        append(format(RichText::new(&text[end..])));
        job.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_word_is_marked_in_any_case() {
        egui::__run_test_ui(|ui| {
            let marked =
                SearchWords::new("å card cards (x)").marked(ui, "Å, my CARDS (x) are lost", |text| text);
            let WidgetText::LayoutJob(job) = marked else { panic!("nothing was marked") };
            assert_eq!(job.text, "Å, my CARDS (x) are lost");
            let marks = job.sections.iter().filter(|section| section.format.background == MARK_FILL);
            let words: Vec<&str> = marks
                .map(|section| &job.text[section.byte_range.start.0..section.byte_range.end.0])
                .collect();
            assert_eq!(words, ["Å", "CARDS", "(x)"]);
        });
    }

    #[test]
    fn an_excerpt_holds_the_first_marked_word() {
        let text = format!("{} needle and more", "é".repeat(100));
        assert_eq!(SearchWords::new("needle").excerpt(&text, 16, 16), "…needle and more");
        assert_eq!(SearchWords::new("b").excerpt("éééééééébéé", 4, 4), "…éébé…");
        assert_eq!(SearchWords::new("hay").excerpt(&text, 3, 3), "ééé…");
    }
}
