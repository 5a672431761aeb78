//! One piece of background work with progress and a way to cancel: a load, an export, a colouring.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};

use parking_lot::Mutex;

use super::WakeCallback;
use crate::util::error::{Error, Result, catch_panic};
use crate::util::progress::{Monitor, Stage, Warnings};

struct Shared {
    cancelled: AtomicBool,
    fraction: Mutex<f32>,
    warnings: Warnings,
}

/// Dropping it cancels the work, without waiting.
pub struct Task<T> {
    shared: Arc<Shared>,
    result: Receiver<Result<T>>,
}

impl<T: Send + 'static> Task<T> {
    pub fn spawn(wake: &WakeCallback, work: impl FnOnce(&dyn Monitor) -> Result<T> + Send + 'static) -> Self {
        let shared = Arc::new(Shared {
            cancelled: AtomicBool::new(false),
            fraction: Mutex::new(0.0),
            warnings: Warnings::default(),
        });
        let (sender, result) = mpsc::channel();
        let (monitor, wake) = (shared.clone(), wake.clone());
        // If no thread can be had, the dropped sender tells `poll` so.
        let _ = std::thread::Builder::new().name("task".into()).spawn(move || {
            let _ = sender.send(catch_panic(|| work(&*monitor)));
            wake();
        });
        Self { shared, result }
    }

    /// The result, once.
    pub fn poll(&self) -> Option<Result<T>> {
        match self.result.try_recv() {
            Ok(result) => Some(result),
            Err(mpsc::TryRecvError::Empty) => None,
            Err(mpsc::TryRecvError::Disconnected) => Some(Err(never_started())),
        }
    }

    pub fn wait(self) -> Result<T> {
        self.result.recv().unwrap_or_else(|_| Err(never_started()))
    }
}

fn never_started() -> Error {
    Error::Internal("a background thread could not be started".into())
}

impl<T> Task<T> {
    pub fn fraction(&self) -> f32 {
        *self.shared.fraction.lock()
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.shared.warnings.take()
    }

    pub fn cancel(&self) {
        self.shared.cancelled.store(true, Ordering::Relaxed);
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.cancel();
    }
}

impl Monitor for Shared {
    fn progress(&self, _: Stage, fraction: f32) -> Result<()> {
        *self.fraction.lock() = fraction;
        if self.cancelled.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    fn warn(&self, message: String) {
        self.warnings.warn(message);
    }
}
