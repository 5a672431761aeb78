//! The operations of a transformer. Each works on rows that lie one after another in a slice, on the calling thread,
//! and gives a row the same bits whatever the other rows are.

use super::weights::Weights;
use crate::linalg::{MatrixView, multiply, sum_of_lanes, transposed, vectorised};
use crate::pretrained::config::TransformerConfig;
use crate::umap::fast_math::exp;
use crate::util::error::Result;

/// A fully connected layer.
pub struct Linear {
    /// A row for each input. gemm reads this faster than the file's row for each output.
    weights: Vec<f32>,
    bias: Vec<f32>,
}

impl Linear {
    /// Loads `NAME.weight`, whose first axis is the outputs, and `NAME.bias`.
    pub fn load(weights: &Weights<'_>, name: &str, shape: &[usize]) -> Result<Self> {
        let by_output = weights.values(&format!("{name}.weight"), shape)?;
        let bias = weights.values(&format!("{name}.bias"), &shape[..1])?;
        Ok(Self { weights: transposed(&by_output, bias.len()), bias })
    }

    /// Multiplies each output by its own factor from now on.
    pub fn scale_outputs(&mut self, scales: &[f32]) {
        for row in self.weights.chunks_mut(scales.len()).chain([&mut self.bias[..]]) {
            for (value, scale) in row.iter_mut().zip(scales) {
                *value *= scale;
            }
        }
    }

    /// Replaces the contents of `output`. Callers keep that buffer, because fresh memory is slow to touch.
    pub fn apply(&self, input: &[f32], output: &mut Vec<f32>) {
        let outputs = self.bias.len();
        let inputs = self.weights.len() / outputs;
        output.resize(input.len() / inputs * outputs, 0.0);
        multiply(MatrixView::new(input, inputs), MatrixView::new(&self.weights, outputs), output);
        for row in output.chunks_mut(outputs) {
            add(row, &self.bias);
        }
    }
}

/// Standardises each row, and then scales and shifts each column.
pub struct LayerNorm {
    scale: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl LayerNorm {
    pub fn load(weights: &Weights<'_>, name: &str, config: &TransformerConfig) -> Result<Self> {
        Ok(Self {
            scale: weights.values(&format!("{name}.weight"), &[config.hidden_size])?,
            bias: weights.values(&format!("{name}.bias"), &[config.hidden_size])?,
            epsilon: config.layer_norm_eps,
        })
    }

    pub fn apply(&self, rows: &mut [f32]) {
        let width = self.scale.len();
        for row in rows.chunks_mut(width) {
            let mean = sum_of(row, |value| value) / width as f32;
            let variance = sum_of(row, |value| (value - mean).powi(2)) / width as f32;
            let factor = (variance + self.epsilon).sqrt().recip();
            for ((value, scale), bias) in row.iter_mut().zip(&self.scale).zip(&self.bias) {
                *value = (*value - mean) * factor * scale + bias;
            }
        }
    }
}

pub fn add(values: &mut [f32], terms: &[f32]) {
    for (value, term) in values.iter_mut().zip(terms) {
        *value += term;
    }
}

/// Multiplies each value by the standard normal distribution function at that value.
pub fn gelu(values: &mut [f32]) {
    vectorised(
        #[inline(always)]
        || {
            for value in values {
                // erfc, from formula 7.1.26 of Abramowitz and Stegun. Its error is about 1.5e-7.
                let x = value.abs() * std::f32::consts::FRAC_1_SQRT_2;
                let t = 1.0 / (1.0 + 0.3275911 * x);
                let polynomial =
                    0.2548296 + t * (-0.28449672 + t * (1.4214138 + t * (-1.453152 + t * 1.0614054)));
                let tail = 0.5 * t * polynomial * exp(-x * x);
                *value *= if *value < 0.0 { tail } else { 1.0 - tail };
            }
        },
    );
}

/// Turns each row of scores into shares that sum to 1.
pub fn softmax(rows: &mut [f32], width: usize) {
    vectorised(
        #[inline(always)]
        || {
            for row in rows.chunks_mut(width) {
                let largest = row.iter().copied().fold(f32::NEG_INFINITY, f32::max);
                for value in row {
                    *value -= largest;
                }
            }
            // One loop over all the rows vectorises even when they are short.
            for value in rows.iter_mut() {
                *value = exp(*value);
            }
            for row in rows.chunks_mut(width) {
                let factor = sum_of(row, |value| value).recip();
                for value in row {
                    *value *= factor;
                }
            }
        },
    );
}

/// The sum of `term` over `values`, in an order that vectorises.
#[inline(always)]
fn sum_of(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    let (chunks, rest) = values.as_chunks::<16>();
    let mut lanes = [0.0; 16];
    for chunk in chunks {
        for (lane, &value) in lanes.iter_mut().zip(chunk) {
            *lane += term(value);
        }
    }
    sum_of_lanes(lanes) + rest.iter().map(|&value| term(value)).sum::<f32>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gelu_matches_the_normal_distribution() {
        let mut values = [-100.0, -3.0, -1.0, 0.0, 0.5, 2.0, 100.0];
        let probabilities = [0.0, 0.001349898, 0.15865525, 0.5, 0.69146246, 0.97724986, 1.0];
        let inputs = values;
        gelu(&mut values);
        for ((value, input), probability) in values.iter().zip(inputs).zip(probabilities) {
            assert!((value - input * probability).abs() < 1e-6, "gelu({input}) is {value}");
        }
    }

    #[test]
    fn softmax_takes_large_scores() {
        let mut rows = [1000.0, 1000.0, -1000.0, 0.0];
        softmax(&mut rows, 2);
        assert_eq!(rows, [0.5, 0.5, 0.0, 1.0]);
    }
}
