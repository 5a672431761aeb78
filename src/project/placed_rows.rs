//! The rows of another table, placed on a finished map.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use crate::analysis::vote::Tally;
use crate::features::Recipe;
use crate::linalg::{Matrix, RowMap};
use crate::table::interpret::two_values::canonical_spelling;
use crate::table::{Categories, Table};
use crate::umap::neighbors::NO_NEIGHBOR;
use crate::util::text::{counted, format_count, listed};

/// Another table's rows on a map.
#[derive(Clone)]
pub struct PlacedRows {
    pub positions: Matrix,
    pub rows: RowMap,
    /// The table rows that are far from all training rows, rising. A network alone cannot tell.
    pub far: Option<Vec<u32>>,
    /// `None` for rows that a network alone has placed. A project does not store these, so they are searched again.
    pub neighbors: Option<TrainingNeighbors>,
    /// The recipe that made their features, if it is known.
    pub recipe: Option<Arc<Recipe>>,
    /// What the recipe did, as sentences.
    pub notes: Vec<String>,
    /// From the features in host memory to the places in host memory.
    pub seconds: f64,
}

/// Each placed row's nearest rows of the map's own table.
#[derive(Clone)]
pub struct TrainingNeighbors {
    pub k: usize,
    /// `k` table rows for each placed row, nearest first, padded with `NO_NEIGHBOR`.
    pub rows: Vec<u32>,
}

/// A label for each row of an added table, with the share of its neighbours' votes that the label got.
pub struct PredictedLabels {
    pub codes: Vec<u32>,
    pub confidence: Vec<f32>,
}

impl PlacedRows {
    /// Lets each placed row's neighbours vote on its label. `code_of` gives the label of a row of the map's own table.
    /// A row that gets no vote has `Categories::MISSING` and NaN.
    pub fn predict(&self, table_rows: usize, code_of: impl Fn(usize) -> u32 + Sync) -> PredictedLabels {
        let mut predicted = PredictedLabels {
            codes: vec![Categories::MISSING; table_rows],
            confidence: vec![f32::NAN; table_rows],
        };
        let Some(TrainingNeighbors { k, rows }) = &self.neighbors else { return predicted };
        let vote = |tally: &mut Tally, neighbors: &[u32]| {
            tally.count(
                neighbors.iter().take_while(|&&row| row != NO_NEIGHBOR).map(|&row| code_of(row as usize)),
                *k,
            );
            (tally.winner(), tally.share(tally.winner()))
        };
        let votes: Vec<(u32, f32)> = rows.par_chunks(*k).map_init(Tally::default, vote).collect();
        for (row, (code, confidence)) in self.rows.iter(table_rows).zip(votes) {
            predicted.codes[row] = code;
            predicted.confidence[row] = confidence;
        }
        predicted
    }

    /// For each row of the added `table`, an index into `names`: that of its own value in the column called `column`
    /// if it has one, and otherwise the predicted one. A value that `names` lacks gives `Categories::MISSING`.
    pub fn own_or_predicted(
        &self,
        table: &Table,
        column: Option<&str>,
        names: &[&str],
        code_of: impl Fn(usize) -> u32 + Sync,
    ) -> Vec<u32> {
        let mut codes = self.predict(table.rows, code_of).codes;
        let own_column =
            column.and_then(|name| table.columns[table.column_index(name).ok()?].categories().ok());
        let Some(own) = own_column else { return codes };
        let exact: HashMap<&str, u32> = names.iter().copied().zip(0..).collect();
        let respelt: HashMap<String, u32> =
            names.iter().map(|name| canonical_spelling(name)).zip(0..).collect();
        let translated =
            |name: &String| exact.get(name.as_str()).or(respelt.get(&canonical_spelling(name))).copied();
        let translations: Vec<Option<u32>> = own.names.iter().map(translated).collect();
        for (code, &own_code) in codes.iter_mut().zip(&own.codes) {
            if let Some(translation) = translations.get(own_code as usize) {
                *code = translation.unwrap_or(Categories::MISSING);
            }
        }
        codes
    }

    pub fn is_far(&self, row: usize) -> bool {
        self.far.as_ref().is_some_and(|far| far.binary_search(&(row as u32)).is_ok())
    }

    pub fn far_warning(&self) -> Option<String> {
        self.far.as_ref().filter(|far| !far.is_empty()).map(|far| {
            format!(
                "Far from all training data, so placed with little meaning: {} of {} (row {}).",
                format_count(far.len()),
                counted(self.positions.rows(), "row"),
                listed(far.iter().map(|row| row + 1))
            )
        })
    }
}
