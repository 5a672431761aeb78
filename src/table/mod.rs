//! file -> `Table` -> `Recipe` -> `Matrix`, and `Table` -> file.

mod block;
mod categories;
mod column;
pub mod read;
pub mod recipe;
mod roles;
mod stored_map;
mod summary;
pub mod write;

use std::path::PathBuf;

pub use self::categories::Categories;
pub use self::column::{Column, Kind, Numbers};
pub use self::roles::Role;
pub use self::stored_map::StoredMap;
use crate::error::{Error, Result};
use crate::text::listed;

/// A file as it was read. It never changes.
pub struct Table {
    pub name: String,
    /// The files that it came from, which an export must not replace.
    pub sources: Vec<PathBuf>,
    pub rows: usize,
    pub columns: Vec<Column>,
    /// The role that each column seems to have.
    pub roles: Vec<Role>,
    /// The options that read this file, guessed or given. Those that do not apply are `None`.
    pub reading: read::Options,
    /// A workbook's sheets, or an archive's arrays.
    pub sheets: Vec<String>,
    /// Every guess and every changed value, as sentences.
    pub notes: Vec<String>,
}

/// One value a row: a column, or one component of a vector column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub column: usize,
    pub component: Option<usize>,
}

impl Field {
    pub fn whole(column: usize) -> Self {
        Self { column, component: None }
    }
}

impl Table {
    pub fn find(&self, name: &str) -> Result<usize> {
        self.columns.iter().position(|column| column.name == name).ok_or_else(|| {
            let names = listed(self.columns.iter().map(|column| format!("\"{}\"", column.name)));
            Error::Data(format!("{} has no column named \"{name}\"; it has {names}", self.name))
        })
    }

    pub fn field_name(&self, field: Field) -> String {
        let column = &self.columns[field.column];
        field.component.map_or_else(|| column.name.clone(), |component| column.component_name(component))
    }

    /// One number a row, NaN where it is missing. May read from disk.
    pub fn numbers(&self, field: Field) -> Result<Vec<f64>> {
        self.columns[field.column].numbers(field.component)
    }

    /// Every field whose name contains `search`, in any case. Whole columns come first.
    pub fn fields_named<'a>(&'a self, search: &str) -> impl Iterator<Item = Field> + 'a {
        let columns = || self.columns.iter().enumerate();
        let whole = columns()
            .filter(|(_, column)| !matches!(column.kind, Kind::Vector | Kind::Other))
            .map(|(index, _)| Field::whole(index));
        let parts =
            columns().filter(|(_, column)| column.kind == Kind::Vector).flat_map(|(index, column)| {
                (0..column.width()).map(move |component| Field { column: index, component: Some(component) })
            });
        let search = search.to_lowercase();
        whole.chain(parts).filter(move |&field| {
            search.is_empty() || self.field_name(field).to_lowercase().contains(&search)
        })
    }

    /// The column that the map is coloured by at first.
    pub fn evident_label(&self) -> Option<usize> {
        roles::evident_label(&self.columns, &self.roles)
    }
}

/// Which table row each row of a matrix or map stands for, in rising order.
#[derive(Clone, Debug, PartialEq)]
pub enum RowMap {
    All,
    Only(std::sync::Arc<[u32]>),
}

impl RowMap {
    /// The rows for which `keep` is true.
    pub fn keeping(keep: &[bool]) -> Self {
        if keep.iter().all(|&keep| keep) {
            Self::All
        } else {
            Self::Only((0..).zip(keep).filter(|row| *row.1).map(|row| row.0).collect())
        }
    }

    /// Whether the two are one and the same, which is quicker to tell than whether they are equal.
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Only(own), Self::Only(theirs)) => std::sync::Arc::ptr_eq(own, theirs),
            _ => matches!((self, other), (Self::All, Self::All)),
        }
    }

    pub fn table_row(&self, matrix_row: usize) -> usize {
        match self {
            Self::All => matrix_row,
            Self::Only(rows) => rows[matrix_row] as usize,
        }
    }

    pub fn matrix_row(&self, table_row: usize) -> Option<usize> {
        match self {
            Self::All => Some(table_row),
            Self::Only(rows) => rows.binary_search(&(table_row as u32)).ok(),
        }
    }

    /// From one value a table row, those of the matrix's rows.
    pub fn pick<T: Copy>(&self, values: Vec<T>) -> Vec<T> {
        match self {
            Self::All => values,
            Self::Only(rows) => rows.iter().map(|&row| values[row as usize]).collect(),
        }
    }
}

impl From<polars::error::PolarsError> for Error {
    fn from(error: polars::error::PolarsError) -> Self {
        Self::Data(error.to_string())
    }
}
