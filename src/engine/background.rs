//! A value that is recomputed in the background whenever its inputs change.

use std::sync::Arc;

use super::{Task, WakeCallback};
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;

/// A value of type `T`, computed from inputs that `Key` identifies.
///
/// Only one task runs at a time, so that dragging a slider queues up no work. The last result stays available until the
/// next has arrived.
pub struct BackgroundValue<Key, T> {
    finished: Option<Finished<Key, T>>,
    running: Option<Running<Key, T>>,
}

struct Finished<Key, T> {
    key: Key,
    result: Result<Arc<T>>,
}

struct Running<Key, T> {
    key: Key,
    task: Task<T>,
}

impl<Key, T> Default for BackgroundValue<Key, T> {
    fn default() -> Self {
        Self { finished: None, running: None }
    }
}

impl<Key: Clone + PartialEq + Send + 'static, T: Send + 'static> BackgroundValue<Key, T> {
    /// Asks for the value for `key`. Call this in every frame while the value is needed.
    ///
    /// A task for another key is cancelled, and `compute` starts in a later call, once that task has ended.
    /// Returns whether a result has just arrived, which may be for an earlier key.
    pub fn request(
        &mut self,
        key: Key,
        wake: &WakeCallback,
        compute: impl FnOnce(&Key, &dyn Monitor) -> Result<T> + Send + 'static,
    ) -> bool {
        let has_new_result = self.collect_result();
        if let Some(running) = &self.running {
            if running.key != key {
                running.task.cancel();
            }
        } else if self.finished.as_ref().is_none_or(|finished| finished.key != key) {
            let task_key = key.clone();
            let task = Task::spawn(wake, move |monitor| compute(&task_key, monitor));
            self.running = Some(Running { key, task });
        }
        has_new_result
    }

    /// Stores the running task's result, if it has ended and was not cancelled. Returns whether a result was stored.
    fn collect_result(&mut self) -> bool {
        let Some(result) = self.running.as_ref().and_then(|running| running.task.poll()) else {
            return false;
        };
        match self.running.take() {
            Some(Running { key, .. }) if !matches!(result, Err(Error::Cancelled)) => {
                self.finished = Some(Finished { key, result: result.map(Arc::new) });
                true
            }
            _ => false,
        }
    }

    /// Cancels any task, and drops the last result unless it is for `key`. Call this in place of `request` while the
    /// value is not needed.
    pub fn release_except(&mut self, key: Option<&Key>) {
        self.running = None;
        self.finished.take_if(|finished| Some(&finished.key) != key);
    }

    /// The value that the last task gave, with its key. It may be out of date. `None` if that task failed.
    pub fn last(&self) -> Option<(&Key, &Arc<T>)> {
        let finished = self.finished.as_ref()?;
        Some((&finished.key, finished.result.as_ref().ok()?))
    }

    /// The value for the key that was last requested, once it is ready.
    pub fn current(&self) -> Option<&Arc<T>> {
        self.current_result()?.as_ref().ok()
    }

    /// The error for the key that was last requested, if its task failed.
    pub fn error(&self) -> Option<&Error> {
        self.current_result()?.as_ref().err()
    }

    fn current_result(&self) -> Option<&Result<Arc<T>>> {
        if self.is_running() { None } else { self.finished.as_ref().map(|finished| &finished.result) }
    }

    /// The fraction that is done, while a task is running.
    pub fn progress(&self) -> Option<f32> {
        self.running.as_ref().map(|running| running.task.fraction())
    }

    /// Whether a task is running.
    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }
}
