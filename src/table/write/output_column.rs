//! Turns some rows of a column into a polars series for an export, however the column is stored.

use polars::prelude::{
    DataType, Float64Chunked, IdxCa, IntoSeries, ListChunked, NamedFrom, PolarsResult, Series, StringChunked,
};

use super::cells;
use crate::table::Column;
use crate::table::block::NumericBlock;
use crate::table::column::{ColumnData, float_type};
use crate::util::error::{Error, Result};

/// A column with the decisions on how an export writes it.
pub(super) struct OutputColumn<'a> {
    pub column: &'a Column,
    /// The name in the export, which differs from the column's if that clashes or had to be escaped.
    pub name: String,
    /// The values of an on-disk column.
    pub loaded: Option<NumericBlock>,
    /// The cells as the input had them, if they are written instead of the column's values.
    pub original: Option<Series>,
    /// Whether dates are converted to text, because polars cannot write one of them. This is decided for the whole
    /// column, so that all batches have the same type.
    pub as_text: bool,
}

impl<'a> OutputColumn<'a> {
    /// Writes an in-memory column's values under its name.
    pub fn unchanged(column: &'a Column) -> Self {
        Self { column, name: column.name.clone(), loaded: None, original: None, as_text: false }
    }

    /// The values of `rows`. `indices` holds the same rows in the form that polars takes.
    pub fn take(&self, rows: &[u32], indices: &IdxCa) -> Result<Series> {
        if let Some(original) = &self.original {
            return Ok(original.take(indices)?.with_name(self.name.as_str().into()));
        }
        let series = match (&self.column.data, &self.loaded) {
            (ColumnData::Series { stored, .. }, _) if self.as_text => cells::as_text(stored.take(indices)?),
            (ColumnData::Series { stored, .. }, _) => stored.take(indices)?,
            (ColumnData::BareMatrixColumn(block, component), _) => {
                let values: Vec<f64> = rows.iter().map(|&row| block.get(row as usize, *component)).collect();
                Series::new("".into(), values).cast(&float_type(block))?
            }
            (ColumnData::Vectors { block, exported_as }, _) => vector_series(block, rows, exported_as)?,
            (ColumnData::UserLabels(categories), _) => {
                let labels: StringChunked =
                    rows.iter().map(|&row| categories.name_of(row as usize)).collect();
                labels.into_series()
            }
            (ColumnData::OnDisk(_), Some(block)) => {
                vector_series(block, rows, &DataType::List(Box::new(float_type(block))))?
            }
            (ColumnData::OnDisk(_), None) => {
                return Err(Error::Internal(format!("{} was not loaded for export", self.name)));
            }
        };
        Ok(series.with_name(self.name.as_str().into()))
    }
}

/// The `rows` of a block as a series of the list or array type `dtype`. NaN becomes null, and so does a whole row
/// of NaN.
fn vector_series(block: &NumericBlock, rows: &[u32], dtype: &DataType) -> PolarsResult<Series> {
    let vector = |&row: &u32| {
        let values = || block.row(row as usize).map(|value| (!value.is_nan()).then_some(value));
        let has_value = values().any(|value| value.is_some());
        has_value.then(|| values().collect::<Float64Chunked>().into_series())
    };
    let lists = rows.iter().map(vector).collect::<ListChunked>().into_series();
    lists.cast(&DataType::List(Box::new(DataType::Float64)))?.cast(dtype)
}
