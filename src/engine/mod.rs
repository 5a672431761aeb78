//! Runs UMAP on a background thread: requests go in, and events come out. The window and the command line both use it.
//!
//! The mailbox holds only one message, so the newest request always replaces and cancels older ones.
//! Positions go into a run's `Timeline` and not into events, so a slow window builds no backlog.
//!
//! `Task` and `BackgroundValue` run other work in the background, each on a thread of its own.

#[cfg(feature = "gui")]
mod background;
mod shared_gpu;
#[cfg(feature = "gui")]
mod task;
#[cfg(test)]
mod tests;
mod timeline;
mod worker;

use std::cell::Cell;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread::JoinHandle;

use parking_lot::{Condvar, Mutex};

#[cfg(feature = "gui")]
pub use self::background::BackgroundValue;
use self::shared_gpu::SharedGpu;
#[cfg(feature = "gui")]
pub use self::task::Task;
#[cfg(feature = "gui")]
pub use self::timeline::Frame;
pub use self::timeline::Timeline;
use crate::features::{Features, RecipeConfig};
use crate::gpu::DeviceOptions;
use crate::table::Table;
use crate::umap::{Fit, FitPlan, Params};
use crate::util::error::{Error, Result};
use crate::util::progress::Stage;

/// Called from a background thread when an event, a frame or a result is ready, so that the window can redraw.
pub type WakeCallback = Arc<dyn Fn() + Send + Sync>;

/// Identifies one request, and tells its events from those of older requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunId(u64);

/// A request to build the features of a table and embed them.
pub struct RunRequest {
    pub table: Arc<Table>,
    pub recipe: RecipeConfig,
    pub plan: FitPlan,
    /// If present, receives the positions at intermediate epochs.
    pub timeline: Option<Arc<Mutex<Timeline>>>,
}

/// What the engine reports about a run.
pub enum RunEvent {
    /// The current stage, and the fraction of it that is done.
    Progress(Stage, f32),
    Warning(String),
    /// The GPU failed, and the run starts again in the way that the message says. That may affect later runs too.
    Recovery(String),
    /// The feature matrix is ready. This comes before the run's first frame.
    Features(Arc<Features>),
    /// The last event of a run that is not cancelled.
    Ended(Result<Box<RunOutcome>>),
}

/// A finished map, with facts about the run for reports.
pub struct RunOutcome {
    pub fit: Fit,
    /// The GPU's name, or `None` for the CPU.
    pub adapter: Option<String>,
    /// The most that the GPU's buffers have held at once.
    pub gpu_peak_bytes: Option<usize>,
    /// The time taken to open the device and compile its kernels.
    pub device_seconds: f64,
    pub features_seconds: f64,
}

/// What the engine tells its worker. Every message cancels the current run.
enum WorkerMessage {
    Run(RunId, Box<RunRequest>),
    #[cfg_attr(not(feature = "gui"), expect(dead_code, reason = "only the window uses it"))]
    Stop,
    Quit,
}

/// The state that the engine shares with its worker.
#[derive(Default)]
struct Mailbox {
    /// The newest message, until the worker takes it.
    next: Mutex<Option<WorkerMessage>>,
    /// Notified when `next` is set.
    filled: Condvar,
    gpu: SharedGpu,
}

/// The handle to the worker thread.
pub struct Engine {
    mailbox: Arc<Mailbox>,
    events: Receiver<(RunId, RunEvent)>,
    thread: Option<JoinHandle<()>>,
    request_count: Cell<u64>,
}

impl Engine {
    /// Starts the worker. It opens the device at once and compiles the kernels for `expected_params`, so that both
    /// overlap with loading the data.
    pub fn start(options: DeviceOptions, expected_params: Params, wake: WakeCallback) -> Result<Self> {
        let mailbox = Arc::new(Mailbox::default());
        let (sender, events) = mpsc::channel();
        // The worker has its own thread pool. On the global one, a long search would hold up loading and exporting.
        let pool =
            rayon::ThreadPoolBuilder::new().build().map_err(|error| Error::Internal(error.to_string()))?;
        let channel = worker::Channel { mailbox: mailbox.clone(), sender, wake };
        let thread = std::thread::Builder::new()
            .name("engine".into())
            .spawn(move || worker::serve(&channel, &pool, options, &expected_params))
            .map_err(|error| Error::Internal(error.to_string()))?;
        Ok(Self { mailbox, events, thread: Some(thread), request_count: Cell::new(0) })
    }

    /// Asks for a run, and cancels any earlier one.
    pub fn request(&self, request: RunRequest) -> RunId {
        self.request_count.update(|count| count + 1);
        let id = RunId(self.request_count.get());
        self.send(WorkerMessage::Run(id, Box::new(request)));
        id
    }

    /// Cancels the current run.
    #[cfg(feature = "gui")]
    pub fn stop(&self) {
        self.send(WorkerMessage::Stop);
    }

    pub fn shared_gpu(&self) -> SharedGpu {
        self.mailbox.gpu.clone()
    }

    /// The next event, if one is waiting.
    #[cfg(feature = "gui")]
    pub fn poll(&self) -> Option<(RunId, RunEvent)> {
        self.events.try_recv().ok()
    }

    /// Blocks until the next event.
    pub fn wait(&self) -> Result<(RunId, RunEvent)> {
        self.events.recv().map_err(|_| Error::Internal("the engine stopped".into()))
    }

    fn send(&self, message: WorkerMessage) {
        *self.mailbox.next.lock() = Some(message);
        self.mailbox.filled.notify_one();
    }
}

impl Drop for Engine {
    /// Waits for the worker, since some drivers crash if the process ends under a busy device.
    fn drop(&mut self) {
        self.send(WorkerMessage::Quit);
        if let Some(thread) = self.thread.take() {
            // A panic has been reported as an event already.
            let _ = thread.join();
        }
    }
}
