//! Lends the worker's GPU to other background work, such as placing added rows.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use crate::gpu::Gpu;

/// Clones share one GPU.
#[derive(Clone, Default)]
pub struct SharedGpu(Arc<OnceLock<Mutex<Option<Gpu>>>>);

impl SharedGpu {
    /// The GPU, or `None` on the CPU back end and after the GPU has failed. Blocks until the worker has tried to open
    /// one, so that where a result is computed never depends on timing.
    pub fn wait(&self) -> Option<Gpu> {
        self.0.wait().lock().clone()
    }

    /// Returns the GPU that was shared before.
    pub(super) fn replace(&self, gpu: Option<Gpu>) -> Option<Gpu> {
        let shared = self.0.get_or_init(|| Mutex::new(gpu.clone()));
        std::mem::replace(&mut shared.lock(), gpu)
    }
}
