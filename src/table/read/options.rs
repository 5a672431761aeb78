//! Overrides for each guess about how a file is read.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

/// The entry of `ReadOptions::missing_values` that turns off the guessing of missing-value codes.
pub const NO_GUESSED_CODES: &str = "none";
/// An entry of `ReadOptions::missing_values` that begins so turns off that guess in the column that it then names.
/// If the column holds text, `NA` is then one of its values.
pub const NO_GUESSED_CODES_IN: &str = "none:";

/// How to read a file. An option that is `None` is guessed from the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    pub separator: Option<Separator>,
    /// The line that holds the column names, counted from 1. 0 means that there is no header.
    pub header_row: Option<usize>,
    /// The last line of a header that has several, of which `header_row` is the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_header_row: Option<usize>,
    /// The encoding of text that has no byte order mark. `None` means UTF-8.
    pub encoding: Option<Encoding>,
    pub decimal: Option<Decimal>,
    /// The name of the sheet to read from a workbook, or of the array to read from an .npz file.
    pub sheet: Option<String>,
    /// Values that mean "missing" in every column, besides the usual markers and the guessed codes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing_values: Vec<String>,
    /// Whether spellings such as "North" and "north" stay separate categories.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub exact_spelling: bool,
    /// Whether the file has its samples in columns, which are to become the table's rows.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub transpose: bool,
    /// Whether the table's matrix holds raw counts of genes. `None` means `Auto`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counts: Option<CountsMode>,
    /// A second file, whose columns are joined to the table.
    pub metadata: Option<PathBuf>,
    /// The column whose values pair the rows of the metadata with those of the table.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata_key: Option<String>,
    /// Columns that are removed once the file is read, so that no output can hold them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub drop: Vec<String>,
    /// The separator and decimal mark of a related file. A file with the same separator is assumed to use the
    /// same decimal mark, unless its own numbers show otherwise.
    #[serde(skip)]
    pub related_dialect: Option<(Separator, Decimal)>,
    /// Whether to guess nothing about what the values mean, such as which are codes for a missing value. For rows
    /// that are placed on a finished map, that map's recipe decides.
    #[serde(skip)]
    pub takes_values_literally: bool,
}

/// Whether a matrix is taken for raw counts, which are normalised before they are mapped or shown.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum CountsMode {
    #[default]
    Auto,
    On,
    Off,
}

/// What separates the cells of delimited text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum Separator {
    Tab = b'\t',
    Semicolon = b';',
    Pipe = b'|',
    Comma = b',',
    /// Any run of spaces and tabs.
    Spaces = b' ',
}

impl Separator {
    /// The separator as an ASCII byte. `Spaces` gives one space.
    pub fn byte(self) -> u8 {
        self as u8
    }
}

/// A character encoding of the WHATWG Encoding Standard. It is parsed from any of the standard's labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Encoding(pub(super) &'static encoding_rs::Encoding);

impl TryFrom<String> for Encoding {
    type Error = String;

    fn try_from(label: String) -> Result<Self, String> {
        let encoding = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        encoding.map(Self).ok_or(format!(
            "\"{label}\" is not the name of an encoding, such as utf-8, windows-1252, windows-1251, shift_jis or gbk"
        ))
    }
}

impl From<Encoding> for String {
    fn from(encoding: Encoding) -> Self {
        encoding.0.name().to_lowercase()
    }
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
