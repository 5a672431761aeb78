//! Helpers that the benchmarks share. Each benchmark uses only some of them.
#![allow(dead_code)]

pub mod data;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub type BenchResult<T> = Result<T, Box<dyn std::error::Error>>;

/// The arguments given after `cargo bench --`.
pub fn arguments() -> Vec<String> {
    std::env::args().skip(1).filter(|argument| argument != "--bench").collect()
}

/// A command that runs umapscope. `UMAPSCOPE_BINARY` lets a benchmark run where it was not built, such as on
/// a GPU server.
pub fn umapscope() -> Command {
    Command::new(std::env::var("UMAPSCOPE_BINARY").unwrap_or(env!("CARGO_BIN_EXE_umapscope").into()))
}

/// The time and memory that a process took.
pub struct Usage {
    pub seconds: f64,
    /// The peak resident memory. NaN except on Linux.
    pub peak_bytes: f64,
}

/// Runs a command to its end. If it fails, the error is what it printed to stderr.
pub fn measure_process(command: &mut Command) -> BenchResult<Usage> {
    let started = Instant::now();
    let messages = tempfile::NamedTempFile::new()?;
    let mut child = command.stdout(Stdio::null()).stderr(messages.reopen()?).spawn()?;
    let mut peak = f64::NAN;
    loop {
        match child.try_wait()? {
            Some(status) if status.success() => {
                return Ok(Usage { seconds: started.elapsed().as_secs_f64(), peak_bytes: peak });
            }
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
        if let Some(kilobytes) = kilobytes("VmHWM:").or(kilobytes("VmRSS:")) {
            peak = peak.max(kilobytes * 1024.0);
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Runs umapscope in `folder` with `arguments`, which are separated by spaces, and then `flags`. Returns the seconds
/// that its report gives for `stage`.
pub fn reported_seconds(folder: &Path, arguments: &str, flags: &[String], stage: &str) -> BenchResult<f64> {
    let mut command = umapscope();
    command.current_dir(folder).args(arguments.split(' ')).args(["--report", "report.json"]).args(flags);
    measure_process(&mut command)?;
    let report: serde_json::Value = serde_json::from_slice(&std::fs::read(folder.join("report.json"))?)?;
    Ok(report["seconds"][stage].as_f64().ok_or("the report lacks a time")?)
}

/// 24 pseudo-random bits that depend only on `index`.
pub fn random_bits(index: usize) -> u64 {
    let mixed = (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ (mixed >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (mixed ^ (mixed >> 32)).wrapping_mul(0x94d0_49bb_1331_11eb) >> 40
}

/// Maps the result of `random_bits` to -1..1.
pub fn signed_unit(bits: u64) -> f32 {
    bits as f32 / (1 << 23) as f32 - 1.0
}

/// The `index`-th of a fixed sequence of standard normal numbers.
pub fn normal(index: usize) -> f32 {
    let length = (-2.0 * (0.5 - 0.5 * signed_unit(random_bits(2 * index))).ln()).sqrt();
    length * (std::f32::consts::PI * signed_unit(random_bits(2 * index + 1))).cos()
}
