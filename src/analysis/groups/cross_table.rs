//! Counts the rows for each pair of values of two columns. For true and predicted labels, that is a confusion matrix.

use super::{Grouping, NO_GROUP};
use crate::features::RecipeConfig;
use crate::table::{Field, Table};
use crate::util::error::{Error, Result};
use crate::util::text::format_count;

/// The most values of the second column, each of which is a column of the cross-table.
const MAX_COLUMNS: usize = 1000;

pub struct CrossTable {
    /// The groups of the second column.
    pub across: Grouping,
    /// `counts[a][b]` is the number of rows in group a of the first column and in group b of the second column.
    pub counts: Vec<Vec<u32>>,
}

impl CrossTable {
    pub fn new(table: &Table, config: &RecipeConfig, down: &Grouping, across: Field) -> Result<Self> {
        let across = Grouping::new(table, config, across)?;
        if across.groups.len() > MAX_COLUMNS {
            return Err(Error::Data(format!(
                "\"{}\" has {} different values, and a table has room for {} of them side by side",
                table.field_name(across.field),
                format_count(across.groups.len()),
                format_count(MAX_COLUMNS)
            )));
        }
        let mut counts = vec![vec![0; across.groups.len()]; down.groups.len()];
        for (&line, &column) in down.of_row.iter().zip(&across.of_row).filter(|&(&line, _)| line != NO_GROUP)
        {
            counts[line as usize][column as usize] += 1;
        }
        Ok(Self { across, counts })
    }

    /// The share of the rows of some `lines` that have the value of `column`. Rows with no value are left out.
    pub fn rate(&self, lines: std::ops::Range<usize>, column: usize) -> f64 {
        let count_in = |column: usize| {
            self.counts[lines.clone()].iter().map(|line| f64::from(line[column])).sum::<f64>()
        };
        count_in(column) / self.value_columns().map(count_in).sum::<f64>()
    }

    /// The columns of the cross-table, without that of the rows which have no value.
    pub fn value_columns(&self) -> std::ops::Range<usize> {
        0..self.across.groups.iter().filter(|group| group.code.is_some()).count()
    }
}
