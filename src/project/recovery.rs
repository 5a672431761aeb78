//! Unsaved work, kept against a crash. An autosave is a project without its table, so it is quick to
//! write. Its window holds a lock, which the system lets go however the window ends.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::file::{read_work, with_entries, write_work};
use super::{Project, Work};
use crate::error::{Error, Result};
use crate::progress::Monitor;
use crate::table::Table;
use crate::table::read::{Options, Sample, Source};
use crate::table::write::atomic;
use crate::table::write::numpy::Archive;

const FOLDER: &str = "autosaves";
const ENTRY: &str = "source.json";

/// How to read the table again, and tell that it is the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Provenance {
    place: Place,
    reading: Options,
    rows: usize,
    stamp: Stamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Place {
    File(PathBuf),
    Sample(String),
}

impl Place {
    fn of(source: &Source) -> Self {
        match source {
            Source::File(path) => Self::File(std::path::absolute(path).unwrap_or_else(|_| path.clone())),
            Source::Sample(sample) => Self::Sample(sample.title.into()),
        }
    }
}

/// A file's size, and when it was last changed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp(Option<(u64, SystemTime)>);

impl Stamp {
    pub fn of(source: &Source) -> Self {
        let Source::File(path) = source else { return Self(None) };
        Self(path.metadata().and_then(|metadata| Ok((metadata.len(), metadata.modified()?))).ok())
    }
}

/// One window's autosave. Dropping it leaves the file, as a crash would.
#[derive(Debug)]
pub struct Autosave {
    pub path: PathBuf,
    provenance: Provenance,
    _lock: File,
}

impl Autosave {
    pub fn new(
        state_folder: &Path,
        source: &Source,
        reading: &Options,
        rows: usize,
        stamp: Stamp,
    ) -> Result<Self> {
        let (folder, place) = (state_folder.join(FOLDER), Place::of(source));
        let start = || -> std::io::Result<Self> {
            std::fs::create_dir_all(&folder)?;
            let (lock, lock_path) =
                tempfile::Builder::new().prefix("work-").suffix(".lock").tempfile_in(&folder)?.keep()?;
            lock.lock()?;
            let metadata = reading.metadata.as_ref().map(std::path::absolute).transpose()?;
            let provenance =
                Provenance { stamp, place, reading: Options { metadata, ..reading.clone() }, rows };
            Ok(Self { path: lock_path.with_extension("zip"), provenance, _lock: lock })
        };
        start().map_err(|error| Error::write(&folder, error))
    }

    pub fn write(&self, table: &Table, work: &Work) -> Result<()> {
        atomic::replace(&self.path, &[], |out| {
            let mut archive = Archive::new(out);
            write_work(work, table, &mut archive)?;
            archive.add_json(ENTRY, &self.provenance)?;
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

/// An autosave whose window is gone.
#[derive(Clone, Debug)]
pub struct Orphan {
    pub path: PathBuf,
    provenance: Provenance,
}

impl Orphan {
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

    pub fn source(&self) -> Source {
        match &self.provenance.place {
            Place::File(path) => Source::File(path.clone()),
            Place::Sample(title) => Sample::ALL
                .into_iter()
                .find(|sample| sample.title == title)
                .map_or(Source::File(title.into()), Source::Sample),
        }
    }

    pub fn is_of(&self, source: &Source) -> bool {
        self.provenance.place == Place::of(source)
    }

    pub fn reading(&self) -> &Options {
        &self.provenance.reading
    }

    pub fn recover(&self, monitor: &dyn Monitor) -> Result<Project> {
        let table = Project::open(&self.source(), self.reading(), monitor)?.table;
        let (name, rows) = (self.source().name(), self.provenance.rows);
        if table.rows != rows {
            return Err(Error::Data(format!(
                "{name} now has {} rows, and the unsaved work was on {rows}; put the old file back to recover it",
                table.rows
            )));
        }
        if Stamp::of(&self.source()) != self.provenance.stamp {
            monitor.warn(format!("{name} has changed since. Labels go by row number, so check them."));
        }
        let work = with_entries(&self.path, |entries| read_work(entries, &table))?;
        Ok(Project { table, work: Some(work) })
    }

    /// Takes the file over, so that the work is never without one.
    pub fn adopt(self) -> Result<Autosave> {
        let lock = File::create(self.path.with_extension("lock"))
            .and_then(|lock| Ok(lock.try_lock().map(|()| lock)?));
        let _lock = lock.map_err(|error| Error::write(&self.path, error))?;
        Ok(Autosave { path: self.path, provenance: self.provenance, _lock })
    }
}
