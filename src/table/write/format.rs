//! The file formats that a map can be exported in.

use std::path::Path;

use strum::{Display, IntoStaticStr, VariantArray};

use crate::util::choice::Choice;
use crate::util::error::{Error, Result};

/// The format of an export. Each variant is named after its extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum ExportFormat {
    Csv,
    Tsv,
    Parquet,
    /// Holds the coordinates only.
    Npy,
}

impl ExportFormat {
    /// The format that the extension of `path` selects.
    pub fn of(path: &Path) -> Result<Self> {
        let extension = crate::util::extension::of(path);
        Self::from_name(&extension).ok_or_else(|| {
            Error::Setting(format!(
                "{} must end in .csv, .tsv, .parquet or .npy, which picks the format",
                path.display()
            ))
        })
    }
}
