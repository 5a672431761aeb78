//! The files that data came from. An output must not replace one of them, or be readable by more people.

use std::path::{Path, PathBuf};

use super::permissions::Readers;

/// The input files that an output is made from.
#[derive(Clone, Debug, Default)]
pub struct SourceFiles {
    pub paths: Vec<PathBuf>,
    /// Who could read all of the files when they were opened. It still counts if one has since been moved.
    readers: Readers,
}

impl SourceFiles {
    /// Records `paths`, and who may read them now.
    pub fn of(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let paths: Vec<PathBuf> = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
        let unrestricted = Self { paths, readers: Readers::Everyone };
        Self { readers: unrestricted.readers(), ..unrestricted }
    }

    /// For a file that only its owner may read, whatever it was made from.
    pub fn private() -> Self {
        Self { paths: Vec::new(), readers: Readers::Owner }
    }

    /// The files of both sets, with only the readers that both allow.
    pub fn merged_with(&self, other: &Self) -> Self {
        Self {
            paths: [&self.paths[..], &other.paths].concat(),
            readers: self.readers.intersection(other.readers),
        }
    }

    /// A copy that lets an output replace the files for which `is_replaceable` is true. Their permissions
    /// still limit who may read the output.
    pub fn allowing_overwrite(&self, is_replaceable: impl Fn(&Path) -> bool) -> Self {
        let paths = self.paths.iter().filter(|path| !is_replaceable(path)).cloned().collect();
        Self { paths, readers: self.readers() }
    }

    /// Who could read all of the files, both when they were opened and now.
    pub(super) fn readers(&self) -> Readers {
        self.paths.iter().map(|path| Readers::of(path)).fold(self.readers, Readers::intersection)
    }
}
