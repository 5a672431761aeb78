//! Hands a map, a selection and columns to the Python package, as the bytes of an .npz archive that
//! `python/umapscope/_arrays.py` reads. Every array has an entry for each row of the file, even for a row of empty cells,
//! so that it lines up with the caller's own data.

use std::io::Cursor;
use std::sync::Arc;

use serde::Serialize;

use crate::analysis::Selection;
use crate::analysis::distribution::Distribution;
use crate::project::{Document, Map};
use crate::table::column::FIRST_INEXACT_INTEGER;
use crate::table::write::numpy::ArchiveWriter;
use crate::table::{ColumnId, DistinctCells, Role, Table};
use crate::util::error::{Error, Result};

/// The parts to hand over.
#[derive(Default)]
pub struct Arrays<'a> {
    pub map: Option<&'a Map>,
    pub selection: Option<&'a Selection>,
    /// The indices of columns of the table.
    pub columns: Vec<usize>,
}

/// Describes the array `column_N` of the archive.
#[derive(Serialize)]
struct ColumnEntry<'a> {
    name: &'a str,
    is_label: bool,
    is_integer: bool,
    /// If present, the array holds indices into these, and -1 for an empty row.
    texts: Option<Vec<String>>,
}

impl<'a> Arrays<'a> {
    /// `map` with every column of `table`, but for vectors and matrices.
    pub fn of_all_columns(table: &Table, map: Option<&'a Map>) -> Self {
        let columns = (0..table.columns.len()).filter(|&index| !table.columns[index].is_vector_or_matrix());
        Self { map, selection: None, columns: columns.collect() }
    }

    /// The label columns of `table`.
    pub fn of_labels(table: &Table) -> Self {
        let columns =
            (0..table.columns.len()).filter(|&index| matches!(table.id_at(index), ColumnId::Label(_)));
        Self { columns: columns.collect(), ..Self::default() }
    }

    pub fn to_bytes(&self, table: &Table) -> Result<Vec<u8>> {
        let rows = Vec::from_iter(table.file_rows().map(|row| row.map(|row| row as usize)));
        let mut bytes = Cursor::new(Vec::new());
        let mut archive = ArchiveWriter::new(&mut bytes);
        if let Some(map) = self.map {
            let dimensions = map.positions.columns();
            let position = |row: &Option<usize>| {
                let point = row.and_then(|row| map.rows.matrix_row(row));
                (0..dimensions)
                    .map(move |axis| point.map_or(f32::NAN, |point| map.positions.row(point)[axis]))
            };
            archive.add_array("coordinates", &[rows.len(), dimensions], rows.iter().flat_map(position))?;
        }
        if let Some(selection) = self.selection {
            let is_selected = |row: &Option<usize>| u8::from(row.is_some_and(|row| selection.contains(row)));
            archive.add_array("selection", &[rows.len()], rows.iter().map(is_selected))?;
        }
        let mut entries = Vec::new();
        for &index in &self.columns {
            let column = &table.columns[index];
            let name = format!("column_{}", entries.len());
            let is_code = table.roles[index] != Role::Feature && column.has_spelt_numbers();
            let numbers = (column.holds_numbers() && !is_code).then(|| column.numbers(None)).transpose()?;
            // Integers that an `f64` may have rounded are handed over as text.
            let is_inexact = |number: &f64| column.is_integer() && number.abs() >= FIRST_INEXACT_INTEGER;
            let texts = if let Some(numbers) = numbers.filter(|numbers| !numbers.iter().any(is_inexact)) {
                archive.add_array(
                    &name,
                    &[rows.len()],
                    rows.iter().map(|row| row.map_or(f64::NAN, |row| numbers[row])),
                )?;
                None
            } else {
                let cells = DistinctCells::new(column, None, 0..table.rows)?;
                archive.add_array(
                    &name,
                    &[rows.len()],
                    rows.iter().map(|row| row.map_or(-1, |row| cells.codes[row].cast_signed())),
                )?;
                Some(cells.texts)
            };
            let is_label = matches!(table.id_at(index), ColumnId::Label(_));
            entries.push(ColumnEntry {
                name: &column.name,
                is_label,
                is_integer: column.is_integer(),
                texts,
            });
        }
        archive.add_json("columns.json", &entries)?;
        archive.finish()?;
        Ok(bytes.into_inner())
    }
}

/// The rows that a stored document has selected. `table` has its label columns.
pub fn stored_selection(document: &Document, table: &Table) -> Result<Selection> {
    let query = &document.query;
    if !query.has_search_or_condition() {
        return Ok(query.picked.as_deref().cloned().unwrap_or_else(|| Selection::empty(table.rows)));
    }
    if !query.filters.iter().flat_map(|filter| filter.fields()).all(|field| table.has_field(field)) {
        return Err(Error::Data("it is filtered by a score, which only the window computes".into()));
    }
    let recipe = &document.config().recipe;
    let distributions =
        query.filters.iter().map(|filter| Distribution::new(table, recipe, filter.field).map(Arc::new));
    query.evaluate(table, recipe, &distributions.collect::<Result<Vec<_>>>()?)
}
