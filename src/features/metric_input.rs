//! Arranges the encoded columns for the metrics that give each column a meaning: haversine and precomputed.

use super::encoders::EncodedColumn;
use crate::linalg::RowMap;
use crate::table::Table;
use crate::util::error::{Error, Result};
use crate::util::text::{counted, format_count};

/// Swaps two columns if their names show that the longitude comes first. The haversine metric takes the latitude
/// first.
pub fn put_latitude_first(columns: &mut [EncodedColumn]) {
    let [first, second] = columns else { return };
    if first.outputs.len() != 1 || second.outputs.len() != 1 {
        return;
    }
    let name_has = |column: &EncodedColumn, part: &str| column.encoder.column.to_lowercase().contains(part);
    let is_longitude = |column: &EncodedColumn| name_has(column, "lon") || name_has(column, "lng");
    let is_latitude = |column: &EncodedColumn| name_has(column, "lat");
    if !is_longitude(second) && (is_longitude(first) || (is_latitude(second) && !is_latitude(first))) {
        std::mem::swap(first, second);
    }
}

/// Of a square matrix of precomputed distances, keeps the columns that hold the distances to `embedded_rows`.
pub fn keep_distances_to(
    embedded_rows: &RowMap,
    table: &Table,
    columns: &mut Vec<EncodedColumn>,
) -> Result<()> {
    let feature_count: usize = columns.iter().map(|column| column.outputs.len()).sum();
    if feature_count != table.rows {
        return Err(Error::Data(format!(
            "the precomputed metric needs a square matrix of distances, and {} has {} and {} features",
            table.name,
            counted(table.rows, "row"),
            format_count(feature_count)
        )));
    }
    let mut is_embedded = (0..table.rows).map(|row| embedded_rows.matrix_row(row).is_some());
    for column in columns.iter_mut() {
        let keep: Vec<bool> = is_embedded.by_ref().take(column.outputs.len()).collect();
        column.retain_outputs(&keep);
    }
    columns.retain(|column| !column.outputs.is_empty());
    Ok(())
}
