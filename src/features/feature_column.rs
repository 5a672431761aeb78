//! One column of numbers on its way from a table to the feature matrix, before scaling.

use std::ops::Range;
use std::sync::Arc;

use polars::prelude::{NamedFrom, Series};

use super::MissingPolicy;
use crate::linalg::RowMap;
use crate::table::Categories;
use crate::table::block::NumericBlock;
use crate::table::column::series_numbers;
use crate::table::interpret::missing_codes::is_code;
use crate::table::summary::Extent;
use crate::util::error::Result;
use crate::util::random;

/// How many rows `FeatureColumn::sample` reads at most.
const SAMPLE_ROWS: usize = 255;

/// An encoder's output: one number for each table row. It shares the table's values and reads them on demand, so
/// it is cheap to make and to clone.
#[derive(Clone)]
pub struct FeatureColumn {
    /// The index of the table column that the numbers come from.
    pub table_column: usize,
    pub values: FeatureValues,
    /// The range of the numbers and the count of missing ones, over the whole table.
    pub extent: Extent,
    /// Whether the numbers are 1 for a mark and 0 for a blank, so that only a 1 shows that a row was filled in.
    pub is_tick_box: bool,
    /// Whether the numbers come from an embedded text or picture, whose components are missing together.
    pub is_embedded: bool,
}

/// Where a `FeatureColumn` reads its numbers.
#[derive(Clone)]
pub enum FeatureValues {
    Series(Series),
    /// The column with this index in a matrix.
    Component(NumericBlock, usize),
    /// 1 where a row has the category `code`, and otherwise 0. A row with no category is a missing value, unless
    /// `policy` is to impute.
    OneHot {
        categories: Arc<Categories>,
        code: u32,
        policy: MissingPolicy,
    },
}

impl FeatureColumn {
    pub fn new(table_column: usize, values: FeatureValues, extent: Extent) -> Self {
        Self { table_column, values, extent, is_tick_box: false, is_embedded: false }
    }

    /// Copies numbers that had to be computed from a table column.
    pub fn from_numbers(table_column: usize, numbers: &[f64]) -> Self {
        let values = FeatureValues::Series(Series::new("".into(), numbers));
        Self::new(table_column, values, Extent::of(numbers))
    }

    /// A copy in which each of `codes` is a missing value.
    pub fn without_codes(self, codes: &[f64], table_rows: usize) -> Result<Self> {
        if codes.is_empty() {
            return Ok(self);
        }
        let decode = |value| if codes.iter().any(|&code| is_code(value, code)) { f64::NAN } else { value };
        Ok(Self::from_numbers(
            self.table_column,
            &self.read(0..table_rows)?.into_iter().map(decode).collect::<Vec<_>>(),
        ))
    }

    /// Reads a range of table rows, with NaN where a value is missing.
    pub fn read(&self, rows: Range<usize>) -> Result<Vec<f64>> {
        match &self.values {
            FeatureValues::Series(series) => series_numbers(series, rows),
            FeatureValues::Component(block, component) => {
                Ok(rows.map(|row| block.get(row, *component)).collect())
            }
            FeatureValues::OneHot { categories, code, policy } => {
                let indicator = |&row_code: &u32| {
                    if row_code == Categories::MISSING && *policy != MissingPolicy::Impute {
                        f64::NAN
                    } else {
                        f64::from(row_code == *code)
                    }
                };
                Ok(categories.codes[rows].iter().map(indicator).collect())
            }
        }
    }

    /// Reads the table rows that `row_map` gives for a range of matrix rows, with NaN where a value is missing.
    pub fn read_mapped(&self, row_map: &RowMap, matrix_rows: Range<usize>) -> Result<Vec<f64>> {
        let RowMap::Only(rows) = row_map else { return self.read(matrix_rows) };
        let rows = &rows[matrix_rows];
        if let FeatureValues::Component(block, component) = &self.values {
            return Ok(rows.iter().map(|&row| block.get(row as usize, *component)).collect());
        }
        let (Some(&first), Some(&last)) = (rows.first(), rows.last()) else { return Ok(Vec::new()) };
        let span = self.read(first as usize..last as usize + 1)?;
        Ok(rows.iter().map(|&row| span[(row - first) as usize]).collect())
    }

    /// Reads a small sample of `rows`, the same one every time.
    pub fn sample(&self, rows: &RowMap, table_rows: usize) -> Result<Vec<f64>> {
        let indices = random::sample(rows.count(table_rows), SAMPLE_ROWS);
        let sample: Vec<u32> =
            indices.into_iter().map(|index| rows.table_row(index as usize) as u32).collect();
        match &self.values {
            FeatureValues::Series(series) => series_numbers(&series.take_slice(&sample)?, 0..sample.len()),
            _ => self.read_mapped(&RowMap::Only(sample.as_slice().into()), 0..sample.len()),
        }
    }

    /// The number of missing values that a user would count: one for each empty text, not one for each of its components.
    pub fn missing_cells(&self) -> usize {
        match self.values {
            FeatureValues::Component(_, 1..) if self.is_embedded => 0,
            _ => self.extent.missing,
        }
    }

    /// Whether the values are f32 already, so that casting them loses nothing.
    pub fn is_f32(&self) -> bool {
        matches!(self.values, FeatureValues::Component(NumericBlock::F32(_), _))
    }
}
