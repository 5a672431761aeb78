//! Lists the machine's adapters, and chooses among them by back end or by name.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};
use wgpu::DeviceType;

use super::{DeviceOptions, Limits};
use crate::util::error::{Error, Result};
use crate::util::text::listed;

/// Where the work runs.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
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

/// A GPU, or a software emulation of one, that can be opened for compute.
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

    fn summary(&self) -> AdapterSummary<'_> {
        AdapterSummary {
            name: &self.info.name,
            is_usable: self.is_usable(),
            is_software: self.info.device_type == DeviceType::Cpu,
        }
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

/// The facts that the choice of an adapter depends on. Tests can make these up without hardware.
struct AdapterSummary<'a> {
    name: &'a str,
    is_usable: bool,
    is_software: bool,
}

/// The indices of the adapters that `options` allows, in the order in which they are tried.
pub fn allowed_adapters(adapters: &[Adapter], options: &DeviceOptions) -> Result<Vec<usize>> {
    allowed_among(&adapters.iter().map(Adapter::summary).collect::<Vec<_>>(), options)
}

fn allowed_among(adapters: &[AdapterSummary<'_>], options: &DeviceOptions) -> Result<Vec<usize>> {
    if let Some(wanted) = &options.adapter {
        return find_adapter(adapters, wanted).map(|index| vec![index]);
    }
    let is_allowed = |adapter: &AdapterSummary<'_>| match options.backend {
        Backend::Auto => adapter.is_usable && !adapter.is_software,
        Backend::Gpu => adapter.is_usable,
        Backend::Cpu => false,
    };
    Ok((0..adapters.len()).filter(|&index| is_allowed(&adapters[index])).collect())
}

/// `wanted` is an adapter's number, from 1, or else a part of its name in any case.
fn find_adapter(adapters: &[AdapterSummary<'_>], wanted: &str) -> Result<usize> {
    let by_number = wanted.parse::<usize>().ok().filter(|number| (1..=adapters.len()).contains(number));
    // Nearly every name contains a digit, so a single character is only ever taken as an adapter's number.
    let is_named = |adapter: &AdapterSummary<'_>| {
        wanted.len() > 1 && adapter.name.to_lowercase().contains(&wanted.to_lowercase())
    };
    let found = by_number.map(|number| number - 1).or_else(|| adapters.iter().position(is_named));
    let Some(index) = found else {
        let names = (1..).zip(adapters).map(|(number, adapter)| format!("{number} ({})", adapter.name));
        let known = if adapters.is_empty() { "none".into() } else { listed(names) };
        return Err(Error::Setting(format!("no adapter matches \"{wanted}\"; this machine has {known}")));
    };
    if !adapters[index].is_usable {
        return Err(Error::Setting(format!("{} is too small for the kernels", adapters[index].name)));
    }
    Ok(index)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allowed_on_laptop(backend: Backend, adapter: Option<&str>) -> Result<Vec<usize>> {
        let adapters = [
            AdapterSummary { name: "NVIDIA GeForce RTX 4060", is_usable: true, is_software: false },
            AdapterSummary { name: "Intel Iris Xe", is_usable: true, is_software: false },
            AdapterSummary { name: "Old GPU", is_usable: false, is_software: false },
            AdapterSummary { name: "llvmpipe (LLVM 15)", is_usable: true, is_software: true },
        ];
        allowed_among(&adapters, &DeviceOptions { adapter: adapter.map(String::from), ..backend.into() })
    }

    #[test]
    fn the_integrated_gpu_is_tried_after_the_discrete_one() {
        assert_eq!(allowed_on_laptop(Backend::Auto, None).unwrap(), [0, 1]);
        assert_eq!(allowed_on_laptop(Backend::Gpu, None).unwrap(), [0, 1, 3]);
    }

    #[test]
    fn an_adapter_is_picked_by_number_or_by_part_of_its_name() {
        for (wanted, index) in [("2", 1), ("INTEL", 1), ("4060", 0), ("llvmpipe", 3)] {
            assert_eq!(allowed_on_laptop(Backend::Auto, Some(wanted)).unwrap(), [index], "{wanted}");
        }
        for (wanted, cause) in [("radeon", "2 (Intel Iris Xe)"), ("5", "no adapter"), ("old", "too small")] {
            let message = allowed_on_laptop(Backend::Auto, Some(wanted)).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
