//! Works out which files a model needs, and fetches those that the cache lacks.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;

use super::cache::{Cache, CachedModel, check_revision, write_whole};
use super::client::{Client, FileMetadata};
use super::{Variables, environment};
use crate::pretrained::config::{CONFIG_FILE, FileSource, ModelConfig};
use crate::util::error::{Error, Result};
use crate::util::progress::{Monitor, Stage};

/// The limit on a configuration file, which is read before the user has been told any size.
const MAX_CONFIG_BYTES: u64 = 4_000_000;

/// A download that is planned, so that its size can be shown before it starts.
pub struct Download {
    client: Client,
    model: CachedModel,
    commit: String,
    is_main_branch: bool,
    files: Vec<RemoteFile>,
    /// The optional files that the model does not have.
    absent_files: Vec<String>,
}

struct RemoteFile {
    name: String,
    metadata: FileMetadata,
}

impl Download {
    /// Asks the hub which files the model needs, and refuses a model that umapscope cannot run. Reads only small
    /// configuration files, and writes nothing. Without a `revision`, takes the newest commit of the main branch.
    pub fn plan(name: &str, revision: Option<&str>) -> Result<Self> {
        Self::plan_with(name, revision, &environment)
    }

    pub fn plan_with(id: &str, revision: Option<&str>, variables: Variables<'_>) -> Result<Self> {
        let model = Cache::new(variables)?.model(id)?;
        revision.map(check_revision).transpose()?;
        let client = Client::new(id, variables)?;
        let commit = match client.metadata(revision.unwrap_or("main"), CONFIG_FILE)? {
            Some(metadata) => revision.map_or(metadata.commit, str::to_owned),
            None => {
                let wanted = revision.map_or("model".into(), |revision| format!("revision ({revision})"));
                return Err(client.error(format!("the hub has no such {wanted}, or it has no {CONFIG_FILE}")));
            }
        };
        let mut download = Self {
            client,
            model,
            commit,
            is_main_branch: revision.is_none(),
            files: Vec::new(),
            absent_files: Vec::new(),
        };
        ModelConfig::read(&mut Planner { download: &mut download, contents: HashMap::new() })?;
        Ok(download)
    }

    /// The size of the files that the cache lacks.
    pub fn bytes(&self) -> u64 {
        let lacking = self.files.iter().filter(|file| !self.is_cached(file));
        lacking.map(|file| file.metadata.bytes).fold(0, u64::saturating_add)
    }

    /// Fetches the files that the cache lacks. If this fails or is cancelled, the cache keeps only whole files.
    pub fn run(&self, monitor: &dyn Monitor) -> Result<()> {
        monitor.progress(Stage::Download, 0.0)?;
        let total = self.bytes().max(1);
        let mut received = 0;
        for file in &self.files {
            if !self.is_cached(file) {
                let path = self.contents_path(file);
                write_whole(&path, |mut out| {
                    self.client.fetch(&file.name, &file.metadata, |chunk| {
                        out.write_all(chunk).map_err(|error| Error::write(&path, error))?;
                        received += chunk.len();
                        monitor.progress(Stage::Download, received as f32 / total as f32)
                    })
                })?;
            }
            #[cfg(unix)]
            self.model.link(&self.commit, &file.name, &file.metadata.hash)?;
        }
        for name in &self.absent_files {
            self.model.mark_absent(&self.commit, name)?;
        }
        // The branch moves last, so that an older commit stays in use until the new one is complete.
        if self.is_main_branch {
            self.model.set_main(&self.commit)?;
        }
        Ok(())
    }

    fn contents_path(&self, file: &RemoteFile) -> PathBuf {
        self.model.contents_path(&self.commit, &file.name, &file.metadata.hash)
    }

    fn is_cached(&self, file: &RemoteFile) -> bool {
        self.contents_path(file).metadata().is_ok_and(|cached| cached.len() == file.metadata.bytes)
    }
}

/// Reads a model's configuration from the hub, and adds each file that is asked for to a `Download`.
struct Planner<'a> {
    download: &'a mut Download,
    /// The configuration files so far, since some are read more than once.
    contents: HashMap<String, Vec<u8>>,
}

impl Planner<'_> {
    fn metadata(&self, file: &str) -> Result<Option<FileMetadata>> {
        self.download.client.metadata(&self.download.commit, file)
    }
}

impl FileSource for Planner<'_> {
    fn model_name(&self) -> &str {
        &self.download.client.id
    }

    fn read(&mut self, file: &str) -> Result<Option<Vec<u8>>> {
        if let Some(contents) = self.contents.get(file) {
            return Ok(Some(contents.clone()));
        }
        let Some(metadata) = self.metadata(file)? else {
            self.download.absent_files.push(file.to_owned());
            return Ok(None);
        };
        if metadata.bytes > MAX_CONFIG_BYTES {
            return Err(self.refusal(format!("its {file} is too large for a configuration file")));
        }
        let mut contents = Vec::new();
        self.download.client.fetch(file, &metadata, |chunk| {
            contents.extend_from_slice(chunk);
            Ok(())
        })?;
        self.download.files.push(RemoteFile { name: file.to_owned(), metadata });
        self.contents.insert(file.to_owned(), contents.clone());
        Ok(Some(contents))
    }

    fn require(&mut self, file: &str) -> Result<()> {
        let metadata = self.metadata(file)?.ok_or_else(|| self.missing(file))?;
        self.download.files.push(RemoteFile { name: file.to_owned(), metadata });
        Ok(())
    }
}
