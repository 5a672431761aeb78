//! Writing files safely: whole or not at all, never over an input, and no more readable than the inputs.

pub mod atomic;
pub mod permissions;
mod sources;
mod temp_file;

use std::path::{Path, PathBuf};

pub use self::sources::{FileList, SourceFiles};
#[cfg(feature = "models")]
pub use self::temp_file::TempFile;
pub use self::temp_file::remove_on_signals;
use super::error::Result;

/// The folder that holds a file, with links resolved, since `..` in a relative path follows the real folders.
pub fn real_folder_of(path: &Path) -> Result<PathBuf> {
    let folder = std::path::absolute(path)?.with_file_name("");
    Ok(folder.canonicalize().unwrap_or(folder))
}
