//! The network on the GPU. A step is `network_gather`, a `network_product` a layer, `network_loss`, two
//! products a layer on the way back, and `network_adam`.

use bytemuck::{Pod, Zeroable};

use super::adam::Step;
use super::{Machine, Network};
use crate::gpu::{Batch, Buffer, Gpu, Kernel, shader};
use crate::linalg::Matrix;
use crate::umap::layout::Forces;
use crate::util::error::Result;
use crate::util::ranges::spans;

/// `SIDE` in `shaders/network/product.wgsl`.
const SIDE: usize = 32;
/// The most rows in a forward pass that is not part of a step.
const PASS_ROWS: usize = 4096;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct GatherParams {
    first: u32,
    rows: u32,
    columns: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct LossParams {
    forces: Forces,
    pairs: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Product {
    shape: [u32; 2],
    left_strides: [u32; 2],
    right_strides: [u32; 2],
    left_shape: [u32; 2],
    inner: u32,
    first_right: u32,
    first_result: u32,
    finish: u32,
}

const AS_IT_IS: u32 = 0;
const RECTIFY: u32 = 1;
const GATE: u32 = 2;

pub fn compile(gpu: &Gpu, dimensions: usize) -> Result<[Kernel; 4]> {
    Ok([
        gpu.kernel(&shader!("network/gather", "common/thread_index"), &[])?,
        gpu.kernel(&shader!("network/product"), &[])?,
        gpu.kernel(
            &shader!("network/loss", "common/thread_index", "layout/forces"),
            &[("DIMENSIONS", dimensions)],
        )?,
        gpu.kernel(&shader!("network/adam", "common/thread_index"), &[])?,
    ])
}

pub struct OnGpu<'a> {
    gpu: &'a Gpu,
    kernels: [Kernel; 4],
    /// Its weights are those that it started with.
    network: Network,
    data: &'a Matrix,
    /// All rows as inputs, if they are kept. Otherwise the host picks and uploads each batch.
    inputs: Option<Buffer>,
    weights: Buffer,
    gradients: Buffer,
    moments: Buffer,
    /// How many rows each of `signals` holds.
    height: usize,
    /// The inputs, and then each layer's outputs.
    signals: Vec<Buffer>,
    /// The gradient on each layer's outputs.
    slopes: Vec<Buffer>,
}

impl<'a> OnGpu<'a> {
    /// `batch_rows` is 0 if it is not to be trained. `None` if it does not fit.
    pub fn new(gpu: &'a Gpu, network: &Network, data: &'a Matrix, batch_rows: usize) -> Result<Option<Self>> {
        let widths: Vec<usize> =
            [network.inputs()].into_iter().chain(network.layers.iter().map(|layer| layer.outputs)).collect();
        let (room, count) = (gpu.limits.piece_bytes() / size_of::<f32>(), network.weights.len());
        let height = (room / widths.iter().sum::<usize>()).min(PASS_ROWS.max(batch_rows));
        let longest_sum = widths.iter().copied().fold(batch_rows, usize::max);
        if height < batch_rows.max(1) || 2 * count > room || 2 * longest_sum > gpu.limits.loop_budget {
            return Ok(None);
        }
        let mut machine = Self {
            gpu,
            kernels: compile(gpu, network.outputs())?,
            network: network.clone(),
            data,
            inputs: None,
            weights: gpu.upload(&network.weights),
            gradients: gpu.zeroed::<f32>(count),
            moments: gpu.zeroed::<[f32; 2]>(count),
            height,
            signals: widths.iter().map(|width| gpu.zeroed::<f32>(height * width)).collect(),
            slopes: widths[1..].iter().map(|width| gpu.zeroed::<f32>(batch_rows * width)).collect(),
        };
        let bytes = size_of_val(data.values());
        if batch_rows > 0 && bytes <= gpu.limits.binding_bytes && gpu.has_room(bytes) {
            machine.inputs =
                gpu.keep([machine.upload(&Vec::from_iter(0..data.rows() as u32))]).map(|[inputs]| inputs);
        }
        Ok(Some(machine))
    }

    fn upload(&self, rows: &[u32]) -> Buffer {
        let (network, data, columns) = (&self.network, self.data, self.network.inputs());
        let inputs = self.gpu.zeroed::<f32>(rows.len() * columns);
        self.gpu.write_rows(&inputs, 0..rows.len(), 4 * columns, |some, out, scratch| {
            scratch.resize(some.len() * columns, 0.0);
            network.write_inputs(data, &rows[some], scratch);
            out(bytemuck::cast_slice(scratch));
        });
        inputs
    }

    /// Inputs, and the place of each of `rows` among them.
    fn source(&self, rows: &[u32]) -> [Buffer; 2] {
        match &self.inputs {
            Some(inputs) => [inputs.clone(), self.gpu.upload(rows)],
            None => [self.upload(rows), self.gpu.upload(&Vec::from_iter(0..rows.len() as u32))],
        }
    }

    fn multiply(&self, batch: &mut Batch<'_>, product: Product, buffers: [&Buffer; 4]) {
        batch.dispatch(
            &self.kernels[1],
            &product,
            &buffers,
            product.shape.map(|length| (length as usize).div_ceil(SIDE)),
        );
    }

    fn forward(&self, batch: &mut Batch<'_>, [inputs, chosen]: &[Buffer; 2], first: usize, rows: usize) {
        let (layers, columns) = (&self.network.layers, self.network.inputs());
        let params = GatherParams { first: first as u32, rows: rows as u32, columns: columns as u32 };
        batch.for_each(&self.kernels[0], &params, &[inputs, chosen, &self.signals[0]], rows * columns);
        for (index, layer) in layers.iter().enumerate() {
            let [rows, inputs, outputs, first] =
                [rows, layer.inputs, layer.outputs, layer.first].map(|count| count as u32);
            let product = Product {
                shape: [rows, outputs],
                left_strides: [inputs, 1],
                right_strides: [outputs, 1],
                left_shape: [rows, inputs],
                inner: inputs + 1,
                first_right: first,
                first_result: 0,
                finish: if index + 1 < layers.len() { RECTIFY } else { AS_IT_IS },
            };
            let signal = &self.signals[index];
            self.multiply(batch, product, [signal, &self.weights, signal, &self.signals[index + 1]]);
        }
    }

    fn backward(&self, batch: &mut Batch<'_>, rows: usize) {
        for (index, layer) in self.network.layers.iter().enumerate().rev() {
            let [rows, inputs, outputs, first] =
                [rows, layer.inputs, layer.outputs, layer.first].map(|count| count as u32);
            let (signal, slopes) = (&self.signals[index], &self.slopes[index]);
            let on_weights = Product {
                shape: [inputs + 1, outputs],
                left_strides: [1, inputs],
                right_strides: [outputs, 1],
                left_shape: [inputs, rows],
                inner: rows,
                first_right: 0,
                first_result: first,
                finish: AS_IT_IS,
            };
            self.multiply(batch, on_weights, [signal, slopes, signal, &self.gradients]);
            if index > 0 {
                let on_inputs = Product {
                    shape: [rows, inputs],
                    left_strides: [outputs, 1],
                    right_strides: [1, outputs],
                    left_shape: [rows, outputs],
                    inner: outputs,
                    first_right: first,
                    first_result: 0,
                    finish: GATE,
                };
                self.multiply(batch, on_inputs, [slopes, &self.weights, signal, &self.slopes[index - 1]]);
            }
        }
    }
}

impl Machine for OnGpu<'_> {
    fn descend(&mut self, rows: &[u32], steps: &[Step], forces: Forces) -> Result<()> {
        let (batch_rows, layers, [_, _, loss, adam]) =
            (rows.len() / steps.len(), self.network.layers.len(), &self.kernels);
        for piece in
            spans(0..steps.len(), self.gpu.limits.piece_bytes() / (4 * batch_rows * self.network.inputs()))
        {
            let (source, mut batch) =
                (self.source(&rows[piece.start * batch_rows..piece.end * batch_rows]), self.gpu.batch());
            for (index, step) in steps[piece].iter().enumerate() {
                self.forward(&mut batch, &source, index * batch_rows, batch_rows);
                let params = LossParams { forces, pairs: batch_rows as u32 / 2 };
                batch.for_each(loss, &params, &[&self.signals[layers], &self.slopes[layers - 1]], batch_rows);
                self.backward(&mut batch, batch_rows);
                batch.for_each(
                    adam,
                    step,
                    &[&self.gradients, &self.moments, &self.weights],
                    self.network.weights.len(),
                );
            }
            batch.finish()?;
        }
        Ok(())
    }

    fn outputs(&self, rows: &[u32]) -> Result<Matrix> {
        let (mut points, last) =
            (Matrix::zeros(rows.len(), self.network.outputs()), &self.signals[self.network.layers.len()]);
        for (rows, out) in
            rows.chunks(self.height).zip(points.values_mut().chunks_mut(self.height * self.network.outputs()))
        {
            let mut batch = self.gpu.batch();
            self.forward(&mut batch, &self.source(rows), 0, rows.len());
            batch.finish()?;
            self.gpu.read_into(last, out)?;
        }
        Ok(points)
    }

    fn network(&self) -> Result<Network> {
        Ok(Network {
            weights: self.gpu.read(&self.weights, self.network.weights.len())?,
            ..self.network.clone()
        })
    }

    #[cfg(test)]
    fn moments(&self) -> Vec<[f32; 2]> {
        self.gpu.read(&self.moments, self.network.weights.len()).unwrap()
    }
}
