//! What is too large: the fixed limits, and what would not fit in memory.
//!
//! A failed allocation ends the process, and one that succeeds on paper has the system end it later. So
//! sizes are estimated first, in floats, which a file's wildest claim cannot overflow.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use super::error::{Error, Result};
use super::text::{counted, grouped, rough};

/// Row numbers are written as 32-bit signed integers.
pub const MAX_ROWS: usize = 2_000_000_000;
/// For a table's columns, a vector's components, and features. Beyond it, rounding in f32 has no useful bound.
pub const MAX_COLUMNS: usize = 4_000_000;
/// A map's dimensions.
pub const MAX_COMPONENTS: usize = 100;
/// The megabytes that the process may hold, in place of what the system says.
const VARIABLE: &str = "UMAPSCOPE_MEMORY_MB";
/// Less is not worth asking the system about.
const SMALL_BYTES: f64 = 16e6;
/// A column's name, summary and part in the recipe.
const COLUMN_BYTES: usize = 600;

pub fn check_shape(rows: usize, columns: usize) -> Result<()> {
    for (count, most, noun) in [(rows, MAX_ROWS, "row"), (columns, MAX_COLUMNS, "column")] {
        if count > most {
            return Err(Error::Data(format!(
                "the data has {}, and the most is {}",
                counted(count, noun),
                grouped(most)
            )));
        }
    }
    Ok(())
}

pub fn check_table(rows: usize, columns: usize, cell_bytes: usize) -> Result<()> {
    Budget::default().check_table(rows, columns, cell_bytes)
}

/// `what` is the subject of the refusal.
pub fn check(bytes: f64, what: impl FnOnce() -> String) -> Result<()> {
    Budget::default().check(bytes, what)
}

/// The memory that was free when it was first asked, for a total that becomes known as it is filled.
#[derive(Default)]
pub struct Budget(Option<f64>);

impl Budget {
    pub fn check(&mut self, bytes: f64, what: impl FnOnce() -> String) -> Result<()> {
        if bytes < SMALL_BYTES {
            return Ok(());
        }
        let free = *self.0.get_or_insert_with(free_bytes);
        if bytes <= free {
            return Ok(());
        }
        Err(Error::Data(format!(
            "{} needs about {} of memory, and {} is free ({VARIABLE} overrides that)",
            what(),
            size(bytes),
            size(free)
        )))
    }

    pub fn check_table(&mut self, rows: usize, columns: usize, cell_bytes: usize) -> Result<()> {
        check_shape(rows, columns)?;
        let bytes = columns as f64 * (rows as f64 * cell_bytes as f64 + COLUMN_BYTES as f64);
        self.check(bytes, || format!("a table of {} x {}", grouped(rows), grouped(columns)))
    }
}

pub fn size(bytes: f64) -> String {
    if bytes < 1e9 { format!("{} MB", rough(bytes / 1e6)) } else { format!("{} GB", rough(bytes / 1e9)) }
}

/// How much more memory the process can take.
pub fn free_bytes() -> f64 {
    let (mut system, own) = (System::new(), sysinfo::Pid::from_u32(std::process::id()));
    system.refresh_memory();
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[own]),
        false,
        ProcessRefreshKind::nothing().with_memory(),
    );
    let Some(process) = system.process(own) else { return f64::INFINITY };
    if let Some(megabytes) = std::env::var(VARIABLE).ok().and_then(|text| text.parse::<f64>().ok()) {
        return (1e6 * megabytes - process.memory() as f64).max(0.0);
    }
    let of_system = if cfg!(target_os = "linux") {
        system.available_memory() + system.free_swap()
    } else {
        // These grow their swap as needed, and so count too little as available.
        system.total_memory().saturating_sub(process.memory()) + system.free_swap()
    };
    // A container's file cache gives way, so only what it holds itself counts.
    let of_container = process.cgroup_limits().or_else(|| system.cgroup_limits());
    let of_container = of_container.filter(|limits| limits.total_memory < system.total_memory());
    let bounds = [
        (system.total_memory() > 0).then_some(of_system),
        of_container.map(|limits| limits.total_memory.saturating_sub(limits.rss)),
        address_limit().map(|limit| limit.saturating_sub(process.virtual_memory())),
    ];
    bounds.into_iter().flatten().min().map_or(f64::INFINITY, |bytes| bytes as f64)
}

/// As `ulimit -v` and batch schedulers set it.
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
