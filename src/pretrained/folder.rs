//! Finds a model's files on this computer: in the user's own folder, or in a snapshot of the cache.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Component, Path, PathBuf, Prefix};

use xxhash_rust::xxh3::Xxh3;

use super::config::{FileSource, ModelConfig};
use super::hub::{Cache, CachedModel};
use crate::util::error::{Error, Result};

/// Whether opening the model needs no download. Without a `revision`, the cache's main branch counts. Never goes
/// online.
pub fn is_available(name: &str, revision: Option<&str>) -> bool {
    if Path::new(name).is_absolute() {
        return !is_on_another_computer(name) && Path::new(name).is_dir();
    }
    Cache::from_environment().is_ok_and(|cache| ModelFolder::in_cache(&cache, name, revision).is_ok())
}

/// A folder that holds all the files of a model that umapscope can run.
pub struct ModelFolder {
    pub path: PathBuf,
    /// The hub's commit, or a hash of the files.
    pub revision: String,
    pub config: ModelConfig,
}

impl ModelFolder {
    /// Finds the model with this canonical name.
    pub fn find(name: &str, revision: Option<&str>) -> Result<Self> {
        if Path::new(name).is_absolute() {
            Self::at_path(name, revision)
        } else {
            Self::in_cache(&Cache::from_environment()?, name, revision)
        }
    }

    fn at_path(name: &str, expected_revision: Option<&str>) -> Result<Self> {
        let path = PathBuf::from(name);
        if is_on_another_computer(name) {
            return Err(Error::Setting(format!(
                "the model folder {name} is on the network; copy it to this computer"
            )));
        }
        if !path.is_dir() {
            return Err(Error::Setting(format!("there is no model folder {name}")));
        }
        let mut files = OwnFolder { name, hash: Xxh3::new() };
        let config = ModelConfig::read(&mut files)?;
        let revision = format!("{:032x}", files.hash.digest128());
        if let Some(expected) = expected_revision.filter(|&expected| expected != revision) {
            return Err(Error::Data(format!(
                "the model in {name} has changed: its revision is {revision}, and {expected} is needed"
            )));
        }
        Ok(Self { path, revision, config })
    }

    pub fn in_cache(cache: &Cache, id: &str, revision: Option<&str>) -> Result<Self> {
        let model = cache.model(id)?;
        let commit = model.commit(revision)?.ok_or_else(|| not_downloaded(id, revision))?;
        let config = ModelConfig::read(&mut Snapshot { id, model: &model, commit: &commit })?;
        Ok(Self { path: model.snapshot(&commit), revision: commit, config })
    }
}

/// Whether a path is a Windows network path. A project may name one, and merely opening it would send the user's
/// credentials there.
fn is_on_another_computer(path: &str) -> bool {
    let Some(Component::Prefix(prefix)) = Path::new(path).components().next() else { return false };
    !matches!(prefix.kind(), Prefix::Disk(_) | Prefix::VerbatimDisk(_))
}

fn not_downloaded(id: &str, revision: Option<&str>) -> Error {
    let at_revision = revision.map(|revision| format!(" at revision {revision}")).unwrap_or_default();
    Error::Data(format!("the model {id}{at_revision} is not downloaded"))
}

fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match std::fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::read(path, error)),
    }
}

/// A folder of the user's. It hashes each file that the model uses.
struct OwnFolder<'a> {
    name: &'a str,
    hash: Xxh3,
}

impl OwnFolder<'_> {
    fn hash_file(&mut self, path: &Path) -> std::io::Result<()> {
        let mut file = File::open(path)?;
        let mut buffer = vec![0; 1 << 16];
        loop {
            match file.read(&mut buffer)? {
                0 => return Ok(()),
                length => self.hash.update(&buffer[..length]),
            }
        }
    }
}

impl FileSource for OwnFolder<'_> {
    fn model_name(&self) -> &str {
        self.name
    }

    fn read(&mut self, file: &str) -> Result<Option<Vec<u8>>> {
        let bytes = read_if_present(&Path::new(self.name).join(file))?;
        self.hash.update(bytes.as_deref().unwrap_or_default());
        Ok(bytes)
    }

    fn require(&mut self, file: &str) -> Result<()> {
        let path = Path::new(self.name).join(file);
        if !path.is_file() {
            return Err(self.missing(file));
        }
        self.hash_file(&path).map_err(|error| Error::read(&path, error))
    }
}

/// One commit of a model in the cache. Another program may have fetched only some of its files, so a file counts as
/// absent from the model only if the cache says so.
struct Snapshot<'a> {
    id: &'a str,
    model: &'a CachedModel,
    commit: &'a str,
}

impl FileSource for Snapshot<'_> {
    fn model_name(&self) -> &str {
        self.id
    }

    fn read(&mut self, file: &str) -> Result<Option<Vec<u8>>> {
        let bytes = read_if_present(&self.model.snapshot(self.commit).join(file))?;
        if bytes.is_none() && !self.model.is_known_absent(self.commit, file) {
            return Err(not_downloaded(self.id, Some(self.commit)));
        }
        Ok(bytes)
    }

    fn require(&mut self, file: &str) -> Result<()> {
        if self.model.snapshot(self.commit).join(file).is_file() {
            Ok(())
        } else {
            Err(not_downloaded(self.id, Some(self.commit)))
        }
    }
}
