//! One call from Python: its device, its threads, its warnings, and the means to cancel it.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use crate::gpu::{Backend, ComputeDevice, Gpu};
use crate::util::choice::Choice;
use crate::util::error::{Error, Result, catch_panic};
use crate::util::progress::{Monitor, Stage, Warnings};

/// The device of the last job, with the id of the process that opened it. Opening a GPU and compiling its kernels takes
/// longer than most maps do.
static IDLE_DEVICE: Mutex<Option<(u32, Backend, ComputeDevice)>> = Mutex::new(None);

/// One fit or transform.
pub struct Job {
    backend: Backend,
    threads: usize,
    is_cancelled: AtomicBool,
    warnings: Warnings,
}

impl Job {
    /// A job that will run on `backend`, with this many `threads`, or on all cores if that is 0.
    ///
    /// # Errors
    /// If `backend` is not the name of a [`Backend`].
    pub fn new(backend: &str, threads: usize) -> Result<Self> {
        let backend = Backend::from_name(backend)
            .ok_or_else(|| Error::Setting(format!("backend must be auto, gpu or cpu, not {backend}")))?;
        Ok(Self { backend, threads, is_cancelled: AtomicBool::new(false), warnings: Warnings::default() })
    }

    /// Makes the job end soon, with [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// Removes and returns the sentences about anything that was not done as asked.
    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }

    /// Runs `work` on the job's device and threads. A panic becomes an error.
    pub(super) fn run<T: Send>(&self, work: impl FnMut(Option<&Gpu>) -> Result<T> + Send) -> Result<T> {
        let pool = new_pool(self.threads)?;
        let process = std::process::id();
        let mut idle = IDLE_DEVICE.lock();
        // A forked child must neither use nor close the GPU of its parent, and cannot open another.
        let is_forked =
            idle.as_ref().is_some_and(|(owner, _, device)| *owner != process && device.gpu().is_some());
        if is_forked && self.backend == Backend::Gpu {
            return Err(Error::Gpu("a forked process cannot use it; start processes by \"spawn\"".into()));
        }
        let backend = if is_forked { Backend::Cpu } else { self.backend };
        let kept = idle.take_if(|(_, idle_backend, _)| *idle_backend == backend).map(|(.., device)| device);
        drop(idle);
        catch_panic(|| {
            let mut device = kept.unwrap_or_else(|| ComputeDevice::open(backend.into()));
            let result = pool.install(|| device.run(|message| self.warn(message), work));
            if backend != Backend::Cpu {
                *IDLE_DEVICE.lock() = Some((process, backend, device));
            }
            result
        })
    }
}

/// Threads for one call. A child that `multiprocessing` forks would wait for ever for those of rayon's lasting pool.
pub(super) fn new_pool(threads: usize) -> Result<rayon::ThreadPool> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .map_err(|error| Error::Internal(error.to_string()))
}

impl Monitor for Job {
    fn progress(&self, _: Stage, _: f32) -> Result<()> {
        if self.is_cancelled.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    fn warn(&self, message: String) {
        self.warnings.warn(message);
    }
}
