//! The `.umapscope` file: a ZIP of JSON, Arrow and NumPy entries. `docs/project-file.md` describes it.
//!
//! Every later release must open what this one writes. Add keys with defaults; any other change takes a
//! new `FORMAT`, a migration and a fixture.

mod given;
mod manifest;
mod read;
mod write;

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

pub(super) use self::read::read_work;
pub(super) use self::write::write_work;
use super::{Settings, Work};
use crate::error::{Error, Result, catch_panic};
use crate::extension;
use crate::progress::{Monitor, Stage};
use crate::table::Table;
use crate::table::archive::{self, Entries};
use crate::table::read::{Options, Source};
use crate::table::write::atomic;
use crate::table::write::numpy::Archive;

pub const EXTENSION: &str = "umapscope";
const FORMAT: u32 = 1;
/// The first entry, by which a project is told from other ZIP files.
const VERSION_ENTRY: &str = "umapscope.json";
const MANIFEST_ENTRY: &str = "work.json";

/// A table, and the work on it if it came from a project.
pub struct Project {
    /// Without the label columns.
    pub table: Arc<Table>,
    pub work: Option<Work>,
}

impl Project {
    /// `reading` applies to anything but a project.
    pub fn open(source: &Source, reading: &Options, monitor: &dyn Monitor) -> Result<Self> {
        match source {
            Source::File(path) if is_project(path) => with_entries(path, |entries| {
                if reading.metadata.is_some() {
                    return Err(Error::Data("metadata cannot be added to a project".into()));
                }
                let table = archive::read(vec![path.into()], "", entries, monitor)?;
                Ok(Self { work: Some(read_work(entries, &table)?), table: Arc::new(table) })
            }),
            _ => Ok(Self { table: Arc::new(source.open(reading, monitor)?), work: None }),
        }
    }

    /// May replace the project that the table came from, but no other source.
    pub fn save(path: &Path, table: &Table, work: &Work, monitor: &dyn Monitor) -> Result<()> {
        atomic::replace(path, &Self::inputs(table), |out| {
            catch_panic(|| {
                let mut archive = Archive::new(out);
                write_work(work, table, &mut archive)?;
                archive::write(table, "", &mut archive, monitor)?;
                archive.finish()
            })?;
            monitor.progress(Stage::Export, 1.0)
        })
    }

    /// The files that saving must not replace.
    pub fn inputs(table: &Table) -> Vec<std::path::PathBuf> {
        table.sources.iter().filter(|source| !is_project(source)).cloned().collect()
    }

    pub fn check_name(path: &Path) -> Result<()> {
        extension::require(path, EXTENSION)
    }
}

/// By its name, or by its first entry's.
pub fn is_project(path: &Path) -> bool {
    const NAME_START: usize = 30;
    let mut head = [0; NAME_START + VERSION_ENTRY.len()];
    // Reading from a pipe would use up its first bytes.
    let is_read = || {
        path.is_file() && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok()
    };
    extension::of(path) == EXTENSION
        || ({ is_read }() && head.starts_with(b"PK") && head.ends_with(VERSION_ENTRY.as_bytes()))
}

/// The settings of a project's whole-table map, without reading its table.
pub fn settings_in(path: &Path) -> Result<Settings> {
    with_entries(path, |entries| {
        let manifest: manifest::Manifest = entries.json(MANIFEST_ENTRY)?;
        let whole = manifest
            .levels
            .into_iter()
            .next()
            .ok_or_else(|| archive::damaged(MANIFEST_ENTRY, "has no level"))?;
        Ok(Settings { umap: whole.settings.umap, recipe: whole.settings.recipe, ..Settings::default() })
    })
}

/// Checks the format, and puts the file's name on any fault.
pub(super) fn with_entries<T>(path: &Path, read: impl FnOnce(&Entries) -> Result<T>) -> Result<T> {
    let result = catch_panic(|| {
        let entries = Entries::open(path)?;
        let manifest::Version { format, written_by } = entries.json(VERSION_ENTRY)?;
        if format > FORMAT {
            return Err(Error::Data(format!(
                "it is of format {format}, from {written_by}; this umapscope reads up to {FORMAT}"
            )));
        }
        read(&entries)
    });
    result.map_err(|error| match error {
        Error::Data(reason) => Error::read(path, reason),
        Error::Internal(reason) => Error::read(path, format!("it is damaged ({reason})")),
        other => other,
    })
}
