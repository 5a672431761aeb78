//! A column's cells exactly as its file had them, where reading them as numbers loses something: the 0 of `1.10`,
//! the plus of a phone number, or the last digits of a long id.

use std::sync::Arc;

use polars::prelude::Series;

use super::Column;
use super::read::DelimitedBody;
use crate::util::error::Result;
use crate::util::progress::Monitor;

/// Where a column's original cells can be found.
#[derive(Clone)]
pub(super) enum OriginalCells {
    /// The cells themselves: text, or integers that are too long for a float.
    InMemory(Series),
    /// The column at this index in a delimited file. The file's text is split again when the cells are needed,
    /// because separate cells would take more memory and most numeric columns never need them.
    InFileText(Arc<DelimitedBody>, usize),
}

impl OriginalCells {
    /// Whether the cells are text, which only spells the values that the column holds in another way.
    pub fn is_spelling(&self) -> bool {
        !matches!(self, Self::InMemory(cells) if !cells.dtype().is_string())
    }
}

/// The original cells of each of a table's `columns`.
///
/// A column gets `None` if its index fails `is_wanted`, or if its values reproduce its cells. So does a feature
/// whose cells differ only in spelling, because only the numbers of a feature matter.
pub(super) fn original_cells(
    columns: &[Column],
    is_wanted: impl Fn(usize) -> bool,
    is_feature: impl Fn(usize) -> bool,
    monitor: &dyn Monitor,
) -> Result<Vec<Option<Series>>> {
    let mut originals = vec![None; columns.len()];
    // Each file's text is split once for all its columns. A table with a metadata file has two such texts.
    let mut requests: Vec<TextRequest<'_>> = Vec::new();
    for (index, column) in columns.iter().enumerate().filter(|(index, _)| is_wanted(*index)) {
        let Some(original) = &column.original else { continue };
        if original.is_spelling() && is_feature(index) {
            continue;
        }
        match original {
            OriginalCells::InMemory(cells) => originals[index] = Some(cells.clone()),
            OriginalCells::InFileText(body, file_index) => {
                let request = match requests.iter().position(|request| Arc::ptr_eq(request.body, body)) {
                    Some(existing) => &mut requests[existing],
                    None => requests.push_mut(TextRequest {
                        body,
                        file_indices: Vec::new(),
                        table_indices: Vec::new(),
                    }),
                };
                request.file_indices.push(*file_index);
                request.table_indices.push(index);
            }
        }
    }
    for TextRequest { body, file_indices, table_indices } in requests {
        for (index, cells) in table_indices.into_iter().zip(body.text_columns(&file_indices, monitor)?) {
            originals[index] = Some(cells);
        }
    }
    Ok(originals)
}

/// The columns to split out of one delimited file, by their index in the file and in the table.
struct TextRequest<'a> {
    body: &'a Arc<DelimitedBody>,
    file_indices: Vec<usize>,
    table_indices: Vec<usize>,
}
