//! The layout of the Hugging Face cache. Each model has a folder `models--OWNER--NAME`, which holds:
//!
//! - `blobs/HASH`: the contents of a file;
//! - `snapshots/COMMIT/FILE`: a link to a blob, or on Windows the file itself;
//! - `.no_exist/COMMIT/FILE`: an empty marker, which says that the commit has no such file;
//! - `trees/COMMIT.json`: the list of the commit's files, which Python's `snapshot_download` writes;
//! - `refs/main`: the newest commit that was downloaded.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Variables, environment, is_hash};
use crate::pretrained::name::check_hub_id;
use crate::util::error::{Error, Result};
use crate::util::files::TempFile;

/// The folder that holds the downloaded models.
pub struct Cache {
    pub root: PathBuf,
}

impl Cache {
    pub fn from_environment() -> Result<Self> {
        Self::new(&environment)
    }

    pub fn new(variables: Variables<'_>) -> Result<Self> {
        let below = |name: &str, subfolder: &str| Some(PathBuf::from(variables(name)?).join(subfolder));
        let root = variables("HF_HUB_CACHE")
            .map(PathBuf::from)
            .or_else(|| below("HF_HOME", "hub"))
            .or_else(|| below("XDG_CACHE_HOME", "huggingface/hub"))
            .unwrap_or_else(|| "~/.cache/huggingface/hub".into());
        let Ok(below_home) = root.strip_prefix("~") else { return Ok(Self { root }) };
        let home = std::env::home_dir().ok_or_else(|| {
            Error::Setting("there is no home folder to keep models in; set HF_HOME to a folder".into())
        })?;
        Ok(Self { root: home.join(below_home) })
    }

    /// The folder of one model, which need not exist. Fails if `id` is not a hub id.
    pub fn model(&self, id: &str) -> Result<CachedModel> {
        check_hub_id(id)?;
        Ok(CachedModel { path: self.root.join(format!("models--{}", id.replace('/', "--"))) })
    }
}

/// One model's folder in the cache. Its callers check the commits, hashes and file names that they pass.
pub struct CachedModel {
    path: PathBuf,
}

impl CachedModel {
    /// The commit that `revision` names, or else that of the main branch, if the cache knows it.
    pub fn commit(&self, revision: Option<&str>) -> Result<Option<String>> {
        if let Some(revision) = revision {
            check_revision(revision)?;
            return Ok(Some(revision.to_owned()));
        }
        let main = std::fs::read_to_string(self.main_ref()).unwrap_or_default();
        Ok(is_hash(main.trim()).then(|| main.trim().to_owned()))
    }

    pub fn set_main(&self, commit: &str) -> Result<()> {
        let path = self.main_ref();
        write_whole(&path, |mut file| {
            file.write_all(commit.as_bytes()).map_err(|error| Error::write(&path, error))
        })
    }

    pub fn snapshot(&self, commit: &str) -> PathBuf {
        self.path.join("snapshots").join(commit)
    }

    /// Where the contents of a file are kept. Windows lets few users make links, so it has no blobs.
    pub fn contents_path(&self, commit: &str, file: &str, hash: &str) -> PathBuf {
        if cfg!(unix) { self.path.join("blobs").join(hash) } else { self.snapshot(commit).join(file) }
    }

    /// Makes `file` of a snapshot lead to its blob.
    #[cfg(unix)]
    pub fn link(&self, commit: &str, file: &str, hash: &str) -> Result<()> {
        let link = self.snapshot(commit).join(file);
        let target = format!("{}blobs/{hash}", "../".repeat(2 + file.matches('/').count()));
        // The link is made under another name and then moved, so that it replaces a broken one in one step.
        tempfile::Builder::new()
            .make_in(create_parent(&link)?, |name| std::os::unix::fs::symlink(&target, name))
            .and_then(|temporary| Ok(temporary.persist(&link)?))
            .map_err(|error| Error::write(&link, error))
    }

    /// Whether the commit is known to have no such file.
    pub fn is_known_absent(&self, commit: &str, file: &str) -> bool {
        #[derive(Deserialize)]
        struct Tree {
            files: HashMap<String, IgnoredAny>,
        }

        let tree = std::fs::read(self.path.join("trees").join(format!("{commit}.json"))).unwrap_or_default();
        self.absence_marker(commit, file).exists()
            || serde_json::from_slice::<Tree>(&tree).is_ok_and(|tree| !tree.files.contains_key(file))
    }

    pub fn mark_absent(&self, commit: &str, file: &str) -> Result<()> {
        write_whole(&self.absence_marker(commit, file), |_| Ok(()))
    }

    fn absence_marker(&self, commit: &str, file: &str) -> PathBuf {
        self.path.join(".no_exist").join(commit).join(file)
    }

    fn main_ref(&self) -> PathBuf {
        self.path.join("refs").join("main")
    }
}

/// Fails unless `revision` is the full hash of a commit.
pub fn check_revision(revision: &str) -> Result<()> {
    if is_hash(revision) {
        Ok(())
    } else {
        Err(Error::Setting(format!("the model's revision {revision:?} is not the hash of a commit")))
    }
}

/// Lets `write` fill a temporary file, which becomes `path` only once it is complete and on disk.
pub fn write_whole(path: &Path, write: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    let temporary =
        TempFile::new_in(create_parent(path)?, false).map_err(|error| Error::write(path, error))?;
    write(&temporary.file)?;
    temporary.file.sync_all().and_then(|()| temporary.rename(path)).map_err(|error| Error::write(path, error))
}

fn create_parent(path: &Path) -> Result<&Path> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder).map_err(|error| Error::write(folder, error))?;
    Ok(folder)
}
