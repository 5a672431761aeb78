//! The sizes and features that work on an adapter must respect. Tests lower these limits, to reach every edge
//! case with small data.

use wgpu::DeviceType;

/// What one adapter can hold and do.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The largest storage buffer that a kernel can see.
    pub binding_bytes: usize,
    /// The most that all storage buffers together may hold.
    pub memory_bytes: usize,
    /// Whether the adapter's buffers take up the host's memory, as an integrated GPU's do.
    pub shares_host_memory: bool,
    /// Whether the distance kernel may use matrix units.
    pub cooperative_matrices: bool,
    /// How many large workgroups keep the adapter busy.
    pub saturating_workgroups: usize,
    /// Roughly the largest rows² x columns for which an exact neighbour search causes no noticeable wait.
    pub exact_search_budget: f64,
    /// How many loop iterations one invocation may run in all.
    pub loop_budget: usize,
}

impl Limits {
    /// The size of the chunks that large arrays are split into.
    pub fn chunk_bytes(&self) -> usize {
        self.binding_bytes.min(self.memory_bytes / 16)
    }

    pub(super) fn of(adapter: &wgpu::Adapter) -> Self {
        let limits = adapter.limits();
        let kind = adapter.get_info().device_type;
        Self {
            // Capped so that every index in a kernel fits an i32.
            binding_bytes: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(1 << 30)
                as usize,
            memory_bytes: super::memory::memory_budget(adapter),
            shares_host_memory: matches!(kind, DeviceType::IntegratedGpu | DeviceType::Cpu),
            cooperative_matrices: has_cooperative_matrices(adapter),
            saturating_workgroups: match kind {
                DeviceType::DiscreteGpu => 2048,
                DeviceType::Cpu => 16,
                _ => 256,
            },
            exact_search_budget: match kind {
                DeviceType::DiscreteGpu => 1e13,
                DeviceType::Cpu => 2e9,
                _ => 6e11,
            },
            // lavapipe silently ends an invocation's loops after 65,535 iterations.
            loop_budget: if kind == DeviceType::Cpu { 60_000 } else { usize::MAX },
        }
    }
}

pub(super) const COOPERATIVE_FEATURES: wgpu::Features = wgpu::Features::SUBGROUP
    .union(wgpu::Features::SHADER_F16)
    .union(wgpu::Features::EXPERIMENTAL_COOPERATIVE_MATRIX);

/// Whether the adapter has cooperative matrices of the one shape that
/// `shaders/neighbors/sums_cooperative.wgsl` is written for.
fn has_cooperative_matrices(adapter: &wgpu::Adapter) -> bool {
    use wgpu::CooperativeScalarType::{F16, F32};
    let info = adapter.get_info();
    let fits = |shape: &wgpu::CooperativeMatrixProperties| {
        (shape.m_size, shape.n_size, shape.k_size, shape.ab_type, shape.cr_type) == (16, 16, 16, F16, F32)
    };
    adapter.features().contains(COOPERATIVE_FEATURES)
        && (info.subgroup_min_size, info.subgroup_max_size) == (32, 32)
        && adapter.limits().max_compute_workgroup_storage_size >= 48 << 10
        && adapter.cooperative_matrix_properties().iter().any(fits)
}
