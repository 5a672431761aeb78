//! How points look, alike in the window and in a figure.

use serde::{Deserialize, Serialize};

use super::ColourScaleOptions;
use super::palette::{self, Rgb};
use crate::analysis::Selection;
use crate::linalg::RowMap;

/// A colour, then 255 for a point in full colour or 0 for a dimmed one.
pub type PointColour = [u8; 4];

/// The least and greatest x, then y.
pub type Bounds = [(f32, f32); 2];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PointStyle {
    /// Times the size that suits the number of points.
    pub point_size: f32,
    /// `None` suits the number of points.
    pub opacity: Option<f32>,
    pub density: bool,
    pub scale: ColourScaleOptions,
}

impl Default for PointStyle {
    fn default() -> Self {
        Self { point_size: 1.0, opacity: None, density: false, scale: ColourScaleOptions::default() }
    }
}

impl PointStyle {
    pub const POINT_SIZES: std::ops::RangeInclusive<f32> = 0.3..=4.0;
    const MANY_POINTS: usize = 20_000;

    /// In screen points, as is `span`, the whole map's longer side. Fewer rows, or a closer view, get larger discs.
    pub fn radius(&self, points: usize, span: f32) -> f32 {
        let size = self.point_size.clamp(*Self::POINT_SIZES.start(), *Self::POINT_SIZES.end());
        size * (0.75 * span.sqrt() / (points as f32).powf(0.3)).min(5.0)
    }

    /// Of points in full colour, and of dimmed ones.
    pub fn opacities(&self, points: usize) -> [f32; 2] {
        let [full, dimmed] = if points > Self::MANY_POINTS { [0.65, 0.08] } else { [0.88, 0.2] };
        let chosen = self.opacity.unwrap_or(full).clamp(0.01, 1.0);
        [chosen, dimmed * chosen / full]
    }
}

/// Nothing is dimmed without a `selection`.
pub fn styles(
    rows: &RowMap,
    table_rows: usize,
    colours: Option<&[Rgb]>,
    selection: Option<&Selection>,
) -> Vec<PointColour> {
    let style = |row: usize| {
        let [red, green, blue] = colours.map_or(palette::PLAIN, |colours| colours[row]);
        [red, green, blue, u8::MAX * u8::from(selection.is_none_or(|selection| selection.contains(row)))]
    };
    rows.iter(table_rows).map(style).collect()
}
