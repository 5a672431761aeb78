//! How a map of any number of dimensions is seen on a flat page.

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Bounds;
use crate::linalg::{Matrix, squared_distance};
use crate::util::random;

/// The height of the strip that a map of one dimension is scattered over, as a share of its length.
const STRIP: f32 = 0.15;
const TASK_POINTS: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Camera {
    /// The components that lie across, up, and in depth.
    pub axes: [usize; 3],
    /// Whether depth is shown. `None` shows it for a map of just three dimensions.
    pub in_depth: Option<bool>,
    /// Radians about the upright axis, and then about the level one.
    pub turn: f32,
    pub tilt: f32,
}

impl Default for Camera {
    fn default() -> Self {
        Self { axes: [0, 1, 2], in_depth: None, turn: 0.5, tilt: 0.35 }
    }
}

impl Camera {
    pub fn axes_of(&self, dimensions: usize) -> [usize; 3] {
        if dimensions > 2 && self.axes.iter().all(|&axis| axis < dimensions) { self.axes } else { [0, 1, 2] }
    }

    pub fn has_depth(&self, dimensions: usize) -> bool {
        dimensions > 2 && self.in_depth.unwrap_or(dimensions == 3)
    }
}

/// A sight of one map. It is orthographic, so that equal gaps look equal at any depth.
#[derive(Clone, Copy)]
pub enum Projection {
    /// Of this height.
    Strip(f32),
    Flat([usize; 2]),
    Solid(Projection3d),
}

#[derive(Clone, Copy)]
pub struct Projection3d {
    axes: [usize; 3],
    ranges: [(f32, f32); 3],
    /// The directions that lie across the page, and up it.
    page: [[f32; 3]; 2],
    /// No point is farther from the centre.
    radius: f32,
}

impl Projection3d {
    fn centre(&self) -> [f32; 3] {
        self.ranges.map(|(low, high)| low.midpoint(high))
    }

    fn flat(&self, point: [f32; 3]) -> [f32; 2] {
        let centre = self.centre();
        self.page.map(|direction| (0..3).map(|axis| direction[axis] * (point[axis] - centre[axis])).sum())
    }

    /// The edges of the box around the map. The first three leave its lowest corner, along each component.
    pub fn edges(&self) -> impl Iterator<Item = (usize, [[f32; 2]; 2])> {
        let corner =
            |bits: usize| {
                self.flat([0, 1, 2].map(|axis| {
                    if bits >> axis & 1 == 0 { self.ranges[axis].0 } else { self.ranges[axis].1 }
                }))
            };
        let starts = (0..8)
            .flat_map(|bits| (0..3).filter(move |axis| bits >> axis & 1 == 0).map(move |axis| (bits, axis)));
        starts.map(move |(bits, axis)| (self.axes[axis], [corner(bits), corner(bits | 1 << axis)]))
    }
}

impl Projection {
    pub fn new(sight: &Camera, map: &Matrix) -> Self {
        let axes = sight.axes_of(map.columns());
        if map.columns() == 1 {
            let (low, high) = map.column_range(0);
            return Self::Strip(STRIP * (high - low));
        }
        if !sight.has_depth(map.columns()) {
            return Self::Flat([axes[0], axes[1]]);
        }
        let ((turn_sine, turn_cosine), (tilt_sine, tilt_cosine)) =
            (sight.turn.sin_cos(), sight.tilt.sin_cos());
        let page =
            [[turn_cosine, 0.0, -turn_sine], [-tilt_sine * turn_sine, tilt_cosine, -tilt_sine * turn_cosine]];
        let solid = Projection3d { axes, ranges: axes.map(|axis| map.column_range(axis)), page, radius: 0.0 };
        let (centre, points) =
            (solid.centre(), map.values().par_chunks(map.columns()).with_min_len(TASK_POINTS));
        let square = points
            .map(|point| squared_distance(&axes.map(|axis| point[axis]), &centre))
            .reduce(|| 0.0, f32::max);
        Self::Solid(Projection3d { radius: square.sqrt(), ..solid })
    }

    /// `index` scatters the points of a strip.
    pub fn point(&self, point: &[f32], index: usize) -> [f32; 2] {
        match self {
            Self::Strip(height) => [point[0], 0.5 * height * random::signed_unit(0, index)],
            Self::Flat(axes) => axes.map(|axis| point[axis]),
            Self::Solid(solid) => solid.flat(solid.axes.map(|axis| point[axis])),
        }
    }

    /// A map of two dimensions comes back itself.
    pub fn flattened(&self, map: &Arc<Matrix>) -> Arc<Matrix> {
        if map.columns() == 2 {
            return map.clone();
        }
        let mut flat = Matrix::zeros(map.rows(), 2);
        let points = flat
            .values_mut()
            .par_chunks_mut(2)
            .zip(map.values().par_chunks(map.columns()))
            .with_min_len(TASK_POINTS);
        points.enumerate().for_each(|(index, (out, point))| out.copy_from_slice(&self.point(point, index)));
        Arc::new(flat)
    }

    /// Of a solid, one that holds it however it is turned.
    pub fn extent(&self, flat: &Matrix) -> Bounds {
        if let Self::Solid(Projection3d { radius, .. }) = *self {
            [(-radius, radius); 2]
        } else {
            flat.extent()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turning_keeps_sizes_and_chosen_components_are_shown_as_they_are() {
        let map = Arc::new(Matrix::noise(200, 5, 1));
        let flat = |sight: Camera| Projection::new(&sight, &map).flattened(&map);
        assert!(flat(Camera { axes: [4, 1, 0], ..Camera::default() }).column(0).eq(map.column(4)));
        assert!(flat(Camera { axes: [9, 1, 0], ..Camera::default() }).column(0).eq(map.column(0)));

        // Seen from two sides a quarter turn apart, a gap's three parts are all there.
        let [front, side] = [0.3, 0.3 + std::f32::consts::FRAC_PI_2]
            .map(|turn| flat(Camera { in_depth: Some(true), turn, tilt: 0.0, ..Camera::default() }));
        let seen = squared_distance(front.row(0), front.row(1)) + (side.row(0)[0] - side.row(1)[0]).powi(2);
        assert!((seen - squared_distance(&map.row(0)[..3], &map.row(1)[..3])).abs() < 1e-5);
    }
}
