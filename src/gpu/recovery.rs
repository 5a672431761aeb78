//! Carrying on when the GPU fails: with smaller buffers, on the device opened anew, on the next GPU, or on the CPU.
//! The host holds all that the GPU does, so the work is simply done again.

use super::{Backend, DeviceOptions, Fault, Gpu};
use crate::util::error::{Error, Result, catch_panic};

/// After the best GPU has failed this many runs in a row, later runs no longer try it first.
const MAX_FAILED_RUNS: usize = 2;

/// Where the work runs now.
pub struct Device {
    means: DeviceOptions,
    gpu: Result<Option<Gpu>>,
    /// The adapter that `gpu` was opened on, or failed to open on.
    adapter: Option<wgpu::AdapterInfo>,
    /// The better adapters that were left for this one, or for the CPU.
    failed_adapters: Vec<wgpu::AdapterInfo>,
    /// How many runs in a row had to leave the best adapter.
    failed_runs: usize,
}

impl Device {
    pub fn open(means: DeviceOptions) -> Self {
        let mut device =
            Self { means, gpu: Ok(None), adapter: None, failed_adapters: Vec::new(), failed_runs: 0 };
        device.reopen();
        device
    }

    fn reopen(&mut self) {
        // The old device gives its memory back first.
        self.gpu = Ok(None);
        let mut tried = self.failed_adapters.clone();
        self.gpu = catch_panic(|| Gpu::open_untried(&self.means, &mut tried));
        self.adapter = tried.into_iter().nth(self.failed_adapters.len());
    }

    /// `None` on the CPU, and if it did not open.
    pub fn gpu(&self) -> Option<&Gpu> {
        self.gpu.as_ref().ok()?.as_ref()
    }

    /// Calls `work` again after each failure that has a cure, which `tell` hears of first. Any call may get
    /// another device than the one before. `Backend::Gpu` never leaves its adapter.
    pub fn run<T>(
        &mut self,
        tell: impl Fn(String),
        mut work: impl FnMut(Option<&Gpu>) -> Result<T>,
    ) -> Result<T> {
        // A device is mostly lost to sleep or to a driver's reset, and is back a moment later.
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
            // A panic counts as the device's only if that has reported a fault.
            let fault = self.gpu().and_then(|gpu| gpu.fault.lock().clone());
            let reason = match (&fault, error) {
                (Some(fault), _) => fault.message.clone(),
                (None, Error::Gpu(reason)) => reason,
                (None, other) => return Err(other),
            };
            if let Some(budget) = self.smaller_budget(fault.as_ref()) {
                tell(format!("The GPU ran out of memory, so it goes on within {} MB.", budget / 1_000_000));
                self.means.memory_bytes = budget;
                self.reopen();
            } else if self.means.backend == Backend::Auto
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
                tell(format!("The GPU failed, so {successor} takes over: {reason}"));
            } else if (fault.is_some() || self.gpu.is_err()) && !was_reopened {
                was_reopened = true;
                self.reopen();
                if self.gpu.is_ok() {
                    tell(format!("The GPU failed, so it is opened again: {reason}"));
                }
            } else {
                return Err(Error::Gpu(reason));
            }
        }
    }

    fn smaller_budget(&self, fault: Option<&Fault>) -> Option<usize> {
        let gpu = self.gpu().filter(|_| fault.is_some_and(|fault| fault.is_of_memory))?;
        Some(gpu.peak_bytes().min(gpu.limits.memory_bytes) / 2)
            .filter(|&budget| budget >= DeviceOptions::LEAST_MEMORY_BYTES)
    }
}

/// For side work on a borrowed GPU, whose owner mends it.
pub fn or_on_cpu<T>(gpu: Option<&Gpu>, work: impl Fn(Option<&Gpu>) -> Result<T>) -> Result<T> {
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
            let (mut device, told) = (Device::open(Backend::Gpu.into()), RefCell::new(Vec::new()));
            device.means.backend = backend;
            let work = |gpu: Option<&Gpu>| {
                let Some(gpu) = gpu else { return Ok(0) };
                let _held = gpu.zeroed::<u8>(gpu.limits.memory_bytes.min(100_000_000));
                if gpu.peak_bytes() > real_bytes {
                    gpu.report(wgpu::Error::OutOfMemory { source: Box::new(std::fmt::Error) });
                }
                gpu.warm_up().map(|()| gpu.limits.memory_bytes)
            };
            (device.run(|message| told.borrow_mut().push(message), work).ok(), told.into_inner())
        };
        let (budget, told) = run(Backend::Gpu, 30_000_000);
        assert!(
            budget.is_some_and(|budget| budget / 1_000_000 == 25)
                && told.len() == 2
                && told[0].contains("within 50 MB"),
            "{told:?}"
        );
        assert_eq!(run(Backend::Gpu, 1000).0, None);
    }

    /// Under `auto`, on the adapter that the tests use, be it software.
    fn auto_device() -> Device {
        Device::open(DeviceOptions { adapter: Some(crate::testing::gpu().name), ..Backend::Auto.into() })
    }

    /// Runs a small piece of work, after `spoil` has had the GPU. Gives whether it ended on a GPU, and what was told.
    fn run_spoilt(device: &mut Device, spoil: impl Fn(&Gpu)) -> (bool, Vec<String>) {
        let told = RefCell::new(Vec::new());
        let work = |gpu: Option<&Gpu>| {
            let Some(gpu) = gpu else { return Ok(false) };
            spoil(gpu);
            gpu.warm_up().map(|()| true)
        };
        let on_gpu = device.run(|message| told.borrow_mut().push(message), work).unwrap();
        (on_gpu, told.into_inner())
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
            let (on_gpu, told) = run_spoilt(&mut device, Gpu::lose);
            assert!(!on_gpu);
            assert!(told[0].contains("the CPU takes over"), "{told:?}");
            assert_eq!(run_spoilt(&mut device, |_| ()), (true, Vec::new()));
        }
    }

    #[test]
    fn a_gpu_that_fails_run_after_run_is_left_alone() {
        let mut device = auto_device();
        let messages = [(); 4].map(|()| run_spoilt(&mut device, Gpu::lose).1.len());
        assert_eq!(messages, [1, 1, 0, 0]);
    }

    #[test]
    fn a_batch_without_its_receipt_is_a_device_fault() {
        let told = "The GPU failed, so the CPU takes over: the device reported work as done without doing it";
        assert_eq!(run_spoilt(&mut auto_device(), Gpu::silence), (false, vec![told.into()]));

        let silent_batch = |gpu: Option<&Gpu>| gpu.inspect(|gpu| gpu.silence()).unwrap().batch().finish();
        let ended = Device::open(Backend::Gpu.into()).run(|_| (), silent_batch);
        assert!(matches!(ended, Err(Error::Gpu(_))), "{ended:?}");
    }
}
