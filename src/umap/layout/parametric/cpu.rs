//! Twin of the `network_*` shaders. A batch is cut into parts by its size alone, and their gradients are added
//! in order, so the number of cores plays no part.

use rayon::prelude::*;

use super::adam::Step;
use super::{Machine, Network, loss};
use crate::linalg::{Matrix, MatrixView, multiply, vectorised};
use crate::umap::layout::Forces;
use crate::util::error::Result;

const PART_ROWS: usize = 128;
const MOST_PARTS: usize = 16;
const BAND_WEIGHTS: usize = 4096;

pub struct OnCpu<'a> {
    network: Network,
    data: &'a Matrix,
    moments: Vec<[f32; 2]>,
    parts: Vec<Part>,
}

#[derive(Clone, Default)]
struct Part {
    /// The inputs, and then each layer's outputs.
    signals: Vec<Vec<f32>>,
    /// The gradient on one layer's outputs, and on its inputs.
    slopes: [Vec<f32>; 2],
    gradient: Vec<f32>,
}

impl<'a> OnCpu<'a> {
    pub fn new(network: &Network, data: &'a Matrix) -> Self {
        Self {
            network: network.clone(),
            data,
            moments: vec![[0.0; 2]; network.weights.len()],
            parts: Vec::new(),
        }
    }
}

impl Part {
    /// `height` may be more than the rows.
    fn forward(&mut self, network: &Network, data: &Matrix, rows: &[u32], height: usize) -> &[f32] {
        self.signals.resize(network.layers.len() + 1, Vec::new());
        self.signals[0].resize(height * network.inputs(), 0.0);
        vectorised(
            #[inline(always)]
            || network.write_inputs(data, rows, &mut self.signals[0]),
        );
        for (index, layer) in network.layers.iter().enumerate() {
            let ((before, after), (products, biases)) =
                (self.signals.split_at_mut(index + 1), layer.of(&network.weights));
            after[0].resize(height * layer.outputs, 0.0);
            multiply(
                MatrixView::new(&before[index], layer.inputs),
                MatrixView::new(products, layer.outputs),
                &mut after[0],
            );
            let floor = if index + 1 < network.layers.len() { 0.0 } else { f32::NEG_INFINITY };
            for row in after[0].chunks_mut(layer.outputs) {
                row.iter_mut()
                    .zip(biases)
                    .for_each(|(sum, bias)| *sum = if *sum + bias < floor { floor } else { *sum + bias });
            }
        }
        &self.signals[network.layers.len()][..rows.len() * network.outputs()]
    }

    /// From the gradient on the outputs, which is in the first of `slopes`.
    fn backward(&mut self, network: &Network) {
        self.gradient.resize(network.weights.len(), 0.0);
        for (index, layer) in network.layers.iter().enumerate().rev() {
            let ([on_outputs, on_inputs], inputs) = (&mut self.slopes, &self.signals[index]);
            let (products, biases) = self.gradient[layer.range()].split_at_mut(layer.inputs * layer.outputs);
            let slopes = MatrixView::new(on_outputs, layer.outputs);
            multiply(MatrixView::new(inputs, layer.inputs).transposed(), slopes, products);
            biases.fill(0.0);
            on_outputs
                .chunks(layer.outputs)
                .for_each(|row| biases.iter_mut().zip(row).for_each(|(sum, slope)| *sum += slope));
            if index > 0 {
                on_inputs.resize(inputs.len(), 0.0);
                multiply(
                    slopes,
                    MatrixView::new(layer.of(&network.weights).0, layer.outputs).transposed(),
                    on_inputs,
                );
                on_inputs
                    .iter_mut()
                    .zip(inputs)
                    .for_each(|(slope, &input)| *slope = if input > 0.0 { *slope } else { 0.0 });
                self.slopes.swap(0, 1);
            }
        }
    }
}

impl Machine for OnCpu<'_> {
    fn descend(&mut self, rows: &[u32], steps: &[Step], forces: Forces) -> Result<()> {
        let (batch_rows, dimensions) = (rows.len() / steps.len(), self.network.outputs());
        let height = batch_rows.div_ceil(MOST_PARTS).max(PART_ROWS);
        self.parts.resize(batch_rows.div_ceil(height), Part::default());
        let mut points = Matrix::zeros(batch_rows, dimensions);
        for (rows, step) in rows.chunks(batch_rows).zip(steps) {
            let (network, outs) = (&self.network, points.values_mut().par_chunks_mut(height * dimensions));
            self.parts.par_iter_mut().zip(rows.par_chunks(height)).zip(outs).for_each(
                |((part, rows), out)| {
                    out.copy_from_slice(part.forward(network, self.data, rows, rows.len()));
                },
            );
            self.parts.par_iter_mut().enumerate().for_each(|(index, part)| {
                part.slopes[0].resize(part.signals[network.layers.len()].len(), 0.0);
                for (point, out) in (index * height..).zip(part.slopes[0].chunks_mut(dimensions)) {
                    loss::gradient(&points, point, forces, out);
                }
                part.backward(network);
            });
            let bands = self
                .network
                .weights
                .par_chunks_mut(BAND_WEIGHTS)
                .zip(self.moments.par_chunks_mut(BAND_WEIGHTS));
            bands.enumerate().for_each(|(band, (weights, moments))| {
                vectorised(
                    #[inline(always)]
                    || {
                        let mut sums = [0.0; BAND_WEIGHTS];
                        for part in &self.parts {
                            for (sum, term) in sums.iter_mut().zip(&part.gradient[band * BAND_WEIGHTS..]) {
                                *sum += term;
                            }
                        }
                        for ((&sum, moments), weight) in sums.iter().zip(moments).zip(weights) {
                            step.apply(sum, moments, weight);
                        }
                    },
                )
            });
        }
        Ok(())
    }

    fn outputs(&self, rows: &[u32]) -> Result<Matrix> {
        let (network, data) = (&self.network, self.data);
        let mut points = Matrix::zeros(rows.len(), network.outputs());
        // Always a whole part, since a short product is summed in another order.
        points
            .values_mut()
            .par_chunks_mut(PART_ROWS * network.outputs())
            .zip(rows.par_chunks(PART_ROWS))
            .for_each_init(Part::default, |part, (out, rows)| {
                out.copy_from_slice(part.forward(network, data, rows, PART_ROWS))
            });
        Ok(points)
    }

    fn network(&self) -> Result<Network> {
        Ok(self.network.clone())
    }

    #[cfg(test)]
    fn moments(&self) -> Vec<[f32; 2]> {
        self.moments.clone()
    }
}
