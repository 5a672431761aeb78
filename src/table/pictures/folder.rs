//! Lists a folder of pictures as a table with the columns `path` and `subfolder`.
//!
//! A path begins with the folder's own name. Like any table's paths, it is then relative to where the table's source
//! lies, and so it still leads to the picture from an export that is written beside the folder.

use std::path::{Path, PathBuf};

use polars::prelude::{Categories, DataType, NamedFrom, Series};
use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::xxh3_64;

use super::cell::format_by_extension;
use crate::table::read::{Declared, FileContents};
use crate::table::{Column, FileStamp, Role};
use crate::util::error::{Error, Result};
use crate::util::progress::{Monitor, Stage};
use crate::util::text::{counted, listed};

const SUBFOLDER: &str = "subfolder";

/// The absolute path of a folder, ending in the folder's name even if `folder` is `.` or `..`.
pub fn named_path(folder: &Path) -> Result<PathBuf> {
    let absolute: PathBuf = std::path::absolute(folder)?.components().collect();
    Ok(if absolute.file_name().is_some() { absolute } else { absolute.canonicalize()? })
}

/// Lists the pictures in `folder`, which comes from `named_path`, and in the folders below it. No picture is opened.
pub(in crate::table) fn read(folder: &Path, monitor: &dyn Monitor) -> Result<FileContents> {
    let is_shown =
        |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let start = folder.parent().unwrap_or(folder);
    let mut paths = Vec::new();
    let mut subfolders = Vec::new();
    let mut other_files = Vec::new();
    let mut unreadable = Vec::new();
    for entry in
        WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown)
    {
        monitor.progress(Stage::Load, 0.0)?;
        match entry {
            Err(error) if error.depth() == 0 => {
                return Err(Error::read(folder, std::io::Error::from(error).kind()));
            }
            Err(error) => unreadable.extend(error.path().map(|path| relative_text(path, folder))),
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) if !entry.file_type().is_file() || format_by_extension(entry.path()).is_none() => {
                other_files.push(relative_text(entry.path(), folder));
            }
            Ok(entry) => {
                paths.push(relative_text(entry.path(), start));
                let subfolder = entry.path().parent().map(|parent| relative_text(parent, folder));
                subfolders.push(subfolder.filter(|subfolder| !subfolder.is_empty()));
            }
        }
    }
    if paths.is_empty() {
        return Err(Error::read(
            folder,
            "it is a folder with no PNG, JPEG, WebP, GIF, BMP or TIFF picture in it",
        ));
    }
    let mut notes = Vec::new();
    if !other_files.is_empty() {
        let count = counted(other_files.len(), "file");
        notes.push(format!(
            "Skipped {count} not named as PNG, JPEG, WebP, GIF, BMP or TIFF: {}.",
            listed(other_files)
        ));
    }
    if !unreadable.is_empty() {
        notes.push(format!("Skipped what could not be read: {}.", listed(unreadable)));
    }
    // The subfolders are categories, however few pictures each holds.
    let subfolders = Series::new(SUBFOLDER.into(), subfolders);
    let categories = subfolders.cast(&DataType::from_categories(Categories::global()))?;
    Ok(FileContents {
        rows: paths.len(),
        stamp: FileStamp::of_listing(xxh3_64(paths.join("\0").as_bytes())),
        columns: vec![
            Column::from_text("path", paths.into_iter().map(Some))?,
            Column::with_parsed_values(subfolders, categories)?,
        ],
        // This keeps a table of nothing but categories from being embedded by them.
        declared: [(SUBFOLDER.into(), Declared::Index)].into(),
        notes,
        ..FileContents::default()
    })
}

/// Makes `subfolder` a label. As a column with two values, it would be guessed to be an id.
pub fn label_by_subfolder(columns: &[Column], roles: &mut [Role]) {
    if let Some(index) = columns.iter().position(|column| column.name == SUBFOLDER && !column.is_constant()) {
        roles[index] = Role::Label;
    }
}

/// `path` from `start` on, with forward slashes on every system.
fn relative_text(path: &Path, start: &Path) -> String {
    let names: Vec<_> =
        path.strip_prefix(start).unwrap_or(path).iter().map(|name| name.to_string_lossy()).collect();
    names.join("/")
}
