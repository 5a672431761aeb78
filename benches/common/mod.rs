//! What the benchmarks share. Each uses a part.
#![allow(dead_code)]

pub mod data;

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// The words given after `cargo bench --`.
pub fn arguments() -> Vec<String> {
    std::env::args().skip(1).filter(|word| word != "--bench").collect()
}

/// The variable lets a benchmark run where it was not built, such as on a GPU server.
pub fn umapscope() -> Command {
    Command::new(std::env::var("UMAPSCOPE_BINARY").unwrap_or(env!("CARGO_BIN_EXE_umapscope").into()))
}

/// Runs a command, and gives its seconds and its peak resident bytes. Those are NaN off Linux.
pub fn watch(command: &mut Command) -> Outcome<(f64, f64)> {
    let (started, messages) = (Instant::now(), tempfile::NamedTempFile::new()?);
    let mut child = command.stdout(Stdio::null()).stderr(messages.reopen()?).spawn()?;
    let mut peak = f64::NAN;
    loop {
        match child.try_wait()? {
            Some(status) if status.success() => return Ok((started.elapsed().as_secs_f64(), peak)),
            Some(_) => return Err(std::fs::read_to_string(messages)?.into()),
            None => {}
        }
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kilobytes = |name| {
            status
                .lines()
                .find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse::<f64>().ok())
        };
        // Some kernels keep no high-water mark.
        peak = kilobytes("VmHWM:")
            .or(kilobytes("VmRSS:"))
            .map_or(peak, |kilobytes| peak.max(kilobytes * 1024.0));
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// 24 scrambled bits.
pub fn bits(index: usize) -> u64 {
    let mixed = (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ (mixed >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (mixed ^ (mixed >> 32)).wrapping_mul(0x94d0_49bb_1331_11eb) >> 40
}

/// From `bits` to -1..1.
pub fn unit(bits: u64) -> f32 {
    bits as f32 / (1 << 23) as f32 - 1.0
}

/// The `index`-th of a fixed sequence of standard normal numbers.
pub fn normal(index: usize) -> f32 {
    let length = (-2.0 * (0.5 - 0.5 * unit(bits(2 * index))).ln()).sqrt();
    length * (std::f32::consts::PI * unit(bits(2 * index + 1))).cos()
}
