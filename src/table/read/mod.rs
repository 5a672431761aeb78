//! Opens a file as a `Table`.
//!
//! The format is detected from the file's first bytes, never from its name alone. `read_by_signature` hands
//! the file to that format's module, which returns a `FileContents`. `TableSource::open` then appends any
//! metadata, makes the column names unique and guesses each column's role. Every guess and every changed value
//! is reported to the user as a note.

mod anndata;
mod arrow_sizes;
mod columnar;
mod dates;
mod decode;
mod delimited;
mod infer;
mod json;
mod metadata;
mod numbers;
mod numpy;
mod options;
mod samples;
mod sheet;
#[cfg(test)]
mod tests;
mod vectors;

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

pub(super) use self::delimited::DelimitedBody;
pub(super) use self::numbers::{has_canonical_spelling, looks_numeric, parse_all_numbers};
pub(super) use self::numpy::{read_npy_header, read_npz_arrays};
pub use self::options::{Decimal, Encoding, ReadOptions, Separator};
pub use self::samples::Sample;
use super::{Column, FileStamp, Role, Table, dropping, roles};
use crate::util::error::{Error, Result, catch_panic};
use crate::util::files::SourceFiles;
use crate::util::progress::{Monitor, Stage};
use crate::util::text::listed;

/// What the user is told when a parser panics on their file.
const PANIC_MESSAGE: &str = "the file is damaged, or uses a feature that is not supported";
/// The memory that one text cell needs besides its characters. It is held twice: as written and as interpreted.
const TEXT_CELL_BYTES: usize = 32;
/// Extensions of formats that begin with a signature. Such a file without one is refused rather than read as text.
const BINARY_EXTENSIONS: [&str; 8] = ["parquet", "feather", "arrow", "npy", "npz", "h5ad", "xlsx", "ods"];

/// Where a table comes from: a file, or a data set that is built into the program.
#[derive(Clone, Debug, PartialEq)]
pub enum TableSource {
    File(PathBuf),
    #[cfg_attr(not(feature = "gui"), expect(dead_code, reason = "only the window uses it"))]
    Sample(Sample),
}

/// What a format's reader returns. `TableSource::open` turns it into a `Table`.
#[derive(Default)]
struct FileContents {
    rows: usize,
    columns: Vec<Column>,
    /// The options that the file was read with, guessed or specified. An option that does not apply is `None`.
    options_used: ReadOptions,
    /// The names of a workbook's sheets, or of an .npz file's matrices.
    sheets: Vec<String>,
    /// Sentences that tell the user of each guess and each changed value.
    notes: Vec<String>,
    stamp: FileStamp,
}

impl TableSource {
    /// The file's name without its folder, or the sample's title.
    pub fn name(&self) -> String {
        match self {
            Self::File(path) => path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned(),
            Self::Sample(sample) => sample.title.to_owned(),
        }
    }

    /// Reads the table, guessing whatever `options` leaves unset.
    pub fn open(&self, options: &ReadOptions, monitor: &dyn Monitor) -> Result<Table> {
        monitor.progress(Stage::Load, 0.0)?;
        let (mut contents, file) = match self {
            Self::File(path) => (read_file(path, options, monitor)?, Some(path)),
            Self::Sample(sample) => (delimited::read(sample.text.into(), options, monitor)?, None),
        };
        let sources = SourceFiles::of(file.into_iter().chain(&options.metadata));
        let mut metadata_start = contents.columns.len();
        if let Some(path) = &options.metadata {
            metadata::append(&mut contents, path, monitor)?;
        }
        let FileContents { rows, mut columns, options_used, sheets, mut notes, stamp } = contents;
        make_names_unique(&mut columns, &mut notes);

        // A mistyped name is an error, because it would silently keep the column that was to be dropped.
        for name in &options.drop {
            super::find_column(&columns, name, &self.name())?;
        }
        metadata_start -=
            columns[..metadata_start].iter().filter(|column| options.drop.contains(&column.name)).count();
        dropping::remove_columns(&mut columns, &mut notes, &options.drop)?;

        let mut roles = roles::guess(&columns, rows, &mut notes);
        // Metadata describes the rows, so none of its columns starts as a feature.
        for role in &mut roles[metadata_start..] {
            if *role == Role::Feature {
                *role = Role::Label;
            }
        }
        Ok(Table {
            extra_ids: Vec::new(),
            name: self.name(),
            sources,
            stamp,
            rows,
            columns,
            roles,
            read_options: options_used,
            sheets,
            notes,
        })
    }
}

/// Runs `read`, and turns its panics and data errors into errors that name the file at `path`.
/// Refuses the result if the file changed in the meantime.
fn guard_read<T>(path: &Path, read: impl FnOnce() -> Result<T>) -> Result<T> {
    let stamp = FileStamp::of(path);
    let result = catch_panic(read);
    if FileStamp::of(path) != stamp && !matches!(result, Err(Error::Cancelled)) {
        return Err(Error::read(path, "it changed while it was being read; open it again"));
    }
    result.map_err(|error| match error {
        Error::Data(reason) => Error::read(path, reason),
        Error::Internal(reason) => Error::read(path, format!("{PANIC_MESSAGE} ({reason})")),
        other => other,
    })
}

/// Reads a file of any format, and refuses one that has no rows or no columns.
fn read_file(path: &Path, options: &ReadOptions, monitor: &dyn Monitor) -> Result<FileContents> {
    let contents = guard_read(path, || {
        Ok(FileContents { stamp: FileStamp::of(path), ..read_by_signature(path, options, monitor)? })
    })?;
    if contents.rows == 0 {
        return Err(Error::read(path, "it has no rows"));
    }
    if contents.columns.is_empty() {
        return Err(Error::read(path, "it has no columns"));
    }
    Ok(contents)
}

/// Picks the reader by the file's first eight bytes. A file with no known signature is read as text.
fn read_by_signature(path: &Path, options: &ReadOptions, monitor: &dyn Monitor) -> Result<FileContents> {
    if path.is_dir() {
        return Err(file_error("it is a folder"));
    }
    let mut file = File::open(path).map_err(file_error)?;
    let mut head = Vec::new();
    file.by_ref().take(8).read_to_end(&mut head).map_err(file_error)?;
    let open = || File::open(path).map_err(file_error);
    let extension = crate::util::extension::of(path);
    match &head[..] {
        [] => Err(file_error("it is empty")),
        [b'P', b'A', b'R', b'1', ..] => columnar::read_parquet(path, monitor),
        [b'A', b'R', b'R', b'O', b'W', b'1', ..] => {
            arrow_sizes::check_file(open()?)?;
            columnar::read_arrow(open()?, monitor)
        }
        [0xff, 0xff, 0xff, 0xff, ..] => {
            arrow_sizes::check_stream(open()?)?;
            columnar::read_arrow_stream(open()?, monitor)
        }
        [b'F', b'E', b'A', b'1', ..] => {
            Err(file_error("it is in the retired Feather 1 format; save it again as Feather 2 or Parquet"))
        }
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => numpy::read_npy(open()?, monitor),
        [0x89, b'H', b'D', b'F', ..] => anndata::read(path, monitor),
        [b'P', b'K', 3, 4, ..] if numpy::is_npz(open()?) => numpy::read_npz(open()?, options, monitor),
        // .xlsx and .ods are zip archives too; .xls is an OLE compound file.
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => sheet::read(path, options, monitor),
        _ if BINARY_EXTENSIONS.contains(&extension.as_str()) => Err(file_error(format!(
            "it does not begin as a .{extension} file does; it is damaged, or has the wrong extension"
        ))),
        _ => read_text(&head, file, options, monitor),
    }
}

/// Reads JSON or delimited text. `head` has already been read from `file`, which may be a pipe and so cannot
/// be opened again.
fn read_text(head: &[u8], file: File, options: &ReadOptions, monitor: &dyn Monitor) -> Result<FileContents> {
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    let (text, encoding) = decode::read_to_string(head, file, size, options.encoding, monitor)?;
    let mut contents = match json::extract(&text) {
        Some(json) => json::read(json, monitor)?,
        None => delimited::read(text, options, monitor)?,
    };
    contents.options_used.encoding = Some(encoding);
    if encoding != Encoding::Utf8 && options.encoding.is_none() {
        contents.notes.insert(0, format!("The text was read as {encoding}."));
    }
    Ok(contents)
}

/// An error in the file being read. `guard_read` puts the file's name before `reason`, so "it" means the file.
fn file_error(reason: impl ToString) -> Error {
    Error::Data(reason.to_string())
}

/// Renames each column whose name is empty or repeats an earlier one, and lists the new names in a note.
fn make_names_unique(columns: &mut [Column], notes: &mut Vec<String>) {
    let mut taken: HashSet<String> = columns.iter().map(|column| column.name.clone()).collect();
    let mut seen = HashSet::new();
    let mut renamed = Vec::new();
    for (index, column) in columns.iter_mut().enumerate() {
        if column.name.is_empty() || !seen.insert(column.name.clone()) {
            column.name = match (column.name.as_str(), index) {
                ("", 0) => unique_name("index", &taken),
                ("", _) => unique_name(&format!("column_{}", index + 1), &taken),
                (name, _) => unique_name(name, &taken),
            };
            taken.insert(column.name.clone());
            renamed.push(column.name.clone());
        }
    }
    if !renamed.is_empty() {
        notes.push(format!("Columns with no name, or a repeated one, were named {}.", listed(renamed)));
    }
}

/// The first of `wanted`, `wanted_2`, `wanted_3`, ... that is not in `taken`.
pub(super) fn unique_name(wanted: &str, taken: &HashSet<String>) -> String {
    let mut name = wanted.to_owned();
    for number in 2.. {
        if !taken.contains(&name) {
            break;
        }
        name = format!("{wanted}_{number}");
    }
    name
}
