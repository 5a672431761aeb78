//! The GPU memory budget, and the buffers that count against it.
//!
//! Half of the budget is for buffers that are kept on the GPU between uses. The other half is for the step
//! that is running, which holds at most eight chunks (`Limits::chunk_bytes`). Data that is not kept is
//! streamed: it is uploaded again, a chunk at a time, whenever a step needs it. Results are the same either
//! way.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;

use super::{DeviceOptions, Gpu};

/// Counts the bytes in storage buffers.
#[derive(Default)]
pub(super) struct MemoryMeter {
    /// The bytes in all buffers that exist.
    live: AtomicUsize,
    /// The highest value that `live` has had.
    peak: AtomicUsize,
    /// The part of `live` that is kept between uses.
    kept: AtomicUsize,
}

/// A storage buffer. Clones share it.
#[derive(Clone)]
pub struct Buffer(Arc<MeteredBuffer>);

struct MeteredBuffer {
    raw: wgpu::Buffer,
    meter: Arc<MemoryMeter>,
    /// The buffer's size if it counts as kept, else 0.
    kept_bytes: AtomicUsize,
}

impl Buffer {
    pub(super) fn raw(&self) -> &wgpu::Buffer {
        &self.0.raw
    }

    fn bytes(&self) -> usize {
        self.0.raw.size() as usize
    }
}

impl Drop for MeteredBuffer {
    fn drop(&mut self) {
        self.meter.live.fetch_sub(self.raw.size() as usize, Relaxed);
        self.meter.kept.fetch_sub(*self.kept_bytes.get_mut(), Relaxed);
    }
}

impl Gpu {
    /// The same device with its memory budget capped at `bytes`. Memory use is counted again from zero.
    pub fn with_memory_budget(mut self, bytes: usize) -> Self {
        self.limits.memory_bytes = self.limits.memory_bytes.min(bytes);
        Self { meter: Arc::default(), ..self }
    }

    /// The same device and buffers, for a job that needs `host_bytes` more of the host's memory. Where the GPU
    /// shares that memory, its budget is cut to what the job leaves free.
    pub fn leaving_room_for(&self, host_bytes: f64) -> Self {
        if self.limits.shares_host_memory {
            self.growing_by_at_most(crate::util::capacity::free_bytes() - host_bytes)
        } else {
            self.clone()
        }
    }

    /// The same device, with its budget capped at the memory in use plus most of `spare_bytes`.
    fn growing_by_at_most(&self, spare_bytes: f64) -> Self {
        // A quarter stays free, for staging buffers and the driver.
        let budget = self.meter.live.load(Relaxed).saturating_add((0.75 * spare_bytes) as usize);
        let mut gpu = self.clone();
        gpu.limits.memory_bytes = gpu.limits.memory_bytes.min(budget.max(DeviceOptions::MIN_MEMORY_BYTES));
        gpu
    }

    /// A storage buffer of `count` zeroed values.
    pub fn zeroed<T: Pod>(&self, count: usize) -> Buffer {
        use wgpu::BufferUsages as Usage;
        let raw =
            self.create_buffer(count * size_of::<T>(), Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST);
        let bytes = raw.size() as usize;
        let live = self.meter.live.fetch_add(bytes, Relaxed) + bytes;
        self.meter.peak.fetch_max(live, Relaxed);
        Buffer(Arc::new(MeteredBuffer { raw, meter: self.meter.clone(), kept_bytes: AtomicUsize::new(0) }))
    }

    /// A storage buffer that holds a copy of `values`.
    pub fn upload<T: Pod + Sync>(&self, values: &[T]) -> Buffer {
        let buffer = self.zeroed::<T>(values.len());
        self.write(&buffer, 0, values);
        buffer
    }

    /// Whether the budget has room to keep `bytes` more between uses.
    pub fn can_keep(&self, bytes: usize) -> bool {
        self.meter.kept.load(Relaxed) + bytes <= self.limits.memory_bytes / 2
    }

    /// Counts `buffers` as kept between uses, and returns them. `None` if the budget has no room for that.
    pub fn try_keep<const N: usize>(&self, buffers: [Buffer; N]) -> Option<[Buffer; N]> {
        let bytes: usize = buffers.iter().map(Buffer::bytes).sum();
        let add_if_room = |kept| Some(kept + bytes).filter(|&kept| kept <= self.limits.memory_bytes / 2);
        self.meter.kept.try_update(Relaxed, Relaxed, add_if_room).ok()?;
        for buffer in &buffers {
            buffer.0.kept_bytes.store(buffer.bytes(), Relaxed);
        }
        Some(buffers)
    }

    /// Whether a step may hold two whole arrays of `bytes` each, beside its chunks.
    pub fn fits_two_arrays_of(&self, bytes: usize) -> bool {
        bytes <= self.limits.binding_bytes.min(self.limits.memory_bytes / 8)
    }

    /// The most that storage buffers have held at once.
    pub fn peak_bytes(&self) -> usize {
        self.meter.peak.load(Relaxed)
    }
}

/// Three quarters of the adapter's own memory: the rest is the desktop's and the window's.
pub(super) fn memory_budget(adapter: &wgpu::Adapter) -> usize {
    // wgpu does not report the memory size. Where Vulkan cannot be asked, the largest buffer is a low estimate.
    let bytes = largest_local_heap(adapter).unwrap_or(adapter.limits().max_buffer_size);
    usize::try_from(bytes / 4 * 3).unwrap_or(usize::MAX)
}

/// The size of the largest device-local heap, if this is a Vulkan adapter.
#[cfg(any(windows, target_os = "linux"))]
fn largest_local_heap(adapter: &wgpu::Adapter) -> Option<u64> {
    const DEVICE_LOCAL: u32 = 1;
    // SAFETY: the handles are only queried, never destroyed, and `adapter` keeps them alive.
    let memory = unsafe {
        let vulkan = adapter.as_hal::<wgpu::hal::api::Vulkan>()?;
        let instance = vulkan.shared_instance().raw_instance();
        instance.get_physical_device_memory_properties(vulkan.raw_physical_device())
    };
    let heaps = memory.memory_heaps_as_slice().iter();
    heaps.filter(|heap| heap.flags.as_raw() & DEVICE_LOCAL != 0).map(|heap| heap.size).max()
}

#[cfg(not(any(windows, target_os = "linux")))]
fn largest_local_heap(_: &wgpu::Adapter) -> Option<u64> {
    None
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_gpu_that_shares_the_hosts_memory_gets_only_what_the_host_leaves() {
        let mut gpu = crate::testing::gpu().with_memory_budget(1_000_000_000);
        let _held = gpu.zeroed::<u8>(32_000_000);
        let budgets = [8e9, 400e6, -1.0].map(|spare| gpu.growing_by_at_most(spare).limits.memory_bytes);
        assert_eq!(budgets, [1_000_000_000, 332_000_000, 32_000_000]);

        for (is_shared, budget) in [(true, 32_000_000), (false, 1_000_000_000)] {
            gpu.limits.shares_host_memory = is_shared;
            assert_eq!(gpu.leaving_room_for(1e18).limits.memory_bytes, budget);
        }
    }
}
