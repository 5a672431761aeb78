//! AnnData's .h5ad: `obs` as columns, and `obsm`, `X`, `layers` and `raw/X` as vector columns.
//! Reads the layout of anndata 0.7 and later.

mod dataset;
mod frame;
mod matrix;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use hdf5_pure::{AttrValue, File, ReadSeekSource};

use self::matrix::StoredMatrix;
use super::{Contents, bad};
use crate::table::Column;
use crate::table::on_disk::OnDisk;
use crate::table::original::Original;
use crate::table::watched_file::WatchedFile;
use crate::util::error::{Error, Result};
use crate::util::progress::{Monitor, Stage};

/// Wider `obsm` entries stay on disk until they are needed, as `X` does.
const LOADED_WIDTH: usize = 256;

pub fn read(path: &Path, monitor: &dyn Monitor) -> Result<Contents> {
    let watched = Arc::new(WatchedFile::open(path)?);
    let file = File::from_source(ReadSeekSource::new(watched.file.try_clone()?).map_err(bad)?)?;
    if file.group("obs").is_err() {
        return Err(bad(match file.dataset("obs") {
            Ok(_) => "it was written by anndata 0.6 or older; open and save it with a newer one",
            Err(_) => "it is an HDF5 file with no obs table, so not AnnData",
        }));
    }
    let mut contents = Contents::default();
    let (index_name, index) = frame::index(&file, "obs")?;
    let rows = index.len();
    contents.rows = rows;
    contents.columns.push(Column::new(index.with_name(index_name.into()))?);
    // One part that cannot be read must not stop the rest.
    let mut add = |name: &str, columns: Result<Vec<Column>>| {
        match columns {
            Ok(columns) => contents.columns.extend(columns),
            Err(Error::Data(reason)) => contents.notes.push(format!("{name} was skipped: {reason}.")),
            Err(other) => return Err(other),
        }
        Ok(())
    };
    let scalar = |group: &str, name: &str, title: String| {
        Ok(vec![Column::new(frame::column(&file, group, name, rows)?.with_name(title.into()))?])
    };

    let matrix_at = |path: &str| StoredMatrix::open(&file, &watched, path, rows).map(OnDisk::new);

    for name in frame::column_names(&file, "obs")? {
        monitor.progress(Stage::Load, 0.2)?;
        add(&name, scalar("obs", &name, name.clone()))?;
    }
    for name in members(&file, "obsm") {
        monitor.progress(Stage::Load, 0.6)?;
        let path = format!("obsm/{name}");
        if file.group(&path).is_ok_and(|group| group.attrs().is_ok_and(|attrs| attrs.contains_key("_index")))
        {
            for part in frame::column_names(&file, &path)? {
                add(&path, scalar(&path, &part, format!("{name}.{part}")))?;
            }
            continue;
        }
        let column = |matrix: OnDisk| match matrix.width() <= LOADED_WIDTH {
            true => {
                let original = matrix::long_integer_rows(&file, &path, matrix.width())?.map(Original::Cells);
                Ok(vec![Column { original, ..Column::vectors(&name, matrix.load(monitor)?, None) }])
            }
            false => Ok(vec![Column::on_disk(&name, matrix)]),
        };
        add(&path, matrix_at(&path).and_then(column))?;
    }

    let layers = members(&file, "layers")
        .into_iter()
        .map(|name| (format!("layers/{name}"), format!("layers/{name}"), "var"));
    for (path, name, genes) in
        [("X".into(), "X".into(), "var"), ("raw/X".into(), "raw".into(), "raw/var")].into_iter().chain(layers)
    {
        if file.dataset(&path).is_ok() || file.group(&path).is_ok() {
            let column = |matrix| {
                Ok(vec![Column {
                    component_names: gene_names(&file, genes)?,
                    ..Column::on_disk(&name, matrix)
                }])
            };
            add(&path, matrix_at(&path).and_then(column))?;
        }
    }
    if !contents.columns.iter().any(|column| column.width() > 1) {
        contents.notes.push("There is nothing to embed in X or obsm.".into());
    }
    Ok(contents)
}

fn gene_names(file: &File, var: &str) -> Result<Arc<[String]>> {
    let names = frame::index(file, var)?.1.cast(&polars::prelude::DataType::String)?;
    Ok(names.str()?.iter().map(|name| name.unwrap_or_default().to_owned()).collect())
}

fn members(file: &File, path: &str) -> Vec<String> {
    let names = file.group(path).and_then(|group| Ok([group.datasets()?, group.groups()?].concat()));
    let mut names = names.unwrap_or_default();
    names.sort();
    names
}

fn text_attribute(attributes: &HashMap<String, AttrValue>, name: &str) -> Option<String> {
    attributes.get(name)?.as_str().map(str::to_owned)
}

#[doc(hidden)]
impl From<hdf5_pure::Error> for Error {
    fn from(error: hdf5_pure::Error) -> Self {
        bad(error)
    }
}
