//! The compute device: its limits, buffers and kernels. Knows nothing of UMAP.
//!
//! Compute has a `wgpu::Device` of its own. On the window's, a resize during a submit is a
//! validation error, and waiting for a result blocks presenting.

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
pub use self::adapters::{Backend, adapters, candidates};
pub use self::batch::{Batch, grid_for};
pub(crate) use self::kernel::shader;
pub use self::kernel::{Kernel, Shader};
pub use self::limits::Limits;
pub use self::memory::Buffer;
pub use self::pacer::Pacer;
pub use self::recovery::{Device, or_on_cpu};
use crate::util::error::{Error, Result, catch_panic};

/// Held while a device is opened. NVIDIA's driver has hung when many threads opened one at once.
pub static OPENING: Mutex<()> = Mutex::new(());

/// What the work may use.
#[derive(Clone)]
pub struct DeviceOptions {
    pub backend: Backend,
    /// The only adapter to use: its number in `umapscope devices`, or a part of its name.
    pub adapter: Option<String>,
    pub cooperative_matrices: bool,
    /// Lowers the budget that the adapter's own memory gives.
    pub memory_bytes: usize,
}

impl DeviceOptions {
    pub const LEAST_MEMORY_BYTES: usize = 16_000_000;
}

impl From<Backend> for DeviceOptions {
    fn from(backend: Backend) -> Self {
        Self { backend, adapter: None, cooperative_matrices: true, memory_bytes: usize::MAX }
    }
}

#[derive(Clone)]
pub struct Gpu {
    pub name: String,
    pub limits: Limits,
    device: wgpu::Device,
    queue: wgpu::Queue,
    kernels: Arc<Mutex<HashMap<String, Kernel>>>,
    meter: Arc<memory::Meter>,
    /// The first error that the device reported. wgpu delivers errors by callback, device loss included.
    fault: Arc<Mutex<Option<Fault>>>,
}

#[derive(Clone)]
struct Fault {
    message: String,
    is_of_memory: bool,
}

impl Fault {
    /// Some failed allocations come as a lost device, and only their words tell.
    fn new(message: String) -> Self {
        Self { is_of_memory: message.to_lowercase().contains("out of memory"), message }
    }

    fn of(error: wgpu::Error) -> Self {
        Self { is_of_memory: matches!(error, wgpu::Error::OutOfMemory { .. }), message: error.to_string() }
    }
}

impl Gpu {
    /// Opens the first adapter that `means` allows. `None` means that the CPU does the work.
    #[cfg(test)]
    pub fn open(means: DeviceOptions) -> Result<Option<Self>> {
        Self::open_untried(&means, &mut Vec::new())
    }

    /// Opens the first allowed adapter that is not among `tried`, and adds it to those. `None` means that the
    /// CPU does the work.
    fn open_untried(means: &DeviceOptions, tried: &mut Vec<wgpu::AdapterInfo>) -> Result<Option<Self>> {
        if means.backend == Backend::Cpu {
            return Ok(None);
        }
        let _opening = OPENING.lock();
        let adapters = adapters();
        // A wrong name is refused when the flags are read, so here a named adapter can only have been unplugged.
        let allowed = candidates(&adapters, means).unwrap_or_default();
        match allowed.into_iter().map(|index| &adapters[index]).find(|adapter| !tried.contains(&adapter.info))
        {
            Some(adapter) => {
                tried.push(adapter.info.clone());
                Ok(Some(Self::on(adapter, means.cooperative_matrices)?.within(means.memory_bytes)))
            }
            None if means.backend == Backend::Auto => Ok(None),
            None => Err(Error::Gpu(
                "no usable Vulkan, Metal or DirectX 12 adapter was found; the cpu back end needs none".into(),
            )),
        }
    }

    /// Whether both are handles of one opened device, so that buffers of one serve the other.
    pub fn is_same_device(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.fault, &other.fault)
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
            on_error.lock().get_or_insert_with(|| Fault::of(error));
        }));
        device.set_device_lost_callback(move |_, message| {
            on_loss.lock().get_or_insert_with(|| {
                Fault::new(format!("the device was lost {message}").trim_end().into())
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

    fn buffer(&self, bytes: usize, usage: wgpu::BufferUsages) -> wgpu::Buffer {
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
        self.buffer(bytes, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST)
    }

    fn wait(&self, submission: wgpu::SubmissionIndex) -> Result<()> {
        let wait = wgpu::PollType::Wait { submission_index: Some(submission), timeout: None };
        // It may panic on a lost device.
        if let Err(error) =
            catch_panic(|| self.device.poll(wait).map_err(|error| Error::Internal(error.to_string())))
        {
            self.fault
                .lock()
                .get_or_insert_with(|| Fault::new(format!("the device stopped answering ({error})")));
        }
        self.check()
    }

    fn check(&self) -> Result<()> {
        self.fault.lock().clone().map_or(Ok(()), |fault| Err(Error::Gpu(fault.message)))
    }

    /// As if the driver had.
    #[cfg(test)]
    fn report(&self, error: wgpu::Error) {
        self.fault.lock().get_or_insert_with(|| Fault::of(error));
    }

    #[cfg(test)]
    pub fn lose(&self) {
        self.device.destroy();
    }

    /// Makes every batch end with no error and no receipt, as a failed one does on Metal.
    #[cfg(test)]
    pub fn silence(&self) {
        const IDLE: Shader = Shader {
            name: "idle",
            pieces: &["@group(0) @binding(0) var<uniform> number: u32;
                @group(0) @binding(1) var<storage, read_write> receipt: u32;
                @compute @workgroup_size(1) fn main() { if number == 0u { receipt = 0u; } }"],
        };
        let idle = self.kernel(&IDLE, &[]).unwrap();
        self.kernels.lock().insert(batch::RECEIPT.cache_key(&[]), idle);
    }
}
