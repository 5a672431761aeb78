//! Runs one job on a thread of its own, with progress and cancellation: for example a load, an export or a colouring.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};

use parking_lot::Mutex;

use super::WakeCallback;
use crate::util::error::{Error, Result, catch_panic};
use crate::util::progress::{Monitor, Stage, Warnings};

/// The state that a task shares with its thread.
struct TaskMonitor {
    cancelled: AtomicBool,
    fraction: Mutex<f32>,
    warnings: Warnings,
}

/// The handle to a background job. Dropping the handle cancels the job, without waiting for it.
pub struct Task<T> {
    monitor: Arc<TaskMonitor>,
    result: Receiver<Result<T>>,
}

impl<T: Send + 'static> Task<T> {
    /// Starts `job`, and calls `wake` when it ends. A panic in the job becomes an error.
    pub fn spawn(wake: &WakeCallback, job: impl FnOnce(&dyn Monitor) -> Result<T> + Send + 'static) -> Self {
        let monitor = Arc::new(TaskMonitor {
            cancelled: AtomicBool::new(false),
            fraction: Mutex::new(0.0),
            warnings: Warnings::default(),
        });
        let (sender, result) = mpsc::channel();
        let thread_monitor = monitor.clone();
        let wake = wake.clone();
        // If the thread cannot be started, the dropped sender tells `poll` so.
        let _ = std::thread::Builder::new().name("task".into()).spawn(move || {
            let _ = sender.send(catch_panic(|| job(&*thread_monitor)));
            wake();
        });
        Self { monitor, result }
    }

    /// The result, if the job has ended. Do not poll again after that.
    pub fn poll(&self) -> Option<Result<T>> {
        match self.result.try_recv() {
            Ok(result) => Some(result),
            Err(mpsc::TryRecvError::Empty) => None,
            Err(mpsc::TryRecvError::Disconnected) => Some(Err(never_started())),
        }
    }

    /// Blocks until the job ends.
    pub fn wait(self) -> Result<T> {
        self.result.recv().unwrap_or_else(|_| Err(never_started()))
    }
}

fn never_started() -> Error {
    Error::Internal("a background thread could not be started".into())
}

impl<T> Task<T> {
    /// The fraction of its current stage that the job last reported as done.
    pub fn fraction(&self) -> f32 {
        *self.monitor.fraction.lock()
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.monitor.warnings.take()
    }

    /// Makes the job end with `Error::Cancelled` when it next reports progress.
    pub fn cancel(&self) {
        self.monitor.cancelled.store(true, Ordering::Relaxed);
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.cancel();
    }
}

impl Monitor for TaskMonitor {
    fn progress(&self, _: Stage, fraction: f32) -> Result<()> {
        *self.fraction.lock() = fraction;
        if self.cancelled.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    fn warn(&self, message: String) {
        self.warnings.warn(message);
    }
}
