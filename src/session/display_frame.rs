//! The positions that are on screen.

use std::sync::Arc;

use crate::engine::Frame;
use crate::figure::Projection;
use crate::linalg::{Matrix, RowMap};

/// A moment of playback, between two kept epochs.
#[derive(Clone)]
pub struct DisplayFrame {
    /// The two epochs. They have two columns once a `Projector` has projected them.
    pub frames: [Frame; 2],
    /// The positions of the two epochs in all of the map's dimensions.
    pub unprojected: [Arc<Matrix>; 2],
    /// How the nearer epoch was projected.
    pub projection: Projection,
    /// From 0 at the first epoch to 1 at the second.
    pub progress: f32,
    /// The positions that playback will come to next, so that they can be uploaded ahead.
    pub upcoming: Option<Arc<Matrix>>,
    /// Whether playback will stay on the first epoch.
    pub is_at_rest: bool,
    /// The table row of each point.
    pub rows: RowMap,
    /// The share of the learning rate at this moment: 1 at a fresh start, and 0 at the end.
    pub learning_rate_share: f32,
}

impl DisplayFrame {
    /// A map that does not move.
    pub fn still(positions: Arc<Matrix>, rows: RowMap) -> Self {
        let frame = Frame::new(0, positions, 0.0);
        Self {
            unprojected: [frame.positions.clone(), frame.positions.clone()],
            projection: Projection::Flat([0, 1]),
            frames: [frame.clone(), frame],
            progress: 0.0,
            upcoming: None,
            is_at_rest: true,
            rows,
            learning_rate_share: 0.0,
        }
    }

    pub fn point(&self, point: usize) -> [f32; 2] {
        let [earlier, later] = self.frames.each_ref().map(|frame| frame.positions.points()[point]);
        [0, 1].map(|axis| self.interpolate(earlier[axis], later[axis]))
    }

    pub fn len(&self) -> usize {
        self.frames[0].positions.rows()
    }

    pub fn points(&self) -> impl Iterator<Item = [f32; 2]> + '_ {
        let [earlier, later] = self.frames.each_ref().map(|frame| frame.positions.points());
        earlier.iter().zip(later).map(|(a, b)| [self.interpolate(a[0], b[0]), self.interpolate(a[1], b[1])])
    }

    pub fn extent(&self) -> [(f32, f32); 2] {
        let [earlier, later] = [self.frames[0].extent, self.frames[1].extent];
        [0, 1].map(|axis| {
            (
                self.interpolate(earlier[axis].0, later[axis].0),
                self.interpolate(earlier[axis].1, later[axis].1),
            )
        })
    }

    pub fn dimensions(&self) -> usize {
        self.unprojected[0].columns()
    }

    pub fn has_depth(&self) -> bool {
        matches!(self.projection, Projection::Rotated(_))
    }

    /// The index of the epoch that playback is nearer to.
    pub(super) fn nearest_index(&self) -> usize {
        usize::from(self.progress > 0.5)
    }

    pub fn nearest_frame(&self) -> &Frame {
        &self.frames[self.nearest_index()]
    }

    pub fn nearest_unprojected(&self) -> &Arc<Matrix> {
        &self.unprojected[self.nearest_index()]
    }

    fn interpolate(&self, earlier: f32, later: f32) -> f32 {
        earlier + self.progress * (later - earlier)
    }
}
