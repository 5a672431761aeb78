//! A column that the user has chosen by name or from a menu. In files, a column of clusters is two: `cluster` has their
//! numbers, and `cluster_name` their names. Either name finds it.

use crate::project::Document;
use crate::table::{ColumnId, Field, Table};
use crate::util::error::Result;

/// What is added to the name of a numbered label column, for the exported column of its labels.
pub(super) const NAME_SUFFIX: &str = "_name";

#[derive(Clone, PartialEq)]
pub struct ChosenColumn {
    pub field: Field,
    pub name: String,
    /// Whether its values are written as numbers, with their names in a second column.
    pub is_numbered: bool,
}

impl ChosenColumn {
    /// `table` has the document's label columns.
    pub fn of_field(document: &Document, table: &Table, field: Field) -> Self {
        let is_numbered = document.label_index(field).is_some_and(|index| document.labels[index].is_numbered);
        Self { field, name: table.field_name(field), is_numbered }
    }

    /// The `name` under which an added table may have its own values of `field`. Only the columns of the map's file
    /// are looked for there: an added table's column "cluster" has nothing to do with the clusters found here.
    pub(super) fn own_name(field: Field, name: &str) -> Option<&str> {
        matches!(field.column, ColumnId::Source(_)).then_some(name)
    }

    /// `table` has the document's label columns. The error lists the names that exist.
    pub fn find(document: &Document, table: &Table, name: &str) -> Result<Self> {
        let found = |name: &str| table.find_field(name).map(|field| Self::of_field(document, table, field));
        found(name).or_else(|error| {
            let numbered = name
                .strip_suffix(NAME_SUFFIX)
                .and_then(|name| found(name).ok())
                .filter(|column| column.is_numbered);
            numbered.map(|column| Self { name: name.into(), is_numbered: false, ..column }).ok_or(error)
        })
    }
}
