//! Refuses data that is too large: beyond the fixed limits, or beyond the free memory.
//!
//! A failed allocation aborts the process, and an overcommitted one gets it killed later. So callers estimate
//! sizes before they allocate. Estimates are floats, which cannot overflow whatever size a file claims.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use super::error::{Error, Result};
use super::text::{counted, format_count, format_rounded};

/// Row numbers are written as 32-bit signed integers.
pub const MAX_ROWS: usize = 2_000_000_000;
/// The limit on a table's columns, on a vector's components, and on features. Beyond it, the rounding error
/// of f32 sums has no useful bound.
pub const MAX_COLUMNS: usize = 4_000_000;
/// The limit on a map's dimensions.
pub const MAX_COMPONENTS: usize = 100;
/// An environment variable with the megabytes that the process may hold. It overrides what the system
/// reports.
const MEMORY_VARIABLE: &str = "UMAPSCOPE_MEMORY_MB";
/// Smaller allocations are allowed without asking the system.
const SMALL_BYTES: f64 = 16e6;
/// The overhead of one column: its name, its summary and its entry in the recipe.
const COLUMN_BYTES: usize = 600;

/// Fails if a table would exceed `MAX_ROWS` or `MAX_COLUMNS`.
pub fn check_shape(rows: usize, columns: usize) -> Result<()> {
    for (count, limit, noun) in [(rows, MAX_ROWS, "row"), (columns, MAX_COLUMNS, "column")] {
        if count > limit {
            return Err(Error::Data(format!(
                "the data has {}, and the limit is {}",
                counted(count, noun),
                format_count(limit)
            )));
        }
    }
    Ok(())
}

/// Fails if a table of this shape, with `cell_bytes` in each cell, exceeds the limits or the free memory.
pub fn check_table(rows: usize, columns: usize, cell_bytes: usize) -> Result<()> {
    MemoryBudget::default().check_table(rows, columns, cell_bytes)
}

/// Fails if `bytes` is more than the free memory. `describe` names what needs them, such as "a table of 5 x
/// 3".
pub fn check_memory(bytes: f64, describe: impl FnOnce() -> String) -> Result<()> {
    MemoryBudget::default().check(bytes, describe)
}

/// Checks a growing total, such as a table that is being read, against the memory that was free at the first
/// check. Asking the system again would count the part that is already allocated twice.
#[derive(Default)]
pub struct MemoryBudget {
    free_bytes: Option<f64>,
}

impl MemoryBudget {
    /// Fails if a total of `bytes` does not fit. `describe` names what needs them.
    pub fn check(&mut self, bytes: f64, describe: impl FnOnce() -> String) -> Result<()> {
        if bytes < SMALL_BYTES {
            return Ok(());
        }
        let free = *self.free_bytes.get_or_insert_with(free_bytes);
        if bytes <= free {
            return Ok(());
        }
        Err(Error::Data(format!(
            "{} needs about {} of memory, and {} is free ({MEMORY_VARIABLE} overrides that)",
            describe(),
            format_bytes(bytes),
            format_bytes(free)
        )))
    }

    /// Fails if a table of this shape exceeds the limits or does not fit.
    pub fn check_table(&mut self, rows: usize, columns: usize, cell_bytes: usize) -> Result<()> {
        check_shape(rows, columns)?;
        let bytes = columns as f64 * (rows as f64 * cell_bytes as f64 + COLUMN_BYTES as f64);
        self.check(bytes, || format!("a table of {} x {}", format_count(rows), format_count(columns)))
    }
}

/// A number of bytes as text, such as "250 MB" or "18.9 GB".
pub fn format_bytes(bytes: f64) -> String {
    if bytes < 1e9 {
        format!("{} MB", format_rounded(bytes / 1e6))
    } else {
        format!("{} GB", format_rounded(bytes / 1e9))
    }
}

/// How much more memory the process can take.
pub fn free_bytes() -> f64 {
    let mut system = System::new();
    let pid = sysinfo::Pid::from_u32(std::process::id());
    system.refresh_memory();
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[pid]),
        false,
        ProcessRefreshKind::nothing().with_memory(),
    );
    let Some(process) = system.process(pid) else { return f64::INFINITY };
    if let Some(megabytes) = std::env::var(MEMORY_VARIABLE).ok().and_then(|text| text.parse::<f64>().ok()) {
        return (1e6 * megabytes - process.memory() as f64).max(0.0);
    }
    let free_in_system = if cfg!(target_os = "linux") {
        system.available_memory() + system.free_swap()
    } else {
        // Windows and macOS grow their swap as needed, so the memory that they report as available is too low.
        system.total_memory().saturating_sub(process.memory()) + system.free_swap()
    };
    // A container's file cache can be evicted, so only its resident memory counts against its limit.
    let container_limits = process.cgroup_limits().or_else(|| system.cgroup_limits());
    let container_limits = container_limits.filter(|limits| limits.total_memory < system.total_memory());
    let bounds = [
        (system.total_memory() > 0).then_some(free_in_system),
        container_limits.map(|limits| limits.total_memory.saturating_sub(limits.rss)),
        address_limit().map(|limit| limit.saturating_sub(process.virtual_memory())),
    ];
    bounds.into_iter().flatten().min().map_or(f64::INFINITY, |bytes| bytes as f64)
}

/// The limit on the address space, which `ulimit -v` and batch schedulers set.
#[cfg(target_os = "linux")]
fn address_limit() -> Option<u64> {
    let mut limit = libc::rlimit64 { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the call only fills in the struct that it is given.
    (unsafe { libc::getrlimit64(libc::RLIMIT_AS, &mut limit) } == 0).then_some(limit.rlim_cur)
}

#[cfg(not(target_os = "linux"))]
fn address_limit() -> Option<u64> {
    None
}
