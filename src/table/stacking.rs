//! Puts some rows of another table below some of a table's own, so that the two sets can be compared.

use std::collections::HashMap;

use polars::prelude::{DataType, Float64Chunked, IntoSeries, NewChunkedArray};

use super::column::ColumnData;
use super::interpret::two_values::canonical_spelling;
use super::{Column, ColumnKind, Table};
use crate::util::error::Result;

impl Table {
    /// A table with this one's columns, which holds its `own_rows` and then the `other_rows` of `other`. Columns are
    /// matched by name. One that `other` lacks, or that holds vectors, has no values.
    pub fn stacked(&self, own_rows: &[u32], other: &Self, other_rows: &[u32]) -> Result<Self> {
        let rows = own_rows.len() + other_rows.len();
        let by_name: HashMap<&str, &Column> =
            other.columns.iter().map(|column| (column.name.as_str(), column)).collect();
        let has_cells = |column: &Column| !matches!(column.kind, ColumnKind::Vector | ColumnKind::Other);
        let stack = |own: &Column| match by_name
            .get(own.name.as_str())
            .filter(|other| has_cells(own) && has_cells(other))
        {
            Some(other) => stacked_column([(own, own_rows), (other, other_rows)]),
            None => Ok(Column::all_missing(&own.name, rows)),
        };
        let columns = self.columns.iter().map(stack).collect::<Result<_>>()?;
        Ok(Self { rows, columns, empty_rows: Vec::new(), ..self.clone() })
    }
}

/// The rows of two columns, as values of the first one's type.
fn stacked_column(parts: [(&Column, &[u32]); 2]) -> Result<Column> {
    let [(own, _), _] = parts;
    if own.holds_text() || own.kind == ColumnKind::Boolean {
        // The second table may spell a value in another way, as "yes" or 1 for "Yes".
        let own_names = own.merged_categories()?.names;
        let spellings: HashMap<String, &String> = own_names
            .iter()
            .filter(|_| own.two_values.is_some())
            .map(|name| (canonical_spelling(name), name))
            .collect();
        let mut cells = Vec::new();
        for (column, rows) in parts {
            let categories = column.categories()?;
            let respelt =
                |name: &str| spellings.get(&canonical_spelling(name)).map_or(name, |own| own).to_owned();
            cells.extend(rows.iter().map(|&row| categories.name_of(row as usize).map(respelt)));
        }
        return Column::from_text(&own.name, cells.into_iter());
    }
    let mut numbers = Vec::new();
    for (column, rows) in parts {
        let unit = match (own.ticks_per_day(), column.ticks_per_day()) {
            (Some(own_ticks), Some(ticks)) => own_ticks / ticks,
            (None, None) => 1.0,
            // Dates cannot be compared with plain numbers.
            _ => f64::NAN,
        };
        let values = column.numbers(None)?;
        numbers.extend(
            rows.iter().map(|&row| Some(unit * values[row as usize]).filter(|number| !number.is_nan())),
        );
    }
    let series = Float64Chunked::from_slice_options(own.name.as_str().into(), &numbers).into_series();
    Column::new(match &own.data {
        ColumnData::Series { parsed, .. } if own.is_integer() || own.kind == ColumnKind::Date => {
            let is_whole = numbers.iter().flatten().all(|number| number.fract() == 0.0);
            match parsed.dtype() {
                dtype if dtype.is_temporal() => series.cast(&dtype.to_physical())?.cast(dtype)?,
                _ if is_whole => series.cast(&DataType::Int64)?,
                _ => series,
            }
        }
        _ => series,
    })
}
