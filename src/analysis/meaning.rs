//! Finds the rows whose text is nearest in meaning to a phrase.

use rayon::prelude::*;

use crate::features::{RecipeConfig, embedding};
use crate::pretrained::Modality;
use crate::table::{ColumnKind, Table};
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;

/// The rows that are nearest to a phrase.
pub struct MeaningMatches {
    /// Table rows with their cosine similarity to the phrase, the most similar first.
    pub rows: Vec<(u32, f32)>,
    /// The index of the column that was searched.
    pub column: usize,
}

/// The column that a search by meaning goes through: the wordiest text among the features, or else the wordiest free
/// text of the table.
pub fn searched_column(table: &Table, config: &RecipeConfig) -> Option<usize> {
    let wordiness = |&a: &usize, &b: &usize| {
        table.columns[a].summary.words.all.total_cmp(&table.columns[b].summary.words.all)
    };
    let text_features = config.features().filter(|&index| config.columns[index].kind == ColumnKind::Text);
    let free_text = (0..config.columns.len()).filter(|&index| table.columns[index].is_free_text());
    text_features.max_by(wordiness).or_else(|| free_text.max_by(wordiness))
}

/// Up to `count` rows in the scope of `config`. The phrase is embedded as the column is, and the column is embedded
/// first if no map has needed that.
pub fn search(
    table: &Table,
    config: &RecipeConfig,
    phrase: &str,
    count: usize,
    monitor: &dyn Monitor,
) -> Result<MeaningMatches> {
    let column = searched_column(table, config)
        .ok_or_else(|| Error::Data("the table has no free text to search".into()))?;
    let embedded =
        embedding::fit_and_embed(table, column, Modality::Text, config.text_model.as_deref(), monitor)?;
    let wanted = embedding::embed_phrase(phrase, &embedded.embedder)?
        .map_err(|reason| Error::Data(format!("\"{phrase}\" cannot be searched for: {reason}")))?;
    let similarity = |index: usize| {
        let row = config.scope.rows.table_row(index);
        (row as u32, embedded.vectors.row(row).iter().zip(&wanted).map(|(a, b)| a * b).sum::<f32>())
    };
    let similarities = (0..config.scope.rows.count(table.rows)).into_par_iter().map(similarity);
    // A row with no vector has a similarity of NaN, and so is left out too.
    let mut rows: Vec<(u32, f32)> = similarities.filter(|&(_, similarity)| similarity > 0.0).collect();
    rows.par_sort_by(|(_, a), (_, b)| b.total_cmp(a));
    rows.truncate(count);
    Ok(MeaningMatches { rows, column })
}
