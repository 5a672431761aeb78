//! The text of a field's cells, with each different text held once.

use std::collections::HashMap;

use super::Column;
use crate::util::error::Result;
use crate::util::text::format_number;

/// The cells of some rows of one field.
pub struct DistinctCells {
    /// The different texts, in the order in which they first occur. That of a missing value is empty.
    pub texts: Vec<String>,
    /// The first table row in which each of `texts` occurs.
    pub first_rows: Vec<usize>,
    /// For each of the rows, the index of its text.
    pub codes: Vec<u32>,
}

impl DistinctCells {
    /// A vector column may have a `component`. Genes have their normalised values, as in colours and filters.
    pub fn new(column: &Column, component: Option<usize>, rows: impl Iterator<Item = usize>) -> Result<Self> {
        let is_computed = component.is_some() || column.expression.is_some();
        let numbers = is_computed.then(|| column.shown_numbers(component)).transpose()?;
        let text_of = |row: usize| match &numbers {
            Some(numbers) if numbers[row].is_nan() => String::new(),
            Some(numbers) => format_number(numbers[row]),
            None => column.cell(row),
        };
        let mut code_of_text = HashMap::new();
        let mut cells = Self { texts: Vec::new(), first_rows: Vec::new(), codes: Vec::new() };
        for row in rows {
            let code = code_of_text.entry(text_of(row)).or_insert_with_key(|text| {
                cells.texts.push(text.clone());
                cells.first_rows.push(row);
                cells.texts.len() as u32 - 1
            });
            cells.codes.push(*code);
        }
        Ok(cells)
    }
}
