//! Markers for rows that were added to a fitted map. They are diamonds, so that they are never mistaken for
//! the training rows.

use super::palette::Rgb;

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
    /// Whether other rows are selected, and this one is not.
    pub is_dimmed: bool,
}

impl Marker {
    /// The opacity of a dimmed marker.
    pub const DIMMED_OPACITY: f32 = 0.25;

    /// The distance from the centre to a corner, in screen points. It shrinks as the `count` of markers grows, so
    /// that they do not bury the map.
    pub fn radius(count: usize) -> f32 {
        (9.0 / (count as f32).powf(0.2)).clamp(1.6, 6.5)
    }

    /// The width of the outline around a marker of this radius.
    pub fn outline_width(&self, radius: f32) -> f32 {
        if self.is_far { 1.0 + 0.25 * radius } else { 0.25 * radius }
    }
}
