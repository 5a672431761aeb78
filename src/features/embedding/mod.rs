//! Computes the vectors of a column of texts or pictures. Each distinct value is encoded once, and the column keeps
//! the result.
//!
//! Every vector has a length of 1, so that Euclidean distance ranks neighbours as the cosine does, and the column can
//! stand beside others. Nothing here goes online, so a front downloads any missing model first.

mod distinct;
mod runner;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::MutexGuard;

use self::distinct::DistinctValues;
use self::runner::Runner;
use crate::linalg::Matrix;
use crate::pretrained::Modality;
use crate::table::block::reserve_matrix;
use crate::table::embeddings::{ColumnEmbedding, Embedder, UnfinishedEmbedding, ValueVector};
use crate::table::{Column, Table};
use crate::tfidf::TfIdf;
use crate::util::capacity;
use crate::util::error::{Error, Result};
use crate::util::progress::{Monitor, Stage};
use crate::util::text::{counted, format_count};

/// The part of TF-IDF's progress bar that fitting takes.
const FITTING_SHARE: f32 = 0.7;

/// The vectors of the column with this index, by a pretrained `model`, or else by TF-IDF fitted on the whole column.
pub fn fit_and_embed(
    table: &Table,
    index: usize,
    modality: Modality,
    model: Option<&str>,
    monitor: &dyn Monitor,
) -> Result<Arc<ColumnEmbedding>> {
    let column = &table.columns[index];
    let mut unfinished = lock_for_work(column, monitor)?;
    if let Some(known) = column.embeddings.own(model).filter(|known| known.embedder.modality() == modality) {
        return Ok(known);
    }
    let values = DistinctValues::of(table, index, modality)?;
    let (runner, first_fraction) = match model {
        Some(name) => (Runner::open(modality, name, None)?, 0.0),
        None => {
            let progress = |fraction| monitor.progress(Stage::Encode, FITTING_SHARE * fraction);
            let tfidf = TfIdf::fit(values.texts(), &progress)?
                .ok_or_else(|| Error::Data(format!("\"{}\" has no words to embed", column.name)))?;
            (Runner::TfIdf(Arc::new(tfidf)), FITTING_SHARE)
        }
    };
    let vectors = encode(&runner, &values, &mut unfinished, first_fraction, monitor)?;
    keep(column, &runner, true, &values, &vectors)
}

/// The vectors of the column with this index, by an embedder that is already fitted.
pub fn embed(
    table: &Table,
    index: usize,
    embedder: &Embedder,
    monitor: &dyn Monitor,
) -> Result<Arc<ColumnEmbedding>> {
    let column = &table.columns[index];
    let mut unfinished = lock_for_work(column, monitor)?;
    if let Some(known) = column.embeddings.by(embedder) {
        return Ok(known);
    }
    let values = DistinctValues::of(table, index, embedder.modality())?;
    let runner = Runner::of(embedder)?;
    let vectors = encode(&runner, &values, &mut unfinished, 0.0, monitor)?;
    keep(column, &runner, false, &values, &vectors)
}

/// The vector of one phrase, or the reason why it has none.
#[cfg(feature = "gui")]
pub fn embed_phrase(phrase: &str, embedder: &Embedder) -> Result<ValueVector> {
    Ok(Runner::of(embedder)?.embed_texts(&[phrase])?.swap_remove(0))
}

/// Waits until no other thread is embedding the column. The wait can be cancelled.
fn lock_for_work<'a>(
    column: &'a Column,
    monitor: &dyn Monitor,
) -> Result<MutexGuard<'a, Option<UnfinishedEmbedding>>> {
    loop {
        if let Some(lock) = column.embeddings.unfinished.try_lock_for(Duration::from_millis(50)) {
            return Ok(lock);
        }
        monitor.progress(Stage::Encode, 0.0)?;
    }
}

/// Encodes the `values` that `unfinished` lacks. If that is cancelled, `unfinished` holds those that were done.
fn encode(
    runner: &Runner,
    values: &DistinctValues,
    unfinished: &mut Option<UnfinishedEmbedding>,
    first_fraction: f32,
    monitor: &dyn Monitor,
) -> Result<Vec<ValueVector>> {
    // The vectors are held twice for a moment: by value, and by row.
    capacity::check_table(values.count() + values.of_row.len(), runner.width(), size_of::<f32>())?;
    let embedder = runner.embedder();
    unfinished.take_if(|work| work.embedder != embedder);
    let done = &mut unfinished.get_or_insert(UnfinishedEmbedding { embedder, vectors: Vec::new() }).vectors;
    let total_cost = values.cost(0..values.count());
    let mut done_cost = values.cost(0..done.len());
    while done.len() < values.count() {
        let fraction = done_cost as f32 / total_cost as f32;
        monitor.progress(Stage::Encode, first_fraction + (1.0 - first_fraction) * fraction)?;
        let batch = values.batch_from(done.len());
        done_cost += values.cost(batch.clone());
        done.extend(runner.embed(values, batch)?);
    }
    Ok(unfinished.take().map(|work| work.vectors).unwrap_or_default())
}

/// Gives each row the vector of its value, and keeps the result with the column. Fails if no row has a vector.
fn keep(
    column: &Column,
    runner: &Runner,
    is_own: bool,
    values: &DistinctValues,
    vectors: &[ValueVector],
) -> Result<Arc<ColumnEmbedding>> {
    let width = runner.width();
    let mut matrix = reserve_matrix(values.of_row.len(), width)?;
    let mut failures = Vec::new();
    for (row, value) in values.of_row.iter().enumerate() {
        match value.map(|value| &vectors[value as usize]) {
            Some(Ok(vector)) => matrix.extend_from_slice(vector),
            Some(Err(reason)) => failures.push((row, reason)),
            None => {}
        }
        matrix.resize((row + 1) * width, f32::NAN);
    }
    let note = failures.first().map(|(row, reason)| {
        let rows = counted(failures.len(), "row");
        format!(
            "\"{}\" could not be embedded in {rows}, first in row {}: {reason}",
            column.name,
            format_count(row + 1)
        )
    });
    // Nothing is kept then, so that the next run tries again, as when a drive with the pictures has been connected.
    if is_own && vectors.iter().all(ValueVector::is_err) {
        let path = failures.first().and_then(|&(row, _)| values.picture_path(row));
        let place = path.map(|path| format!(" ({})", path.display())).unwrap_or_default();
        return Err(Error::Data(
            note.map_or_else(|| format!("\"{}\" is empty", column.name), |note| note + &place),
        ));
    }
    let embedding = Arc::new(ColumnEmbedding {
        embedder: runner.embedder(),
        is_own,
        vectors: Arc::new(Matrix::from_values(width, matrix)),
        note: note.map(|note| note + "."),
    });
    column.embeddings.add(embedding.clone());
    Ok(embedding)
}
