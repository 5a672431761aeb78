//! Joins the search's WGSL files into kernels, in the variant that suits the adapter's features.

use super::{STEP_VEC4S, TILE_SIZE};
use crate::gpu::{Gpu, Kernel, Shader, shader};
use crate::umap::neighbors::MetricSpec;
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
    "neighbors/entry_subgroup",
    "neighbors/select_subgroup"
);
const TILES_WITH_SUBGROUPS: Shader = shader!(
    "neighbors/distance_tiles",
    "neighbors/sums_plain",
    "neighbors/candidate",
    "neighbors/distance_term",
    "neighbors/tile",
    "neighbors/queues",
    "neighbors/entry_subgroup",
    "neighbors/select_subgroup"
);
const TILES_WITHOUT_SUBGROUPS: Shader = shader!(
    "neighbors/distance_tiles",
    "neighbors/sums_plain",
    "neighbors/candidate",
    "neighbors/distance_term",
    "neighbors/tile",
    "neighbors/queues",
    "neighbors/entry_workgroup",
    "neighbors/select_workgroup"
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

const MERGE_PENDING_WITH_SUBGROUPS: Shader = shader!(
    "neighbors/merge_pending",
    "neighbors/candidate",
    "neighbors/queues",
    "neighbors/entry_subgroup",
    "neighbors/select_subgroup"
);
const MERGE_PENDING_WITHOUT_SUBGROUPS: Shader = shader!(
    "neighbors/merge_pending",
    "neighbors/candidate",
    "neighbors/queues",
    "neighbors/entry_workgroup",
    "neighbors/select_workgroup"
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

/// Compiles, ahead of time, the kernels that a search under the metric `spec` may need.
pub fn compile(gpu: &Gpu, spec: MetricSpec) -> Result<()> {
    clear_lists(gpu)?;
    let kernel = DistanceKernel::for_metric(spec);
    if kernel != DistanceKernel::SquaredDifference {
        scanning(gpu, kernel, false)?;
        return Ok(());
    }
    if gpu.limits.cooperative_matrices {
        pack_f16(gpu)?;
        scanning(gpu, DistanceKernel::DotProduct, true)?;
    }
    symmetric(gpu, gpu.limits.cooperative_matrices)?;
    scanning(gpu, DistanceKernel::DotProduct, false)?;
    scanning(gpu, DistanceKernel::SquaredDifference, false)?;
    reranking(gpu)?;
    Ok(())
}

pub fn clear_lists(gpu: &Gpu) -> Result<Kernel> {
    gpu.kernel(&shader!("neighbors/clear_lists", "common/thread_index", "neighbors/candidate"), &[])
}

pub fn pack_f16(gpu: &Gpu) -> Result<Kernel> {
    gpu.kernel(&shader!("neighbors/pack_f16", "common/thread_index", "neighbors/f16"), &[])
}

/// The kernels of `distance_tiles.wgsl` and `merge_stripes.wgsl`.
pub fn scanning(gpu: &Gpu, kernel: DistanceKernel, use_f16: bool) -> Result<[Kernel; 2]> {
    let tiles = if use_f16 {
        TILES_F16
    } else if gpu.limits.subgroups {
        TILES_WITH_SUBGROUPS
    } else {
        TILES_WITHOUT_SUBGROUPS
    };
    let merge = shader!("neighbors/merge_stripes", "common/thread_index", "neighbors/candidate");
    Ok([gpu.kernel(&tiles, &constants(kernel))?, gpu.kernel(&merge, &[])?])
}

/// The kernels of `distance_symmetric.wgsl` and `merge_pending.wgsl`.
pub fn symmetric(gpu: &Gpu, use_f16: bool) -> Result<[Kernel; 2]> {
    let constants = constants(DistanceKernel::DotProduct);
    let distances = if use_f16 { SYMMETRIC_F16 } else { SYMMETRIC_F32 };
    let merge =
        if gpu.limits.subgroups { MERGE_PENDING_WITH_SUBGROUPS } else { MERGE_PENDING_WITHOUT_SUBGROUPS };
    Ok([gpu.kernel(&distances, &constants)?, gpu.kernel(&merge, &constants)?])
}

/// The kernels of `rerank.wgsl` and `settle.wgsl`.
pub fn reranking(gpu: &Gpu) -> Result<[Kernel; 2]> {
    let rerank =
        shader!("neighbors/rerank", "common/thread_index", "neighbors/candidate", "neighbors/distance_term");
    let keep_nearest = shader!("neighbors/settle", "common/thread_index", "neighbors/candidate");
    Ok([gpu.kernel(&rerank, &constants(DistanceKernel::SquaredDifference))?, gpu.kernel(&keep_nearest, &[])?])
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
