//! The gradient of UMAP's loss, as coefficients on the offset between two points.

use super::curve;
use crate::linalg::squared_distance;
use crate::umap::Params;
use crate::umap::power::{log2, two_to};

/// The largest force along one axis.
pub const CLIP: f32 = 4.0;
/// This is added to squared distances, so that nothing divides by zero.
pub const TOUCHING: f32 = 1e-20;

/// Whether an edge of this weight, as a share of the largest, pulls in an epoch.
#[inline(always)]
pub fn fires(weight: f32, epoch: f32) -> bool {
    ((epoch + 1.0) * weight).floor() > epoch * weight
}

/// `Forces` in `shaders/layout/forces.wgsl`.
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
