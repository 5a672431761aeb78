//! The library's one error type.

use std::io::Write;
use std::path::{Path, PathBuf};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation did not finish. The message names the cause and, where there is one, the remedy.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range, or contradicts another.
    #[error("{0}")]
    Setting(String),
    /// The data cannot be embedded as it is.
    #[error("{0}")]
    Data(String),
    /// A file could not be read.
    #[error("cannot read {}: {reason}", path.display())]
    #[non_exhaustive]
    Read {
        /// The file.
        path: PathBuf,
        /// What was wrong with it.
        reason: String,
    },
    /// A file could not be written. An existing file of that name is untouched.
    #[error("cannot write {}: {reason}", path.display())]
    #[non_exhaustive]
    Write {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        reason: String,
    },
    /// The GPU is missing, too small, or stopped working.
    #[error("GPU: {0}")]
    Gpu(String),
    /// The caller asked to stop.
    #[error("cancelled")]
    Cancelled,
    /// A bug in umapscope or in a library that it uses.
    #[error("internal error: {0}")]
    Internal(String),
}

impl Error {
    pub(crate) fn read(path: &Path, reason: impl ToString) -> Self {
        Self::Read { path: path.to_owned(), reason: reason.to_string() }
    }

    pub(crate) fn write(path: &Path, reason: impl ToString) -> Self {
        Self::Write { path: path.to_owned(), reason: reason.to_string() }
    }
}

/// Runs `work`, turning a panic into an error so that the user's other work survives it.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or_else(|| panic.downcast_ref::<&str>().copied());
        Err(Error::Internal(message.unwrap_or("no details").to_owned()))
    })
}

/// Prints an error to stderr. Unlike `eprintln!`, this does not panic if stderr is closed.
pub(crate) fn print(error: &Error) {
    let _ = writeln!(std::io::stderr(), "error: {error}");
}
