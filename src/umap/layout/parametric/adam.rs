//! The Adam optimiser (Kingma and Ba, 2015), with weight decay kept apart from the gradient as in AdamW.

use bytemuck::{Pod, Zeroable};

/// The decay rates of the first moment (the gradient's mean) and of the second (its mean square).
pub const BETAS: [f32; 2] = [0.9, 0.999];
const EPSILON: f32 = 1e-8;
/// Smaller moments become 0. With no gradient they would sink to subnormal numbers, on which a CPU is very slow.
const MIN_MOMENT: f32 = 1e-30;

/// The constants of one step of Adam. `Params` in `shaders/network/adam.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct AdamStep {
    /// The learning rate, with the bias correction for moments that start at 0.
    step_size: f32,
    /// The share of each weight that weight decay leaves.
    decay_factor: f32,
    weight_count: u32,
}

impl AdamStep {
    /// Step number `step`, counted from 0.
    pub fn new(step: usize, learning_rate: f64, weight_decay: f64, weight_count: usize) -> Self {
        let [first_correction, second_correction] =
            BETAS.map(|beta| 1.0 - f64::from(beta).powf(step as f64 + 1.0));
        Self {
            step_size: (learning_rate * second_correction.sqrt() / first_correction) as f32,
            decay_factor: (1.0 - learning_rate * weight_decay).max(0.0) as f32,
            weight_count: weight_count as u32,
        }
    }

    /// Updates one weight and its two moments. Twin of `shaders/network/adam.wgsl`.
    #[inline(always)]
    pub fn apply(&self, gradient: f32, moments: &mut [f32; 2], weight: &mut f32) {
        for ((moment, beta), term) in moments.iter_mut().zip(BETAS).zip([gradient, gradient * gradient]) {
            let next = beta * *moment + (1.0 - beta) * term;
            *moment = if next.abs() < MIN_MOMENT { 0.0 } else { next };
        }
        *weight = self.decay_factor * *weight - self.step_size * moments[0] / (moments[1].sqrt() + EPSILON);
    }
}
