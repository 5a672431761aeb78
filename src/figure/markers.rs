//! Markers for rows that were added to a fitted map. They are diamonds, so that they are never mistaken for
//! the training rows.

use std::collections::HashMap;

use super::palette::Rgb;
use super::{Colouring, Legend};
use crate::linalg::RowMap;
use crate::table::Table;

/// The colour of an added row that has no category from the legend.
const NEUTRAL: Rgb = [245, 245, 245];
/// The outline colour of an added row that is far from all training rows.
pub const FAR_OUTLINE_COLOUR: Rgb = [235, 64, 52];

/// The diamond of one added row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Marker {
    /// The position on the map, projected to two dimensions.
    pub position: [f32; 2],
    pub colour: Rgb,
    /// Whether the row is far from all training rows.
    pub is_far: bool,
}

impl Marker {
    /// The distance from the centre to a corner, in screen points. It shrinks as the `count` of markers grows.
    pub fn radius(count: usize) -> f32 {
        (16.0 / (count as f32).powf(0.2)).clamp(2.0, 6.5)
    }

    /// A colour for each of `rows` of the added `table`. A row gets the colour of its legend entry, if `table` has
    /// a column named like the legend and the row's value is listed there. Any other row gets a neutral colour.
    pub fn colours(table: &Table, rows: &RowMap, colouring: Option<&Colouring>) -> Vec<Rgb> {
        colouring
            .and_then(|colouring| legend_colours(table, rows, &colouring.legend))
            .unwrap_or_else(|| vec![NEUTRAL; rows.count(table.rows)])
    }
}

/// `None` if the legend lists no categories, or if `table` has no such column of categories.
fn legend_colours(table: &Table, rows: &RowMap, legend: &Legend) -> Option<Vec<Rgb>> {
    let entries = legend.entries.iter().filter(|entry| entry.is_value);
    let colour_by_name: HashMap<&str, Rgb> =
        entries.map(|entry| (entry.name.as_str(), entry.colour)).collect();
    if colour_by_name.is_empty() {
        return None;
    }
    let column = table.column_index(&legend.title).ok()?;
    let categories = table.columns[column].categories().ok()?;
    let colour =
        |row| categories.name_of(row).and_then(|name| colour_by_name.get(name).copied()).unwrap_or(NEUTRAL);
    Some(rows.iter(table.rows).map(colour).collect())
}
