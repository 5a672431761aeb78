//! The diamonds that stand for added rows, so that they are never taken for the map's own.

use std::collections::HashMap;

use super::Colouring;
use super::palette::Rgb;
use crate::linalg::RowMap;
use crate::table::Table;

/// For a row whose table does not tell its colour.
const NEUTRAL: Rgb = [245, 245, 245];
/// The rim of a row that is far from all training rows.
pub const FAR_RIM: Rgb = [235, 64, 52];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Marker {
    /// On the flattened map.
    pub place: [f32; 2],
    pub colour: Rgb,
    pub is_far: bool,
}

impl Marker {
    /// From the centre to a corner, in screen points.
    pub fn reach(count: usize) -> f32 {
        (16.0 / (count as f32).powf(0.2)).clamp(2.0, 6.5)
    }

    /// One for each of `rows`: the legend's, where the added table has a column of that name and the value is in it.
    pub fn colours(table: &Table, rows: &RowMap, colouring: Option<&Colouring>) -> Vec<Rgb> {
        let known = || {
            let legend = &colouring?.legend;
            let colours: HashMap<&str, Rgb> = legend
                .entries
                .iter()
                .filter(|entry| entry.is_value)
                .map(|entry| (entry.name.as_str(), entry.colour))
                .collect();
            let categories = table.columns[table.find(&legend.title).ok().filter(|_| !colours.is_empty())?]
                .categories()
                .ok()?;
            Some(
                rows.iter(table.rows)
                    .map(|row| {
                        categories.name_of(row).and_then(|name| colours.get(name).copied()).unwrap_or(NEUTRAL)
                    })
                    .collect(),
            )
        };
        known().unwrap_or_else(|| vec![NEUTRAL; rows.count(table.rows)])
    }
}
