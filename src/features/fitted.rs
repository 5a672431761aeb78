//! A fitted recipe, and its use on any table.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::feature_column::{FeatureColumn, Source};
use super::filling::{matrix_of, usable_rows};
use super::matching::Matcher;
use super::scaling::Transform;
use super::{Features, MissingPolicy, report};
use crate::linalg::pca::Pca;
use crate::linalg::{Matrix, RowMap};
use crate::table::{ColumnKind, Table};
use crate::util::error::{Error, Result};
use crate::util::progress::{Monitor, Stage};

/// The fitted way from a table's values to features.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub features: Vec<Feature>,
    pub(super) pca: Option<Pca>,
    /// The columns of the bare matrix that it was fitted on, used or not.
    #[serde(default)]
    pub(super) bare_width: Option<usize>,
    #[serde(default)]
    pub(super) vector_widths: BTreeMap<String, usize>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Feature {
    pub column: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub component: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) component_name: Option<String>,
    /// The category that a one-hot feature stands for; empty for the missing one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) level: Option<String>,
    /// The unit of a date.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) ticks_per_day: Option<f64>,
    #[serde(flatten)]
    transform: Transform,
}

impl Feature {
    fn new(table: &Table, lane: &FeatureColumn, transform: Transform) -> Self {
        let column = &table.columns[lane.column];
        let (component, level) = match &lane.source {
            Source::Component(_, component) if !column.is_bare() => (Some(*component), None),
            Source::Level { categories, code, .. } => {
                (None, Some(categories.names.get(*code as usize).cloned().unwrap_or_default()))
            }
            _ => (None, None),
        };
        Self {
            column: column.name.clone(),
            component,
            component_name: component.and_then(|component| column.component_names.get(component).cloned()),
            ticks_per_day: column.ticks_per_day().filter(|_| level.is_none()),
            level,
            transform,
        }
    }
}

impl Recipe {
    pub(super) fn new(
        table: &Table,
        lanes: &[FeatureColumn],
        transforms: Vec<Transform>,
        pca: Option<Pca>,
    ) -> Self {
        let vectors = lanes
            .chunk_by(|a, b| a.column == b.column)
            .map(|lanes| &table.columns[lanes[0].column])
            .filter(|column| column.kind == ColumnKind::Vector);
        Self {
            features: lanes
                .iter()
                .zip(transforms)
                .map(|(lane, transform)| Feature::new(table, lane, transform))
                .collect(),
            pca,
            bare_width: table.bare_width(),
            vector_widths: vectors.map(|column| (column.name.clone(), column.width())).collect(),
        }
    }

    /// Whether one that was read from a file can be applied.
    pub fn is_sound(&self) -> bool {
        !self.features.is_empty() && self.pca.as_ref().is_none_or(|pca| pca.takes(self.features.len()))
    }

    /// The features of some rows of any table. Nothing is fitted, so a row's do not depend on the other rows.
    pub fn apply(
        self: &Arc<Self>,
        table: &Table,
        among: &RowMap,
        missing: MissingPolicy,
        monitor: &dyn Monitor,
    ) -> Result<Features> {
        monitor.progress(Stage::Features, 0.0)?;
        let mut matcher = Matcher { table, missing, monitor, notes: Vec::new() };
        let lanes = matcher.lanes(self)?;
        let transforms: Vec<Transform> = self.features.iter().map(|feature| feature.transform).collect();
        let rows = among.narrowed(&usable_rows(table, &lanes, missing, among)?);
        let matrix = matrix_of(table, &lanes, &transforms, &rows, monitor)?;
        if !matrix.largest_magnitude().is_finite() {
            let index = matrix.values().iter().take_while(|value| value.is_finite()).count();
            let (name, row) =
                (&self.features[index % lanes.len()].column, rows.table_row(index / lanes.len()) + 1);
            return Err(Error::Data(format!(
                "\"{name}\" has a value too large for 32-bit floats, in row {row}"
            )));
        }
        let mut notes = matcher.notes;
        notes.extend(report::missing_in_new_rows(table, &lanes, missing, &rows));
        Ok(Features { matrix: self.reduced(matrix), rows, recipe: self.clone(), notes })
    }

    pub(super) fn reduced(&self, matrix: Arc<Matrix>) -> Arc<Matrix> {
        let Some(pca) = &self.pca else { return matrix };
        let mut scores = pca.apply(&matrix);
        scores.values_mut().par_iter_mut().for_each(|score| *score = (f64::from(*score) * pca.unit()) as f32);
        Arc::new(scores)
    }

    /// Rows of the matrix with one column for each feature. `None` if there is no PCA, and they are so already.
    pub fn turned_back(&self, rows: &Matrix) -> Option<Matrix> {
        self.pca.as_ref().map(|pca| pca.turned_back(rows))
    }
}
