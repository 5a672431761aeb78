//! Sentences that tell the user about missing values. Each step words its own notes.

use std::collections::{BTreeMap, BTreeSet};

use super::feature_column::{FeatureColumn, FeatureValues};
use super::{MissingPolicy, RecipeConfig};
use crate::linalg::RowMap;
use crate::pretrained::short_model_name;
use crate::table::{ColumnKind, Table};
use crate::util::text::{counted, format_count, listed};

/// Says which values were imputed, or how many rows were dropped, while a recipe was fitted.
pub fn missing_values(
    table: &Table,
    columns: &[FeatureColumn],
    config: &RecipeConfig,
    kept_rows: &RowMap,
) -> Vec<String> {
    let dropped_rows = config.scope.rows.count(table.rows) - kept_rows.count(table.rows);
    let unimputed_rows = if config.missing == MissingPolicy::Impute { dropped_rows } else { 0 };
    // The counts of missing values, by the index of the table column.
    let mut in_numbers = BTreeMap::new();
    let mut in_categories = BTreeMap::new();
    for column in columns {
        let index = column.table_column;
        if column.is_embedded {
            in_categories.entry(index).or_insert(column.extent.missing.saturating_sub(unimputed_rows));
        } else if let FeatureValues::OneHot { .. } = column.values {
            in_categories.insert(index, table.columns[index].missing_count().saturating_sub(unimputed_rows));
        } else {
            *in_numbers.entry(index).or_insert(0) += column.extent.missing.saturating_sub(unimputed_rows);
        }
    }
    let caveat = if config.scope.rows == RowMap::All { "" } else { " (counted in the whole table)" };
    let mut notes = Vec::new();
    if config.missing == MissingPolicy::Impute {
        notes.extend(unmeasured_rows(dropped_rows));
        if let Some(counts) = list_counts(table, &in_numbers) {
            let total = counted(in_numbers.values().sum(), "missing or infinite value");
            notes.push(format!("Replaced {total} by the column's median{caveat}: {counts}."));
        }
        if let Some(counts) = list_counts(table, &in_categories) {
            notes.push(format!("Missing counts as a category of its own{caveat}: {counts}."));
        }
    } else if dropped_rows > 0 {
        in_numbers.append(&mut in_categories);
        let dropped = counted(dropped_rows, "row");
        let counts = list_counts(table, &in_numbers).unwrap_or_default();
        notes.push(format!(
            "Dropped {dropped} with missing or infinite values{caveat}: {counts}. An export keeps them, with empty coordinates."
        ));
    }
    notes
}

/// Says how many rows got no place because all their features are missing, if any did.
pub fn unmeasured_rows(count: usize) -> Option<String> {
    (count > 0).then(|| {
        format!("Left {} off the map, for having no value in any feature. An export keeps them, with empty coordinates.", counted(count, "row"))
    })
}

/// Says how many rows got no place because they have no counts, if any did.
pub fn rows_without_counts(count: usize) -> Option<String> {
    (count > 0).then(|| {
        format!(
            "Left {} off the map, for having no counts. An export keeps them, with empty coordinates.",
            counted(count, "row")
        )
    })
}

/// Lists the table columns whose count is not zero, as "a (1), b (3)". Returns `None` if there are none.
fn list_counts(table: &Table, counts: &BTreeMap<usize, usize>) -> Option<String> {
    let items: Vec<String> = counts
        .iter()
        .filter(|&(_, &count)| count > 0)
        .map(|(&index, &count)| format!("{} ({})", table.columns[index].name, format_count(count)))
        .collect();
    (!items.is_empty()).then(|| listed(items))
}

/// Points out a model that is not used, and free text that would have been the feature of a table with fewer others.
pub fn unused_text(table: &Table, config: &RecipeConfig) -> Option<String> {
    if config.embeds(ColumnKind::Text) {
        return None;
    }
    if let Some(model) = &config.text_model {
        return Some(format!(
            "{} was not used, since no feature is text. Name one with --text.",
            short_model_name(model)
        ));
    }
    let has_vectors = config
        .features()
        .any(|index| table.columns[index].is_vector_or_matrix() || table.columns[index].holds_counts());
    let is_chosen = has_vectors || config.lists_all_features;
    let text = table.columns.iter().find(|column| !is_chosen && column.is_free_text())?;
    Some(format!(
        "\"{}\" holds free text, which does not shape this map. To map it, choose it as a feature (--text).",
        text.name
    ))
}

/// Says how many precomputed distances are missing, if any are.
pub fn missing_distances(columns: &[FeatureColumn]) -> Option<String> {
    let count: usize = columns.iter().map(|column| column.extent.missing).sum();
    (count > 0).then(|| {
        format!("Took {} as no link between the two rows.", counted(count, "missing or infinite distance"))
    })
}

/// Says which values were imputed, or how many rows were dropped, while a fitted recipe transformed new rows.
pub fn missing_in_new_rows(
    table: &Table,
    columns: &[FeatureColumn],
    policy: MissingPolicy,
    kept_rows: &RowMap,
) -> Option<String> {
    let unplaced = table.rows - kept_rows.count(table.rows);
    let unfilled = if policy == MissingPolicy::Impute { unplaced } else { 0 };
    let missing_in = |column: &FeatureColumn| column.missing_cells().saturating_sub(unfilled);
    let incomplete: BTreeSet<usize> =
        columns.iter().filter(|column| missing_in(column) > 0).map(|column| column.table_column).collect();
    if incomplete.is_empty() {
        return None;
    }
    let names = listed(incomplete.iter().map(|&index| &table.columns[index].name));
    Some(if policy == MissingPolicy::Impute {
        let count = columns.iter().map(missing_in).sum();
        format!("Filled {} as the map's recipe does: {names}.", counted(count, "missing or infinite value"))
    } else {
        let dropped = counted(unplaced, "row");
        format!("Left {dropped} unplaced, for missing or infinite values: {names}.")
    })
}
