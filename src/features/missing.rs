//! Finds the rows that the `MissingPolicy` drops or refuses. Imputing is done by the `Scaler`.

use super::MissingPolicy;
use super::feature_column::FeatureColumn;
use crate::linalg::RowMap;
use crate::table::Table;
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
