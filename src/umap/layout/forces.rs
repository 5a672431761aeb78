//! The gradient of UMAP's loss, as coefficients on the offset between two points. Twin of `shaders/layout/forces.wgsl`.
//!
//! Two points at distance d on the map have the similarity 1 / (1 + a d^2b). Here, `squared` is d², and `curve_term`
//! is a d^2b.

use super::curve::SimilarityCurve;
use crate::umap::Params;
use crate::umap::fast_math::{exp2, log2};

/// The largest force along one axis, as in umap-learn.
pub const GRADIENT_CLIP: f32 = 4.0;
/// Added to squared distances, so that nothing divides by zero.
pub const DISTANCE_EPSILON: f32 = 1e-20;

/// Whether an edge is sampled in an epoch. With `weight` as a share of the largest weight, it is sampled once in every
/// 1 / `weight` epochs, as with umap-learn's `epochs_per_sample`.
#[inline(always)]
pub fn is_sampled(weight: f32, epoch: f32) -> bool {
    ((epoch + 1.0) * weight).floor() > epoch * weight
}

/// The constants of UMAP's loss. `Forces` in `shaders/layout/forces.wgsl`.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Forces {
    pub a: f32,
    pub b: f32,
    pub repulsion_strength: f32,
    /// The number of negative samples for each sampled edge.
    pub negative_sample_rate: u32,
}

impl Forces {
    pub fn new(params: &Params) -> Self {
        let curve = SimilarityCurve::fit(params.min_dist, params.spread);
        Self {
            a: curve.a as f32,
            b: curve.b as f32,
            repulsion_strength: params.repulsion_strength as f32,
            negative_sample_rate: params.negative_sample_rate as u32,
        }
    }

    /// The loop iterations that a shader takes for one sampled edge and its negative samples.
    pub fn loop_iterations_per_edge(&self, dimensions: usize) -> usize {
        (self.negative_sample_rate as usize + 1) * (2 * dimensions + 3)
    }

    /// a d^2b, from the squared distance.
    #[inline(always)]
    pub fn curve_term(&self, squared: f32) -> f32 {
        self.a * exp2(self.b * log2(squared))
    }

    /// The coefficient of the pull along an edge, which is negative.
    #[inline(always)]
    pub fn attraction(&self, squared: f32, curve_term: f32) -> f32 {
        -2.0 * self.b * curve_term / (squared * (1.0 + curve_term))
    }

    /// The coefficient of the push from a negative sample. The 0.001 is umap-learn's.
    #[inline(always)]
    pub fn repulsion(&self, squared: f32, curve_term: f32) -> f32 {
        2.0 * self.repulsion_strength * self.b / ((0.001 + squared) * (1.0 + curve_term))
    }
}
