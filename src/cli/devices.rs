//! `umapscope devices`.

use crate::gpu::{self, Backend};
use crate::util::text::counted;

pub fn describe() -> String {
    let adapters = gpu::adapters();
    let mut lines = Vec::new();
    for (number, adapter) in (1..).zip(&adapters) {
        let (info, limits) = (&adapter.info, adapter.limits());
        let kind = match info.device_type {
            wgpu::DeviceType::DiscreteGpu => "discrete GPU",
            wgpu::DeviceType::IntegratedGpu => "integrated GPU",
            wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => "GPU",
            wgpu::DeviceType::Cpu => "software",
        };
        let matrices = if limits.cooperative_matrices { ", cooperative matrices" } else { "" };
        let usable = if adapter.is_usable() { "" } else { ", too small for the kernels" };
        lines.push(format!(
            "{}: {kind}, {}{matrices}, a budget of {} MB{usable} (--adapter {number})",
            info.name,
            info.backend,
            limits.memory_bytes / 1_000_000
        ));
    }
    lines.push(format!("CPU: {}\n", counted(rayon::current_num_threads(), "thread")));
    let taken = |backend: Backend| {
        let index = *gpu::allowed_adapters(&adapters, &backend.into()).ok()?.first()?;
        Some(adapters[index].info.name.as_str())
    };
    lines.push(format!("--backend auto takes: {}", taken(Backend::Auto).unwrap_or("CPU")));
    lines.push(format!("--backend gpu takes:  {}", taken(Backend::Gpu).unwrap_or("nothing, and fails")));
    lines.join("\n")
}
