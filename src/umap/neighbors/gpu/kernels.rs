//! The search's kernels, each put together for what the adapter has.

use super::{STEP_QUADS, TILE};
use crate::gpu::{Gpu, Kernel, Shader, shader};
use crate::umap::neighbors::MetricSpec;
use crate::umap::neighbors::distance_kernel::DistanceKernel;
use crate::util::error::Result;

/// How many candidates a row may have waiting in workgroup memory.
const QUEUE: usize = 8;

/// On matrix units, with subgroups, and with neither.
const TILES: [Shader; 3] = [
    shader!(
        "neighbors/distance_tiles",
        "neighbors/sums_cooperative",
        "neighbors/f16",
        "neighbors/candidate",
        "neighbors/distance_term",
        "neighbors/tile",
        "neighbors/queues",
        "neighbors/team_subgroup",
        "neighbors/select_subgroup"
    ),
    shader!(
        "neighbors/distance_tiles",
        "neighbors/sums_plain",
        "neighbors/candidate",
        "neighbors/distance_term",
        "neighbors/tile",
        "neighbors/queues",
        "neighbors/team_subgroup",
        "neighbors/select_subgroup"
    ),
    shader!(
        "neighbors/distance_tiles",
        "neighbors/sums_plain",
        "neighbors/candidate",
        "neighbors/distance_term",
        "neighbors/tile",
        "neighbors/queues",
        "neighbors/team_workgroup",
        "neighbors/select_workgroup"
    ),
];
/// On matrix units, and not.
const PAIRS: [Shader; 2] = [
    shader!(
        "neighbors/distance_pairs",
        "neighbors/sums_cooperative",
        "neighbors/f16",
        "neighbors/candidate",
        "neighbors/distance_term",
        "neighbors/tile",
        "neighbors/team_subgroup"
    ),
    shader!(
        "neighbors/distance_pairs",
        "neighbors/sums_plain",
        "neighbors/candidate",
        "neighbors/distance_term",
        "neighbors/tile",
        "neighbors/team_workgroup"
    ),
];
/// With subgroups, and without.
const INBOXES: [Shader; 2] = [
    shader!(
        "neighbors/merge_inboxes",
        "neighbors/candidate",
        "neighbors/queues",
        "neighbors/team_subgroup",
        "neighbors/select_subgroup"
    ),
    shader!(
        "neighbors/merge_inboxes",
        "neighbors/candidate",
        "neighbors/queues",
        "neighbors/team_workgroup",
        "neighbors/select_workgroup"
    ),
];

fn constants(form: DistanceKernel) -> [(&'static str, usize); 5] {
    let [form, power] = form.numbers();
    [
        ("TILE", TILE),
        ("STEP_QUADS", STEP_QUADS),
        ("QUEUE", QUEUE),
        ("FORM", form),
        ("POWER_MILLIONTHS", power),
    ]
}

/// Compiles the kernels that a search under `gauge` may need.
pub fn compile(gpu: &Gpu, gauge: MetricSpec) -> Result<()> {
    clear_lists(gpu)?;
    let form = DistanceKernel::of(gauge);
    if form != DistanceKernel::SquaredDifference {
        return scanning(gpu, form, false).map(drop);
    }
    if gpu.limits.cooperative_matrices {
        pack_halves(gpu)?;
        scanning(gpu, DistanceKernel::DotProduct, true)?;
    }
    pairs(gpu, gpu.limits.cooperative_matrices)?;
    scanning(gpu, DistanceKernel::DotProduct, false)?;
    scanning(gpu, DistanceKernel::SquaredDifference, false)?;
    settling(gpu).map(drop)
}

pub fn clear_lists(gpu: &Gpu) -> Result<Kernel> {
    gpu.kernel(&shader!("neighbors/clear_lists", "common/thread_index", "neighbors/candidate"), &[])
}

pub fn pack_halves(gpu: &Gpu) -> Result<Kernel> {
    gpu.kernel(&shader!("neighbors/pack_f16", "common/thread_index", "neighbors/f16"), &[])
}

/// `distance_tiles` and `merge_stripes`.
pub fn scanning(gpu: &Gpu, form: DistanceKernel, on_halves: bool) -> Result<[Kernel; 2]> {
    let tiles = &TILES[if on_halves { 0 } else { 2 - usize::from(gpu.limits.subgroups) }];
    Ok([
        gpu.kernel(tiles, &constants(form))?,
        gpu.kernel(&shader!("neighbors/merge_stripes", "common/thread_index", "neighbors/candidate"), &[])?,
    ])
}

/// `distance_pairs` and `merge_inboxes`.
pub fn pairs(gpu: &Gpu, on_halves: bool) -> Result<[Kernel; 2]> {
    let constants = constants(DistanceKernel::DotProduct);
    Ok([
        gpu.kernel(&PAIRS[usize::from(!on_halves)], &constants)?,
        gpu.kernel(&INBOXES[usize::from(!gpu.limits.subgroups)], &constants)?,
    ])
}

/// `rerank` and `settle`.
pub fn settling(gpu: &Gpu) -> Result<[Kernel; 2]> {
    Ok([
        gpu.kernel(
            &shader!(
                "neighbors/rerank",
                "common/thread_index",
                "neighbors/candidate",
                "neighbors/distance_term"
            ),
            &constants(DistanceKernel::SquaredDifference),
        )?,
        gpu.kernel(&shader!("neighbors/settle", "common/thread_index", "neighbors/candidate"), &[])?,
    ])
}

#[cfg(test)]
mod tests {
    use wgpu::naga::valid::{Capabilities, ValidationFlags, Validator};

    use super::*;

    /// Few adapters can run these kernels, but any machine can check them.
    #[test]
    fn the_cooperative_kernels_are_valid() {
        for shader in [&TILES[0], &PAIRS[0]] {
            let source = shader.source(&constants(DistanceKernel::DotProduct));
            let module = wgpu::naga::front::wgsl::parse_str(&source)
                .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
            let outcome = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
            outcome.unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
        }
    }
}
