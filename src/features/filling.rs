//! From lanes and their transforms to a matrix.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::MissingPolicy;
use super::feature_column::{FeatureColumn, Source};
use super::scaling::Transform;
use crate::linalg::{Matrix, RowMap};
use crate::table::Table;
use crate::table::block::{Block, room};
use crate::util::error::{Error, Result};
use crate::util::progress::{Monitor, Stage};
use crate::util::text::counted;

const BAND_ROWS: usize = 512;

/// One flag a table row. Only a gap `among` some rows is a failure.
pub fn usable_rows(
    table: &Table,
    lanes: &[FeatureColumn],
    missing: MissingPolicy,
    among: &RowMap,
) -> Result<Vec<bool>> {
    let mut keep = vec![true; table.rows];
    for lane in lanes.iter().filter(|lane| lane.extent.missing > 0 && missing != MissingPolicy::Impute) {
        let gaps = lane.read(0..table.rows)?.into_iter().enumerate().filter(|(_, value)| !value.is_finite());
        for (row, _) in gaps {
            if missing == MissingPolicy::Fail && among.matrix_row(row).is_some() {
                let (name, count) = (
                    &table.columns[lane.column].name,
                    counted(lane.extent.missing, "missing or infinite value"),
                );
                return Err(Error::Data(format!(
                    "\"{name}\" has {count}, first in row {}; impute them, drop those rows or leave the column out",
                    row + 1
                )));
            }
            keep[row] = false;
        }
    }
    Ok(keep)
}

pub fn matrix_of(
    table: &Table,
    lanes: &[FeatureColumn],
    transforms: &[Transform],
    rows: &RowMap,
    monitor: &dyn Monitor,
) -> Result<Arc<Matrix>> {
    whole_block(lanes, transforms, rows)
        .map_or_else(|| fill_matrix(table, lanes, transforms, rows, monitor).map(Arc::new), Ok)
}

/// The table's own matrix, if the features are just that.
fn whole_block(lanes: &[FeatureColumn], transforms: &[Transform], rows: &RowMap) -> Option<Arc<Matrix>> {
    let Source::Component(Block::Single(matrix), _) = &lanes[0].source else { return None };
    let is_next = |(index, lane): (usize, &FeatureColumn)| {
        matches!(&lane.source, Source::Component(Block::Single(own), component) if Arc::ptr_eq(own, matrix) && *component == index)
            && lane.extent.missing == 0
    };
    let unchanged = *rows == RowMap::All
        && transforms.iter().all(|transform| Transform { fill: 0.0, ..*transform } == Transform::IDENTITY);
    (unchanged && lanes.len() == matrix.columns() && lanes.iter().enumerate().all(is_next))
        .then(|| matrix.clone())
}

fn fill_matrix(
    table: &Table,
    lanes: &[FeatureColumn],
    transforms: &[Transform],
    rows: &RowMap,
    monitor: &dyn Monitor,
) -> Result<Matrix> {
    let (height, width) = (rows.count(table.rows), lanes.len());
    crate::util::capacity::check_shape(height, width)?;
    let mut values = room(height, width)?;
    values.resize(height * width, 0.0);
    let rows_done = AtomicUsize::new(0);
    values.par_chunks_mut(BAND_ROWS * width).enumerate().try_for_each(|(band, out)| {
        let band = band * BAND_ROWS..band * BAND_ROWS + out.len() / width;
        for (index, (lane, transform)) in lanes.iter().zip(transforms).enumerate() {
            out.chunks_mut(width)
                .zip(lane.read_among(rows, band.clone())?)
                .for_each(|(row, value)| row[index] = transform.apply(value));
        }
        monitor.progress(
            Stage::Features,
            0.5 + 0.5 * rows_done.fetch_add(band.len(), Ordering::Relaxed) as f32 / height as f32,
        )
    })?;
    Ok(Matrix::from_values(width, values))
}
