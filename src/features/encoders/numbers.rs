//! Reads a column of new rows as numbers, whatever kind the reader guessed for it from those rows alone.

use super::{Encoder, EncoderInput};
use crate::features::feature_column::FeatureColumn;
use crate::table::ColumnKind;
use crate::util::error::{Error, Result};

/// Returns one column of numbers, or one for each component of a vector column. Text is parsed, and is an error
/// if none of it is a number.
pub(super) fn read_components(input: EncoderInput<'_>) -> Result<Vec<FeatureColumn>> {
    let column = input.column();
    let is_text = column.holds_text();
    let kind = if is_text || column.kind == ColumnKind::Boolean { ColumnKind::Number } else { column.kind };
    let (_, outputs) = Encoder::fit_transform(input, kind)?;
    let rows = input.table.rows;
    if is_text && outputs[0].extent.missing == rows && column.missing_count() < rows {
        return Err(Error::Data(format!(
            "\"{}\" holds text in {}, and the map took it as numbers",
            column.name, input.table.name
        )));
    }
    Ok(outputs)
}

/// Reads a column that must have one number in each row.
pub(super) fn read_scalars(input: EncoderInput<'_>) -> Result<FeatureColumn> {
    let column = input.column();
    if column.kind == ColumnKind::Vector {
        return Err(Error::Data(format!(
            "\"{}\" holds vectors in {}, and the map was made from single values",
            column.name, input.table.name
        )));
    }
    Ok(read_components(input)?.swap_remove(0))
}
