//! Joins the search's WGSL files into kernels, in the variant that suits the adapter's features.
//!
//! Each kernel is compiled when it is first used. A search needs only a few, which depend on the data, and
//! DirectX 12's older compiler takes seconds over each of the tiled ones.

use super::{STEP_VEC4S, TILE_SIZE};
use crate::gpu::{Gpu, Kernel, Shader, shader};
use crate::umap::neighbors::distance_kernel::DistanceKernel;
use crate::util::error::Result;

/// How many candidates a query may have waiting in workgroup memory.
const QUEUE_CAPACITY: usize = 8;

const TILES_F16: Shader = shader!(
    "neighbors/distance_tiles",
    "neighbors/sums_cooperative",
    "neighbors/f16",
    "neighbors/candidate",
    "neighbors/distance_term",
    "neighbors/tile",
    "neighbors/queues",
    "neighbors/entry_subgroup"
);
const TILES_F32: Shader = shader!(
    "neighbors/distance_tiles",
    "neighbors/sums_plain",
    "neighbors/candidate",
    "neighbors/distance_term",
    "neighbors/tile",
    "neighbors/queues",
    "neighbors/entry_workgroup"
);

const SYMMETRIC_F16: Shader = shader!(
    "neighbors/distance_symmetric",
    "neighbors/sums_cooperative",
    "neighbors/f16",
    "neighbors/candidate",
    "neighbors/distance_term",
    "neighbors/tile",
    "neighbors/entry_subgroup"
);
const SYMMETRIC_F32: Shader = shader!(
    "neighbors/distance_symmetric",
    "neighbors/sums_plain",
    "neighbors/candidate",
    "neighbors/distance_term",
    "neighbors/tile",
    "neighbors/entry_workgroup"
);

/// The constants that are appended to the WGSL source.
fn constants(kernel: DistanceKernel) -> [(&'static str, usize); 5] {
    let [kernel_number, power_millionths] = kernel.shader_constants();
    [
        ("TILE_SIZE", TILE_SIZE),
        ("STEP_VEC4S", STEP_VEC4S),
        ("QUEUE_CAPACITY", QUEUE_CAPACITY),
        ("DISTANCE_KERNEL", kernel_number),
        ("POWER_MILLIONTHS", power_millionths),
    ]
}

/// Compiles every kernel that a search under the metric `spec` could need, for the tests that translate them.
#[cfg(all(test, feature = "gui"))]
pub fn compile_all(gpu: &Gpu, spec: crate::umap::MetricSpec) -> Result<()> {
    clear_lists(gpu)?;
    gather_points(gpu)?;
    symmetric(gpu, false)?;
    reranking(gpu)?;
    scanning(gpu, DistanceKernel::DotProduct, false)?;
    scanning(gpu, DistanceKernel::for_metric(spec), false)?;
    pair_distances(gpu, DistanceKernel::for_metric(spec)).map(drop)
}

pub fn clear_lists(gpu: &Gpu) -> Result<Kernel> {
    gpu.kernel(&shader!("neighbors/clear_lists", "common/thread_index", "neighbors/candidate"), &[])
}

pub fn gather_points(gpu: &Gpu) -> Result<Kernel> {
    gpu.kernel(&shader!("neighbors/gather_points", "common/thread_index"), &[])
}

pub fn pack_f16(gpu: &Gpu) -> Result<Kernel> {
    gpu.kernel(&shader!("neighbors/pack_f16", "common/thread_index", "neighbors/f16"), &[])
}

/// The kernels of `distance_tiles.wgsl` and `merge_stripes.wgsl`.
pub fn scanning(gpu: &Gpu, kernel: DistanceKernel, use_f16: bool) -> Result<[Kernel; 2]> {
    let tiles = if use_f16 { TILES_F16 } else { TILES_F32 };
    let merge = shader!("neighbors/merge_stripes", "common/thread_index", "neighbors/candidate");
    Ok([gpu.kernel(&tiles, &constants(kernel))?, gpu.kernel(&merge, &[])?])
}

/// The kernels of `distance_symmetric.wgsl` and `merge_pending.wgsl`.
pub fn symmetric(gpu: &Gpu, use_f16: bool) -> Result<[Kernel; 2]> {
    let constants = constants(DistanceKernel::DotProduct);
    let distances = if use_f16 { SYMMETRIC_F16 } else { SYMMETRIC_F32 };
    let merge = shader!("neighbors/merge_pending", "neighbors/candidate", "neighbors/queues");
    Ok([gpu.kernel(&distances, &constants)?, gpu.kernel(&merge, &constants)?])
}

/// The kernels of `rerank.wgsl` and `settle.wgsl`.
pub fn reranking(gpu: &Gpu) -> Result<[Kernel; 2]> {
    let rerank = shader!(
        "neighbors/rerank",
        "common/thread_index",
        "neighbors/candidate",
        "neighbors/distance_term",
        "neighbors/direct_distance"
    );
    let keep_nearest = shader!("neighbors/settle", "common/thread_index", "neighbors/candidate");
    Ok([gpu.kernel(&rerank, &constants(DistanceKernel::SquaredDifference))?, gpu.kernel(&keep_nearest, &[])?])
}

pub fn pair_distances(gpu: &Gpu, kernel: DistanceKernel) -> Result<Kernel> {
    let pairs = shader!(
        "neighbors/pair_distances",
        "common/thread_index",
        "neighbors/distance_term",
        "neighbors/direct_distance"
    );
    gpu.kernel(&pairs, &constants(kernel))
}

#[cfg(test)]
mod tests {
    use wgpu::naga::valid::{Capabilities, ValidationFlags, Validator};

    use super::*;

    /// Few adapters can run these kernels, but any machine can validate them.
    #[test]
    fn the_cooperative_matrix_kernels_are_valid_wgsl() {
        for shader in [TILES_F16, SYMMETRIC_F16] {
            let source = shader.source(&constants(DistanceKernel::DotProduct));
            let module = naga::front::wgsl::parse_str(&source)
                .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
            let outcome = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
            outcome.unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
        }
    }
}
