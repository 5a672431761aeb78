//! Builds the dense matrix from feature columns and their scaling, in one pass or, where possible, without a copy.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::ScalingParams;
use crate::features::feature_column::{FeatureColumn, FeatureValues};
use crate::features::steps::TransformContext;
use crate::linalg::{Matrix, RowMap};
use crate::table::block::{NumericBlock, reserve_matrix};
use crate::util::capacity;
use crate::util::error::Result;
use crate::util::progress::Stage;

/// How many rows one parallel task fills.
const CHUNK_ROWS: usize = 512;

/// Returns the matrix of `context.rows`, with each of `columns` scaled by its `params`.
pub fn scaled_matrix(
    columns: &[FeatureColumn],
    params: &[ScalingParams],
    context: &TransformContext<'_>,
) -> Result<Arc<Matrix>> {
    match unchanged_matrix(columns, params, context.rows) {
        Some(matrix) => Ok(matrix.clone()),
        None => fill_matrix(columns, params, context).map(Arc::new),
    }
}

/// Returns the table's own f32 matrix if the result would equal it: all of its rows and columns, in order, with
/// nothing to impute or scale.
fn unchanged_matrix<'a>(
    columns: &'a [FeatureColumn],
    params: &[ScalingParams],
    rows: &RowMap,
) -> Option<&'a Arc<Matrix>> {
    let FeatureValues::Component(NumericBlock::F32(matrix), _) = &columns[0].values else { return None };
    let is_matrix_column = |(index, column): (usize, &FeatureColumn)| match &column.values {
        FeatureValues::Component(NumericBlock::F32(source), component) => {
            Arc::ptr_eq(source, matrix) && *component == index
        }
        _ => false,
    };
    let is_unchanged = *rows == RowMap::All
        && columns.len() == matrix.columns()
        && columns.iter().enumerate().all(is_matrix_column)
        && columns.iter().all(|column| column.extent.missing == 0)
        && params.iter().all(ScalingParams::keeps_finite_values);
    is_unchanged.then_some(matrix)
}

fn fill_matrix(
    columns: &[FeatureColumn],
    params: &[ScalingParams],
    context: &TransformContext<'_>,
) -> Result<Matrix> {
    let TransformContext { table, rows, monitor, .. } = *context;
    let height = rows.count(table.rows);
    let width = columns.len();
    capacity::check_shape(height, width)?;
    let mut values = reserve_matrix(height, width)?;
    values.resize(height * width, 0.0);
    let rows_done = AtomicUsize::new(0);
    values.par_chunks_mut(CHUNK_ROWS * width).enumerate().try_for_each(|(chunk, out)| {
        let first_row = chunk * CHUNK_ROWS;
        let chunk_rows = first_row..first_row + out.len() / width;
        for (index, (column, params)) in columns.iter().zip(params).enumerate() {
            out.chunks_mut(width)
                .zip(column.read_mapped(rows, chunk_rows.clone())?)
                .for_each(|(row, value)| row[index] = params.apply(value));
        }
        // Fitting reports the first half of the progress.
        let done = rows_done.fetch_add(chunk_rows.len(), Ordering::Relaxed);
        monitor.progress(Stage::Features, 0.5 + 0.5 * done as f32 / height as f32)
    })?;
    Ok(Matrix::from_values(width, values))
}
