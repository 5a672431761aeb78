//! The `.umapscope` file: a ZIP of JSON, Arrow and NumPy entries. `docs/project-file.md` describes it.
//!
//! Every later release must open what this one writes. Add keys with defaults; any other change takes a
//! new `FORMAT`, a migration and a fixture.

mod external_inputs;
mod manifest;
mod read;
mod write;

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use self::read::read_work;
pub(super) use self::read::{check_work, read_unchecked_work};
use self::write::added_folder;
pub(super) use self::write::write_work;
use super::{Document, Settings};
use crate::table::archive::{self, Entries};
use crate::table::read::{ReadOptions, TableSource};
use crate::table::write::numpy::Archive;
use crate::table::{FileStamp, Role, Table};
use crate::util::error::{Error, Result, catch_panic};
use crate::util::extension;
use crate::util::files::{SourceFiles, atomic};
use crate::util::progress::{Monitor, Stage};
use crate::util::text::listed;

pub const EXTENSION: &str = "umapscope";
const FORMAT: u32 = 1;
/// The first entry, by which a project is told from other ZIP files.
pub(super) const VERSION_ENTRY: &str = "umapscope.json";
const MANIFEST_ENTRY: &str = "work.json";
/// Where the name of a ZIP file's first entry begins.
const FIRST_NAME_START: usize = 30;

/// A table, and the work on it if it came from a project.
pub struct Project {
    /// Without the label columns.
    pub table: Arc<Table>,
    pub work: Option<Document>,
}

/// What a save has left on disk.
pub struct SaveOutcome {
    pub stamp: FileStamp,
    /// A sentence for each table with columns that could not be kept.
    pub losses: Vec<String>,
}

impl Project {
    /// Of `reading`, only `drop` applies to a project.
    pub fn open(source: &TableSource, reading: &ReadOptions, monitor: &dyn Monitor) -> Result<Self> {
        let path = match source {
            TableSource::File(path) if is_project(path) => path,
            _ => return Ok(Self { table: Arc::new(source.open(reading, monitor)?), work: None }),
        };
        let (table, work) = with_entries(path, |entries| {
            if reading.metadata.is_some() {
                return Err(Error::Data("metadata cannot be added to a project".into()));
            }
            let table = archive::read(SourceFiles::of([path]), "", entries, monitor)?;
            let work = read_work(entries, &table)?;
            Ok((table, work))
        })?;
        if reading.drop.is_empty() {
            return Ok(Self { table: Arc::new(table), work: Some(work) });
        }
        let labelled = work.labelled(&table);
        reading.drop.iter().try_for_each(|name| labelled.find(name).map(drop))?;
        let removed = work.maps_made_from(&table, &reading.drop);
        if !removed.is_empty() {
            monitor.warn(format!(
                "Maps that were made from a dropped column were removed: {}.",
                listed(removed)
            ));
        }
        let (table, work) = work.dropping_columns(&table, &reading.drop)?;
        Ok(Self { table: Arc::new(table), work: Some(work) })
    }

    /// May replace the project that the table came from, but no other source. With `expected`, fails unless the
    /// file at `path` has that stamp or is gone, so that a save by another window is never erased.
    pub fn save(
        path: &Path,
        table: &Table,
        work: &Document,
        expected: Option<FileStamp>,
        monitor: &dyn Monitor,
    ) -> Result<SaveOutcome> {
        let tables = || std::iter::once(table).chain(work.added.iter().map(|added| &*added.table));
        let losses = || tables().filter_map(Table::loss_note).collect::<Vec<_>>();
        let mut known_losses = losses();
        while let Err(error) = Self::write(path, table, work, expected, monitor) {
            // A source may have changed while it was being copied.
            if std::mem::replace(&mut known_losses, losses()) == known_losses {
                return Err(error);
            }
        }
        let stamp = FileStamp::of(path);
        // Without the copies, the only loss is that a later change to the source cannot be bridged.
        let _ = with_entries(path, |entries| {
            let folders = std::iter::once(String::new()).chain((0..).map(added_folder));
            tables()
                .zip(folders)
                .try_for_each(|(own, folder)| archive::note_saved_copies(own, &folder, entries))
        });
        Ok(SaveOutcome { stamp, losses: known_losses })
    }

    fn write(
        path: &Path,
        table: &Table,
        work: &Document,
        expected: Option<FileStamp>,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let check_unchanged = || match expected.is_some_and(|expected| Self::has_changed(path, expected)) {
            true => Err(Error::write(path, "another window or program has changed it")),
            false => Ok(()),
        };
        check_unchanged()?;
        let readable = table.without_unreadable_columns()?;
        let work = work.with_columns_of(table, &readable);
        atomic::replace(path, &Self::sources(table, &work), |out| {
            catch_panic(|| {
                let mut archive = Archive::new(out);
                write_work(&work, &readable, &mut archive)?;
                let is_feature =
                    |index| work.setups().all(|setup| setup.recipe.of(index).role == Role::Feature);
                archive::write(&readable, is_feature, "", &mut archive, monitor)?;
                archive.finish()
            })?;
            monitor.progress(Stage::Export, 1.0)?;
            check_unchanged()
        })
    }

    /// Whether a file is at `path`, and is not the one that had the stamp `expected`.
    pub fn has_changed(path: &Path, expected: FileStamp) -> bool {
        ![expected, FileStamp::NONE].contains(&FileStamp::of(path))
    }

    /// The files whose contents a project holds. Saving may replace one that is itself a project.
    pub fn sources(table: &Table, work: &Document) -> SourceFiles {
        let given: Vec<_> = work.setups().map(|setup| setup.external.named()).collect();
        let own = table.sources.and(&SourceFiles::of(given.iter().flat_map(|given| given.paths())));
        work.added.iter().fold(own, |all, added| all.and(&added.table.sources)).allowing(is_project)
    }
}

/// By its name, or by its first entry's.
pub fn is_project(path: &Path) -> bool {
    extension::of(path) == EXTENSION || begins_as_project(&head_of(path))
}

/// Whether the first bytes of a file are a project's.
pub(super) fn begins_as_project(head: &[u8]) -> bool {
    let first_name = head.get(FIRST_NAME_START..).unwrap_or_default();
    head.starts_with(b"PK") && first_name.starts_with(VERSION_ENTRY.as_bytes())
}

/// Enough of a file's first bytes for `begins_as_project`. Empty if they cannot be read.
fn head_of(path: &Path) -> Vec<u8> {
    let mut head = Vec::new();
    // Reading from a pipe would use up its first bytes.
    if path.is_file() {
        let length = (FIRST_NAME_START + VERSION_ENTRY.len()) as u64;
        let _ = std::fs::File::open(path).and_then(|file| file.take(length).read_to_end(&mut head));
    }
    head
}

/// What the project at `path` holds that no run could make again, in words. `None` if there is nothing, or no file.
pub fn user_work_in(path: &Path) -> Option<String> {
    let manifest = with_entries(path, |entries| entries.json::<manifest::Manifest>(MANIFEST_ENTRY));
    let Ok(manifest) = manifest else {
        let may_be_project =
            head_of(path).starts_with(b"PK") || (path.exists() && std::fs::File::open(path).is_err());
        return may_be_project.then(|| "work that this umapscope cannot read".into());
    };
    let parts = [
        (!manifest.labels.is_empty(), "labels"),
        (!manifest.pins.is_empty(), "pinned maps"),
        (!manifest.added.is_empty(), "added rows"),
        (manifest.levels.len() > 1, "drilled maps"),
    ];
    let held: Vec<&str> = parts.into_iter().filter(|part| part.0).map(|part| part.1).collect();
    (!held.is_empty()).then(|| listed(held))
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
        let result = catch_panic(|| read(&entries));
        entries.file.check().and(result)
    });
    result.map_err(|error| match error {
        Error::Data(reason) => Error::read(path, reason),
        Error::Internal(reason) => Error::read(path, format!("it is damaged ({reason})")),
        other => other,
    })
}
