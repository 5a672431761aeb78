//! Adding the rows of other tables to the document, and removing them.

use std::path::PathBuf;
use std::sync::Arc;

use super::ChangeKind;
use crate::session::Session;
use crate::session::derived::Inputs;
use crate::util::error::Result;
use crate::util::text::counted;

impl Session {
    pub(super) fn add_rows(&mut self, path: PathBuf) -> Result<()> {
        let inputs = Inputs::new(&self.document, &self.tables, &self.view, &self.runner, &self.context);
        self.added_rows.load(path, self.origin.reading.drop.clone(), &inputs)
    }

    pub(super) fn remove_added_table(&mut self, index: usize) {
        if index < self.document.added_tables.len() {
            self.record("removing added rows", ChangeKind::Annotations);
            let removed = self.document.added_tables.remove(index);
            Arc::make_mut(&mut self.document.query).picked_added.retain(|(table, _)| *table != removed.table);
        }
    }

    /// Puts a table that has been read, and every table that has been placed on a new map, in the document.
    pub(in crate::session) fn update_added_rows(&mut self) {
        if let Some(added) = self.added_rows.take_loaded(&self.context) {
            self.context.inform(format!(
                "Added {} from {}.",
                counted(added.table.rows, "row"),
                added.table.name
            ));
            self.record("adding rows", ChangeKind::Annotations);
            self.document.added_tables.push(added);
        }
        loop {
            let inputs = Inputs::new(&self.document, &self.tables, &self.view, &self.runner, &self.context);
            let Some((index, placed)) = self.added_rows.update(&inputs) else { return };
            self.document.added_tables[index] = placed;
        }
    }
}
