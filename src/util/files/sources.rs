//! The files that data came from. An output must not replace one of them, or be readable by more people.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::permissions::Readers;

/// Input files that are too many to compare with an output one by one, such as the pictures that a column names.
pub trait FileList: Send + Sync {
    fn contains(&self, file: &Path) -> bool;
}

impl std::fmt::Debug for dyn FileList {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("FileList")
    }
}

/// The input files that an output is made from.
#[derive(Clone, Debug, Default)]
pub struct SourceFiles {
    pub paths: Vec<PathBuf>,
    pub(super) lists: Vec<Arc<dyn FileList>>,
    /// Who could read all of the files when they were opened. It still counts if one has since been moved.
    readers: Readers,
}

impl SourceFiles {
    /// Records `paths`, and who may read them now.
    pub fn of(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let paths: Vec<PathBuf> = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
        let unrestricted = Self { paths, ..Self::default() };
        Self { readers: unrestricted.readers(), ..unrestricted }
    }

    /// For a file that only its owner may read, whatever it was made from.
    pub fn private() -> Self {
        Self { readers: Readers::Owner, ..Self::default() }
    }

    /// Adds further files that no output may replace.
    pub fn with_lists(mut self, lists: impl Iterator<Item = Arc<dyn FileList>>) -> Self {
        self.lists.extend(lists);
        self
    }

    /// The files of both sets, with only the readers that both allow.
    pub fn merged_with(&self, other: &Self) -> Self {
        Self {
            paths: [&self.paths[..], &other.paths].concat(),
            lists: [&self.lists[..], &other.lists].concat(),
            readers: self.readers.intersection(other.readers),
        }
    }

    /// A copy that lets an output replace the files for which `is_replaceable` is true. Their permissions
    /// still limit who may read the output.
    pub fn allowing_overwrite(&self, is_replaceable: impl Fn(&Path) -> bool) -> Self {
        let paths = self.paths.iter().filter(|path| !is_replaceable(path)).cloned().collect();
        Self { paths, lists: self.lists.clone(), readers: self.readers() }
    }

    /// Who could read all of the files, both when they were opened and now.
    pub(super) fn readers(&self) -> Readers {
        self.paths.iter().map(|path| Readers::of(path)).fold(self.readers, Readers::intersection)
    }
}
