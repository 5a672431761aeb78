//! Making and changing label columns.

use std::sync::Arc;

use super::Session;
use super::undoing::ChangeKind;
use crate::figure::palette::Rgb;
use crate::project::{LabelColumn, MAX_LABELS};
use crate::table::write::is_axis_name;
use crate::util::error::{Error, Result};
use crate::util::text::grouped;

#[derive(Clone, Debug)]
pub enum LabelEdit {
    /// An empty name takes the selection's labels away.
    NameSelection(String),
    /// To another value's name, it merges the two. To nothing, it removes the value.
    Rename {
        old: String,
        new: String,
    },
    Recolour(String, Rgb),
    RenameColumn(String),
    RemoveColumn,
}

impl Session {
    /// `None` is a new column.
    pub fn edit_labels(&mut self, place: Option<usize>, edit: LabelEdit) -> Result<()> {
        let old = match place.and_then(|place| self.document.labels.get(place)) {
            Some(old) => old.clone(),
            None => Arc::new(LabelColumn::empty(self.table.free_name("label"), self.table.rows)),
        };
        let (name, new) = match &edit {
            LabelEdit::NameSelection(name) => ("labelling", old.naming(&self.selection, name.trim())),
            LabelEdit::Rename { old: value, new } => ("changing a label", old.renaming(value, new.trim())),
            LabelEdit::Recolour(value, colour) => ("recolouring", old.recolouring(value, *colour)),
            LabelEdit::RenameColumn(name) => {
                let name = name.trim().to_owned();
                if name != old.name
                    && (name.is_empty() || is_axis_name(&name) || self.measured.find(&name).is_ok())
                {
                    return Err(Error::Data(format!(
                        "a column cannot be named \"{name}\": that is taken, or empty"
                    )));
                }
                ("renaming a column", LabelColumn { name, ..LabelColumn::clone(&old) })
            }
            LabelEdit::RemoveColumn => {
                let Some(place) = place else { return Ok(()) };
                self.record("removing a column", ChangeKind::Names);
                self.document.remove_labels(place);
                self.relabel_table();
                return Ok(());
            }
        };
        match edit {
            _ if new == *old => return Ok(()),
            LabelEdit::Recolour(..) => self.record_gesture(name, ChangeKind::Names),
            _ => self.record(name, ChangeKind::Names),
        }
        // Rows stay selected, even if a filter on their old label found them.
        if matches!(edit, LabelEdit::NameSelection(_) | LabelEdit::Rename { .. })
            && self
                .document
                .query
                .filters
                .iter()
                .any(|filter| self.document.label_place(filter.field).is_some())
        {
            self.pick(self.selection.clone());
        }
        self.put_labels(place, new);
        Ok(())
    }

    /// The file's own column stays as it is.
    pub fn copy_to_labels(&mut self) -> Result<()> {
        let Some(field) = self.document.view.coloured_by else { return Ok(()) };
        let column = &self.measured.columns[field.column];
        let categories = column.categories()?;
        if categories.names.len() > MAX_LABELS {
            return Err(Error::Data(format!(
                "\"{}\" has over {} different values",
                column.name,
                grouped(MAX_LABELS)
            )));
        }
        let copy = LabelColumn::new(
            self.table.free_name(&format!("{}_edited", column.name)),
            categories.names,
            categories.codes,
        );
        self.record("copying a column", ChangeKind::Names);
        self.put_labels(None, copy);
        Ok(())
    }

    /// And shows them.
    pub(super) fn put_labels(&mut self, place: Option<usize>, column: LabelColumn) {
        let place = place.unwrap_or(usize::MAX).min(self.document.labels.len());
        match self.document.labels.get_mut(place) {
            Some(old) => *old = Arc::new(column),
            None => self.document.add_labels(column),
        }
        self.relabel_table();
        let field = Some(self.document.label_field(place));
        // Someone who names groups by a gene's colours wants to keep those.
        if self.document.view.coloured_by != field && self.document.view.named_by != field {
            self.colour_by(field);
        }
    }

    pub(super) fn relabel_table(&mut self) {
        self.table = Arc::new(self.document.labelled(&self.source_table));
        self.join_measures();
    }
}
