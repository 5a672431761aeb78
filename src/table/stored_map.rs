//! A map that a file already holds, shown without recomputing.

use super::{Column, ColumnKind, Field, Table};
use crate::linalg::{Matrix, RowMap};
use crate::util::error::{Error, Result};

pub struct StoredMap {
    pub positions: Matrix,
    /// Rows that lack a coordinate are left out.
    pub rows: RowMap,
}

/// "UMAP_1" and "X_umap" as ("umap", "1") and ("umap", "").
fn method_and_axis(column: &Column) -> Option<(&'static str, String)> {
    let name = column.name.to_lowercase().replace(['_', '-', ' ', '.'], "");
    let name = name.strip_prefix('x').unwrap_or(&name);
    let (method, axis) =
        ["umap", "tsne"].into_iter().find_map(|method| Some((method, name.strip_prefix(method)?)))?;
    let axis = axis.trim_end_matches("previous");
    let fits = match column.kind {
        ColumnKind::Vector => axis.is_empty() && column.width() >= 2,
        ColumnKind::Number => axis.parse::<u8>().is_ok() || ["x", "y", "z"].contains(&axis),
        _ => false,
    };
    fits.then(|| (method, axis.to_owned()))
}

pub(super) fn is_coordinate(column: &Column) -> bool {
    method_and_axis(column).is_some()
}

impl StoredMap {
    /// The fields that hold a finished map, by their names. A UMAP is preferred to a t-SNE.
    pub fn find(table: &Table) -> Option<[Field; 2]> {
        let named: Vec<_> = table.columns.iter().map(method_and_axis).collect();
        ["umap", "tsne"].into_iter().find_map(|method| {
            // The last, since an export puts the newest map at the end.
            let find = |axis: &str| {
                named
                    .iter()
                    .rposition(|name| name.as_ref().is_some_and(|name| name.0 == method && name.1 == axis))
            };
            let pair = [["0", "1"], ["1", "2"], ["x", "y"]]
                .into_iter()
                .find_map(|[x, y]| Some([find(x)?, find(y)?].map(Field::whole)));
            pair.or_else(|| find("").map(|column| [0, 1].map(|axis| Field { column, component: Some(axis) })))
        })
    }

    pub fn read(table: &Table, axes: [Field; 2], among: &RowMap) -> Result<Self> {
        let (xs, ys) = (table.numbers(axes[0])?, table.numbers(axes[1])?);
        let points: Vec<[f32; 2]> = xs.into_iter().zip(ys).map(|(x, y)| [x as f32, y as f32]).collect();
        let rows =
            among.narrowed(&points.iter().map(|[x, y]| x.is_finite() && y.is_finite()).collect::<Vec<_>>());
        let points = rows.pick(points);
        if points.is_empty() {
            return Err(Error::Data(format!(
                "no row has a number in both {} and {}",
                table.field_name(axes[0]),
                table.field_name(axes[1])
            )));
        }
        Ok(Self { positions: Matrix::from_values(2, points.into_flattened()), rows })
    }
}
