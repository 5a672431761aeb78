//! A fitted recipe, which turns the rows of any table with the right columns into features.

use std::sync::Arc;

use serde::Serialize;

use super::encoders::{self, ColumnEncoder};
use super::steps::{self, FittedStep, ScalingParams, TransformContext};
use super::{Features, MissingPolicy, missing, notes};
use crate::linalg::{Matrix, RowMap};
use crate::table::Table;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};

/// The fitted encoders and steps that lead from a table's values to a feature matrix.
#[derive(Debug, PartialEq)]
pub struct Recipe {
    /// One for each table column that is used.
    pub encoders: Vec<ColumnEncoder>,
    /// The steps, in the order in which they run.
    pub steps: Vec<FittedStep>,
    /// If the recipe was fitted on a bare matrix, the number of its columns, whether used or not.
    pub bare_width: Option<usize>,
    /// Describes each column of the scaled matrix, before any PCA. A copy of the `Scaler`'s list.
    pub features: Vec<Feature>,
}

/// Where one column of the scaled matrix comes from, and how it was scaled.
///
/// The JSON of this type is the key `recipe.features` of `embed --report`, which must not change. Project and
/// network files have a type of their own for it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Feature {
    /// The name of the table column.
    pub column: String,
    /// The index within the vectors, if the column holds vectors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub component: Option<usize>,
    /// The component's name, such as a gene's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub component_name: Option<String>,
    /// The category that a one-hot feature stands for. Empty for the category of missing values.
    #[serde(rename = "level", skip_serializing_if = "Option::is_none")]
    pub category: Option<String>,
    /// The unit of the numbers, if the column holds dates.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ticks_per_day: Option<f64>,
    #[serde(flatten)]
    pub scaling: ScalingParams,
}

impl Recipe {
    pub fn new(encoders: Vec<ColumnEncoder>, steps: Vec<FittedStep>, bare_width: Option<usize>) -> Self {
        let features = steps.iter().find_map(|step| match step {
            FittedStep::Scaler(scaler) => Some(scaler.features.clone()),
            _ => None,
        });
        Self { encoders, steps, bare_width, features: features.unwrap_or_default() }
    }

    /// Computes the features of `rows` of any table. Nothing is fitted, so the features of one row do not depend
    /// on the other rows.
    pub fn transform(
        self: &Arc<Self>,
        table: &Table,
        rows: &RowMap,
        policy: MissingPolicy,
        monitor: &dyn Monitor,
    ) -> Result<Features> {
        monitor.progress(Stage::Features, 0.0)?;
        let mut notes = Vec::new();
        let columns = encoders::transform(self, table, policy, monitor, &mut notes)?;
        let rows = rows.filtered(&missing::usable_rows(table, &columns, policy, rows)?);
        notes.extend(notes::missing_in_new_rows(table, &columns, policy, &rows));
        let context = TransformContext { table, rows: &rows, is_fitting: false, monitor };
        let matrix = steps::transform(&self.steps, columns, &context)?;
        Ok(Features { matrix, rows, recipe: self.clone(), notes })
    }

    /// Rotates rows of principal components back to one column for each of `features`, keeping the Euclidean
    /// distances between them. Returns `None` if the recipe has no PCA, so that the rows have those columns already.
    pub fn undo_pca(&self, rows: &Matrix) -> Option<Matrix> {
        self.steps.iter().find_map(|step| match step {
            FittedStep::PcaStep(step) => Some(step.pca.rotate_to_input_space(rows)),
            _ => None,
        })
    }
}
