//! Refers to a table's columns and fields in a way that stays valid while label columns come and go.

use super::{Column, ColumnKind, Table};
use crate::util::error::{Error, Result};

/// Identifies a column among those of the file, the user's labels and the computed scores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ColumnId {
    /// A column of the file, by its index there.
    Source(usize),
    /// A label column, by the number that its document gave it.
    Label(usize),
    /// A score of each point, by its index in `PointScore`.
    Score(usize),
}

/// One value a row: a column, or one component of a vector column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub column: ColumnId,
    pub component: Option<usize>,
}

impl ColumnId {
    pub fn is_score(self) -> bool {
        matches!(self, Self::Score(_))
    }
}

impl Field {
    /// The field of a column that is not a vector column.
    pub fn whole(column: ColumnId) -> Self {
        Self { column, component: None }
    }
}

impl Table {
    fn source_column_count(&self) -> usize {
        self.columns.len() - self.extra_ids.len()
    }

    /// The file's own columns, without any label or score columns.
    pub fn source_columns(&self) -> &[Column] {
        &self.columns[..self.source_column_count()]
    }

    /// The id of the column with this index.
    pub fn id_at(&self, index: usize) -> ColumnId {
        match index.checked_sub(self.source_column_count()) {
            Some(extra) => self.extra_ids[extra],
            None => ColumnId::Source(index),
        }
    }

    /// The field of the whole column with this index.
    pub fn field_at(&self, index: usize) -> Field {
        Field::whole(self.id_at(index))
    }

    /// The index of a column, if this table has it.
    pub fn index_of(&self, id: ColumnId) -> Option<usize> {
        let sources = self.source_column_count();
        match id {
            ColumnId::Source(index) => (index < sources).then_some(index),
            ColumnId::Label(_) | ColumnId::Score(_) => {
                Some(sources + self.extra_ids.iter().position(|&extra| extra == id)?)
            }
        }
    }

    /// Panics if this table lacks the column, as indexing `columns` would.
    pub fn column(&self, id: ColumnId) -> &Column {
        &self.columns[self.index_of(id).expect("a field is used only with a table that has its column")]
    }

    /// Whether `field` exists in this table and holds one value a row.
    pub fn has_field(&self, field: Field) -> bool {
        let Some(column) = self.index_of(field.column).map(|index| &self.columns[index]) else {
            return false;
        };
        match field.component {
            Some(component) => column.kind == ColumnKind::Vector && component < column.width(),
            None => !matches!(column.kind, ColumnKind::Vector | ColumnKind::Other),
        }
    }

    /// The field called `name`: a column, or a component of a vector column, such as a gene.
    pub fn find_field(&self, name: &str) -> Result<Field> {
        if let Some(field) = self.fields_matching(name).find(|&field| self.field_name(field) == name) {
            return Ok(field);
        }
        Err(Error::Data(format!(
            "\"{}\" does not hold one value a row",
            self.columns[self.column_index(name)?].name
        )))
    }

    /// The name under which the user sees `field`.
    pub fn field_name(&self, field: Field) -> String {
        let column = self.column(field.column);
        field.component.map_or_else(|| column.name.clone(), |component| column.component_name(component))
    }

    /// The values of `field` as one number a row, NaN where it is missing. May read from disk.
    pub fn numbers(&self, field: Field) -> Result<Vec<f64>> {
        self.column(field.column).numbers(field.component)
    }

    /// Every field whose name contains `search`, ignoring case. Whole columns come before components.
    pub fn fields_matching<'a>(&'a self, search: &str) -> impl Iterator<Item = Field> + 'a {
        let columns = || self.columns.iter().enumerate().map(|(index, column)| (self.id_at(index), column));
        let whole = columns()
            .filter(|(_, column)| !matches!(column.kind, ColumnKind::Vector | ColumnKind::Other))
            .map(|(id, _)| Field::whole(id));
        let components =
            columns().filter(|(_, column)| column.kind == ColumnKind::Vector).flat_map(|(id, column)| {
                (0..column.width()).map(move |component| Field { column: id, component: Some(component) })
            });
        let search = search.to_lowercase();
        whole.chain(components).filter(move |&field| {
            search.is_empty() || self.field_name(field).to_lowercase().contains(&search)
        })
    }
}
