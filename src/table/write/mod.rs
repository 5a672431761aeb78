//! Writes tables: exports of a map with or without the table's columns, rows for the clipboard, and NumPy arrays.

pub(super) mod cells;
mod export;
mod format;
mod formulas;
pub mod numpy;
mod output_column;
#[cfg(test)]
mod tests;
#[cfg(feature = "gui")]
mod text_tables;

pub use self::export::{Export, ExportContents, ExportOutcome, is_axis_name};
pub use self::format::ExportFormat;
pub use self::formulas::{FormulaEscaper, escape_formulas};
#[cfg(feature = "gui")]
pub use self::text_tables::{clipboard_text, write_csv_columns};
