//! Flattens pictures of other than two dimensions, so that all that draws and picks sees two.

use std::sync::Arc;

use super::display_frame::DisplayFrame;
use crate::engine::Frame;
use crate::figure::{Bounds, Camera, Projection};
use crate::linalg::Matrix;

#[derive(Clone)]
struct ProjectedFrame {
    whole: Arc<Matrix>,
    projection: Projection,
    flat: Arc<Matrix>,
    extent: Bounds,
}

/// Keeps the last picture's frames, since a buffer is uploaded and an index built for each new one.
#[derive(Default)]
pub struct Projector {
    sight: Camera,
    known: Vec<ProjectedFrame>,
}

impl Projector {
    pub fn flatten(&mut self, picture: DisplayFrame, sight: &Camera) -> DisplayFrame {
        if std::mem::replace(&mut self.sight, *sight) != *sight || picture.dimensions() == 2 {
            self.known.clear();
        }
        if picture.dimensions() == 2 {
            return picture;
        }
        let [earlier, later] = picture.whole.each_ref().map(|whole| self.flattened(whole));
        self.known = vec![earlier, later];
        let frames = [0, 1].map(|side| Frame {
            positions: self.known[side].flat.clone(),
            extent: self.known[side].extent,
            ..picture.frames[side]
        });
        DisplayFrame {
            frames,
            upcoming: None,
            projection: self.known[picture.nearest()].projection,
            ..picture
        }
    }

    fn flattened(&mut self, whole: &Arc<Matrix>) -> ProjectedFrame {
        if let Some(known) = self.known.iter().find(|known| Arc::ptr_eq(&known.whole, whole)) {
            return known.clone();
        }
        let projection = Projection::new(&self.sight, whole);
        let flat = projection.flattened(whole);
        self.known
            .push_mut(ProjectedFrame {
                whole: whole.clone(),
                projection,
                extent: projection.extent(&flat),
                flat,
            })
            .clone()
    }
}
