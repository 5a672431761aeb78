//! Opens a file as a `Table`. The format is told by the file's first bytes, never by its name alone.

mod anndata;
mod arrow_claims;
mod body;
mod columnar;
mod dates;
mod decode;
mod delimited;
mod dialect;
mod footer;
#[cfg(test)]
mod fuzzing;
mod header;
mod interpret;
mod json;
mod lists;
mod metadata;
mod numbers;
mod numpy;
mod options;
mod records;
mod samples;
mod sheet;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

pub(super) use self::body::Body;
pub(super) use self::numbers::{is_ordinary_spelling, looks_numeric, numbers_in};
pub(super) use self::numpy::{read_arrays, read_header};
pub use self::options::{Decimal, Encoding, ReadOptions, Separator};
pub use self::samples::Sample;
use super::{Column, FileStamp, Role, Table, dropping, roles};
use crate::util::error::{Error, Result, catch_panic};
use crate::util::files::SourceFiles;
use crate::util::progress::{Monitor, Stage};
use crate::util::text::listed;

const AFTER_PANIC: &str = "the file is damaged, or uses a feature that is not supported";
/// A cell that is held as text: as it came and as it is meant, without its letters.
const TEXT_CELL_BYTES: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub enum TableSource {
    File(PathBuf),
    Sample(Sample),
}

/// What a format's reader delivers.
#[derive(Default)]
struct Contents {
    rows: usize,
    columns: Vec<Column>,
    reading: ReadOptions,
    sheets: Vec<String>,
    notes: Vec<String>,
    stamp: FileStamp,
}

impl TableSource {
    pub fn name(&self) -> String {
        match self {
            Self::File(path) => path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned(),
            Self::Sample(sample) => sample.title.to_owned(),
        }
    }

    pub fn open(&self, options: &ReadOptions, monitor: &dyn Monitor) -> Result<Table> {
        monitor.progress(Stage::Load, 0.0)?;
        let (mut contents, file) = match self {
            Self::File(path) => (read_file(path, options, monitor)?, Some(path)),
            Self::Sample(sample) => (delimited::read(sample.text.into(), options, monitor)?, None),
        };
        let sources = SourceFiles::of(file.into_iter().chain(&options.metadata));
        let mut own_columns = contents.columns.len();
        if let Some(path) = &options.metadata {
            metadata::add(&mut contents, path, monitor)?;
        }
        let Contents { rows, mut columns, reading, sheets, mut notes, stamp } = contents;
        make_names_unique(&mut columns, &mut notes);
        // A mistyped name must not leave the column in.
        options
            .drop
            .iter()
            .try_for_each(|name| super::find_column(&columns, name, &self.name()).map(drop))?;
        own_columns -= columns[..own_columns].iter().filter(|own| options.drop.contains(&own.name)).count();
        dropping::remove_columns(&mut columns, &mut notes, &options.drop)?;
        let mut roles = roles::guess(&columns, rows, &mut notes);
        roles[own_columns..]
            .iter_mut()
            .filter(|role| **role == Role::Feature)
            .for_each(|role| *role = Role::Label);
        Ok(Table { name: self.name(), sources, stamp, rows, columns, roles, reading, sheets, notes })
    }
}

/// Puts the file's name on any fault, and refuses what was read if the file changed meanwhile.
fn reading<T>(path: &Path, read: impl FnOnce() -> Result<T>) -> Result<T> {
    let stamp = FileStamp::of(path);
    let result = catch_panic(read);
    if FileStamp::of(path) != stamp && !matches!(result, Err(Error::Cancelled)) {
        return Err(Error::read(path, "it changed while it was being read; open it again"));
    }
    result.map_err(|error| match error {
        Error::Data(reason) => Error::read(path, reason),
        Error::Internal(reason) => Error::read(path, format!("{AFTER_PANIC} ({reason})")),
        other => other,
    })
}

fn read_file(path: &Path, options: &ReadOptions, monitor: &dyn Monitor) -> Result<Contents> {
    let contents = reading(path, || {
        Ok(Contents { stamp: FileStamp::of(path), ..read_by_signature(path, options, monitor)? })
    })?;
    if contents.rows == 0 {
        return Err(Error::read(path, "it has no rows"));
    }
    if contents.columns.is_empty() {
        return Err(Error::read(path, "it has no columns"));
    }
    Ok(contents)
}

fn read_by_signature(path: &Path, options: &ReadOptions, monitor: &dyn Monitor) -> Result<Contents> {
    if path.is_dir() {
        return Err(bad("it is a folder"));
    }
    let mut file = File::open(path).map_err(bad)?;
    let mut head = Vec::new();
    file.by_ref().take(8).read_to_end(&mut head).map_err(bad)?;
    let open = || File::open(path).map_err(bad);
    let extension = crate::util::extension::of(path);
    match &head[..] {
        [] => Err(bad("it is empty")),
        [b'P', b'A', b'R', b'1', ..] => columnar::read_parquet(path, monitor),
        [b'A', b'R', b'R', b'O', b'W', b'1', ..] => {
            arrow_claims::check_file(open()?).and_then(|()| columnar::read_arrow(open()?, monitor))
        }
        [0xff, 0xff, 0xff, 0xff, ..] => {
            arrow_claims::check_stream(open()?).and_then(|()| columnar::read_arrow_stream(open()?, monitor))
        }
        [b'F', b'E', b'A', b'1', ..] => {
            Err(bad("it is in the retired Feather 1 format; save it again as Feather 2 or Parquet"))
        }
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => numpy::read_npy(open()?, monitor),
        [0x89, b'H', b'D', b'F', ..] => anndata::read(path, monitor),
        [b'P', b'K', 3, 4, ..] if numpy::is_npz(open()?) => numpy::read_npz(open()?, options, monitor),
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => sheet::read(path, options, monitor),
        _ if ["parquet", "feather", "arrow", "npy", "npz", "h5ad", "xlsx", "ods"]
            .contains(&extension.as_str()) =>
        {
            Err(bad(format!(
                "it does not begin as a .{extension} file does; it is damaged, or has the wrong extension"
            )))
        }
        _ => {
            // Read on from the open file, so that a pipe works too.
            let size = file.metadata().map_or(0, |metadata| metadata.len());
            let (text, encoding) = decode::text(head.clone(), file, size, options.encoding, monitor)?;
            let mut contents = match json::within(&text) {
                Some(json) => json::read(json, monitor)?,
                None => delimited::read(text, options, monitor)?,
            };
            contents.reading.encoding = Some(encoding);
            if encoding != Encoding::Utf8 && options.encoding.is_none() {
                contents.notes.insert(0, format!("The text was read as {encoding}."));
            }
            Ok(contents)
        }
    }
}

/// A fault in the file being read. `reading` adds its name.
fn bad(reason: impl ToString) -> Error {
    Error::Data(reason.to_string())
}

fn make_names_unique(columns: &mut [Column], notes: &mut Vec<String>) {
    let mut taken: HashSet<String> = columns.iter().map(|column| column.name.clone()).collect();
    let (mut seen, mut renamed) = (HashSet::new(), Vec::new());
    for (index, column) in columns.iter_mut().enumerate() {
        if column.name.is_empty() || !seen.insert(column.name.clone()) {
            column.name = match (column.name.as_str(), index) {
                ("", 0) => free_name("index", &taken),
                ("", _) => free_name(&format!("column_{}", index + 1), &taken),
                (name, _) => free_name(name, &taken),
            };
            taken.insert(column.name.clone());
            renamed.push(column.name.clone());
        }
    }
    if !renamed.is_empty() {
        notes.push(format!("Columns with no name, or a repeated one, were named {}.", listed(renamed)));
    }
}

/// `wanted`, or it with the first of _2, _3, ... that is not taken.
pub(super) fn free_name(wanted: &str, taken: &HashSet<String>) -> String {
    let mut name = wanted.to_owned();
    for number in 2.. {
        if !taken.contains(&name) {
            break;
        }
        name = format!("{wanted}_{number}");
    }
    name
}
