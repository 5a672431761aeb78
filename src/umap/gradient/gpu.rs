//! The backward pass on the GPU, with one thread for each value of the data.

use bytemuck::{Pod, Zeroable};

use super::{DifferentiableMetric, PairValues, PairsByRow};
use crate::gpu::{Gpu, Pacer, shader};
use crate::linalg::Matrix;
use crate::util::error::Result;

/// The pacer's unit of work, in values of the data.
const VALUES_PER_UNIT: usize = if cfg!(test) { 256 } else { 1 << 18 };

/// Matches `Params` in `shaders/neighbors/distance_backward.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct BackwardParams {
    first_value: u32,
    end_value: u32,
    columns: u32,
    is_manhattan: u32,
}

/// Whether the data and the pairs each fit one buffer, and no row is in more pairs than a thread may loop over.
pub fn fits(gpu: &Gpu, data: &Matrix, pairs: &PairsByRow) -> bool {
    size_of_val(data.values()).max(size_of_val(pairs.ends.as_slice())) <= gpu.limits.chunk_bytes()
        && pairs.starts.windows(2).all(|span| ((span[1] - span[0]) as usize) < gpu.limits.loop_budget)
}

pub fn backward(
    gpu: &Gpu,
    data: &Matrix,
    pairs: &PairsByRow,
    pair_values: &[PairValues],
    metric: DifferentiableMetric,
) -> Result<Matrix> {
    let kernel = gpu.kernel(&shader!("neighbors/distance_backward", "common/thread_index"), &[])?;
    let value_count = data.values().len();
    let buffers = [
        gpu.upload(data.values()),
        gpu.upload(&pairs.starts),
        gpu.upload(&pairs.ends),
        gpu.upload(pair_values),
        gpu.zeroed::<f32>(value_count),
    ];
    Pacer::new(usize::MAX).run_all(value_count.div_ceil(VALUES_PER_UNIT), |units| {
        let [first_value, end_value] =
            [units.start, units.end].map(|unit| value_count.min(unit * VALUES_PER_UNIT) as u32);
        let params = BackwardParams {
            first_value,
            end_value,
            columns: data.columns() as u32,
            is_manhattan: (metric == DifferentiableMetric::Manhattan).into(),
        };
        let mut batch = gpu.batch();
        batch.dispatch_threads(&kernel, &params, &buffers.each_ref(), (end_value - first_value) as usize);
        batch.finish()
    })?;
    let [.., data_gradient] = &buffers;
    Ok(Matrix::from_values(data.columns(), gpu.read(data_gradient, value_count)?))
}
