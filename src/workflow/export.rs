//! Writes a map beside the columns of its table.

use std::collections::HashSet;
use std::path::Path;

use crate::linalg::RowMap;
use crate::project::{Map, PlacedRows};
use crate::table::write::{Export, ExportContents, ExportOutcome};
use crate::table::{Column, Table};
use crate::util::error::Result;
use crate::util::progress::Monitor;

/// The exported column that marks placed rows which are far from all training rows.
const FAR_COLUMN: &str = "far_from_training";

pub struct MapExport<'a> {
    /// The map's table, with its label columns.
    pub table: &'a Table,
    pub map: &'a Map,
    /// The table rows to write. A row that is not on the map gets empty coordinates.
    pub rows: &'a RowMap,
    /// Columns of scores, which follow the coordinates.
    pub scores: &'a [Column],
    pub contents: ExportContents,
}

impl MapExport<'_> {
    pub fn write(&self, path: &Path, monitor: &dyn Monitor) -> Result<ExportOutcome> {
        let mut measures = self.scores.to_vec();
        measures.extend(self.map.disconnected_column(self.table.rows)?);
        let features: Vec<usize> = self.map.config.recipe.features().collect();
        let selection = match self.rows {
            RowMap::All => None,
            RowMap::Only(rows) => Some(&rows[..]),
        };
        let export = Export {
            table: self.table,
            map: &self.map.positions,
            mapped_rows: &self.map.rows,
            selection,
            contents: self.contents,
            scores: &measures,
            features: &features,
        };
        export.write(path, monitor)
    }
}

/// Writes the rows of `table`, which were placed on another table's map, with their positions there.
pub fn export_placed_rows(
    table: &Table,
    placed: &PlacedRows,
    contents: ExportContents,
    path: &Path,
    monitor: &dyn Monitor,
) -> Result<ExportOutcome> {
    let far = placed
        .far
        .as_ref()
        .map(|far| Column::from_flags(FAR_COLUMN, far, &placed.rows, table.rows))
        .transpose()?;
    let feature_names: HashSet<&String> =
        placed.recipe.iter().flat_map(|recipe| &recipe.features).map(|feature| &feature.column).collect();
    let features: Vec<usize> = (0..table.columns.len())
        .filter(|&index| feature_names.contains(&table.columns[index].name))
        .collect();
    let export = Export {
        table,
        map: &placed.positions,
        mapped_rows: &placed.rows,
        selection: None,
        contents,
        scores: far.as_slice(),
        features: &features,
    };
    export.write(path, monitor)
}
