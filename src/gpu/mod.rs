//! The compute device: its limits, buffers and kernels. This module knows nothing of UMAP.
//!
//! Compute has a `wgpu::Device` of its own. If it shared the window's device, a resize during a submission
//! would be a validation error, and waiting for a result would block presenting.

mod adapters;
mod batch;
mod kernel;
mod limits;
mod memory;
mod pacer;
mod recovery;
mod transfer;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use self::adapters::Adapter;
pub use self::adapters::{Backend, adapters, allowed_adapters};
pub use self::batch::Batch;
#[cfg(feature = "gui")]
pub use self::batch::grid_for;
pub(crate) use self::kernel::shader;
pub use self::kernel::{Kernel, Shader};
pub use self::limits::Limits;
pub use self::memory::Buffer;
pub use self::pacer::Pacer;
pub use self::recovery::{ComputeDevice, with_cpu_fallback};
use crate::util::error::{Error, Result, catch_panic};

/// Held while a device is opened. NVIDIA's driver has hung when many threads opened one at once.
pub static DEVICE_OPEN_LOCK: Mutex<()> = Mutex::new(());

/// The user's limits on where the computation runs and what it may use there.
#[derive(Clone)]
pub struct DeviceOptions {
    pub backend: Backend,
    /// The only adapter to use: its number in `umapscope devices`, or a part of its name.
    pub adapter: Option<String>,
    /// Whether the distance kernel may use matrix units (tensor cores), if the adapter has them.
    pub cooperative_matrices: bool,
    /// A cap on GPU memory. It can only lower the budget that follows from the adapter's own memory.
    pub memory_bytes: usize,
}

impl DeviceOptions {
    /// The smallest GPU memory budget that the kernels can work in.
    pub const MIN_MEMORY_BYTES: usize = 16_000_000;
}

impl From<Backend> for DeviceOptions {
    fn from(backend: Backend) -> Self {
        Self { backend, adapter: None, cooperative_matrices: true, memory_bytes: usize::MAX }
    }
}

/// A handle to an open compute device. Clones share the device, its compiled kernels and its memory meter.
#[derive(Clone)]
pub struct Gpu {
    /// The adapter's name.
    pub name: String,
    pub limits: Limits,
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// The compiled kernels, by `Shader::cache_key`.
    kernels: Arc<Mutex<HashMap<String, Kernel>>>,
    meter: Arc<memory::MemoryMeter>,
    /// The first error that the device reported. wgpu delivers errors by callback, device loss included.
    fault: Arc<Mutex<Option<Fault>>>,
}

/// An error of the device. After one, every batch fails until the device is opened again.
#[derive(Clone)]
struct Fault {
    message: String,
    is_out_of_memory: bool,
}

impl Fault {
    /// Some failed allocations are reported as a lost device, and only the message tells them apart.
    fn from_message(message: String) -> Self {
        Self { is_out_of_memory: message.to_lowercase().contains("out of memory"), message }
    }

    fn from_error(error: wgpu::Error) -> Self {
        Self {
            is_out_of_memory: matches!(error, wgpu::Error::OutOfMemory { .. }),
            message: error.to_string(),
        }
    }
}

impl Gpu {
    /// Opens the first adapter that `options` allows. `None` means that the CPU does the work.
    #[cfg(test)]
    pub fn open(options: DeviceOptions) -> Result<Option<Self>> {
        Self::open_untried(&options, &mut Vec::new())
    }

    /// Opens the first allowed adapter that is not in `tried`, and adds it to `tried`. `None` means that the
    /// CPU does the work.
    fn open_untried(options: &DeviceOptions, tried: &mut Vec<wgpu::AdapterInfo>) -> Result<Option<Self>> {
        if options.backend == Backend::Cpu {
            return Ok(None);
        }
        let _opening = DEVICE_OPEN_LOCK.lock();
        let adapters = adapters();
        // A wrong name is refused when the flags are read, so here a named adapter can only have been unplugged.
        let allowed = allowed_adapters(&adapters, options).unwrap_or_default();
        let untried =
            allowed.into_iter().map(|index| &adapters[index]).find(|adapter| !tried.contains(&adapter.info));
        match untried {
            Some(adapter) => {
                tried.push(adapter.info.clone());
                Ok(Some(
                    Self::open_adapter(adapter, options.cooperative_matrices)?
                        .with_memory_budget(options.memory_bytes),
                ))
            }
            None if options.backend == Backend::Auto => Ok(None),
            None => Err(Error::Gpu(
                "no usable Vulkan, Metal or DirectX 12 adapter was found; the cpu back end needs none".into(),
            )),
        }
    }

    /// Whether both handles refer to one opened device, so that each can use the other's buffers.
    pub fn is_same_device(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.fault, &other.fault)
    }

    fn open_adapter(adapter: &Adapter, cooperative_matrices: bool) -> Result<Self> {
        let mut limits = adapter.limits();
        limits.cooperative_matrices &= cooperative_matrices;
        let (required_features, experimental_features) = if limits.cooperative_matrices {
            // SAFETY: this accepts that wgpu checks cooperative loads and stores less than others. Ours stay
            // inside buffers that are padded to whole tiles.
            (limits::COOPERATIVE_FEATURES, unsafe { wgpu::ExperimentalFeatures::enabled() })
        } else {
            (wgpu::Features::empty(), wgpu::ExperimentalFeatures::disabled())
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
        let on_error = fault.clone();
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            on_error.lock().get_or_insert_with(|| Fault::from_error(error));
        }));
        let on_loss = fault.clone();
        device.set_device_lost_callback(move |_, message| {
            on_loss.lock().get_or_insert_with(|| {
                Fault::from_message(format!("the device was lost {message}").trim_end().into())
            });
        });
        Ok(Self {
            name: adapter.info.name.clone(),
            limits,
            device,
            queue,
            kernels: Arc::default(),
            meter: Arc::default(),
            fault,
        })
    }

    fn create_buffer(&self, bytes: usize, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        // An empty buffer cannot be bound, and uniforms are read in 16-byte units.
        let size = (bytes as u64).max(1).next_multiple_of(16);
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    /// A buffer that the host can map and read.
    fn staging_buffer(&self, bytes: usize) -> wgpu::Buffer {
        self.create_buffer(bytes, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST)
    }

    /// Blocks until a submission is done. Fails if the device has reported a fault.
    fn wait(&self, submission: wgpu::SubmissionIndex) -> Result<()> {
        let wait = wgpu::PollType::Wait { submission_index: Some(submission), timeout: None };
        // `poll` may panic on a lost device.
        if let Err(error) =
            catch_panic(|| self.device.poll(wait).map_err(|error| Error::Internal(error.to_string())))
        {
            self.fault.lock().get_or_insert_with(|| {
                Fault::from_message(format!("the device stopped answering ({error})"))
            });
        }
        self.check_fault()
    }

    fn check_fault(&self) -> Result<()> {
        match &*self.fault.lock() {
            Some(fault) => Err(Error::Gpu(fault.message.clone())),
            None => Ok(()),
        }
    }

    /// Records `error` as if the driver had reported it.
    #[cfg(test)]
    fn simulate_error(&self, error: wgpu::Error) {
        self.fault.lock().get_or_insert_with(|| Fault::from_error(error));
    }

    /// Destroys the device, as a driver reset does.
    #[cfg(test)]
    pub fn simulate_device_loss(&self) {
        self.device.destroy();
    }

    /// Makes every batch end with no error and no receipt, as a failed one does on Metal.
    #[cfg(test)]
    pub fn simulate_silent_failure(&self) {
        const IDLE: Shader = Shader {
            name: "idle",
            files: &["@group(0) @binding(0) var<uniform> number: u32;
                @group(0) @binding(1) var<storage, read_write> receipt: u32;
                @compute @workgroup_size(1) fn main() { if number == 0u { receipt = 0u; } }"],
        };
        let idle = self.kernel(&IDLE, &[]).unwrap();
        self.kernels.lock().insert(batch::RECEIPT.cache_key(&[]), idle);
    }
}
