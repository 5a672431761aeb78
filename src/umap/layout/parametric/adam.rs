//! Adam (Kingma and Ba, 2015), with weight decay kept apart from the gradient as in AdamW.

use bytemuck::{Pod, Zeroable};

/// Of the gradient's mean, and of its mean square.
pub const MEMORIES: [f32; 2] = [0.9, 0.999];
const EPSILON: f32 = 1e-8;
/// An idle weight's moments would sink to subnormal numbers, on which a CPU is very slow.
const NEGLIGIBLE: f32 = 1e-30;

/// `Params` in `shaders/network/adam.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Step {
    /// With the correction for moments that start at 0.
    rate: f32,
    /// The share of each weight that decay leaves.
    kept: f32,
    weights: u32,
}

impl Step {
    pub fn new(done: usize, rate: f64, weight_decay: f64, weights: usize) -> Self {
        let [first, second] = MEMORIES.map(|memory| 1.0 - f64::from(memory).powf(done as f64 + 1.0));
        Self {
            rate: (rate * second.sqrt() / first) as f32,
            kept: (1.0 - rate * weight_decay).max(0.0) as f32,
            weights: weights as u32,
        }
    }

    #[inline(always)]
    pub fn apply(&self, gradient: f32, moments: &mut [f32; 2], weight: &mut f32) {
        for ((moment, memory), term) in moments.iter_mut().zip(MEMORIES).zip([gradient, gradient * gradient])
        {
            let next = memory * *moment + (1.0 - memory) * term;
            *moment = if next.abs() < NEGLIGIBLE { 0.0 } else { next };
        }
        *weight = self.kept * *weight - self.rate * moments[0] / (moments[1].sqrt() + EPSILON);
    }
}
