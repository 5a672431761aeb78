//! The compute device: its limits, buffers and kernels. Knows nothing of UMAP.
//!
//! Compute has a `wgpu::Device` of its own. On the window's, a resize during a submit is a
//! validation error, and waiting for a result blocks presenting.

mod adapters;
mod batch;
mod kernel;
mod limits;
mod pacer;
mod transfer;

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::Pod;
use parking_lot::Mutex;

use self::adapters::Adapter;
pub use self::adapters::{Backend, adapters, choose};
pub(crate) use self::kernel::shader;
pub use self::kernel::{Kernel, Shader};
pub use self::limits::Limits;
pub use self::pacer::Pacer;
use crate::error::{Error, Result};

/// What the work may use.
#[derive(Clone, Copy)]
pub struct Means {
    pub backend: Backend,
    pub cooperative_matrices: bool,
}

impl From<Backend> for Means {
    fn from(backend: Backend) -> Self {
        Self { backend, cooperative_matrices: true }
    }
}

#[derive(Clone)]
pub struct Gpu {
    pub name: String,
    pub limits: Limits,
    device: wgpu::Device,
    queue: wgpu::Queue,
    kernels: Arc<Mutex<HashMap<String, Kernel>>>,
    /// The first error that the device reported. wgpu delivers errors by callback, device loss included.
    fault: Arc<Mutex<Option<String>>>,
}

impl Gpu {
    /// Opens the adapter that `backend` asks for. `None` means that the CPU does the work.
    pub fn open(Means { backend, cooperative_matrices }: Means) -> Result<Option<Self>> {
        if backend == Backend::Cpu {
            return Ok(None);
        }
        let adapters = adapters();
        match choose(&adapters, backend) {
            Some(index) => Self::on(&adapters[index], cooperative_matrices).map(Some),
            None if backend == Backend::Auto => Ok(None),
            None => Err(Error::Gpu(
                "no usable Vulkan, Metal or DirectX 12 adapter was found; the cpu back end needs none".into(),
            )),
        }
    }

    fn on(adapter: &Adapter, cooperative_matrices: bool) -> Result<Self> {
        let mut limits = adapter.limits();
        limits.cooperative_matrices &= cooperative_matrices;
        let (required_features, experimental_features) = if limits.cooperative_matrices {
            // SAFETY: this accepts that wgpu checks cooperative loads and stores less than others. Ours stay
            // inside buffers that are padded to whole tiles.
            (limits::COOPERATIVE_FEATURES, unsafe { wgpu::ExperimentalFeatures::enabled() })
        } else {
            (adapter.handle.features() & wgpu::Features::SUBGROUP, wgpu::ExperimentalFeatures::disabled())
        };
        let (device, queue) = pollster::block_on(adapter.handle.request_device(&wgpu::DeviceDescriptor {
            label: Some("compute"),
            required_features,
            experimental_features,
            required_limits: adapter.handle.limits(),
            ..Default::default()
        }))
        .map_err(|error| Error::Gpu(format!("{} did not open: {error}", adapter.info.name)))?;

        let fault = Arc::new(Mutex::new(None));
        let (on_error, on_loss) = (fault.clone(), fault.clone());
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            on_error.lock().get_or_insert_with(|| error.to_string());
        }));
        device.set_device_lost_callback(move |_, message| {
            on_loss.lock().get_or_insert_with(|| format!("the device was lost: {message}"));
        });
        Ok(Self { name: adapter.info.name.clone(), limits, device, queue, kernels: Arc::default(), fault })
    }

    /// A storage buffer of `count` zeroed values.
    pub fn zeroed<T: Pod>(&self, count: usize) -> wgpu::Buffer {
        use wgpu::BufferUsages as Usage;
        self.buffer(count as u64 * size_of::<T>() as u64, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST)
    }

    pub fn upload<T: Pod>(&self, values: &[T]) -> wgpu::Buffer {
        let buffer = self.zeroed::<T>(values.len());
        self.write(&buffer, 0, values);
        buffer
    }

    /// Whether `count` values fit one storage binding.
    pub fn fits<T>(&self, count: usize) -> bool {
        count <= self.limits.binding_bytes / size_of::<T>()
    }

    fn buffer(&self, bytes: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        // An empty buffer cannot be bound, and uniforms are read in 16-byte units.
        let size = bytes.max(1).next_multiple_of(16);
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    fn check(&self) -> Result<()> {
        self.fault.lock().clone().map_or(Ok(()), |fault| Err(Error::Gpu(fault)))
    }
}
