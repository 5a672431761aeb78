//! Overrides for each guess about how a file is read.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

/// How to read a file. An option that is `None` is guessed from the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    pub separator: Option<Separator>,
    /// The line that holds the column names, counted from 1. 0 means that there is no header.
    pub header_row: Option<usize>,
    pub encoding: Option<Encoding>,
    pub decimal: Option<Decimal>,
    /// The name of the sheet to read from a workbook, or of the array to read from an .npz file.
    pub sheet: Option<String>,
    /// A second file with the same number of rows, whose columns are appended to the table.
    pub metadata: Option<PathBuf>,
    /// Columns that are removed once the file is read, so that no output can hold them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub drop: Vec<String>,
    /// The separator and decimal mark of a related file. A file with the same separator is assumed to use the
    /// same decimal mark, unless its own numbers show otherwise.
    #[serde(skip)]
    pub related_dialect: Option<(Separator, Decimal)>,
}

/// What separates the cells of delimited text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Separator {
    Tab,
    Semicolon,
    Pipe,
    Comma,
    /// Any run of spaces and tabs.
    Spaces,
}

impl Separator {
    /// The separator as an ASCII byte. `Spaces` gives one space.
    pub fn byte(self) -> u8 {
        match self {
            Self::Tab => b'\t',
            Self::Semicolon => b';',
            Self::Pipe => b'|',
            Self::Comma => b',',
            Self::Spaces => b' ',
        }
    }
}

/// The character encoding of a text file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray)]
pub enum Encoding {
    #[serde(rename = "utf-8")]
    #[strum(serialize = "utf-8")]
    Utf8,
    #[serde(rename = "utf-16le")]
    #[strum(serialize = "utf-16le")]
    Utf16Le,
    #[serde(rename = "utf-16be")]
    #[strum(serialize = "utf-16be")]
    Utf16Be,
    #[serde(rename = "windows-1252")]
    #[strum(serialize = "windows-1252")]
    Windows1252,
}

/// The decimal mark: the point of `1.5`, or the comma of `1,5`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    pub(super) fn byte(self) -> u8 {
        if self == Self::Point { b'.' } else { b',' }
    }
}
