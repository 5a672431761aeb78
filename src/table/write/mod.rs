//! Exports a map, alone or beside the table's own columns.

pub(super) mod cells;
mod formulas;
mod lists;
pub mod numpy;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::Write;
use std::path::Path;

use polars::prelude::{
    CompatLevel, CsvWriter, DataFrame, DataType, Float32Chunked, Float64Chunked, IdxCa, IntoSeries,
    KeyValueMetadata, ListChunked, NamedFrom, ParquetWriter, Schema, SchemaExt, SerWriter, Series,
    StringChunked,
};
use strum::{Display, IntoStaticStr, VariantArray};

pub use self::formulas::Escaper;
pub use self::formulas::escaped;
pub use self::lists::{for_clipboard, write_list};
use super::block::Block;
use super::column::{Data, float_type};
use super::original::original_cells;
use super::read::{free_name, is_ordinary_spelling};
use super::{Column, ColumnKind, Table, roles};
use crate::linalg::{Matrix, RowMap};
use crate::util::capacity;
use crate::util::choice::Choice;
use crate::util::error::{Error, Result, catch_panic};
use crate::util::files::atomic;
use crate::util::progress::{Monitor, Stage};

const BATCH_CELLS: usize = if cfg!(test) { 200 } else { 1 << 22 };

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum ExportFormat {
    Csv,
    Tsv,
    Parquet,
    Npy,
}

impl ExportFormat {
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

/// Whether an export could give this name to a coordinate.
pub fn is_axis_name(name: &str) -> bool {
    name.strip_prefix("umap_").is_some_and(|axis| axis.parse::<u32>().is_ok())
}

#[derive(Clone, Copy, Default)]
pub struct ExportContents {
    pub keep_vectors: bool,
    /// Whether text that a spreadsheet would run is left as it is.
    pub raw_text: bool,
}

pub struct Export<'a> {
    pub table: &'a Table,
    pub map: &'a Matrix,
    /// The table rows that the map has. The others get empty coordinates.
    pub mapped: &'a RowMap,
    /// The table rows to write, rising. `None` is all.
    pub selection: Option<&'a [u32]>,
    pub contents: ExportContents,
    /// What was measured of the map. They come after its coordinates.
    pub measures: &'a [Column],
    /// The columns that the map was made from, rising. They are written as numbers, and all others as they came.
    pub features: &'a [usize],
}

/// How an export differs from the table.
#[derive(Debug, Default)]
pub struct Exported {
    pub escaped_cells: usize,
    /// Names the vectors that were asked for and are missing, since their file has changed.
    pub loss: Option<String>,
}

impl Export<'_> {
    /// Refuses, before a run, vectors on disk that its export would have no memory for.
    pub fn check_room(table: &Table, contents: ExportContents, path: &Path) -> Result<()> {
        if !contents.keep_vectors || ExportFormat::of(path)? == ExportFormat::Npy {
            return Ok(());
        }
        let bytes = |column: &Column| match &column.data {
            Data::OnDisk(vectors) => vectors.dense_bytes(),
            _ => 0.0,
        };
        capacity::check(table.columns.iter().map(bytes).sum(), || {
            format!("exporting the vectors of {} (--keep-vectors)", table.name)
        })
    }

    pub fn write(&self, path: &Path, monitor: &dyn Monitor) -> Result<Exported> {
        let format = ExportFormat::of(path)?;
        let escaper =
            Escaper::new(!self.contents.raw_text && matches!(format, ExportFormat::Csv | ExportFormat::Tsv));
        let all: Vec<u32> = (0..self.table.rows as u32).collect();
        let rows = self.selection.unwrap_or(&all);
        let mut loss = None;
        atomic::replace(path, &self.table.sources, |out| {
            catch_panic(|| match format {
                ExportFormat::Npy => {
                    let values = rows.iter().flat_map(|&row| {
                        (0..self.map.columns())
                            .map(move |axis| self.coordinate(row, axis).unwrap_or(f32::NAN))
                    });
                    numpy::write_array(out, &[rows.len(), self.map.columns()], values)
                }
                _ => {
                    let columns = self.own_columns(format, &escaper, monitor)?;
                    if self.contents.keep_vectors && columns.len() < self.table.columns.len() {
                        loss = self.table.loss_note();
                    }
                    self.write_table(format, &columns, rows, &escaper, out, monitor)
                }
            })?;
            // The last moment at which cancelling leaves no file.
            monitor.progress(Stage::Export, 1.0)
        })?;
        Ok(Exported { escaped_cells: escaper.report(monitor), loss })
    }

    fn coordinate(&self, table_row: u32, axis: usize) -> Option<f32> {
        self.mapped.matrix_row(table_row as usize).map(|row| self.map.row(row)[axis])
    }

    fn write_table(
        &self,
        format: ExportFormat,
        columns: &[OwnColumn<'_>],
        rows: &[u32],
        escaper: &Escaper,
        out: impl Write,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let width: usize = columns.iter().map(|own| own.column.width()).sum();
        let batch_rows = BATCH_CELLS.div_ceil(width + self.map.columns());
        let frame =
            |rows: &[u32]| self.frame(columns, rows, (format != ExportFormat::Parquet).then_some(escaper));
        let each_batch = |write: &mut dyn FnMut(&DataFrame) -> polars::error::PolarsResult<()>| {
            rows.chunks(batch_rows).enumerate().try_for_each(|(index, batch)| -> Result<()> {
                monitor.progress(Stage::Export, (index * batch_rows) as f32 / rows.len() as f32)?;
                Ok(write(&frame(batch)?)?)
            })
        };
        let schema = frame(&[])?.schema().clone();
        if format == ExportFormat::Parquet {
            let mut writer = ParquetWriter::new(out)
                .with_key_value_metadata(Some(plain_arrow_schema(&schema)))
                .batched(&schema)?;
            each_batch(&mut |frame| writer.write_batch(frame))?;
            writer.finish()?;
        } else {
            let mut writer = CsvWriter::new(out)
                .with_separator(if format == ExportFormat::Tsv { b'\t' } else { b',' })
                .with_time_format(Some("%T%.f".into()))
                .batched(&schema)?;
            each_batch(&mut |frame| writer.write_batch(frame))?;
            writer.finish()?;
        }
        Ok(())
    }

    fn own_columns(
        &self,
        format: ExportFormat,
        escaper: &Escaper,
        monitor: &dyn Monitor,
    ) -> Result<Vec<OwnColumn<'_>>> {
        let mut taken: HashSet<String> =
            self.table.columns.iter().map(|column| column.name.clone()).collect();
        let mut columns = Vec::new();
        let all = &self.table.columns;
        let is_exported = |index: usize| self.contents.keep_vectors || !all[index].is_bulky();
        let is_feature = |index: usize| self.features.binary_search(&index).is_ok();
        let originals = original_cells(all, is_exported, is_feature, monitor)?;
        let earlier_measures = roles::earlier_measures(all);
        for (index, original) in originals.into_iter().enumerate().filter(|(index, _)| is_exported(*index)) {
            let column = &all[index];
            let loaded = match &column.data {
                Data::OnDisk(vectors) => match vectors.load(monitor) {
                    Err(_) if !vectors.is_readable() => continue,
                    loaded => Some(loaded?),
                },
                _ => None,
            };
            let mut name = match escaper.text(&column.name) {
                Cow::Owned(escaped) => free_name(&escaped, &taken),
                Cow::Borrowed(name) => name.into(),
            };
            // Also an axis or a measure that the new map lacks, or it would be read as part of it.
            let is_earlier_measure = earlier_measures.contains(&index) && !name.contains("_previous");
            if is_axis_name(&name)
                || is_earlier_measure
                || self.measures.iter().any(|measure| measure.name == name)
            {
                name = free_name(&format!("{name}_previous"), &taken);
                monitor.warn(format!("The table's own {} was exported as {name}.", column.name));
                taken.insert(name.clone());
            }
            // Parquet has types, so numbers stay numbers there unless their spelling tells more.
            let are_just_numbers = |cells: &Series| {
                column.kind == ColumnKind::Number
                    && cells.str().is_ok_and(|text| text.iter().flatten().all(is_ordinary_spelling))
            };
            let original =
                original.filter(|cells| !(format == ExportFormat::Parquet && are_just_numbers(cells)));
            let as_text = format != ExportFormat::Parquet
                && matches!(&column.data, Data::Series { stored, .. } if cells::leaves_calendar(stored));
            columns.push(OwnColumn { column, name, loaded, original, as_text });
        }
        Ok(columns)
    }

    /// `flat` is for a file of text.
    fn frame(&self, columns: &[OwnColumn<'_>], rows: &[u32], flat: Option<&Escaper>) -> Result<DataFrame> {
        let indices = IdxCa::from_vec("".into(), rows.to_vec());
        let mut all = columns.iter().map(|own| own.take(rows, &indices)).collect::<Result<Vec<_>>>()?;
        // Nothing else would tell which rows of a bare matrix were selected.
        if self.selection.is_some()
            && self.table.columns.iter().all(|column| column.is_bulky() || column.is_label())
            && !all.iter().any(|series| series.name() == "row")
        {
            all.insert(0, Series::new("row".into(), rows));
        }
        for axis in 0..self.map.columns() {
            let coordinates: Float32Chunked = rows.iter().map(|&row| self.coordinate(row, axis)).collect();
            all.push(coordinates.into_series().with_name(format!("umap_{}", axis + 1).into()));
        }
        for column in self.measures {
            all.push(
                OwnColumn { column, name: column.name.clone(), loaded: None, original: None, as_text: false }
                    .take(rows, &indices)?,
            );
        }
        let all = all.into_iter().map(|series| match flat {
            Some(escaper) => escaper.series(cells::flattened(series)),
            None => Ok(series),
        });
        Ok(DataFrame::new(
            rows.len(),
            all.map(|series| Ok(series?.rechunk().into())).collect::<Result<_>>()?,
        )?)
    }
}

/// polars would describe text as Arrow's newer view type, which pandas cannot always load.
fn plain_arrow_schema(schema: &Schema) -> KeyValueMetadata {
    let entry = polars_parquet::write::schema_to_metadata_key(&schema.to_arrow(CompatLevel::oldest()));
    KeyValueMetadata::from_static(vec![(entry.key, entry.value.unwrap_or_default())])
}

struct OwnColumn<'a> {
    column: &'a Column,
    name: String,
    /// The values of a column that was on disk.
    loaded: Option<Block>,
    /// The cells as they came, if those are written in place of the column's values.
    original: Option<Series>,
    /// Decided for the whole column, so that all batches are written alike.
    as_text: bool,
}

impl OwnColumn<'_> {
    fn take(&self, rows: &[u32], indices: &IdxCa) -> Result<Series> {
        if let Some(original) = &self.original {
            return Ok(original.take(indices)?.with_name(self.name.as_str().into()));
        }
        let vectors = |block: &Block, dtype: Option<&DataType>| {
            let vector = |&row: &u32| {
                let values = || block.row(row as usize).map(|value| (!value.is_nan()).then_some(value));
                values()
                    .any(|value| value.is_some())
                    .then(|| values().collect::<Float64Chunked>().into_series())
            };
            let list = DataType::List(Box::new(float_type(block)));
            let lists = rows.iter().map(vector).collect::<ListChunked>().into_series();
            lists.cast(&DataType::List(Box::new(DataType::Float64)))?.cast(dtype.unwrap_or(&list))
        };
        let series = match (&self.column.data, &self.loaded) {
            (Data::Series { stored, .. }, _) if self.as_text => cells::as_text(stored.take(indices)?),
            (Data::Series { stored, .. }, _) => stored.take(indices)?,
            (Data::Component(block, component), _) => Series::new(
                "".into(),
                rows.iter().map(|&row| block.get(row as usize, *component)).collect::<Vec<_>>(),
            )
            .cast(&float_type(block))?,
            (Data::Vectors { block, exported_as }, _) => vectors(block, Some(exported_as))?,
            (Data::Codes(categories), _) => rows
                .iter()
                .map(|&row| categories.name_of(row as usize))
                .collect::<StringChunked>()
                .into_series(),
            (Data::OnDisk(_), Some(block)) => vectors(block, None)?,
            (Data::OnDisk(_), None) => {
                return Err(Error::Internal(format!("{} was not loaded for export", self.name)));
            }
        };
        Ok(series.with_name(self.name.as_str().into()))
    }
}
