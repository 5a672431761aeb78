//! A multi-layer perceptron, with ReLU between its layers.

use std::ops::Range;

use rayon::prelude::*;

use crate::gpu::Gpu;
use crate::linalg::Matrix;
use crate::util::error::{Error, Result};
use crate::util::progress::{Monitor, Stage};
use crate::util::random;
use crate::util::ranges::spans;

const SAMPLE_ROWS: usize = 4096;
/// Keeps a stray row's place finite.
const LARGEST_INPUT: f32 = 1e6;
/// Between these, `apply` can be cancelled.
const ROUND_ROWS: usize = 1 << 15;

#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    /// An input is a feature less its centre, times `scale`. One scale for all keeps the data's proportions.
    pub(super) centre: Vec<f32>,
    pub(super) scale: f32,
    pub(super) layers: Vec<Layer>,
    pub(super) weights: Vec<f32>,
}

/// Its weights are a row for each input, and then a row of biases.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Layer {
    pub inputs: usize,
    pub outputs: usize,
    pub first: usize,
}

impl Layer {
    pub fn range(&self) -> Range<usize> {
        self.first..self.first + (self.inputs + 1) * self.outputs
    }

    /// Its part of one value for each weight: the products', and the biases'.
    pub fn of<'a>(&self, all: &'a [f32]) -> (&'a [f32], &'a [f32]) {
        all[self.range()].split_at(self.inputs * self.outputs)
    }
}

impl Network {
    /// With random weights that keep the size of a signal (He et al., 2015).
    pub(super) fn new(data: &Matrix, hidden_sizes: &[usize], outputs: usize, key: u32) -> Self {
        let sample = data.select_rows(&random::sample(data.rows(), SAMPLE_ROWS));
        let centre: Vec<f32> =
            (0..data.columns()).into_par_iter().map(|column| sample.column_mean(column)).collect();
        let squares = sample
            .values()
            .iter()
            .zip(centre.iter().cycle())
            .map(|(&value, &centre)| (f64::from(value) - f64::from(centre)).powi(2));
        let scale = (squares.sum::<f64>() / sample.values().len() as f64).sqrt().recip() as f32;
        let mut network = Self {
            centre,
            scale: if scale.is_finite() { scale } else { 1.0 },
            layers: Vec::new(),
            weights: Vec::new(),
        };
        for &outputs in hidden_sizes.iter().chain([&outputs]) {
            let (inputs, first) = (network.outputs(), network.weights.len());
            let reach = (6.0 / inputs as f32).sqrt();
            let products =
                (first..first + inputs * outputs).map(|index| reach * random::signed_unit(key, index));
            network.push(outputs, products.chain(vec![0.0; outputs]));
        }
        network
    }

    pub(super) fn push(&mut self, outputs: usize, weights: impl Iterator<Item = f32>) {
        self.layers.push(Layer { inputs: self.outputs(), outputs, first: self.weights.len() });
        self.weights.extend(weights);
    }

    pub fn inputs(&self) -> usize {
        self.centre.len()
    }

    pub fn outputs(&self) -> usize {
        self.layers.last().map_or(self.inputs(), |layer| layer.outputs)
    }

    /// Writes some rows of `data` to the front of `out`, as the first layer takes them.
    #[inline(always)]
    pub(super) fn write_inputs(&self, data: &Matrix, rows: &[u32], out: &mut [f32]) {
        for (&row, out) in rows.iter().zip(out.chunks_mut(self.inputs())) {
            for ((out, value), centre) in out.iter_mut().zip(data.row(row as usize)).zip(&self.centre) {
                *out = ((value - centre) * self.scale).clamp(-LARGEST_INPUT, LARGEST_INPUT);
            }
        }
    }

    /// A row's result does not depend on the other rows.
    pub fn apply(&self, data: &Matrix, gpu: Option<&Gpu>, monitor: &dyn Monitor) -> Result<Matrix> {
        if data.columns() != self.inputs() {
            return Err(Error::Data(format!(
                "the network takes {} features, not {}",
                self.inputs(),
                data.columns()
            )));
        }
        let (machine, mut values) = (super::machine(self, data, 0, gpu, monitor)?, Vec::new());
        for round in spans(0..data.rows(), ROUND_ROWS) {
            monitor.progress(Stage::Layout, round.start as f32 / data.rows() as f32)?;
            values.extend_from_slice(
                machine.outputs(&Vec::from_iter(round.start as u32..round.end as u32))?.values(),
            );
        }
        Ok(Matrix::from_values(self.outputs(), values))
    }
}
