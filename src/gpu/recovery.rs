//! Recovery from GPU failures: with a smaller memory budget, on the reopened device, on the next GPU, or on
//! the CPU.
//!
//! The host has a copy of every input that the GPU holds, so the failed work is simply run again.

use super::{Backend, DeviceOptions, Fault, Gpu};
use crate::util::error::{Error, Result, catch_panic};

/// After the best GPU has failed this many runs in a row, later runs no longer try it first.
const MAX_FAILED_RUNS: usize = 2;

/// The GPU, or the CPU, that work currently runs on. It is replaced when it fails.
pub struct ComputeDevice {
    options: DeviceOptions,
    /// `Ok(None)` is the CPU, and `Err` a GPU that did not open.
    gpu: Result<Option<Gpu>>,
    /// The adapter that `gpu` was opened on, or failed to open on.
    adapter: Option<wgpu::AdapterInfo>,
    /// The better adapters that failed, which is why the current adapter or the CPU is in use.
    failed_adapters: Vec<wgpu::AdapterInfo>,
    /// How many runs in a row had to leave the best adapter.
    failed_runs: usize,
}

impl ComputeDevice {
    /// Opens the best device that `options` allows. If that fails, `run` recovers or reports the error.
    pub fn open(options: DeviceOptions) -> Self {
        let mut device =
            Self { options, gpu: Ok(None), adapter: None, failed_adapters: Vec::new(), failed_runs: 0 };
        device.reopen();
        device
    }

    fn reopen(&mut self) {
        // Drop the old device first, so that its memory is free for the new one.
        self.gpu = Ok(None);
        let mut tried = self.failed_adapters.clone();
        self.gpu = catch_panic(|| Gpu::open_untried(&self.options, &mut tried));
        self.adapter = tried.into_iter().nth(self.failed_adapters.len());
    }

    /// The GPU in use. `None` if the CPU does the work, or the GPU did not open.
    pub fn gpu(&self) -> Option<&Gpu> {
        self.gpu.as_ref().ok()?.as_ref()
    }

    /// Calls `work`, and calls it again after each GPU failure that can be recovered from. `warn` gets a
    /// message for the user before each retry. A retry may be given a different device, though `Backend::Gpu`
    /// never leaves its adapter.
    pub fn run<T>(
        &mut self,
        warn: impl Fn(String),
        mut work: impl FnMut(Option<&Gpu>) -> Result<T>,
    ) -> Result<T> {
        // Try the best GPU again: a device is usually lost to sleep or a driver reset, and is back a moment later.
        if !self.failed_adapters.is_empty() && self.failed_runs < MAX_FAILED_RUNS {
            self.failed_adapters.clear();
            self.reopen();
        }
        let mut was_reopened = false;
        loop {
            let error = match self.gpu.clone().and_then(|gpu| catch_panic(|| work(gpu.as_ref()))) {
                Err(error @ (Error::Gpu(_) | Error::Internal(_))) => error,
                result => {
                    if result.is_ok() && self.failed_adapters.is_empty() {
                        self.failed_runs = 0;
                    }
                    return result;
                }
            };
            // A panic is blamed on the device only if the device has reported a fault.
            let fault = self.gpu().and_then(|gpu| gpu.fault.lock().clone());
            let reason = match (&fault, error) {
                (Some(fault), _) => fault.message.clone(),
                (None, Error::Gpu(reason)) => reason,
                (None, other) => return Err(other),
            };
            if let Some(budget) = self.smaller_budget(fault.as_ref()) {
                warn(format!("The GPU ran out of memory, so it goes on within {} MB.", budget / 1_000_000));
                self.options.memory_bytes = budget;
                self.reopen();
            } else if self.options.backend == Backend::Auto
                && let Some(adapter) = self.adapter.take()
            {
                self.failed_runs += usize::from(self.failed_adapters.is_empty());
                self.failed_adapters.push(adapter);
                self.reopen();
                let successor = match &self.gpu {
                    Ok(Some(gpu)) => &gpu.name,
                    Ok(None) => "the CPU",
                    Err(_) => "the next GPU",
                };
                warn(format!("The GPU failed, so {successor} takes over: {reason}"));
            } else if (fault.is_some() || self.gpu.is_err()) && !was_reopened {
                was_reopened = true;
                self.reopen();
                if self.gpu.is_ok() {
                    warn(format!("The GPU failed, so it is opened again: {reason}"));
                }
            } else {
                return Err(Error::Gpu(reason));
            }
        }
    }

    /// Half of the memory that was in use, if `fault` is a failed allocation and half is still enough to work
    /// in.
    fn smaller_budget(&self, fault: Option<&Fault>) -> Option<usize> {
        if !fault?.is_out_of_memory {
            return None;
        }
        let gpu = self.gpu()?;
        let budget = gpu.peak_bytes().min(gpu.limits.memory_bytes) / 2;
        (budget >= DeviceOptions::MIN_MEMORY_BYTES).then_some(budget)
    }
}

/// Runs `work` on `gpu`, and again on the CPU if the GPU fails. This is for background jobs that borrow a
/// GPU, and leave it to its `ComputeDevice` to reopen it.
pub fn with_cpu_fallback<T>(gpu: Option<&Gpu>, work: impl Fn(Option<&Gpu>) -> Result<T>) -> Result<T> {
    match work(gpu) {
        Err(Error::Gpu(_)) => work(None),
        result => result,
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[test]
    fn running_out_of_memory_halves_the_budget_until_the_work_fits_or_nothing_would() {
        let run = |backend: Backend, real_bytes: usize| {
            let mut device = ComputeDevice::open(Backend::Gpu.into());
            let warnings = RefCell::new(Vec::new());
            device.options.backend = backend;
            let work = |gpu: Option<&Gpu>| {
                let Some(gpu) = gpu else { return Ok(0) };
                let _held = gpu.zeroed::<u8>(gpu.limits.memory_bytes.min(100_000_000));
                if gpu.peak_bytes() > real_bytes {
                    gpu.simulate_error(wgpu::Error::OutOfMemory { source: Box::new(std::fmt::Error) });
                }
                gpu.warm_up().map(|()| gpu.limits.memory_bytes)
            };
            (device.run(|message| warnings.borrow_mut().push(message), work).ok(), warnings.into_inner())
        };
        let (budget, warnings) = run(Backend::Gpu, 30_000_000);
        assert_eq!(budget.map(|budget| budget / 1_000_000), Some(25), "{warnings:?}");
        assert_eq!(warnings.len(), 2, "{warnings:?}");
        assert!(warnings[0].contains("within 50 MB"), "{warnings:?}");
        assert_eq!(run(Backend::Gpu, 1000).0, None);
    }

    /// A device with `Backend::Auto`, on the adapter that the tests use, even if that is a software one.
    fn auto_device() -> ComputeDevice {
        ComputeDevice::open(DeviceOptions {
            adapter: Some(crate::testing::gpu().name),
            ..Backend::Auto.into()
        })
    }

    /// Runs a small job that first calls `inject_fault` on the GPU. Returns whether the job ended on a GPU,
    /// and the warnings.
    fn run_with_fault(device: &mut ComputeDevice, inject_fault: impl Fn(&Gpu)) -> (bool, Vec<String>) {
        let warnings = RefCell::new(Vec::new());
        let work = |gpu: Option<&Gpu>| {
            let Some(gpu) = gpu else { return Ok(false) };
            inject_fault(gpu);
            gpu.warm_up().map(|()| true)
        };
        let on_gpu = device.run(|message| warnings.borrow_mut().push(message), work).unwrap();
        (on_gpu, warnings.into_inner())
    }

    #[test]
    fn a_panic_is_not_blamed_on_the_device() {
        let panicked = auto_device().run::<()>(|_| unreachable!(), |_| panic!("on purpose"));
        assert_eq!(panicked.unwrap_err().to_string(), "internal error: on purpose");
    }

    #[test]
    fn the_cpu_takes_over_from_a_lost_device_and_the_next_run_tries_the_gpu_again() {
        let mut device = auto_device();
        for _ in 0..=MAX_FAILED_RUNS {
            let (on_gpu, warnings) = run_with_fault(&mut device, Gpu::simulate_device_loss);
            assert!(!on_gpu);
            assert!(warnings[0].contains("the CPU takes over"), "{warnings:?}");
            assert_eq!(run_with_fault(&mut device, |_| ()), (true, Vec::new()));
        }
    }

    #[test]
    fn a_gpu_that_fails_run_after_run_is_no_longer_tried() {
        let mut device = auto_device();
        let warning_counts = [(); 4].map(|()| run_with_fault(&mut device, Gpu::simulate_device_loss).1.len());
        assert_eq!(warning_counts, [1, 1, 0, 0]);
    }

    #[test]
    fn a_batch_without_its_receipt_is_a_device_fault() {
        let warning =
            "The GPU failed, so the CPU takes over: the device reported work as done without doing it";
        assert_eq!(
            run_with_fault(&mut auto_device(), Gpu::simulate_silent_failure),
            (false, vec![warning.into()])
        );

        let silent_batch =
            |gpu: Option<&Gpu>| gpu.inspect(|gpu| gpu.simulate_silent_failure()).unwrap().batch().finish();
        let ended = ComputeDevice::open(Backend::Gpu.into()).run(|_| (), silent_batch);
        assert!(matches!(ended, Err(Error::Gpu(_))), "{ended:?}");
    }
}
