//! The backward passes on the GPU.

use bytemuck::{Pod, Zeroable};

use super::{Distance, Links};
use crate::gpu::{Gpu, Pacer, shader};
use crate::linalg::Matrix;
use crate::util::error::Result;

/// The pacer's unit of work.
const STEP_VALUES: usize = if cfg!(test) { 256 } else { 1 << 18 };

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct BackwardParams {
    first: u32,
    end: u32,
    columns: u32,
    is_manhattan: u32,
}

pub fn fits(gpu: &Gpu, data: &Matrix, links: &Links) -> bool {
    size_of_val(data.values()).max(size_of_val(links.links.as_slice())) <= gpu.limits.piece_bytes()
        && links.starts.windows(2).all(|span| ((span[1] - span[0]) as usize) < gpu.limits.loop_budget)
}

pub fn backward(
    gpu: &Gpu,
    data: &Matrix,
    links: &Links,
    pulls: &[[f32; 2]],
    distance: Distance,
) -> Result<Matrix> {
    let (kernel, values) = (
        gpu.kernel(&shader!("neighbors/distance_backward", "common/thread_index"), &[])?,
        data.values().len(),
    );
    let buffers = [
        gpu.upload(data.values()),
        gpu.upload(&links.starts),
        gpu.upload(&links.links),
        gpu.upload(pulls),
        gpu.zeroed::<f32>(values),
    ];
    Pacer::new(usize::MAX).all(values.div_ceil(STEP_VALUES), |steps| {
        let [first, end] = [steps.start, steps.end].map(|step| values.min(step * STEP_VALUES) as u32);
        let params = BackwardParams {
            first,
            end,
            columns: data.columns() as u32,
            is_manhattan: (distance == Distance::Manhattan).into(),
        };
        let mut batch = gpu.batch();
        batch.for_each(&kernel, &params, &buffers.each_ref(), (end - first) as usize);
        batch.finish()
    })?;
    Ok(Matrix::from_values(data.columns(), gpu.read(&buffers[4], values)?))
}
