//! Dropping columns: the window's twin of `--drop`.

use std::sync::Arc;

use super::Session;
use crate::app::OpenRequest;
use crate::app::notices::Notices;
use crate::project::Project;
use crate::util::error::Result;

impl Session {
    /// Starts again on the table without these columns. The undo history goes, since it holds them.
    pub fn drop_columns(&mut self, names: Vec<String>, notices: &mut Notices) -> Result<()> {
        let (table, work) = self.snapshot().dropping_columns(&self.source_table, &names)?;
        let mut settings = self.settings();
        settings.reading.drop.extend(names);
        let opening = OpenRequest::new(self.source.clone(), settings);
        let project = Project { table: Arc::new(table), work: Some(work) };
        let mut session = Self::open(opening, project, &self.engine, &self.wake, None, notices);
        std::mem::swap(&mut session.keeper, &mut self.keeper);
        session.keeper.remove_autosave();
        session.keeper.note_edit();
        *self = session;
        Ok(())
    }
}
