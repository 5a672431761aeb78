//! The step that removes the differences between batches, with Harmony, and measures how well they mix.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use super::{FitContext, Step, StepData, TransformContext};
use crate::linalg::harmony::Harmony;
use crate::linalg::{Matrix, RowMap, squared_distance};
use crate::table::interpret::spellings::SpellingIndex;
use crate::table::{ColumnKind, Role, Table};
use crate::util::error::{Error, Result};
use crate::util::progress::Stage;
use crate::util::random;
use crate::util::text::{counted, format_count, percent};

/// The correction is fitted on up to this many rows, and on some more of small batches.
const SAMPLE_ROWS: usize = 50_000;
const MIN_SAMPLE_ROWS_PER_BATCH: usize = 300;
const MAX_BATCHES: usize = 256;
/// With fewer rows in a batch on average, the column holds ids or measurements.
const MIN_MEAN_BATCH_ROWS: usize = 3;
/// Mixing is measured among this many rows, by this many neighbours of each.
const MIXING_ROWS: usize = 3000;
const MIXING_NEIGHBORS: usize = 30;
/// How many rows are corrected between two reports of progress.
const CHUNK_ROWS: usize = 1 << 14;

/// Runs if `RecipeConfig::batch` names a column that has several values among the rows.
#[derive(Debug, PartialEq)]
pub struct BatchCorrection {
    pub column: String,
    /// The column's values, in the order in which `harmony` numbers them. A missing value is empty.
    pub batches: Vec<String>,
    pub harmony: Harmony,
    pub mixing: Mixing,
}

/// The share of a row's nearest neighbours among the features that come from another batch.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Mixing {
    pub before: f64,
    pub after: f64,
    /// What the share would be if the batches were perfectly mixed.
    pub ideal: f64,
}

impl Mixing {
    pub fn sentence(self) -> String {
        let [before, after, ideal] = [self.before, self.after, self.ideal].map(percent);
        format!("Neighbours from another batch: {before} before, {after} after, and {ideal} if fully mixed.")
    }
}

impl Step for BatchCorrection {
    fn fit(data: &StepData, context: &FitContext<'_>, notes: &mut Vec<String>) -> Result<Option<Self>> {
        let Some(column) = &context.config.batch else { return Ok(None) };
        let matrix = data.matrix()?;
        let (batches, of_row) = batches_of(context.table, column, context.rows)?;
        if batches.len() < 2 {
            notes.push(format!("These rows have only one value of {column}, so no batches were corrected."));
            return Ok(None);
        }
        if batches.len() > MAX_BATCHES.min(of_row.len() / MIN_MEAN_BATCH_ROWS) {
            return Err(Error::Data(format!(
                "\"{column}\" has {} in {}, which is too many for batches",
                counted(batches.len(), "different value"),
                counted(of_row.len(), "row")
            )));
        }

        let select = |rows: &[u32]| {
            (matrix.select_rows(rows), Vec::from_iter(rows.iter().map(|&row| of_row[row as usize])))
        };
        let (sample, sample_batches) = select(&sample_of_each(&of_row, batches.len()));
        let progress = |done: f32| context.monitor.progress(Stage::Features, 0.8 + 0.1 * done);
        let harmony = Harmony::fit(&sample, &sample_batches, batches.len(), &progress)?;

        let (mut probes, probe_batches) = select(&random::sample(matrix.rows(), MIXING_ROWS));
        let before = mixing_share(&probes, &probe_batches, MIXING_NEIGHBORS);
        harmony.correct(probes.values_mut(), &Vec::from_iter(probe_batches.iter().copied().map(Some)));
        let after = mixing_share(&probes, &probe_batches, MIXING_NEIGHBORS);
        let mixing = Mixing { before, after, ideal: mixing_share(&probes, &probe_batches, probes.rows()) };
        notes.push(format!(
            "Corrected for the {} batches of {column}, with Harmony. {}",
            format_count(batches.len()),
            mixing.sentence()
        ));
        Ok(Some(Self { column: column.clone(), batches, harmony, mixing }))
    }

    fn transform(&self, data: StepData, context: &TransformContext<'_>) -> Result<StepData> {
        let mut matrix = Arc::unwrap_or_clone(data.into_matrix()?);
        let batches = self.known_batches(context.table, context.rows)?;
        let columns = matrix.columns();
        for (index, (rows, of_rows)) in
            matrix.values_mut().chunks_mut(CHUNK_ROWS * columns).zip(batches.chunks(CHUNK_ROWS)).enumerate()
        {
            context
                .monitor
                .progress(Stage::Features, 0.9 + 0.1 * (index * CHUNK_ROWS) as f32 / batches.len() as f32)?;
            self.harmony.correct(rows, of_rows);
        }
        Ok(StepData::Dense(Arc::new(matrix)))
    }
}

impl BatchCorrection {
    /// Fails unless the column called `name` can tell the batches.
    pub fn check_column(table: &Table, name: &str, role_at: impl Fn(usize) -> Role) -> Result<()> {
        let index = table.column_index(name)?;
        if matches!(table.columns[index].kind, ColumnKind::Vector | ColumnKind::Other) {
            return Err(Error::Data(format!(
                "\"{name}\" does not hold one value a row, so it cannot name the batches"
            )));
        }
        if role_at(index) == Role::Feature {
            return Err(Error::Data(format!("\"{name}\" names the batches, so it cannot be a feature too")));
        }
        Ok(())
    }

    /// The number of each row's batch, if the correction was fitted on that batch.
    fn known_batches(&self, table: &Table, rows: &RowMap) -> Result<Vec<Option<u32>>> {
        if table.column_index(&self.column).is_err() {
            return Ok(vec![None; rows.count(table.rows)]);
        }
        let numbers: HashMap<&String, u32> = self.batches.iter().zip(0..).collect();
        let (names, of_row) = batches_of(table, &self.column, rows)?;
        let spellings = SpellingIndex::new(&self.batches);
        let known = Vec::from_iter(
            names.iter().map(|name| numbers.get(name).copied().or_else(|| spellings.find(name))),
        );
        Ok(of_row.into_iter().map(|batch| known[batch as usize]).collect())
    }

    /// A sentence about the new rows that cannot be corrected, if there are any.
    pub fn unknown_batches_note(&self, table: &Table, rows: &RowMap) -> Result<Option<String>> {
        let count = self.known_batches(table, rows)?.iter().filter(|batch| batch.is_none()).count();
        Ok((count > 0).then(|| {
            format!(
                "The map was corrected for {}, and has not seen the batch of {}, so their batch may shift them. To correct them too, make one map of all files.",
                self.column,
                counted(count, "new row")
            )
        }))
    }
}

/// The values that `column` has among `rows`, and the index of each row's value.
fn batches_of(table: &Table, column: &str, rows: &RowMap) -> Result<(Vec<String>, Vec<u32>)> {
    let categories = table.columns[table.column_index(column)?].merged_categories()?;
    let mut names = Vec::new();
    let mut numbers = HashMap::new();
    let mut number_of = |row: usize| {
        *numbers.entry(categories.codes[row]).or_insert_with(|| {
            names.push(categories.name_of(row).unwrap_or_default().to_owned());
            names.len() as u32 - 1
        })
    };
    let of_row = rows.iter(table.rows).map(&mut number_of).collect();
    Ok((names, of_row))
}

/// A sample of the rows in which each batch has its share, or at least `MIN_SAMPLE_ROWS_PER_BATCH`.
fn sample_of_each(of_row: &[u32], batch_count: usize) -> Vec<u32> {
    let (starts, members) =
        crate::util::buckets::into_buckets(batch_count, of_row.iter().copied().zip(0u32..));
    let sample_of = |bounds: &[usize]| {
        let members = &members[bounds[0]..bounds[1]];
        let wanted = (members.len() * SAMPLE_ROWS).div_ceil(of_row.len()).max(MIN_SAMPLE_ROWS_PER_BATCH);
        random::sample(members.len(), wanted)
            .into_iter()
            .map(|index| members[index as usize])
            .collect::<Vec<_>>()
    };
    starts.windows(2).flat_map(sample_of).collect()
}

/// The mean share of a row's nearest `neighbors` that are of another batch.
fn mixing_share(rows: &Matrix, batches: &[u32], neighbors: usize) -> f64 {
    let neighbors = neighbors.min(rows.rows() - 1);
    let strangers_of = |row: usize| {
        let others = (0..rows.rows()).filter(|&other| other != row);
        let mut others =
            Vec::from_iter(others.map(|other| (squared_distance(rows.row(row), rows.row(other)), other)));
        others.select_nth_unstable_by(neighbors - 1, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        others[..neighbors].iter().filter(|&&(_, other)| batches[other] != batches[row]).count()
    };
    (0..rows.rows()).into_par_iter().map(strangers_of).sum::<usize>() as f64
        / (rows.rows() * neighbors) as f64
}
