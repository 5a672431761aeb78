//! File name extensions, compared without regard to case.

use std::path::Path;

use super::error::{Error, Result};

/// The extension of `path` in lower case, or an empty string if it has none.
pub fn of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Fails unless `path` has the extension `wanted`, which is given in lower case and without the dot.
pub fn require(path: &Path, wanted: &str) -> Result<()> {
    if of(path) != wanted {
        return Err(Error::Setting(format!("{} must end in .{wanted}", path.display())));
    }
    Ok(())
}
