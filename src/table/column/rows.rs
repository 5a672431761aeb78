//! Rearranges columns: into another order of rows, or into one matrix.

use polars::prelude::IdxCa;

use super::{Column, ColumnData, ColumnKind};
use crate::table::block::{NumericBlock, NumericBlockBuilder};
use crate::table::original::{OriginalCells, original_cells};
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;

impl Column {
    /// The `columns` with a row for each entry of `rows`: the old row with that index, or missing values for `None`.
    pub(in crate::table) fn take_rows(
        columns: &[Self],
        rows: &[Option<u32>],
        monitor: &dyn Monitor,
    ) -> Result<Vec<Self>> {
        let indices: IdxCa = rows.iter().copied().collect();
        let take_block = |block: &NumericBlock| {
            let value =
                |row: usize, component| rows[row].map_or(f64::NAN, |old| block.get(old as usize, component));
            block.rearranged(rows.len(), block.width(), value)
        };
        let take = |(column, original): (&Self, Option<polars::prelude::Series>)| {
            let taken = match &column.data {
                ColumnData::Series { stored, parsed } => {
                    Self::with_parsed_values(stored.take(&indices)?, parsed.take(&indices)?)?
                }
                ColumnData::Vectors { block, exported_as } => {
                    Self::vectors("", take_block(block)?, Some(exported_as.clone()))
                }
                ColumnData::OnDisk(vectors) => Self::vectors("", take_block(&vectors.load(monitor)?)?, None),
                ColumnData::BareMatrixColumn(..) | ColumnData::UserLabels(_) => {
                    return Err(Error::Internal(format!("the rows of {} cannot be rearranged", column.name)));
                }
            };
            Ok(Self {
                name: column.name.clone(),
                component_names: column.component_names.clone(),
                folder: column.folder.clone(),
                original: original
                    .map(|cells| cells.take(&indices))
                    .transpose()?
                    .map(OriginalCells::InMemory),
                ..taken
            })
        };
        columns.iter().zip(original_cells(columns, |_| true, |_| false, monitor)?).map(take).collect()
    }

    /// A column that shows, in each row, this column's cell in the row that `rows` names there.
    pub fn at_rows(&self, rows: &[Option<u32>], monitor: &dyn Monitor) -> Result<Self> {
        if self.is_vector_or_matrix() {
            return Self::from_text(
                &self.name,
                rows.iter().map(|row| row.map(|row| self.cell(row as usize))),
            );
        }
        Ok(Self::take_rows(std::slice::from_ref(self), rows, monitor)?.swap_remove(0))
    }

    /// If all `columns` hold numbers, copies them into one block, and makes them the columns of that bare matrix.
    pub(in crate::table) fn merge_into_bare_matrix(columns: &mut [Self], rows: usize) -> Result<()> {
        if columns.is_empty() || columns.iter().any(|column| column.kind != ColumnKind::Number) {
            return Ok(());
        }
        let mut values = NumericBlockBuilder::with_capacity(rows, columns.len(), true)?;
        for column in &*columns {
            values.extend(column.numbers(None)?);
        }
        let merged = Self::from_bare_matrix(&values.into_transposed_block(columns.len()));
        for (column, merged) in columns.iter_mut().zip(merged) {
            *column = Self { original: column.original.take(), ..merged };
        }
        Ok(())
    }
}
