//! Which adapters there are, and which one a back end takes.

use wgpu::DeviceType;

use super::Limits;
use crate::choice::choice;

/// Where the work runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// The best hardware GPU, or the CPU if there is none. Never a software adapter.
    #[default]
    Auto,
    /// The best adapter, even one that is emulated in software.
    Gpu,
    /// All CPU cores.
    Cpu,
}
choice!(Backend { Auto => "auto", Gpu => "gpu", Cpu => "cpu" });

pub struct Adapter {
    pub info: wgpu::AdapterInfo,
    pub(super) handle: wgpu::Adapter,
}

impl Adapter {
    pub fn limits(&self) -> Limits {
        Limits::of(&self.handle)
    }

    /// Whether the distance kernel's tiles fit this adapter's workgroups.
    pub fn is_usable(&self) -> bool {
        let limits = self.handle.limits();
        limits.max_compute_workgroup_storage_size >= 32 << 10
            && limits.max_compute_invocations_per_workgroup >= 256
            && limits.max_storage_buffers_per_shader_stage >= 8
    }

    pub fn is_software(&self) -> bool {
        self.info.device_type == DeviceType::Cpu
    }
}

/// All adapters with compute shaders, best first. `WGPU_BACKEND` narrows the list.
pub fn adapters() -> Vec<Adapter> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backends = wgpu::Backends::from_env().unwrap_or_default() & wgpu::Backends::PRIMARY;
    let backends = descriptor.backends;
    let handles = pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends));
    let mut adapters: Vec<_> =
        handles.into_iter().map(|handle| Adapter { info: handle.get_info(), handle }).collect();
    adapters.sort_by_key(|adapter| match adapter.info.device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    });
    adapters
}

/// The index of the adapter that `backend` takes, if it takes one.
pub fn choose(adapters: &[Adapter], backend: Backend) -> Option<usize> {
    adapters.iter().position(|adapter| match backend {
        Backend::Auto => adapter.is_usable() && !adapter.is_software(),
        Backend::Gpu => adapter.is_usable(),
        Backend::Cpu => false,
    })
}
