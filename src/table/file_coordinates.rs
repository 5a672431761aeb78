//! Finds the coordinates of an earlier UMAP or t-SNE among the columns of a table, so that the map can be shown
//! without a run.

#[cfg(feature = "gui")]
use super::Field;
#[cfg(feature = "gui")]
use super::Table;
use super::{Column, ColumnKind};
#[cfg(feature = "gui")]
use crate::linalg::Matrix;
#[cfg(feature = "gui")]
use crate::linalg::RowMap;
#[cfg(feature = "gui")]
use crate::util::error::Error;
#[cfg(feature = "gui")]
use crate::util::error::Result;

/// The methods whose coordinates are recognised, in order of preference.
const METHODS: [&str; 2] = ["umap", "tsne"];

/// A two-dimensional map that was read from two fields of a table.
#[cfg(feature = "gui")]
pub struct FileCoordinates {
    pub positions: Matrix,
    /// The table rows that `positions` holds. Rows that lack a coordinate are left out.
    pub rows: RowMap,
}

/// Parses the name of a coordinate column: "UMAP_1" gives ("umap", "1"), and the vector column "X_umap" gives
/// ("umap", "").
fn method_and_axis(column: &Column) -> Option<(&'static str, String)> {
    let name = column.name.to_lowercase().replace(['_', '-', ' ', '.'], "");
    let name = name.strip_prefix('x').unwrap_or(&name);
    let (method, axis) = METHODS.into_iter().find_map(|method| Some((method, name.strip_prefix(method)?)))?;
    // An export renames an earlier map to "umap_1_previous", then to "umap_1_previous_2" and so on.
    let axis = axis.split_once("previous").map_or(axis, |(axis, _)| axis);
    let is_valid_axis = match column.kind {
        ColumnKind::Vector => axis.is_empty() && column.width() >= 2,
        ColumnKind::Number => axis.parse::<u8>().is_ok() || ["x", "y", "z"].contains(&axis),
        _ => false,
    };
    is_valid_axis.then(|| (method, axis.to_owned()))
}

pub(super) fn is_coordinate(column: &Column) -> bool {
    method_and_axis(column).is_some()
}

#[cfg(feature = "gui")]
impl FileCoordinates {
    /// The x and y fields of an earlier map, recognised by their names. A UMAP is preferred to a t-SNE.
    pub fn find(table: &Table) -> Option<[Field; 2]> {
        let parsed_names: Vec<_> = table.columns.iter().map(method_and_axis).collect();
        METHODS.into_iter().find_map(|method| {
            // The last match wins, since an export puts the newest map at the end.
            let find_axis = |axis: &str| {
                let wanted = Some((method, axis.to_owned()));
                parsed_names.iter().rposition(|name| *name == wanted)
            };
            let two_columns = [["0", "1"], ["1", "2"], ["x", "y"]]
                .into_iter()
                .find_map(|[x, y]| Some([find_axis(x)?, find_axis(y)?].map(|index| table.field_at(index))));
            two_columns.or_else(|| {
                let column = find_axis("")?;
                Some([0, 1].map(|axis| Field { column: table.id_at(column), component: Some(axis) }))
            })
        })
    }

    /// Reads the fields `axes` as a map of the rows in `among`. Fails if no row has both coordinates.
    pub fn read(table: &Table, axes: [Field; 2], among: &RowMap) -> Result<Self> {
        let (xs, ys) = (table.numbers(axes[0])?, table.numbers(axes[1])?);
        let points: Vec<[f32; 2]> = xs.into_iter().zip(ys).map(|(x, y)| [x as f32, y as f32]).collect();
        let is_finite: Vec<bool> = points.iter().map(|[x, y]| x.is_finite() && y.is_finite()).collect();
        let rows = among.filtered(&is_finite);
        let points = rows.select(points);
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
