//! file -> `Table` -> `Recipe` -> `Matrix`, and `Table` -> file.

pub mod archive;
mod block;
mod categories;
mod column;
pub mod given;
mod on_disk;
pub mod read;
pub mod recipe;
mod roles;
mod row_map;
mod stored_map;
mod summary;
pub mod write;

use std::path::PathBuf;

pub use self::categories::Categories;
pub use self::column::{Column, Kind, Numbers};
pub use self::roles::Role;
pub use self::row_map::RowMap;
pub use self::stored_map::StoredMap;
use crate::error::{Error, Result};
use crate::text::listed;

/// A file as it was read. It never changes.
#[derive(Clone)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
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

    /// A column, gene or vector component.
    pub fn find_field(&self, name: &str) -> Result<Field> {
        match self.fields_named(name).find(|&field| self.field_name(field) == name) {
            Some(field) => Ok(field),
            None => Err(Error::Data(format!(
                "\"{}\" does not hold one value a row",
                self.columns[self.find(name)?].name
            ))),
        }
    }

    pub fn has_field(&self, field: Field) -> bool {
        self.columns.get(field.column).is_some_and(|column| match field.component {
            Some(component) => column.kind == Kind::Vector && component < column.width(),
            None => !matches!(column.kind, Kind::Vector | Kind::Other),
        })
    }

    /// The same table with more columns after its own, none of them a feature. The values are shared.
    pub fn with_more(&self, columns: impl IntoIterator<Item = Column>) -> Self {
        let mut table = self.clone();
        table.columns.extend(columns);
        table.roles.resize(table.columns.len(), Role::Label);
        table
    }

    /// How many columns its bare matrix has, if it has one.
    fn bare_width(&self) -> Option<usize> {
        Some(self.columns.iter().filter(|column| column.is_bare()).count()).filter(|&width| width > 0)
    }

    /// `wanted`, numbered if a column has that name.
    pub fn free_name(&self, wanted: &str) -> String {
        read::free_name(wanted, &self.columns.iter().map(|column| column.name.clone()).collect())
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

#[doc(hidden)]
impl From<polars::error::PolarsError> for Error {
    fn from(error: polars::error::PolarsError) -> Self {
        Self::Data(error.to_string())
    }
}
