//! Projects maps of one, three or more dimensions onto two, so that drawing and picking only ever see two.

use std::sync::Arc;

use super::DisplayFrame;
use crate::engine::Frame;
use crate::figure::{Bounds, Camera, Projection};
use crate::linalg::Matrix;

#[derive(Clone)]
struct ProjectedEpoch {
    unprojected: Arc<Matrix>,
    projection: Projection,
    positions: Arc<Matrix>,
    extent: Bounds,
}

/// Caches the last frame's two epochs, since every new matrix of positions is uploaded and indexed again.
#[derive(Default)]
pub struct Projector {
    camera: Camera,
    cached: Vec<ProjectedEpoch>,
}

impl Projector {
    pub fn project(&mut self, frame: DisplayFrame, camera: &Camera) -> DisplayFrame {
        if self.camera != *camera || frame.dimensions() == 2 {
            self.camera = *camera;
            self.cached.clear();
        }
        if frame.dimensions() == 2 {
            return frame;
        }
        let epochs = frame.unprojected.each_ref().map(|positions| self.project_epoch(positions));
        let frames = [0, 1].map(|index| Frame {
            positions: epochs[index].positions.clone(),
            extent: epochs[index].extent,
            ..frame.frames[index]
        });
        let projection = epochs[frame.nearest_index()].projection;
        self.cached = epochs.into();
        DisplayFrame { frames, upcoming: None, projection, ..frame }
    }

    fn project_epoch(&mut self, unprojected: &Arc<Matrix>) -> ProjectedEpoch {
        if let Some(cached) = self.cached.iter().find(|cached| Arc::ptr_eq(&cached.unprojected, unprojected))
        {
            return cached.clone();
        }
        let projection = Projection::new(&self.camera, unprojected);
        let positions = projection.project_map(unprojected);
        let epoch = ProjectedEpoch {
            unprojected: unprojected.clone(),
            projection,
            extent: projection.extent(&positions),
            positions,
        };
        self.cached.push(epoch.clone());
        epoch
    }
}
