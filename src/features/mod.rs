//! Turns a table's columns into the matrix that UMAP sees, in the manner of a scikit-learn pipeline.
//!
//! 1. An `Encoder` for each column turns it into one or more numeric `FeatureColumn`s, which are views of the table.
//! 2. Rows with no measured feature are dropped. Rows with some missing values are dropped or refused, if the
//!    `MissingPolicy` says so.
//! 3. A list of `Step`s imputes, scales, reduces and corrects the features.
//!
//! Raw counts, and other sparse matrices that PCA is to reduce, need no encoder, and go straight to the steps.
//!
//! `Features::new` fits the encoders and steps, and keeps them as a `Recipe` that can transform new rows. Every
//! guess, and every value that was changed or dropped, is reported in `Features::notes`.

mod config;
#[cfg(test)]
mod counts_tests;
pub mod embedding;
pub mod encoders;
mod feature_column;
mod metric_input;
mod missing;
mod notes;
#[cfg(feature = "gui")]
pub mod overview;
mod recipe;
mod settings;
pub mod steps;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use self::config::{AngleUnit, ColumnConfig, MissingPolicy, RecipeConfig, RowScope, Scale};
pub use self::recipe::{Feature, Recipe};
#[cfg(feature = "gui")]
pub use self::settings::ColumnSettings;
pub use self::settings::{RecipeSettings, TFIDF, canonical_model_name};
use self::steps::{BatchCorrection, FitContext, SparseData, StepData};
use crate::linalg::{Matrix, RowMap};
use crate::table::Table;
use crate::umap::MetricInput;
use crate::util::error::{Error, Result};
use crate::util::progress::{Monitor, Stage};

/// The feature matrix of some rows of a table, with the recipe that made it.
pub struct Features {
    pub matrix: Arc<Matrix>,
    /// The table row of each row of `matrix`.
    pub rows: RowMap,
    pub recipe: Arc<Recipe>,
    /// Sentences that tell the user what was done.
    pub notes: Vec<String>,
    /// The share of the scaled features' variance that PCA kept, if it was fitted on these rows, and otherwise 1.
    pub kept_variance: f64,
}

impl Features {
    /// Fits a recipe to `table` and transforms the rows in `config.scope`, as scikit-learn's `fit_transform` does.
    pub fn new(
        table: &Table,
        config: &RecipeConfig,
        metric_input: MetricInput,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        monitor.progress(Stage::Features, 0.0)?;
        let is_precomputed = metric_input == MetricInput::Distances;
        if is_precomputed && (config.pca.is_some() || !matches!(config.scale, Scale::Auto | Scale::None)) {
            return Err(Error::Setting(
                "precomputed distances can be neither scaled nor reduced by PCA".into(),
            ));
        }

        if is_precomputed && config.features().any(|index| config.columns[index].kind.modality().is_some()) {
            return Err(Error::Setting(
                "the precomputed metric needs distances, and not texts or pictures".into(),
            ));
        }

        if let Some(batch) = &config.batch {
            BatchCorrection::check_column(table, batch, |index| config.column_at(index).role)?;
            if metric_input.needs_raw_values() {
                return Err(Error::Setting(
                    "this metric needs the features as they are, so batches cannot be corrected under it"
                        .into(),
                ));
            }
        }

        let mut notes = Vec::from_iter(notes::unused_text(table, config));
        let EncodedRows { encoders, data, is_usable } =
            match SparseData::of_features(table, config, metric_input, &mut notes)? {
                Some(data) => {
                    let is_usable = data.usable_rows(monitor)?;
                    notes.extend(notes::rows_without_counts(
                        config.scope.rows.iter(table.rows).filter(|&row| !is_usable[row]).count(),
                    ));
                    EncodedRows { encoders: Vec::new(), data: StepData::Sparse(data), is_usable }
                }
                None => EncodedRows::fit(table, config, metric_input, monitor, &mut notes)?,
            };
        let rows = config.scope.rows.filtered(&is_usable);
        let scaled_on = config.scope.scaled_on.filtered(&is_usable);
        let context = FitContext { table, config, metric_input, rows: &rows, scaled_on: &scaled_on, monitor };
        let (steps, matrix, kept_variance) = steps::fit_transform(data, &context, &mut notes)?;
        let recipe = Arc::new(Recipe::new(encoders, steps, table.bare_matrix_width()));
        Ok(Self { matrix, rows, recipe, notes, kept_variance })
    }
}

/// What enters the steps.
struct EncodedRows {
    encoders: Vec<encoders::ColumnEncoder>,
    data: StepData,
    /// For each table row, whether it can be embedded.
    is_usable: Vec<bool>,
}

impl EncodedRows {
    fn fit(
        table: &Table,
        config: &RecipeConfig,
        metric_input: MetricInput,
        monitor: &dyn Monitor,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let is_precomputed = metric_input == MetricInput::Distances;
        let mut encoded = encoders::fit_transform(table, config, monitor, notes)?;
        match metric_input {
            MetricInput::Angles => metric_input::put_latitude_first(&mut encoded),
            MetricInput::Distances => {
                metric_input::keep_distances_to(&config.scope.rows, table, &mut encoded)?
            }
            _ => {}
        }
        let mut encoders = Vec::new();
        let mut columns = Vec::new();
        for column in encoded {
            encoders.push(column.encoder);
            columns.extend(column.outputs);
        }

        // A missing distance means that two rows are not linked, and is no reason to drop either.
        let is_usable = if is_precomputed {
            vec![true; table.rows]
        } else {
            missing::usable_rows(table, &columns, config.missing, &config.scope.rows)?
        };
        let rows = config.scope.rows.filtered(&is_usable);

        if is_precomputed {
            notes.extend(notes::missing_distances(&columns));
        } else {
            notes.extend(notes::missing_values(table, &columns, config, &rows));
        }
        Ok(Self { encoders, data: StepData::Columns(columns), is_usable })
    }
}
