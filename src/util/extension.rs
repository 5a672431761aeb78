//! File name extensions, in any case.

use std::path::Path;

use super::error::{Error, Result};

/// In lower case, and empty if there is none.
pub fn of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn require(path: &Path, wanted: &str) -> Result<()> {
    match of(path) == wanted {
        true => Ok(()),
        false => Err(Error::Setting(format!("{} must end in .{wanted}", path.display()))),
    }
}
