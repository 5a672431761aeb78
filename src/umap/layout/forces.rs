//! The gradient of UMAP's loss, as coefficients on the offset between two points.

use super::curve;
use crate::linalg::squared_distance;
use crate::umap::Params;
use crate::umap::power::{log2, two_to};

/// The largest force along one axis.
pub const CLIP: f32 = 4.0;
/// This is added to squared distances, so that nothing divides by zero.
pub const TOUCHING: f32 = 1e-20;

/// The largest share of the way to a neighbour that one pull covers. Also in `shaders/layout_epoch.wgsl`.
const MAX_PULL_SHARE: f32 = 0.3;
/// How many times its pull's rate the pushes of a firing may have. Also in `shaders/layout_epoch.wgsl`.
const MAX_PUSH_RATIO: f32 = 4.0;

/// The learning rate for a pull with this `attraction`. At the epoch's `rate`, the doubled pull could jump past its
/// neighbour. The vertex would then end beside whichever pulled last, and a chain of rows would snap.
#[inline(always)]
pub fn pull_rate(rate: f32, attraction: f32) -> f32 {
    rate.min(MAX_PULL_SHARE / (-2.0 * attraction).max(TOUCHING))
}

/// The learning rate for the pushes that follow a pull. At the epoch's `rate` they would outweigh a bounded pull, and
/// open the thin places of a sheet or a curve. At the pull's own rate, groups in many dimensions sort themselves
/// out less well.
#[inline(always)]
pub fn push_rate(rate: f32, pull_rate: f32) -> f32 {
    rate.min(MAX_PUSH_RATIO * pull_rate)
}

/// Whether an edge of this weight, as a share of the largest, pulls in an epoch.
#[inline(always)]
pub fn fires(weight: f32, epoch: f32) -> bool {
    ((epoch + 1.0) * weight).floor() > epoch * weight
}

/// `Forces` in `shaders/common/forces.wgsl`.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Forces {
    pub a: f32,
    pub b: f32,
    pub repulsion: f32,
    pub negatives: u32,
}

impl Forces {
    pub fn new(params: &Params) -> Self {
        let (a, b) = curve::fit(params.min_dist, params.spread);
        Self {
            a: a as f32,
            b: b as f32,
            repulsion: params.repulsion_strength as f32,
            negatives: params.negative_sample_rate as u32,
        }
    }

    /// The loop iterations that a shader takes for one firing.
    pub fn edge_iterations(&self, dimensions: usize) -> usize {
        (self.negatives as usize + 1) * (2 * dimensions + 3)
    }

    /// Moves a point by `attraction` or `repulsion`.
    #[inline(always)]
    pub fn nudge(&self, force: impl Fn(&Self, f32, f32) -> f32, point: &mut [f32], other: &[f32], rate: f32) {
        let square = TOUCHING + squared_distance(point, other);
        let coefficient = force(self, square, self.scaled(square));
        point
            .iter_mut()
            .zip(other)
            .for_each(|(own, other)| *own += rate * (coefficient * (*own - other)).clamp(-CLIP, CLIP));
    }

    /// a d^2b, from the squared distance.
    #[inline(always)]
    pub fn scaled(&self, square: f32) -> f32 {
        self.a * two_to(self.b * log2(square))
    }

    #[inline(always)]
    pub fn attraction(&self, square: f32, scaled: f32) -> f32 {
        -2.0 * self.b * scaled / (square * (1.0 + scaled))
    }

    #[inline(always)]
    pub fn repulsion(&self, square: f32, scaled: f32) -> f32 {
        2.0 * self.repulsion * self.b / ((0.001 + square) * (1.0 + scaled))
    }
}
