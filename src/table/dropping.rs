//! Removes columns so that none of their values can reach an output.

use super::Column;
use super::block::NumericBlock;
use super::column::ColumnData;
use crate::util::error::{Error, Result};

/// Removes the columns called `names`, and the notes about them, which may quote cells. Unknown names are ignored.
pub(super) fn remove_columns(
    columns: &mut Vec<Column>,
    notes: &mut Vec<String>,
    names: &[String],
) -> Result<()> {
    let is_dropped = |column: &Column| names.contains(&column.name);
    if columns.iter().all(is_dropped) {
        return Err(Error::Data("no column would be left".into()));
    }
    if columns.iter().any(is_dropped) {
        notes.retain(|note| !subject_of(note, columns).is_some_and(is_dropped));
    }
    let cuts_matrix = columns.iter().any(|column| column.is_in_bare_matrix() && is_dropped(column));
    columns.retain(|column| !is_dropped(column));
    if cuts_matrix { rebuild_bare_matrix(columns) } else { Ok(()) }
}

/// The column that `note` is about: the one whose name the note begins with. If both "age" and "age group" match,
/// the longer name wins.
pub(super) fn subject_of<'a>(note: &str, columns: &'a [Column]) -> Option<&'a Column> {
    let note = note.strip_prefix("Metadata: ").unwrap_or(note);
    let is_subject =
        |column: &&Column| note.strip_prefix(&column.name).is_some_and(|rest| rest.starts_with([' ', ':']));
    columns.iter().filter(is_subject).max_by_key(|column| column.name.len())
}

/// Copies the remaining columns of a bare matrix into a new block. The old block still holds the dropped values,
/// and a project file would store it whole.
fn rebuild_bare_matrix(columns: &mut [Column]) -> Result<()> {
    let mut kept = Vec::new();
    for column in columns {
        if let ColumnData::BareMatrixColumn(block, component) = &mut column.data {
            kept.push((block, component));
        }
    }
    let Some(old) = kept.first().map(|(block, _)| NumericBlock::clone(block)) else { return Ok(()) };
    let new = old.rearranged(old.rows(), kept.len(), |row, index| old.get(row, *kept[index].1))?;
    for (index, (block, component)) in kept.into_iter().enumerate() {
        (*block, *component) = (new.clone(), index);
    }
    Ok(())
}
