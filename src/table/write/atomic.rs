//! Writes a file whole or not at all.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use super::unfinished::Unfinished;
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
    let (target, failed) = (behind_links(path), |error: std::io::Error| Error::write(path, error));
    let unfinished = Unfinished::new_in(folder_of(&target)).map_err(|error| in_folder(path, &error))?;
    if let Ok(old) = target.metadata() {
        unfinished.file.set_permissions(old.permissions()).map_err(failed)?;
    }
    let mut out = BufWriter::with_capacity(1 << 20, &unfinished.file);
    fill(&mut out)
        .map_err(|error| if let Error::Data(reason) = error { Error::write(path, reason) } else { error })?;
    out.flush().map_err(failed)?;
    drop(out);
    unfinished.rename(&target).map_err(failed)
}

/// As `check_target`, and also tries the folder, which is the only way to know.
pub fn rehearse(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    check_target(path, inputs)?;
    Unfinished::new_in(folder_of(&behind_links(path))).map(drop).map_err(|error| in_folder(path, &error))
}

/// So that a link survives.
fn behind_links(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn in_folder(path: &Path, error: &std::io::Error) -> Error {
    Error::write(path, format!("no file can be made in its folder ({})", error.kind()))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Inside `replace`, which adds the file's name.
#[doc(hidden)]
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Data(error.to_string())
    }
}
