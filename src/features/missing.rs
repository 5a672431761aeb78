//! Finds the rows that get no place: those with no measured feature, and those that the `MissingPolicy` drops or
//! refuses. Imputing is done by the `Scaler`.

use super::MissingPolicy;
use super::feature_column::{FeatureColumn, FeatureValues};
use crate::linalg::RowMap;
use crate::table::{Categories, Table};
use crate::util::error::{Error, Result};
use crate::util::text::counted;

/// Returns for each table row whether it can be embedded. Under `MissingPolicy::Fail`, a missing or infinite value
/// is an error only if it is in one of `embedded_rows`.
pub fn usable_rows(
    table: &Table,
    columns: &[FeatureColumn],
    policy: MissingPolicy,
    embedded_rows: &RowMap,
) -> Result<Vec<bool>> {
    let mut is_usable = vec![true; table.rows];
    if policy == MissingPolicy::Impute {
        for row in unmeasured_rows(table, columns)? {
            is_usable[row as usize] = false;
        }
        return Ok(is_usable);
    }
    for column in columns.iter().filter(|column| column.extent.missing > 0) {
        for (row, value) in column.read(0..table.rows)?.into_iter().enumerate() {
            if value.is_finite() {
                continue;
            }
            if policy == MissingPolicy::Fail && embedded_rows.matrix_row(row).is_some() {
                let name = &table.columns[column.table_column].name;
                let count = counted(column.extent.missing, "missing or infinite value");
                return Err(Error::Data(format!(
                    "\"{name}\" has {count}, first in row {}; impute them, drop those rows or leave the column out",
                    row + 1
                )));
            }
            is_usable[row] = false;
        }
    }
    Ok(is_usable)
}

/// The rows in which every feature is missing. Imputing would put them all on one spot that means nothing.
fn unmeasured_rows(table: &Table, columns: &[FeatureColumn]) -> Result<Vec<u32>> {
    let is_complete = |column: &FeatureColumn| match column.values {
        FeatureValues::OneHot { .. } => {
            !column.is_embedded && table.columns[column.table_column].missing_count() == 0
        }
        _ => column.extent.missing == 0 && !column.is_tick_box,
    };
    // If the table is nothing but tick boxes, leaving all of them blank is an answer.
    if columns.iter().any(is_complete) || columns.iter().all(|column| column.is_tick_box) {
        return Ok(Vec::new());
    }
    let mut rows: Vec<u32> = (0..table.rows as u32).collect();
    for column in columns {
        if let FeatureValues::OneHot { code, .. } = column.values {
            if code != 0 {
                continue;
            }
            // A fitted encoder has renumbered the missing category, so the table's own column is asked.
            let categories = table.columns[column.table_column].categories()?;
            rows.retain(|&row| categories.codes[row as usize] == Categories::MISSING);
        } else {
            let mut values =
                column.read_mapped(&RowMap::Only(rows.as_slice().into()), 0..rows.len())?.into_iter();
            rows.retain(|_| {
                values.next().is_some_and(|value| !value.is_finite() || (column.is_tick_box && value == 0.0))
            });
        }
        if rows.is_empty() {
            break;
        }
    }
    Ok(rows)
}
