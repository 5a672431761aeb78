//! Maps of free text in the window, and the search by meaning.

use super::*;

impl Window {
    /// Searches by meaning, and returns the categories of the rows that become selected.
    fn categories_found_by(&mut self, phrase: &str) -> Vec<String> {
        self.click("Find");
        self.enter("Phrase", phrase);
        self.settle();
        let categories = &self.session().table().columns[1];
        self.session().selection().rows().iter().map(|&row| categories.cell(row as usize)).collect()
    }

    /// The vectors that the first column holds, by any embedder.
    fn text_vectors(&self) -> Vec<Arc<Matrix>> {
        let embeddings = self.session().table().columns[0].embeddings.all();
        embeddings.iter().map(|embedding| embedding.vectors.clone()).collect()
    }
}

#[test]
fn a_phrase_selects_its_nearest_questions_and_drilling_in_encodes_nothing() {
    let mut window = Window::with_sample("Questions");
    let vectors = window.text_vectors();
    let found = window.categories_found_by("refunded purchases");
    assert_eq!(found.len(), 20);
    assert!(found.iter().filter(|&category| category == "request_refund").count() >= 18, "{found:?}");
    let matches = &window.session().meaning_search.matches().unwrap().rows;
    assert!(matches.is_sorted_by(|a, b| a.1 >= b.1));

    window.click("Drill in");
    window.finished_map();
    assert!(window.session().meaning_search.matches().is_none());
    let after = window.text_vectors();
    assert_eq!(after.len(), 1);
    assert!(Arc::ptr_eq(&after[0], &vectors[0]));

    window.enter("Phrase", "ЖЖЖ");
    window.wait_for_label_containing("no word that the vocabulary knows");
}

#[cfg(feature = "models")]
#[test]
fn one_click_embeds_with_a_model_that_finds_synonyms_and_undo_goes_back() {
    let mut window = Window::with_sample("Questions");
    let by_words = window.positions();
    window.settle();
    window.harness.get_by_label("Embed with all-MiniLM-L6-v2").click_accesskit();
    window.wait_for_session("the model", |session| session.recipe().text_model.is_some());
    window.finished_map();
    assert_eq!(window.session().run().features.as_ref().unwrap().matrix.columns(), 384);

    // No question has the word "teenager".
    let found = window.categories_found_by("is a teenager allowed?");
    assert_eq!(found, ["age_limit"; 20]);

    window.send(DocumentCommand::Undo);
    window.send(DocumentCommand::Undo);
    window.settle();
    assert_eq!(window.session().recipe().text_model, None);
    assert_eq!(window.positions().values(), by_words.values());
    assert_eq!(window.saved_and_reopened().text_vectors().len(), 2);
}

#[test]
fn reading_the_file_again_keeps_the_vectors_of_unchanged_text_only() {
    let mut window = Window::new(Backend::Cpu);
    window.write("questions.csv", include_str!("../../../assets/banking.csv"));
    window.enter_path("questions.csv");
    window.finished_map();
    let before = window.text_vectors();
    for (missing_value, is_kept) in [("card_arrival", true), ("How do I locate my card?", false)] {
        let mut options = window.session().origin.reading.clone();
        options.missing_values.push(missing_value.into());
        window.send(AppCommand::Reread(options));
        window.settle();
        assert_eq!(Arc::ptr_eq(&window.text_vectors()[0], &before[0]), is_kept, "{missing_value}");
    }
}
