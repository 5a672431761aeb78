use super::*;

fn fitted(texts: &[&str]) -> TfIdf {
    TfIdf::fit(&Vec::from_iter(texts.iter().map(ToString::to_string)), &|_| Ok(())).unwrap().unwrap()
}

fn cosine(tfidf: &TfIdf, first: &str, second: &str) -> f32 {
    let dot = |a: &str, b: &str| tfidf.embed(a).iter().zip(tfidf.embed(b)).map(|(a, b)| a * b).sum::<f32>();
    dot(first, second) / (dot(first, first) * dot(second, second)).sqrt()
}

#[test]
fn texts_on_one_subject_are_nearest_in_every_script() {
    let triples = [
        ["my refund is late", "when will I be refunded", "the card was stolen"],
        ["где мой возврат денег", "жду возврата", "карту украли вчера"],
        ["我的退款在哪里", "请问退款多久到账", "信用卡被偷了"],
        ["返金はいつですか", "返金してください", "カードを盗まれました"],
        ["ขอคืนเงินได้ไหม", "ต้องการคืนเงิน", "บัตรถูกขโมย"],
        ["मेरा रिफंड कहाँ है", "रिफंड कब मिलेगा", "कार्ड चोरी हो गया"],
        ["😡😡 👎", "😡", "🎉 👍"],
    ];
    let tfidf = fitted(triples.as_flattened());
    for [text, alike, unlike] in triples {
        assert!(cosine(&tfidf, text, alike) > cosine(&tfidf, text, unlike) + 0.03, "{text}");
    }
}

#[test]
fn case_punctuation_and_unicode_spellings_change_nothing() {
    let plain = count_terms("caf\u{e9} isn't open");
    assert_eq!(count_terms("  CAFE\u{301}, isn’t\r\nｏｐｅｎ!"), plain);
    assert_eq!(count_terms("?! …"), []);
    assert_eq!(
        fitted(&["a late card", "a lost pin"]),
        fitted(&["A lost PIN!", "--", "a late card", "A late card."])
    );
}

/// Saved vocabularies hold the hashes, so these must never change.
#[test]
fn a_word_has_its_own_term_and_pieces_of_three_to_five_letters() {
    let terms = count_terms("card card");
    let count_of = |kind| terms.iter().filter(|(term, _)| TermKind::of(*term) == kind).count();
    assert_eq!(TermKind::ALL.map(count_of), [1, 4 + 3 + 2]);
    assert!(terms.contains(&(xxh3_64(b"card") << 1, 2)));
    assert!(terms.contains(&(xxh3_64(b" car") << 1 | 1, 2)));
}

#[test]
fn a_stored_fit_gives_the_same_vectors_and_a_damaged_one_is_refused() {
    let tfidf = fitted(&["a late refund", "a stolen card", "a late card"]);
    let bytes = tfidf.to_bytes();
    let restored = TfIdf::from_bytes(&bytes).unwrap();
    assert_eq!(restored, tfidf);
    assert_eq!(restored.embed("refunds"), tfidf.embed("refunds"));
    assert_eq!(tfidf.embed("xyz"), [0.0; 3]);
    for length in [0, 7, 8, 40, bytes.len() - 2] {
        assert!(TfIdf::from_bytes(&bytes[..length]).is_none(), "{length}");
    }
}
