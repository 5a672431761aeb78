//! The output files of one command. All are checked before the work, and each is tried after it, whatever became of
//! the others.

use std::path::{Path, PathBuf};

use crate::project::{OutputKind, user_work_in};
use crate::util::error::{Error, Result, catch_panic};
use crate::util::files::{SourceFiles, atomic};

/// The files that a map was made from, which no output may replace.
#[derive(Clone)]
pub struct InputFiles {
    /// Tables, metadata, given neighbours and given starts.
    pub data: SourceFiles,
    pub settings: Vec<PathBuf>,
}

impl InputFiles {
    /// Fails if an output of this kind may not be written to `path`. Settings may replace the file that they came from.
    pub fn check_output(&self, kind: OutputKind, path: &Path) -> Result<()> {
        if kind == OutputKind::Settings {
            return kind.check(path, &self.data);
        }
        kind.check(path, &self.data.merged_with(&SourceFiles::of(&self.settings)))
    }
}

pub struct Outputs {
    planned: Vec<(OutputKind, PathBuf)>,
    inputs: InputFiles,
    /// Whether a project that holds the user's work may be replaced.
    force: bool,
    written: Vec<PathBuf>,
    failures: Vec<Error>,
}

impl Outputs {
    /// Plans each output that has a path. Fails if any of them could not be written as things stand.
    pub fn check(asked: &[(OutputKind, Option<&PathBuf>)], inputs: InputFiles, force: bool) -> Result<Self> {
        let mut outputs =
            Self { planned: Vec::new(), inputs, force, written: Vec::new(), failures: Vec::new() };
        for &(kind, path) in asked {
            let Some(path) = path else { continue };
            if outputs.planned.iter().any(|(_, other)| atomic::is_same_destination(other, path)) {
                return Err(Error::Setting(format!("{} is named for two outputs", path.display())));
            }
            outputs.check_one(kind, path)?;
            outputs.planned.push((kind, path.clone()));
        }
        Ok(outputs)
    }

    fn check_one(&self, kind: OutputKind, path: &Path) -> Result<()> {
        self.inputs.check_output(kind, path)?;
        if kind == OutputKind::Project
            && !self.force
            && let Some(user_work) = user_work_in(path)
        {
            return Err(Error::write(path, format!("it holds {user_work}; --force replaces it")));
        }
        Ok(())
    }

    /// Calls `write` if an output of this kind was asked for. A failure is kept for `into_failures`. If the file can
    /// no longer be replaced, as when Excel has opened it during the run, `write` gets an unused name beside it.
    pub fn write<T>(&mut self, kind: OutputKind, write: impl FnOnce(&Path) -> Result<T>) -> Option<T> {
        let (_, planned) = self.planned.iter().find(|(planned_kind, _)| *planned_kind == kind)?;
        let obstacle = self.check_one(kind, planned).err();
        let path = if obstacle.is_some() { atomic::unused_name(planned) } else { planned.clone() };
        match catch_panic(|| write(&path)) {
            Ok(value) => {
                if let Some(obstacle) = obstacle {
                    self.fail(Error::Data(format!(
                        "{obstacle}. It was written as {} instead",
                        path.display()
                    )));
                }
                self.written.push(path);
                Some(value)
            }
            Err(error) => {
                self.fail(obstacle.unwrap_or(error));
                None
            }
        }
    }

    /// Notes that an output lacks something, so that the command fails once all are written.
    pub fn fail(&mut self, error: Error) {
        self.failures.push(error);
    }

    /// The files that were written, for a message.
    pub fn written(&self) -> String {
        let names: Vec<String> = self.written.iter().map(|path| path.display().to_string()).collect();
        if names.is_empty() { "nothing".into() } else { names.join(", ") }
    }

    pub fn into_failures(self) -> Vec<Error> {
        self.failures
    }
}
