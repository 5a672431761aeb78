//! The positions that are on screen.

use std::sync::Arc;

use crate::engine::Frame;
use crate::figure::Projection;
use crate::linalg::{Matrix, RowMap};

/// What is on screen: a place between two frames.
#[derive(Clone)]
pub struct DisplayFrame {
    /// Of two columns, once a `Flattener` has been over it.
    pub frames: [Frame; 2],
    /// Their positions in all dimensions, and how the nearer is seen.
    pub whole: [Arc<Matrix>; 2],
    pub projection: Projection,
    /// From 0 at the first frame to 1 at the second.
    pub progress: f32,
    /// The positions that playback will come to next.
    pub upcoming: Option<Arc<Matrix>>,
    /// Whether it will stay on its first frame.
    pub is_at_rest: bool,
    pub rows: RowMap,
    /// How far from finished it is, as in `Continuation`.
    pub heat: f32,
}

impl DisplayFrame {
    pub fn still(positions: Arc<Matrix>, rows: RowMap) -> Self {
        let frame = Frame::new(0, positions, 0.0);
        Self {
            whole: [frame.positions.clone(), frame.positions.clone()],
            projection: Projection::Flat([0, 1]),
            frames: [frame.clone(), frame],
            progress: 0.0,
            upcoming: None,
            is_at_rest: true,
            rows,
            heat: 0.0,
        }
    }

    pub fn point(&self, point: usize) -> [f32; 2] {
        let [earlier, later] = self.frames.each_ref().map(|frame| frame.positions.points()[point]);
        [0, 1].map(|axis| self.between(earlier[axis], later[axis]))
    }

    pub fn len(&self) -> usize {
        self.frames[0].positions.rows()
    }

    pub fn points(&self) -> impl Iterator<Item = [f32; 2]> + '_ {
        let [earlier, later] = self.frames.each_ref().map(|frame| frame.positions.points());
        earlier.iter().zip(later).map(|(a, b)| [self.between(a[0], b[0]), self.between(a[1], b[1])])
    }

    pub fn extent(&self) -> [(f32, f32); 2] {
        let [earlier, later] = [self.frames[0].extent, self.frames[1].extent];
        [0, 1].map(|axis| {
            (self.between(earlier[axis].0, later[axis].0), self.between(earlier[axis].1, later[axis].1))
        })
    }

    pub fn dimensions(&self) -> usize {
        self.whole[0].columns()
    }

    pub fn has_depth(&self) -> bool {
        matches!(self.projection, Projection::Solid(_))
    }

    /// Which of the two frames it is nearer to.
    pub fn nearest(&self) -> usize {
        usize::from(self.progress > 0.5)
    }

    pub fn nearest_frame(&self) -> &Frame {
        &self.frames[self.nearest()]
    }

    fn between(&self, earlier: f32, later: f32) -> f32 {
        earlier + self.progress * (later - earlier)
    }
}
