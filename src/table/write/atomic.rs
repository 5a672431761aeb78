//! Writes a file whole or not at all.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// Refuses a target that is one of `inputs`, under any name, or that plainly cannot be written.
/// Cheap, so it is also called before long work.
pub fn check_target(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    if inputs.iter().any(|input| input == path || same_file::is_same_file(input, path).unwrap_or(false)) {
        return Err(Error::write(path, "it is the input, which is never replaced; choose another name"));
    }
    if path.is_dir() {
        return Err(Error::write(path, "it is a folder"));
    }
    if path.metadata().is_ok_and(|old| !old.is_file()) {
        return Err(Error::write(path, "it is not an ordinary file"));
    }
    if path.metadata().is_ok_and(|old| old.permissions().readonly()) {
        return Err(Error::write(path, "it is read-only"));
    }
    if !folder_of(path).is_dir() {
        return Err(Error::write(path, format!("there is no folder {}", folder_of(path).display())));
    }
    Ok(())
}

/// Fills a temporary file beside `path`, and renames it only once it is complete and on disk.
pub fn replace(
    path: &Path,
    inputs: &[PathBuf],
    fill: impl FnOnce(&mut BufWriter<&File>) -> Result<()>,
) -> Result<()> {
    check_target(path, inputs)?;
    // Through a link, so that the link survives.
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let failed = |error: std::io::Error| Error::write(path, error);
    // A temporary file is private by default; an export gets the permissions of any new file.
    let create = |name: &Path| File::options().write(true).create_new(true).open(name);
    let temporary = tempfile::Builder::new()
        .prefix(".umapscope-")
        .suffix(".part")
        .make_in(folder_of(&target), create)
        .map_err(failed)?;
    if let Ok(old) = target.metadata() {
        temporary.as_file().set_permissions(old.permissions()).map_err(failed)?;
    }
    let mut out = BufWriter::with_capacity(1 << 20, temporary.as_file());
    fill(&mut out)
        .map_err(|error| if let Error::Data(reason) = error { Error::write(path, reason) } else { error })?;
    out.flush().map_err(failed)?;
    drop(out);
    temporary.as_file().sync_all().map_err(failed)?;
    // Unlike `persist`, this replaces an open file on Windows too, as a project's own file is.
    let mut name = temporary.into_temp_path();
    std::fs::rename(&name, &target).map_err(failed)?;
    name.disable_cleanup(true);
    Ok(())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Inside `replace`, which adds the file's name.
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Data(error.to_string())
    }
}
