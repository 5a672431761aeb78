//! Finds the fields that make a row an outlier: those in which it differs most from the median of its neighbours.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use rayon::prelude::*;

use crate::analysis::NeighborGraph;
use crate::linalg::Matrix;
use crate::table::{Field, Table};
use crate::umap::neighbors::DistanceIndex;
use crate::umap::{Metric, MetricInput};
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};

/// A field is blamed if it makes up this share of the row's squared difference from its neighbours.
const MIN_SHARE: f32 = 0.2;
const MAX_FIELDS: usize = 3;
const BATCH_ROWS: usize = 256;

/// The features of the rows that are compared.
pub(super) struct ComparedRows<'a> {
    pub table: &'a Table,
    pub graph: &'a NeighborGraph,
    /// The features before clipping and PCA, if any value was clipped.
    pub unclipped: Option<Arc<Matrix>>,
}

impl ComparedRows<'_> {
    /// The blamed fields of each of `vertices`, by table row. A row that differs a little in many fields has no entry.
    pub fn blame(&self, vertices: &[u32], monitor: &dyn Monitor) -> Result<BTreeMap<u32, Vec<Field>>> {
        let graph = self.graph;
        if graph.metric.metric == Metric::Precomputed {
            return Ok(BTreeMap::new());
        }
        let matrix = self.unclipped.as_ref().unwrap_or(&graph.features.matrix);
        // Under these metrics, rows are compared as unit vectors.
        let compares_directions = graph.metric.metric.input() == MetricInput::Directions;
        let directions =
            compares_directions.then(|| DistanceIndex::new(matrix.clone(), graph.metric)).transpose()?;
        let fields = self.feature_fields();
        let blame_batch = |vertices: &[u32]| {
            monitor.progress(Stage::Check, 0.9)?;
            let mut differences = Matrix::zeros(vertices.len(), matrix.columns());
            for (index, &vertex) in vertices.iter().enumerate() {
                let matrix_row = |vertex: u32| graph.search.neighbors.order.rows[vertex as usize];
                let rows: Vec<u32> =
                    [vertex].into_iter().chain(graph.nearest(vertex as usize)).map(matrix_row).collect();
                let rows = directions
                    .as_ref()
                    .map_or_else(|| matrix.select_rows(&rows), |index| index.transformed_rows(&rows));
                write_difference_from_median(&rows, differences.row_mut(index));
            }
            let before_pca =
                if self.unclipped.is_none() { graph.features.recipe.undo_pca(&differences) } else { None };
            let differences = before_pca.unwrap_or(differences);
            let entry = |(index, &vertex): (usize, &u32)| {
                (graph.table_row(vertex as usize) as u32, largest_parts(differences.row(index), &fields))
            };
            Ok(vertices.iter().enumerate().map(entry).filter(|(_, fields)| !fields.is_empty()).collect())
        };
        let batches: Vec<Vec<_>> = vertices.par_chunks(BATCH_ROWS).map(blame_batch).collect::<Result<_>>()?;
        Ok(batches.into_iter().flatten().collect())
    }

    /// The field that each feature comes from. `None` for a vector's unnamed component, which is never blamed.
    fn feature_fields(&self) -> Vec<Option<Field>> {
        let table = self.table;
        let indices: HashMap<&str, usize> =
            table.columns.iter().map(|column| column.name.as_str()).zip(0..).collect();
        let features = self.graph.features.recipe.features.iter();
        features
            .map(|feature| {
                let index = *indices.get(feature.column.as_str())?;
                (!table.columns[index].has_anonymous_components()).then(|| feature.field(table, index))
            })
            .collect()
    }
}

/// Writes the first of `rows`, less the median of the others. Writes nothing if there are no others.
fn write_difference_from_median(rows: &Matrix, difference: &mut [f32]) {
    let mut values = Vec::new();
    for (column, difference) in difference.iter_mut().enumerate().filter(|_| rows.rows() > 1) {
        values.clear();
        values.extend(rows.column(column).skip(1));
        let middle = values.len() / 2;
        *difference = rows.row(0)[column] - *values.select_nth_unstable_by(middle, f32::total_cmp).1;
    }
}

/// The fields that make up the largest shares of the squared `difference`, the largest first.
fn largest_parts(difference: &[f32], fields: &[Option<Field>]) -> Vec<Field> {
    let square = |value: &f32| f64::from(*value).powi(2);
    let total: f64 = difference.iter().map(square).sum();
    let mut parts = Vec::<(Field, f64)>::new();
    for (field, value) in fields.iter().zip(difference).filter_map(|(field, value)| Some(((*field)?, value)))
    {
        // The one-hot features of a categorical column are adjacent, and count as one field.
        match parts.last_mut().filter(|(last, _)| *last == field) {
            Some((_, sum)) => *sum += square(value),
            None => parts.push((field, square(value))),
        }
    }
    parts.retain(|&(_, sum)| sum / total >= f64::from(MIN_SHARE));
    parts.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    parts.into_iter().take(MAX_FIELDS).map(|(field, _)| field).collect()
}
