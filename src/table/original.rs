//! A column's cells exactly as its file had them, where reading them as numbers loses something: the 0 of `1.10`,
//! the plus of a phone number, or the last digits of a long id.

use std::sync::Arc;

use polars::prelude::Series;

use super::Column;
use super::read::Body;
use crate::util::error::Result;
use crate::util::progress::Monitor;

#[derive(Clone)]
pub(super) enum Original {
    Cells(Series),
    /// The column at this index in a delimited file. A cell takes more room on its own than within the file's text,
    /// and most columns of numbers are never asked for, so that text is split again when one is.
    InText(Arc<Body>, usize),
}

impl Original {
    /// Whether it is only another way to spell numbers that the column holds exactly.
    pub fn is_spelling(&self) -> bool {
        !matches!(self, Self::Cells(cells) if !cells.dtype().is_string())
    }
}

/// The original cells of each column, or `None` where its own values serve. Of a column for which `is_feature` is
/// true the numbers count, and not how they were spelt. `columns` are of one table.
pub(super) fn original_cells(
    columns: &[Column],
    is_wanted: impl Fn(usize) -> bool,
    is_feature: impl Fn(usize) -> bool,
    monitor: &dyn Monitor,
) -> Result<Vec<Option<Series>>> {
    let mut all = vec![None; columns.len()];
    // A table with metadata has two texts.
    let mut texts: Vec<Request<'_>> = Vec::new();
    for (place, column) in columns.iter().enumerate().filter(|(place, _)| is_wanted(*place)) {
        match column.original.as_ref().filter(|original| !(original.is_spelling() && is_feature(place))) {
            None => {}
            Some(Original::Cells(cells)) => all[place] = Some(cells.clone()),
            Some(Original::InText(body, index)) => {
                let known = texts.iter().position(|request| Arc::ptr_eq(request.body, body));
                let request = match known {
                    Some(known) => &mut texts[known],
                    None => texts.push_mut(Request { body, in_text: Vec::new(), in_table: Vec::new() }),
                };
                request.in_text.push(*index);
                request.in_table.push(place);
            }
        }
    }
    for Request { body, in_text, in_table } in texts {
        for (place, cells) in in_table.into_iter().zip(body.text_columns(&in_text, monitor)?) {
            all[place] = Some(cells);
        }
    }
    Ok(all)
}

/// The columns that are wanted from one text, by their index there and in the table.
struct Request<'a> {
    body: &'a Arc<Body>,
    in_text: Vec<usize>,
    in_table: Vec<usize>,
}
