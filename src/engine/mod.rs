//! The background worker: requests in, events out. The window and the command line are both fronts
//! over it.
//!
//! There is one slot for the next request, so the newest always replaces and cancels older ones.
//! Positions go into a run's `Timeline` and not into events, so a slow window builds no backlog.

mod background;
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

pub use self::background::BackgroundValue;
pub use self::task::Task;
pub use self::timeline::{Frame, Timeline};
use crate::features::{Features, RecipeConfig};
use crate::gpu::{DeviceOptions, Gpu};
use crate::table::Table;
use crate::umap::{Fit, FitPlan, Params};
use crate::util::error::{Error, Result};
use crate::util::progress::Stage;

/// Called from another thread when there is something new to see.
pub type WakeCallback = Arc<dyn Fn() + Send + Sync>;

/// Names one request, and so the table that it was made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunId(u64);

pub struct RunRequest {
    pub table: Arc<Table>,
    pub recipe: RecipeConfig,
    pub plan: FitPlan,
    /// Where to keep epochs along the way, if anywhere.
    pub timeline: Option<Arc<Mutex<Timeline>>>,
}

pub enum RunEvent {
    Progress(Stage, f32),
    Warning(String),
    /// The GPU failed, and the run starts again as this says. It may concern later runs too.
    Recovery(String),
    /// Comes before the run's first frame.
    Features(Arc<Features>),
    /// The last event of a run that is not cancelled.
    Ended(Result<Box<RunOutcome>>),
}

pub struct RunOutcome {
    pub fit: Fit,
    /// The GPU's name, or `None` for the CPU.
    pub adapter: Option<String>,
    /// The most that the GPU's buffers have held at once.
    pub gpu_peak_bytes: Option<usize>,
    /// Opening the device and compiling its kernels.
    pub device_seconds: f64,
    pub features_seconds: f64,
}

enum Message {
    Run(RunId, Box<RunRequest>),
    Stop,
    Quit,
}

#[derive(Default)]
struct Mailbox {
    next: Mutex<Option<Message>>,
    filled: Condvar,
    /// The worker's, for other work to share.
    gpu: Mutex<Option<Gpu>>,
}

pub struct Engine {
    mailbox: Arc<Mailbox>,
    events: Receiver<(RunId, RunEvent)>,
    thread: Option<JoinHandle<()>>,
    runs: Cell<u64>,
}

impl Engine {
    /// Opens the device at once and compiles what `likely` needs, so that both overlap with loading.
    pub fn start(means: DeviceOptions, likely: Params, wake: WakeCallback) -> Result<Self> {
        let (mailbox, (sender, events)) = (Arc::new(Mailbox::default()), mpsc::channel());
        // A pool of its own: on the shared one, a long search would hold up loading and exporting.
        let pool =
            rayon::ThreadPoolBuilder::new().build().map_err(|error| Error::Internal(error.to_string()))?;
        let post = worker::Channel { mailbox: mailbox.clone(), sender, wake };
        let thread = std::thread::Builder::new()
            .name("engine".into())
            .spawn(move || worker::serve(&post, &pool, means, &likely));
        Ok(Self {
            mailbox,
            events,
            thread: Some(thread.map_err(|error| Error::Internal(error.to_string()))?),
            runs: Cell::new(0),
        })
    }

    /// Cancels whatever was asked before.
    pub fn request(&self, request: RunRequest) -> RunId {
        self.runs.update(|runs| runs + 1);
        let id = RunId(self.runs.get());
        self.order(Message::Run(id, Box::new(request)));
        id
    }

    pub fn stop(&self) {
        self.order(Message::Stop);
    }

    /// `None` also until it has been opened, and after it has failed.
    pub fn gpu(&self) -> Option<Gpu> {
        self.mailbox.gpu.lock().clone()
    }

    pub fn poll(&self) -> Option<(RunId, RunEvent)> {
        self.events.try_recv().ok()
    }

    pub fn wait(&self) -> Result<(RunId, RunEvent)> {
        self.events.recv().map_err(|_| Error::Internal("the engine stopped".into()))
    }

    fn order(&self, order: Message) {
        *self.mailbox.next.lock() = Some(order);
        self.mailbox.filled.notify_one();
    }
}

impl Drop for Engine {
    /// Waits for the worker, since some drivers crash if the process ends under a busy device.
    fn drop(&mut self) {
        self.order(Message::Quit);
        // A panic has been reported as an event already.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
