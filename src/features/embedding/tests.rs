//! Tests of text as a feature, by TF-IDF.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;
use crate::features::{Features, MissingPolicy, RecipeConfig};
use crate::linalg::{RowMap, squared_distance};
use crate::table::{ColumnKind, Role};
use crate::testing::{csv_of, measurement, open_text};
use crate::umap::MetricInput;
use crate::util::progress::Warnings;

const SUBJECTS: [&str; 3] = ["refund of my payment", "stolen bank card", "forgotten login password"];

fn ticket(row: usize) -> String {
    format!("Please help with the {} in case {row}", SUBJECTS[row % 3])
}

fn fit(table: &Table, config: &RecipeConfig) -> Features {
    Features::new(table, config, MetricInput::Differences, &Warnings::default()).unwrap()
}

fn default_features(columns: &[(&str, &dyn Fn(usize) -> String)]) -> Vec<String> {
    let table = open_text(&csv_of(120, columns));
    RecipeConfig::guessed(&table).features().map(|index| table.columns[index].name.clone()).collect()
}

#[test]
fn free_text_is_the_default_feature_unless_the_table_has_measurements_or_questions() {
    let cycle = |values: &'static [&str]| move |row: usize| values[row * 7 / 3 % values.len()].to_owned();
    let level = cycle(&["low", "medium", "high"]);
    let stars = cycle(&["1", "5", "4", "2"]);
    let subject = |row| format!("About my order {row}");
    let chinese = |row| format!("请问我的退款什么时候到账{row}");
    let address = |row| format!("https://example.org/some/long/path/{row}");
    let rare_comment = |row: usize| if row.is_multiple_of(4) { ticket(row) } else { String::new() };
    let canned = |row: usize| if row < 90 { ticket(0) } else { ticket(row) };
    let person = |row| format!("Brown{row}, Mrs. John Murray (Caroline Lane Lamson)");
    assert_eq!(open_text(&csv_of(120, &[("body", &canned)])).columns[0].default_kind(), ColumnKind::Text);
    assert_eq!(default_features(&[("name", &person), ("age", &measurement(1))]), ["age"]);
    assert_eq!(default_features(&[("file", &|row| format!("{row}.png")), ("size", &level)]), [""; 0]);
    assert_eq!(default_features(&[("subject", &subject), ("body", &ticket)]), ["body"]);
    assert_eq!(default_features(&[("link", &address), ("body", &chinese)]), ["body"]);
    assert_eq!(default_features(&[("body", &ticket), ("priority", &level), ("stars", &stars)]), ["body"]);
    assert_eq!(
        default_features(&[("body", &ticket), ("a", &measurement(1)), ("b", &measurement(2))]),
        ["a", "b"]
    );
    assert_eq!(default_features(&[("comment", &rare_comment), ("a", &level), ("b", &level)]), ["a", "b"]);
    assert_eq!(default_features(&[("link", &address), ("name", &|row| format!("Ann Lee{row}"))]), [""; 0]);
}

#[test]
fn unique_text_is_embedded_and_repeated_names_are_one_hot_encoded() {
    let table = open_text(&csv_of(
        300,
        &[("name", &|row| format!("Ann{row}")), ("town", &|row| format!("Town{}", row % 100))],
    ));
    let mut config = RecipeConfig::guessed(&table);
    for column in &mut config.columns {
        column.role = Role::Feature;
    }
    let features = fit(&table, &config);
    assert_eq!(Vec::from_iter(features.recipe.embedders().map(|(column, _)| column)), ["name"]);
    assert_eq!(features.matrix.columns(), 256 + 1 + 100);
}

#[test]
fn a_text_with_no_words_gets_no_place_and_a_note() {
    let text = |row| match row {
        3 => " ".into(),
        5 => "?!".into(),
        _ => ticket(row),
    };
    let table = open_text(&csv_of(30, &[("id", &|row| row.to_string()), ("body", &text)]));
    let features = fit(&table, &RecipeConfig::guessed(&table));
    assert_eq!(Vec::from_iter((0..30).filter(|&row| features.rows.matrix_row(row).is_none())), [3, 5]);
    let notes = features.notes.join("\n");
    assert!(notes.contains("Left 2 rows off the map"), "{notes}");
    assert!(notes.contains("could not be embedded in 1 row, first in row 6"), "{notes}");
    assert!(!notes.contains("Replaced"), "{notes}");
}

#[test]
fn beside_other_columns_text_varies_as_much_as_they_do_times_its_weight() {
    let table = open_text(&csv_of(200, &[("a", &measurement(1)), ("b", &measurement(2)), ("body", &ticket)]));
    let mut config = RecipeConfig::guessed(&table);
    config.columns[2].role = Role::Feature;
    for weight in [1.0, 3.0] {
        config.columns[2].weight = weight;
        let matrix = fit(&table, &config).matrix;
        let variance = |column| {
            matrix.column(column).map(|value| (value - matrix.column_mean(column)).powi(2)).sum::<f32>()
                / 200.0
        };
        let ratio = (2..matrix.columns()).map(variance).sum::<f32>() / (variance(0) + variance(1));
        assert!((f64::from(ratio) / weight.powi(2) - 1.0).abs() < 0.02, "{ratio}");
    }
}

#[test]
fn beside_other_columns_an_empty_text_is_no_nearer_to_a_text_than_other_texts_are() {
    let text = |row: usize| if row.is_multiple_of(10) { String::new() } else { ticket(row) };
    let number = |row: usize| if row == 0 { String::new() } else { (row % 3).to_string() };
    let table = open_text(&csv_of(200, &[("id", &|row| row.to_string()), ("body", &text), ("n", &number)]));
    let mut config = RecipeConfig::guessed(&table);
    config.columns[2].role = Role::Feature;
    let features = fit(&table, &config);
    assert_eq!(features.rows.matrix_row(0), None, "a row with no value at all has no place");
    assert!(
        features.notes.contains(&"Missing counts as a category of its own: body (19).".into()),
        "{:?}",
        features.notes
    );
    let text_of = |row| features.matrix.row(features.rows.matrix_row(row).unwrap()).split_last().unwrap().1;
    let distance = |other| squared_distance(text_of(1), text_of(other));
    assert!(distance(10) > distance(2).max(distance(3)));
}

#[test]
fn new_rows_go_through_the_fitted_vocabulary_and_row_order_plays_no_part() {
    let table = open_text(&csv_of(60, &[("body", &ticket)]));
    let fitted = fit(&table, &RecipeConfig::guessed(&table));
    let new = open_text(&format!("id,body\n1,{}\n2,ЖЖЖ\n", ticket(7).to_uppercase()));
    let placed = fitted.recipe.transform(&new, MissingPolicy::Impute, &Warnings::default()).unwrap();
    assert_eq!(placed.matrix.values(), fitted.matrix.row(7));
    assert!(placed.notes[0].contains("no word that the vocabulary knows"), "{:?}", placed.notes);

    let reversed = open_text(&csv_of(60, &[("body", &|row| ticket(59 - row))]));
    assert_eq!(fit(&reversed, &RecipeConfig::guessed(&reversed)).matrix.row(52), fitted.matrix.row(7));
}

/// Counts the reports of encoding, and cancels at the one with the number `cancel_at`.
struct EncodingCounter {
    reports: AtomicUsize,
    cancel_at: usize,
}

impl EncodingCounter {
    fn cancelling_at(cancel_at: usize) -> Self {
        Self { reports: AtomicUsize::new(0), cancel_at }
    }
}

impl Monitor for EncodingCounter {
    fn progress(&self, stage: Stage, _: f32) -> Result<()> {
        let is_cancelled =
            stage == Stage::Encode && self.reports.fetch_add(1, Ordering::Relaxed) == self.cancel_at;
        if is_cancelled { Err(Error::Cancelled) } else { Ok(()) }
    }

    fn warn(&self, _: String) {}
}

#[test]
fn each_distinct_text_is_encoded_once_across_cancelling_and_drilling_in() {
    let table = open_text(&csv_of(600, &[("body", &|row| ticket(row % 200))]));
    assert_eq!(DistinctValues::of(&table, 0, Modality::Text).unwrap().count(), 200);
    let mut config = RecipeConfig::guessed(&table);
    assert_eq!(config.columns[0].kind, ColumnKind::Text);
    let fitted = fit(&table, &config);
    config.scope.rows = RowMap::Only([4, 9, 204].as_slice().into());
    let forbidding = EncodingCounter::cancelling_at(0);
    let drilled = Features::new(&table.clone(), &config, MetricInput::Differences, &forbidding).unwrap();
    assert_eq!(drilled.matrix.row(2), fitted.matrix.row(4));

    // With one thread, these texts are encoded in several batches.
    let (_, embedder) = fitted.recipe.embedders().next().unwrap();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let encode_new = |table: &Table, cancel_at| {
        let counter = EncodingCounter::cancelling_at(cancel_at);
        let vectors = pool.install(|| embed(table, 0, embedder, &counter)).map(|done| done.vectors.clone());
        (vectors.ok(), counter.reports.into_inner())
    };
    let [whole, interrupted] = [(); 2].map(|()| open_text(&csv_of(500, &[("body", &ticket)])));
    let (expected, batches) = encode_new(&whole, usize::MAX);
    assert!(encode_new(&interrupted, 2).0.is_none());
    let (resumed, resumed_batches) = encode_new(&interrupted, usize::MAX);
    assert_eq!(resumed_batches, batches - 2);
    assert_eq!(resumed.unwrap().values(), expected.unwrap().values());
}
