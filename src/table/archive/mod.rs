//! A whole `Table` as entries of a ZIP file, and back with nothing guessed again.
//! `docs/project-file.md` describes the entries.

mod entries;
mod sparse;

use std::io::{Cursor, Seek, Write};
use std::path::PathBuf;
use std::sync::Arc;

use polars::prelude::{
    CompatLevel, DataFrame, IpcCompression, IpcReader, IpcWriter, SerReader, SerWriter, Series,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::entries::{Entries, damaged};
use super::block::Block;
use super::column::Data;
use super::write::numpy::Archive;
use super::{Column, Role, Table, read};
use crate::capacity;
use crate::error::Result;
use crate::progress::{Monitor, Stage};

const DESCRIPTION: &str = "table.json";
const STORED: &str = "table/columns.arrow";
const MEANINGS: &str = "table/parsed.arrow";
/// Has no rows. Its columns have the types that vector columns are exported as.
const VECTOR_TYPES: &str = "table/vector_types.arrow";

#[derive(Serialize, Deserialize)]
struct Description {
    name: String,
    rows: usize,
    reading: read::Options,
    notes: Vec<String>,
    columns: Vec<Described>,
}

#[derive(Serialize, Deserialize)]
struct Described {
    name: String,
    role: Role,
    #[serde(flatten)]
    place: Place,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    component_names: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "in", rename_all = "snake_case")]
enum Place {
    Arrow,
    MatrixColumn { entry: String, index: usize },
    Matrix { entry: String },
    Sparse { parts: Vec<String>, width: usize, float64: bool },
}

/// Every entry's name begins with `folder`. Label columns are left to the caller.
pub fn write(
    table: &Table,
    folder: &str,
    archive: &mut Archive<impl Write + Seek>,
    monitor: &dyn Monitor,
) -> Result<()> {
    let (mut stored, mut meanings, mut vector_types) = (Vec::new(), Vec::new(), Vec::new());
    let (mut columns, mut bare_entry) = (Vec::new(), String::new());
    for (index, (column, &role)) in table.columns.iter().zip(&table.roles).enumerate() {
        monitor.progress(Stage::Export, index as f32 / table.columns.len() as f32)?;
        let (entry, name) = (format!("{folder}table/matrix_{index}"), column.name.as_str());
        let place = match &column.data {
            Data::Codes(_) => continue,
            Data::Series { stored: own, meaning } => {
                stored.push(own.clone().with_name(name.into()));
                if own.dtype() != meaning.dtype() || !(own.dtype().is_nested() || own.equals_missing(meaning))
                {
                    meanings.push(meaning.clone().with_name(name.into()));
                }
                Place::Arrow
            }
            Data::Component(block, index) => {
                // A bare matrix's columns come together, from its first.
                if *index == 0 {
                    bare_entry = write_block(archive, &entry, block)?;
                }
                Place::MatrixColumn { entry: bare_entry.clone(), index: *index }
            }
            Data::Vectors { block, exported_as } => {
                vector_types.push(Series::new_empty(name.into(), exported_as));
                Place::Matrix { entry: write_block(archive, &entry, block)? }
            }
            Data::OnDisk(vectors) => Place::Sparse {
                parts: sparse::write(&**vectors, &entry, archive, monitor)?,
                width: vectors.width(),
                float64: vectors.is_double()?,
            },
        };
        columns.push(Described {
            name: name.into(),
            role,
            place,
            component_names: column.component_names.to_vec(),
        });
    }
    for (entry, all) in [(STORED, stored), (MEANINGS, meanings), (VECTOR_TYPES, vector_types)] {
        if let Some(height) = all.first().map(|first| first.len()) {
            let mut frame = DataFrame::new(height, all.into_iter().map(Into::into).collect())?;
            // An Arrow file has one dictionary for a column, where polars has one for each piece of it.
            frame.rechunk_mut();
            IpcWriter::new(archive.start_entry(&format!("{folder}{entry}"))?)
                .with_compression(Some(IpcCompression::default()))
                .with_compat_level(CompatLevel::oldest())
                .finish(&mut frame)?;
        }
    }
    let Table { name, rows, reading, notes, .. } = table;
    // The metadata file's columns are in the table now, and its path is nobody else's business.
    let reading = read::Options { metadata: None, ..reading.clone() };
    archive.add_json(
        &format!("{folder}{DESCRIPTION}"),
        &Description { name: name.clone(), rows: *rows, reading, notes: notes.clone(), columns },
    )
}

/// Returns the entry's full name.
fn write_block(archive: &mut Archive<impl Write + Seek>, name: &str, block: &Block) -> Result<String> {
    let shape = [block.rows(), block.width()];
    match block {
        Block::Single(matrix) => archive.add(name, &shape, matrix.values().iter().copied())?,
        Block::Double { values, .. } => archive.add(name, &shape, values.iter().copied())?,
    }
    Ok(format!("{name}.npy"))
}

/// Sparse matrices stay in the file until they are needed.
pub fn read(sources: Vec<PathBuf>, folder: &str, entries: &Entries, monitor: &dyn Monitor) -> Result<Table> {
    let Description { name, rows, reading, notes, columns } =
        entries.json(&format!("{folder}{DESCRIPTION}"))?;
    if rows == 0 || columns.is_empty() {
        return Err(damaged(DESCRIPTION, "has no rows or no columns"));
    }
    capacity::check_table(rows, columns.len(), 1)?;
    let frame = |name: &str, height| -> Result<DataFrame> {
        let entry = &format!("{folder}{name}");
        if !entries.has(entry) {
            return Ok(DataFrame::empty());
        }
        let frame = IpcReader::new(Cursor::new(entries.bytes(entry)?)).finish()?;
        if frame.height() == height { Ok(frame) } else { Err(damaged(entry, "has the wrong number of rows")) }
    };
    let (stored, meanings, vector_types) =
        (frame(STORED, rows)?, frame(MEANINGS, rows)?, frame(VECTOR_TYPES, 0)?);
    let series =
        |frame: &DataFrame, name: &str| frame.column(name).map(|own| own.as_materialized_series().clone());
    let mut bare = std::collections::HashMap::new();
    for described in &columns {
        if let Place::MatrixColumn { entry, index: 0 } = &described.place {
            monitor.progress(Stage::Load, 0.2)?;
            bare.insert(entry, Column::components_of(&read_block(entries, entry, rows)?));
        }
    }
    let restore = |Described { name, place, component_names, .. }: &Described| -> Result<Column> {
        monitor.progress(Stage::Load, 0.6)?;
        let column = match place {
            Place::Arrow => {
                let own = series(&stored, name)?;
                Column::interpreted(own.clone(), series(&meanings, name).unwrap_or(own))?
            }
            Place::MatrixColumn { entry, index } => {
                let column = bare.get(entry).and_then(|columns| columns.get(*index));
                column.cloned().ok_or_else(|| damaged(entry, "has too few columns"))?
            }
            Place::Matrix { entry } => {
                let exported_as = series(&vector_types, name)?.dtype().clone();
                Column::vectors(name, read_block(entries, entry, rows)?, Some(exported_as))
            }
            Place::Sparse { parts, width, float64 } => {
                Column::on_disk(name, sparse::Parts::open(entries, parts, [rows, *width], *float64)?)
            }
        };
        Ok(Column { name: name.clone(), component_names: component_names.as_slice().into(), ..column })
    };
    Ok(Table {
        name,
        sources,
        rows,
        roles: columns.iter().map(|described| described.role).collect(),
        columns: columns.par_iter().map(restore).collect::<Result<_>>()?,
        reading,
        sheets: Vec::new(),
        notes,
    })
}

fn read_block(entries: &Entries, entry: &str, rows: usize) -> Result<Block> {
    let array = entries.locate(entry)?;
    match array.shape[..] {
        [height, width] if height == rows && width > 0 && array.holds::<f64>() => {
            Ok(Block::Double { width, values: Arc::new(entries.values(entry)?) })
        }
        _ => Ok(Block::Single(Arc::new(entries.matrix(entry, rows)?))),
    }
}
