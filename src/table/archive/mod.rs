//! A whole `Table` as entries of a ZIP file, and back with nothing guessed again.
//! `docs/project-file.md` describes the entries.

mod entries;
mod sparse;

use std::io::{Cursor, Seek, Write};
use std::sync::Arc;

use polars::prelude::{
    CompatLevel, DataFrame, IpcCompression, IpcReader, IpcWriter, SerReader, SerWriter, Series,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::entries::{Entries, damaged};
use super::block::Block;
use super::column::Data;
use super::on_disk::OnDisk;
use super::original::{Original, original_cells};
use super::write::numpy::Archive;
use super::{Column, Role, Table, read};
use crate::util::capacity;
use crate::util::error::Result;
use crate::util::files::SourceFiles;
use crate::util::progress::{Monitor, Stage};

const DESCRIPTION: &str = "table.json";
const STORED: &str = "table/columns.arrow";
const MEANINGS: &str = "table/parsed.arrow";
const ORIGINALS: &str = "table/original.arrow";
/// Up to this many values of features, a project also keeps how they were spelt, in case their role is changed.
/// Beyond it, the text would make a project several times as large.
const MAX_SPELT_FEATURE_VALUES: usize = 4_000_000;
/// Has no rows. Its columns have the types that vector columns are exported as.
const VECTOR_TYPES: &str = "table/vector_types.arrow";

#[derive(Serialize, Deserialize)]
struct Description {
    name: String,
    rows: usize,
    reading: read::ReadOptions,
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

/// Every entry's name begins with `folder`. Label columns are left to the caller. `is_feature` tells, by index,
/// the columns that every export of the work writes as numbers.
pub fn write(
    table: &Table,
    is_feature: impl Fn(usize) -> bool,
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
                parts: sparse::write(vectors, &entry, archive, monitor)?,
                width: vectors.width(),
                float64: vectors.is_double(),
            },
        };
        columns.push(Described {
            name: name.into(),
            role,
            place,
            component_names: column.component_names.to_vec(),
        });
    }
    let spelt_features =
        table.columns.iter().enumerate().filter(|(index, own)| own.original.is_some() && is_feature(*index));
    let is_large =
        table.rows * spelt_features.map(|(_, own)| own.width()).sum::<usize>() > MAX_SPELT_FEATURE_VALUES;
    let originals = original_cells(&table.columns, |_| true, |index| is_large && is_feature(index), monitor)?;
    let named =
        |(cells, column): (Option<Series>, &Column)| Some(cells?.with_name(column.name.as_str().into()));
    let originals = originals.into_iter().zip(&table.columns).filter_map(named).collect();
    let frames =
        [(STORED, stored), (MEANINGS, meanings), (ORIGINALS, originals), (VECTOR_TYPES, vector_types)];
    for (entry, all) in frames {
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
    let reading = read::ReadOptions { metadata: None, ..reading.clone() };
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
pub fn read(sources: SourceFiles, folder: &str, entries: &Entries, monitor: &dyn Monitor) -> Result<Table> {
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
    let originals = frame(ORIGINALS, rows)?;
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
            Place::Sparse { parts, width, float64 } => Column::on_disk(
                name,
                OnDisk::new(sparse::Parts::open(entries, parts, [rows, *width], *float64)?),
            ),
        };
        // polars lists every column in the error for one that is not there.
        let original = originals.get_column_index(name).map(|index| &originals.columns()[index]);
        Ok(Column {
            name: name.clone(),
            component_names: component_names.as_slice().into(),
            original: original.map(|cells| Original::Cells(cells.as_materialized_series().clone())),
            ..column
        })
    };
    Ok(Table {
        name,
        sources,
        stamp: entries.file.stamp,
        rows,
        roles: columns.iter().map(|described| described.role).collect(),
        columns: columns.par_iter().map(restore).collect::<Result<_>>()?,
        reading,
        sheets: Vec::new(),
        notes,
    })
}

/// Lets the matrices that `table` left in their files fall back on the copies that `write` has put in `entries`.
pub fn note_saved_copies(table: &Table, folder: &str, entries: &Entries) -> Result<()> {
    let description: Description = entries.json(&format!("{folder}{DESCRIPTION}"))?;
    for Described { name, place, .. } in description.columns {
        if let Place::Sparse { parts, width, float64 } = place
            && let Data::OnDisk(vectors) = &table.columns[table.find(&name)?].data
        {
            vectors.set_saved_copy(sparse::Parts::open(entries, &parts, [table.rows, width], float64)?);
        }
    }
    Ok(())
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
