//! file -> `Table` -> `Recipe` -> `Matrix`, and `Table` -> file.

pub mod archive;
pub mod block;
mod categories;
pub mod column;
mod dropping;
pub mod external_inputs;
mod identity;
mod on_disk;
mod original;
pub mod read;
pub mod roles;
mod stored_map;
pub mod summary;
mod watched_file;
pub mod write;

pub use self::categories::Categories;
pub use self::column::{Column, ColumnKind, Numbers};
pub use self::identity::{RowIdentity, RowMoves};
pub use self::roles::Role;
pub use self::stored_map::StoredMap;
pub use self::watched_file::FileStamp;
use crate::util::error::{Error, Result};
use crate::util::files::SourceFiles;
use crate::util::text::listed;

/// A file as it was read. It never changes.
#[derive(Clone)]
pub struct Table {
    pub name: String,
    pub sources: SourceFiles,
    /// The state of its main file when that was read.
    pub stamp: FileStamp,
    pub rows: usize,
    pub columns: Vec<Column>,
    /// The role that each column seems to have.
    pub roles: Vec<Role>,
    /// The options that read this file, guessed or given. Those that do not apply are `None`.
    pub reading: read::ReadOptions,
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
        find_column(&self.columns, name, &self.name)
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
            Some(component) => column.kind == ColumnKind::Vector && component < column.width(),
            None => !matches!(column.kind, ColumnKind::Vector | ColumnKind::Other),
        })
    }

    /// The same table with more columns after its own, none of them a feature. The values are shared.
    pub fn with_more(&self, columns: impl IntoIterator<Item = Column>) -> Self {
        let mut table = self.clone();
        table.columns.extend(columns);
        table.roles.resize(table.columns.len(), Role::Label);
        table
    }

    /// The names of the columns that stayed in a file which has changed since, and so can no longer be read.
    fn unreadable_columns(&self) -> Vec<String> {
        let unreadable = self.columns.iter().filter(|column| !column.is_readable());
        unreadable.map(|column| column.name.clone()).collect()
    }

    /// Tells which columns can no longer be read, if there are any.
    pub fn loss_note(&self) -> Option<String> {
        let names = self.unreadable_columns();
        (!names.is_empty()).then(|| {
            format!("{} changed while it was open, so these could not be kept: {}.", self.name, listed(names))
        })
    }

    /// The table as it can still be saved, with a note of what it lacks.
    pub fn without_unreadable_columns(&self) -> Result<Self> {
        let mut table = self.without(&self.unreadable_columns())?;
        table.notes.extend(self.loss_note());
        Ok(table)
    }

    /// The table without any column of these names.
    pub fn without(&self, names: &[String]) -> Result<Self> {
        let mut table = self.clone();
        let is_kept = |column: &Column| !names.contains(&column.name);
        table.roles =
            self.columns.iter().zip(&self.roles).filter(|own| is_kept(own.0)).map(|own| *own.1).collect();
        dropping::remove_columns(&mut table.columns, &mut table.notes, names)?;
        Ok(table)
    }

    /// How many columns its bare matrix has, if it has one.
    pub fn bare_width(&self) -> Option<usize> {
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
            .filter(|(_, column)| !matches!(column.kind, ColumnKind::Vector | ColumnKind::Other))
            .map(|(index, _)| Field::whole(index));
        let parts =
            columns().filter(|(_, column)| column.kind == ColumnKind::Vector).flat_map(|(index, column)| {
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

fn find_column(columns: &[Column], name: &str, table_name: &str) -> Result<usize> {
    columns.iter().position(|column| column.name == name).ok_or_else(|| {
        let names = listed(columns.iter().map(|column| format!("\"{}\"", column.name)));
        Error::Data(format!("{table_name} has no column named \"{name}\"; it has {names}"))
    })
}

#[doc(hidden)]
impl From<polars::error::PolarsError> for Error {
    fn from(error: polars::error::PolarsError) -> Self {
        Self::Data(error.to_string())
    }
}
