//! Unsaved work, kept against a crash. An autosave is a project without its table, so it is quick to
//! write. Its window holds a lock, which the system lets go however the window ends.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::file::{check_work, read_unchecked_work, with_entries, write_work};
use super::{Document, Project};
use crate::table::archive::{Entries, damaged};
use crate::table::read::{ReadOptions, Sample, TableSource};
use crate::table::write::numpy::Archive;
use crate::table::{Column, FileStamp, Role, RowIdentity, RowMoves, Table};
use crate::util::error::{Error, Result};
use crate::util::files::{SourceFiles, atomic, permissions};
use crate::util::progress::Monitor;

const FOLDER: &str = "autosaves";
const ENTRY: &str = "source.json";
/// The first release's autosaves lack it.
const IDENTITY_ENTRY: &str = "identity.json";
const CONTENTS_ARRAY: &str = "identity/contents";

/// How to read the table again, and tell that it is the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Provenance {
    place: Place,
    reading: ReadOptions,
    rows: usize,
    stamp: FileStamp,
}

/// The names in a `RowIdentity`, whose hashes are arrays of their own.
#[derive(Serialize, Deserialize)]
struct IdentityListing {
    /// All of the table's columns, in the order by which the work counts them.
    columns: Vec<String>,
    content_columns: Vec<String>,
    id_columns: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Place {
    File(PathBuf),
    Sample(String),
}

impl Place {
    fn of(source: &TableSource) -> Self {
        match source {
            TableSource::File(path) => Self::File(std::path::absolute(path).unwrap_or_else(|_| path.clone())),
            TableSource::Sample(sample) => Self::Sample(sample.title.into()),
        }
    }
}

/// One window's autosave of one table. Dropping it leaves the file, as a crash would.
#[derive(Debug)]
pub struct Autosave {
    pub path: PathBuf,
    identity: OnceLock<Result<RowIdentity>>,
    _lock: File,
}

impl Autosave {
    pub fn new(state_folder: &Path) -> Result<Self> {
        let folder = state_folder.join(FOLDER);
        let start = || -> std::io::Result<Self> {
            permissions::create_private_folder(&folder)?;
            let (lock, lock_path) =
                tempfile::Builder::new().prefix("work-").suffix(".lock").tempfile_in(&folder)?.keep()?;
            lock.lock()?;
            Ok(Self { path: lock_path.with_extension("zip"), identity: OnceLock::new(), _lock: lock })
        };
        start().map_err(|error| Error::write(&folder, error))
    }

    /// `table` is what reading `source` with those options gives, while its file has that `stamp`.
    pub fn write(
        &self,
        source: &TableSource,
        reading: &ReadOptions,
        stamp: FileStamp,
        table: &Table,
        work: &Document,
    ) -> Result<()> {
        let metadata = reading.metadata.as_ref().map(std::path::absolute).transpose()?;
        let reading = ReadOptions { metadata, ..reading.clone() };
        let provenance = Provenance { place: Place::of(source), reading, rows: table.rows, stamp };
        let identity = self.identity.get_or_init(|| RowIdentity::of(table)).as_ref().map_err(Error::clone)?;
        atomic::replace(&self.path, &SourceFiles::private(), |out| {
            let mut archive = Archive::new(out);
            write_work(work, table, &mut archive)?;
            archive.add_json(ENTRY, &provenance)?;
            write_identity(identity, table, &mut archive)?;
            archive.finish()
        })
    }

    /// If that fails, the work is only offered once more.
    pub fn remove(&self) {
        for extension in ["zip", "lock"] {
            let _ = std::fs::remove_file(self.path.with_extension(extension));
        }
    }
}

fn id_array(index: usize) -> String {
    format!("identity/id_{index}")
}

fn write_identity(
    identity: &RowIdentity,
    table: &Table,
    archive: &mut Archive<impl Write + Seek>,
) -> Result<()> {
    archive.add(CONTENTS_ARRAY, &[table.rows], identity.contents.iter().copied())?;
    for (index, (_, hashes)) in identity.ids.iter().enumerate() {
        archive.add(&id_array(index), &[table.rows], hashes.iter().copied())?;
    }
    let listing = IdentityListing {
        columns: table.columns.iter().map(|column| column.name.clone()).collect(),
        content_columns: identity.content_columns.clone(),
        id_columns: identity.ids.iter().map(|(name, _)| name.clone()).collect(),
    };
    archive.add_json(IDENTITY_ENTRY, &listing)
}

fn read_identity(entries: &Entries, listing: IdentityListing, rows: usize) -> Result<RowIdentity> {
    let hashes = |array: &str| match entries.values::<u64>(&format!("{array}.npy"))? {
        hashes if hashes.len() == rows => Ok(hashes),
        _ => Err(damaged(array, "does not hold a hash for each row")),
    };
    let ids =
        listing.id_columns.into_iter().enumerate().map(|(index, name)| Ok((name, hashes(&id_array(index))?)));
    Ok(RowIdentity {
        content_columns: listing.content_columns,
        contents: hashes(CONTENTS_ARRAY)?,
        ids: ids.collect::<Result<_>>()?,
    })
}

/// Stands in for the table that an autosave was made on: `table` with the old columns' order and the old number
/// of rows. Only names and kinds may be used of it.
fn old_shape(table: &Table, names: &[String], rows: usize) -> Table {
    let by_name: HashMap<&String, &Column> = table.columns.iter().map(|own| (&own.name, own)).collect();
    let column = |name: &String| by_name.get(name).map_or_else(|| Column::blank(name, 0), |&own| own.clone());
    let columns: Vec<Column> = names.iter().map(column).collect();
    Table { rows, roles: vec![Role::Ignored; columns.len()], columns, ..table.clone() }
}

/// The work of an autosave, on its table as that is now.
pub struct Recovered {
    pub project: Project,
    /// Whether the file is not as it was when the work was done.
    pub has_source_changed: bool,
    /// How many rows had a label and are no longer in the file.
    pub labelled_rows_lost: usize,
}

/// An autosave whose window is gone.
#[derive(Clone, Debug)]
pub struct RecoveryFile {
    pub path: PathBuf,
    provenance: Provenance,
}

impl RecoveryFile {
    pub fn all(state_folder: &Path) -> Vec<Self> {
        let orphan = |path: PathBuf| {
            let is_in_use =
                File::open(path.with_extension("lock")).is_ok_and(|lock| lock.try_lock().is_err());
            let provenance =
                (!is_in_use).then(|| with_entries(&path, |entries| entries.json(ENTRY)))?.ok()?;
            Some(Self { path, provenance })
        };
        let paths = std::fs::read_dir(state_folder.join(FOLDER))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        paths
            .filter(|path| path.extension().is_some_and(|extension| extension == "zip"))
            .filter_map(orphan)
            .collect()
    }

    pub fn source(&self) -> TableSource {
        match &self.provenance.place {
            Place::File(path) => TableSource::File(path.clone()),
            Place::Sample(title) => Sample::ALL
                .into_iter()
                .find(|sample| sample.title == title)
                .map_or(TableSource::File(title.into()), TableSource::Sample),
        }
    }

    pub fn is_of(&self, source: &TableSource) -> bool {
        self.provenance.place == Place::of(source)
    }

    pub fn reading(&self) -> &ReadOptions {
        &self.provenance.reading
    }

    /// `source` and `reading` are the autosave's own, unless the user has pointed to files that have moved.
    pub fn recover(
        &self,
        source: &TableSource,
        reading: &ReadOptions,
        monitor: &dyn Monitor,
    ) -> Result<Recovered> {
        // A project that was saved since no longer has the dropped columns.
        let whole =
            Project::open(source, &ReadOptions { drop: Vec::new(), ..reading.clone() }, monitor)?.table;
        let (table, rows) = (whole.without(&reading.drop)?, self.provenance.rows);
        let has_source_changed = table.stamp != self.provenance.stamp || table.rows != rows;
        let (work, identity) = with_entries(&self.path, |entries| {
            if !entries.has(IDENTITY_ENTRY) {
                let old = Table { rows, ..table.clone() };
                return Ok((check_work(read_unchecked_work(entries, &old)?, &table)?, None));
            }
            let listing: IdentityListing = entries.json(IDENTITY_ENTRY)?;
            let old = old_shape(&table, &listing.columns, rows);
            let work = read_unchecked_work(entries, &old)?.with_columns_of(&old, &table);
            Ok((check_work(work, &table)?, Some(read_identity(entries, listing, rows)?)))
        })?;
        let moves = match identity {
            _ if !has_source_changed => Ok(RowMoves::none(rows)),
            Some(identity) => identity.find_in(&table),
            None => Err(Error::Data(format!(
                "{} has changed, so the labels could land on other rows",
                table.name
            ))),
        };
        let moves = moves.map_err(|error| {
            Error::Data(format!("{error}. The work is kept; it needs the file as it was"))
        })?;
        Ok(Recovered {
            has_source_changed,
            labelled_rows_lost: work.labelled_rows_lost(&moves),
            project: Project { table: Arc::new(table), work: Some(work.with_rows_moved(&moves)) },
        })
    }

    /// Takes the file over, so that the work is never without one.
    pub fn adopt(self) -> Result<Autosave> {
        let lock = File::create(self.path.with_extension("lock"))
            .and_then(|lock| Ok(lock.try_lock().map(|()| lock)?));
        let _lock = lock.map_err(|error| Error::write(&self.path, error))?;
        Ok(Autosave { path: self.path, identity: OnceLock::new(), _lock })
    }
}
