//! The gradient of UMAP's loss, as coefficients on the offset between two points.

use super::curve;
use crate::umap::Params;
use crate::umap::power::{log2, two_to};

/// The largest force along one axis.
pub const CLIP: f32 = 4.0;
/// This is added to squared distances, so that nothing divides by zero.
pub const TOUCHING: f32 = 1e-20;

#[derive(Clone, Copy, Debug)]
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

    /// a d^2b, from the squared distance.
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
