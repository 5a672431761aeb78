//! Carrying on when the GPU fails: with smaller buffers, on the device opened anew, or on the CPU.
//! The host holds all that the GPU does, so the work is simply done again.

use super::{Backend, Fault, Gpu, Means};
use crate::error::{Error, Result, catch_panic};

/// Where the work runs now.
pub struct Device {
    means: Means,
    gpu: Result<Option<Gpu>>,
}

impl Device {
    pub fn open(means: Means) -> Self {
        Self { means, gpu: catch_panic(|| Gpu::open(means)) }
    }

    /// `None` on the CPU, and if it did not open.
    pub fn gpu(&self) -> Option<&Gpu> {
        self.gpu.as_ref().ok()?.as_ref()
    }

    /// Calls `work` again after each failure that has a cure, which `tell` hears of first. `work` must then
    /// use nothing of the device before. `Backend::Gpu` never moves to the CPU.
    pub fn run<T>(
        &mut self,
        tell: impl Fn(String),
        mut work: impl FnMut(Option<&Gpu>) -> Result<T>,
    ) -> Result<T> {
        let mut was_reopened = false;
        loop {
            let error = match self.gpu.clone().and_then(|gpu| catch_panic(|| work(gpu.as_ref()))) {
                Err(error @ (Error::Gpu(_) | Error::Internal(_))) => error,
                result => return result,
            };
            // A panic counts as the device's only if that has reported a fault.
            let fault = self.gpu().and_then(|gpu| gpu.fault.lock().clone());
            let reason = match (&fault, error) {
                (Some(fault), _) => fault.message.clone(),
                (None, Error::Gpu(reason)) => reason,
                (None, other) => return Err(other),
            };
            let mut means = self.means;
            if let Some(budget) = self.smaller_budget(fault.as_ref()) {
                tell(format!("The GPU ran out of memory, so it goes on within {} MB.", budget / 1_000_000));
                means.memory_bytes = budget;
            } else if means.backend == Backend::Auto {
                tell(format!("The GPU failed, so the CPU takes over: {reason}"));
                means.backend = Backend::Cpu;
            } else if fault.is_some() && !was_reopened {
                tell(format!("The GPU failed, so it is opened again: {reason}"));
                was_reopened = true;
            } else {
                return Err(Error::Gpu(reason));
            }
            *self = Self::open(means);
        }
    }

    fn smaller_budget(&self, fault: Option<&Fault>) -> Option<usize> {
        let gpu = self.gpu().filter(|_| fault.is_some_and(|fault| fault.is_of_memory))?;
        Some(gpu.peak_bytes().min(gpu.limits.memory_bytes) / 2)
            .filter(|&budget| budget >= Means::LEAST_MEMORY_BYTES)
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

    #[test]
    fn under_auto_the_cpu_takes_over_from_a_lost_device_and_a_panic_is_not_blamed_on_it() {
        let (mut device, told) = (Device::open(Backend::Gpu.into()), RefCell::new(String::new()));
        device.means.backend = Backend::Auto;
        let panicked = device.run::<()>(|_| unreachable!(), |_| panic!("on purpose"));
        assert_eq!(panicked.unwrap_err().to_string(), "internal error: on purpose");
        device.gpu().unwrap().lose();
        let on_cpu = device.run(
            |message| *told.borrow_mut() = message,
            |gpu| gpu.map_or(Ok(true), |gpu| gpu.warm_up().map(|()| false)),
        );
        assert!(on_cpu.unwrap() && told.borrow().contains("the CPU takes over"), "{told:?}");
    }
}
