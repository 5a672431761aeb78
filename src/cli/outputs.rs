//! A command's output files. All are checked before the work, and each is tried after it, whatever became of
//! the others.

use std::path::{Path, PathBuf};

use crate::project::{OutputKind, user_work_in};
use crate::util::error::{Error, Result, catch_panic};
use crate::util::files::{SourceFiles, atomic};

pub struct Outputs {
    planned: Vec<Output>,
    /// Whether a project that holds the user's work may be replaced.
    force: bool,
    written: Vec<PathBuf>,
    failures: Vec<Error>,
}

pub struct Output {
    pub kind: OutputKind,
    pub path: PathBuf,
    /// The files that it must not replace.
    pub sources: SourceFiles,
}

impl Outputs {
    /// Fails if any of the outputs could not be written as things stand.
    pub fn check(planned: Vec<Output>, force: bool) -> Result<Self> {
        for (index, output) in planned.iter().enumerate() {
            if planned[..index].iter().any(|other| atomic::is_same_place(&other.path, &output.path)) {
                return Err(Error::Setting(format!("{} is named for two outputs", output.path.display())));
            }
            output.check(force)?;
        }
        Ok(Self { planned, force, written: Vec::new(), failures: Vec::new() })
    }

    /// Calls `write` if an output of this kind was asked for. A failure is kept for `finish`. If the file can no
    /// longer be replaced, as when Excel has opened it during the run, `write` gets an unused name beside it.
    pub fn write<T>(&mut self, kind: OutputKind, write: impl FnOnce(&Path) -> Result<T>) -> Option<T> {
        let output = self.planned.iter().find(|output| output.kind == kind)?;
        let obstacle = output.check(self.force).err();
        let path = if obstacle.is_some() { atomic::unused_name(&output.path) } else { output.path.clone() };
        match (catch_panic(|| write(&path)), obstacle) {
            (Ok(value), obstacle) => {
                let diverted =
                    |error| Error::Data(format!("{error}. It was written as {} instead", path.display()));
                self.failures.extend(obstacle.map(diverted));
                self.written.push(path);
                Some(value)
            }
            (Err(error), obstacle) => {
                self.failures.push(obstacle.unwrap_or(error));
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

    /// Prints every failure but the last, which it returns.
    pub fn finish(mut self) -> Result<()> {
        let last = self.failures.pop();
        self.failures.iter().for_each(crate::util::error::print);
        last.map_or(Ok(()), Err)
    }
}

impl Output {
    fn check(&self, force: bool) -> Result<()> {
        self.kind.check(&self.path, &self.sources)?;
        if self.kind == OutputKind::Project
            && !force
            && let Some(work) = user_work_in(&self.path)
        {
            return Err(Error::write(&self.path, format!("it holds {work}; --force replaces it")));
        }
        Ok(())
    }
}
