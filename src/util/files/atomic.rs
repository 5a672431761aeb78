//! Writes a file whole or not at all.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use super::SourceFiles;
use super::permissions::{self, Readers};
use super::unfinished::Unfinished;
use crate::util::error::{Error, Result};

/// Linux follows no more.
const MAX_LINKS: usize = 40;

/// Refuses a target that is one of `sources`, under any name, or that plainly cannot be written.
fn check_target(path: &Path, sources: &SourceFiles) -> Result<()> {
    if sources.paths.iter().any(|input| is_same_place(input, path)) {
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
    let target = behind_links(path);
    if target.is_symlink() {
        return Err(Error::write(path, "it is a link that leads round in a circle"));
    }
    if !folder_of(&target).is_dir() {
        return Err(Error::write(path, format!("there is no folder {}", folder_of(&target).display())));
    }
    Ok(())
}

/// Finds, before long work, what would keep `replace` from writing to `path`. Changes nothing.
pub fn check_writable(path: &Path, sources: &SourceFiles) -> Result<()> {
    check_target(path, sources)?;
    if File::options().write(true).open(path).is_err_and(|error| is_held_open(&error)) {
        return Err(Error::write(path, "another program, such as Excel, has it open; close it there"));
    }
    start(path, sources.readers()).map(drop)
}

/// Fills a temporary file beside `path`, and puts it in place only once it is complete and on disk. It is no more
/// readable than `sources`. If the old file cannot be replaced, the new one is kept under another name.
pub fn replace(
    path: &Path,
    sources: &SourceFiles,
    fill: impl FnOnce(&mut BufWriter<&File>) -> Result<()>,
) -> Result<()> {
    check_target(path, sources)?;
    let (target, readers) = (behind_links(path), sources.readers());
    let unfinished = start(path, readers)?;
    let mut out = BufWriter::with_capacity(1 << 20, &unfinished.file);
    fill(&mut out)
        .map_err(|error| if let Error::Data(reason) = error { Error::write(path, reason) } else { error })?;
    out.flush().and_then(|()| unfinished.file.sync_all()).map_err(|error| Error::write(path, error))?;
    drop(out);
    put_in_place(&unfinished, &target, readers).map_err(|error| {
        let reason =
            if is_held_open(&error) { "another program has it open".into() } else { error.to_string() };
        let spare = unused_name(&target);
        match unfinished.rename(&spare) {
            Ok(()) => Error::write(path, format!("{reason}; it was written as {} instead", spare.display())),
            Err(_) => Error::write(path, reason),
        }
    })
}

/// An empty temporary file beside `path`, with the permissions that it is to have in the end.
fn start(path: &Path, readers: Readers) -> Result<Unfinished> {
    let target = behind_links(path);
    let create = |is_private| {
        Unfinished::new_in(folder_of(&target), is_private).map_err(|error| {
            Error::write(path, format!("no file can be made in its folder ({})", error.kind()))
        })
    };
    // Whoever opens a file keeps that access, so it must not be open to more people even while it is empty.
    let unfinished = create(true)?;
    // The old file's permissions are taken over when it is replaced.
    if !target.exists() {
        permissions::join_group(&unfinished.file, readers);
        let usual = create(false)?.file.metadata();
        usual
            .and_then(|usual| permissions::limit(&unfinished.file, &unfinished.path, &usual, readers))
            .map_err(|error| {
                Error::write(path, format!("its folder cannot keep it as private as the input is ({error})"))
            })?;
    }
    Ok(unfinished)
}

fn put_in_place(unfinished: &Unfinished, target: &Path, readers: Readers) -> std::io::Result<()> {
    let Ok(old) = target.metadata() else { return unfinished.rename(target) };
    if old.is_file() {
        if permissions::is_irreplaceable(&old, target, &unfinished.file)
            && let Ok(file) = File::options().write(true).open(target)
        {
            permissions::limit(&file, target, &old, readers)?;
            return unfinished.copy_into(&file);
        }
        let readers = readers.and(permissions::heirs_of(&old, target, &unfinished.file)?);
        permissions::limit(&unfinished.file, &unfinished.path, &old, readers)?;
    }
    unfinished.rename(target)
}

/// Whether the error says that another program has the file locked, as Excel does on Windows and on shared drives.
fn is_held_open(error: &std::io::Error) -> bool {
    const SHARING_AND_LOCK_VIOLATION: [i32; 2] = [32, 33];
    error.kind() == std::io::ErrorKind::ResourceBusy
        || (cfg!(windows)
            && error.raw_os_error().is_some_and(|code| SHARING_AND_LOCK_VIOLATION.contains(&code)))
}

/// `map.csv` as the first of `map-2.csv`, `map-3.csv`, ... that is not there.
pub fn unused_name(path: &Path) -> PathBuf {
    let numbered = |number: usize| {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}"));
        path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
    };
    (2..).map(numbered).find(|name| name.symlink_metadata().is_err()).unwrap_or_default()
}

/// Whether writing to one path would write to the other. Neither has to exist yet.
pub fn is_same_place(one: &Path, other: &Path) -> bool {
    let place = |path: &Path| {
        let target = behind_links(path);
        let name = target.file_name()?;
        // The usual file systems of Windows and macOS ignore case.
        let name = if cfg!(target_os = "linux") { name.into() } else { name.to_ascii_lowercase() };
        Some((folder_of(&target).canonicalize().ok()?, name))
    };
    // Opening a pipe to compare it would wait for its writer.
    let are_files = one.is_file() && other.is_file();
    one == other
        || (are_files && same_file::is_same_file(one, other).unwrap_or(false))
        || place(one).is_some_and(|own| Some(own) == place(other))
}

/// Where a symbolic link leads, also if no file is there yet. Writing there keeps the link.
pub fn behind_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(folder_of(link).join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).last().unwrap_or_default()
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
