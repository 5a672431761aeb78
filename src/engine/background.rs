//! A value that is worked out in the background whenever what it depends on changes.

use std::sync::Arc;

use super::{Task, WakeCallback};
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;

/// Runs one task at a time, so that a drag piles nothing up. The last result stays until the next is in.
pub struct BackgroundValue<Key, T> {
    done: Option<(Key, Result<Arc<T>>)>,
    running: Option<(Key, Task<T>)>,
}

impl<Key, T> Default for BackgroundValue<Key, T> {
    fn default() -> Self {
        Self { done: None, running: None }
    }
}

impl<Key: Clone + PartialEq + Send + 'static, T: Send + 'static> BackgroundValue<Key, T> {
    /// To be called every frame. Tells whether a result has just come in, which may be for an earlier key.
    pub fn want(
        &mut self,
        key: Key,
        wake: &WakeCallback,
        work: impl FnOnce(&Key, &dyn Monitor) -> Result<T> + Send + 'static,
    ) -> bool {
        let result = self.running.as_ref().and_then(|(_, task)| task.poll());
        let ended = result.and_then(|result| Some((self.running.take()?.0, result.map(Arc::new))));
        let ended = ended.filter(|(_, result)| !matches!(result, Err(Error::Cancelled)));
        let is_fresh = ended.is_some();
        self.done = ended.or(self.done.take());
        match &self.running {
            Some((running, task)) if *running != key => task.cancel(),
            None if self.done.as_ref().is_none_or(|(done, _)| *done != key) => {
                self.running = Some((key.clone(), Task::spawn(wake, move |monitor| work(&key, monitor))));
            }
            _ => {}
        }
        is_fresh
    }

    /// In place of `want`, while nothing needs the value: lets go of all but a finished one for `key`.
    pub fn keep_for(&mut self, key: Option<&Key>) {
        self.running = None;
        self.done.take_if(|(done, _)| Some(&*done) != key);
    }

    /// The last result, with the key that it is for.
    pub fn last(&self) -> Option<(&Key, &Arc<T>)> {
        self.done.as_ref().and_then(|(key, result)| Some((key, result.as_ref().ok()?)))
    }

    /// The result for the key last wanted.
    pub fn current(&self) -> Option<&Arc<T>> {
        self.last().filter(|_| !self.is_working()).map(|(_, value)| value)
    }

    pub fn error(&self) -> Option<&Error> {
        self.done.as_ref().filter(|_| !self.is_working())?.1.as_ref().err()
    }

    /// How much is done, while it is at work.
    pub fn progress(&self) -> Option<f32> {
        self.running.as_ref().map(|(_, task)| task.fraction())
    }

    pub fn is_working(&self) -> bool {
        self.running.is_some()
    }
}
