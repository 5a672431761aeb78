//! Making and changing label columns.

use std::sync::Arc;

use super::ChangeKind;
use crate::analysis::Filter;
use crate::project::{LabelColumn, MAX_LABELS};
use crate::session::clusters::FoundClusters;
use crate::session::derived::Inputs;
use crate::session::{LabelEdit, Session};
use crate::table::write::is_axis_name;
use crate::util::error::{Error, Result};
use crate::util::text::format_count;

impl Session {
    /// Edits the label column with this index, or a new one.
    pub(super) fn edit_labels(&mut self, index: Option<usize>, edit: LabelEdit) -> Result<()> {
        let index = index.filter(|&index| index < self.document.labels.len());
        let old = match index {
            Some(index) => self.document.labels[index].clone(),
            None => Arc::new(LabelColumn::empty(self.table().unused_column_name("label"), self.table().rows)),
        };
        let (step_name, new) = match &edit {
            LabelEdit::NameSelection(name) => {
                ("labelling", old.with_rows_labelled(self.selection(), name.trim()))
            }
            LabelEdit::Rename { old: label, new } => {
                ("changing a label", old.with_label_renamed(label, new.trim()))
            }
            LabelEdit::Recolour(label, colour) => ("recolouring", old.with_label_recoloured(label, *colour)),
            LabelEdit::RenameColumn(name) => ("renaming a column", self.renamed_column(&old, name.trim())?),
            LabelEdit::RemoveColumn => {
                if let Some(index) = index {
                    self.record("removing a column", ChangeKind::Annotations);
                    self.document.remove_labels(index);
                }
                return Ok(());
            }
        };
        if (LabelColumn { number: old.number, ..new.clone() }) == *old {
            return Ok(());
        }
        if matches!(edit, LabelEdit::Recolour(..)) {
            self.record_gesture(step_name, ChangeKind::Annotations);
        } else {
            self.record(step_name, ChangeKind::Annotations);
        }
        // Rows stay selected, even if a filter on their old label found them.
        let changes_rows = matches!(edit, LabelEdit::NameSelection(_) | LabelEdit::Rename { .. });
        let is_on_labels = |filter: &Filter| self.document.label_index(filter.field).is_some();
        if changes_rows && self.document.query.filters.iter().any(is_on_labels) {
            self.keep_selection_without_filters();
        }
        self.put_labels(index, new);
        Ok(())
    }

    fn renamed_column(&self, old: &LabelColumn, name: &str) -> Result<LabelColumn> {
        let is_taken = is_axis_name(name) || self.tables.scored().column_index(name).is_ok();
        if name != old.name && (name.is_empty() || is_taken) {
            return Err(Error::Data(format!("a column cannot be named \"{name}\": that is taken, or empty")));
        }
        Ok(LabelColumn { name: name.into(), ..old.clone() })
    }

    /// Copies the column that colours the map. The table's own column stays as it is.
    pub(super) fn copy_to_labels(&mut self) -> Result<()> {
        let Some(field) = self.document.view.coloured_by else { return Ok(()) };
        let column = self.tables.scored().column(field.column);
        let categories = column.categories()?;
        if categories.names.len() > MAX_LABELS {
            return Err(Error::Data(format!(
                "\"{}\" has over {} different values",
                column.name,
                format_count(MAX_LABELS)
            )));
        }
        let name = self.table().unused_column_name(&format!("{}_edited", column.name));
        self.record("copying a column", ChangeKind::Annotations);
        self.put_labels(None, LabelColumn::new(name, categories.names, categories.codes));
        Ok(())
    }

    /// Puts clusters that have been found in the document.
    pub(in crate::session) fn update_clusters(&mut self) {
        let inputs = Inputs::new(&self.document, &self.tables, &self.view, &self.runner, &self.context);
        if let Some(FoundClusters { labels, replaces }) =
            self.cluster_search.update(&inputs, &self.derived.neighbor_graph)
        {
            self.record_gesture("clustering", ChangeKind::Annotations);
            self.put_labels(replaces, labels);
        }
    }

    /// Replaces the label column with this index, or adds a new one, and shows it on the map.
    pub(in crate::session) fn put_labels(&mut self, index: Option<usize>, column: LabelColumn) {
        let field = Some(self.document.put_labels(index, column));
        self.refresh_tables();
        // Someone who names groups by a gene's colours wants to keep those colours.
        if self.document.view.coloured_by != field && self.document.view.named_by != field {
            self.colour_by(field);
        }
    }
}
