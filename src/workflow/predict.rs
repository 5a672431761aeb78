//! Predicts a label for rows that were placed on a map, by a vote of their nearest rows in the map's own table.

use super::ChosenColumn;
use super::chosen_column::NAME_SUFFIX;
use crate::analysis::groups::categories_of;
use crate::features::RecipeConfig;
use crate::project::PlacedRows;
use crate::table::{Categories, Column, Table};
use crate::util::error::Result;
use crate::util::progress::Monitor;

/// The labels of the map's own rows, ready to vote.
pub struct Predictor {
    column: ChosenColumn,
    values: Column,
    labels: Categories,
}

impl Predictor {
    /// Fails unless `column` holds categories. `table` is the map's own, with its label columns.
    pub fn new(table: &Table, config: &RecipeConfig, column: ChosenColumn) -> Result<Self> {
        let labels = categories_of(table, config, column.field)?;
        Ok(Self { values: table.column(column.field.column).clone(), column, labels })
    }

    /// `predicted_COLUMN` and `predicted_COLUMN_confidence`, for an added table of `table_rows` rows. For clusters,
    /// the first has their numbers, and `predicted_COLUMN_name` their names.
    pub fn columns(
        &self,
        table_rows: usize,
        placed: &PlacedRows,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Column>> {
        let predicted = placed.predict(table_rows, |row| self.labels.codes[row]);
        let name = format!("predicted_{}", self.column.name);
        let labels = predicted.codes.iter().map(|&code| self.labels.names.get(code as usize));
        let mut columns = if self.column.is_numbered {
            let numbers = predicted.codes.iter().map(|code| code.checked_add(1));
            vec![
                Column::from_integers(&name, numbers)?,
                Column::from_text(&format!("{name}{NAME_SUFFIX}"), labels)?,
            ]
        } else if self.values.holds_text() {
            vec![Column::from_text(&name, labels)?]
        } else {
            // Numbers and booleans keep their type, so each is copied from a row that has it.
            let mut row_of_code = vec![None; self.labels.names.len()];
            for (row, &code) in
                (0..).zip(&self.labels.codes).filter(|&(_, &code)| code != Categories::MISSING)
            {
                row_of_code[code as usize].get_or_insert(row);
            }
            let rows: Vec<_> = predicted.codes.iter().map(|&code| *row_of_code.get(code as usize)?).collect();
            vec![self.values.at_rows(&rows, monitor)?.renamed(&name)]
        };
        columns.push(Column::from_numbers(&format!("{name}_confidence"), predicted.confidence.into_iter())?);
        Ok(columns)
    }
}
